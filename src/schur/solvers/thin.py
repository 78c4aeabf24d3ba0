"""A shortcut for the large matrices of smooth kernels, which a thin root matches up to rounding.

Such a root proves the matrix semidefinite, and solves with it, at a fraction of the cost of a
Cholesky factorisation. What it leaves out is measured, and counts as rounding error.
"""

from __future__ import annotations

from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.linalg import cholesky, qr
from scipy.linalg.blas import ddot, dgemm, dtrsm
from scipy.linalg.lapack import dpstrf

from schur.solvers.conditioning import Whiten
from schur.solvers.law import Array
from schur.solvers.low_rank import pivoted_root
from schur.solvers.precise import EPS

MIN_SIZE = 1000
THINNESS = 6
SAMPLE_STEP = 4
STRIP = 128


class ThinRoot(NamedTuple):
    root: Array
    defect: float
    """The Frobenius norm of the matrix less `root root'`, with both scaled to correlations."""

    def whitener(self, noise: Array) -> Whiten:
        """For the matrix plus these variances. It gives a row more for each column of the root."""
        unit = noise[:, None] ** -0.5
        basis, upper = qr(self.root * unit, mode="economic", check_finite=False)
        inner = dgemm(1.0, upper, upper, trans_b=1) + np.eye(len(upper))
        factor = cholesky(inner, lower=True, check_finite=False)

        def whiten(columns: Array) -> Array:
            columns = columns * unit
            inside = dgemm(1.0, basis, columns, trans_a=1)
            outside = dgemm(-1.0, basis, inside, 1.0, columns, overwrite_c=1)
            return np.hstack([dtrsm(1.0, factor, inside, lower=1).T, outside.T]).T

        return whiten


def thin_root(matrix: Array, rounding: float) -> ThinRoot | None:
    """If the symmetric matrix is within `rounding`, for each row, of a thin product."""
    size = len(matrix)
    if size < MIN_SIZE or matrix.dtype != float or not matrix.diagonal().min() > 0:
        return None
    if dpstrf(matrix[::SAMPLE_STEP, ::SAMPLE_STEP])[2] > size // THINNESS:
        return None
    variances = matrix.diagonal()
    rows, *_ = pivoted_root(lambda index: matrix[index].T, variances, size // THINNESS, EPS / 2)
    root, unit, squared_defect = rows.T, variances**-0.5, 0.0
    for start in range(0, size, STRIP):
        strip, end = slice(start, start + STRIP), start + STRIP
        wanted = (matrix[strip, :end] * unit[strip, None] * unit[:end]).T
        defect = dgemm(-1.0, root[:end], root[strip], 1.0, wanted, trans_b=1).ravel("K")
        squared_defect += 2 * ddot(defect, defect)
    defect = sqrt(squared_defect)
    return ThinRoot(root / unit[:, None], defect) if defect <= rounding * size else None
