"""The meaning of each kind of expression, as a function of the values of its operands."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence

from flint import fmpq_mat

from schur import tree
from schur.exact import conditioning, linalg, moments
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.variables import Value

MAX_BITS = 100_000
MAX_ROWS = 512


def apply(
    node: tree.Expr, operands: Sequence[Value], given: Sequence[Value], dims: Mapping[str, int]
) -> Value:
    match node:
        case tree.Product():
            return rv.multiply(operands[0], operands[1])
        case tree.Transpose():
            return rv.transpose(operands[0])
        case tree.Sum():
            return rv.add(*operands)
        case tree.Negative():
            return rv.linear(operator.neg, operands[0])
        case tree.Power():
            return power(operands[0], node.exponent)
        case tree.Scale():
            return rv.scale(operands[0], operands[1])
        case tree.Quotient():
            return rv.scale(power(operands[1], -1), operands[0])
        case tree.Number():
            return linalg.scalar(linalg.rational(node.value))
        case tree.Identity():
            return linalg.identity(*sized(node.shape, dims))
        case tree.Zero():
            return fmpq_mat(*sized(node.shape, dims))
        case tree.Block():
            width = len(node.rows[0])
            sized(node.shape, dims)
            return rv.blocks([operands[i : i + width] for i in range(0, len(operands), width)])
        case tree.PseudoInverse():
            return rv.nonlinear(linalg.pseudo_inverse, operands[0])
        case tree.Trace():
            return rv.linear(linalg.trace, operands[0])
        case tree.Determinant():
            return rv.nonlinear(lambda m: linalg.scalar(m.det()), operands[0])
        case tree.Expectation():
            return expectation(operands[0], given)
        case tree.Covariance():
            return covariance(operands[0], operands[1], given)
    raise TypeError(f"not an operation: {node!r}")


def sized(shape: tree.Shape, dims: Mapping[str, int]) -> tuple[int, int]:
    rows, columns = shape[0].value(dims), shape[1].value(dims)
    if max(rows, columns) > MAX_ROWS:
        raise NotEvaluable(f"a matrix has more than {MAX_ROWS} rows or columns")
    return rows, columns


def bits(value: Value) -> int:
    """The length of its longest number, which must be within the limit."""
    longest = max(linalg.height(c) for p in rv.polynomials(value) for c in p.values())
    if longest > MAX_BITS:
        raise NotEvaluable(f"a number has more than {MAX_BITS} bits")
    return longest


def power(base: Value, exponent: int) -> Value:
    if exponent < 0:
        base = rv.nonlinear(_inverse, base)
    if exponent == 0:
        return linalg.identity(rv.shape(base)[0])
    result = base
    for digit in bin(abs(exponent))[3:]:
        result = rv.multiply(result, result)
        if digit == "1":
            result = rv.multiply(result, base)
        bits(result)
    return result


def expectation(value: Value, given: Sequence[Value]) -> Value:
    data = informative(given)
    if isinstance(value, fmpq_mat) or isinstance(data, fmpq_mat):
        return moments.mean(value)
    entries = conditioning.posterior(rv.stack([value]), data).mean()
    rows, columns = rv.shape(value)
    return rv.linear(lambda m: fmpq_mat(rows, columns, m.entries()), entries)


def covariance(left: Value, right: Value, given: Sequence[Value]) -> Value:
    data = informative(given)
    if isinstance(data, fmpq_mat):
        return moments.covariance(left, right)
    if left is right:
        return conditioning.posterior(left, data).covariance()
    joint = conditioning.posterior(rv.stack([left, right]), data).covariance()
    return rv.part(joint, *halves(left, right))


def informative(given: Sequence[Value]) -> Value:
    """The data in one column, without the constants among them."""
    return rv.stack(value for value in given if isinstance(value, rv.RandomMatrix))


def halves(top: Value, bottom: Value) -> tuple[range, range]:
    """The rows that each takes when they are stacked."""
    (a, b), (c, d) = rv.shape(top), rv.shape(bottom)
    return range(a * b), range(a * b, a * b + c * d)


def _inverse(m: fmpq_mat) -> fmpq_mat:
    try:
        return m.inv()
    except ZeroDivisionError:
        raise Undefined("a singular matrix is inverted, or a divisor is zero") from None
