import pickle
from copy import deepcopy
from fractions import Fraction

import numpy as np
import pytest
from conditioned import assert_right, in_many_digits, rbf
from scipy import sparse

from schur import SequentialPosterior, gp_posterior, search
from schur.solvers import InputError, SingularError

K = np.array([[2.0, 1.0, 0.0], [1.0, 2.0, 1.0], [0.0, 1.0, 2.0]])
GRID = np.linspace(0, 6, 80)[:, None]


@pytest.mark.parametrize("rounded", [False, True])
def test_a_long_run_on_a_prior_of_low_rank(rounded):
    rng, noise = np.random.default_rng(0), 2.0**-40
    features = rng.standard_normal((100, 12)) if rounded else rng.integers(-3, 4, (100, 12)) / 4
    truth, state = (
        features @ rng.standard_normal(12),
        SequentialPosterior(features @ features.T, noise),
    )

    def formula(everywhere, seen, y, prior):
        cov = everywhere * (prior + seen.transpose() * seen).inv()
        return cov * (seen.transpose() * y), cov * everywhere.transpose() * noise

    for step in range(1, 2001):
        site = state.var.argmax() if step % 2 else rng.integers(100)
        state.observe(site, truth[site] + noise**0.5 * rng.standard_normal())
        if step in (5, 30, 700, 2000):
            sites, y = zip(*((each.site, each.y) for each in state.trace), strict=True)
            answer = in_many_digits(formula, features, features[[*sites]], y, noise * np.eye(12))
            assert_right(state, *answer)


@pytest.mark.parametrize("noise", [1e-2, 1e-10])
@pytest.mark.parametrize("as_function", [False, True])
def test_every_state_is_the_batch_posterior(noise, as_function):
    kernel, rng = rbf(GRID, GRID), np.random.default_rng(0)
    state = SequentialPosterior(rbf if as_function else kernel, noise, mean=1, candidates=GRID)
    sites = rng.integers(0, 80, 40)
    y = np.sin(GRID[sites, 0]) + noise**0.5 * rng.standard_normal(40)
    laws = []
    for site, value in zip(sites, y, strict=True):
        state.observe(site, value)
        laws.append(state.law)
    for count in range(1, 41, 3):
        seen = sites[:count]
        blocks = kernel[np.ix_(seen, seen)], kernel[:, seen], kernel
        batch = gp_posterior(*blocks, y[:count], noise, mean_x=1, mean_s=1)
        assert_right(laws[count - 1], batch.mean, batch.cov)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        ((0, 1.0), SingularError),
        ((1, np.nan), InputError),
        ((3, 1.0), InputError),
        ((-1, 1.0), InputError),
        ((0.5, 1.0), InputError),
        ((1, 1.0, -1), InputError),
    ],
)
def test_a_failed_update_leaves_the_last_good_state(arguments, error, exact):
    state = SequentialPosterior(K, exact=exact)
    state.observe(0, 4)
    with pytest.raises(error):
        state.observe(*arguments)
    state.observe(2, 2)
    assert len(state.trace) == 2
    assert np.array([state.mean, state.var], float) == pytest.approx(
        np.array([[4, 3, 2], [0, 1, 0]])
    )


def test_the_state_shares_no_array_with_the_caller():
    kernel, mean = K.copy(), np.zeros(3)
    state = SequentialPosterior(kernel, 2, mean=mean)
    kernel[:], mean[:], state.mean[:], state.var[:], state.cov[:] = 9, 9, 9, 9, 9
    state.observe(0, 4)
    assert state.mean == pytest.approx([2, 1, 0])
    assert state.cov[0] == pytest.approx([1, 0.5, 0])


def sites_of(result):
    return [each.site for each in result.trace]


@pytest.mark.parametrize("exact", [False, True])
def test_search_takes_the_first_of_tied_sites_and_updates_after_the_last(exact):
    calls = []
    result = search(
        K, lambda site: calls.append(site) or 0, 3, noise=1, initial=[(1, 0)], exact=exact
    )
    assert (result.status, sites_of(result), calls, result.gaps) == (
        "complete",
        [1, 0, 2],
        [0, 2],
        (0, 0),
    )
    batch = gp_posterior(K, K, K, np.zeros(3), 1, exact=True)
    assert np.array(result.law.var, float) == pytest.approx(batch.var.astype(float))


def test_rounding_does_not_break_ties():
    kernel = np.array([[0.5 ** abs(i - j) for j in range(9)] for i in range(9)])
    runs = [search(kernel, lambda site: 1, 12, noise=0.25, exact=exact) for exact in (False, True)]
    assert sites_of(runs[0]) == sites_of(runs[1])


def test_exact_search_tells_apart_what_floats_cannot():
    kernel = np.diag([Fraction(2), 2 + Fraction(1, 10**40)])
    assert sites_of(search(kernel, lambda site: 0, 1, exact=True)) == [1]


def test_an_acquisition_beyond_float64_needs_exact_search():
    arguments = {"K": np.diag([1e10, 4e10]), "oracle": float, "horizon": 1, "coefficients": 1e307}
    assert search(**arguments).status == "acquisition-inconclusive"
    assert sites_of(search(**arguments, exact=True)) == [1]
    assert search(K, lambda site: 10**400, 2, noise=1, exact=True).status == "complete"


def test_revisits_with_and_without_noise_give_the_exact_law():
    states = [SequentialPosterior(K, exact=exact) for exact in (False, True)]
    for y, (site, noise) in enumerate([(0, 1), (0, 2), (1, 0.01), (0, 0), (2, 9), (1, 1), (0, 1)]):
        for state in states:
            state.observe(site, y, noise)
        assert_right(states[0].law, states[1].mean, states[1].cov)


def test_search_follows_the_rule_with_a_kernel_function():
    weights, kernel = np.linspace(3, 0, 15), rbf(GRID, GRID)
    result = search(
        rbf, lambda x: np.sin(x[0]), 15, noise=0.1, coefficients=weights, candidates=GRID
    )
    state = SequentialPosterior(kernel, 0.1)
    for weight, seen in zip(weights, result.trace, strict=True):
        values = state.mean + weight * np.sqrt(state.var)
        assert values[seen.site] >= values.max() - 1e-12
        state.observe(seen.site, np.sin(GRID[seen.site, 0]))
    assert_right(result.law, state.mean, state.cov)


def never(site):
    raise AssertionError("the oracle was called")


def test_a_horizon_that_is_already_reached_calls_no_oracle():
    assert search(K, never, 0, coefficients=[]).law.cov.tolist() == K.tolist()
    assert search(K, never, 1, initial=[(0, 4)]).law.mean.tolist() == [4, 2, 0]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"K": [[1, 2], [2, 1]], "noise": 9}, "K is not positive semidefinite"),
        ({"K": np.zeros((0, 0))}, "K must be a square matrix"),
        ({"K": rbf}, "needs a list of candidates"),
        ({"candidates": GRID}, "80 candidates"),
        ({"K": sparse.csr_array(K), "candidates": GRID}, "K has 3 rows"),
        ({"candidates": [[1], [2, 3], [4]]}, "candidates must all have one shape"),
        ({"noise": -1}, "noise must not be negative"),
        ({"mean": [0, np.inf, 0]}, "mean must be finite"),
        ({"coefficients": [1]}, "coefficients must have length 2"),
        ({"coefficients": [1, -1]}, "coefficients must not be negative"),
        ({"horizon": 1.5}, "horizon must be a whole number"),
        ({"initial": [(0, 1)] * 3}, "horizon must be"),
        ({"initial": [(7, 1)]}, "site must be"),
        ({"initial": [1, 2]}, "initial must be"),
    ],
)
def test_an_inadmissible_model(change, reason):
    result = search(**{"K": K, "oracle": never, "horizon": 2} | change)
    assert (result.status, result.law) == ("inadmissible-model", None)
    assert reason in result.reason


def test_a_kernel_function_is_checked_where_it_is_used():
    def box(left, right):
        return 1.0 * (abs(left - right.T) < 1)

    result = search(box, lambda x: 0, 10, noise=100, candidates=GRID)
    assert (result.status, result.law) == ("inadmissible-model", None)


def test_an_unavailable_solve_keeps_the_observation_and_the_last_valid_state():
    result = search(K, lambda site: 10, 5, coefficients=0)
    assert (result.status, sites_of(result)) == ("posterior-solve-unavailable", [0, 0])
    assert result.law.mean.tolist() == [10, 5, 0]
    at_the_start = search(K, never, 5, initial=[(0, 1), (0, 1), (1, 1)])
    assert (at_the_start.status, at_the_start.law) == ("posterior-solve-unavailable", None)
    assert sites_of(at_the_start) == [0, 0, 1]


def test_search_clips_no_variance():
    result = search(rbf(GRID, GRID), lambda site: 0, 60)
    assert result.status == "posterior-solve-unavailable"
    assert "comes out negative" in result.reason
    assert np.count_nonzero(result.law.var == 0) == len(result.trace) - 1


@pytest.mark.parametrize("missing", [None, np.nan, "none today"])
def test_an_unavailable_observation_is_not_appended(missing):
    result = search(K, lambda site: 0 if site == 0 else missing, 3, noise=1)
    assert (result.status, sites_of(result)) == ("observation-unavailable", [0])
    assert result.law.var[0] == pytest.approx(2 / 3)


@pytest.mark.parametrize("exact", [False, True])
def test_a_selector_s_gap_is_verified_and_recorded(exact):
    def run(answer):
        options = {"coefficients": 1, "selector": lambda values, law: answer, "exact": exact}
        return search(np.diag([1, 4, 9]), lambda site: 0, 1, **options)

    assert (run((0, 2)).status, sites_of(run((0, 2))), run((0, 2)).gaps) == ("complete", [0], (2,))
    for answer in ((0, 1.999), (2, -1), (5, 0), None, 2):
        assert (run(answer).status, run(answer).trace) == ("acquisition-inconclusive", ())


def test_an_earlier_law_keeps_its_covariance_through_later_updates():
    state, laws, eager = SequentialPosterior(K, 0.5), [], SequentialPosterior(K, 0.5)
    for site in [0, 1, 1, 2, 0, 1] * 4:
        for each in (state, eager):
            each.observe(site, 1.0)
        laws.append((state.law, eager.cov))
    for law, cov in laws:
        np.testing.assert_allclose(law.cov, cov, rtol=1e-12)


@pytest.mark.parametrize(
    ("entry", "value", "fault"), [((0, 1), 1.1, "symmetric"), ((2, 2), 0.6, "semidefinite")]
)
def test_a_kernel_function_is_checked_across_separate_readings(entry, value, fault):
    faulty = K.copy()
    faulty[entry] = value
    state = SequentialPosterior(lambda a, b: faulty[np.ix_(a, b)], 1.0, candidates=range(3))
    state.observe(0, 1.0)
    assert state.var[0] == pytest.approx(2 / 3)
    state.observe(1, 1.0)
    for _ in range(2):
        with pytest.raises(InputError, match=f"K is not.* {fault}"):
            _ = state.var


@pytest.mark.parametrize("exact", [False, True])
def test_a_result_can_be_pickled(exact):
    result = search(K, float, 3, noise=1, exact=exact)
    restored = pickle.loads(pickle.dumps(result))
    assert restored.trace == result.trace
    assert np.array_equal(restored.law.cov, result.law.cov)


def test_a_large_covariance_is_not_computed_to_be_pickled():
    law = SequentialPosterior(rbf, candidates=np.arange(2001.0)[:, None]).law
    restored = pickle.loads(pickle.dumps(law))
    assert np.array_equal(restored.var, law.var)
    with pytest.raises(InputError, match="read cov before"):
        _ = restored.cov
    assert deepcopy(law).cov[0, 0] == 1


@pytest.mark.parametrize("noise", [1.0, 1e-3, 1e-6])
def test_the_error_estimate_is_within_its_bound_and_the_same_whenever_it_is_read(noise):
    often, seldom = (SequentialPosterior(rbf(GRID, GRID), noise) for _ in range(2))
    for step, site in enumerate(np.random.default_rng(0).integers(0, 80, 150)):
        for state in (often, seldom):
            state.observe(site, np.sin(GRID[site, 0]))
        assert (error := often.estimated_error()) <= often.raw.error * (1 + 1e-6)
        if step % 37 == 0:
            assert seldom.estimated_error() == pytest.approx(error, rel=1e-6, abs=0)


def test_a_tie_is_judged_by_the_error_estimate_and_not_by_its_bound():
    options = {"noise": 1e-5, "mean": [0, 0, 1e-11], "initial": [(0, 0)]}
    assert sites_of(search(np.eye(3), lambda site: 0, 2, **options)) == [0, 2]
