"""Drawn instances satisfy their hypotheses, and belong to the regime that was asked for."""

import subprocess
import sys
from itertools import islice

import pytest
from outside import ROOT

from schur import exact, tree
from schur.errors import SchurError
from schur.exact import linalg
from schur.language import load, parse

CORPUS = ROOT / "tests" / "corpus"
TRUE = sorted([*CORPUS.glob("true/*.schur"), *CORPUS.glob("hard/*.schur")])
JOINT = parse("""dim n, p
matrix A : n x n, symmetric
matrix X : n x p
matrix D : p x p, symmetric
assume [A, X; X', D] is psd
matrix Z : n x p
let J = [A, X; X', D]
""")


def drawn(regime, name):
    found = list(islice(exact.instances(JOINT, None, regime, dims={"n": 3, "p": 2}), 10))
    assert len(found) == 10
    return [exact.Evaluation(JOINT, None, instance).value(name) for instance in found]


@pytest.mark.parametrize("path", TRUE, ids=lambda path: path.stem)
def test_a_true_claim_has_a_witness_and_holds_in_every_regime(path):
    program = load(path)
    for claim in tree.claims(program.statements):
        some = [next(exact.instances(program, claim, r, max_dim=3)) for r in exact.REGIMES]
        for instance in (exact.witness(program, claim), *some):
            assert exact.evaluate(program, claim, instance).status == "holds"


def test_regimes_reach_assumed_blocks_and_plain_matrices():
    assert all(map(linalg.is_pd, drawn("ordinary", "J")))
    assert all(m.rank() < 5 for m in drawn("singular", "J"))
    assert all(m.rank() < 2 for m in drawn("rank-deficient", "Z"))
    assert all(len(set(exact.fractions(m))) < 5 for m in drawn("repeated", "J"))
    assert not all(drawn("zero", "Z"))
    assert max(map(linalg.height, drawn("extreme-scale", "Z"))) > 40


def test_a_seed_gives_the_same_instances():
    first, again, other = (list(islice(exact.instances(JOINT, seed=s), 3)) for s in (1, 1, 2))
    assert first == again != other


def test_contradictory_hypotheses_have_no_instance():
    program = parse("dim n\nmatrix A : n x n, pd\nassume tr(A) < 0\nclaim A = A\n")
    assert exact.witness(program, program.statements[-1]) is None
    assert not list(exact.instances(program))


def test_an_unknown_regime_is_an_error():
    with pytest.raises(SchurError, match="choose from"):
        next(exact.instances(JOINT, None, "odd"))


def test_no_heavy_library_is_imported():
    code = "import sys, schur.exact; sys.exit(any(m in sys.modules for m in sys.argv[1:]))"
    heavy = ["numpy", "sympy", "hypothesis", "schur.kernel", "schur.prover"]
    assert subprocess.run([sys.executable, "-c", code, *heavy]).returncode == 0
