"""Turns trees and counterexamples into SymPy objects, without letting SymPy simplify them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import Any

import sympy as sp

from schur import tree
from schur.errors import SchurError
from schur.language.operations import Operation, lower, lower_to_matrix
from schur.language.text import to_text
from schur.symbolic.reading import PREDICATES
from schur.symbolic.vocabulary import Law, pinv
from schur.tree import SCALAR, Expr, Relation, Size


def to_sympy(node: Expr | Relation | tree.Claim, symbols: Mapping[str, Any] | None = None) -> Any:
    """`symbols` gives the SymPy symbol of a name. Other names get new real symbols.

    What is 1 x 1 becomes a scalar, and a moment becomes a symbol that is named by its text.
    """
    writer = _Writer(symbols or {})
    if isinstance(node, tree.Claim):
        links = [writer.relation(link) for link in node.relations]
        return links[0] if len(links) == 1 else sp.And(*links, evaluate=False)
    return writer.expression(node) if isinstance(node, Expr) else writer.relation(node)


def substitution(
    dims: Mapping[str, int],
    values: Mapping[str, Sequence[Sequence[Fraction]]],
    symbols: Mapping[str, Any],
) -> dict[Any, Any]:
    """A counterexample as an argument for `xreplace`. A name with no symbol stays a string."""
    replacements: dict[Any, Any] = {symbols.get(dim, dim): sp.S(size) for dim, size in dims.items()}
    for name, table in values.items():
        symbol, matrix = symbols.get(name, name), sp.ImmutableMatrix(table)
        replacements[symbol] = matrix[0] if isinstance(symbol, sp.Symbol) else matrix
    return replacements


def _is_matrix(value: Any) -> bool:
    return isinstance(value, sp.MatrixExpr)


_OPERATIONS: dict[str, Callable[..., Any]] = {
    "number": sp.S,
    "dimension": sp.S,
    "zeros": sp.ZeroMatrix,
    "identity": sp.Identity,
    "add": lambda *terms: (sp.MatAdd if _is_matrix(terms[0]) else sp.Add)(*terms),
    "negate": lambda value: _scale(sp.S.NegativeOne, value),
    "scale": lambda *factors: _scale(*factors),
    "matmul": sp.MatMul,
    "divide": lambda value, divisor: _scale(1 / divisor, value),
    "transpose": sp.Transpose,
    "inverse": sp.Inverse,
    "power": sp.Pow,
    "matrix_power": sp.MatPow,
    "pseudo_inverse": pinv,
    "row": lambda *entries: list(entries),
    "array": lambda *rows: sp.ImmutableMatrix(rows),
    "block": lambda *rows: sp.BlockMatrix(rows),
    "trace": sp.Trace,
    "determinant": sp.Determinant,
    "entry": sp.Trace,
    "one_by_one": lambda value: _scale(value, sp.Identity(1)),
}


def _scale(*factors: Any) -> Any:
    *scalars, last = factors
    if not _is_matrix(last):
        return sp.Mul(*factors)
    inner, matrices = last.as_coeff_matrices() if isinstance(last, sp.MatMul) else (1, [last])
    return sp.MatMul(sp.Mul(*scalars, inner), *matrices)


class _Writer:
    def __init__(self, symbols: Mapping[str, Any]) -> None:
        self._symbols = symbols

    def expression(self, node: Expr) -> Any:
        return self._value(lower(node))

    def relation(self, relation: Relation) -> Any:
        match relation:
            case tree.Compare(left, operator, right):
                sides = map(self.expression, (left, right))
                return sp.Rel(*sides, "==" if operator == "=" else operator, evaluate=False)
            case tree.Is(operand, "positive" | "nonnegative" | "nonzero" as name) if (
                operand.shape == SCALAR
            ):
                return getattr(sp.Q, name)(self.expression(operand))
            case tree.Is(operand, name):
                (predicate,) = (known for known, meaning in PREDICATES.items() if meaning == name)
                return predicate(self._value(lower_to_matrix(operand)))
            case tree.Law(mean=mean, covariance=covariance):
                return Law(self.expression(mean), self.expression(covariance))
        raise SchurError(f"`{to_text(relation)}` has no form in SymPy")

    def _value(self, operand: Any) -> Any:
        if isinstance(operand, Size):
            return sp.Add(operand.constant, *map(self._dimension, operand.dims))
        if not isinstance(operand, Operation):
            return operand
        if operand.kind == "leaf":
            return self._leaf(*operand.operands)
        return _OPERATIONS[operand.kind](*map(self._value, operand.operands))

    def _dimension(self, name: str) -> Any:
        return self._symbols.get(name, sp.Symbol(name, integer=True, positive=True))

    def _leaf(self, node: Expr) -> Any:
        name = to_text(node)
        symbol = self._symbols.get(name)
        if symbol is not None:
            return sp.Trace(symbol) if node.shape == SCALAR and _is_matrix(symbol) else symbol
        if node.shape == SCALAR:
            return sp.Symbol(name, real=True)
        return sp.MatrixSymbol(name, *map(self._value, node.shape))
