"""Random effects in float64, by Henderson's equations in square-root form.

With `G = S S'` and `M = Z' R^-1 Z`, the covariance is `S (I + S' M S)^-1 S'`. Nothing inverts `G`,
nothing is n by n, and each variance is a sum of squares.
"""

import numpy as np
from scipy import sparse

from schur.solvers import blocks
from schur.solvers.conditioning import TOLERANCE, Solution, probes, squares
from schur.solvers.elimination import Inverse
from schur.solvers.inputs import Covariance
from schur.solvers.law import Array, Index, Matrix
from schur.solvers.precise import EPS

FIRST_ORDER = 1e-4
"""The squared relative change in a matrix up to which first-order estimates are believed."""


def solve_henderson(
    Z: Matrix, G: Covariance, R: Covariance, residual: Array, residual_size: Array
) -> tuple[Solution, Array]:
    """The law; and for each effect, then each row, whether its part is not to be trusted.

    `residual_size` bounds the terms that were added up in `residual`.
    """
    whitener, amplification = _whitener(R)
    design, residual = whitener @ Z, whitener @ residual
    transposed = blocks.compact(design.T)
    information, score = blocks.compact(transposed @ design), transposed @ residual
    prior = G.compact()
    root = np.sqrt(prior) if G.matrix is None else blocks.root(prior)
    precision = root.T @ (information @ root) + blocks.diagonal_matrix(np.ones(len(score)))
    labels = _labels(information, prior)
    inverse = Inverse(blocks.compact(precision), labels)

    def cov_times(right: Array) -> Array:
        return root @ inverse.times(root.T @ right)

    latent = inverse.times(root.T @ score)
    mean, var = root @ latent, inverse.diagonal_between(root)

    # Rounding changes `precision` by about `wobble wobble'`, and `score` by `drift` times as much.
    terms = (transposed != 0).sum(axis=1)
    slack = (4 + terms / 8) * EPS * np.fmax.reduce(amplification, initial=1.0)
    length = np.sqrt(information.diagonal())
    wobble = np.sqrt(4 * EPS + (abs(root).T @ (np.sqrt(slack) * length)) ** 2)
    drift = np.sqrt(slack) * (abs(transposed) @ (abs(whitener) @ residual_size))
    drift = np.divide(drift, length, out=drift, where=length > 0)
    response = inverse.times(wobble[:, None] * probes(len(var)))
    var_error, data_error = squares(root @ response), (wobble * latent) ** 2 + drift**2
    change = wobble**2 * squares(response)
    if G.matrix is not None:
        wobble = _root_error(prior, root, G.variances)
        response = wobble[:, None] * probes(len(var))
        response -= cov_times(information @ response)
        var_error += squares(response)
        data_error += (wobble * (score - information @ mean)) ** 2
        change += wobble**2 * squares(information @ response)

    mean_error = np.sqrt(var_error) * np.sqrt(np.bincount(labels, data_error))[labels]
    trusted = (var_error <= TOLERANCE * var) & (mean_error <= TOLERANCE * np.sqrt(var))
    trusted &= (change <= FIRST_ORDER) & ((var > 1e-280) | (G.variances == 0))

    def columns(index: Index) -> Array:
        return root @ inverse.times(blocks.dense(root[index].T))

    doubtful = np.concatenate([~trusted, ~(EPS * amplification <= FIRST_ORDER)])
    return Solution(mean, var, columns, "float64"), doubtful


def _whitener(R: Covariance) -> tuple[Matrix, Array]:
    """`W` with `W R W' = I`; and how much each row amplifies rounding, NaN where `R` is singular."""
    scale = np.sqrt(R.variances)
    if R.matrix is None:
        whitener = blocks.diagonal_matrix(np.where(scale > 0, 1 / scale, np.nan))
    else:
        whitener = blocks.inverse_root(R.compact()).T
    return whitener, (abs(whitener) @ scale) ** 2


def _labels(information: Matrix, prior: Matrix) -> Array:
    if not (sparse.issparse(information) and sparse.issparse(prior)):
        return np.zeros(prior.shape[0], dtype=int)
    return blocks.block_labels(abs(information) + abs(prior))


def _root_error(prior: Matrix, root: Matrix, variances: Array) -> Array:
    """`w` such that `root root'` is within `diag(w^2)` of the prior, in the Loewner order."""
    scale = np.sqrt(variances)
    defect = abs(prior - root @ root.T) @ np.where(scale > 0, 1 / scale, 0.0)
    return np.sqrt(scale * defect + 4 * EPS * variances)
