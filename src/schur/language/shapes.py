"""The shape checker: one constructor for each node, which refuses operands that do not fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from schur import tree
from schur.errors import SchurError
from schur.language import limits
from schur.tree import ONE, SCALAR, Expr, Family, Given, Property, Shape, Size

SQUARE_PROPERTIES = ("symmetric", "psd", "pd", "invertible", "orthogonal", "idempotent")
SCALAR_PROPERTIES = {"positive": "pd", "nonnegative": "psd"}
"""Each with its counterpart for matrices."""


class Misfit(SchurError):
    """Shapes that do not fit. `part` is the place of the operand to blame, if there is one."""

    def __init__(self, message: str, part: int | None = None) -> None:
        super().__init__(message)
        self.part = part


def show_shape(shape: Shape) -> str:
    return " x ".join(f"({size})" if "+" in str(size) else str(size) for size in shape)


def total(sizes: Iterable[Size]) -> Size:
    dims: list[str] = []
    constant = 0
    for size in sizes:
        dims += size.dims
        constant += size.constant
        if len(dims) + constant > limits.SIZE:
            raise Misfit(f"this size is past the limit of {limits.SIZE}")
    return Size(tuple(sorted(dims)), constant)


def require(shape: Shape, expected: Shape, what: str, part: int | None = None) -> None:
    if shape != expected:
        advice = ""
        if SCALAR in (shape, expected) and shape[0] == shape[1] and expected[0] == expected[1]:
            advice = "; to use a scalar `s` as a matrix, write `s I`"
        raise Misfit(
            f"expected {what} to be {show_shape(expected)}, found {show_shape(shape)}{advice}", part
        )


def require_square(shape: Shape, what: str) -> None:
    if shape[0] != shape[1]:
        raise Misfit(f"expected a square matrix for {what}, found {show_shape(shape)}")


def require_column(shape: Shape, what: str, part: int | None = None) -> None:
    if shape[1] != ONE:
        raise Misfit(f"expected a column for {what}, found {show_shape(shape)}", part)


def require_property(shape: Shape, name: Property) -> None:
    if name in SQUARE_PROPERTIES:
        require_square(shape, f"`{name}`")
    elif name in SCALAR_PROPERTIES and shape != SCALAR:
        raise Misfit(
            f"expected a scalar for `{name}`, found {show_shape(shape)}; "
            f"a square matrix can be `{SCALAR_PROPERTIES[name]}`"
        )


def number(value: Fraction) -> Expr:
    if value < 0:
        return negate(number(-value))
    return tree.Number(SCALAR, value) if value else tree.Zero(SCALAR)


def identity(size: Size) -> Expr:
    return tree.Identity((size, size))


def dimension(size: Size) -> Expr:
    """The size as a number."""
    return trace(identity(size))


def add(terms: Sequence[Expr]) -> Expr:
    shape = terms[0].shape
    for place, term in enumerate(terms):
        require(term.shape, shape, "this term, like the first of the sum,", place)
    return tree.Sum(shape, tuple(terms)) if len(terms) > 1 else terms[0]


def negate(operand: Expr) -> Expr:
    return tree.Negative(operand.shape, operand)


def multiply(left: Expr, right: Expr) -> Expr:
    """The matrix product where it fits, and otherwise a multiple by a 1 x 1 operand."""
    if left.shape[1] == right.shape[0]:
        return tree.Product((left.shape[0], right.shape[1]), left, right)
    if left.shape == SCALAR:
        return tree.Scale(right.shape, left, right)
    if right.shape == SCALAR:
        return multiply(right, left)
    advice = "; is a transpose missing?" if set(left.shape) & set(right.shape) else ""
    raise Misfit(
        f"cannot multiply {show_shape(left.shape)} by {show_shape(right.shape)}: expected "
        f"{left.shape[1]} rows on the right, found {right.shape[0]}{advice}"
    )


def divide(operand: Expr, divisor: Expr) -> Expr:
    if divisor.shape != SCALAR:
        found = show_shape(divisor.shape)
        raise Misfit(f"expected a scalar divisor, found {found}; an inverse is written `A^-1`", 1)
    if isinstance(operand, tree.Number) and isinstance(divisor, tree.Number):
        value = operand.value / divisor.value
        if max(value.numerator, value.denominator) <= 10**limits.DIGITS:
            return number(value)
    return tree.Quotient(operand.shape, operand, divisor)


def transpose(operand: Expr) -> Expr:
    return tree.Transpose(operand.shape[::-1], operand)


def power(operand: Expr, exponent: int) -> Expr:
    require_square(operand.shape, "an inverse" if exponent == -1 else "a power")
    return tree.Power(operand.shape, operand, exponent)


def pseudo_inverse(operand: Expr) -> Expr:
    return tree.PseudoInverse(operand.shape[::-1], operand)


def block(rows: Sequence[Sequence[Expr]]) -> Expr:
    """A grid. Rows that are cut at different places become a column of one-row grids."""
    for place, row in enumerate(rows):
        height = row[0].shape[0]
        for column, entry in enumerate(row, 1):
            if entry.shape[0] != height:
                raise Misfit(
                    f"expected block {column} of this row to have {height} rows like the first, "
                    f"found {show_shape(entry.shape)}",
                    place,
                )
    cuts = [[entry.shape[1] for entry in row] for row in rows]
    width = total(cuts[0])
    for place, cut in enumerate(cuts):
        if total(cut) != width:
            raise Misfit(
                f"expected this row to have {width} columns like the first, found {total(cut)}",
                place,
            )
    if any(cut != cuts[0] for cut in cuts):
        return block([[block([row]) if len(row) > 1 else row[0]] for row in rows])
    shape = (total(row[0].shape[0] for row in rows), width)
    return tree.Block(shape, tuple(map(tuple, rows)))


def diagonal(blocks: Sequence[Expr]) -> Expr:
    return block(
        [
            [a if i == j else tree.Zero((a.shape[0], b.shape[1])) for j, b in enumerate(blocks)]
            for i, a in enumerate(blocks)
        ]
    )


def trace(operand: Expr) -> Expr:
    require_square(operand.shape, "a trace")
    return tree.Trace(SCALAR, operand)


def determinant(operand: Expr) -> Expr:
    require_square(operand.shape, "a determinant")
    return tree.Determinant(SCALAR, operand)


def condition(values: Sequence[Expr], history: bool) -> Given:
    for place, value in enumerate(values):
        require_column(value.shape, "a condition", place)
    return Given(tuple(values), history)


def expectation(operand: Expr, given: Given) -> Expr:
    return tree.Expectation(operand.shape, operand, given)


def covariance(left: Expr, right: Expr, given: Given) -> Expr:
    require_column(left.shape, "a covariance", 0)
    require_column(right.shape, "a covariance", 1)
    return tree.Covariance((left.shape[0], right.shape[0]), left, right, given)


def compare(left: Expr, operator: Any, right: Expr) -> tree.Relation:
    require(right.shape, left.shape, f"the right side of `{operator}`, like the left,", 1)
    if operator != "=":
        require_square(left.shape, f"`{operator}`")
    return tree.Compare(left, operator, right)


def has_property(operand: Expr, name: Property) -> tree.Relation:
    require_property(operand.shape, name)
    return tree.Is(operand, name)


def law(operand: Expr, given: Given, family: Family, mean: Expr, spread: Expr) -> tree.Relation:
    require_column(operand.shape, "a law", 0)
    size = operand.shape[0]
    require(mean.shape, operand.shape, "the mean", 2)
    require(spread.shape, (size, size), "the covariance", 3)
    return tree.Law(operand, given, family, mean, spread)


def independent(left: Expr, right: Expr, given: Given) -> tree.Relation:
    require_column(left.shape, "independence", 0)
    require_column(right.shape, "independence", 1)
    return tree.Independent(left, right, given)
