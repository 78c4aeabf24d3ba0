"""Long sums whose rounding error does not grow with their length.

A sparse product adds its terms one by one. In a large balanced design they are all equal, and
their errors then add up instead of cancelling.
"""

import numpy as np
from scipy import sparse

from schur.solvers.blocks import entrywise
from schur.solvers.doubled import power_of_two
from schur.solvers.law import Array, Matrix

SHORT = 64


def _terms(rows: Matrix) -> Array:
    return np.diff(rows.indptr) if sparse.issparse(rows) else np.array([rows.shape[1]])


def gram(rows: Matrix, transposed: Matrix | None = None) -> Matrix:
    """`rows rows'`, for a dense or a CSR array. Its transpose in that form saves a conversion."""
    if (terms := _terms(rows)).max(initial=0) <= SHORT:
        return rows @ (rows.T if transposed is None else transposed)
    # Cut to 26 bits of its length, a row has products that add up with no rounding at all.
    grid = (
        1.5 * 2.0**26 * power_of_two(np.sqrt(entrywise(np.square, rows) @ np.ones(rows.shape[1])))
    )
    if sparse.issparse(rows):
        high, grid = rows.copy(), np.repeat(grid, terms)
        high.data = (rows.data + grid) - grid
    else:
        high = (rows + grid[:, None]) - grid[:, None]
    half = (rows - high) @ (rows + high).T / 2
    return high @ high.T + (half + half.T)


def row_products(rows: Matrix, vector: Array) -> Array:
    """`rows vector`, by NumPy's pairwise summation if the sums are long."""
    if (terms := _terms(rows)).max(initial=0) <= SHORT:
        return rows @ vector
    if not sparse.issparse(rows):
        return np.multiply(rows, vector, order="C").sum(axis=1)
    result, filled = np.zeros(rows.shape[0]), terms > 0
    result[filled] = np.add.reduceat(rows.data * vector[rows.indices], rows.indptr[:-1][filled])
    return result
