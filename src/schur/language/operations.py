"""Lowers a tree to the operations of a matrix library, where a number is not a 1 x 1 matrix."""

from __future__ import annotations

from typing import Any, NamedTuple

from schur import tree
from schur.tree import SCALAR, Expr


class Operation(NamedTuple):
    """`operands` are operations, apart from a leaf's name, number or sizes and an exponent."""

    kind: str
    operands: tuple[Any, ...]


def lower(node: Expr) -> Operation:
    """A number if the node is 1 x 1, and otherwise a matrix."""
    scalar = node.shape == SCALAR
    match node:
        case tree.Name() | tree.Expectation() | tree.Covariance():
            return _make("leaf", node)
        case tree.Number(_, value):
            return _make("number", value)
        case tree.Zero(shape):
            return _make("number", 0) if scalar else _make("zeros", *shape)
        case tree.Identity(shape):
            return _make("number", 1) if scalar else _make("identity", shape[0])
        case tree.Sum(_, terms):
            return _make("add", *map(lower, terms))
        case tree.Negative(_, operand):
            return _make("negate", lower(operand))
        case tree.Product() | tree.Scale():
            return _product(node)
        case tree.Quotient(_, operand, divisor):
            return _make("divide", lower(operand), lower(divisor))
        case tree.Transpose(_, operand):
            return lower(operand) if scalar else _make("transpose", lower(operand))
        case tree.Power(_, operand, -1) if not scalar:
            return _make("inverse", lower(operand))
        case tree.Power(_, operand, exponent):
            return _make("power" if scalar else "matrix_power", lower(operand), exponent)
        case tree.PseudoInverse(_, operand):
            inverse = _make("pseudo_inverse", lower_to_matrix(operand))
            return _make("entry", inverse) if scalar else inverse
        case tree.Block(_, rows) if scalar:
            return lower(rows[0][0])
        case tree.Block(_, rows) if all(entry.shape == SCALAR for row in rows for entry in row):
            return _make("array", *(_make("row", *map(lower, row)) for row in rows))
        case tree.Block(_, rows):
            return _make("block", *(_make("row", *map(lower_to_matrix, row)) for row in rows))
        case tree.Trace(_, tree.Identity(shape)):
            return _make("dimension", shape[0])
        case tree.Trace(_, operand) | tree.Determinant(_, operand):
            kind = "trace" if isinstance(node, tree.Trace) else "determinant"
            return lower(operand) if operand.shape == SCALAR else _make(kind, lower(operand))
    raise TypeError(f"not an expression: {node!r}")


def lower_to_matrix(node: Expr) -> Operation:
    return _make("one_by_one", lower(node)) if node.shape == SCALAR else lower(node)


def _make(kind: str, *operands: Any) -> Operation:
    return Operation(kind, operands)


def _product(node: Expr) -> Operation:
    """The scalar factors, times one flat chain of the others."""
    scalars: list[Operation] = []
    chain: list[Operation] = []

    def gather(factor: Expr) -> None:
        match factor:
            case tree.Product(_, left, right) | tree.Scale(_, left, right) if (
                factor is node or factor.shape != SCALAR
            ):
                gather(left)
                gather(right)
            case _:
                (scalars if factor.shape == SCALAR else chain).append(lower(factor))

    gather(node)
    if chain:
        matrix = _make("matmul", *chain) if len(chain) > 1 else chain[0]
        scalars.append(_make("entry", matrix) if node.shape == SCALAR else matrix)
    return _make("scale", *scalars) if len(scalars) > 1 else scalars[0]
