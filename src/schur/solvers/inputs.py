"""Reading and checking the solvers' arguments. Every refusal names the argument."""

from __future__ import annotations

from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import issymmetric
from scipy.linalg.blas import ddot
from scipy.linalg.lapack import dpotrf

from schur.solvers import blocks
from schur.solvers.conditioning import TINY, UNDERFLOW
from schur.solvers.law import Array, Index, InputError, Matrix
from schur.solvers.precise import floats, fractions, is_semidefinite, rationals
from schur.solvers.thin import thin_root

ROUNDING = 2.0**-44
"""How far an entry of a float64 covariance may be off, relative to its two standard deviations."""
_FLOAT64 = np.dtype(float)
_ARRAYS = (np.ndarray, sparse.sparray, sparse.spmatrix)
_SMALL = 64


def numbers(value: Any, name: str, exact: bool) -> Matrix:
    """Finite floats, or rationals if `exact`. Sparse input stays sparse. It may not be a copy."""
    if exact or type(value) is not np.ndarray or value.dtype != _FLOAT64:
        if sparse.issparse(value):
            return _sparse(value, name)
        value = _converted(value, name, exact)
        if exact:
            return value
    # One pass, and no array of flags, unless the sum of squares overflows or there is a fault.
    flat = value.ravel("K")
    if flat.size and not isfinite(ddot(flat, flat)) and not np.isfinite(flat).all():
        place = np.argwhere(~np.isfinite(np.atleast_1d(value)))[0]
        raise InputError(f"{name} must be finite, but has NaN or infinity at {place.tolist()}")
    return value


def _converted(value: Any, name: str, exact: bool) -> Array:
    if np.ma.is_masked(value):
        raise InputError(f"{name} has masked entries")
    try:
        # A list of whole numbers and floats would otherwise round the former.
        value = np.asarray(value, dtype=object if exact and isinstance(value, list) else None)
        if value.dtype.kind not in "fiubOU":
            raise TypeError(f"its type is {value.dtype}")
        if exact:
            return rationals(value)
        return floats(rationals(value) if value.dtype.kind in "OU" else value)
    except (TypeError, ValueError, OverflowError, ZeroDivisionError) as error:
        raise InputError(f"{name} must be an array of finite real numbers: {error}") from None


def _is_plain_number(value: Any) -> bool:
    return isinstance(value, (int, float)) and abs(value) < 1e308


def _sparse(value: Any, name: str) -> Matrix:
    if value.ndim == 1:
        return numbers(value.toarray(), name, exact=False)
    value = sparse.csr_array(value)
    kind = blocks.index_type(max(value.nnz, *value.shape))
    places = value.indices.astype(kind, copy=False), value.indptr.astype(kind, copy=False)
    value = sparse.csr_array((value.data, *places), shape=value.shape)
    if not value.has_canonical_format:
        value = value.copy()
        value.sum_duplicates()
    value.data = numbers(value.data, f"the data of {name}", exact=False)
    if (value.data == 0).any():
        value = value.copy()
        value.eliminate_zeros()
    return value


def dense_numbers(value: Any, name: str, exact: bool) -> Array:
    return numbers(value if type(value) is np.ndarray else blocks.dense(value), name, exact)


def vector(value: Any, name: str, exact: bool, size: int | None = None) -> Array:
    """A vector, from a row or a column too. Given a size, one number stands for all entries."""
    if size is not None and not exact and _is_plain_number(value):
        return np.zeros(size) + value if value else np.zeros(size)
    values = dense_numbers(value, name, exact)
    if values.ndim == 0 and size is not None:
        return values.repeat(size)
    if values.ndim > 2 or (values.ndim == 2 and 1 not in values.shape):
        raise InputError(f"{name} must be a vector, but has shape {values.shape}")
    if size is not None and values.size != size:
        raise InputError(f"{name} must have length {size}, but has shape {values.shape}")
    return values.ravel()


def scalar(value: Any, name: str, exact: bool) -> Any:
    """A float, or a `Fraction` if `exact`."""
    if not exact and _is_plain_number(value):
        return float(value)
    values = vector(value, name, exact, 1)
    return (fractions(values) if exact else values).item()


def nonnegative(value: Any, name: str, exact: bool) -> Any:
    if (number := scalar(value, name, exact)) < 0:
        raise InputError(f"{name} must not be negative, but is {number}")
    return number


def require_shape(values: Matrix, name: str, shape: tuple[int, int], why: str) -> None:
    if values.shape != shape:
        raise InputError(f"{name} must have shape {shape} ({why}), but has shape {values.shape}")


@dataclass(frozen=True, eq=False)
class Covariance:
    """A covariance, with `matrix` None when it is diagonal."""

    variances: Array
    matrix: Matrix | None = None

    def block(self, index: Index = slice(None)) -> Covariance:
        matrix = None if self.matrix is None else self.matrix[index][:, index]
        return Covariance(self.variances[index], matrix)

    def dense(self) -> Array:
        return np.diag(self.variances) if self.matrix is None else blocks.dense(self.matrix)

    def compact(self) -> Matrix:
        if self.matrix is None:
            return blocks.diagonal_matrix(self.variances)
        return blocks.compact(self.matrix)


def covariance(value: Any, name: str, size: int, why: str, exact: bool) -> Covariance:
    """From one variance, a vector of variances, or a dense or sparse matrix."""
    if not exact and _is_plain_number(value) and value >= 0:
        return Covariance(np.broadcast_to(float(value), size))
    values = numbers(value, name, exact)
    if values.ndim < 2:
        return Covariance(variances(vector(values, name, exact, size), name).copy())
    require_shape(values, name, (size, size), why)
    diagonal = variances(rationals(values.diagonal()) if exact else values.diagonal().copy(), name)
    filled = values.nnz if sparse.issparse(values) else np.count_nonzero(values)
    if filled == np.count_nonzero(diagonal):
        return Covariance(diagonal)
    rounding = rounding_of(value, exact)
    values = symmetric(values, name, rounding)
    require_semidefinite(values, name, rounding)
    return Covariance(diagonal, values.copy())


def rounding_of(value: Any, exact: bool) -> float:
    """How much rounding to forgive in this argument. With `exact`, only floats have any."""
    kind = value.dtype if isinstance(value, _ARRAYS) else np.asarray(value).dtype
    if kind.kind != "f":
        return 0.0 if exact else ROUNDING
    return 4 * float(np.finfo(kind).eps) if kind.itemsize < 8 else ROUNDING


def variances(values: Array, name: str) -> Array:
    if values.size and values.min() < 0:
        place = int(values.argmin())
        raise InputError(
            f"{name} is not positive semidefinite: variance {place} is negative, {values[place]}"
        )
    return values


def symmetric_part(matrix: Matrix) -> Matrix:
    """The matrix itself, if it is symmetric."""
    if type(matrix) is not np.ndarray:
        same = not (matrix != matrix.T).sum()
    elif len(matrix) < _SMALL:
        same = matrix.tobytes() == matrix.T.tobytes()
    else:
        same = issymmetric(matrix)
    return matrix if same else matrix / 2 + matrix.T / 2


def symmetric(matrix: Matrix, name: str, rounding: float) -> Matrix:
    """The symmetric part, which must differ from the matrix by no more than rounding."""
    if (part := symmetric_part(matrix)) is matrix:
        return matrix
    rows, columns = (matrix != matrix.T).nonzero()
    scale = np.sqrt(abs(floats(matrix.diagonal())))
    gaps = abs(floats(matrix[rows, columns] - matrix[columns, rows]))
    excess = gaps - len(scale) * (rounding * scale[rows] * scale[columns] + TINY * bool(rounding))
    if (excess >= 0).any():
        i, j = rows[excess.argmax()], columns[excess.argmax()]
        raise InputError(
            f"{name} is not symmetric: entry [{i}, {j}] is {matrix[i, j]} "
            f"and entry [{j}, {i}] is {matrix[j, i]}"
        )
    return part


def require_semidefinite(matrix: Matrix, name: str, rounding: float) -> None:
    if not semidefinite(matrix, rounding):
        raise indefinite(name)


def indefinite(name: str) -> InputError:
    return InputError(f"{name} is not positive semidefinite: it has a negative eigenvalue")


def semidefinite(matrix: Matrix, rounding: float) -> bool:
    """Whether a symmetric matrix is semidefinite once each variance grows by its own rounding.

    The test is the same in any units: a large variance does not excuse a fault in a small one.
    """
    if not matrix.shape[0]:
        return True
    if not rounding:
        return is_semidefinite(rationals(blocks.dense(matrix)))
    if isinstance(matrix, np.ndarray):
        return thin_root(matrix, rounding) is not None or factorises(matrix, rounding)
    for _, stack in () if blocks.is_dominant(matrix) else blocks.stacks(matrix):
        width = stack.shape[1]
        try:
            np.linalg.cholesky(stack * (1 + rounding * width * np.eye(width)))
        except np.linalg.LinAlgError:
            if not all(semidefinite(block, rounding) for block in stack):
                return False
    return True


def magnified(variances: Array, rounding: float) -> tuple[Array, Array]:
    """Factors for the variables that keep them from underflow, and each variance's slack then.

    A subnormal entry is rounded to a multiple of `TINY`, and not relative to its size.
    """
    unit = np.where(variances < UNDERFLOW, 2.0**200, 1.0)
    return unit, len(unit) * (rounding * (variances * unit**2) + TINY * unit**2)


def factorises(matrix: Array, rounding: float) -> bool:
    """`semidefinite`, for a dense matrix, by Cholesky factorisation."""
    scratch = np.array(matrix, dtype=float, order="C")
    diagonal = scratch.ravel()[:: len(scratch) + 1]
    if (least := diagonal[diagonal.argmin()]) < 0:
        return False
    if least < UNDERFLOW:
        unit, slack = magnified(diagonal, rounding)
        with np.errstate(over="ignore"):
            scratch *= unit
            scratch *= unit[:, None]
        diagonal += slack
    else:
        diagonal *= 1 + rounding * len(scratch)
    factor, failed = dpotrf(scratch.T, lower=1, clean=0, overwrite_a=1)
    return not failed and isfinite(factor[-1, -1])
