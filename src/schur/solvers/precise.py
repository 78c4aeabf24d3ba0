"""Matrices of FLINT numbers: exact rationals, or balls that carry a proven error bound."""

from __future__ import annotations

import numbers
from fractions import Fraction
from typing import Any

import numpy as np
from flint import arb, arb_mat, fmpq, fmpq_mat
from scipy.linalg.lapack import dpotrf

from schur.solvers.law import Array

EPS = 2.0**-53


class Precise(np.ndarray):
    """An array of `fmpq` or of `arb`, whose products and solves run inside FLINT."""

    def __matmul__(self, other: Any) -> Precise:
        if not self.size or not other.size:
            return rationals(np.zeros((len(self), other.shape[1])))
        return _from_flint(_to_flint(self) * _to_flint(other))

    def solve(self, other: Precise) -> Precise:
        """Raises ZeroDivisionError unless the matrix is certainly invertible."""
        if not other.size:
            return other
        return _from_flint(_to_flint(self).solve(_to_flint(other)))


def _to_flint(matrix: Array) -> Any:
    kind: Any = arb_mat if isinstance(matrix.flat[0], arb) else fmpq_mat
    return kind(*matrix.shape, matrix.ravel().tolist())


def _from_flint(matrix: Any) -> Precise:
    entries = np.fromiter(matrix.entries(), dtype=object)
    return entries.reshape(matrix.nrows(), matrix.ncols()).view(Precise)


def _each(convert: Any, values: Any) -> Array:
    values = np.asarray(values)
    return np.fromiter(map(convert, values.ravel().tolist()), dtype=object).reshape(values.shape)


def _rational(value: Any) -> fmpq:
    if isinstance(value, fmpq):
        return value
    if type(value) is int:
        return fmpq(value)
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, int | float | Fraction):
        value = Fraction(value)
    return fmpq(*map(int, value.as_integer_ratio()))


def rationals(values: Any) -> Precise:
    if isinstance(values, Precise):
        return values.copy()
    values = np.asarray(values)
    return _each(fmpq if values.dtype.kind in "iu" else _rational, values).view(Precise)


def balls(values: Any) -> Precise:
    return _each(arb, values).view(Precise)


def floats(values: Any) -> Array:
    return np.asarray(values, dtype=float)


def radii(values: Array) -> Array:
    return floats(_each(lambda ball: arb(ball).rad(), values))


@numbers.Rational.register
class _LowestTerms:
    """`Fraction` takes a `Rational` on trust. Reducing again would cost more than the solve."""

    def __init__(self, value: fmpq) -> None:
        self.numerator, self.denominator = int(value.p), int(value.q)


def fractions(values: Array) -> Array:
    return _each(lambda value: Fraction(_LowestTerms(value)), values)  # type: ignore[call-overload]


def is_definite(matrix: Precise) -> bool:
    """Whether a symmetric matrix is positive definite.

    Raises ZeroDivisionError when balls are too wide to tell.
    """
    if len(matrix) == 1:
        if not (matrix[0, 0] > 0 or matrix[0, 0] <= 0):
            raise ZeroDivisionError
        return bool(matrix[0, 0] > 0)
    if not len(matrix) or _is_definite_by_a_margin(matrix):
        return True
    half = len(matrix) // 2
    lead: Any = matrix[:half, :half]
    side: Any = matrix[half:, :half]
    return is_definite(lead) and is_definite(matrix[half:, half:] - side @ lead.solve(side.T))


def _is_definite_by_a_margin(matrix: Precise) -> bool:
    """Cholesky in floats, after taking off more than all of its rounding can add."""
    try:
        rounded = floats(matrix)
    except OverflowError:
        return False
    diagonal = rounded.diagonal()
    if not (diagonal.min() > 1e-280 and np.abs(rounded).max() < 1e280):
        return False
    unit = np.sqrt(np.outer(diagonal, np.ones_like(diagonal))) * np.sqrt(diagonal)
    if isinstance(matrix[0, 0], arb) and (radii(matrix) > EPS * unit).any():
        return False
    size = len(matrix)
    return dpotrf(rounded / unit - 4 * size * (size + 4) * EPS * np.eye(size))[1] == 0


def independent_columns(matrix: Precise) -> Array:
    """The positions of a basis among the columns of a rational matrix."""
    if _is_definite_by_a_margin(matrix):
        return np.arange(len(matrix))
    echelon, rank = _to_flint(matrix).rref()
    return (_from_flint(echelon)[:rank] != 0).argmax(axis=1).view(np.ndarray)


def is_semidefinite(matrix: Precise) -> bool:
    """Whether a symmetric rational matrix is positive semidefinite."""
    basis = independent_columns(matrix)
    return is_definite(rationals(matrix[np.ix_(basis, basis)]))
