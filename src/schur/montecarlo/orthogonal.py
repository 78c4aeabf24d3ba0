"""Tests that a residual has mean zero against features of the data, whatever its law.

Each score is a sum of terms over the root of their sum of squares. If the terms are symmetric, its
tail is at most `SYMMETRIC_TAIL` times the normal one at any number of draws (Bentkus and
Dzindzalieva). Otherwise the test is a large-sample one, with an allowance for skewness.
"""

from functools import partial

import numpy as np

from schur.montecarlo.arrays import Array
from schur.montecarlo.evidence import (
    POWER_MARGIN,
    Evidence,
    Probe,
    Statistic,
    Tally,
    discount_skew,
    least_p,
    normal_p,
    normal_threshold,
    restore_skew,
)
from schur.montecarlo.features import features, splits
from schur.montecarlo.tape import Node

SYMMETRIC_TAIL = 3.18
Generator = np.random.Generator


def centred_probe(residual: Node, data: Node | None, fault: str, symmetric: bool) -> Probe:
    """Tests that `E[residual | data] = 0`."""
    statistic = Statistic(_tally_centred, (residual, data) if data else (residual,))
    unit = "a mean off by {:.2g}% of a standard deviation"
    return Probe(statistic, partial(_judge, fault=fault, symmetric=symmetric, unit=unit))


def independence_probe(left: Node, right: Node) -> Probe:
    fault, unit = "features of the two are correlated", "a correlation of {:.2g}%"
    judge = partial(_judge, fault=fault, symmetric=True, unit=unit, paired=True)
    return Probe(Statistic(_tally_independence, (left, right)), judge)


def covariance_probe(left: Node, right: Node, claimed: Node) -> Probe:
    """Tests that `Cov[left, right] = claimed`, a constant."""
    tally = partial(_tally_covariance, floor=(left @ right.T - claimed).floor.reshape(-1, 1))
    fault, unit = "the claimed covariance is wrong", "an entry off by {:.2g}% of its terms' spread"
    judge = partial(_judge, fault=fault, symmetric=False, unit=unit, paired=True)
    return Probe(Statistic(tally, (left, right, claimed)), judge)


def excess_probe(excess: Node, data: Node) -> Probe:
    """Tests only that `E[excess | data] >= 0`."""
    statistic = Statistic(partial(_tally_excess, floor=excess.floor[:, 0, 0]), (excess, data))
    fault = "on part of the data, a linear predictor does better than the claimed covariance allows"
    return Probe(statistic, partial(_judge, fault=fault, symmetric=False, unit="", one_sided=True))


def _sums(left: Array, right: Array) -> Tally:
    return np.array(left.shape[1]), left @ right.T, np.square(left) @ np.square(right).T


def _pair_differences(values: Array) -> Array:
    half = values.shape[1] // 2
    return values[:, :half] - values[:, half : 2 * half]


def _tally_centred(rng: Generator, residual: Array, data: Array | None = None) -> Tally:
    return _sums(residual, features(residual[:0] if data is None else data))


def _tally_independence(rng: Generator, left: Array, right: Array) -> Tally:
    """Under independence, swapping a pair's left halves flips the sign of a term and no more."""
    return _sums(*(_pair_differences(features(side)[1:]) for side in (left, right)))


def _tally_covariance(
    rng: Generator, left: Array, right: Array, claimed: Array, *, floor: Array
) -> Tally:
    halves = _pair_differences(left)[:, None] * _pair_differences(right) / 2
    terms = halves.reshape(len(claimed), -1) - claimed[:, :1]
    return _sums(terms * (np.abs(terms) > floor), features(terms[:0]))


def _tally_excess(rng: Generator, excess: Array, data: Array, *, floor: Array) -> Tally:
    inside = splits(data)
    return _sums(excess + floor, np.vstack([inside, 1 - inside]))


def _judge(
    tally: Tally,
    level: float,
    *,
    fault: str,
    symmetric: bool,
    unit: str,
    paired: bool = False,
    one_sided: bool = False,
) -> Evidence:
    count, sums, squares = tally
    terms = int(count)
    scores = sums[squares > 0] / np.sqrt(squares[squares > 0])
    tested = np.minimum(scores, 0) if one_sided else scores
    threshold = normal_threshold(level / SYMMETRIC_TAIL / sums.size)
    if not symmetric:
        tested, threshold = discount_skew(tested, terms), restore_skew(threshold, terms)
    p_value, _ = least_p({fault: SYMMETRIC_TAIL * normal_p(tested if tested.size else np.zeros(1))})
    resolution = (threshold + POWER_MARGIN) / terms**0.5
    draws = 2 * terms if paired else terms
    sensitivity = unit.format(100 * resolution)
    return Evidence(p_value, fault, draws, resolution, sensitivity, scores, symmetric, one_sided)
