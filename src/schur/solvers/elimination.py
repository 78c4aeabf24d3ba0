"""The inverse of a sparse positive-definite matrix that is block diagonal apart from some hubs.

Grouped and nested designs have no hubs. In a crossed design they are the levels of the smaller
factors, and only their Schur complement is dense.
"""

import numpy as np
from scipy import sparse

from schur.solvers import blocks
from schur.solvers.conditioning import squares
from schur.solvers.law import Array, Matrix, PrecisionError
from schur.solvers.sums import gram

SMALL_BLOCK = 100
SPARSE_COST = 20
"""Of an operation on a sparse matrix, in dense ones."""
ROWS_AT_ONCE = 4096


class Inverse:
    """The inverse as `local local' + link tail tail' link'`, with `tail` dense.

    `width` is about the size of the largest matrix that was factorised.
    """

    def __init__(self, matrix: Matrix, labels: Array) -> None:
        self._link: Matrix | None = None
        if not sparse.issparse(matrix) or np.bincount(labels).max() <= SMALL_BLOCK:
            self._local = blocks.inverse_root(matrix)
            self.width = int(np.bincount(labels).max())
            return
        hubs, others = _split(matrix)
        self.width = len(hubs) + SMALL_BLOCK
        selection = sparse.csr_array(blocks.diagonal_matrix(np.ones(len(labels))))
        local = sparse.csr_array(blocks.inverse_root(matrix[others][:, others]))
        coupling = blocks.compact(local.T @ matrix[others][:, hubs])
        complement = matrix[hubs][:, hubs].toarray() - blocks.dense(
            gram(blocks.compact(coupling.T))
        )
        self._tail = blocks.inverse_root(complement)
        self._local = selection[:, others] @ local
        self._link = blocks.compact(selection[:, hubs] - self._local @ coupling)

    def times(self, right: Array) -> Array:
        result = self._local @ (self._local.T @ right)
        if self._link is not None:
            result += self._link @ (self._tail @ (self._tail.T @ (self._link.T @ right)))
        return result

    def diagonal_between(self, outer: Matrix) -> Array:
        """The diagonal of `outer inverse outer'`, as sums of squares."""
        local = outer @ self._local
        result = blocks.entrywise(np.square, local) @ np.ones(local.shape[1])
        if self._link is not None:
            link = outer @ self._link
            for start in range(0, len(result), ROWS_AT_ONCE):
                rows = slice(start, start + ROWS_AT_ONCE)
                result[rows] += squares(blocks.compact(link[rows]) @ self._tail)
        return result


def _split(matrix: Matrix) -> tuple[Array, Array]:
    """The hubs and the other rows. The hubs are the best-connected rows, as many as is cheapest."""
    order = np.argsort(-np.diff(matrix.indptr), kind="stable")
    ordered = matrix[order][:, order]
    costs: dict[int, float] = {}
    count = 1
    while count < len(order) and count**3 < min(costs.values(), default=np.inf):
        widths = np.bincount(blocks.block_labels(ordered[count:, count:])).astype(float)
        costs[count] = count**3 + SPARSE_COST * (widths**3 + widths**2 * count).sum()
        count = max(count + 1, min(int(1.2 * count), len(order) - 1))
    count = min(costs, key=costs.__getitem__)
    if count > blocks.MAX_BLOCK:
        raise PrecisionError(
            f"Z crosses about {count} effects beyond its largest factor, "
            f"and the limit is {blocks.MAX_BLOCK}"
        )
    return order[:count], order[count:]
