"""The posterior on a finite list of candidates, updated one observation at a time.

Rank-one updates in float64 are fast, and lose digits as the variances shrink. So they start from
an anchor, an accurate law, and carry an estimate of their error. When that grows too large, all
the observations so far are solved in higher precision, and the result is the new anchor.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from flint import fmpq
from scipy.linalg.blas import dgemv, dger

from schur.solvers import blocks, inputs
from schur.solvers.conditioning import (
    PROBES,
    TINY,
    TOLERANCE,
    Solution,
    in_rationals,
    probes,
    rounding,
)
from schur.solvers.finishing import posterior
from schur.solvers.kernels import read_kernel
from schur.solvers.law import Array, Index, InputError, Posterior, PrecisionError, SingularError
from schur.solvers.precise import EPS, rationals
from schur.solvers.regression import LowRank, Regression

OBSERVED = "K + noise at the observed sites"
MIN_RUN = 512
"""A run of updates ends after this many, or twice the candidates, so that memory is bounded."""
_ONES = np.ones(PROBES)


@dataclass(frozen=True)
class Observation:
    site: int
    y: Any
    noise: Any


class SequentialPosterior:
    """The law of a Gaussian vector as noisy values of its entries, the sites, come in.

    `K` is the prior covariance: a matrix, or a function `K(A, B)` of two lists of `candidates`.
    `noise` is the variance of one observation. Sites may repeat.
    """

    def __init__(
        self, K: Any, noise: Any = 0, *, mean: Any = 0, candidates: Any = None, exact: bool = False
    ) -> None:
        self._exact = exact
        try:
            self.candidates = None if candidates is None else np.array(candidates, ndmin=1)
        except ValueError:
            raise InputError(
                "candidates must all have one shape, or be in an array of dtype object"
            ) from None
        self._kernel = read_kernel(K, self.candidates, exact)
        self._prior_mean = inputs.vector(mean, "mean", exact, len(self._kernel.variances)).copy()
        self._noise = inputs.nonnegative(noise, "noise", exact)
        self._trace: list[Observation] = []
        self._checked = 0
        """For how many observations the kernel has been checked."""
        method = "rational" if exact else "float64"
        # For the search, which reads the state at every step and checks the kernel at the end.
        self.raw = Solution(
            self._prior_mean, self._kernel.variances, self._kernel.columns, method, 0.0
        )
        self._run = None if exact else _Run(self.raw, self._kernel.row)
        self._law: Posterior | None = None

    def observe(self, site: int, y: Any, noise: Any = None) -> None:
        """Conditions on the value `y` at that site. If it raises, nothing has changed."""
        self.add(self.observation(site, y, noise))

    def add(self, observation: Observation, clip: bool = True) -> None:
        """With `clip` off, refuses a variance that the rounding of `K` puts below zero."""
        with np.errstate(all="ignore"):
            solution = self._run.update(observation) if self._run else None
            if solution is None:
                solution = self._solve([*self._trace, observation])
                if (self._exact or not clip) and solution.var.min() < 0:
                    raise PrecisionError(
                        f"the variance at site {solution.var.argmin()} is smaller than the "
                        "rounding of K, and comes out negative: use more noise"
                    )
                self._run = None if self._exact else _Run(solution)
        self.raw, self._law = solution, None
        self._trace.append(observation)

    @property
    def trace(self) -> tuple[Observation, ...]:
        return tuple(self._trace)

    @property
    def law(self) -> Posterior:
        """The present law. Later observations do not change it."""
        if self._law is None:
            self._check_kernel(self._trace)
            self._checked = len(self._trace)
            kernel, size = self._kernel, len(self._prior_mean)
            columns = self._run.snapshot() if self._run else self.raw.columns

            def checked_columns(index: Index) -> Array:
                kernel.require_semidefinite_at(range(size))
                return columns(index)

            self._law = posterior(self.raw._replace(columns=checked_columns), "K")
        return self._law

    @property
    def mean(self) -> Array:
        return self.law.mean

    @property
    def var(self) -> Array:
        return self.law.var

    @property
    def cov(self) -> Array:
        return self.law.cov

    def observation(self, site: Any, y: Any, noise: Any = None) -> Observation:
        """Checks the arguments of `observe`."""
        count = len(self._prior_mean)
        if not (isinstance(site, int | float | np.integer) and 0 <= site < count and site % 1 == 0):
            raise InputError(f"site must be a whole number from 0 to {count - 1}, but is {site!r}")
        noise = self._noise if noise is None else inputs.nonnegative(noise, "noise", self._exact)
        return Observation(int(site), inputs.scalar(y, "y", self._exact), noise)

    def _check_kernel(self, trace: list[Observation]) -> None:
        self._kernel.require_semidefinite_at(each.site for each in trace[self._checked :])

    def _solve(self, trace: list[Observation]) -> Solution:
        self._check_kernel(trace)
        sites, values, noise = _pooled(trace)
        kernel, cross = self._kernel, self._kernel.columns(sites).T
        model = Regression(
            inputs.symmetric_part(cross[:, sites]),
            cross,
            kernel.variances,
            kernel.columns,
            inputs.Covariance(noise),
            values,
            self._prior_mean[sites],
            self._prior_mean,
            OBSERVED,
        )
        if self._exact:
            return in_rationals(model.joint, OBSERVED)
        if not kernel.pivots or len(kernel.pivots) == len(kernel.variances):
            return model.solve_carefully(None)
        rows = kernel.columns(kernel.pivots).T
        return model.solve_carefully(LowRank(rows[:, kernel.pivots], rows[:, sites], rows))


def _pooled(trace: list[Observation]) -> tuple[list[int], Array, Array]:
    """One equivalent observation for each site, in rationals: the sites, values and noise."""
    pool: dict[int, tuple[fmpq, fmpq]] = {}
    pairs = rationals(np.array([(each.y, each.noise) for each in trace], dtype=object)).tolist()
    for each, (y, noise) in zip(trace, pairs, strict=True):
        if each.site in pool:
            earlier, earlier_noise = pool[each.site]
            if not (total := noise + earlier_noise):
                raise SingularError(
                    f"{OBSERVED} is singular: site {each.site} is observed twice without noise"
                )
            y, noise = (y * earlier_noise + earlier * noise) / total, noise * earlier_noise / total
        pool[each.site] = y, noise
    values, noise = rationals(list(pool.values())).T
    return list(pool), values, noise


class _Run:
    """Rank-one updates since an anchor: off the diagonal, `cov = D anchor D - steps' steps`.

    Observing a site multiplies its row and column by the noise's share of the innovation's
    variance. `D` holds those products, so the largest cancellation is never computed.
    """

    def __init__(self, anchor: Solution, row: Callable[[int], Array] | None = None) -> None:
        size = len(anchor.var)
        self._anchor = self._latest = anchor
        self._anchor_row = row or (lambda site: anchor.columns([site])[:, 0])
        self._steps = np.empty((16, size))
        self._overwritten: list[tuple[int, Array]] = []
        """For each update, its site and what the earlier steps held there."""
        self._last_visit: dict[int, tuple[int, float]] = {}
        """For a site, its last update, and the multiple of that step that its column then was."""
        self._nonnegative = anchor.var.min() >= 0
        self._damping = np.ones(size)
        self._reference = abs(anchor.var)
        # The posterior's error, were the anchor off by the probes; and the data's weight on it.
        self._errors = np.asfortranarray(probes(size) * np.sqrt(self._reference)[:, None])
        self._data_weight = np.zeros(PROBES)
        self._largest_mean = 0.0

    def update(self, observation: Observation) -> Solution | None:
        """The law after the observation; or None, with nothing changed, if it is not trusted."""
        site, count, old = observation.site, len(self._overwritten), self._latest
        spread = old.var[site] + observation.noise
        if not (old.var[site] >= 0 and spread > 0) or count >= max(MIN_RUN, 2 * len(old.var)):
            return None
        steps = self._steps[:count]
        column = self._column(site)
        share, innovation = observation.noise / spread, observation.y - old.mean[site]
        step = column / sqrt(spread)
        mean, var = old.mean + column * (innovation / spread), old.var - step * step
        var[site] *= share
        if share < 0.5:
            mean[site] = observation.y - share * innovation
        else:
            mean[site] += old.var[site] / spread * innovation

        errors = dger(-1 / spread, column, self._errors[site], a=self._errors)
        errors[site] *= share
        reference = self._reference.copy()
        reference[site] = var[site]
        data_weight = self._data_weight + self._errors[site] * (innovation / spread)
        relative_mean = abs(old.mean[site]) / sqrt(self._reference[site] + TINY)
        largest_mean = max(self._largest_mean, relative_mean)
        growths = dgemv(1.0, errors * errors, _ONES, 1.0, reference) / (abs(var) + TINY)
        growth = growths[growths.argmax()]
        slack = self._anchor.error + rounding(count)
        mean_slack = slack * sqrt(1 + data_weight @ data_weight)
        mean_slack += EPS * sqrt(count + 1) * largest_mean
        error = slack * growth + mean_slack * sqrt(growth)
        if not error <= TOLERANCE or (self._nonnegative and var[var.argmin()] < 0):
            return None

        self._last_visit[site] = count, share * sqrt(spread)
        self._overwritten.append((site, steps[:, site].copy()))
        steps[:, site] *= share
        self._steps = blocks.appended(self._steps, count, step[None])
        self._damping[site] *= share
        self._errors, self._reference = errors, reference
        self._data_weight, self._largest_mean = data_weight, largest_mean
        self._latest = Solution(mean, var, old.columns, old.method, error)
        return self._latest

    def _column(self, site: int) -> Array:
        """The site's covariance with the others. A revisit takes only the steps since the last."""
        if site in self._last_visit:
            last, multiple = self._last_visit[site]
            first, start = last + 1, multiple * self._steps[last]
        else:  # The site's own damping is still 1.
            first, start = 0, self._anchor_row(site) * self._damping
        steps = self._steps[first : len(self._overwritten)]
        column = blocks.less_combination(start, steps[:, site], steps)
        column[site] = 0.0
        return column

    def snapshot(self) -> Callable[[Index], Array]:
        """The columns of the present covariance, apart from their diagonal entries."""
        count, damping = len(self._overwritten), self._damping.copy()

        def columns(index: Index) -> Array:
            steps = self._steps[:count].copy()
            for site, earlier in reversed(self._overwritten[count:]):
                steps[:, site] = earlier[:count]
            anchored = np.outer(damping, damping[index]) * self._anchor.columns(index)
            return anchored - steps.T @ steps[:, index]

        return columns
