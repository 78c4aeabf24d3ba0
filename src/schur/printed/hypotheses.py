r"""Finds printed hypotheses that are weaker than the companion's.

`V \succeq 0` follows from `assume V is pd`, so a proof cannot show that the two disagree.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from schur import tree
from schur.tree import Expr, Relation, Statement

Order = tuple[Expr, Expr]
"""The greater side, and the lesser."""

_STRICT = {"pd": True, "positive": True, "psd": False, "nonnegative": False}


def strict_hypotheses(statements: tuple[Statement, ...]) -> Iterator[tuple[Relation, Statement]]:
    for statement in statements:
        relations: tuple[Relation, ...] = ()
        if isinstance(statement, tree.Assume):
            relations = statement.relations
        elif isinstance(statement, tree.Declare):
            name = tree.Name(statement.shape, statement.name)
            relations = tuple(tree.Is(name, held) for held in statement.properties)
        yield from ((relation, statement) for relation in relations if is_strict(relation))


def is_strict(relation: Relation) -> bool:
    if isinstance(relation, tree.Is):
        return _STRICT.get(relation.property, False)
    return isinstance(relation, tree.Compare) and relation.operator in ("<", ">")


def order(relation: Relation, lets: Mapping[str, Expr]) -> Order | None:
    """What the relation orders, with a side that is one abbreviation written out."""

    def unfolded(side: Expr) -> Expr:
        while isinstance(side, tree.Name) and side.name in lets:
            side = lets[side.name]
        return side

    match relation:
        case tree.Is(operand, held) if held in _STRICT:
            return unfolded(operand), tree.Zero(operand.shape)
        case tree.Compare(greater, ">" | ">=", lesser) | tree.Compare(lesser, "<" | "<=", greater):
            return unfolded(greater), unfolded(lesser)
    return None
