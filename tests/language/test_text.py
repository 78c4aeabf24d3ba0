from pathlib import Path

import pytest
from hypothesis import given
from strategies import DECLARATIONS, PREAMBLE, expressions, relations

from schur import tree
from schur.language import load, parse
from schur.language.text import to_text

CORPUS = sorted((Path(__file__).parents[1] / "corpus").glob("*/*.schur"))


def test_every_corpus_file_prints_back_to_its_tree():
    assert len(CORPUS) > 200
    for path in CORPUS:
        program = load(path)
        assert parse(to_text(program)) == program, path


@given(expressions(random=True))
def test_an_expression_prints_back_to_its_tree(value):
    assert parse(f"{PREAMBLE}let v = {to_text(value)}").statements[-1].value == value


@given(relations(random=True))
def test_a_claim_prints_back_to_its_tree(relation):
    program = tree.Program((*DECLARATIONS, tree.Claim((relation,))))
    assert parse(to_text(program)) == program


@pytest.mark.parametrize(
    "line",
    [
        "claim (A + X G X')^-1 = I - 1/2 A",
        "claim -A A = A - (A - A) = (-A) (A A)",
        "claim [A, X; X', 0] is invertible",
        "claim diag(A, G) - I = 0",
        "claim tr(A) <= n - 2 * 3",
        "claim x | history, y ~ Moments(0, r0 I)",
        "claim Cov[x, y | u' x] = 0 X",
        "let J = [I_n, 0_(n x p)]",
        "let J = I_(n + 1)",
        "random z ~ Normal(0, I_n)",
        "random [a; b] ~ Normal(0, diag(Sigma, 1))",
        "derive x | y",
        "step 1.1",
        "fact F1 by rule moments, gaussian",
        "fact A1 cited",
        "suppose s > 0\n  matrix B : (n + 1) x 2, nonzero\n  have B = B\nend",
    ],
)
def test_a_tidy_line_prints_as_it_was_typed(line):
    assert to_text(parse(PREAMBLE + line).statements[-1]) == line


def test_the_identity_is_told_from_names_that_look_like_it():
    program = parse("dim n\nmatrix I, I_n, I_ : n x n\nclaim I + I_n + I_ = I_(n)")
    assert to_text(program).endswith("claim I + I_n + I_ = I_(n)\n")
