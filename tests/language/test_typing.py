"""Files as people type them give the tree of the clean file."""

import pytest
from strategies import PREAMBLE

from schur.language import load, parse

CLEAN = PREAMBLE + "suppose A >= 0\nclaim [A, X;\nX', G]^-1 - I is pd # why\nend\n"


@pytest.mark.parametrize(
    "retype",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t"),
        lambda text: text.replace(" ", "\xa0"),
        lambda text: text.replace(" ", " \u200b"),
        lambda text: text.replace("\n", "  \n    "),
        str.rstrip,
    ],
)
def test_white_space(retype, tmp_path):
    path = tmp_path / "a.schur"
    path.write_bytes(retype(CLEAN).encode())
    for program in (load(path), parse(retype(CLEAN))):
        assert program == parse(CLEAN)
        assert program.statements[-1].body[-1].line == 13


@pytest.mark.parametrize(
    ("clean", "spellings"),
    [
        ("let v = A'", ["A’", "A′", "A^T", "A^{T}", "A.T", "Aᵀ", "A^⊤", "transpose(A)"]),
        ("let v = A^-1", ["A^{-1}", "A^(-1)", "A^−1", "A⁻¹", "A**-1", "inv(A)"]),
        ("let v = A'^-1", ["A^-T", "A^{-T}", "inv(A.T)", "A⁻ᵀ"]),
        ("let v = A^-1'", ["A^-1.T"]),
        ("let v = X^+", ["X^{+}", "X⁺", "pinv(X)"]),
        ("let v = 0.001 A - A^2", ["1e-3 A − A²", "1E-3·A – A**2", ".001 × A + -A^{2}"]),
        ("let v = tr(A)", ["Tr(A)", "trace(A)", "tr[A]"]),
        ("let v = Cov[x | y]", ["cov(x ∣ y)", "Var[x|y]", "Cov [x | y]"]),
        ("let v = I_n", ["I_{n}", "I_(n)"]),
    ],
)
def test_spellings_of_an_expression(clean, spellings):
    for spelling in spellings:
        assert parse(f"{PREAMBLE}let v = {spelling}") == parse(PREAMBLE + clean), spelling


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("matrix B: n×n, PSD", "matrix B : n x n, psd"),
        ("Matrix B : 2x2, positive semi-definite", "matrix B : 2 x 2, psd"),
        ("matrix B : n X p, full column rank", "matrix B : n x p, full_column_rank"),
        ("claim A ≥ Sigma ⪰ 0", "claim A >= Sigma >= 0"),
        ("CLAIM A == A", "claim A = A"),
        ("let B := A", "let B = A"),
        ("matrix B : nxp", "matrix B : n x p"),
        ("matrix B : n by p full column rank", "matrix B : n x p, full_column_rank"),
        ("matrix B : n x n, symmetric positive definite", "matrix B : n x n, pd"),
        ("matrix B : n*p", "matrix B : n x p"),
        ("vector v : n x 1, nonzero", "vector v : n, nonzero"),
        ("scalar t > 0", "scalar t : positive"),
        ("scalar t ≥ 0", "scalar t : nonnegative"),
        ("let v = A{u + A^{-1} u};", "let v = A (u + A^-1 u)"),
        ("claim A = A'.", "claim A = A'"),
        ("claim A + A =\n  A -  # so\n\n  A", "claim A + A = A - A"),
        ("claim A\n  = A^+\n  - A\n  ≥ 0", "claim A = A^+ - A >= 0"),
        ("assume s ≠ 0", "assume s is nonzero"),
        ("random z ∼ normal(0, G)", "random z ~ Normal(0, G)"),
        ("claim x ~ N(u, A)", "claim x ~ Normal(u, A)"),
        ("claim x ⊥ y", "claim x independent of y"),
        ("claim x is independent of y", "claim x independent of y"),
    ],
)
def test_spellings_of_a_line(typed, clean):
    assert parse(PREAMBLE + typed) == parse(PREAMBLE + clean)


def test_greek_names():
    program = parse("dim n\nmatrix Σ₀ : n x n\nvector μ, β̂ : n\nscalar σ\nclaim σ² Σ₀ µ = β̂")
    assert [line.name for line in program.statements[1:-1]] == ["Σ₀", "μ", "β̂", "σ"]


def test_a_statement_keeps_its_line_and_its_text_without_comments():
    claim = parse(PREAMBLE + "\n  claim [A⁻¹,  # left\n X] = [A, X]  # done").statements[-1]
    assert (claim.line, claim.text) == (13, "claim [A⁻¹, X] = [A, X]")
