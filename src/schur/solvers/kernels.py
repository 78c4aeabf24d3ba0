"""The prior covariance of a list of candidates: a matrix, or a function evaluated on demand."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg.blas import dgemm, dtrsm
from scipy.linalg.lapack import dpotrf

from schur.solvers import blocks, inputs
from schur.solvers.conditioning import squares
from schur.solvers.law import Array, Index, InputError
from schur.solvers.low_rank import clear_pivots
from schur.solvers.precise import floats

DIAGONAL_CHUNK = 64


def read_kernel(K: Any, candidates: Array | None, exact: bool) -> "KernelMatrix":
    if callable(K):
        if candidates is None or not len(candidates):
            raise InputError("K is a function, so it needs a list of candidates that is not empty")
        return KernelFunction(K, candidates, exact)
    kernel = KernelMatrix(K, exact)
    if candidates is not None and len(candidates) != (rows := len(kernel.variances)):
        raise InputError(f"there are {len(candidates)} candidates, but K has {rows} rows")
    return kernel


class KernelMatrix:
    """A matrix, checked in full at the start."""

    def __init__(self, K: Any, exact: bool) -> None:
        matrix = inputs.dense_numbers(K, "K", exact)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.size:
            raise InputError(f"K must be a square matrix, but has shape {matrix.shape}")
        rounding = inputs.rounding_of(K, exact)
        self._matrix = inputs.symmetric(matrix.copy(), "K", rounding)
        inputs.require_semidefinite(self._matrix, "K", rounding)
        self.variances = self._matrix.diagonal()

    def row(self, site: int) -> Array:
        return self._matrix[site]

    def columns(self, index: Index) -> Array:
        return self._matrix[index].T

    def require_semidefinite_at(self, sites: Iterable[int]) -> None:
        """Nothing is left to check."""

    @cached_property
    def pivots(self) -> list[int] | None:
        return clear_pivots(self.columns, self.variances)


class KernelFunction(KernelMatrix):
    """`kernel(A, B)`, for lists of candidates. Only the diagonal and the rows in use are formed."""

    def __init__(self, kernel: Callable[[Any, Any], Any], candidates: Any, exact: bool) -> None:
        self._kernel, self._candidates, self._exact = kernel, candidates, exact
        self._rows: dict[int, Array] = {}
        self._rounding = 0.0
        chunks = np.array_split(self._candidates, -(-len(self._candidates) // DIAGONAL_CHUNK))
        diagonal = np.concatenate([self._evaluate(chunk, chunk).diagonal() for chunk in chunks])
        self.variances = inputs.variances(diagonal, "K")
        self._factor = SlackFactor(floats(self.variances), "K")

    def _evaluate(self, left: Array, right: Array) -> Array:
        value = self._kernel(left, right)
        values = inputs.dense_numbers(value, "K", self._exact)
        inputs.require_shape(values, "K(A, B)", (len(left), len(right)), "len(A) by len(B)")
        self._rounding = max(self._rounding, inputs.rounding_of(value, self._exact))
        return values

    def row(self, site: int) -> Array:
        if site not in self._rows:
            row = self._evaluate(self._candidates[site : site + 1], self._candidates)[0].copy()
            # One value for each variance, even if the function's rounding depends on the call.
            row[site] = self.variances[site]
            self._rows[site] = row
        return self._rows[site]

    def columns(self, index: Index) -> Array:
        sites = np.arange(len(self.variances))[index].tolist()
        return np.array([self.row(site) for site in sites]).reshape(-1, len(self.variances)).T

    def require_semidefinite_at(self, sites: Iterable[int]) -> None:
        """Checks these sites together with each other candidate: all that `mean` and `var` use."""
        new = sorted(set(sites).difference(self._factor.sites))
        if not new:
            return
        rounding = max(self._rounding, inputs.ROUNDING)
        rows, added = floats(self.columns(new).T), np.array(new)
        every = self._factor.sites + new
        earlier = [self._rows[site][added] for site in self._factor.sites]
        if (rows[:, every] != floats(np.vstack([*earlier, rows[:, new]])).T).any():
            inputs.symmetric(floats(self.columns(every)[every].T), "K", rounding)
        self._factor.extend(rows, new, rounding)


class SlackFactor:
    """The first rows of a covariance's Cholesky factor, each variance raised by its rounding."""

    def __init__(self, variances: Array, name: str) -> None:
        self.sites: list[int] = []
        self._variances, self._name = variances, name
        self._rows = np.empty((0, len(variances)))
        self._explained = np.zeros(len(variances))

    def extend(self, rows: Array, sites: list[int], rounding: float) -> None:
        """Raises unless all the sites so far and any one other have a semidefinite covariance.

        It overwrites `rows`, and may keep them.
        """
        unit, slack = inputs.magnified(self._variances, rounding)
        variances, count = self._variances * unit**2, len(self.sites)
        earlier = self._rows[:count]
        if unit.max() > 1:
            with np.errstate(over="ignore"):
                rows = rows * unit * unit[sites, None]
        if count:
            rows = dgemm(-1.0, earlier.T, earlier[:, sites], 1.0, rows.T, overwrite_c=1).T
        rows[np.arange(len(rows)), sites] += slack[sites]
        factor, failed = dpotrf(rows[:, sites], lower=1)
        whitened = dtrsm(1.0, factor, rows.T, lower=1, side=1, trans_a=1, overwrite_b=1)
        explained = self._explained + squares(whitened)
        if failed or not (explained <= variances + 2 * slack).all():
            raise inputs.indefinite(self._name)
        self._rows, self._explained = blocks.appended(self._rows, count, whitened.T), explained
        self.sites += sites
