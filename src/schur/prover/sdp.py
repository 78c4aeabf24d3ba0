"""Floating-point advice on an affine family of Gram matrices. Nothing here is trusted or final.

A barrier method pushes up the least eigenvalue. If it gets above zero, a nearby rational point
will do. If it only reaches zero, the ranges of the matrices show which smaller family to try.
"""

from __future__ import annotations

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from schur.kernel.ring import Coefficient
from schur.prover.linear import Vector, add_multiple

Array = NDArray[np.float64]
Face = list[list[Coefficient]]
TRACE_BOUND = 30.0
FEASIBLE = -1e-6
NULL_EIGENVALUE = 2e-3
MAX_DENOMINATOR = 12
MAX_NEWTON_STEPS = 40


def explore(
    sizes: list[int], particular: Vector, free: list[Vector]
) -> tuple[list[Vector], list[Face] | None]:
    """Rational points worth an exact test, and a rational basis for the range of each matrix."""
    stacks = [np.zeros((len(free) + 1, size, size)) for size in sizes]
    for k, direction in enumerate([particular, *free]):
        for (index, i, j), weight in direction.items():
            stacks[index][k, i, j] = stacks[index][k, j, i] = weight
    try:
        point, least = _maximise_least_eigenvalue(stacks)
    except np.linalg.LinAlgError:
        return [], None
    if least < FEASIBLE:
        return [], None
    rounded = []
    for denominator in (1, 2, MAX_DENOMINATOR, 1000):
        weights = dict(particular)
        for value, direction in zip(point, free, strict=True):
            add_multiple(weights, Fraction(value).limit_denominator(denominator), direction)
        rounded.append(weights)
    faces = [_range(stack[0] + np.tensordot(point, stack[1:], 1)) for stack in stacks]
    return rounded, faces if sum(map(len, faces)) < sum(sizes) else None


def _maximise_least_eigenvalue(stacks: list[Array]) -> tuple[Array, float]:
    """Follows the central path to the greatest t with each `Q(x) >= t I`, and bounded traces."""
    start = min(np.linalg.eigvalsh(stack[0])[0] for stack in stacks) - 1
    traces = sum(np.trace(stack, axis1=1, axis2=2) for stack in stacks)
    room = -np.append(traces, 0).reshape(-1, 1, 1)
    room[0] += TRACE_BOUND * (1 + sum(np.abs(stack[0]).sum() for stack in stacks))
    blocks = [np.concatenate([stack, -np.eye(stack.shape[1])[None]]) for stack in stacks] + [room]
    order = sum(block.shape[1] for block in blocks)
    sides = sorted({block.shape[1] for block in blocks})
    batches = [np.stack([b for b in blocks if b.shape[1] == side], axis=1) for side in sides]
    x = np.append(np.zeros(len(room) - 2), start)
    for pull in 10.0 ** np.arange(11):
        for _ in range(MAX_NEWTON_STEPS):
            step, decrement = _newton_step(batches, x, pull)
            x = x + step / (1 + decrement)
            if decrement < 0.5:
                break
        if x[-1] > NULL_EIGENVALUE or x[-1] + 2 * order / pull < FEASIBLE:
            break
    return x[:-1], float(x[-1])


def _newton_step(batches: list[Array], x: Array, pull: float) -> tuple[Array, float]:
    """For `pull t + log det`, with its length in the barrier's own norm."""
    rows, gradient = [], np.zeros_like(x)
    for batch in batches:
        whitener = np.linalg.inv(np.linalg.cholesky(batch[0] + np.tensordot(x, batch[1:], 1)))
        whitened = whitener @ batch[1:] @ whitener.transpose(0, 2, 1)
        gradient += np.einsum("kbii->k", whitened)
        i, j = np.triu_indices(batch.shape[2])
        rows.append((whitened[:, :, i, j] * np.where(i == j, 1, 2**0.5)).reshape(len(x), -1))
    gradient[-1] += pull
    triangle = np.asarray(np.linalg.qr(np.hstack(rows).T, mode="r"))
    half_step = np.linalg.solve(triangle.T, gradient)
    return np.linalg.solve(triangle, half_step), float(np.linalg.norm(half_step))


def _range(matrix: Array) -> Face:
    """A basis in reduced echelon form, whose entries are likely to be small rationals."""
    values, vectors = np.linalg.eigh(matrix)
    rows = vectors[:, values > NULL_EIGENVALUE].T.copy()
    for i in range(len(rows)):
        weights = np.abs(rows[i:]).max(axis=0)
        column = int(np.argmax(weights > 0.5 * weights.max()))
        pivot = i + int(np.argmax(np.abs(rows[i:, column])))
        rows[[i, pivot]] = rows[[pivot, i]]
        rows[i] /= rows[i, column]
        rows -= np.outer(rows[:, column] * (np.arange(len(rows)) != i), rows[i])
    return [[Fraction(entry).limit_denominator(MAX_DENOMINATOR) for entry in row] for row in rows]
