"""Functions of standardised data that a true claim's residual must not be correlated with."""

import numpy as np

from schur.montecarlo.arrays import Array

# Off round numbers, so that rounding never decides on which side a discrete value falls.
NEAR_ZERO = 0.0137
LARGE = 0.7137


def splits(data: Array, out: Array | None = None) -> Array:
    """Indicators: first whether each coordinate is positive, then whether it is large."""
    out = np.empty((2 * len(data), data.shape[1])) if out is None else out
    out[: len(data)] = data > NEAR_ZERO
    out[len(data) :] = (data > LARGE) | (data < -LARGE)
    return out


def features(data: Array) -> Array:
    """A constant, the data, and an odd and an even feature that are nearly orthogonal to those."""
    size = len(data)
    table = np.empty((1 + 3 * size, data.shape[1]))
    table[0] = 1
    table[1 : 1 + size] = data
    bent = splits(data, table[1 + size :])
    bent -= 0.5
    bent[:size] -= 0.4 * data
    return table
