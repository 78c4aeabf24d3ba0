"""Proofs, counterexamples and numerical checks for linear-Gaussian mathematics.

The public names load on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from schur.checking import check as check
    from schur.errors import SchurError as SchurError
    from schur.solvers import SequentialPosterior as SequentialPosterior
    from schur.solvers import gp_posterior as gp_posterior
    from schur.solvers import random_effects as random_effects
    from schur.solvers import search as search

_HOMES = {
    "check": "schur.checking",
    "SchurError": "schur.errors",
    "gp_posterior": "schur.solvers",
    "random_effects": "schur.solvers",
    "SequentialPosterior": "schur.solvers",
    "search": "schur.solvers",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'schur' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
