"""Small-matrix arithmetic on many replicates at once.

Every array has the axes (rows, columns, groups, replicates), and the last two broadcast: a constant
is (rows, columns, 1, 1). With the replicates last, each operation runs over long, contiguous rows.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating]


def product(left: Array, right: Array) -> Array:
    rows, inner = left.shape[:2]
    if inner == 1:
        return left * right
    if left.shape[2:] == (1, 1):
        return (left[:, :, 0, 0] @ right.reshape(inner, -1)).reshape(rows, *right.shape[1:])
    if left.shape[3] == 1 and right.shape[1] == 1:
        return (left[..., 0].transpose(2, 0, 1) @ right[:, 0].swapaxes(0, 1)).swapaxes(0, 1)[
            :, None
        ]
    return np.einsum("ik...,kj...->ij...", left, right)


def transpose(matrix: Array) -> Array:
    return matrix.swapaxes(0, 1)


def diagonal(matrix: Array) -> Array:
    return np.einsum("ii...->i...", matrix)[:, None]


def flatten(matrix: Array) -> Array:
    return matrix.reshape(-1, 1, *matrix.shape[2:])


def trace(matrix: Array) -> Array:
    return np.trace(matrix)[None, None]


def determinant(matrix: Array) -> Array:
    return np.linalg.det(matrix.T).T[None, None]


def inverse(matrix: Array) -> Array:
    return 1 / matrix if len(matrix) == 1 else np.linalg.inv(matrix.T).T


def singular_values(matrix: Array) -> Array:
    """Largest first, along the first axis."""
    if 1 in matrix.shape[:2]:
        return np.sqrt(np.square(matrix).sum(axis=(0, 1)))[None]
    return np.linalg.svd(matrix.T, compute_uv=False).T


def pseudo_inverse(matrix: Array, floor: float) -> Array:
    """Singular values up to `floor` count as zero."""
    if matrix.shape[:2] == (1, 1):
        return _reciprocal(matrix, floor)
    left, values, right = np.linalg.svd(matrix.T, full_matrices=False)
    return ((left * _reciprocal(values, floor)[..., None, :]) @ right).transpose(2, 3, 1, 0)


def _reciprocal(values: Array, floor: float) -> Array:
    return np.divide(1, values, out=np.zeros_like(values), where=np.abs(values) > floor)


def join(*blocks: Array, axis: int) -> Array:
    shape = [max(sides) for sides in zip(*(block.shape for block in blocks), strict=True)]
    shape[axis] = sum(block.shape[axis] for block in blocks)
    joined, start = np.empty(shape), 0
    for block in blocks:
        stop = start + block.shape[axis]
        joined.swapaxes(0, axis)[start:stop] = block.swapaxes(0, axis)
        start = stop
    return joined


def mean(sample: Array) -> Array:
    return sample.mean(axis=3, keepdims=True)


def mean_outer(left: Array, right: Array) -> Array:
    """The mean of `left right'` in each group, for two columns."""
    count = max(left.shape[3], right.shape[3])
    left, right = (np.broadcast_to(side, (*side.shape[:3], count))[:, 0] for side in (left, right))
    return (left.transpose(1, 0, 2) @ right.transpose(1, 2, 0)).transpose(1, 2, 0)[
        ..., None
    ] / count


def cholesky(covariance: Array, floor_of: Callable[[int, Array], float]) -> Array:
    """The lower factor. A pivot up to `floor_of(index, pivot)` leaves its column zero."""
    factor = np.zeros(covariance.shape)
    for j in range(len(factor)):
        column = covariance[j:, j]
        if j:
            column = column - np.einsum("ik...,k...->i...", factor[j:, :j], factor[j, :j])
        pivot = column[0]
        scale = 1 / np.sqrt(_above(pivot, floor_of(j, pivot), np.inf))
        np.multiply(column, scale, out=factor[j:, j])
    return factor


def innovations(factor: Array, values: Array, unit: float) -> Array:
    """Solves `factor z = values`. A row with no pivot has what is left unexplained, in `unit`s."""
    solved = np.empty(values.shape[:2] + np.broadcast_shapes(factor.shape[2:], values.shape[2:]))
    for j in range(len(factor)):
        rest = values[j]
        if j:
            rest = rest - np.einsum("k...,kc...->c...", factor[j, :j], solved[:j])
        np.divide(rest, _above(factor[j, j], 0, unit), out=solved[j])
    return solved


def _above(values: Array, floor: float, otherwise: float) -> Array:
    return values if values.min() > floor else np.where(values > floor, values, otherwise)
