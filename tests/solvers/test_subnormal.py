"""Covariances so small that float64 keeps only a few of their digits."""

import numpy as np
import pytest
from scipy import sparse

from schur import SequentialPosterior, gp_posterior, random_effects
from schur.solvers import InputError


def one_by_one(K, y, noise, **options):
    state = SequentialPosterior(K, noise, **options)
    for site, value in enumerate(y):
        state.observe(site, value)
    return state.law


def by_function(K, y, noise):
    return one_by_one(lambda a, b: K[np.ix_(a, b)], y, noise, candidates=range(len(K)))


def by_gp(K, y, noise):
    return gp_posterior(K[: len(y), : len(y)], K[:, : len(y)], K, y, noise)


def by_effects(K, y, noise):
    Z = np.random.default_rng(0).standard_normal((len(y), len(K)))
    return random_effects(y, None, None, Z, sparse.csr_array(K), noise)


SOLVERS = pytest.mark.parametrize("solve", [one_by_one, by_function, by_gp, by_effects])


@SOLVERS
@pytest.mark.parametrize(("size", "rank"), [(4, 1), (4, 9), (40, 2), (40, 60)])
@pytest.mark.parametrize("unit", [2.0**-537, 2.0**-532, 2.0**-520])
def test_the_law_is_that_of_ordinary_units(solve, size, rank, unit):
    root, y = np.random.default_rng(0).integers(-3, 4, (size, rank)), np.cos(np.arange(size - 1))
    K = root @ root.T * 1.0
    law, expected = solve(K * unit**2, y * unit, 3 * unit**2), solve(K, y, 3.0)
    assert (abs(law.mean / unit - expected.mean) <= 1e-6 * np.sqrt(expected.var)).all()
    np.testing.assert_allclose(law.var, expected.var * unit**2, rtol=1e-6, atol=1e-323)


@SOLVERS
@pytest.mark.parametrize("units", [[1e-160] * 4, [1e-160, 1, 1e-163, 1e-158]])
def test_a_singular_covariance_rounded_to_subnormals_is_accepted(solve, units):
    root = np.random.default_rng(0).standard_normal((4, 2)) * np.array(units)[:, None]
    assert np.isfinite(solve(root @ root.T, np.ones(2), 1.0).cov).all()


@SOLVERS
@pytest.mark.parametrize(
    "K",
    [
        [[1e-320, 1.01e-320], [1.01e-320, 1e-320]],
        [[1e-320, 1.01e-320], [0.99e-320, 1e-320]],
        [[1e-320, 1.01e-160], [1.01e-160, 1]],
        [[1e-320, 1e300], [1e300, 1]],
        [[0, 1e-160], [1e-160, 1]],
        [[-5e-324, 0], [0, 1]],
    ],
)
def test_a_fault_beyond_that_rounding_is_refused(solve, K):
    with pytest.raises(InputError, match=r"is not (positive semidefinite|symmetric)"):
        solve(np.array(K), np.ones(2), 1.0)
