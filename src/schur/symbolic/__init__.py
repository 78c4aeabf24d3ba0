"""The SymPy interface: SymPy statements to a tree, and trees back to SymPy. It imports SymPy."""

from schur.symbolic.reading import program_from_sympy
from schur.symbolic.vocabulary import (
    Law,
    full_column_rank,
    full_row_rank,
    idempotent,
    inv,
    nonzero,
    pinv,
    psd,
)
from schur.symbolic.writing import substitution, to_sympy

__all__ = [
    "Law",
    "full_column_rank",
    "full_row_rank",
    "idempotent",
    "inv",
    "nonzero",
    "pinv",
    "program_from_sympy",
    "psd",
    "substitution",
    "to_sympy",
]
