"""For the solvers' tests: the textbook formula in rationals, and random hard inputs."""

from fractions import Fraction

import numpy as np
from flint import arb_mat, ctx, fmpq, fmpq_mat


def rational(values):
    values = np.asarray(values, dtype=object)
    values = values.reshape(len(values), -1)
    return fmpq_mat(*values.shape, [fmpq(*Fraction(v).as_integer_ratio()) for v in values.flat])


def as_fractions(matrix):
    return np.array([[Fraction(int(v.p), int(v.q)) for v in row] for row in matrix.tolist()])


def conditioned(G, Z, R, y):
    """The mean and covariance of `x ~ N(0, G)` given `y = Z x + N(0, R)`; None if singular."""
    G, Z, R, y = map(rational, (G, Z, R, y))
    V = Z * G * Z.transpose() + R
    if V.det() == 0:
        return None
    gain = V.solve(Z * G).transpose()
    return as_fractions(gain * y)[:, 0], as_fractions(G - gain * Z * G)


def in_many_digits(formula, *arrays):
    """For sizes at which rationals are too slow. `formula` gives the mean and the covariance."""
    with ctx.workprec(400):
        mean, cov = formula(*(arb_mat(np.reshape(a, (len(a), -1)).tolist()) for a in arrays))
        mean, cov = np.array(mean.entries(), dtype=float), np.array(cov.tolist(), dtype=float)
    return mean * (abs(mean) > 1e-70), cov * (abs(cov) > 1e-70)


def assert_right(law, mean, cov):
    """To 1e-6 of each entry's own posterior scale, or to the last bits of a mean."""
    mean, cov = np.array(mean, dtype=float), np.array(cov, dtype=float)
    spread = np.sqrt(cov.diagonal())
    assert (abs(law.mean - mean) <= np.maximum(1e-6 * spread, 4e-16 * abs(mean))).all()
    assert (abs(law.cov - cov) <= 1e-6 * np.outer(spread, spread)).all()
    assert (law.var == law.cov.diagonal()).all()
    assert (law.cov == law.cov.T).all()


def hard_covariance(rng, size, kinds=("full", "low rank", "offset", "repeated", "diagonal")):
    """Exactly semidefinite in float64, at a scale from 1e-14 to 1e14, often in mixed units."""
    kind = rng.choice(kinds)
    root = rng.integers(-4, 5, (size, size if kind == "full" else rng.integers(1, size + 1))) * 1.0
    if kind == "offset":
        root[:, 0] += 2.0 ** rng.integers(5, 24)
    if kind == "repeated":
        root = root[rng.integers(0, size, size)]
    if kind == "diagonal":
        root = np.diag(rng.integers(rng.integers(2), 4, size))
    exponent = rng.choice([0, rng.integers(-24, 24)])
    units = 2.0 ** (exponent + rng.integers(-1, 2, size) * rng.choice([0, 0, 12, 23]))
    return root @ root.T * units * units[:, None]


def rbf(left, right):
    return np.exp(-0.5 * ((left[:, None] - right[None]) ** 2).sum(axis=-1))
