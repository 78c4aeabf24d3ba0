"""Factors of block-diagonal matrices, computed for all the blocks of one size at once.

The blocks are found from the sparsity pattern, so their rows need not be adjacent.
"""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial

import numpy as np
from scipy import sparse
from scipy.linalg.blas import dgemv
from scipy.linalg.lapack import dpotrf, dpstrf, dtrtri
from scipy.sparse.csgraph import connected_components

from schur.solvers.law import Array, Matrix, PrecisionError
from schur.solvers.precise import EPS

MAX_BLOCK = 15_000
BATCHED_UP_TO = 16
DENSE_UP_TO = 10_000
SPARSE_UP_TO = 0.1
"""The share of entries that are not zero."""


def compact(matrix: Matrix) -> Matrix:
    """The matrix as a dense or a sparse array, whichever multiplies faster."""
    entries = matrix.shape[0] * matrix.shape[1]
    if entries <= DENSE_UP_TO:
        return dense(matrix)
    if sparse.issparse(matrix):
        return matrix.toarray() if matrix.nnz > SPARSE_UP_TO * entries else sparse.csr_array(matrix)
    if np.count_nonzero(filled := matrix != 0) > SPARSE_UP_TO * entries:
        return matrix
    # Several times faster than SciPy's own search for the entries.
    places = np.divmod(np.flatnonzero(filled), matrix.shape[1])
    return sparse.csr_array((matrix[places], places), shape=matrix.shape)


def dense(matrix: Matrix) -> Array:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def appended(buffer: Array, count: int, rows: Array) -> Array:
    """The buffer with `rows` after its first `count`. It doubles when it is full."""
    if count + len(rows) > len(buffer):
        if not count:  # The caller gives them up.
            return rows
        full, buffer = buffer, np.empty((2 * count + len(rows), buffer.shape[1]))
        buffer[:count] = full[:count]
    buffer[count : count + len(rows)] = rows
    return buffer


def less_combination(row: Array, weights: Array, rows: Array) -> Array:
    """`row - weights @ rows`, by SciPy's BLAS: NumPy's threads would compete with the next call."""
    return dgemv(-1.0, rows.T, weights, 1.0, row) if len(rows) else row


def entrywise(function: Callable[[Array], Array], matrix: Matrix) -> Matrix:
    """For a function that keeps zeros. Unlike SciPy's own, it neither sorts nor copies indices."""
    if not sparse.issparse(matrix):
        return function(matrix)
    result = copy(matrix)
    result.data = function(matrix.data)
    return result


absolute = partial(entrywise, np.abs)


def scaled_rows(factors: Array, matrix: Matrix) -> Matrix:
    """`diag(factors) matrix`, for a dense or a CSR array."""
    if not sparse.issparse(matrix):
        return (factors * matrix.T).T
    spread = np.repeat(factors, np.diff(matrix.indptr))
    return entrywise(lambda data: np.multiply(data, spread, out=spread), matrix)


def is_dominant(covariance: Matrix) -> bool:
    """Whether the correlations are so small that Gershgorin's discs stay well above zero."""
    unit = covariance.diagonal() ** -0.5
    return bool((unit * (absolute(covariance) @ unit) < 1.95).all())


def diagonal_matrix(values: Array) -> Matrix:
    size = len(values)
    if size * size <= DENSE_UP_TO:
        return np.diag(values)
    places: Array = np.arange(size + 1, dtype=index_type(size))
    return sparse.csr_array((values, places[:-1], places), shape=(size, size))


def index_type(largest: int) -> type:
    """Narrow if it can be: one wide operand makes SciPy widen a copy of the other."""
    return np.int32 if largest < 2**31 else np.int64


def block_labels(matrix: Matrix) -> Array:
    """For each row of a symmetric matrix, the number of its block."""
    return connected_components(sparse.csr_array(matrix), connection="strong")[1]


def grouped(labels: Array, count: int = 0) -> list[Array]:
    """For each label, the positions that have it."""
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])


def stacks(matrix: Matrix) -> Iterator[tuple[Array, Array]]:
    """For each size of block: the rows of each such block, and the blocks themselves."""
    size = matrix.shape[0]
    if not sparse.issparse(matrix):
        yield np.arange(size)[None], matrix[None]
        return
    matrix = matrix.tocsr()
    labels = block_labels(matrix)
    widths = np.bincount(labels)[labels]
    if widths.max() > MAX_BLOCK:
        raise PrecisionError(
            f"{widths.max()} variables are coupled in one block, and the limit is {MAX_BLOCK}"
        )
    order = np.argsort(widths * size + labels, kind="stable")
    # The blocks lie end to end in `flat`, row by row.
    starts, places = np.empty(size, dtype=int), np.empty(size, dtype=int)
    starts[order] = np.cumsum(widths[order]) - widths[order]
    counts = np.bincount(widths)
    members = np.split(order, np.cumsum(counts[counts > 0])[:-1])
    members = [rows.reshape(-1, widths[rows[0]]) for rows in members]
    for rows in members:
        places[rows] = np.arange(rows.shape[1])
    flat = np.zeros(widths.sum())
    flat[np.repeat(starts, np.diff(matrix.indptr)) + places[matrix.indices]] = matrix.data
    for rows in members:
        start, width = starts[rows[0, 0]], rows.shape[1]
        yield rows, flat[start : start + rows.size * width].reshape(-1, width, width)


def _blockwise(matrix: Matrix, factor: Callable[[Array], Array], power: int) -> Matrix:
    """Applies `factor` to the blocks scaled to a unit diagonal, and scales its rows back."""
    parts, order = [], []
    for rows, stack in stacks(matrix):
        scale = np.sqrt(stack.diagonal(axis1=1, axis2=2))[:, :, None]
        unit = np.where(scale > 0, scale, 1.0)
        factors = factor(stack / unit / unit.transpose(0, 2, 1)) * unit**power
        if not sparse.issparse(matrix):
            return factors[0]
        parts.append(_as_rows(factors, rows, matrix.shape[0]))
        order.append(rows.ravel())
    stacked = parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")
    return compact(stacked[np.argsort(np.concatenate(order), kind="stable")])


def _as_rows(stack: Array, members: Array, size: int) -> Matrix:
    """The rows of the blocks one after another, with each block in its members' columns."""
    width, kind = members.shape[1], index_type(max(size, stack.size))
    columns: Array = members.astype(kind).repeat(width, axis=0).ravel()
    starts: Array = np.arange(0, stack.size + 1, width, dtype=kind)
    rows = sparse.csr_array((stack.ravel(), columns, starts), shape=(members.size, size))
    rows.eliminate_zeros()
    return rows


def root(matrix: Matrix) -> Matrix:
    """`S` with `S S'` the given semidefinite matrix, up to rounding."""
    return _blockwise(matrix, _roots, 1)


def inverse_root(matrix: Matrix) -> Matrix:
    """`T` with `T T'` the inverse. A block that is not positive definite gives NaN."""
    return _blockwise(matrix, _inverse_roots, -1)


def _roots(stack: Array) -> Array:
    try:
        return np.linalg.cholesky(stack)
    except np.linalg.LinAlgError:
        width = stack.shape[1]
        pivoted = [dpstrf(block, tol=4 * width * EPS, lower=1)[:3] for block in stack]
        factors, pivots, ranks = map(np.array, zip(*pivoted, strict=True))
        roots = np.where(np.arange(width) < ranks[:, None, None], np.tril(factors), 0.0)
        return np.take_along_axis(roots, pivots.argsort()[:, :, None], axis=1)


def _inverse_roots(stack: Array) -> Array:
    width = stack.shape[1]
    if width > BATCHED_UP_TO or len(stack) == 1:
        factors = map(dpotrf, stack)
        return np.array(
            [upper * np.nan if failed else dtrtri(upper)[0] for upper, failed in factors]
        )
    # Gram-Schmidt on the identity, in the inner product of each block.
    stack = stack.transpose(1, 2, 0).copy()
    basis = np.repeat(np.eye(width)[:, :, None], stack.shape[2], axis=2)
    for k in range(width):
        pivot = np.sqrt(np.where(stack[k, k] > 0, stack[k, k], np.nan))
        overlap = stack[k, k + 1 :] / pivot
        basis[:, k] /= pivot
        basis[:, k + 1 :] -= basis[:, k, None] * overlap
        stack[k + 1 :, k + 1 :] -= overlap[:, None] * overlap
    return basis.transpose(2, 0, 1)
