"""Shapes a `random` line, and splits a joint draw among its names."""

from __future__ import annotations

from collections.abc import Sequence

from schur import tree
from schur.language import shapes
from schur.language.resolve import build, located, survey
from schur.language.scope import Scope
from schur.language.sizing import Sizing
from schur.language.surface import Fault, Term
from schur.tree import ONE, Expr, Family, Size


def resolve_draw(
    names: Sequence[str], family: Family, mean_term: Term, covariance_term: Term, scope: Scope
) -> tree.Random:
    sizing = Sizing(scope)
    if survey(mean_term) + survey(covariance_term):
        sizing.moments(sizing.visit(mean_term), sizing.visit(covariance_term))
    covariance = build(covariance_term, scope, sizing)
    mean = build(mean_term, scope, sizing)
    size = mean.shape[0]
    with located(mean_term.at):
        shapes.require_column(mean.shape, "the mean")
    with located(covariance_term.at):
        shapes.require(covariance.shape, (size, size), "the covariance of this mean")
    count = len(names)
    sizes = _split(covariance, count, scope) or _split(mean, count, scope)
    if not sizes:
        message = f"expected a covariance of {count} x {count} blocks, to split the draw by"
        raise Fault(message, covariance_term.at)
    parts = (tree.Name((rows, ONE), name) for name, rows in zip(names, sizes, strict=True))
    return tree.Random(tuple(parts), family, mean, covariance)


def _split(whole: Expr, count: int, scope: Scope) -> list[Size] | None:
    """The heights of the first block matrix of `count` rows whose rows are those of `whole`."""
    height = whole.shape[0]
    if count == 1:
        return [height]
    if height == Size((), count):
        return [ONE] * count
    pending, followed = [whole], set()
    while pending:
        match pending.pop():
            case tree.Block(rows=rows) if len(rows) == count:
                return [row[0].shape[0] for row in rows]
            case tree.Name(name=name) if name in scope.lets and name not in followed:
                followed.add(name)
                pending.append(scope.lets[name])
            case tree.Sum(terms=terms):
                pending += reversed(terms)
            case tree.Product(left=inner) | tree.Covariance(left=inner):
                pending.append(inner)
            case tree.Transpose(operand=tree.Block(rows=rows)) if len(rows[0]) == count:
                return [entry.shape[1] for entry in rows[0]]
            case (
                tree.Scale(operand=inner)
                | tree.Quotient(operand=inner)
                | tree.Negative(operand=inner)
                | tree.Power(operand=inner)
                | tree.PseudoInverse(operand=inner)
            ) if inner.shape[0] == height:
                pending.append(inner)
    return None
