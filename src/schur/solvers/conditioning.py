"""Conditioning one Gaussian block on another, in the cheapest arithmetic that can be trusted.

A model states its moments once, as a function of the arithmetic. Each solver here returns None
when its own estimate of its error is too large, and `escalate` then tries the next one.

The estimates are first order. Rounding acts as a small change in the covariances, which moves
a variance by that change times the squared length of the target's regression weights. Those
lengths are measured by regressing a few fixed random vectors, the probes, along with the data.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache, partial
from math import sqrt
from typing import Any, NamedTuple

import numpy as np
from flint import ctx
from scipy.linalg.blas import ddot, dgemm, dsyrk, dtrsm
from scipy.linalg.lapack import dpotrf, dpotrs

from schur.solvers.doubled import PRODUCT_ERROR, Doubled, power_of_two
from schur.solvers.law import Array, Index, PrecisionError, SingularError
from schur.solvers.precise import EPS, balls, floats, is_definite, radii, rationals

TOLERANCE = 2.5e-7
"""The largest estimated error that is accepted, relative to the posterior scale."""
PROBES = 8
TINY = 5e-324
UNDERFLOW = 1e-280
"""Below this variance, products may lose digits to underflow."""
BITS = (256, 1536, 6144)
SMALL_WORK = 30_000
MAX_WORK = 1_200_000_000
"""Multiplications at the lowest of `BITS`. Below the first, balls beat double-double."""
REFINEMENTS = 12

Lift = Callable[[Array], Any]
"""Takes an array into one arithmetic."""
Whiten = Callable[[Array], Array]
"""Multiplies, in place, by a `W` for which `W' W` is the inverse of the observed covariance."""


class Joint(NamedTuple):
    """The moments of n observations and p targets. Vectors are columns.

    The law is `mean + cross' observed^-1 residual` and `prior - cross' observed^-1 cross`.
    Without a prior it is in information form: the covariance is `cross' observed^-1 cross`.
    """

    observed: Any
    cross: Any
    residual: Any
    mean: Any
    prior_var: Any = None
    prior_columns: Any = None
    scale: Any = None
    """Per observation, the root of the largest terms in its variance, if those may cancel."""

    def variances(self, explained: Any) -> Any:
        return explained if self.prior_var is None else self.prior_var[:, 0] - explained

    def covariances(self, explained: Any, index: Index) -> Any:
        return explained if self.prior_var is None else self.prior_columns(index) - explained


Model = Callable[[Lift], Joint]


class Solution(NamedTuple):
    """The law for the numbers as given: a variance is negative if their rounding makes it so."""

    mean: Array
    var: Array
    columns: Callable[[Index], Array]
    method: str
    error: float = EPS


@lru_cache(maxsize=8)
def probes(size: int) -> Array:
    """Random columns with `probes @ probes.T` near the identity. Fixed, so results repeat."""
    return np.random.default_rng(0).standard_normal((size, PROBES)) / sqrt(PROBES)


def rounding(terms: int) -> float:
    """A generous figure for the relative rounding error of a sum of so many terms."""
    return (4 + sqrt(terms)) * EPS


def squares(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows)


def _underflows(scale: Array, precision: float) -> bool:
    """Whether the observed covariance loses more to underflow than the estimates allow for."""
    return scale.min() ** 2 * precision < len(scale) * TINY


def escalate(model: Model, observations: int, targets: int, name: str) -> Solution:
    """Solves what float64 could not. `name` is what users call the observed covariance."""
    solution = None
    if observations**2 * (observations + targets) > SMALL_WORK and targets:
        with ctx.workprec(BITS[1]):
            solution = in_double_double(model(Doubled.of))
    return solution or in_balls(model, observations, targets, name)


def in_float64(joint: Joint) -> Solution | None:
    """By Cholesky factorisation, which overwrites `joint.observed`."""
    scale = np.sqrt(joint.observed.diagonal()) if joint.scale is None else joint.scale
    factor, failed = dpotrf(joint.observed.T, lower=1, clean=0, overwrite_a=1)
    if failed:
        return None
    return by_whitening(joint, scale, partial(dtrsm, 1.0, factor, lower=1, overwrite_b=1))


def by_whitening(
    joint: Joint, scale: Array, whiten: Whiten, defect: float = 0, drift: float = 0
) -> Solution | None:
    """`defect` bounds the relative error of the observed covariance that `whiten` is for.

    `drift` bounds that of a whitened column's squared length, beyond ordinary rounding.
    """
    if _underflows(scale, EPS):
        return None
    sides = np.empty((len(scale), 1 + PROBES + joint.cross.shape[1]), order="F")
    np.concatenate([joint.residual, probes(len(scale)) * scale[:, None], joint.cross], 1, sides)
    sides = whiten(sides)
    data, whitened = sides[:, : 1 + PROBES], sides[:, 1 + PROBES :]
    shifts = dgemm(1.0, whitened, data, trans_a=1)
    prior_var = joint.prior_var[:, 0]
    var = prior_var - squares(whitened.T)

    size, probed = abs(var) + TINY, data[:, 1:].ravel("F")
    data_weights = data[:, 0].dot(data[:, 1:])
    data_weight, weights = ddot(data_weights, data_weights), squares(shifts[:, 1:]) / size

    def amplified(growth: float) -> float:
        return growth + sqrt(growth * data_weight)

    error = rounding(len(scale)) * amplified((weights + prior_var / size).max())
    if defect or drift:
        error += defect * amplified(weights.max()) + drift * (prior_var / size).max()
    if not (error <= TOLERANCE and (rounding(len(scale)) + defect) * ddot(probed, probed) <= 0.01):
        return None

    def columns(index: Index) -> Array:
        # SciPy's BLAS, as above: NumPy's has threads of its own, which would compete with these.
        upper = dsyrk(1.0, whitened, trans=1)
        explained = np.add(upper, upper.T, order="C")
        np.fill_diagonal(explained, upper.diagonal())
        return joint.covariances(explained[:, index], index)

    return Solution(joint.mean[:, 0] + shifts[:, 0], var, columns, "float64", error)


def in_double_double(joint: Joint) -> Solution | None:
    """By iterative refinement of the weights, with residuals in double-double.

    For any weights `W` and their residual `E = B - A W`, `B' A^-1 B = W' B + E' (W + A^-1 E)`.
    Only the last term needs a solve in float64, and it is of second order in `E`.
    """
    scale = np.sqrt(joint.observed.high.diagonal()) if joint.scale is None else joint.scale
    if _underflows(scale, PRODUCT_ERROR):
        return None
    unit = 1 / power_of_two(scale)[:, None]
    observed = joint.observed * unit * unit.T
    factor, failed = dpotrf(observed.high, lower=1, clean=0)

    def solve(right: Array) -> Array:
        return dpotrs(factor, right, lower=1)[0]

    if failed or not _refinement_converges(observed, solve):
        return None
    right = unit * np.hstack([joint.cross.high, joint.residual.high])
    sides = Doubled(right, unit * np.hstack([joint.cross.low, joint.residual.low]))
    prior_var = 0 if joint.prior_var is None else joint.prior_var.high[:, 0]
    weights = Doubled.of(solve(sides.high))

    def explained(index: Index) -> Doubled:
        remainder = Doubled.of(residual.T @ refined[:, index])
        return (weights.inner(sides[:, index]) + remainder)[:-1]

    for _ in range(REFINEMENTS):
        residual = (sides - observed.inner(weights)).high
        step = solve(residual)
        refined = weights.high + step
        remainder = Doubled.of(np.einsum("ij,ij->j", residual, refined))
        var = joint.variances((weights.paired(sides) + remainder)[:-1]).high
        mean = (joint.mean + explained([-1])).high[:, 0]

        floor = PRODUCT_ERROR * squares(weights.high.T)
        curable = rounding(len(unit)) * squares(step.T)
        var_error = (floor + curable)[:-1] + PRODUCT_ERROR * prior_var
        mean_scale = np.sqrt(abs(var)) + abs(mean) * EPS / TOLERANCE
        mean_error = np.sqrt(var_error) * np.sqrt(floor[-1] + curable[-1]) / (mean_scale + TINY)
        error = np.max([var_error / (abs(var) + TINY), mean_error])
        if error <= TOLERANCE or not (curable > floor).any():
            break
        weights = Doubled.of(refined)
    if not error <= TOLERANCE:
        return None

    def columns(index: Index) -> Array:
        return joint.covariances(explained(np.arange(len(var))[index]), index).high

    return Solution(mean, var, columns, "double-double", max(error, EPS))


def _refinement_converges(observed: Doubled, solve: Callable[[Array], Array]) -> bool:
    """Power iteration on refinement's error. It fails if Cholesky went through by rounding."""
    error = probes(len(observed.high))
    for _ in range(REFINEMENTS):
        error = error / np.linalg.norm(error)
        error = error - solve(observed.inner(Doubled.of(error)).high)
        if np.linalg.norm(error) * len(error) < 0.1:
            break
    return bool(np.linalg.norm(error) < 0.25)


def in_balls(model: Model, observations: int, targets: int, name: str) -> Solution:
    """In ball arithmetic, with more bits until the proven error is below float64's rounding."""
    law_at = cache(lambda bits: in_flint(model(balls), name))

    def resolve(part: Callable[[Solution], Array], scale: Callable[[Array], Array]) -> Array:
        for bits in BITS:
            if observations**2 * (observations + targets) * bits > MAX_WORK * BITS[0]:
                raise PrecisionError(
                    f"{name} is singular, or too close to it for 26 digits, and at size "
                    f"{observations} more digits would take too long: "
                    "remove redundant observations or give them more noise"
                )
            with ctx.workprec(bits), suppress(ZeroDivisionError):
                values = part(law_at(bits))
                if (radii(values) <= EPS * scale(rounded := floats(values))).all():
                    return rounded
        raise _singular(name)

    var = resolve(lambda law: law.var, abs)
    spread = np.sqrt(abs(var))
    mean = resolve(lambda law: law.mean, lambda mean: abs(mean) + spread)
    if not np.isfinite(mean).all():
        raise PrecisionError("the posterior mean is too large for float64: pass exact=True")

    def columns(index: Index) -> Array:
        scale = np.outer(spread, spread[index])
        return resolve(lambda law: law.columns(index), lambda cov: abs(cov) + scale)

    return Solution(mean, var, columns, "multiprecision")


def in_rationals(model: Model, name: str) -> Solution:
    try:
        return in_flint(model(rationals), name)
    except ZeroDivisionError:
        raise _singular(name) from None


def in_flint(joint: Joint, name: str) -> Solution:
    """The formula as it stands, in rationals or balls."""
    if joint.prior_var is not None and not is_definite(joint.observed):
        raise _singular(name)
    both = joint.observed.solve(np.hstack([joint.cross, joint.residual]))
    weights = both[:, :-1]

    def columns(index: Index) -> Array:
        return joint.covariances(joint.cross.T @ weights[:, index], index)

    mean = joint.mean + joint.cross.T @ both[:, -1:]
    var = joint.variances((joint.cross * weights).sum(axis=0, initial=rationals(0).item()))
    return Solution(mean[:, 0], var, columns, "rational", 0.0)


def _singular(name: str) -> SingularError:
    return SingularError(
        f"{name} is singular: the noise, if any, does not make it positive definite"
    )
