"""Each solver on the kinds of input that break other libraries."""

import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conditioned import assert_right, conditioned, hard_covariance
from outside import DATA, needs_shared
from scipy import sparse

import schur
from schur.solvers import SingularError

CASES = json.loads((Path(__file__).parent / "hard_inputs.json").read_text())


def as_mixed_model(G, Z, R, y, **options):
    return schur.random_effects(y, None, None, Z, G, R, **options)


def as_gp(G, Z, R, y, **options):
    return schur.gp_posterior(Z @ G @ Z.T, G @ Z.T, G, y, noise=R, **options)


def one_at_a_time(G, Z, R, y, **options):
    state = schur.SequentialPosterior(G, **options)
    for site, value, noise in zip(Z.argmax(axis=1), y, R.diagonal(), strict=True):
        state.observe(site, value, noise)
    return state.law


def read(case, *keys):
    return [np.vectorize(Fraction, otypes=[object])(case[key]) for key in keys]


def solvers_for(Z, R):
    is_sites = set(Z.flat) <= {0, 1} and (Z.sum(axis=1) == 1).all()
    is_diagonal = (np.diag(R.diagonal()) == R).all()
    return [as_mixed_model, as_gp] + [one_at_a_time] * bool(is_sites and is_diagonal)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["fault"][:40])
def test_the_reported_inputs(case):
    G, Z, R, y, mean, cov = read(case, "G", "Z", "R", "y", "mean", "cov")
    for solve in solvers_for(Z, R):
        assert_right(solve(*(each.astype(float) for each in (G, Z, R, y))), mean, cov)
        law = solve(G, Z, R, y, exact=True)
        assert law.mean.tolist() == mean.tolist()
        assert law.cov.tolist() == cov.tolist()
        assert {type(value) for value in (*law.mean, *law.var, *law.cov.flat)} == {Fraction}


@pytest.mark.parametrize("solve", [as_mixed_model, as_gp, one_at_a_time])
def test_random_hard_inputs(solve):
    rng, methods = np.random.default_rng(0), set()
    for trial in range(150):
        size, effects = rng.integers(1, 45 if trial % 25 == 0 else 7, 2)
        G = hard_covariance(rng, effects)
        correlated = solve is not one_at_a_time and trial % 2
        R = hard_covariance(rng, size) if correlated else hard_covariance(rng, size, ["diagonal"])
        Z = np.eye(effects)[rng.integers(0, effects, size)]
        if solve is as_mixed_model:
            Z = rng.integers(-2, 3, Z.shape) * 10.0 ** rng.choice([0, 0, 0, 6, -6], effects)
        y = rng.standard_normal(size) * np.sqrt((Z @ G @ Z.T + R).diagonal().clip(0))
        if (answer := conditioned(G, Z, R, y)) is None:
            for exact in (False, True):
                with pytest.raises(SingularError):
                    solve(G, Z, R, y, exact=exact)
            continue
        law = solve(G, Z, R, y)
        assert_right(law, *answer)
        methods.add(law.method)
        if size < 7:
            exact = solve(G, Z, R, y, exact=True)
            assert (exact.mean.tolist(), exact.cov.tolist()) == tuple(a.tolist() for a in answer)
    assert {"float64", "multiprecision"} <= methods


@pytest.mark.parametrize("scale", [1e-300, 1e-160, 1e160, 1e300])
@pytest.mark.parametrize("solve", [as_mixed_model, as_gp, one_at_a_time])
def test_scales_near_the_ends_of_float64(solve, scale):
    G, Z, y = scale * np.array([[2.0, 1.0], [1.0, 2.0]]), np.eye(2), np.array([1.0, -3.0])
    for R in (scale * np.eye(2), np.eye(2)):
        assert_right(solve(G, Z, R, y), *conditioned(G, Z, R, y))


@needs_shared
@pytest.mark.parametrize("name", ["sleepstudy", "Pastes", "Dyestuff2"])
@pytest.mark.parametrize("form", [np.array, sparse.csc_matrix])
def test_agrees_with_lme4(name, form):
    fit = json.loads((DATA / "lme4" / f"{name}.json").read_text())
    Z, G = form(fit["Z"]), form(fit["G"])
    law = schur.random_effects(fit["y"], fit["X"], fit["beta"], Z, G, fit["sigma2"])
    np.testing.assert_allclose(law.mean, fit["ranef"], rtol=0, atol=1e-9)
    np.testing.assert_allclose(law.var, fit["cond_var"], rtol=0, atol=1e-9)
    for block in fit["cond_cov_blocks"]:
        span = slice(block["start"], block["start"] + len(block["cov"]))
        np.testing.assert_allclose(law.cov[span, span], block["cov"], rtol=0, atol=1e-9)
