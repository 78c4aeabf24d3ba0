"""What a relation says, whatever the order of its sides and summands, and its brackets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable

from schur import tree
from schur.tree import Expr, Relation

_MIRRORED = {"<": ">", "<=": ">="}


def gist(relation: Relation) -> Hashable:
    match relation:
        case tree.Compare(left, "=", right):
            return frozenset((_expression(left), _expression(right)))
        case tree.Compare(left, sign, right) if sign in _MIRRORED:
            return _expression(right), _MIRRORED[sign], _expression(left)
        case tree.Compare(left, sign, right):
            return _expression(left), sign, _expression(right)
    return relation


def _expression(expression: Expr) -> Hashable:
    match expression:
        case tree.Sum(terms=terms):
            return frozenset(Counter(map(_expression, terms)).items())
        case tree.Product() | tree.Scale():
            scalars, matrices = _factors(expression)
            return frozenset(Counter(scalars).items()), matrices
        case tree.Negative(operand=operand) | tree.Transpose(operand=operand):
            return type(expression).__name__, _expression(operand)
        case tree.Power(operand=operand, exponent=exponent):
            return exponent, _expression(operand)
    return expression


def _factors(expression: Expr) -> tuple[tuple[Hashable, ...], tuple[Hashable, ...]]:
    """The scalars of a product, whose order is free, and its matrices."""
    match expression:
        case tree.Product(left=left, right=right):
            first, second = _factors(left), _factors(right)
            return first[0] + second[0], first[1] + second[1]
        case tree.Scale(factor=factor, operand=operand):
            scalars, matrices = _factors(operand)
            return (_expression(factor), *scalars), matrices
    return (), (_expression(expression),)
