"""Decides what becomes of each printed link: it is read at a place, set aside, or refused."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from schur.language.latex.atoms import Row, atoms, split
from schur.language.latex.links import Link, links, trimmed
from schur.language.latex.notes import Printed
from schur.language.latex.symbols import UnknownSymbol
from schur.language.resolve import resolve_relation
from schur.language.scope import Scope
from schur.language.surface import Fault
from schur.printed import hypotheses
from schur.printed.formulas import Occurrence
from schur.printed.gist import gist
from schur.printed.lost_signs import with_a_sign
from schur.printed.outside import hidden_relation, why_outside
from schur.printed.places import Place, Places
from schur.printed.results import PrintedResult, Status
from schur.tree import Expr, Independent, Name, Relation, walk

LOST_SIGN = "a sign seems to be missing before"
UNBOUND = "it is printed bare, and the companion binds nothing to it"


@dataclass(frozen=True)
class Reading:
    """With a `place`, the `relations` are yet to be decided there, and `result` is provisional."""

    occurrence: Occurrence
    result: PrintedResult
    place: Place | None = None
    relations: tuple[Relation, ...] = ()
    suspected: bool = False
    """Whether the page does not print the relations: `result` stands only if they are proved."""


def read_links(printed: Sequence[Occurrence], places: Places) -> list[Reading]:
    reader = _PageReader(places)
    readings = [reading for occurrence in printed for reading in reader.formula(occurrence)]
    return _with_hypotheses_compared(readings, places.statement)


def points_at(note: Printed, occurrence: Occurrence) -> bool:
    if note.display:
        return note.display == occurrence.display
    return bool(note.after) and f" {occurrence.before}".endswith(f" {note.after}")


class _PageReader:
    def __init__(self, places: Places) -> None:
        self._places = places
        self._unused_reasons: dict[tuple[str, str], list[str]] = defaultdict(list)
        for label, asides in places.asides.items():
            for aside in asides:
                for spelling in aside.spellings:
                    self._unused_reasons[label, spelling].append(aside.reason)

    def formula(self, occurrence: Occurrence) -> Iterator[Reading]:
        try:
            row = trimmed(atoms(occurrence.formula.latex))
            found = links(row)
        except Fault as fault:
            yield _settled(occurrence, None, "unreadable", fault.message)
            return
        bound = [
            (note, place)
            for note, place in self._places.pointers[occurrence.step]
            if note.meaning and points_at(note, occurrence)
        ]
        items = _bindable(found[0].right if found else row, len(bound))
        bindings = [
            self._bound(occurrence, item, *tie) for item, tie in zip(items, bound, strict=True)
        ]
        yield from bindings
        yield from (self._link(occurrence, link, row) for link in found)
        if found or bindings:
            return
        if reason := hidden_relation(row, self._places.candidates(occurrence.step)[0].reader):
            yield _settled(occurrence, None, "unreadable", reason)
            return
        if occurrence.display:
            yield _settled(occurrence, None, "outside", UNBOUND)
        yield from self._lost_sign(occurrence, row)

    def _lost_sign(self, occurrence: Occurrence, row: Row) -> Iterator[Reading]:
        for place in self._places.candidates(occurrence.step):
            for link, relations in with_a_sign(row, place.reader):
                right = Link(link.right).source(occurrence.formula.latex)
                lost = _settled(occurrence, None, "unreadable", f"{LOST_SIGN} `{right}`")
                if not relations:
                    yield lost
                    return
                yield replace(lost, place=place, relations=relations, suspected=True)

    def _bound(self, occurrence: Occurrence, row: Row, note: Printed, place: Place) -> Reading:
        assert note.meaning
        try:
            relations = resolve_relation(place.reader.binding(note.meaning, row), place.scope)
        except Fault as fault:
            return _settled(occurrence, Link(row), "unreadable", fault.message)
        reading = _pending(occurrence, Link(row), place, relations)
        meaning = note.text.rpartition(" as ")[2]
        return replace(reading, result=replace(reading.result, bound_to=meaning))

    def _link(self, occurrence: Occurrence, link: Link, formula: Row) -> Reading:
        if reasons := self._unused_reasons[occurrence.step, link.spelling]:
            return _settled(occurrence, link, "set aside", reasons.pop(0))
        pointed = [
            place
            for note, place in self._places.pointers[occurrence.step]
            if points_at(note, occurrence) or _says(note, link, formula, place)
        ]
        places = pointed or self._places.candidates(occurrence.step)
        faults = []
        for place in places:
            try:
                relations = _relations(link, formula, place)
            except Fault as fault:
                faults.append(fault)
            else:
                return _pending(occurrence, link, place, relations)
        reasons = [why_outside(link, formula, place.reader) for place in places]
        if all(reasons):
            return _settled(occurrence, link, "outside", reasons[0])
        # The place that knows the most of its names has the most to say.
        telling = max(faults, key=lambda found: (not isinstance(found, UnknownSymbol), found.at))
        return _settled(occurrence, link, "unreadable", telling.message)


def _bindable(row: Row, count: int) -> list[Row]:
    """Several lines that bind one formula take the items of its list in turn."""
    items = split(row, ",")
    return list(map(trimmed, items)) if len(items) == count else [row] * count


def _relations(link: Link, formula: Row, place: Place) -> tuple[Relation, ...]:
    term = place.reader.relation(link, formula)
    relations = resolve_relation(term, place.scope)
    for relation in relations:
        sides = (relation.left, relation.right) if isinstance(relation, Independent) else ()
        if any(_is_constant(side, place.scope) for side in sides):
            raise Fault("ambiguous: of a constant, `\\perp` may mean orthogonal", term.at)
    return relations


def _is_constant(expression: Expr, scope: Scope) -> bool:
    pending, seen = [expression], set()
    while pending:
        for node in walk(pending.pop()):
            if isinstance(node, Name) and node.name not in seen:
                seen.add(node.name)
                pending += [scope.lets[node.name]] if node.name in scope.lets else []
    return seen <= scope.constants | scope.lets.keys()


def _says(note: Printed, link: Link, formula: Row, place: Place) -> bool:
    try:
        stated = _relations(link, formula, place) if note.relations else None
    except Fault:
        return False
    return stated is not None and set(map(gist, stated)) <= set(map(gist, note.relations))


def _settled(occurrence: Occurrence, link: Link | None, status: Status, reason: str) -> Reading:
    formula = occurrence.formula
    if link and link.atoms:
        text, start = link.source(formula.latex), (link.sign or link.left[0]).start
    else:
        text, start = " ".join(formula.latex.split()), 0
    line = occurrence.line_at(start)
    return Reading(occurrence, PrintedResult(formula, occurrence.step, text, line, status, reason))


def _pending(
    occurrence: Occurrence, link: Link, place: Place, relations: tuple[Relation, ...]
) -> Reading:
    result = _settled(occurrence, link, "undecided", "").result
    return Reading(occurrence, replace(result, supposing=place.supposing), place, relations)


def _with_hypotheses_compared(readings: list[Reading], statement: Place) -> list[Reading]:
    """A part of the page that prints a strict hypothesis only in its weak form disagrees."""
    lets = statement.scope.lets
    assumed = {
        hypotheses.order(relation, lets): line
        for relation, line in hypotheses.strict_hypotheses(statement.block)
    }
    printed_strict = {
        (reading.occurrence.role, hypotheses.order(relation, lets))
        for reading in readings
        for relation in reading.relations
        if reading.place is statement and hypotheses.is_strict(relation)
    }

    def compared(reading: Reading) -> Reading:
        if reading.occurrence.step or reading.place is not statement:
            return reading
        for order in (hypotheses.order(relation, lets) for relation in reading.relations):
            if order in assumed and (reading.occurrence.role, order) not in printed_strict:
                reason = f"the companion assumes more than this: `{assumed[order].text}`"
                return Reading(reading.occurrence, replace(reading.result, reason=reason))
        return reading

    return list(map(compared, readings))
