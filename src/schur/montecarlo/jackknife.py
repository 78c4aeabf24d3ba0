"""Tests of any smooth function of moments: sample moments go in, and the jackknife gives the error.

In a linear model every sample moment is a function of the first two sample moments of the noise. So
only those are kept, by groups, and a few points that have the same ones stand in for the sample.
"""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from scipy import special

from schur.montecarlo.algebra import stack
from schur.montecarlo.arrays import Array
from schur.montecarlo.evidence import (
    POWER_MARGIN,
    Evidence,
    Probe,
    Statistic,
    Tally,
    discount_skew,
    least_p,
    restore_skew,
)
from schur.montecarlo.tape import Node

GROUPS = 64
FAULT = "with sample moments put in, the two sides differ by more than chance allows"


def jackknife_probe(zero: Node, signed: int = 0) -> Probe:
    """Tests that a column of estimates is zero; its last `signed` entries may be positive too."""
    tape = zero.tape
    statistic = Statistic(_tally, (stack(list(tape.sources)),))
    return Probe(statistic, partial(_judge, zero, signed, list(tape.sources), tape.replay([zero])))


def _tally(rng: np.random.Generator, noise: Array) -> Tally:
    size, each = len(noise), noise.shape[1] // GROUPS
    groups = noise[:, : each * GROUPS].reshape(size, GROUPS, each).swapaxes(0, 1)
    return np.array(each), groups.sum(axis=2), groups @ groups.swapaxes(1, 2)


def _stand_ins(tally: Tally) -> Array:
    """Points with the moments of the whole sample (group 0) and of it without each group."""
    each, first, second = tally
    counts = each * np.array([GROUPS] + [GROUPS - 1] * GROUPS)[:, None, None]
    mean, square = (
        (sums.sum(axis=0) - np.insert(sums, 0, 0, axis=0)) / counts
        for sums in (first[:, :, None], second)
    )
    spread = np.linalg.cholesky(square - mean * mean.swapaxes(1, 2)) * np.sqrt(first.shape[1])
    return np.concatenate([mean + spread, mean - spread], axis=2).swapaxes(0, 1)[:, None]


def _judge(
    zero: Node,
    signed: int,
    sources: list[Node],
    run: Callable[[Mapping[Node, Array]], dict[Node, Array]],
    tally: Tally,
    level: float,
) -> Evidence:
    draws = GROUPS * int(tally[0])
    cuts = np.cumsum([source.shape[0] for source in sources])
    estimates = run(dict(zip(sources, np.split(_stand_ins(tally), cuts[:-1]), strict=True)))[zero]
    whole, partial_samples = estimates[:, 0, 0, 0], estimates[:, 0, 1:, 0]
    floor = zero.floor.ravel()
    error = np.sqrt((GROUPS - 1) * partial_samples.var(axis=1))
    scores = np.sign(whole) * np.maximum(np.abs(whole) - floor, 0) / np.maximum(error, floor)
    equalities = np.arange(len(scores)) < len(scores) - signed
    tested = discount_skew(np.where(equalities, scores, np.minimum(scores, 0)), draws)
    p_value, _ = least_p({FAULT: 2 * special.stdtr(GROUPS - 1, -np.abs(tested))})
    threshold = restore_skew(-special.stdtrit(GROUPS - 1, level / 2 / len(scores)), draws)
    resolution = (threshold + POWER_MARGIN) / draws**0.5
    sensitivity = f"an entry off by {100 * resolution:.2g}% of its terms' spread"
    shown = scores[equalities & (error > floor)]
    return Evidence(p_value, FAULT, draws, resolution, sensitivity, shown, exact=False)
