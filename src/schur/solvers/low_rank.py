"""Finding the few variables that determine all the others, when a covariance has low rank.

With `pivots` those variables, the matrix is `K[:, pivots] K[pivots, pivots]^-1 K[pivots, :]`.
That holds exactly, or else the matrix as given is indefinite by its rounding, and is read as
this semidefinite one. A matrix that is semidefinite as given is never changed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from flint import ctx

from schur.solvers.blocks import less_combination
from schur.solvers.conditioning import TINY
from schur.solvers.law import Array
from schur.solvers.precise import (
    EPS,
    balls,
    floats,
    independent_columns,
    is_semidefinite,
    rationals,
)

MAX_RANK = 64
MAX_BLOCK = 200
GAP = 1e-10
"""A rank is clear when the last variance that counts is this far above zero, and the rest noise."""
BITS = 1024

Columns = Callable[[list[int]], Array]


def pivoted_root(
    columns: Columns, variances: Array, limit: int, noise: float = 16 * EPS
) -> tuple[Array, list[int], bool]:
    """Pivoted Cholesky of the correlations, to `limit` pivots, or down to `noise` for each.

    Gives the rows of the root, the pivots, and whether the rank is clear.
    """
    scale = np.sqrt(np.where(variances > 0, variances, 1.0))
    left = (variances > 0).astype(float)
    factor = np.empty((min(limit, len(left)), len(left)))
    pivots: list[int] = []
    last = 1.0
    while left.max(initial=0) > (len(pivots) + 8) * noise:
        rank, pivot = len(pivots), int(left.argmax())
        if rank == len(factor):
            return factor, pivots, False
        last = left[pivot]
        column = columns([pivot])[:, 0] / scale / scale[pivot]
        factor[rank] = less_combination(column, factor[:rank, pivot], factor[:rank]) / np.sqrt(last)
        left -= factor[rank] ** 2
        left[pivot] = 0
        pivots.append(pivot)
    return factor[: len(pivots)], pivots, last > GAP


def clear_pivots(columns: Columns, variances: Array) -> list[int] | None:
    """The pivots of a matrix whose rank is clear and at most `MAX_RANK`."""
    _, found, clear = pivoted_root(columns, variances, MAX_RANK)
    if not clear:
        return None
    pivots = list(found)
    while 0 < len(pivots) < np.count_nonzero(variances):
        with ctx.workprec(BITS):
            side = balls(columns(pivots))
            left = balls(variances) - (side.T * side[pivots].solve(side.T)).sum(axis=0)  # type: ignore[attr-defined]
            if (left < 0).any():
                return found
            if not (left > 0).any():
                break
            # The matrix holds more than float64 could see in it.
            pivots.append(int(((left > 0) * floats(left / balls(variances + TINY))).argmax()))
        if len(pivots) > MAX_RANK:
            return None
    return pivots


def block_pivots(block: Array, must: bool) -> Any:
    """The pivots of a small matrix. None if its rank is not clear, unless it `must` have some."""
    if len(block) > MAX_BLOCK:
        return None
    _, pivots, clear = pivoted_root(lambda index: block[:, index], block.diagonal(), len(block))
    if len(pivots) == len(block):
        return np.arange(len(block))
    if len(block) > MAX_RANK:
        found = clear_pivots(lambda index: block[:, index], block.diagonal())
        return None if found is None else np.sort(found)
    if is_semidefinite(exact := rationals(block)):
        return independent_columns(exact)
    return np.sort(pivots) if clear or must else None


def rounded_rank(matrix: Array) -> int:
    """The clear rank of a matrix whose entries show rounding, and otherwise its size.

    Rounding makes a singular matrix definite as often as not, and its inverse then means nothing.
    Entries that leave the last bits of float64 unused are taken to be exact.
    """
    if not (np.ldexp(np.frexp(matrix)[0], 50) % 1).any():
        return len(matrix)
    _, pivots, clear = pivoted_root(lambda index: matrix[:, index], matrix.diagonal(), MAX_RANK)
    return len(pivots) if clear else len(matrix)
