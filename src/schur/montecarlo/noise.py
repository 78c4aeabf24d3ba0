"""Laws with mean 0 and covariance I. `Normal` draws from the first, and `Moments` from any."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from schur.montecarlo.arrays import Array


@dataclass(frozen=True)
class Family:
    name: str
    fill: Callable[[Generator, Array], None]
    """Draws each column of a table."""


def _gaussian(rng: Generator, out: Array) -> None:
    rng.standard_normal(out=out)


def _two_point(rng: Generator, out: Array) -> None:
    out[:] = np.where(rng.random(out.shape) < 0.1, 3.0, -1 / 3)


def _uniform(rng: Generator, out: Array) -> None:
    out[:] = rng.uniform(-(3**0.5), 3**0.5, out.shape)


def _exponential(rng: Generator, out: Array) -> None:
    out[:] = rng.standard_exponential(out.shape) - 1


def _shared_scale(rng: Generator, out: Array) -> None:
    """Heavy tails; the coordinates are large together."""
    rng.standard_normal(out=out)
    out *= np.sqrt(rng.standard_exponential(out.shape[1]))


def _one_axis(rng: Generator, out: Array) -> None:
    """Just one coordinate is nonzero."""
    size, count = out.shape
    axes = np.sqrt(size) * np.eye(size)
    out[:] = np.hstack([axes, -axes]).take(rng.integers(2 * size, size=count), axis=1)


GAUSSIAN = Family("Gaussian", _gaussian)
FAMILIES = (
    GAUSSIAN,
    Family("two-point", _two_point),
    Family("one-axis", _one_axis),
    Family("shared-scale", _shared_scale),
    Family("exponential", _exponential),
    Family("uniform", _uniform),
)
