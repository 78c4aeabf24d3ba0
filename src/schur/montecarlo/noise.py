"""Laws with mean 0 and covariance I. `Normal` draws from the first, and `Moments` from any."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from schur.montecarlo.arrays import Array


@dataclass(frozen=True)
class Family:
    name: str
    draw: Callable[[Generator, int, int], Array]
    """Gives `count` columns of `size` coordinates."""


def _gaussian(rng: Generator, size: int, count: int) -> Array:
    return rng.standard_normal((size, count))


def _two_point(rng: Generator, size: int, count: int) -> Array:
    return np.where(rng.random((size, count)) < 0.1, 3.0, -1 / 3)


def _uniform(rng: Generator, size: int, count: int) -> Array:
    return rng.uniform(-(3**0.5), 3**0.5, (size, count))


def _exponential(rng: Generator, size: int, count: int) -> Array:
    return rng.standard_exponential((size, count)) - 1


def _shared_scale(rng: Generator, size: int, count: int) -> Array:
    """Heavy tails; the coordinates are large together."""
    return rng.standard_normal((size, count)) * np.sqrt(rng.standard_exponential(count))


def _one_axis(rng: Generator, size: int, count: int) -> Array:
    """Just one coordinate is nonzero."""
    axes = np.sqrt(size) * np.eye(size)
    return np.hstack([axes, -axes]).take(rng.integers(2 * size, size=count), axis=1)


GAUSSIAN = Family("Gaussian", _gaussian)
FAMILIES = (
    GAUSSIAN,
    Family("two-point", _two_point),
    Family("one-axis", _one_axis),
    Family("shared-scale", _shared_scale),
    Family("exponential", _exponential),
    Family("uniform", _uniform),
)
