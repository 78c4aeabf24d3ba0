"""The posterior of a Gaussian process at test sites, from its kernel matrices."""

from typing import Any

import numpy as np

from schur.solvers import inputs
from schur.solvers.conditioning import Solution, in_rationals
from schur.solvers.finishing import posterior
from schur.solvers.gp_small import joint_matrix, small_posterior
from schur.solvers.kernels import SlackFactor
from schur.solvers.law import Array, Index, InputError, Posterior, PrecisionError
from schur.solvers.low_rank import clear_pivots
from schur.solvers.precise import floats
from schur.solvers.regression import LowRank, Regression
from schur.solvers.thin import thin_root

JOINT = "the joint matrix [K_xx, K_sx'; K_sx, K_ss]"
JOINT_CHECK_UP_TO = 1000
"""Above so many sites the joint matrix is factorised only if the posterior shows a fault."""


class _Undetermined(Exception):
    """A column of `K_ss` is needed, and only its diagonal was given."""


def gp_posterior(
    K_xx: Any,
    K_sx: Any,
    K_ss: Any,
    y: Any,
    noise: Any = 0,
    *,
    mean_x: Any = None,
    mean_s: Any = None,
    test_noise: Any = None,
    exact: bool = False,
) -> Posterior:
    """The law of a process at p test sites, given noisy values `y` at n training sites.

    `K_xx` is n by n, `K_sx` is p by n, and `K_ss` is p by p, or its diagonal if `cov` is not
    needed. `noise` and `test_noise` are covariances: a variance, a vector of them, or a matrix.
    """
    is_plain = mean_x is mean_s is test_noise is None and not exact
    if is_plain and (law := small_posterior(K_xx, K_sx, K_ss, y, noise)):
        return law
    mean_x, mean_s, test_noise = (0 if v is None else v for v in (mean_x, mean_s, test_noise))
    with np.errstate(all="ignore"):
        y = inputs.vector(y, "y", exact)
        kernel = _Kernel(K_xx, K_sx, K_ss, len(y), exact)
        size, targets = kernel.cross.shape
        model = Regression(
            kernel.train,
            kernel.cross,
            kernel.test_var,
            kernel.test_columns,
            inputs.covariance(noise, "noise", size, "one row for each y", exact),
            y,
            inputs.vector(mean_x, "mean_x", exact, size),
            inputs.vector(mean_s, "mean_s", exact, targets),
            "K_xx + noise",
        )
        added = inputs.covariance(test_noise, "test_noise", targets, "as K_ss", exact)
        if exact:
            solution = in_rationals(model.joint, model.name)
        else:
            solution = model.solve_quickly(kernel.thin) or model.solve_carefully(kernel.low_rank())
        law = posterior(kernel.checked(solution), JOINT, added)
    if not exact and np.isinf(law.var).any():
        raise PrecisionError("a variance plus test_noise is too large for float64: pass exact=True")
    return law


class _Kernel:
    """The three kernel matrices, checked each alone and against each other."""

    def __init__(self, K_xx: Any, K_sx: Any, K_ss: Any, size: int, exact: bool) -> None:
        train = inputs.dense_numbers(K_xx, "K_xx", exact)
        cross = inputs.dense_numbers(K_sx, "K_sx", exact)
        test = inputs.dense_numbers(K_ss, "K_ss", exact)
        self.rounding = max([inputs.rounding_of(K, exact) for K in (K_xx, K_sx, K_ss)])
        if test.ndim not in (1, 2) or test.shape[0] != test.shape[-1] or not test.size:
            raise InputError(
                f"K_ss must be square, or its diagonal, and not empty, but has shape {test.shape}"
            )
        inputs.require_shape(train, "K_xx", (size, size), f"y has length {size}")
        inputs.require_shape(cross, "K_sx", (len(test), size), "test sites by training sites")
        self.train, self.cross = inputs.symmetric(train, "K_xx", self.rounding), cross.T
        # A copy, because the covariance is computed after the caller has had the array back.
        self.test = inputs.symmetric(test.copy(), "K_ss", self.rounding) if test.ndim == 2 else None
        self.test_var = test.copy() if self.test is None else self.test.diagonal()
        self.checked_jointly = self.test is not None and size + len(test) <= JOINT_CHECK_UP_TO
        self.thin = thin_root(self.train, self.rounding)
        if self.checked_jointly and inputs.semidefinite(self._joint(), self.rounding):
            return
        if not self.thin:
            inputs.require_semidefinite(self.train, "K_xx", self.rounding)
        if self.test is None:
            inputs.variances(self.test_var, "K_ss")
        else:
            inputs.require_semidefinite(self.test, "K_ss", self.rounding)
        if self.checked_jointly:
            inputs.require_semidefinite(self._joint(), JOINT, self.rounding)

    def _joint(self) -> Array:
        assert self.test is not None
        return joint_matrix(self.train, self.cross, self.test)

    def test_columns(self, index: Index) -> Array:
        if self.test is None:
            raise InputError("cov needs the whole of K_ss, but only its diagonal was given")
        return self.test[:, index]

    def low_rank(self) -> LowRank | None:
        size = len(self.train)

        def column(site: int) -> Array:
            if site < size:
                return np.concatenate([self.train[site], self.cross[site]])
            if self.test is None:
                raise _Undetermined
            return np.concatenate([self.cross[:, site - size], self.test[site - size]])

        def columns(sites: list[int]) -> Array:
            return np.column_stack([column(site) for site in sites])

        variances = np.concatenate([self.train.diagonal(), self.test_var])
        try:
            pivots = clear_pivots(columns, variances)
        except _Undetermined:
            return None
        if not pivots or len(pivots) == len(variances):
            return None
        rows = columns(pivots).T
        return LowRank(rows[:, pivots], rows[:, :size], rows[:, size:])

    def checked(self, solution: Solution) -> Solution:
        """The solution, unless it shows that the three matrices come from no one kernel."""
        if self.checked_jointly:
            return solution
        size, rounding = len(self.train), self.rounding or inputs.ROUNDING
        if solution.var.min() < 0:
            rows = floats(np.hstack([self.train, self.cross]))
            variances = floats(np.concatenate([self.train.diagonal(), self.test_var]))
            SlackFactor(variances, JOINT).extend(rows, list(range(size)), rounding)

        def columns(index: Index) -> Array:
            cov = solution.columns(index)
            slack = np.diag(floats(self.test_var) * rounding * size)
            if not inputs.factorises(floats(cov) + slack, rounding):
                inputs.require_semidefinite(self._joint(), JOINT, self.rounding)
            return cov

        return solution._replace(columns=columns)
