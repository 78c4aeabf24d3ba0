"""The law of the random effects of a linear mixed model, given its data and its parameters.

All effects are first solved together in float64. The model then falls into independent parts,
and each part with an entry that cannot be trusted is solved again, with more care.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse

from schur.solvers import blocks, inputs
from schur.solvers.conditioning import Solution
from schur.solvers.doubled import PRODUCT_ERROR, Doubled, product
from schur.solvers.finishing import posterior
from schur.solvers.henderson import Henderson
from schur.solvers.inputs import Covariance
from schur.solvers.law import Array, Index, InputError, Matrix, Posterior
from schur.solvers.mixed_part import Part
from schur.solvers.precise import EPS, rationals

METHODS = ("float64", "double-double", "multiprecision", "rational")
CANCELLATION = 1000


def random_effects(
    y: Any, X: Any, beta: Any, Z: Any, G: Any, R: Any, *, exact: bool = False
) -> Posterior:
    """The law of `b` given `y = X beta + Z b + eps`, for `b ~ N(0, G)` and `eps ~ N(0, R)`.

    `G` and `R` are covariances: a variance, a vector of them, or a matrix. Matrices may be SciPy
    sparse. `X` and `beta` are None when there are no fixed effects.
    """
    with np.errstate(all="ignore"):
        y = inputs.vector(y, "y", exact)
        X, beta = _fixed_effects(X, beta, len(y), exact)
        Z = _design(Z, "Z", len(y), exact)
        if not Z.shape[1]:
            raise InputError("Z must have at least one column")
        G = inputs.covariance(G, "G", Z.shape[1], "one row for each column of Z", exact)
        R = inputs.covariance(R, "R", len(y), "one row for each y", exact)
        return posterior(_solve(y, X, beta, Z, G, R, exact), "G or R")


def _design(value: Any, name: str, rows: int, exact: bool) -> Matrix:
    design = inputs.numbers(value, name, exact)
    if design.ndim == 1 and len(design) == rows:
        design = design[:, None]
    if design.ndim != 2 or design.shape[0] != rows:
        raise InputError(
            f"{name} must be a matrix with {rows} rows, one for each y, "
            f"but has shape {design.shape}"
        )
    return design if exact else blocks.compact(design)


def _fixed_effects(X: Any, beta: Any, rows: int, exact: bool) -> tuple[Matrix, Array]:
    if (X is None) != (beta is None):
        raise InputError("X and beta must both be given, or both be None")
    if X is None:
        return np.zeros((rows, 0)), np.zeros(0)
    X, beta = _design(X, "X", rows, exact), inputs.vector(beta, "beta", exact)
    if len(beta) != X.shape[1]:
        raise InputError(f"beta has length {len(beta)}, but X has {X.shape[1]} columns")
    return X, beta


def _solve(
    y: Array, X: Matrix, beta: Array, Z: Matrix, G: Covariance, R: Covariance, exact: bool
) -> Solution:
    size, effects = Z.shape
    quick = None
    if exact or _is_wide(Z):
        doubtful = np.ones(effects + size, dtype=bool)
    else:
        equations = Henderson(Z, G, R, *_residual(y, X, beta))
        quick, doubtful = equations.solution, equations.doubtful()
        if not doubtful.any():
            return quick

    def zeros(*shape: int) -> Array:
        return rationals(0).repeat(np.prod(shape)).reshape(shape) if exact else np.zeros(shape)

    mean, var = (quick.mean, quick.var) if quick else (zeros(effects), zeros(effects))
    solved = []
    for chosen, rows in _parts(Z, G, R, doubtful):
        fixed = rationals(blocks.dense(X[rows])) @ rationals(beta[:, None])
        residual = rationals(y[rows, None]) - fixed
        part = Part(Z[rows][:, chosen], G.block(chosen), R.block(rows), residual, exact).solve()
        mean[chosen], var[chosen] = part.mean, part.var
        solved.append((chosen, part))

    def columns(index: Index) -> Array:
        cov = quick.columns(slice(None)) if quick else zeros(effects, effects)
        for chosen, part in solved:
            cov[chosen] = cov[:, chosen] = zeros(1)[0]
            cov[np.ix_(chosen, chosen)] = part.columns(slice(None))
        return cov[:, index]

    return Solution(mean, var, columns, max((part.method for _, part in solved), key=METHODS.index))


def _residual(y: Array, X: Matrix, beta: Array) -> tuple[Array, Array]:
    """`y - X beta`, and the size of what was rounded in it."""
    size = blocks.absolute(X) @ abs(beta)
    size += abs(y)
    residual = y - X @ beta
    if sparse.issparse(X) or size.sum() <= CANCELLATION * abs(residual).sum():
        return residual, size
    fixed = product(Doubled.of(X), Doubled.of(beta[:, None]), abs(beta))
    residual = (Doubled.of(y) - fixed[:, 0]).high
    return residual, abs(residual) + size * PRODUCT_ERROR / EPS


def _is_wide(Z: Matrix) -> bool:
    """Whether `Z' Z` would be larger than `Z` and `Z Z'`."""
    size, effects = Z.shape
    return size < effects and ((Z != 0).sum(axis=1) ** 2.0).sum() >= size * effects


def _parts(
    Z: Matrix, G: Covariance, R: Covariance, doubtful: Array
) -> Iterator[tuple[Array, Array]]:
    """The effects and the rows of each independent part in which one of either is doubtful."""
    size, effects = Z.shape

    def pattern(matrix: Matrix | None, side: int) -> Matrix:
        return sparse.csr_array((side, side) if matrix is None else matrix != 0)

    links = pattern(Z, size)
    graph = sparse.bmat([[pattern(G.matrix, effects), links.T], [links, pattern(R.matrix, size)]])
    labels = blocks.block_labels(graph)
    chosen = blocks.grouped(labels[:effects], labels.max() + 1)
    rows = blocks.grouped(labels[effects:], labels.max() + 1)
    for label in np.unique(labels[doubtful]):
        yield chosen[label], rows[label]
