"""Moments that betray a false claim about a law which cannot itself be written in rationals.

Each is a consequence of the claim. So a breach refutes it, and None shows nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from flint import fmpq, fmpq_mat

from schur.exact import linalg, moments, operations
from schur.exact import variables as rv
from schur.exact.breach import Breach
from schur.exact.variables import Value

_POWERS = {1: "", 2: "the square of ", 3: "the cube of "}


def wrong_mean(x: Value, mean: Value, data: Value) -> Breach | None:
    return _predictable(rv.subtract(x, mean), data, "mean", "the error")


def wrong_covariance(x: Value, covariance: Value, data: Value) -> Breach | None:
    """That of the best linear predictor's error is right only if no other predictor does better."""
    spread, cross = moments.covariance(data, data), moments.covariance(x, data)
    if not (isinstance(spread, fmpq_mat) and isinstance(cross, fmpq_mat)):
        return None
    residual = rv.subtract(x, rv.multiply(cross * linalg.pseudo_inverse(spread), data))
    if not rv.is_zero(rv.subtract(moments.covariance(residual, residual), covariance)):
        return None
    error = rv.subtract(residual, moments.mean(residual))
    return _predictable(error, data, "covariance", "the best linear predictor's error")


def wrong_law(x: Value, mean: Value, covariance: Value, data: Value) -> Breach | None:
    """Of its first two moments."""
    error = rv.subtract(x, mean)
    excess = rv.subtract(rv.outer(error, error), covariance)
    return wrong_mean(x, mean, data) or _predictable(
        excess, data, "covariance", "the squared error less the claimed covariance"
    )


def not_gaussian(x: Value, mean: Value, covariance: Value) -> Breach | None:
    for i in range(rv.shape(x)[0]):
        error, variance = rv.part(rv.subtract(x, mean), [i]), rv.part(covariance, [i], [i])
        fourth = moments.mean(rv.times(fmpq(3), rv.multiply(variance, variance)))
        for order, gaussian in ((3, linalg.scalar(0)), (4, fourth)):
            moment = moments.mean(operations.power(error, order))
            if not rv.is_zero(rv.subtract(moment, gaussian)):
                label = f"moment {order} of entry {i + 1} of the error"
                return Breach("the law is not Gaussian", ((label, moment), ("claimed", gaussian)))
    return None


def dependent(x: Value, y: Value) -> Breach | None:
    for (f, left), (g, right) in product(_powers(x, 2, "the first"), _powers(y, 2, "the second")):
        if not rv.is_zero(cross := moments.covariance(f, g)):
            label = f"the covariance of {left} and {right}"
            return Breach("the two are not independent", ((label, cross),))
    return None


def _predictable(error: Value, data: Value, moment: str, name: str) -> Breach | None:
    """What has mean zero given the data is orthogonal to every function of them."""
    weights = [(f, f" times {words}") for f, words in _powers(data, 3, "the data")]
    for weight, words in [(linalg.scalar(1), ""), *weights]:
        if not rv.is_zero(mean := moments.mean(rv.scale(weight, error))):
            reason = f"the conditional {moment} is not the one claimed, or {{0}} would be zero"
            return Breach(reason, ((f"the mean of {name}{words}", mean),))
    return None


def _powers(value: Value, highest: int, whole: str) -> Iterator[tuple[Value, str]]:
    """Powers of the entries, each with its description."""
    entries = rv.stack([value])
    for exponent, i in product(range(1, highest + 1), range(rv.shape(entries)[0])):
        power = operations.power(rv.part(entries, [i]), exponent)
        yield power, f"{_POWERS[exponent]}entry {i + 1} of {whole}"
