"""Certificates as JSON data, and their replay. Nothing in one is trusted.

A certificate is `{"format": 1, "letters": [...], "answers": [...], "lemmas": {id: ...}}`. It holds
no statement: the kernel derives the goals from the file, and the answers must meet them.
"""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import nullcontext
from fractions import Fraction
from functools import cache, lru_cache
from typing import Any

from schur import tree
from schur.kernel.faults import Rejected
from schur.kernel.ledger import Cite, Ledger
from schur.kernel.ring import Poly, Ring
from schur.kernel.theorem import Checked, check
from schur.tree import Size

FORMAT = 1
_NODES = {
    node.__name__: node
    for node in (*tree.Expr.__subclasses__(), *tree.Relation.__subclasses__(), tree.Given)
}
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError)


def replay(program: tree.Program, certificate: Mapping[str, Any]) -> Checked:
    """Checks `certificate` against `program`, and the theorems that it uses against their own."""

    @cache
    def is_complete(theorem_id: str, theorem: tree.Program) -> bool:
        stored = certificate["lemmas"].get(theorem_id)
        return stored is not None and replay_one(theorem, stored).complete

    def replay_one(file: tree.Program, stored: Mapping[str, Any]) -> Checked:
        reader = Reader(stored)
        ledger = Ledger(reader)
        try:
            checked = check(file, ledger, lambda use: is_complete(use.theorem_id, use.theorem))
        except Rejected as fault:
            raise Rejected(f"line {ledger.statement.line}: {fault}") from None
        if next(reader.answers, None) is not None:
            raise Rejected("the certificate goes on after the last line")
        return checked

    try:
        if certificate["format"] != FORMAT:
            raise Rejected(f"the certificate is not of format {FORMAT}")
        return replay_one(program, certificate)
    except _MALFORMED as fault:
        raise Rejected(f"the certificate is malformed ({type(fault).__name__})") from fault


@lru_cache
def _size(text: str) -> Size:
    """Possibly 0, for the space above or below a block."""
    parts = text.split(" + ")
    dims = tuple(sorted(part for part in parts if not part.isdecimal()))
    return Size(dims, sum(int(part) for part in parts if part.isdecimal()))


def _extent(text: str) -> Size:
    if (size := _size(text)) == Size():
        raise Rejected("a matrix has no rows or no columns")
    return size


def _rational(text: str) -> int | Fraction:
    numerator, _, denominator = text.partition("/")
    return Fraction(int(numerator), int(denominator)) if denominator else int(numerator)


class Reader:
    """The advisor of a replay. It builds every polynomial by the ring's own operations."""

    def __init__(self, stored: Mapping[str, Any]) -> None:
        self.answers = iter(stored["answers"])
        self.definitions = stored["letters"]
        self.letters: dict[int, Poly] = {}
        self._polys: dict[str, Poly] = {}

    def answer(self, ledger: Ledger, question: str, *context: Any) -> Any:
        asked, answer = next(self.answers, ("nothing", None))
        if asked != question:
            raise Rejected(f"the certificate has `{asked}` where the file calls for `{question}`")
        return self._value(answer, ledger.ring)

    def scope(self, ledger: Ledger) -> nullcontext[None]:
        return nullcontext()

    def _value(self, data: Any, ring: Ring) -> Any:
        if isinstance(data, list):
            return tuple([self._value(item, ring) for item in data])
        if data is None or isinstance(data, (str, int)):
            return data
        match data:
            case {"poly": str(text)}:
                if text not in self._polys:
                    self._polys[text] = self._poly(text, ring)
                return self._polys[text]
            case {"fact": int(index)}:
                return Cite(index)
            case {"ratio": str(text)}:
                return Fraction(_rational(text))
            case {"size": str(text)}:
                return _extent(text)
            case {"node": [str(kind), *fields]}:
                return _NODES[kind](*self._value(fields, ring))
        raise Rejected("the certificate holds a value of no known kind")

    def _poly(self, text: str, ring: Ring) -> Poly:
        """`rows|columns|term|...`; a term is a rational and the numbers of its letters."""
        rows, columns, *terms = text.split("|")
        shape, parts = (_extent(rows), _extent(columns)), []
        for term in terms:
            coefficient, *numbers = term.split()
            weight = _rational(coefficient)
            part = Poly(ring, (shape[0], shape[0]), {("", ""): weight} if weight else {})
            for number in map(int, numbers):
                letter = self.letters.get(number) or self._letter(number, ring)
                part = part * letter if letter.is_scalar else part @ letter
            parts.append(part)
        return ring.total(shape, parts)

    def _letter(self, number: int, ring: Ring) -> Poly:
        match self.definitions[number]:
            case ["symbol", name]:
                letter = ring.symbols[name]
            case ["dimension", size]:
                letter = ring.trace(ring.identity(_extent(size)))
            case ["embedding", before, width, after]:
                letter = ring.embedding(_size(before), _extent(width), _size(after))
            case ["transpose", text]:
                letter = self._poly(text, ring).T
            case ["trace", text]:
                letter = ring.trace(self._poly(text, ring))
            case ["name" | "pinv" | "root" | "det" as function, text]:
                letter = ring.apply(function, self._poly(text, ring))
            case _:
                raise Rejected("the certificate defines a letter of no known kind")
        self.letters[number] = letter
        return letter
