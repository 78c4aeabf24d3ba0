"""Writes the prover's answers as the JSON data that `schur.kernel.certificate` reads."""

from __future__ import annotations

from dataclasses import fields
from fractions import Fraction
from functools import lru_cache
from typing import Any

from schur import tree
from schur.kernel import FORMAT
from schur.kernel.ledger import Cite
from schur.kernel.ring import Poly, Ring

_size_text = lru_cache(tree.Size.__str__)


def encode(answers: list[tuple[str, Any]]) -> dict[str, Any]:
    writer = _Writer()
    written = [[question, writer.value(answer)] for question, answer in answers]
    return {"format": FORMAT, "letters": writer.letters, "answers": written}


class _Writer:
    def __init__(self) -> None:
        self.letters: list[list[str]] = []
        self._numbers: dict[str, str] = {}

    def value(self, item: Any) -> Any:
        match item:
            case Poly():
                return {"poly": self._poly(item)}
            case Cite():
                return {"fact": item.index}
            case tree.Size():
                return {"size": str(item)}
            case tuple() | list():
                return [self.value(part) for part in item]
            case Fraction():
                return {"ratio": str(item)}
            case tree.Expr() | tree.Relation() | tree.Given():
                parts = (self.value(getattr(item, field.name)) for field in fields(item))
                return {"node": [type(item).__name__, *parts]}
        return item

    def _poly(self, poly: Poly) -> str:
        parts = [_size_text(poly.shape[0]), _size_text(poly.shape[1])]
        for (scalars, word), coefficient in poly.terms.items():
            text = str(coefficient)
            for char in scalars + word:
                text += " " + (self._numbers.get(char) or self._number(char, poly.ring))
            parts.append(text)
        return "|".join(parts)

    def _number(self, char: str, ring: Ring) -> str:
        """Defines a new letter, after those that it is made of."""
        letter = ring.letters[char]
        if letter.flipped:
            definition = ["transpose", self._poly(ring.letter(ring.flip(char)))]
        elif isinstance(letter.argument, Poly):
            definition = [letter.kind, self._poly(letter.argument)]
        elif letter.kind == "embedding":
            definition = [letter.kind, *map(str, letter.argument)]
        else:
            definition = [letter.kind, letter.argument]
        self._numbers[char] = str(len(self.letters))
        self.letters.append(definition)
        return self._numbers[char]
