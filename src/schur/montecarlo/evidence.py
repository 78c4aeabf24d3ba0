"""What a test concludes from its draws, and the tail probabilities that it concludes it by."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from schur.montecarlo.arrays import Array
from schur.montecarlo.tape import Node

Tally = tuple[Array, ...]
"""Sums over replicates. Tallies of separate batches add, so memory does not grow with the draws."""

POWER_MARGIN = 1.645
"""A score this far past its threshold, on average, is caught 95 times in 100."""
SKEWNESS = 15.0
"""Large-sample tests allow for terms as skewed as this."""


@dataclass(frozen=True)
class Evidence:
    p_value: float
    """Adjusted for all the tests that it stands for."""
    fault: str
    """What the smallest p-value points to."""
    draws: int
    resolution: float = np.inf
    """The size of error that `sensitivity` states, for comparing trials."""
    sensitivity: str = ""
    scores: Array = field(default_factory=lambda: np.zeros(0))
    """Standard normal if the claim is true."""
    exact: bool = True
    """Whether the p-value holds at any number of draws, and not only at a large one."""
    one_sided: bool = False
    """Whether it tests only a consequence of the claim, so that it can reject but not pass."""


@dataclass(frozen=True)
class Statistic:
    """`tally(rng, *tables, *runs)` sums over a batch; each table is (entries, replicates)."""

    tally: Callable[..., Tally]
    nodes: tuple[Node, ...]
    steady: tuple[Node, ...] = ()
    """Values that seldom differ within a path. They are passed as `Runs`."""


@dataclass(frozen=True)
class Probe:
    """A test of one relation. Without a statistic, the pilot has settled it."""

    statistic: Statistic | None
    judge: Callable[[Tally, float], Evidence]
    """From the tally and the level at which it will be rejected."""


def settled(evidence: Evidence) -> Probe:
    return Probe(None, lambda tally, level: evidence)


def least_p(families: Mapping[str, ArrayLike]) -> tuple[float, str]:
    """Bonferroni's rule: the level is shared equally by the families, then by each one's tests."""
    adjusted = {fault: np.size(p) * np.min(p) for fault, p in families.items() if np.size(p)}
    fault = min(adjusted, key=adjusted.__getitem__)
    return min(1.0, float(len(adjusted) * adjusted[fault])), fault


def normal_p(scores: Array) -> Array:
    return 2 * special.ndtr(-np.abs(scores))


def normal_threshold(level: float) -> float:
    return float(-special.ndtri(level / 2))


def chi_square_p(sums: ArrayLike, freedom: ArrayLike) -> Array:
    sums, freedom = np.maximum(sums, 0), np.asarray(freedom)
    tails = np.minimum(special.chdtr(freedom, sums), special.chdtrc(freedom, sums))
    return np.where(freedom > 0, 2 * tails, 1)


def binomial_p(counts: Array, draws: int, chance: Array) -> Array:
    """Twice the tail on the count's side of its mean."""
    high = counts > draws * chance
    extreme = np.where(high, counts, draws - counts)
    return 2 * special.betainc(extreme, draws - extreme + 1, np.where(high, chance, 1 - chance))


def discount_skew(scores: Array, draws: int) -> Array:
    """Takes off the first term of Cramér's correction to the normal tail of a studentised mean."""
    return scores / (1 + SKEWNESS * np.abs(scores) / (3 * np.sqrt(draws)))


def restore_skew(threshold: float, draws: int) -> float:
    """The score that `discount_skew` takes to the threshold."""
    room = 1 - SKEWNESS * threshold / (3 * draws**0.5)
    return threshold / room if room > 0 else np.inf
