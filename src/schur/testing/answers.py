"""The exact posterior of a linear model, and how much the rounding of its inputs can move it.

A covariance entry may be off by one rounding of its two standard deviations, and any other entry
by one rounding of itself. Which matrices are inputs depends on the interface, so a problem can be
ill-conditioned as kernel matrices and well-conditioned as a mixed model.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from schur.solvers.law import Array
from schur.solvers.precise import floats, rationals
from schur.testing.cases import EPSILON

Inputs = Literal["kernel matrices", "prior and design", "prior and sites"]
WELL_POSED = 1e-4
"""The largest relative change that rounding may cause in the observed covariance."""


@dataclass(frozen=True, eq=False)
class LinearModel:
    """`x ~ N(mean, G)` and `y = X beta + Z x + N(0, R)`, in rationals. Vectors are columns.

    `R` is a vector of variances when there are many observations.
    """

    G: Any
    Z: Any
    R: Any
    y: Any
    mean: Any
    X: Any
    beta: Any


@dataclass(frozen=True, eq=False)
class Answer:
    mean: Array
    cov: Array
    mean_sensitivity: Array
    cov_sensitivity: Array


def answer(model: LinearModel, inputs: Inputs, jitter: float) -> Answer | None:
    """None if the observed covariance is singular, or so nearly that floats do not state it."""
    residual = model.y - model.X @ model.beta - model.Z @ model.mean
    try:
        solved, noise, inverse_diagonal = _solve(model, np.hstack([model.Z, residual]), jitter)
    except ZeroDivisionError:
        return None
    gain = model.G @ solved[:, :-1].T
    unexplained = rationals(np.eye(len(gain))) - gain @ model.Z
    mean, cov = floats(model.mean + gain @ residual)[:, 0], floats(unexplained @ model.G)
    pull = abs(floats(model.Z.T @ solved[:, -1:]))[:, 0]
    design_precision = floats((model.Z * solved[:, :-1]).sum(axis=0))

    gain, unexplained, design = (abs(floats(matrix)) for matrix in (gain, unexplained, model.Z))
    weights, prior_sd = abs(floats(solved[:, -1])), np.sqrt(floats(model.G.diagonal()))
    observed_sd = np.hypot(design @ prior_sd, np.sqrt(noise))
    if inputs == "kernel matrices":
        posedness = observed_sd**2 @ inverse_diagonal
    else:
        posedness = noise @ inverse_diagonal + prior_sd**2 @ design_precision
    if EPSILON * posedness > WELL_POSED:
        return None

    # What the textbook formula suffers. A zero variance has no scale of its own, so it gets this.
    loose = (cov.diagonal() == 0) | (inputs == "kernel matrices")
    by_formula = loose * (prior_sd + gain @ observed_sd)
    by_prior, by_noise = unexplained @ prior_sd, gain @ np.sqrt(noise)
    shift = abs(floats(model.mean))[:, 0]
    data = abs(floats(model.y))[:, 0] + (abs(floats(model.X)) @ abs(floats(model.beta)))[:, 0]
    mean_sensitivity = (
        by_formula * (observed_sd @ weights)
        + by_prior * (prior_sd @ pull)
        + by_noise * (np.sqrt(noise) @ weights)
        + gain @ (data + design @ (shift + abs(mean)))
        + shift
    )
    half = np.outer(by_formula, prior_sd + gain @ observed_sd)
    if inputs == "prior and design":
        mean_sensitivity += abs(cov) @ (design.T @ weights)
        half += gain @ design @ abs(cov)
    cov_sensitivity = half + half.T + np.outer(by_prior, by_prior) + np.outer(by_noise, by_noise)
    return Answer(mean, cov, mean_sensitivity, cov_sensitivity)


def _solve(model: LinearModel, right: Any, jitter: float) -> tuple[Any, Array, Array]:
    """`V^-1 right`, the noise variances, and the diagonal of `V^-1` or a bound on it."""
    G, Z, size, right = model.G, model.Z, len(model.y), rationals(right)
    if model.R.ndim == 2:
        noise = model.R + rationals(jitter * np.eye(size))
        inverse = (Z @ G @ Z.T + noise).solve(rationals(np.eye(size)))
        return inverse @ right, floats(noise.diagonal()), floats(inverse.diagonal())
    noise = (model.R + rationals([jitter]))[:, None]
    small = rationals(np.eye(len(G))) + G @ (Z.T @ (Z / noise))
    solved = (right - Z @ small.solve(G @ (Z.T @ (right / noise)))) / noise
    return solved, floats(noise[:, 0]), 1 / floats(noise[:, 0])
