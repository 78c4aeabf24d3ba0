"""Reads SymPy expressions into the tree just as they stand, and collects their symbols."""

from __future__ import annotations

import re
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy as sp
from sympy.matrices.expressions.matexpr import MatrixElement

from schur import tree
from schur.errors import SchurError
from schur.language import limits, shapes
from schur.symbolic.vocabulary import inv, pinv
from schur.tree import SCALAR, Expr, Size

MOST_NODES = 20_000
_LARGEST = sp.Integer(10) ** limits.DIGITS
_UNARY = (
    ((sp.Transpose, sp.Adjoint), shapes.transpose),
    (sp.Trace, shapes.trace),
    (sp.Determinant, shapes.determinant),
    (pinv, shapes.pseudo_inverse),
    (inv, lambda operand: shapes.power(operand, -1)),
)


class Terms:
    """`symbols` has each symbol that was met, under the name that it has in the tree."""

    def __init__(self) -> None:
        self.symbols: dict[str, Any] = {}
        self.dims: set[str] = set()
        self._nodes = 0

    def name(self, symbol: Any) -> str:
        """Its own name, unless that is no name of the language."""
        for name, known in self.symbols.items():
            if known == symbol:
                return name
            if known.name == symbol.name:
                raise SchurError(
                    f"two symbols are named `{symbol.name}`, with different shapes or assumptions"
                )
        name = "_".join(re.findall(r"[A-Za-z0-9α-ωΑ-Ω]+", symbol.name.replace("*", "s")))
        if not name[:1].isalpha():
            name = f"v{name}"
        while name in self.symbols or name in ("history", "is", "independent"):
            name += "_"
        self.symbols[name] = symbol
        return name

    def size(self, size: Any) -> Size:
        summands = []
        for term, count in sp.S(size).as_coefficients_dict().items():
            whole = count.is_Integer and 0 < count <= limits.SIZE
            if not (whole and (term == 1 or isinstance(term, sp.Symbol))):
                raise SchurError(
                    f"expected a size to be a sum of symbols and a whole number up to "
                    f"{limits.SIZE}, found `{size}`"
                )
            summand = Size((), int(count)) if term == 1 else Size((self.name(term),) * int(count))
            self.dims.update(summand.dims)
            summands.append(summand)
        return shapes.total(summands)

    def shape(self, matrix: Any) -> tree.Shape:
        return self.size(matrix.shape[0]), self.size(matrix.shape[1])

    def read(self, term: Any) -> Expr:
        self._nodes += 1
        if self._nodes > MOST_NODES:
            raise SchurError(f"the statement has more terms than the limit of {MOST_NODES:,}")
        for kinds, construct in _UNARY:
            if isinstance(term, kinds):
                return construct(self.read(term.args[0]))
        match term:
            case sp.MatrixSymbol():
                return tree.Name(self.shape(term), self.name(term))
            case sp.Symbol():
                return tree.Name(SCALAR, self.name(term))
            case sp.Rational() | sp.Float():
                return shapes.number(_fraction(term))
            case sp.Identity():
                return shapes.identity(self.size(term.rows))
            case sp.ZeroMatrix():
                return tree.Zero(self.shape(term))
            case sp.BlockDiagMatrix():
                return shapes.diagonal([*map(self.read, term.args)])
            case sp.BlockMatrix() | sp.MatrixBase() if 0 not in term.shape:
                rows = getattr(term, "blocks", term).tolist()
                return shapes.block([[*map(self.read, row)] for row in rows])
            case MatrixElement() if term.parent.shape == (1, 1):
                return self.read(term.parent)
            case sp.Add():
                terms = [*map(self.read, term.args)]
                return shapes.add(sorted(terms, key=lambda part: isinstance(part, tree.Negative)))
            case sp.Mul():
                return self._product([part for arg in term.args for part in _scalar_factors(arg)])
            case sp.Pow() | sp.MatPow():
                return self._power(term.base, term.exp)
        advice = "; for the number in a 1 x 1 matrix, use Trace" if isinstance(term, sp.Sum) else ""
        raise SchurError(f"{type(term).__name__} is outside the claim language{advice}")

    def _product(self, factors: list[Any]) -> Expr:
        if factors[0].is_Number and factors[0] < 0:
            positive = (
                factors[1:] if factors[0] == -1 and factors[1:] else [-factors[0], *factors[1:]]
            )
            return shapes.negate(self._product(positive))
        return reduce(shapes.multiply, map(self.read, factors))

    def _power(self, base: Any, exponent: Any) -> Expr:
        operand = self.read(base)
        if exponent.is_Integer and abs(exponent) <= limits.POWER:
            return shapes.power(operand, int(exponent))
        counts = [symbol.is_integer and symbol.is_positive for symbol in exponent.free_symbols]
        if operand.shape == SCALAR and counts and all(counts):
            # SymPy turns det(s A) into s^n det(A).
            return shapes.determinant(
                shapes.multiply(operand, shapes.identity(self.size(exponent)))
            )
        raise SchurError(f"expected a whole exponent up to {limits.POWER}, found `{exponent}`")


def _scalar_factors(factor: Any) -> tuple[Any, ...]:
    """SymPy gathers the scalars of a matrix product, with its sign, into one factor."""
    return factor.args if type(factor) is sp.Mul else (factor,)


def _fraction(number: Any) -> Fraction:
    """A float means the decimal that Python prints for it."""
    if number and not 1 / _LARGEST < abs(number) < _LARGEST:
        raise SchurError(f"a number is longer than the limit of {limits.DIGITS} digits")
    exact = sp.Rational(number)
    if isinstance(number, sp.Float) and sp.Rational(float(number)) == exact:
        return Fraction(repr(float(number)))
    return Fraction(exact.p, exact.q)
