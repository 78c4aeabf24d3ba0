import subprocess
import sys

import pytest
import sympy as sp
from hypothesis import given
from strategies import expressions
from sympy import BlockMatrix, Determinant, Eq, Ge, Identity, MatrixSymbol, Q, Trace, ZeroMatrix

import schur
from schur.language import shapes
from schur.language.text import to_text
from schur.symbolic import full_column_rank, inv, pinv, program_from_sympy, psd, to_sympy
from schur.symbolic.terms import Terms

n, p = sp.symbols("n p", integer=True, positive=True)
A, B = MatrixSymbol("A", n, n), MatrixSymbol("B", n, n)
G, Z, u = MatrixSymbol("G", p, p), MatrixSymbol("Z", n, p), MatrixSymbol("u", n, 1)
s, r = sp.Symbol("s"), sp.Symbol("r", positive=True)
PD = [Q.positive_definite(A), Q.positive_definite(G)]
WOODBURY = Eq((A + Z * G * Z.T).I, A.I - A.I * Z * (G.I + Z.T * A.I * Z).I * Z.T * A.I)


@pytest.mark.parametrize(
    ("statement", "assume"),
    [
        (WOODBURY, PD),
        (sp.Implies(sp.And(*PD), WOODBURY), ()),
        (Q.positive_definite(Z.T * Z + r * Identity(p)), ()),
        (Q.invertible(BlockMatrix([[A, Z], [ZeroMatrix(p, n), G]])), set(PD)),
        (Eq(Determinant(A + u * u.T), Determinant(A) * (1 + Trace(u.T * A.I * u))), PD[0]),
        (Eq(Determinant(s * A), sp.det(s * A)), ()),
        (Trace(Z * G * Z.T) >= 0, psd(G)),
        (Ge(B.I, A.I, evaluate=False), [Ge(A, B, evaluate=False), Q.positive_definite(B)]),
        (Eq(Trace(Z * pinv(Z)), p), full_column_rank(Z)),
        (Eq(A * inv(A), Identity(n)), Q.fullrank(A)),
        (Q.invertible(B + A.I), [Q.invertible(B + A.I), sp.Ne(Determinant(A), 0)]),
        ([Q.nonzero(r), s <= 0], s < -0.5),
    ],
)
def test_true_statements_are_proved(statement, assume):
    assert schur.check(statement, assume).verdict == "proved"


@pytest.mark.parametrize(
    ("statement", "assume"),
    [
        (WOODBURY, [PD[0], psd(G)]),
        (Q.positive_definite(Z * G * Z.T), [PD[1], full_column_rank(Z)]),
        (Eq(A * inv(A), Identity(n)), ()),
        (Eq(sp.MatMul(A, sp.Inverse(A)), Identity(n), evaluate=False), ()),
        (Q.positive(s), ()),
        (Eq((0.1 + 0.2) * A, sp.Rational(3, 10) * A), ()),
    ],
)
def test_false_statements_are_refuted(statement, assume):
    assert schur.check(statement, assume).verdict == "refuted"


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (Eq(A * A.I, Identity(n)), "SymPy reduced the statement to True"),
        (A * B == B * A, "not `==`"),
        (Eq(B * A * A.I, B, evaluate=False), "both sides are the same"),
        (Eq(A, Z, evaluate=False), "found n x p"),
        (Q.fullrank(Z), "ambiguous"),
        (Q.diagonal(A), "outside the language"),
        (Q.real(s), "nothing to check"),
        (Q.symmetric(A) | Q.symmetric(B), "found Or"),
        (Eq(sp.sqrt(s), s), "whole exponent"),
        (Eq(A**999999999, A), "whole exponent"),
        (2 ** sp.Symbol("k", integer=True) >= 2, "whole exponent"),
        (Eq(sp.exp(s), s), "exp is outside"),
        (Eq(sp.I * s, s), "outside"),
        (Eq((u.T * u)[0, 0], s), "use Trace"),
        (Eq(s, sp.Symbol("s", real=True)), "two symbols are named `s`"),
        (Eq(sp.Symbol("k", integer=True), s), "drop its assumptions about"),
        (Q.symmetric(MatrixSymbol("C", n - 1, n - 1)), "expected a size"),
        (None, "found NoneType"),
        ([], "nothing to check"),
    ],
)
def test_what_cannot_be_checked_as_it_was_meant_is_an_error(statement, message):
    result = schur.check(statement)
    assert result.verdict == "error"
    assert message in str(result.error)


def test_assumptions_are_not_dropped_from_a_text():
    assert schur.check("claim 1 = 1", assume=PD).verdict == "error"


def test_a_swollen_or_deep_statement_is_refused():
    swollen, deep = A, s
    for _ in range(14):
        swollen = pinv(sp.Basic.__new__(sp.MatAdd, swollen, swollen))
    for _ in range(1500):
        deep = sp.Basic.__new__(sp.Pow, deep, sp.S.One)
    assert "limit" in str(schur.check(swollen).error)
    assert "too deeply" in str(schur.check(deep).error)


def test_any_symbol_gets_a_name_of_its_own():
    names = [r"\Sigma", "Sigma", "K_{*x}", "I", "history", "2\nclaim"]
    total = sp.MatAdd(*(MatrixSymbol(name, n, n) for name in names), Identity(n))
    program, symbols = program_from_sympy(Q.symmetric(total))
    assert to_text(program).endswith(
        "Sigma + Sigma_ + K_sx + I + history_ + v2_claim + I_n is symmetric\n"
    )
    assert {symbol.name for symbol in symbols.values()} == {"n", *names}


def test_a_counterexample_comes_back_in_the_users_symbols():
    (claim,) = schur.check(Eq(r * A * B, r * B * A)).claims
    gap = (r * A * B - r * B * A).xreplace(claim.substitution()).doit()
    assert gap.shape == (2, 2) and gap.is_zero_matrix is False


def test_a_claim_comes_back_in_the_users_symbols():
    (claim,) = schur.check(WOODBURY, PD).claims
    assert claim.to_sympy().doit() == WOODBURY.doit()
    assert claim.substitution() == {}


def test_a_matrix_of_scalars_comes_back_explicit():
    statement = Q.symmetric(sp.ImmutableMatrix([[s, 1], [1, 0]]))
    assert schur.check(statement).claims[0].to_sympy() == statement


def test_an_expression_is_simplified():
    (claim,) = schur.check(Z.T * (A + B) - Z.T * A).claims
    assert (claim.verdict, claim.to_sympy().rhs.doit()) == ("proved", Z.T * B)


def test_a_derived_law_comes_back_as_sympy():
    model = "dim n\nrandom x ~ Normal(0, I_n)\nrandom y ~ Normal(x, I)\n"
    law = schur.check(model + "derive y | x").claims[0].to_sympy()
    assert law == (MatrixSymbol("x", n, 1), Identity(n))


@given(expressions(depth=2))
def test_sympy_objects_keep_their_shape_when_read_back(node):
    written = to_sympy(node)
    if not written.has(sp.zoo, sp.nan):
        assert shapes.show_shape(Terms().read(written).shape) == shapes.show_shape(node.shape)


def test_a_notebook_shows_the_verdict_and_the_counterexample_typeset():
    html = schur.check(Eq(A * B, B * A))._repr_html_()
    assert "refuted" in html and "<mtable" in html


def test_a_users_text_stays_text_in_a_notebook():
    html = schur.check("claim <script>alert(1)</script>")._repr_html_()
    assert "&lt;script&gt;" in html and "<script" not in html


def test_checking_a_text_does_not_import_sympy():
    code = "import schur, sys; schur.check('claim 1 = 1'); sys.exit('sympy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
