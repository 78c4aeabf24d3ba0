"""The posterior on a finite list of candidates, updated one observation at a time.

Rank-one updates in float64 are fast, and lose digits as the variances shrink. So they start from
an anchor, an accurate law, and carry an estimate of their error. When that grows too large, all
the observations so far are solved in higher precision, and the result is the new anchor.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import fmpq

from schur.solvers import inputs
from schur.solvers.conditioning import Solution, in_rationals
from schur.solvers.finishing import posterior
from schur.solvers.kernels import read_kernel
from schur.solvers.law import Array, Index, InputError, Posterior, PrecisionError, SingularError
from schur.solvers.precise import rationals
from schur.solvers.regression import LowRank, Regression
from schur.solvers.updates import Run

OBSERVED = "K + noise at the observed sites"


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
        self._run = None if exact else Run(self.raw, self._kernel.row)
        self._law: Posterior | None = None

    def observe(self, site: int, y: Any, noise: Any = None) -> None:
        """Conditions on the value `y` at that site. If it raises, nothing has changed."""
        self.add(self.observation(site, y, noise))

    def add(self, observation: Observation, clip: bool = True) -> None:
        """With `clip` off, refuses a variance that the rounding of `K` puts below zero."""
        site, y, noise = observation.site, observation.y, observation.noise
        with np.errstate(all="ignore"):
            solution = self._run.update(site, y, noise) if self._run else None
            if solution is None:
                solution = self._solve([*self._trace, observation])
                if (self._exact or not clip) and solution.var.min() < 0:
                    raise PrecisionError(
                        f"the variance at site {solution.var.argmin()} is smaller than the "
                        "rounding of K, and comes out negative: use more noise"
                    )
                self._run = None if self._exact else Run(solution)
        self.raw, self._law = solution, None
        self._trace.append(observation)

    def estimated_error(self) -> float:
        """Sharper than `raw.error`, which bounds it, and more costly."""
        return self._run.estimated_error() if self._run else self.raw.error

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
