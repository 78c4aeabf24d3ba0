from fractions import Fraction

import numpy as np
import pytest
from conditioned import assert_right, conditioned, in_many_digits, rbf
from scipy import sparse

from schur import gp_posterior
from schur.solvers import InputError, PrecisionError, SingularError

K = np.array([[2.0, 1.0, 0.0], [1.0, 2.0, 1.0], [0.0, 1.0, 2.0]])
GOOD = {"K_xx": K[:2, :2], "K_sx": K[1:, :2], "K_ss": K[1:, 1:], "y": np.ones(2), "noise": 1.0}


def reference(K_xx, K_sx, K_ss, y, noise):
    def formula(K_xx, K_sx, K_ss, y, R):
        gain = (K_xx + R).solve(K_sx.transpose(), algorithm="approx").transpose()
        return gain * y, K_ss - gain * K_sx.transpose()

    return in_many_digits(formula, K_xx, K_sx, K_ss, y, noise * np.eye(len(y)))


def smooth_problem(size, dimensions, noise):
    rng = np.random.default_rng(size)
    X, S = rng.uniform(0, 5, (size, dimensions)), rng.uniform(0, 5, (10, dimensions))
    y = np.sin(X).sum(axis=1) + noise**0.5 * rng.standard_normal(size)
    return rbf(X, X), rbf(S, X), rbf(S, S), y, noise


@pytest.mark.parametrize(
    ("size", "noise", "method"),
    [
        (20, 1e-2, "float64"),
        (20, 1e-12, "multiprecision"),
        (120, 1e-4, "float64"),
        (120, 1e-9, "double-double"),
        (120, 1e-12, "double-double"),
    ],
)
def test_a_smooth_kernel_takes_the_precision_that_its_noise_needs(size, noise, method):
    problem = smooth_problem(size, 1, noise)
    law = gp_posterior(*problem)
    assert_right(law, *reference(*problem))
    assert law.method == method


def test_a_large_smooth_kernel_agrees_with_cholesky():
    K_xx, K_sx, K_ss, y, _ = smooth_problem(1100, 1, 0.1)
    noise = np.linspace(0.1, 0.5, len(y))
    gain = np.linalg.solve(K_xx + np.diag(noise), K_sx.T).T
    assert_right(gp_posterior(K_xx, K_sx, K_ss, y, noise), gain @ y, K_ss - gain @ K_sx.T)


@pytest.mark.parametrize("order", "CF")
def test_a_large_kernel_of_low_rank_in_mixed_units(order):
    rng = np.random.default_rng(0)
    units = 2.0 ** rng.integers(-20, 20, (1205, 1))
    features = rng.standard_normal((1205, 150)) * units
    joint, train, test = np.array(features @ features.T, order=order), features[5:], features[:5]
    noise, y = units[5:, 0] ** 2, train.sum(axis=1)
    law = gp_posterior(joint[5:, 5:], joint[:5, 5:], joint[:5, :5], y, noise)
    gain = test @ np.linalg.inv(np.eye(150) + train.T / noise @ train)
    assert_right(law, gain @ train.T @ (y / noise), gain @ test.T)


def test_many_alike_sites_keep_the_margin_of_the_error_estimate():
    kernel = np.ones((1000, 1000))
    for noise in np.linspace(3e-5, 4e-5, 20):
        law = gp_posterior(kernel, kernel[:4], kernel[:4, :4], np.zeros(1000), noise)
        np.testing.assert_allclose(law.var, noise / (1000 + noise), rtol=2.5e-7)


def test_a_variance_beyond_float64_is_refused():
    with pytest.raises(PrecisionError, match="test_noise"):
        gp_posterior([[1]], [[0]], [[1e308]], [0], test_noise=1e308)


def test_a_fault_in_a_large_kernel_is_found_even_if_the_noise_hides_it():
    K_xx, K_sx, K_ss, y, _ = smooth_problem(1100, 1, 1.0)
    with pytest.raises(InputError, match="joint matrix"):
        gp_posterior(K_xx, 2 * K_sx, K_ss, y, 1.0)
    K_xx[701, 3] = K_xx[3, 701] = K_xx[3, 701] + 1e-6
    with pytest.raises(InputError, match="K_xx is not positive semidefinite"):
        gp_posterior(K_xx, K_sx, K_ss, y, 1.0)


def test_an_indefinite_posterior_of_a_large_problem_is_refused():
    K_sx = np.zeros((2, 1000))
    K_sx[:, 0] = 0.9
    law = gp_posterior(np.eye(1000), K_sx, np.eye(2), np.zeros(1000))
    with pytest.raises(InputError, match="joint matrix"):
        _ = law.cov


def test_what_needs_too_many_digits_is_refused():
    with pytest.raises(PrecisionError, match=r"K_xx \+ noise"):
        gp_posterior(*smooth_problem(1200, 1, 1e-17))


@pytest.mark.parametrize("noise", [1.0, 1e-10, 1e-20])
def test_a_linear_kernel_far_from_the_origin(noise):
    features = np.column_stack([np.ones(401), 1e7 + np.arange(401)])
    joint, y = features @ features.T, np.arange(400.0)
    law = gp_posterior(joint[:-1, :-1], joint[-1:, :-1], joint[-1:, -1:], y, noise)

    def formula(design, last, y, prior):
        weights = (prior + design.transpose() * design).inv()
        return last * weights * design.transpose() * y, last * weights * last.transpose() * noise

    assert_right(law, *in_many_digits(formula, features[:-1], features[-1:], y, noise * np.eye(2)))


def test_a_rounded_low_rank_kernel_is_read_as_of_that_rank():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((60, 3))
    joint, train, test = features @ features.T, features[:50], features[50:]
    y = train @ [1, 2, 3]
    law = gp_posterior(joint[:50, :50], joint[50:, :50], joint[50:, 50:], y, 1e-16)
    expected = 1e-16 * (test @ np.linalg.inv(train.T @ train) @ test.T).diagonal()
    np.testing.assert_allclose(law.var, expected, rtol=1e-6)


def test_sites_observed_without_noise_are_known_exactly():
    X = np.linspace(0, 5, 150)
    kernel, y = np.exp(-abs(X[:, None] - X)), np.sin(3 * X)
    law = gp_posterior(kernel, kernel[:4], kernel[:4, :4], y)
    assert law.mean.tolist() == y[:4].tolist()
    assert not law.cov.any()


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("given", "matrix"),
    [(3, [[3, 0], [0, 3]]), ([1, 4], [[1, 0], [0, 4]]), ([[1, 1], [1, 1]], [[1, 1], [1, 1]])],
)
def test_means_and_each_form_of_noise(given, matrix, exact):
    options = {"noise": given, "test_noise": given, "mean_x": [1, 2], "mean_s": 5, "exact": exact}
    law = gp_posterior(**GOOD | options)
    mean, cov = conditioned(K, np.eye(3)[:2], matrix, [0, -1])
    law_in_floats = [np.array(each, dtype=float) for each in (law.mean, law.var, law.cov)]
    cov = cov[1:, 1:] + matrix
    for found, wanted in zip(law_in_floats, (mean[1:] + 5, cov.diagonal(), cov), strict=True):
        np.testing.assert_allclose(found, wanted.astype(float))


def test_sparse_noise_in_rationals():
    noise = [[2, 1], [1, 2]]
    forms = (noise, sparse.csr_array(noise))
    laws = [gp_posterior(**GOOD | {"noise": R, "test_noise": R}, exact=True) for R in forms]
    assert laws[0].cov.tolist() == laws[1].cov.tolist()


def test_pandas_objects_lists_and_text_are_read():
    pandas = pytest.importorskip("pandas")
    law = gp_posterior(
        pandas.DataFrame(K[:2, :2]), K[1:, :2].tolist(), K[1:, 1:], pandas.Series([1, 1]), "1/1"
    )
    np.testing.assert_allclose(law.cov, gp_posterior(**GOOD).cov)


def test_no_observations_give_the_prior():
    law = gp_posterior(np.zeros((0, 0)), np.zeros((3, 0)), K, [], mean_s=1)
    assert (law.mean.tolist(), law.cov.tolist()) == ([1, 1, 1], K.tolist())


def test_the_diagonal_of_the_test_kernel_gives_variances_only():
    law = gp_posterior(**GOOD | {"K_ss": [2, 2]})
    np.testing.assert_allclose(law.var, gp_posterior(**GOOD).var)
    with pytest.raises(InputError, match="whole of K_ss"):
        _ = law.cov


@pytest.mark.parametrize("noise", [np.float64(1), np.ones(2), np.full(2, 1e-20), np.eye(2) + 1])
@pytest.mark.parametrize("order", "CF")
def test_inputs_are_neither_changed_nor_kept(noise, order):
    arguments = {k: np.array(v, order=order) for k, v in (GOOD | {"noise": noise}).items()}
    expected = gp_posterior(**arguments).cov
    law = gp_posterior(**arguments)
    for name, array in arguments.items():
        assert (array == (GOOD | {"noise": noise})[name]).all()
        array[...] = 7
    assert (law.cov == expected).all()


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("y", np.array([1, np.nan]), "y must be .*finite"),
        ("y", [1, None], "y must be an array of finite real numbers"),
        ("y", np.ma.array([1, 2], mask=[0, 1]), "y has masked"),
        ("y", np.eye(2), "y must be a vector"),
        ("y", np.ones(3), r"K_xx must have shape \(3, 3\) \(y has length 3\)"),
        ("K_xx", np.array([[2, np.inf], [np.inf, 2]]), "K_xx must be .*finite"),
        ("K_xx", [[1, 2], [3]], "K_xx must be an array"),
        ("K_xx", K[:2, :2] + 0j, "K_xx must be an array of finite real"),
        ("K_xx", np.array([[2, 1], [0.5, 2]]), r"K_xx is not symmetric: entry \[0, 1\]"),
        ("K_xx", np.array([[2, 2.5], [2.5, 2]]), "K_xx is not positive semidefinite"),
        ("K_xx", np.diag([1e12, -1e-6]), "K_xx is not positive semidefinite"),
        ("K_sx", np.ones((3, 2)), r"K_sx must have shape \(2, 2\)"),
        ("K_sx", 5 * np.eye(2), "joint matrix .* is not positive semidefinite"),
        ("K_ss", np.array([[0.0, 1], [1, 2]]), "K_ss is not positive semidefinite"),
        ("K_ss", np.ones((2, 3)), "K_ss must be square"),
        ("noise", -0.1, "noise is not positive semidefinite"),
        ("noise", [1, 2, 3], "noise must have length 2"),
        ("noise", [[1, 2], [2, 1]], "noise is not positive semidefinite"),
        ("test_noise", float("nan"), "test_noise must be .*finite"),
        ("mean_s", [1, 2, 3], "mean_s must have length 2"),
    ],
)
def test_bad_input_is_named(name, value, message, exact):
    with pytest.raises(InputError, match=message):
        gp_posterior(**GOOD | {name: value}, exact=exact)


def test_exact_numbers_have_no_rounding_to_forgive():
    almost = [[1, 1], [1, 1 - Fraction(1, 10**30)]]
    with pytest.raises(InputError, match="K_xx is not positive semidefinite"):
        gp_posterior(almost, [[0, 0]], [[1]], [0, 0], 1, exact=True)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_semidefinite_up_to_rounding_is_accepted(dtype):
    kernel = rbf(*[np.linspace(0, 1, 30)[:, None]] * 2).astype(dtype)
    assert np.linalg.eigvalsh(kernel.astype(float)).min() < 0
    assert (gp_posterior(kernel, kernel, kernel, np.ones(30), 0.01).var > 0).all()


@pytest.mark.parametrize("kernel", [np.ones((2, 2)), np.outer([0.1, 0.3], [0.1, 0.3])])
def test_a_singular_observed_covariance_is_named(kernel):
    with pytest.raises(SingularError, match=r"K_xx \+ noise is singular"):
        gp_posterior(kernel, kernel, kernel, [1, 2])
