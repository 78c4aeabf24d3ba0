"""The lines that tie a companion to its page's formulas: `notation`, `printed` and `aside`."""

from __future__ import annotations

from dataclasses import dataclass, field

from schur.language.grammar import Grammar
from schur.language.latex.atoms import Row, atoms
from schur.language.latex.expressions import Notation
from schur.language.latex.links import Link, links, trimmed
from schur.language.latex.relations import Reader
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.scope import Scope
from schur.language.surface import NOTHING, Fault, Term
from schur.language.tokens import Cursor
from schur.tree import Note, Relation


@dataclass(frozen=True)
class Printed(Note):
    """Has formulas of this section checked at this line: by what they say, or where they stand.

    With a `meaning`, the formula is also bound to that expression or law, and the page must have
    it unless it is `optional`.
    """

    relations: tuple[Relation, ...] = ()
    display: int = 0
    after: str = ""
    meaning: Term | None = field(default=None, compare=False)
    optional: bool = False


@dataclass(frozen=True)
class Aside(Note):
    """Exempts one occurrence of each link. Only its text finds it, so an edit ends that."""

    spellings: tuple[str, ...]
    reason: str


def read_note(keyword: str, cursor: Cursor, scope: Scope) -> Note:
    return {"notation": _notation, "printed": _printed, "aside": _aside}[keyword](cursor, scope)


def _notation(cursor: Cursor, scope: Scope) -> Note:
    at = cursor.token.at
    symbol = _formula(cursor)
    if links(symbol):
        raise Fault("expected a symbol or an expression, found a relation", at)
    cursor.expect("=")
    if cursor.accept("history"):
        return Notation(symbol, Term("given", at, (), True))
    return Notation(symbol, _meaning(cursor, scope))


def _printed(cursor: Cursor, scope: Scope) -> Note:
    if cursor.token.kind == "latex":
        reader = Reader(scope)
        terms = tuple(map(reader.relation, _links(cursor, scope)))
        return Printed(resolve_relation(Term("all", terms[0].at, terms), scope))
    optional = cursor.accept("any")
    display, after = _position(cursor)
    meaning = _meaning(cursor, scope) if cursor.accept("as") else None
    return Printed((), display, after, meaning, optional)


def _aside(cursor: Cursor, scope: Scope) -> Note:
    spellings = tuple(link.spelling for link in _links(cursor, scope))
    cursor.expect("because", "and a reason in quotes")
    return Aside(spellings, _quoted(cursor, "a reason"))


def _position(cursor: Cursor) -> tuple[int, str]:
    if cursor.accept("after"):
        return 0, _quoted(cursor, "the words before the formula")
    if not cursor.accept("display"):
        raise cursor.fail('`$formula$`, `display 1` or `after "words"`')
    number = cursor.token.text
    if not (number.isdecimal() and len(number) < 6 and int(number)):
        raise cursor.fail("the display's number in its section, from 1")
    return int(cursor.take().text), ""


def _formula(cursor: Cursor) -> Row:
    token = cursor.token
    row = trimmed(atoms(token.text[1:-1], token.at + 1)) if token.kind == "latex" else ()
    if not row:
        raise cursor.fail("a formula between `$` signs")
    cursor.take()
    return row


def _links(cursor: Cursor, scope: Scope) -> list[Link]:
    def read() -> list[Link]:
        at = cursor.token.at
        if found := links(_formula(cursor)):
            return found
        raise Fault("expected a relation: a bare formula is checked only if it is bound", at)

    return [link for formula in Grammar(cursor, scope).listed(read) for link in formula]


def _quoted(cursor: Cursor, what: str) -> str:
    if cursor.token.kind != "string" or not cursor.token.text[1:-1].strip():
        raise cursor.fail(f"{what}, in double quotes")
    return " ".join(cursor.take().text[1:-1].split())


def _meaning(cursor: Cursor, scope: Scope) -> Term:
    # Notation is not built on notation, so that a few lines cannot stand for a huge term.
    plain = scope.copy()
    plain.notes = []
    grammar = Grammar(cursor, plain)
    term, given = grammar.expression(), grammar.given()
    if given is NOTHING:
        resolve_expression(term, scope)
        return term
    resolve_expression(Term("covariance", term.at, (term, given)), scope)
    return Term("law", term.at, (term, given))
