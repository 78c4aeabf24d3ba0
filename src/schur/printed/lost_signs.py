"""Finds the relations that a bare formula would be if it had lost its sign."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from schur.language.latex.atoms import Atom, Row
from schur.language.latex.links import Link, links
from schur.language.latex.relations import Reader
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.surface import Fault
from schur.tree import SCALAR, Name, Relation, walk

MAX_ATOMS = 40

Restored = tuple[Link, tuple[Relation, ...]]


def with_a_sign(formula: Row, reader: Reader) -> Iterator[Restored]:
    """Each link that the formula may have been, and what must be proved to think so.

    That is nothing if the formula makes no sense as it stands. Otherwise only a true equation
    tells a lost sign from a product.
    """
    if not 1 < len(formula) <= MAX_ATOMS or not reader.mentions_model(formula):
        return
    is_senseless = formula[-1] == Atom("0") or _is_misfit(formula, reader)
    for link, relations in _restored(formula, "=", reader):
        if is_senseless:
            yield link, ()
        elif all(map(_has_two_names, relations)):
            yield link, relations
    for sign in (r"\sim", r"\in"):
        yield from ((link, ()) for link, _ in _restored(formula, sign, reader))


def _restored(formula: Row, sign: str, reader: Reader) -> Iterator[Restored]:
    for at, atom in enumerate(formula[1:], 1):
        row = (*formula[:at], Atom(sign, atom.start, atom.start), *formula[at:])
        with suppress(Fault):
            if len(found := links(row)) == 1:
                yield found[0], resolve_relation(reader.relation(found[0], row), reader.scope)


def _is_misfit(formula: Row, reader: Reader) -> bool:
    """Whether it reads as an expression whose shapes do not fit, whatever the size of an `I`."""
    try:
        term = reader.expressions.read(formula, 0)
    except Fault:
        return False
    for shape in (None, SCALAR):
        with suppress(Fault):
            resolve_expression(term, reader.scope, shape)
            return False
    return True


def _has_two_names(relation: Relation) -> bool:
    """`P P^T` is an ordinary product, even if `P` is symmetric."""
    return len({node.name for node in walk(relation) if isinstance(node, Name)}) > 1
