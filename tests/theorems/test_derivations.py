"""The SymPy derivations run alone, read like the file, and fail when an identity is altered."""

import ast
import subprocess
import sys
from functools import cache

import pytest
from hypothesis import assume, given, settings
from outside import ROOT
from strategies import PREAMBLE, expressions

from schur.checking import check, check_program
from schur.language import parse
from schur.language.text import to_text
from schur.proofs import toolkit
from schur.proofs.code import total
from schur.proofs.derivation import derivation
from schur.proofs.script import script

EFFECTS = "thm-gaussian-conditional-law-of-random-effects"
CORE = [
    "cor-gp-regression-posterior-predictive-law",
    EFFECTS,
    "thm-adaptive-finite-candidate-gp-search-posterior-correct",
]
LIBRARY = sorted((ROOT / "theorems").glob("*.schur"))
CORPUS = sorted((ROOT / "tests/corpus/true").glob("*.schur"))


@cache
def derived(source):
    return derivation(check(source))


def companion(theorem_id):
    return ROOT / "theorems" / f"{theorem_id}.schur"


def run(source, **replaced):
    namespace = {"__name__": __name__}
    exec(compile(source, "derivation", "exec"), namespace)
    namespace.update({name: wrap(namespace[name]) for name, wrap in replaced.items()})
    namespace["derivation"]()


@pytest.mark.parametrize("path", [*LIBRARY, *CORPUS[::5]], ids=lambda path: path.stem)
def test_the_derivation_holds(path):
    source = script(derived(path), path.stem)
    assert "    prove(" in source or " = prove(" in source
    run(source)


GAUSSIAN = "dim n\nmatrix K : n x n, pd\nrandom x ~ Normal(0, K)\nrandom y ~ Normal(x, K)\n"


@pytest.mark.parametrize(
    "source",
    [
        "claim 1/2 + 1/2 = (1)'\nclaim det([1, 2; 3, 4]) = -2\n",
        GAUSSIAN + "random z ~ Normal(x, K)\nclaim x | y, z ~ Normal((y + z) / 3, K / 3)\n",
        GAUSSIAN + "claim E[x' y] = tr(K)\nclaim E[K | y] = K\nclaim E[x' | y] = y' / 2\n",
        GAUSSIAN + "observe w = 2 x\nclaim Cov[w] = 4 K\n",
        GAUSSIAN + "suppose\nvector a : n\nend\nmatrix a : n x n\nclaim a K^-1 a' >= 0\n",
        GAUSSIAN + "state P = K\nrepeat\nnext P = 2 P\nend\nlet Q = P\n"
        "repeat\nnext P = P + Q\nend\nclaim P >= Q\n",
        "dim n\nmatrix A, B : n x n\nclaim (A B)^2 A = A (B A)^2\n",
    ],
    ids=["numbers", "two data", "other means", "observe", "a name reused", "two loops", "powers"],
)
def test_less_usual_files_have_derivations_that_hold(source):
    run(script(derived(source), "unusual"))


def test_a_very_long_sum_compiles():
    assert eval(total(["1", "-3"] * 20_000)) == -40_000


def test_a_script_needs_only_sympy_and_checks_even_when_optimised(tmp_path):
    source = script(derived(companion(EFFECTS)), EFFECTS)
    imports = [n for n in ast.walk(ast.parse(source)) if isinstance(n, ast.Import | ast.ImportFrom)]
    modules = {(getattr(n, "module", None) or n.names[0].name).split(".")[0] for n in imports}
    assert modules - sys.stdlib_module_names == {"sympy"}
    for text, status in [(source, 0), (source.replace("U = b - H", "U = b + H"), 1)]:
        (tmp_path / "proof.py").write_text(text)
        done = subprocess.run([sys.executable, "-IO", tmp_path / "proof.py"], capture_output=True)
        assert done.returncode == status


def alterations(call):
    """The call with either side of its identity doubled, or its reason doubled or dropped."""
    statement, by = call.args[0], [keyword.value for keyword in call.keywords]
    left, right = map(ast.unparse, (statement.left, *statement.comparators))
    relation = "==" if isinstance(statement.ops[0], ast.Eq) else ">="
    reason = "".join(f", by={ast.unparse(fact)}" for fact in by)
    if by or right != "0":
        yield f"prove(2*({left}) {relation} {right}{reason})"
    if right != "0":
        yield f"prove({left} {relation} -({right}){reason})"
    for fact in map(ast.unparse, by):
        yield f"prove({left} {relation} {right}, by={fact} + ({fact}))"
        yield f"prove({left} {relation} {right})"


@pytest.mark.parametrize("theorem_id", CORE)
def test_every_altered_identity_fails(theorem_id):
    source = script(derived(companion(theorem_id)), theorem_id)
    calls = [
        n for n in ast.walk(ast.parse(source)) if getattr(getattr(n, "func", 0), "id", 0) == "prove"
    ]
    by_line, tried = {call.lineno: call for call in calls}, []

    def with_alterations(prove):
        """Tries each alteration where the identity stands, to save a run of the whole script."""

        def checked(*arguments, **keywords):
            frame = sys._getframe(1)
            for altered in alterations(by_line[frame.f_lineno]):
                with pytest.raises(AssertionError, match="is off by"):
                    eval(altered, frame.f_globals | {"prove": prove}, frame.f_locals)
                tried.append(altered)
            return prove(*arguments, **keywords)

        return checked

    run(source, prove=with_alterations)
    assert len(tried) >= len(calls) > 5


def test_a_step_is_told_in_the_users_names_with_the_rules_that_it_rests_on():
    effects = derived(companion(EFFECTS))
    first = {passage.text: passage for passage in effects.of_step("1.1")}
    assert first["let U = b - H Y_c"].code == "U = b - H*Y_c"
    assert first["claim Cov[U, Y_c] = 0"].code.count("prove(Cov(U, Y_c) == 0, by=") == 1
    assert first["claim Cov[U, Y_c] = 0"].rules == ("moments",)
    assert "conditioning" in effects.of_step("3.1")[0].rules
    source = script(effects, EFFECTS)
    assert 'V_inv = symmetric("V_inv", n)' in source and "assume(V_inv*V == I(n))" in source


def test_names_and_text_that_mean_something_in_python_stay_text():
    source = """dim lambda
matrix prove, block, def, sympy : lambda x lambda, invertible   # \"\"\" \\
scalar ℌ, H, ﬁ, fi
let derivation = prove block def sympy
claim derivation^-1 derivation = I
claim (ℌ + H) (ﬁ - fi) = ℌ ﬁ + H ﬁ - ℌ fi - H fi
"""
    run(script(derived(source), 'x"""\nraise SystemExit(3)\r\x0craise SystemExit(3) \\'))


def test_only_a_proved_file_has_a_derivation():
    with pytest.raises(ValueError, match="proved"):
        derivation(check("scalar s\nclaim s = 0"))


def test_the_toolkit_refuses_false_steps():
    n = toolkit.dimension("n")
    a, b = toolkit.matrix("A", n, n), toolkit.matrix("B", n, n)
    p = toolkit.symmetric("P", n)
    p_psd = toolkit.assume(p >= 0)
    for statement in (a * b == b * a, a == a.T, toolkit.tr(a * b * p) == toolkit.tr(b * a * p)):
        with pytest.raises(AssertionError):
            toolkit.prove(statement)
    for misuse in (
        lambda: toolkit.prove(p == 0, by=p_psd),
        lambda: toolkit.prove(-p >= 0, by=-p_psd),
        lambda: toolkit.prove(a * p >= 0, by=a * p_psd),
        lambda: toolkit.square(a, times=[-1]),
        lambda: toolkit.square(a, times=[toolkit.scalar("s")]),
        lambda: a + toolkit.vector("u", n),
    ):
        with pytest.raises(ValueError):
            misuse()


@settings(max_examples=25)
@given(expressions(depth=3))
def test_any_expression_is_written_with_the_kernels_meaning(expr):
    asked = f"{PREAMBLE}derive {to_text(expr)}\n"
    result = check_program(parse(asked), refute=False)
    assume(result.verdict == "proved")
    run(script(derivation(result), "drawn"))
