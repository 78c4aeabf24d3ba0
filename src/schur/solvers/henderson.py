"""Random effects in float64, by Henderson's equations in square-root form.

With `G = S S'` and `M = Z' R^-1 Z`, the covariance is `S (I + S' M S)^-1 S'`. Nothing inverts `G`,
nothing is n by n, and each variance is a sum of squares.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from schur.solvers import blocks
from schur.solvers.blocks import absolute, compact
from schur.solvers.conditioning import TOLERANCE, UNDERFLOW, Solution, probes, rounding, squares
from schur.solvers.elimination import Inverse
from schur.solvers.inputs import Covariance
from schur.solvers.law import Array, Index, Matrix
from schur.solvers.precise import EPS
from schur.solvers.sums import SHORT, gram, row_products

FIRST_ORDER = 1e-4
"""The squared relative change in a matrix up to which first-order estimates are believed."""
NEGLIGIBLE = 1e-10


class _Error(NamedTuple):
    """What one source of rounding does, for each effect."""

    var: Array
    data_weight: Array
    """Summed over a part, its product with `var` is the squared error of a mean."""
    change: Array
    """Squared and relative, in the matrix that is inverted."""


class Henderson:
    """The solve, and a first-order estimate of its error.

    `residual` is `y - X beta`, right to one rounding of `residual_size`. Both are overwritten.
    """

    def __init__(
        self, Z: Matrix, G: Covariance, R: Covariance, residual: Array, residual_size: Array
    ) -> None:
        design, amplification = _whiten(R, Z, residual, residual_size)
        self._worst_row = np.fmax.reduce(amplification, initial=1.0)
        self._sound_rows = amplification <= FIRST_ORDER / EPS
        del amplification  # Fresh memory costs as much here as the arithmetic.
        transposed = compact(design.T)
        self._information = compact(gram(transposed, design))
        del design
        self._G, self._prior = G, G.compact()
        self._labels = _labels(self._information, self._prior)
        self._root = root = np.sqrt(self._prior) if G.matrix is None else blocks.root(self._prior)
        self._inverse = inverse = Inverse(_precision(self._information, root), self._labels)

        # One step of refinement makes the error proportional to the misfit, and not to the data.
        self._latent = inverse.times(root.T @ (transposed @ residual))
        residual -= transposed.T @ (root @ self._latent)
        self._score = row_products(transposed, residual)
        self._step = inverse.times(root.T @ self._score - self._latent)
        self._measure_rows(transposed, residual, residual_size)
        del transposed

        def columns(index: Index) -> Array:
            return root @ inverse.times(blocks.dense(root[index].T))

        mean, var = root @ (self._latent + self._step), inverse.diagonal_between(root)
        self.solution = Solution(mean, var, columns, "float64")

    def _measure_rows(self, transposed: Matrix, misfit: Array, data_size: Array) -> None:
        """For each effect, the sizes in its rows that the estimate needs. Overwrites all three."""
        sizes = blocks.entrywise(lambda data: np.abs(data, out=data), transposed)
        self._misfit_size = sizes @ np.abs(misfit, out=misfit)
        data_size += sizes.T @ (absolute(self._root) @ abs(self._latent))
        pattern = blocks.entrywise(lambda data: np.sign(data, out=data), sizes)
        self._squared_data = pattern @ np.square(data_size, out=data_size)

    def doubtful(self) -> Array:
        """For each effect, then each row, whether its part of the model is not to be trusted."""
        var, error = self.solution.var, self._of_the_solve()
        if self._G.matrix is not None and not blocks.is_dominant(self._prior):
            error = _Error(*map(np.add, error, self._of_the_root()))
        # An error in the whitened data moves each mean by at most as many standard deviations.
        data_error = EPS * self._by_part(self._squared_data)
        mean_error = np.sqrt(error.var) * self._by_part(error.data_weight)
        trusted = (
            (error.var <= TOLERANCE * var)
            & (mean_error <= (TOLERANCE - data_error) * np.sqrt(var))
            & (error.change <= FIRST_ORDER)
            & ((var > UNDERFLOW) | (self._G.variances == 0))
        )
        return ~np.concatenate([trusted, self._sound_rows])

    def _by_part(self, squared: Array) -> Array:
        return np.sqrt(np.bincount(self._labels, squared))[self._labels]

    def _of_the_solve(self) -> _Error:
        """Rounding changes the matrix that is inverted by about `wobble wobble'`."""
        length, var = np.sqrt(self._information.diagonal()), self.solution.var
        slack = rounding(SHORT + self._inverse.width) * self._worst_row
        wobble = np.sqrt(slack * (1 + (absolute(self._root).T @ length) ** 2))
        drift = np.where(length > 0, self._misfit_size / length, 0.0)
        data_weight = (wobble * self._step) ** 2 + slack * (drift**2 + self._latent**2)
        if (largest := wobble.max() ** 2) < NEGLIGIBLE:
            # The matrix is at least the identity, so it cannot amplify that change.
            return _Error(largest * var, data_weight, np.zeros(len(var)))
        response = self._inverse.times(wobble[:, None] * probes(len(var)))
        return _Error(squares(self._root @ response), data_weight, wobble**2 * squares(response))

    def _of_the_root(self) -> _Error:
        """`root root'` is within `diag(wobble^2)` of the prior, in the Loewner order."""
        root, information, scale = self._root, self._information, np.sqrt(self._G.variances)
        defect = absolute(self._prior - root @ root.T) @ np.where(scale > 0, 1 / scale, 0.0)
        wobble = np.sqrt(scale * defect + 4 * EPS * scale**2)
        response = wobble[:, None] * probes(len(scale))
        response -= root @ self._inverse.times(root.T @ (information @ response))
        pull = self._score - information @ (root @ self._step)
        change = wobble**2 * squares(information @ response)
        return _Error(squares(response), (wobble * pull) ** 2, change)


def _whiten(R: Covariance, Z: Matrix, residual: Array, size: Array) -> tuple[Matrix, Array]:
    """Applies a `W` with `W R W' = I` to the residual and its size, in place.

    Gives `W Z`, and how much each row amplifies rounding: NaN if `R` is singular.
    """
    scale = np.sqrt(R.variances)
    if R.matrix is None:
        scale[scale == 0] = np.nan
        weights = np.reciprocal(scale, out=scale)
        residual *= weights
        size *= weights
        return blocks.scaled_rows(weights, Z), np.divide(weights, weights, out=weights)
    whitener = blocks.inverse_root(R.compact()).T
    residual[:], size[:] = whitener @ residual, absolute(whitener) @ size
    return compact(whitener @ Z), (absolute(whitener) @ scale) ** 2


def _precision(information: Matrix, root: Matrix) -> Matrix:
    explained = compact(root.T) @ (information @ root)
    return compact(explained + blocks.diagonal_matrix(np.ones(root.shape[1])))


def _labels(information: Matrix, prior: Matrix) -> Array:
    if not (sparse.issparse(information) and sparse.issparse(prior)):
        return np.zeros(prior.shape[0], dtype=int)
    return blocks.block_labels(absolute(information) + absolute(prior))
