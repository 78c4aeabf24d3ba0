"""The solvers against their peers, side by side.

Both sides start from the same arrays and end with the same numbers, which are compared. Ours
runs its input checks. Both sides evaluate the same scikit-learn kernel, except in the row marked
"NumPy kernel", where ours is a three-line function. With 2 inputs the RBF matrix has a low
numerical rank. With 6 it does not: proving it semidefinite then costs a factorisation.

The "floor" row times only the kernel, the solve and the factorisation that proves `K_xx`
semidefinite.
"""

import time
from fractions import Fraction

import numpy as np
import sympy
from scipy import sparse
from scipy.linalg.blas import dgemv, dsyrk, dtrsm, dtrsv
from scipy.linalg.lapack import dpotrf
from scipy.spatial.distance import cdist
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF
from statsmodels.regression.mixed_linear_model import MixedLM, MixedLMResults

import schur

NOISE = 0.01
SECONDS_PER_SIDE = 2.0


def numpy_rbf(left, right):
    values = cdist(left, right, "sqeuclidean")
    values *= -0.5
    return np.exp(values, out=values)


def regressor():
    return GaussianProcessRegressor(RBF(1.0), alpha=NOISE, optimizer=None)


def cholesky_in_place(matrix, noise=0.0):
    matrix.flat[:: len(matrix) + 1] += noise
    return dpotrf(matrix.T, lower=1, clean=0, overwrite_a=1)[0]


def gp(train, test, dimensions, kernel, bare=False):
    rng = np.random.default_rng(0)
    X, S = rng.uniform(0, 4, (train, dimensions)), rng.uniform(0, 4, (test, dimensions))
    y = np.sin(X).sum(axis=1) + 0.1 * rng.standard_normal(train)

    def ours():
        law = schur.gp_posterior(kernel(X, X), kernel(S, X), kernel(S, S), y, noise=NOISE)
        return law.mean, law.cov

    def floor():
        K_xx = kernel(X, X)
        cholesky_in_place(K_xx.copy())  # The proof that it is semidefinite.
        factor = cholesky_in_place(K_xx, NOISE)
        whitened = dtrsm(1.0, factor, kernel(S, X).T, lower=1, overwrite_b=1)
        upper = dsyrk(1.0, whitened, trans=1)
        mean = dgemv(1.0, whitened, dtrsv(factor, y, lower=1), trans=1)
        return mean, kernel(S, S) - upper - np.triu(upper, 1).T

    return floor if bare else ours, lambda: regressor().fit(X, y).predict(S, return_cov=True)


def random_effects(groups, rows_per_group=10):
    rng = np.random.default_rng(0)
    size, group = groups * rows_per_group, np.repeat(np.arange(groups), rows_per_group)
    X, y = np.column_stack([np.ones(size), rng.standard_normal(size)]), rng.standard_normal(size)
    beta, block = np.array([1.0, 0.5]), np.array([[2.0, 0.5], [0.5, 1.0]])
    columns = np.column_stack([2 * group, 2 * group + 1]).ravel()
    Z = sparse.csr_array((X.ravel(), columns, 2 * np.arange(size + 1)))
    G = sparse.kron(sparse.identity(groups), block, format="csr")
    model = MixedLM(y, X, groups=group, exog_re=X)

    def ours():
        law = schur.random_effects(y, X, beta, Z, G, 0.5)
        return law.mean, law.var

    def theirs():
        fit = MixedLMResults(model, np.zeros(model.k_params), None)
        fit.fe_params, fit.cov_re, fit.vcomp, fit.scale = beta, block, np.zeros(0), 0.5
        fit.k_fe, fit.k_re = model.k_fe, model.k_re
        means, covs = fit.random_effects.values(), fit.random_effects_cov.values()
        # Lazily, so that putting them in our form is not timed.
        return (np.concatenate(list(part)) for part in (means, map(np.diagonal, covs)))

    return ours, theirs


def search(count, steps, as_matrix=False, coefficient=2):
    """With a coefficient of 2 it settles on 12 sites. With 50 each step takes a new one."""
    rng, kernel = np.random.default_rng(0), RBF(1.0)
    X = rng.uniform(0, 4, (count, 3))
    values = np.sin(2 * X).sum(axis=1)

    def ours():
        options = {"noise": NOISE, "initial": [(0, values[0])], "coefficients": coefficient}
        if as_matrix:
            result = schur.search(kernel(X, X), values.__getitem__, steps, **options)
        else:
            table = dict(zip(X[:, 0], values, strict=True))
            result = schur.search(kernel, lambda x: table[x[0]], steps, candidates=X, **options)
        return result.law.mean, result.law.var

    def theirs():
        sites = [0]
        while True:
            mean, spread = regressor().fit(X[sites], values[sites]).predict(X, return_std=True)
            if len(sites) == steps:
                return mean, spread**2
            sites.append(int((mean + coefficient * spread).argmax()))

    return ours, theirs


def exact_conditioning(size, targets):
    rng = np.random.default_rng(0)
    root = rng.integers(-3, 4, (size + targets, size + targets))
    K, y = root @ root.T, rng.integers(-9, 10, size)
    K_xx, K_sx, K_ss = K[:size, :size], K[size:, :size], K[size:, size:]

    def ours():
        law = schur.gp_posterior(K_xx, K_sx, K_ss, y, noise=Fraction(1, 4), exact=True)
        return law.mean, law.cov

    def theirs():
        cross = sympy.Matrix(K_sx)
        gain = cross * (sympy.Matrix(K_xx) + sympy.eye(size) / 4).inv()
        return gain * sympy.Matrix(y), sympy.Matrix(K_ss) - gain * cross.T

    return ours, theirs


def best_times(*sides):
    """The fastest run of each side. They take turns, so that a busy machine slows both."""
    best = [np.inf] * len(sides)
    for _ in range(3):
        for place, side in enumerate(sides):
            end = time.perf_counter() + SECONDS_PER_SIDE / 3
            while (start := time.perf_counter()) < end:
                side()
                best[place] = min(best[place], time.perf_counter() - start)
    return best


JOBS = [
    ("GP, 20 by 20", "scikit-learn", lambda: gp(20, 20, 2, RBF(1.0))),
    ("GP, 20 by 20, NumPy kernel", "scikit-learn", lambda: gp(20, 20, 2, numpy_rbf)),
    ("GP, 3,000 by 1,000, 2 inputs", "scikit-learn", lambda: gp(3000, 1000, 2, RBF(1.0))),
    ("GP, 3,000 by 1,000, 6 inputs", "scikit-learn", lambda: gp(3000, 1000, 6, RBF(1.0))),
    ("The same, floor", "scikit-learn", lambda: gp(3000, 1000, 6, RBF(1.0), bare=True)),
    ("Random effects, 5,000 groups", "statsmodels", lambda: random_effects(5000)),
    ("Search, 2,000 by 200", "scikit-learn", lambda: search(2000, 200)),
    ("The same, no site twice", "scikit-learn", lambda: search(2000, 200, coefficient=50)),
    ("Search, whole matrix checked", "scikit-learn", lambda: search(2000, 200, as_matrix=True)),
    ("Exact conditioning, 100 by 10", "sympy.Matrix", lambda: exact_conditioning(100, 10)),
]


def main():
    print(f"{'job':<36}{'peer':<14}{'ours ms':>10}{'peer ms':>10}{'ratio':>8}")
    for job, peer, make in JOBS:
        ours, theirs = make()
        for mine, other in zip(ours(), theirs(), strict=True):
            mine, other = (np.array(each, dtype=float).ravel() for each in (mine, other))
            np.testing.assert_allclose(mine, other, rtol=1e-6, atol=1e-9)
        mine, other = best_times(ours, theirs)
        print(f"{job:<36}{peer:<14}{1e3 * mine:>10.3f}{1e3 * other:>10.3f}{other / mine:>7.1f}x")


if __name__ == "__main__":
    main()
