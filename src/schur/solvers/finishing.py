"""From a solver's raw solution to the law that users get."""

import numpy as np

from schur.solvers.conditioning import Solution
from schur.solvers.inputs import Covariance, symmetric_part
from schur.solvers.law import Array, InputError, Posterior
from schur.solvers.precise import fractions, rationals


def posterior(solution: Solution, prior: str, added: Covariance | None = None) -> Posterior:
    """The law, with independent noise `added`. `prior` names the prior covariance.

    The prior has been found semidefinite up to rounding, so a variance below zero is a zero
    variance seen through that rounding.
    """
    exact = solution.method == "rational"
    if exact and (solution.var < 0).any():
        raise InputError(
            f"{prior} is not exactly positive semidefinite, and an exact variance is negative: "
            "give its entries as fractions"
        )
    var = solution.var if exact else np.maximum(solution.var, 0.0)

    def covariance() -> Array:
        with np.errstate(all="ignore"):
            cov = solution.columns(slice(None))
        if exact:
            return fractions(cov if added is None else cov + rationals(added.dense()))
        cov = np.array(symmetric_part(cov))
        if np.count_nonzero(var) < len(var):
            cov[var == 0] = cov[:, var == 0] = 0.0
        if added is not None and added.matrix is not None:
            cov += added.dense()
        cov.flat[:: len(cov) + 1] = var if added is None else var + added.variances
        return cov

    total = var.copy() if added is None else var + added.variances
    if exact:
        return Posterior(fractions(solution.mean), fractions(total), solution.method, covariance)
    return Posterior(solution.mean.copy(), total, solution.method, covariance)
