"""Proofs, counterexamples and numerical checks for linear-Gaussian mathematics.

The public names load on first use, so that a command pays only for what it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from schur.checking import check as check
    from schur.errors import SchurError as SchurError

_HOMES = {
    "check": "schur.checking",
    "SchurError": "schur.errors",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'schur' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
