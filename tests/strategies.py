"""Hypothesis strategies for well-shaped trees over `PREAMBLE`, as the parser gives them."""

from fractions import Fraction

from hypothesis import strategies as st

from schur import tree
from schur.language import parse, shapes
from schur.language.scope import scope_at
from schur.tree import ONE, SCALAR, Size

PREAMBLE = """\
dim n, p
matrix A : n x n
matrix Sigma : n x n, pd
matrix X, K_sX : n x p
matrix G : p x p, psd
vector u : n
vector beta : p
scalar s
scalar r0 : positive
random x ~ Normal(u, Sigma)
random y ~ Normal(beta, G)
"""
DECLARATIONS = parse(PREAMBLE).statements
SCOPE = scope_at(tree.Program(DECLARATIONS), PREAMBLE.count("\n") + 1)
RANDOM_NAMES = ("x", "y")
N, P = Size(("n",)), Size(("p",))
SIZES = st.sampled_from([N, N, P, ONE, N.plus(P), N.plus(ONE)])
NUMBERS = st.sampled_from([1, 2, 3, Fraction(1, 2), Fraction(5, 3)]).map(Fraction)


@st.composite
def expressions(draw, shape=None, depth=3, random=False):
    """With `random`, the random vectors and their moments may occur, though not always affinely."""
    return _expression(draw, shape or (draw(SIZES), draw(SIZES)), depth, random)


@st.composite
def relations(draw, depth=2, random=False):
    def side(rows, columns):
        return _expression(draw, (rows, columns), depth, random)

    size = draw(SIZES)
    kind = draw(st.sampled_from(["=", "order", "is"] + ["law", "independent"] * random))
    if kind == "=":
        columns = draw(SIZES)
        return shapes.compare(side(size, columns), "=", side(size, columns))
    if kind == "order":
        operator = draw(st.sampled_from([">=", ">", "<=", "<"]))
        return shapes.compare(side(size, size), operator, side(size, size))
    if kind == "is":
        names = [*shapes.SQUARE_PROPERTIES, "full_column_rank", "full_row_rank", "nonzero"]
        names += list(shapes.SCALAR_PROPERTIES) * (size == ONE)
        return shapes.has_property(side(size, size), draw(st.sampled_from(names)))
    if kind == "law":
        family = draw(st.sampled_from(["Normal", "Moments"]))
        return shapes.law(side(size, ONE), _given(draw), family, side(size, ONE), side(size, size))
    return shapes.independent(side(size, ONE), side(draw(SIZES), ONE), _given(draw))


def _given(draw):
    count = draw(st.integers(0, 2))
    values = [_expression(draw, (draw(SIZES), ONE), 1, True) for _ in range(count)]
    return shapes.condition(values, draw(st.booleans()))


def _expression(draw, shape, depth, random):
    rows, columns = shape

    def part(*sides):
        return _expression(draw, sides, depth - 1, random)

    def product():
        inner = draw(SIZES)
        return shapes.multiply(part(rows, inner), part(inner, columns))

    def of_square(function):
        size = draw(SIZES)
        return function(part(size, size))

    def block():
        return shapes.block([[part(i, j) for j in _summands(columns)] for i in _summands(rows)])

    if depth <= 0:
        return (
            block() if len(_summands(rows) + _summands(columns)) > 2 else _leaf(draw, shape, random)
        )
    makers = [
        lambda: part(*shape),
        product,
        lambda: shapes.add([part(*shape) for _ in range(draw(st.integers(2, 3)))]),
        lambda: shapes.add([part(*shape), shapes.negate(part(*shape))]),
        lambda: shapes.negate(part(*shape)),
        lambda: shapes.multiply(part(*SCALAR), part(*shape)),
        lambda: shapes.divide(part(*shape), part(*SCALAR)),
        lambda: shapes.transpose(part(columns, rows)),
        lambda: shapes.pseudo_inverse(part(columns, rows)),
        lambda: _leaf(draw, shape, random),
        block,
    ]
    if rows == columns:
        makers.append(lambda: shapes.power(part(*shape), draw(st.sampled_from([-1, 2, -2, 0]))))
    if shape == SCALAR:
        makers += [lambda: of_square(shapes.trace), lambda: of_square(shapes.determinant)]
    if random:
        makers += [
            lambda: shapes.expectation(part(*shape), _given(draw)),
            lambda: shapes.covariance(part(rows, ONE), part(columns, ONE), _given(draw)),
        ]
    return draw(st.sampled_from(makers))()


def _summands(size):
    return [Size((dim,)) for dim in size.dims] + [ONE] * size.constant


def _leaf(draw, shape, random):
    names = [
        tree.Name(declared, name)
        for name, declared in SCOPE.shapes.items()
        if random or name not in RANDOM_NAMES
    ]
    leaves = [name for name in names if name.shape == shape]
    leaves += [shapes.transpose(name) for name in names if name.shape[::-1] == shape]
    if shape == SCALAR:
        leaves += [shapes.number(draw(NUMBERS)), shapes.dimension(N)]
    if shape[0] == shape[1]:
        leaves.append(shapes.identity(shape[0]))
    return draw(st.sampled_from([*leaves, tree.Zero(shape)]))
