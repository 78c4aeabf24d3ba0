import tracemalloc

import numpy as np
import pytest
from conditioned import assert_right, conditioned, in_many_digits
from scipy import sparse

from schur import random_effects
from schur.solvers import InputError, SingularError

GOOD = {"y": [1, 2, 3], "X": np.ones((3, 1)), "beta": [1], "Z": np.eye(3)[:, :2], "G": 1, "R": 1}


def design(size, levels, width=1, offset=0.0):
    """Crossed factors, each with an intercept and `width - 1` slopes."""
    rng, factors = np.random.default_rng(0), []
    for count in levels:
        columns = width * rng.integers(0, count, (size, 1)) + np.arange(width)
        values = np.column_stack([np.ones(size), offset + rng.standard_normal((size, width - 1))])
        parts = values.ravel(), columns.ravel(), width * np.arange(size + 1)
        factors.append(sparse.csr_array(parts, shape=(size, width * count)))
    return sparse.hstack(factors, format="csr")


def reference(y, Z, G, R_inverse):
    def formula(y, Z, G, R_inverse, identity):
        weighted = Z.transpose() * R_inverse
        cov = (identity + G * (weighted * Z)).solve(G, algorithm="approx")
        return cov * (weighted * y), cov

    return in_many_digits(formula, y, Z.toarray(), G.toarray(), R_inverse, np.eye(Z.shape[1]))


@pytest.mark.parametrize("levels", [(55,), (50, 4)], ids=["grouped", "crossed"])
@pytest.mark.parametrize(
    ("block", "offset"),
    [
        ([[2, 0.5], [0.5, 1]], 0),
        ([[1, 3], [3, 9]], 0),
        ([[1e12, 0], [0, 0]], 0),
        ([[1e10, 3e10], [3e10, 9e10]], 0),
        ([[2e20, 1], [1, 1e-14]], 0),
        ([[2, 0.5], [0.5, 1]], 1e6),
    ],
)
def test_sparse_designs(levels, block, offset):
    Z, G = design(250, levels, 2, offset), sparse.kron(sparse.identity(sum(levels)), block)
    y = np.random.default_rng(1).standard_normal(250)
    law = random_effects(y, None, None, Z, G, 0.5)
    assert_right(law, *reference(y, Z, G, 2 * np.eye(250)))


@pytest.mark.parametrize("variance", [1.0, 1e12])
def test_noise_that_is_correlated_within_groups(variance):
    Z, G = design(240, (110, 3)), variance * sparse.identity(113)
    R, y = sparse.kron(sparse.identity(120), [[2, 1], [1, 1]]), np.cos(np.arange(240))
    inverse = np.kron(np.eye(120), [[1.0, -1], [-1, 2]])
    assert_right(random_effects(y, None, None, Z, G, R), *reference(y, Z, G, inverse))


@pytest.mark.parametrize("exact", [False, True])
def test_some_rows_of_a_crossed_design_have_no_noise(exact):
    Z, noise, y = design(40, (5, 3)), np.ones(40), np.arange(40.0)
    noise[:2] = 0
    law = random_effects(y, None, None, Z, 3, noise, exact=exact)
    mean, cov = conditioned(3 * np.eye(8), Z.toarray(), np.diag(noise), y)
    if exact:
        assert (law.mean.tolist(), law.cov.tolist()) == (mean.tolist(), cov.tolist())
    else:
        assert_right(law, mean, cov)


@pytest.mark.parametrize("levels", [(20_000,), (8000, 40)], ids=["grouped", "crossed"])
def test_a_large_design_forms_nothing_square(levels):
    Z, y = design(100_000, levels), np.sin(np.arange(100_000))
    tracemalloc.start()
    law = random_effects(y, None, None, Z, 2.0, 0.5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    precision = Z.T @ Z / 0.5 + sparse.identity(Z.shape[1]) / 2.0
    np.testing.assert_allclose(precision @ law.mean, Z.T @ y / 0.5, atol=1e-8)
    column, _ = sparse.linalg.cg(precision, np.eye(1, Z.shape[1])[0], atol=1e-12)
    assert law.var[0] == pytest.approx(column[0], rel=1e-4)


@pytest.mark.parametrize("noise", [1.0, 1e-14])
def test_many_more_effects_than_observations(noise):
    Z, y = np.random.default_rng(0).integers(0, 3, (20, 60)), np.arange(20.0)
    law = random_effects(y, None, None, Z, 1, noise)
    assert_right(law, *conditioned(np.eye(60), Z, noise * np.eye(20), y))


def test_fixed_effects_that_dwarf_the_rest():
    X, beta, Z = np.array([[1, 0.1], [1, 0.2], [1, 0.7]]), np.array([1e13, 0.3]), np.ones((3, 1))
    y = X @ beta + [1, 2, 3]
    exact = random_effects(y, X, beta, Z, 1, 1, exact=True)
    assert_right(random_effects(y, X, beta, Z, 1, 1), exact.mean, exact.cov)


@pytest.mark.parametrize("variance", [0.0, 1.0, 1e14])
def test_a_rounded_rank_one_prior_keeps_its_rank(variance):
    G = variance * np.outer([0.1, 0.7, 0.3, 0.9], [0.1, 0.7, 0.3, 0.9]) / 3
    law = random_effects([1, 2, 3, 4], None, None, np.eye(4), G, 1e-6)
    shrunk = G * 1e-6 / (G.trace() + 1e-6)
    np.testing.assert_allclose(law.cov, shrunk, rtol=1e-6)


def test_a_balanced_design_loses_nothing_in_its_long_sums():
    rows = np.arange(12_000)
    factors = [(np.ones(len(rows)), (rows, levels)) for levels in (rows % 2, rows // 2 % 3)]
    Z, y = sparse.hstack([sparse.csr_array(each) for each in factors]), 0.3 * (rows < 5000)
    law, exact = (
        random_effects(y, None, None, Z, 1e4, 0.7, exact=exact) for exact in (False, True)
    )
    assert_right(law, exact.mean, exact.cov)
    assert law.method == "float64"


def test_rows_that_no_effect_reaches():
    law = random_effects(np.ones(50), None, None, np.zeros((50, 1)), 2, 1 + 1e-14 * np.eye(50))
    assert (law.mean.tolist(), law.var.tolist()) == ([0], [2])


def test_sparse_inputs_are_not_changed():
    Z = sparse.coo_array(([1.0, 1.0, 0.0], ([0, 0, 1], [0, 0, 1])), shape=(3, 2))
    law = random_effects(**GOOD | {"Z": Z, "y": [6, 0, 0]})
    assert law.mean == pytest.approx([2, 0])
    assert Z.data.tolist() == [1, 1, 0]


@pytest.mark.parametrize("form", ["canonical", "zeros", "unsorted"])
@pytest.mark.parametrize("variance", [1.0, 1e14])
def test_large_sparse_inputs_are_neither_changed_nor_kept(form, variance):
    Z, y = design(300, (60,), 2), np.cos(np.arange(300))
    G = sparse.csr_array(variance * np.kron(np.eye(60), [[1, 1], [1, 1]]))
    R = sparse.csr_array(np.kron(np.eye(150), [[2.0, 1], [1, 2]]))
    if form == "zeros":
        Z.data[::7] = 0
    if form == "unsorted":
        Z = sparse.csr_array((Z.data, Z.indices ^ 1, Z.indptr))
    expected = random_effects(y, None, None, Z.toarray(), G.toarray(), R.toarray())
    arrays = [y, *(array for M in (Z, G, R) for array in (M.data, M.indices, M.indptr))]
    copies = [array.copy() for array in arrays]
    law = random_effects(y, None, None, Z, G, R)
    for array, copy in zip(arrays, copies, strict=True):
        assert (array == copy).all()
        array[:] = 0
    assert_right(law, expected.mean, expected.cov)


def test_blocks_of_several_sizes_in_any_order():
    order = np.random.default_rng(0).permutation(120)
    G = sparse.block_diag([np.eye(width) + 1 for width in [1, 2, 3] * 20], "csr")[order][:, order]
    Z, noise, y = design(300, (120,)), np.linspace(1, 2, 300), np.cos(np.arange(300))
    law = random_effects(y, None, None, Z, G, noise)
    assert_right(law, *reference(y, Z, G, np.diag(1 / noise)))
    assert law.method == "float64"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"Z": np.eye(2)}, "Z must be a matrix with 3 rows"),
        ({"Z": sparse.csr_array([[np.nan], [0], [1]])}, "data of Z must be finite"),
        ({"beta": [1, 2]}, "beta has length 2, but X has 1"),
        ({"beta": None}, "X and beta must both"),
        ({"G": np.eye(3)}, r"G must have shape \(2, 2\)"),
        ({"G": sparse.csr_array([[1, 2], [2, 1]])}, "G is not positive semidefinite"),
        ({"G": sparse.csr_array([[1, 0.5], [0, 1]])}, "G is not symmetric"),
        ({"R": [1, -1, 1]}, "R is not positive semidefinite: variance 1"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(InputError, match=message):
        random_effects(**GOOD | change)


@pytest.mark.parametrize(
    "change",
    [
        {"R": 0},
        {"R": [1, 1, 0]},
        {"R": np.ones((3, 3)), "G": 0},
        {"R": [0, 0, 1], "G": [[0.01, 0.03], [0.03, 0.09]]},
    ],
)
def test_a_singular_observed_covariance_is_named(change):
    with pytest.raises(SingularError, match="V = Z G Z' \\+ R is singular"):
        random_effects(**GOOD | change)
