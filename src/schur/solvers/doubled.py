"""Matrices in double-double precision, multiplied at the speed of BLAS.

Each column is cut into slices so short that their products have no rounding error (Ozaki's
scheme). Six float64 products then give about 26 correct digits.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from flint import ctx

from schur.solvers.law import Array, Index
from schur.solvers.precise import balls, floats

PRODUCT_ERROR = 2.0**-86
"""Of an inner product, relative to the largest entries of its two columns."""


@dataclass(frozen=True, eq=False)
class Doubled:
    """The unevaluated sum `high + low`."""

    high: Array
    low: Array

    @classmethod
    def of(cls, values: Array) -> Doubled:
        """From floats, or from FLINT numbers."""
        high = floats(values)
        if values.dtype != object:
            return cls(high, np.zeros(high.shape))
        low, nonzero = np.zeros(high.shape), high != 0
        with ctx.workprec(160):
            low[nonzero] = floats(balls(values[nonzero]) - high[nonzero])
        return cls(high, low)

    @property
    def T(self) -> Doubled:
        return Doubled(self.high.T, self.low.T)

    def __getitem__(self, index: Index) -> Doubled:
        return Doubled(self.high[index], self.low[index])

    def __mul__(self, powers_of_two: Array | float) -> Doubled:
        return Doubled(self.high * powers_of_two, self.low * powers_of_two)

    def __add__(self, other: Doubled) -> Doubled:
        total = _exact_sum(self.high, other.high)
        return _exact_sum(total.high, total.low + self.low + other.low)

    def __sub__(self, other: Doubled) -> Doubled:
        return self + other * -1.0

    def inner(self, other: Doubled) -> Doubled:
        """`self' other`."""
        return self._sliced_product(other, lambda a, b: a.T @ b)

    def paired(self, other: Doubled) -> Doubled:
        """The diagonal of `self' other`."""
        return self._sliced_product(other, lambda a, b: np.einsum("ij,ij->j", a, b))

    def _sliced_product(self, other: Doubled, times: Callable[[Array, Array], Array]) -> Doubled:
        (a1, a2, a3), (b1, b2, b3) = self._slices, other._slices
        leading = _exact_sum(times(a1, b1), times(a1, b2) + times(a2, b1))
        rest = times(a1, b3) + times(a2, b2 + b3) + times(a3, other.high)
        return _exact_sum(leading.high, leading.low + rest)

    @cached_property
    def _slices(self) -> tuple[Array, Array, Array]:
        bits = (53 - len(self.high).bit_length()) // 2
        # Adding and removing this number rounds a column to `bits` bits of its largest entry.
        grid = 1.5 * 2.0 ** (52 - bits) * power_of_two(np.abs(self.high).max(axis=0))
        first = (self.high + grid) - grid
        rest = self.high - first
        grid *= 2.0**-bits
        second = (rest + grid) - grid
        return first, second, (rest - second) + self.low


def _exact_sum(a: Array, b: Array) -> Doubled:
    total = a + b
    part = total - a
    return Doubled(total, (a - (total - part)) + (b - part))


def power_of_two(values: Array) -> Array:
    """The next power of two above each value, and 1 for zero. Scaling by it is exact."""
    return np.ldexp(1.0, np.frexp(values)[1])


def product(left: Any, right: Any, sizes: Array) -> Any:
    """`left @ right` in any arithmetic, where the rows of `right` have about these sizes.

    Slices share one exponent along the inner index, so double-double must level it first.
    """
    if not isinstance(left, Doubled):
        return left @ right
    # A size of zero or infinity marks an index at which one side vanishes.
    unit, counts = power_of_two(sizes)[:, None], np.isfinite(sizes + 1 / sizes)[:, None]
    return (left.T * (counts * unit)).inner(right * (counts / unit))
