import numpy as np
import pytest
import sympy as sp
from hypothesis import assume, given, settings
from math_core import LatexToMathML
from strategies import DECLARATIONS, PREAMBLE, expressions, relations

import schur.symbolic
from schur import tree
from schur.errors import SchurError
from schur.exact import Evaluation, Undefined, fractions, instances
from schur.language import parse
from schur.language.code import to_numpy, to_sympy_code
from schur.language.typeset import latex_name, to_latex
from schur.symbolic import to_sympy

MODEL = tree.Program(DECLARATIONS)


def statement(line):
    return parse(PREAMBLE + line).statements[-1]


def floats(matrix):
    return np.array(fractions(matrix), dtype=float)


def sympy_namespace():
    namespace = {"sp": sp, "schur": schur}
    exec(to_sympy_code(MODEL), namespace)
    return namespace


@pytest.fixture(scope="module")
def instance():
    return next(instances(MODEL, dims={"n": 3, "p": 2}))


@pytest.fixture(scope="module")
def arrays(instance):
    values = {name: floats(matrix) for name, matrix in instance.values.items()}
    numbers = {name: value.item() for name, value in values.items() if value.size == 1}
    return {"np": np, **instance.dims, **values, **numbers}


@pytest.mark.parametrize(
    ("name", "latex"),
    [
        ("betahat", r"\hat{\beta}"),
        ("β̂", r"\hat{\beta}"),
        ("beta_hat_GLS", r"\hat{\beta}_{GLS}"),
        ("Σ₀", r"\Sigma_{0}"),
        ("R_eps", r"R_{\varepsilon}"),
        ("x10", "x_{10}"),
        ("gain_a_b", r"\mathit{gain\_a\_b}"),
    ],
)
def test_names_are_typeset(name, latex):
    assert latex_name(name) == latex


@pytest.mark.parametrize(
    ("line", "latex"),
    [
        ("claim X' A^-1 X / 2 > 0", r"\frac{X^{\top} A^{-1} X}{2} \succ 0"),
        ("claim x | y ~ Normal(0, I)", r"x \mid y \sim \mathcal{N}\left(0, I\right)"),
        ("let v = [u; 1]", r"v = \begin{bmatrix} u \\ 1 \end{bmatrix}"),
        ("matrix B : n x n, pd", r"B \in \mathbb{R}^{n \times n}\text{, pd}"),
        ("scalar r_0\nclaim r0 = r_0", r"\mathit{r0} = \mathit{r\_0}"),
        (r"step \href{x}", r"\text{step  href x }"),
    ],
)
def test_lines_are_typeset(line, latex):
    assert to_latex(statement(line)) == latex


@given(relations(random=True))
def test_the_latex_is_valid(relation):
    block = tree.Suppose((*DECLARATIONS, tree.Claim((relation,))))
    assert "<math" in LatexToMathML().convert_with_local_state(to_latex(block), displaystyle=True)


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("let v = G X' A^-1 (u - X beta)", "v = G @ X.T @ np.linalg.solve(A, u - X @ beta)"),
        ("let v = X G^-1", "v = np.linalg.solve(G.T, X.T).T"),
        ("let v = u u' / (u' u + s)", "v = u @ u.T / ((u.T @ u).item() + s)"),
        ("scalar lambda\nlet np = lambda I_n", "np_ = lambda_ * np.eye(n)"),
        ("claim x | y ~ Normal(u, A)", "mean = u\ncov = A"),
        ("claim A = A'", "assert np.allclose(A, A.T)"),
        ("claim x independent of y", "# claim x independent of y"),
    ],
)
def test_numpy_source(line, code):
    assert to_numpy(statement(line)) == code


def test_a_moment_has_no_source():
    with pytest.raises(SchurError, match="derive"):
        to_numpy(statement("let v = 2 E[x]").value)


@pytest.mark.parametrize(
    ("claim", "holds"),
    [
        ("Sigma is pd", True),
        ("Sigma <= 0", False),
        ("X X' >= 0", True),
        ("X X' is invertible", False),
    ],
)
def test_a_relation_runs_in_numpy(arrays, claim, holds):
    assert eval(to_numpy(statement(f"claim {claim}").relations[0]), arrays) == holds


def exact_value(node, instance):
    try:
        return floats(Evaluation(MODEL, None, instance).value(node))
    except Undefined:
        assume(False)


@settings(max_examples=150)
@given(node=expressions())
def test_numpy_source_agrees_with_exact_evaluation(instance, arrays, node):
    expected = exact_value(node, instance)
    computed = np.atleast_2d(eval(to_numpy(node), arrays))
    assert computed.shape == expected.shape
    assert np.allclose(computed, expected, atol=1e-6)


@given(node=expressions(depth=2))
def test_sympy_source_and_objects_agree_with_exact_evaluation(instance, node):
    expected = exact_value(node, instance)
    namespace = sympy_namespace()
    tables = {name: fractions(matrix) for name, matrix in instance.values.items()}
    numbers = schur.symbolic.substitution(instance.dims, tables, namespace)
    for symbolic in (eval(to_sympy_code(node), namespace), to_sympy(node)):
        computed = explicit(sp.S(symbolic).xreplace(numbers))
        assert np.allclose(np.array(computed, dtype=float), expected)


def explicit(value):
    """Evaluated from the leaves up, as SymPy leaves blocks and identities alone."""
    if isinstance(value, sp.MatrixBase) or value.is_Atom:
        return value
    if isinstance(value, sp.BlockMatrix):
        rows = (sp.Matrix.hstack(*map(explicit, row)) for row in value.blocks.tolist())
        return sp.ImmutableMatrix(sp.Matrix.vstack(*rows))
    result = value.func(*map(explicit, value.args)).doit()
    return result.as_explicit() if isinstance(result, sp.MatrixExpr) else result
