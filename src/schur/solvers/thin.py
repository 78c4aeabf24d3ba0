"""A shortcut for the large matrices of smooth kernels, which a thin root matches up to rounding.

Such a root proves the matrix semidefinite, and solves with it, at a fraction of the cost of a
Cholesky factorisation. What it leaves out is measured, and counts as rounding error.
"""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.blas import ddot, dgemm, dtrsm
from scipy.linalg.lapack import dgemqrt, dgeqrt, dpotrf

from schur.solvers.conditioning import Whiten
from schur.solvers.law import Array
from schur.solvers.low_rank import pivoted_root
from schur.solvers.precise import EPS

MIN_SIZE = 1000
THINNESS = 4
"""A root with more than one column for so many rows saves nothing."""
SAMPLE_STEP = 6
"""A root is sought only if a sample is singular. The whole has a higher rank than its samples."""
STRIP = 128


class ThinRoot(NamedTuple):
    root: Array
    defect: float
    """The Frobenius norm of the matrix less `root root'`, with both scaled to correlations."""

    @property
    def drift(self) -> float:
        """The whitener sums over all the sites. Where they are alike, its errors do not cancel."""
        return len(self.root) * EPS / 4

    def whitener(self, noise: Array) -> Whiten:
        """For the matrix plus these variances.

        A rotation puts the root in the first few rows, and leaves the others white already.
        """
        unit, rank = noise[:, None] ** -0.5, self.root.shape[1]
        reflectors, triangle, _ = dgeqrt(rank, self.root * unit)
        upper = np.triu(reflectors[:rank])
        inner = dgemm(1.0, upper, upper, trans_b=1) + np.eye(rank)
        factor = cholesky(inner, lower=True, check_finite=False)

        def whiten(columns: Array) -> Array:
            columns *= unit
            columns, _ = dgemqrt(reflectors, triangle, columns, trans="T", overwrite_c=1)
            columns[:rank] = dtrsm(1.0, factor, columns[:rank], lower=1)
            return columns

        return whiten


def thin_root(matrix: Array, rounding: float) -> ThinRoot | None:
    """If the symmetric matrix is within `rounding`, for each row, of a thin product."""
    size, variances = len(matrix), matrix.diagonal().copy()
    if size < MIN_SIZE or matrix.dtype != float or not variances.min() > 0:
        return None
    _, singular = dpotrf(matrix[::SAMPLE_STEP, ::SAMPLE_STEP].T, lower=1, clean=0)
    if not singular:
        return None
    rows, *_ = pivoted_root(lambda index: matrix[index].T, variances, size // THINNESS, EPS / 2)
    root, unit = rows.T.copy(), variances**-0.5
    defect = _defect(matrix, unit, root, rounding * size)
    return None if defect is None else ThinRoot(root / unit[:, None], defect)


def _defect(matrix: Array, unit: Array, root: Array, limit: float) -> float | None:
    """A bound on the defect, from the lower triangle; or None as soon as it passes `limit`."""
    squared = 0.0
    # From the last rows, which are the longest, so that a poor root is dropped at once.
    for start in reversed(range(0, len(matrix), STRIP)):
        strip, end = slice(start, start + STRIP), start + STRIP
        wanted = np.multiply(matrix[strip, :end], unit[:end], order="C")
        wanted *= unit[strip, None]
        left = dgemm(-1.0, root[:end].T, root[strip].T, 1.0, wanted.T, trans_a=1, overwrite_c=1)
        entries = left.ravel("K")
        squared += 2 * ddot(entries, entries)
        if not squared <= limit**2:
            return None
    return sqrt(squared)
