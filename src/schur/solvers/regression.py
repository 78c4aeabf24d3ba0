"""A Gaussian vector observed with noise at some sites: the model behind the GP solvers."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from flint import ctx

from schur.solvers.conditioning import (
    BITS,
    TOLERANCE,
    Joint,
    Lift,
    Solution,
    by_whitening,
    escalate,
    in_balls,
    in_float64,
)
from schur.solvers.inputs import Covariance
from schur.solvers.law import Array, Index, SingularError
from schur.solvers.low_rank import rounded_rank
from schur.solvers.precise import balls, floats, rationals
from schur.solvers.thin import ThinRoot

LOW_RANK_COVARIANCE_FORM = 200
"""Up to so many observations, a low rank is also used when the noise is singular or correlated."""


class LowRank(NamedTuple):
    """The kernel between the pivots and: themselves, the observed sites, the targets."""

    core: Array
    observed: Array
    targets: Array


class Regression(NamedTuple):
    """n observed sites and p targets. `cross` is n by p; `name` is that of `kernel + noise`."""

    kernel: Array
    cross: Array
    prior_var: Array
    prior_columns: Callable[[Index], Array]
    noise: Covariance
    y: Array
    mean_x: Array
    mean_s: Array
    name: str

    def joint(self, lift: Lift) -> Joint:
        if lift in (floats, rationals) and self.noise.matrix is None:
            observed = lift(self.kernel).copy()
            observed.ravel()[:: len(observed) + 1] += self.noise.variances
        else:
            observed = lift(self.kernel) + lift(self.noise.dense())
        return self._joint_with(observed, lift)

    def solve_quickly(self, thin: ThinRoot | None) -> Solution | None:
        """In float64, if that can be trusted. `thin` is a root of the kernel."""
        noise, solution = self.noise.variances, None
        if thin and self.noise.matrix is None:
            variances = self.kernel.diagonal()
            if thin.defect * (variances / noise).max() <= TOLERANCE:
                joint, scale = self._joint_with(None, floats), np.sqrt(variances + noise)
                solution = by_whitening(joint, scale, thin.whitener(noise), thin.defect, thin.drift)
        return solution or (in_float64(self.joint(floats)) if len(noise) else None)

    def _joint_with(self, observed: Any, lift: Lift) -> Joint:
        return Joint(
            observed,
            lift(self.cross),
            self._residual(lift),
            lift(self.mean_s[:, None]),
            lift(self.prior_var[:, None]),
            lambda index: lift(self.prior_columns(index)),
        )

    def _residual(self, lift: Lift) -> Any:
        return lift(self.y[:, None]) - lift(self.mean_x[:, None])

    def solve_carefully(self, low_rank: LowRank | None) -> Solution:
        """For when float64 is not enough."""
        size, targets = self.cross.shape
        noiseless = np.flatnonzero(self.noise.variances == 0)
        self._require_independent(noiseless)
        if low_rank and self.noise.matrix is None and not len(noiseless):
            model = partial(self._information_form, low_rank)
            return in_balls(model, len(low_rank.core), targets, self.name)
        if low_rank and size <= LOW_RANK_COVARIANCE_FORM:
            return in_balls(partial(self._covariance_form, low_rank), size, targets, self.name)
        return escalate(self._without_known_targets(noiseless).joint, size, targets, self.name)

    def _require_independent(self, noiseless: Array) -> None:
        kernel = self.kernel[np.ix_(noiseless, noiseless)]
        same = np.argwhere(np.triu(_same_variable(kernel, kernel.diagonal(), kernel.diagonal()), 1))
        if len(same):
            first, second = noiseless[same[0]]
            raise SingularError(
                f"{self.name} is singular: observations {first} and {second} "
                "are of one site and have no noise"
            )
        if (rank := rounded_rank(kernel)) < len(kernel):
            raise SingularError(
                f"{self.name} is singular up to rounding: the {len(kernel)} observations "
                f"without noise have rank {rank}"
            )

    def _without_known_targets(self, noiseless: Array) -> "Regression":
        """Makes constants of the targets that were observed without noise.

        Their variance is exactly zero, which no error estimate could confirm.
        """
        observed_var = self.kernel.diagonal()[noiseless]
        sites, known = np.nonzero(
            _same_variable(self.cross[noiseless], observed_var, self.prior_var)
        )
        if not len(known):
            return self
        sites, free = noiseless[sites], np.ones(len(self.prior_var))
        free[known] = 0
        with ctx.workprec(BITS[-1]):
            mean = balls(self.mean_s)
            mean[known] += balls(self.y[sites]) - balls(self.mean_x[sites])
        return self._replace(
            cross=self.cross * free,
            prior_var=self.prior_var * free,
            prior_columns=lambda index: free[:, None] * self.prior_columns(index) * free[index],
            mean_s=mean,
        )

    def _information_form(self, low_rank: LowRank, lift: Lift) -> Joint:
        design = lift(low_rank.observed)
        weighted = design / lift(self.noise.variances)
        return Joint(
            lift(low_rank.core) + weighted @ design.T,
            lift(low_rank.targets),
            weighted @ self._residual(lift),
            lift(self.mean_s[:, None]),
        )

    def _covariance_form(self, low_rank: LowRank, lift: Lift) -> Joint:
        core, design, targets = map(lift, (low_rank.core, low_rank.observed, low_rank.targets))
        loadings = core.solve(targets)
        return Joint(
            design.T @ core.solve(design) + lift(self.noise.dense()),
            design.T @ loadings,
            self._residual(lift),
            lift(self.mean_s[:, None]),
            (targets * loadings).sum(axis=0)[:, None],
            lambda index: targets.T @ loadings[:, index],
        )


def _same_variable(cross: Array, row_var: Array, column_var: Array) -> Array:
    """Where the difference of two variables has no variance."""
    return (cross == row_var[:, None]) & (cross == column_var)
