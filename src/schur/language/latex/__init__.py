"""Reads LaTeX into the surface syntax of the claim language, so that both get the same tree.

`atoms` finds the symbols and brackets, `links` cuts a formula into relations, `symbols` matches
symbols to declared names, and `expressions` and `relations` build the terms. What has more than
one reading is refused.
"""

from schur.language.latex.atoms import atoms
from schur.language.latex.links import links, trimmed
from schur.language.latex.relations import Reader
from schur.language.scope import Scope
from schur.language.surface import Term

__all__ = ["read_formula"]


def read_formula(latex: str, at: int, scope: Scope) -> Term:
    """An expression, or all the relations, of a formula that starts at offset `at` of its text."""
    row, reader = atoms(latex, at), Reader(scope)
    if found := links(row):
        return Term("all", at, tuple(reader.relation(link, row) for link in found))
    return reader.expressions.read(trimmed(row), at)
