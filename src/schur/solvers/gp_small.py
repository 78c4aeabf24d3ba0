"""A shortcut for small, plain GP problems, whose cost is that of the calls and not of arithmetic.

It declines whatever it is not sure of, bad input included: the general route then deals with it.
"""

from math import sqrt
from typing import Any

import numpy as np
from scipy.linalg.blas import ddot, dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf

from schur.solvers import inputs
from schur.solvers.conditioning import TOLERANCE, rounding
from schur.solvers.law import Array, Posterior

MAX_SITES = 120


def joint_matrix(train: Array, cross: Array, test: Array) -> Array:
    size, targets = cross.shape
    joint = np.empty((size + targets, size + targets), cross.dtype)
    joint[:size, :size], joint[size:, size:] = train, test
    joint[:size, size:], joint[size:, :size] = cross, cross.T
    return joint


def small_posterior(K_xx: Any, K_sx: Any, K_ss: Any, y: Any, noise: Any) -> Posterior | None:
    """For float64 arrays, zero means and one positive noise variance."""
    for array in (K_xx, K_sx, K_ss, y):
        if type(array) is not np.ndarray or array.dtype.char != "d" or not array.size:
            return None
    if not (isinstance(noise, float) and 1e-100 < noise < 1e100 and K_sx.ndim == 2):
        return None
    targets, size = K_sx.shape
    shapes = (size, size), (targets, targets), (size,)
    if size + targets > MAX_SITES or (K_xx.shape, K_ss.shape, y.shape) != shapes:
        return None
    joint = joint_matrix(K_xx, K_sx.T, K_ss)
    entries = joint.ravel()
    if not (ddot(entries, entries) < 1e200 and joint.tobytes() == joint.T.tobytes()):
        return None
    if not inputs.factorises(joint, inputs.ROUNDING):
        return None

    observed = K_xx.copy()
    diagonal = observed.ravel()[:: size + 1]
    diagonal += noise
    # No variance shrinks by more than this factor, and it bounds the squared weights too.
    growth = sum(diagonal.tolist()) / noise
    factor, failed = dpotrf(observed.T, 1, 0, 1)
    data = dtrsv(factor, y, lower=1)
    if failed or not rounding(size) * growth * (2 + sqrt(ddot(data, data))) <= TOLERANCE:
        return None
    whitened = dtrsm(1.0, factor, K_sx.T, 0, 1)
    cov = K_ss - whitened.T.dot(whitened)
    var = cov.diagonal().copy()
    return (
        Posterior(data.dot(whitened), var, "float64", cov.copy) if var[var.argmin()] > 0 else None
    )
