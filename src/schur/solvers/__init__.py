"""Gaussian conditioning that is right or refuses: regression, mixed models, sequential search."""

from schur.solvers.gp import gp_posterior
from schur.solvers.law import InputError, Posterior, PrecisionError, SingularError
from schur.solvers.mixed import random_effects
from schur.solvers.searching import SearchResult, search
from schur.solvers.sequential import Observation, SequentialPosterior

__all__ = [
    "InputError",
    "Observation",
    "Posterior",
    "PrecisionError",
    "SearchResult",
    "SequentialPosterior",
    "SingularError",
    "gp_posterior",
    "random_effects",
    "search",
]
