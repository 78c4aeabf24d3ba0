"""Tests of a Gaussian law, with null laws that are exact at any number of draws.

The residual, whitened by the claimed covariance, is standard normal whatever was observed. So its
squares are chi-square, its projections on features of the data are normal, and its counts binomial.
"""

from functools import partial

import numpy as np
from scipy import special

from schur.montecarlo import algebra, arrays
from schur.montecarlo.arrays import Array
from schur.montecarlo.evidence import (
    POWER_MARGIN,
    Evidence,
    Probe,
    Statistic,
    Tally,
    binomial_p,
    chi_square_p,
    least_p,
    normal_p,
    normal_threshold,
)
from schur.montecarlo.features import splits
from schur.montecarlo.paths import Runs
from schur.montecarlo.tape import Node, recorded_once

EDGES = np.linspace(-4, 4, 17)
BINS = len(EDGES) + 1
NULL_SPACE = "it varies in a direction where the claimed covariance is zero"
SCALE = "the claimed covariance has the wrong scale"
DIRECTION = "the claimed covariance is wrong along some direction"
MEAN = "the claimed mean is biased"
PREDICTABLE = "the error of the claimed mean can be predicted from what is given"
SPREAD = "the spread depends on what is given, in a way that the claim misses"
SHAPE = "the law is not Gaussian"


@recorded_once
def law_probe(
    residual: Node,
    covariance: Node,
    data: Node | None,
    choices: Node | None = None,
    fit_mean: bool = False,
) -> Probe:
    """With `fit_mean` only the covariance is claimed, and a linear mean is fitted to the data.

    `choices` are more data, which are the same along a path and so are tallied by path.
    """
    factor, floors = algebra.factorise(covariance)
    whitened = algebra.whiten(factor, residual)
    live = algebra.pivot_rows(factor)
    if live:
        algebra.require_precision(whitened.rows(live))
    # A variance below its floor may be real, so the residual is allowed ten such deviations.
    slack = 10 * np.sqrt(floors) / algebra.unit(factor) + whitened.floor.ravel()
    nothing = residual.tape.constant(np.empty((0, 1)))
    statistic = Statistic(
        partial(_tally, live=live, slack=slack[:, None], fit_mean=fit_mean),
        (whitened, data or nothing),
        (factor.map(arrays.diagonal, "linear"), choices or nothing),
    )
    return Probe(statistic, partial(_judge, rank=len(live), fit_mean=fit_mean))


def _tally(
    rng: np.random.Generator,
    whitened: Array,
    data: Array,
    pivots: Runs,
    choices: Runs,
    *,
    live: list[int],
    slack: Array,
    fit_mean: bool,
) -> Tally:
    count, rank, size = whitened.shape[1], len(live), len(data)
    # The rows: z, |z|^2, 1, the data, the indicators.
    table = np.empty((rank + 2 + size * (1 if fit_mean else 3), count))
    z = np.take(whitened, live, axis=0, out=table[:rank], mode="clip")
    strays = 0
    if not pivots.columns.all():
        dead = (pivots.columns == 0).repeat(pivots.lengths, axis=1)
        strays = int(np.count_nonzero((np.abs(whitened) > slack) & dead))
        # Where the rank drops, fresh noise keeps the null law the same.
        z[dead[live]] = rng.standard_normal(np.count_nonzero(dead[live]))
    np.einsum("ij,ij->j", z, z, out=table[rank])
    table[rank + 1] = 1
    table[rank + 2 : rank + 2 + size] = data
    if fit_mean:
        return np.array(strays), table @ table.T
    splits(data, table[rank + 2 + size :])
    sums, by_path = table @ table[: rank + 2].T, choices.totals(table[: rank + 2]).T
    linear = np.vstack([sums[rank + 2 : rank + 2 + size], choices.columns @ by_path])
    inside = np.vstack([sums[rank + 2 + size :], splits(choices.columns) @ by_path])
    norms = np.append(np.einsum("ij,ij->i", data, data), choices.columns**2 @ choices.lengths)
    histograms = _histograms(table[: rank + 1])
    return np.array(strays), sums[: rank + 2], linear.T, inside.T, norms, histograms


def _histograms(rows: Array) -> Array:
    """Counts between `EDGES` of each coordinate, and of the length less its typical value."""
    rows[-1] = np.sqrt(rows[-1]) - np.sqrt(len(rows) - 1)
    rows *= 1 / (EDGES[1] - EDGES[0])
    rows += BINS / 2
    bins = np.clip(rows, 0, BINS - 1, out=rows).astype(np.uint16)
    counts = []
    for first, second in zip(bins[::2], bins[1::2], strict=False):  # Two rows for the cost of one.
        joint = np.bincount(first * BINS + second, minlength=BINS**2).reshape(BINS, BINS)
        counts += [joint.sum(axis=1), joint.sum(axis=0)]
    return np.array(counts + [np.bincount(row, minlength=BINS) for row in bins[len(counts) :]])


def _judge(tally: Tally, level: float, *, rank: int, fit_mean: bool) -> Evidence:
    strays, sums = tally[:2]
    draws = round(sums[rank + 1, rank + 1])
    if strays or not rank:
        return Evidence(float(not strays), NULL_SPACE, draws, 0.0, "any spread beyond rounding")
    squares, freedom = sums[:rank, :rank], draws
    if fit_mean:
        cross, gram = sums[:rank, rank + 1 :], sums[rank + 1 :, rank + 1 :]
        squares = squares - cross @ np.linalg.solve(gram, cross.T)
        freedom -= len(gram)
    along = _along_directions(squares)
    families = {
        SCALE: chi_square_p(np.trace(squares), rank * freedom),
        DIRECTION: chi_square_p(along, freedom),
    }
    scores = (along - freedom) / np.sqrt(2 * freedom)
    if not fit_mean:
        linear, inside, norms, histograms = tally[2:]
        projections, spread = _against_data(sums[:, rank + 1 :], linear, inside, norms, draws)
        families |= {
            MEAN: normal_p(projections[:, 0]),
            PREDICTABLE: normal_p(projections[:, 1:]),
            SPREAD: spread,
            SHAPE: _shape_p(histograms, draws),
        }
        scores = np.append(scores, projections)

    share = level / len(families)
    scale = (normal_threshold(share) + POWER_MARGIN) * np.sqrt(2 / (rank * freedom))
    shift = (normal_threshold(share / rank) + POWER_MARGIN) / np.sqrt(draws)
    sensitivity = f"a covariance scaled by {100 * scale:.2g}%"
    if not fit_mean:
        sensitivity += f", or a mean off by {100 * shift:.2g}% of a standard deviation"
    return Evidence(*least_p(families), draws, float(scale), sensitivity, scores)


def _along_directions(squares: Array) -> Array:
    """Sums of squares along the axes, and along the two diagonals of each pair of axes."""
    axes = np.diag(squares)
    i, j = np.triu_indices(len(axes), 1)
    middle = (axes[i] + axes[j]) / 2
    return np.concatenate([axes, middle + squares[i, j], middle - squares[i, j]])


def _against_data(
    total: Array, linear: Array, inside: Array, norms: Array, draws: int
) -> tuple[Array, Array]:
    """Scores of z on each feature, and p-values of |z|^2 on both sides of each indicator."""
    rank, outside = len(total) - 2, total - inside
    projections = np.hstack(
        [
            total[:rank] / np.sqrt(draws),
            linear[:rank] / np.sqrt(norms),
            (inside - outside)[:rank] / np.sqrt(draws),
        ]
    )
    squares, counts = np.hstack([inside, outside])[rank:]
    return projections, chi_square_p(squares, rank * counts)


def _shape_p(histograms: Array, draws: int) -> Array:
    """Binomial tests of the count in every interval between two edges."""
    rank = len(histograms) - 1
    lengths = np.maximum(EDGES + np.sqrt(rank), 0)
    below = np.vstack([np.tile(special.ndtr(EDGES), (rank, 1)), special.chdtr(rank, lengths**2)])
    below = np.pad(below, ((0, 0), (1, 0)))
    counted = np.pad(histograms.cumsum(axis=1)[:, :-1], ((0, 0), (1, 0)))
    start, stop = np.triu_indices(below.shape[1], 1)
    chance = below[:, stop] - below[:, start]
    possible = chance > 0
    return binomial_p((counted[:, stop] - counted[:, start])[possible], draws, chance[possible])
