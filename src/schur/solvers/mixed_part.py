"""One connected part of a mixed model, solved where Henderson's equations in float64 fail."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from schur.solvers import blocks
from schur.solvers.conditioning import (
    Joint,
    Lift,
    Model,
    Solution,
    escalate,
    in_balls,
    in_flint,
    in_float64,
    in_rationals,
)
from schur.solvers.doubled import product
from schur.solvers.inputs import Covariance
from schur.solvers.law import Array, Matrix, PrecisionError, SingularError
from schur.solvers.low_rank import block_pivots, rounded_rank
from schur.solvers.precise import balls, floats, independent_columns, rationals

OBSERVED = "V = Z G Z' + R"
MAX_DENSE = 6000


@dataclass(frozen=True)
class Part:
    """`residual = Z b + eps`, with the residual a column of rationals."""

    Z: Matrix
    G: Covariance
    R: Covariance
    residual: Array
    exact: bool

    def solve(self) -> Solution:
        size, effects = self.Z.shape
        self._require_enough_rank()
        plain = self.R.variances > 0
        if self.R.matrix is not None:
            plain &= (self.R.matrix != 0).sum(axis=1) == 1
        rest = size - int(plain.sum())
        if not (size - rest > effects > 0 and self._basis is not None):
            return self._solve(self._covariance_form, size, try_float64=True)
        if not rest:
            return self._solve(self._information_form, effects)

        def in_two_stages(lift: Lift) -> Joint:
            first = in_flint(self._rows(plain)._information_form(lift), OBSERVED)
            return self._rows(~plain)._given(first, lift)

        if self.exact:
            return in_rationals(in_two_stages, OBSERVED)
        return in_balls(in_two_stages, max(rest, effects), effects, OBSERVED)

    def _solve(self, model: Model, size: int, try_float64: bool = False) -> Solution:
        if self.exact:
            return in_rationals(model, OBSERVED)
        if size > MAX_DENSE:
            raise PrecisionError(
                f"{OBSERVED} is too ill-conditioned for float64, and more precision would take "
                f"a dense system of size {size}, where the limit is {MAX_DENSE}"
            )
        effects = self.Z.shape[1]
        quick = in_float64(model(floats)) if try_float64 and size and effects else None
        return quick or escalate(model, size, effects, OBSERVED)

    def _require_enough_rank(self) -> None:
        noiseless, rank = np.count_nonzero(self.R.variances == 0), self.Z.shape[1]
        if noiseless and not self.exact and self.G.matrix is not None:
            rank = rounded_rank(self.G.dense())
        if noiseless > rank:
            raise SingularError(
                f"{OBSERVED} is singular: {noiseless} observations have no noise, "
                f"and the effects that they share have rank {rank}"
            )

    def _rows(self, chosen: Array) -> Part:
        rows = np.flatnonzero(chosen)
        return replace(self, Z=self.Z[rows], R=self.R.block(rows), residual=self.residual[rows])

    @cached_property
    def _basis(self) -> list[tuple[Array, Array, Array]] | None:
        """Each block of `G`: its effects, the block, and the pivots that determine the others.

        None when `G` has no clear rank and is better used as it stands.
        """
        if self.G.matrix is None:
            variances = self.G.variances[:, None, None]
            return [(np.array([k]), v, np.flatnonzero(v)) for k, v in enumerate(variances)]
        found = []
        for effects in blocks.grouped(blocks.block_labels(self.G.matrix != 0)):
            block = self.G.block(effects).dense()
            if self.exact:
                pivots = independent_columns(rationals(block))
            elif (pivots := block_pivots(block, must=self.Z.shape[0] > MAX_DENSE)) is None:
                return None
            found.append((effects, block, pivots))
        return found

    def _latent(self) -> tuple[Array, Array]:
        """The precision of the pivots, and the loadings of all effects on them."""
        number = rationals if self.exact else balls
        assert self._basis is not None
        rank = sum(len(pivots) for *_, pivots in self._basis)
        precision, loadings = (
            np.zeros((rank, rank), object),
            np.zeros((rank, self.Z.shape[1]), object),
        )
        start = 0
        for effects, block, pivots in self._basis:
            span, rows = slice(start, start + len(pivots)), number(block[pivots])
            core: Any = rows[:, pivots]
            precision[span, span] = core.solve(number(np.eye(len(pivots))))
            loadings[span, effects] = core.solve(rows)
            loadings[span, effects[pivots]] = np.eye(len(pivots), dtype=int)
            start = span.stop
        return precision, loadings

    def _information_form(self, lift: Lift) -> Joint:
        number = rationals if self.exact else balls
        precision, loadings = self._latent()
        information, score = _normal_equations(self.Z, self.R.variances, self.residual, number)
        mean = lift(np.zeros((len(score), 1)))
        if len(loadings) == len(score) == np.count_nonzero(floats(loadings).diagonal()):
            return Joint(lift(precision + information), lift(loadings), lift(score), mean)
        length, cross = np.sqrt(floats(information.diagonal())), lift(loadings)
        observed = product(cross, product(lift(information), cross.T, 1 / length), length)
        scale = np.sqrt(floats(precision.diagonal()) + (abs(floats(loadings)) @ length) ** 2)
        residual = product(cross, lift(score), length)
        return Joint(observed + lift(precision), cross, residual, mean, scale=scale)

    def _covariance_form(self, lift: Lift) -> Joint:
        Z, prior = blocks.dense(self.Z), self.G
        if lift is not floats and not self.exact and self._has_low_rank():
            _, loadings = self._latent()
            pivots = np.concatenate([effects[pivots] for effects, _, pivots in self._basis or ()])
            matrix = balls(loadings).T @ balls(self.G.dense()[pivots])
            prior = Covariance(matrix.diagonal(), matrix)
        spread = np.ones(Z.shape[1]) if self.exact else np.sqrt(self.G.variances)
        if prior.matrix is not None:
            cross = product(lift(Z), lift(prior.dense()), spread)
        elif lift is floats:
            cross = Z * prior.variances
        else:
            cross = lift(rationals(Z) * rationals(prior.variances))
        return Joint(
            product(cross, lift(Z).T, 1 / spread) + lift(self.R.dense()),
            cross,
            lift(self.residual),
            lift(np.zeros((Z.shape[1], 1))),
            lift(prior.variances[:, None]),
            lambda index: lift(prior.dense()[:, index]),
            None if self.exact else np.sqrt((abs(Z) @ spread) ** 2 + self.R.variances),
        )

    def _has_low_rank(self) -> bool:
        basis = (self.G.matrix is not None and self._basis) or ()
        return any(len(pivots) < len(effects) for effects, _, pivots in basis)

    def _given(self, first: Solution, lift: Lift) -> Joint:
        """These rows, with the law from the other rows as the prior."""
        Z, cov, mean = lift(blocks.dense(self.Z)), first.columns(slice(None)), first.mean[:, None]
        cross = Z @ cov
        observed, residual = cross @ Z.T + lift(self.R.dense()), lift(self.residual) - Z @ mean
        return Joint(
            observed, cross, residual, mean, first.var[:, None], lambda index: cov[:, index]
        )


def _normal_equations(
    Z: Matrix, noise: Array, residual: Array, number: Lift
) -> tuple[Array, Array]:
    """`Z' R^-1 Z` and `Z' R^-1 residual` in FLINT numbers, for a diagonal `R`."""
    if Z.dtype != object:
        Z = blocks.compact(Z)
    noise, residual = number(noise), number(residual)
    if not sparse.issparse(Z):
        design = number(Z)
        weighted = design.T / noise
        return weighted @ design, weighted @ residual
    effects, counts = Z.shape[1], np.diff(Z.indptr)
    rows, values = np.repeat(np.arange(len(counts)), counts), number(Z.data)
    weighted = values / noise[rows]
    information, score = np.zeros((effects, effects), object), np.zeros((effects, 1), object)
    np.add.at(score[:, 0], Z.indices, weighted * residual[rows, 0])
    for offset in range(counts.max()):
        entries = np.flatnonzero(counts[rows] > offset)
        partners = Z.indptr[rows[entries]] + offset
        places = Z.indices[entries], Z.indices[partners]
        np.add.at(information, places, weighted[entries] * values[partners])
    return information, score
