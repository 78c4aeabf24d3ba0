"""Factorisations and sample moments, recorded on a tape with their rank decisions."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from schur.montecarlo import arrays
from schur.montecarlo.arrays import Array
from schur.montecarlo.tape import CLEARLY, Node, Untestable, drift, recorded_once

RANK_DISPARITY = 2.0**20
"""Past this, a real variance can hide below rounding: it is the square of a size."""
_JOIN = (partial(arrays.join, axis=0), partial(arrays.join, axis=1))


def stack(blocks: Sequence[Node], axis: int = 0) -> Node:
    if len(blocks) == 1:
        return blocks[0]
    return blocks[0].tape.apply(_JOIN[axis], *blocks, kind="linear")


def column(matrix: Node) -> Node:
    return matrix if matrix.shape[1] == 1 else matrix.map(arrays.flatten, "linear")


def identity(like: Node) -> Node:
    return like.tape.constant(np.eye(like.shape[0]))


def inverse(matrix: Node) -> Node:
    result = matrix.map(arrays.inverse)
    if np.any(drift(result.pilot) > np.abs(result.value).max() / 16):
        raise Untestable("an inverse is undefined, or too ill-conditioned for float64")
    return result


def pseudo_inverse(matrix: Node) -> Node:
    floor = float(np.linalg.norm(matrix.floor))
    _vouch_for_zeros(matrix, arrays.singular_values(matrix.value), floor)
    return matrix.map(partial(arrays.pseudo_inverse, floor=floor))


def factorise(
    covariance: Node, least: Array | float = 0.0, complete: bool = True
) -> tuple[Node, Array]:
    """The lower Cholesky factor, and for each pivot the floor up to which it counts as zero.

    Unless it must be `complete`, a small real pivot may be dropped too.
    """
    floors = np.zeros(covariance.shape[0]) + least

    def measure(index: int, pivot: Array) -> float:
        floors[index] += drift(pivot).item() + covariance.floor[index, index].item()
        if complete:
            _vouch_for_zeros(covariance, np.abs(pivot[0]), floors[index])
        return floors[index]

    arrays.cholesky(covariance.pilot, measure)
    factor = covariance.map(partial(arrays.cholesky, floor_of=lambda index, _: floors[index]))
    return factor, floors


def _vouch_for_zeros(matrix: Node, values: Array, floor: float) -> None:
    """A wrong rank would change the model, so a doubtful one ends the test."""
    dropped = values[values <= floor]
    low, high = matrix.extremes
    hidden = max(matrix.disparity, high / low) > RANK_DISPARITY
    if dropped.size and (hidden or dropped.max() > floor / CLEARLY):
        raise Untestable("a rank is too close to call in float64")


def is_zero(matrix: Node) -> bool:
    """As `Node.vanishes`, for a zero that a rejection may rest on."""
    if matrix.vanishes():
        _vouch_for_zeros(matrix, np.abs(matrix.value) / matrix.floor, 1)
    return matrix.vanishes()


def whiten(factor: Node, values: Node) -> Node:
    """See `arrays.innovations`."""
    solve = partial(arrays.innovations, unit=unit(factor))
    if factor.degree:
        return factor.tape.apply(solve, factor, values, kind="solve")
    return factor.tape.apply(solve, factor, identity(factor)) @ values


def unit(factor: Node) -> float:
    return factor.extremes[1] or 1.0


def pivot_rows(factor: Node) -> list[int]:
    return np.flatnonzero(arrays.diagonal(factor.value).any(axis=(1, 2, 3))).tolist()


def require_precision(standardised: Node) -> Node:
    if standardised.floor.max() > 0.5:
        raise Untestable("the instance is too ill-conditioned for float64")
    return standardised


def mean(sample: Node) -> Node:
    return sample.map(arrays.mean, "average")


def mean_outer(left: Node, right: Node) -> Node:
    return left.tape.apply(arrays.mean_outer, left, right, kind="average")


def orthonormaliser(sample: Node, complete: bool) -> Node | None:
    """`W` such that `W sample` has the second moment I; None if the sample is all zero."""
    factor, _ = factorise(mean_outer(sample, sample), sample.floor.ravel() ** 2, complete)
    rows = pivot_rows(factor)
    return whiten(factor, identity(factor)).rows(rows) if rows else None


@recorded_once
def standardise(sample: Node, complete: bool = False) -> Node | None:
    """Coordinates of a column that have mean 0 and covariance I in the pilot, if it varies."""
    centred = sample - mean(sample).frozen()
    weights = orthonormaliser(centred, complete) if sample.degree else None
    return weights and require_precision(weights.frozen() @ centred)


def regression(target: Node, regressors: Node | None) -> Node:
    """The least-squares fit of the target on a constant and the regressors."""
    if regressors is None:
        return mean(target)
    centred = regressors - mean(regressors)
    weights = orthonormaliser(centred, complete=True)
    if weights is None:
        return mean(target)
    basis = require_precision(weights @ centred)
    return mean(target) + mean_outer(target - mean(target), basis) @ basis


def pilot_regression(target: Node, standardised: Node | None) -> Node:
    """The pilot's fit on standardised regressors. An exact linear relation is fitted exactly."""
    centre = mean(target).frozen()
    if standardised is None:
        return centre
    return centre + mean_outer(target - centre, standardised).frozen() @ standardised
