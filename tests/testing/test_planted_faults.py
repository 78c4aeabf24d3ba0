"""One planted fault for each kind in tests/solvers/hard_inputs.json, and solvers without any."""

import numpy as np
import pytest
from scipy.linalg import cho_factor, cho_solve

import schur
from schur.errors import SchurError
from schur.testing import REGIMES, check_implementation, examine


def cholesky(K_xx, K_sx, K_ss, y, noise):
    factor = cho_factor(K_xx + noise)
    return K_sx @ cho_solve(factor, y), K_ss - K_sx @ cho_solve(factor, K_sx.T)


def by_kernel(y, Z, G, R):
    return cholesky(Z @ G @ Z.T, G @ Z.T, G, y, R)


def our_sequential(K, sites, y, noise, mean=0):
    state = schur.SequentialPosterior(K, mean=mean)
    for observation in zip(sites, y, noise, strict=True):
        state.observe(*observation)
    return state


def spread_ignores_the_output_scale(K_xx, K_sx, K_ss, y, noise):
    mean, cov = cholesky(K_xx, K_sx, K_ss, y, noise)
    return mean, cov / max(1, K_xx.max())


def explicit_inverse(y, Z, G, R):
    gain = G @ Z.T @ np.linalg.inv(Z @ G @ Z.T + R)
    return gain @ y, G - gain @ Z @ G


def inverts_the_prior(y, Z, G, R):
    cov = np.linalg.inv(np.linalg.inv(G) + Z.T @ Z / R)
    return cov @ Z.T @ y / R, cov


def update_forgets_the_cross_term(K, sites, y, noise):
    mean, cov = np.zeros(len(K)), K.copy()
    for site, value, variance in zip(sites, y, noise, strict=True):
        gain = K[site] / (cov[site, site] + variance)
        mean, cov = mean + gain * (value - mean[site]), cov - np.outer(gain, K[site])
    return mean, cov


def stale_cache():
    cache = {}

    def predict(K_xx, K_sx, K_ss, y, noise):
        mean, cov = cholesky(K_xx, K_sx, K_ss, y, noise)
        return mean, K_ss - cache.setdefault(K_ss.shape, K_ss - cov)

    return predict


def update_skips_the_transform(K, sites, y, noise):
    unit = np.sqrt(K.max())
    law = our_sequential(K / unit**2, sites, [y[0] / unit, *y[1:]], noise / unit**2)
    return law.mean * unit, law.cov * unit**2


def update_standardises_the_noise_twice(K, sites, y, noise):
    return our_sequential(K, sites, y, [noise[0], *noise[1:] / K.max()])


def adds_test_noise_everywhere(K_xx, K_sx, K_ss, y, noise, test_noise):
    mean, cov = cholesky(K_xx, K_sx, K_ss, y, noise * np.eye(len(y)))
    return mean, cov + test_noise


def includes_the_noise(K_xx, K_sx, K_ss, y, noise):
    mean, cov = cholesky(K_xx, K_sx, K_ss, y, noise * np.eye(len(y)))
    return mean, cov.diagonal() + noise


def keeps_the_first_noise(K, sites, y, noise):
    return our_sequential(K, sites, y, [noise[0]] * len(y))


def by_woodbury(y, Z, G, R):
    inner = np.linalg.solve(np.linalg.inv(G) + Z.T @ Z / R, Z.T)
    gain = G @ Z.T @ (np.eye(len(y)) / R - Z @ inner / R**2)
    return gain @ y, G - gain @ Z @ G


def absolute_tolerance(K, sites, y, noise):
    kept = K[sites, sites] + noise > 1e-10
    return our_sequential(K, sites[kept], y[kept], noise[kept])


def takes_a_root_of_the_noise(y, Z, G, R):
    root = np.linalg.cholesky(R)
    return by_kernel(np.linalg.solve(root, y), np.linalg.solve(root, Z), G, np.eye(len(y)))


SCALAR = {"noise": "scalar"}
PLANTED = [
    (spread_ignores_the_output_scale, "gp", {}, "ordinary", "wrong"),
    (explicit_inverse, "random-effects", {}, "extreme scale", "wrong"),
    (inverts_the_prior, "random-effects", SCALAR, "singular", "refused"),
    (update_forgets_the_cross_term, "sequential", {}, "repeated sites", "wrong"),
    (stale_cache(), "gp", {}, "ordinary", "wrong"),
    (update_skips_the_transform, "sequential", {}, "ordinary", "wrong"),
    (update_standardises_the_noise_twice, "sequential", {}, "ordinary", "wrong"),
    (adds_test_noise_everywhere, "gp", SCALAR, "ordinary", "wrong"),
    (includes_the_noise, "gp", SCALAR, "ordinary", "wrong"),
    (keeps_the_first_noise, "sequential", {}, "ordinary", "wrong"),
    (by_woodbury, "random-effects", SCALAR, "singular", "wrong"),
    (by_woodbury, "random-effects", SCALAR, "extreme scale", "wrong"),
    (absolute_tolerance, "sequential", {}, "extreme scale", "wrong"),
    (takes_a_root_of_the_noise, "random-effects", {}, "singular", "refused"),
    (by_kernel, "random-effects", {}, "extreme scale", "wrong"),
]


def only(regime):
    return [other for other in REGIMES if other != regime]


@pytest.mark.parametrize(("function", "theorem", "options", "regime", "kind"), PLANTED)
def test_a_planted_fault_is_caught(function, theorem, options, regime, kind):
    report = examine(function, theorem, skip=only(regime), **options)
    assert kind in [failure.kind for failure in report[regime].failures]
    assert not report.passed
    if regime != "ordinary" and function is not update_forgets_the_cross_term:
        check_implementation(function, theorem, skip=only("ordinary"), examples=15, **options)


@pytest.mark.parametrize(
    ("function", "theorem"),
    [
        (schur.gp_posterior, "gp"),
        (schur.random_effects, "random-effects"),
        (our_sequential, "sequential"),
        (cholesky, "gp"),
    ],
)
def test_a_stable_solver_passes_in_every_regime(function, theorem):
    report = check_implementation(function, theorem)
    assert [each.verdict for each in report.regimes] == ["right"] * len(REGIMES)


@pytest.mark.parametrize("seed", range(1, 5))
def test_an_absolute_tolerance_is_caught_whatever_the_seed(seed):
    assert not examine(
        absolute_tolerance, "sequential", skip=only("extreme scale"), seed=seed
    ).passed


def test_a_function_of_scalar_noise_is_pointed_to_the_option():
    def scalar_noise(K_xx, K_sx, K_ss, y, noise):
        return schur.gp_posterior(K_xx, K_sx, K_ss, y, np.ravel(noise)[0])

    options = {"skip": only("ordinary"), "examples": 15}
    assert "--noise scalar" in str(examine(scalar_noise, "gp", **options))
    assert "--noise" not in str(examine(scalar_noise, "gp", **options, **SCALAR))
    with pytest.raises(SchurError, match="'GP' is not 'gp'"):
        examine(scalar_noise, "GP", **SCALAR)
