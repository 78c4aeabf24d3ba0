"""Turns surface terms into the shaped tree: checks the limits, sizes `0` and `I`, checks shapes."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from schur import tree
from schur.language import limits, shapes
from schur.language.scope import Scope
from schur.language.shapes import Misfit
from schur.language.sizing import Sizing, sides_of
from schur.language.surface import RELATIONS, Fault, Term
from schur.tree import Expr, Relation, Shape, Size

_CONSTRUCTORS: dict[str, Callable[..., Any]] = {
    "negative": shapes.negate,
    "product": shapes.multiply,
    "quotient": shapes.divide,
    "transpose": shapes.transpose,
    "pseudo_inverse": shapes.pseudo_inverse,
    "trace": shapes.trace,
    "determinant": shapes.determinant,
    "expectation": shapes.expectation,
    "independent": shapes.independent,
    "sum": lambda *terms: shapes.add(terms),
    "row": lambda *entries: entries,
    "block": lambda *rows: shapes.block(rows),
    "diagonal": lambda *blocks: shapes.diagonal(blocks),
    "covariance": lambda *parts: shapes.covariance(parts[0], parts[-2], parts[-1]),
}
_COMMAS = " (the blocks of a row need commas between them)"


def resolve_expression(term: Term, scope: Scope, shape: Shape | None = None) -> Expr:
    """`shape` sizes a `0` or an `I` that the term leaves open. The caller checks that it holds."""
    sizing = Sizing(scope)
    if survey(term):
        sides = sizing.visit(term)
        if shape:
            sizing.match(sides, sides_of(shape))
    return build(term, scope, sizing)


def resolve_relation(term: Term, scope: Scope) -> tuple[Relation, ...]:
    """One relation for each link of a chain."""
    if term.kind == "all":
        return tuple(link for part in term.parts for link in resolve_relation(part, scope))
    sizing = Sizing(scope)
    if survey(term, relation=True):
        sizing.visit(term)
    built = build(term, scope, sizing)
    return built if term.kind == "chain" else (built,)


def survey(root: Term, relation: bool = False) -> int:
    """Refuses a term that is past the limits, and counts its bare `0` and `I`."""
    if relation and root.kind not in RELATIONS:
        raise Fault("expected a relation, found an expression", root.at)
    holes = 0
    pending = [(part, 1, 1) for part in root.parts] if relation else [(root, 1, 1)]
    while pending:
        term, depth, degree = pending.pop()
        kind, at, parts, value = term
        if not parts:
            holes += value is None
            continue
        if kind == "power":
            degree *= max(1, abs(value))
        elif kind == "covariance" and len(parts) == 2:
            degree *= 2  # `Cov[x]` holds `x` twice.
        elif kind in RELATIONS:
            raise Fault("expected an expression, found a relation", at)
        elif kind in ("block", "row", "diagonal") and len(parts) > limits.BLOCKS:
            raise Fault(f"more blocks along one side than the limit of {limits.BLOCKS}", at)
        if degree > limits.POWER:
            raise Fault(f"this power is past the limit of {limits.POWER}", at)
        if depth > limits.DEPTH:
            message = f"operations nest deeper than the limit of {limits.DEPTH}"
            raise Fault(f"{message}; name a part with `let`", at)
        pending += [(part, depth + 1, degree) for part in parts]
    if holes > limits.UNSIZED:
        raise Fault(f"more `0` and `I` without a size than the limit of {limits.UNSIZED}", root.at)
    return holes


def build(term: Term, scope: Scope, sizing: Sizing) -> Any:
    """The node for a term that `survey` has passed and, if it has holes, `sizing` has visited."""
    kind, at, _, value = term
    match kind:
        case "name" if value in scope.dims:
            return shapes.dimension(Size((value,)))
        case "name":
            return tree.Name(scope.shape_of(value, at), value)
        case "number":
            return shapes.number(value)
        case "zero":
            return tree.Zero(value or _inferred(term, sizing))
        case "identity":
            return shapes.identity(value or _inferred(term, sizing)[0])
    try:
        parts = [build(part, scope, sizing) for part in term.parts]
    except Fault as fault:
        if _may_lack_commas(term) and _COMMAS not in fault.message:
            raise Fault(fault.message + _COMMAS, fault.at) from None
        raise
    try:
        return _construct(term, parts)
    except Misfit as misfit:
        blamed = term if misfit.part is None else term.parts[misfit.part]
        raise Fault(str(misfit), blamed.at) from None


def _may_lack_commas(term: Term) -> bool:
    """`[A B; C D]` is one column of products, but some write it for four blocks."""
    rows = term.parts if term.kind == "block" else ()
    return len(rows) > 1 and all([part.kind for part in row.parts] == ["product"] for row in rows)


@contextmanager
def located(at: int) -> Iterator[None]:
    """Shows a misfit at this offset."""
    try:
        yield
    except Misfit as misfit:
        raise Fault(str(misfit), at) from None


def _construct(term: Term, parts: list[Any]) -> Any:
    match term.kind:
        case "power":
            return shapes.power(parts[0], term.value)
        case "given":
            return shapes.condition(parts, term.value)
        case "is":
            return shapes.has_property(parts[0], term.value)
        case "law":
            return shapes.law(parts[0], parts[1], term.value, parts[2], parts[3])
        case "chain":
            links = []
            for place, operator in enumerate(term.value, 1):
                with located(term.parts[place].at):
                    links.append(shapes.compare(parts[place - 1], operator, parts[place]))
            return tuple(links)
    return _CONSTRUCTORS[term.kind](*parts)


def _inferred(term: Term, sizing: Sizing) -> Shape:
    sides = sizing.hole(term)
    rows, columns = map(sizing.size, sides)
    if rows and columns:
        return rows, columns
    symbol, example = ("0", "0_(n x p)") if term.kind == "zero" else ("I", "I_n")
    if any(map(sizing.is_open, sides)):
        message = f"the size of this `{symbol}` is not determined; give it, as in `{example}`"
        raise Fault(message, term.at)
    raise Fault(f"no size of this `{symbol}` fits the shapes around it", term.at)
