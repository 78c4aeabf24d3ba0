"""Takes the kernel's polynomials to the normal form of a script, which is a little coarser.

In a script a short `let` is an abbreviation, every 1 x 1 product commutes, a semidefinite state is
symmetric, and block matrices are compared block by block. The kernel's steps that say only this
much vanish from the derivation.
"""

from __future__ import annotations

from collections.abc import Sequence

from schur import tree
from schur.kernel.ledger import Entry, Ledger
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact
from schur.tree import ONE, Size

MAX_ABBREVIATED_TERMS = 12
"""A longer named expression stays a symbol, as it is in the kernel, or products of it swell."""


class Unfolder:
    def __init__(self, ledger: Ledger, abbreviate: bool) -> None:
        self.ring = ledger.ring
        self._limit = MAX_ABBREVIATED_TERMS if abbreviate else -1
        self._letters: dict[str, Poly] = {}
        for entry in ledger.journal:
            loop, fact = entry.statement, entry.fact
            if isinstance(loop, tree.Loop) and (entry.reason, fact.kind) == ("invariant", "psd"):
                self._make_symmetric(fact.poly, loop)
        self.cuts = self._cuts([e for e in ledger.journal if e.reason == "blocks"])
        """The sizes that are only ever cut into blocks in one way, with that way."""

    def __call__(self, poly: Poly) -> Poly:
        return self.ring.total(poly.shape, map(self._commute, self.monomials(poly)))

    def monomials(self, poly: Poly) -> list[Poly]:
        """The terms in a script's letters, with each word still in one piece."""
        if any(self._letter(char) != self.ring.letter(char) for char in poly.letters):
            poly = self.ring.substitute(poly, self._letter)
        return [Poly(self.ring, poly.shape, {m: c}) for m, c in poly.terms.items()]

    def fact(self, fact: Fact) -> Fact:
        return Fact(fact.kind, self(fact.poly))

    def _make_symmetric(self, matrix: Poly, loop: tree.Loop) -> None:
        char = only_letter(matrix)
        if char is None or char in self._letters or matrix == matrix.T:
            return
        letter = self.ring.letters[char]
        states = (line.name for line in loop.body if isinstance(line, tree.Next))
        if letter.kind == "symbol" and letter.argument.rstrip("~#") in states:
            symbol = self.ring.symbol(letter.argument, letter.shape, symmetric=True)
            self._letters[char] = self._letters[self.ring.flip(char)] = symbol

    def _cuts(self, entries: Sequence[Entry]) -> dict[Size, tuple[Size, ...]]:
        ring = self.ring
        cuts = {e.fact.poly.side: tuple(part.side for part in e.arguments) for e in entries}
        for size, parts in cuts.items():
            columns = {char for column in ring.partition(parts) for char in column.letters}
            others = (ring.letters[char] for char in ring.embeddings - columns)
            if any(not e.flipped and size in e.shape for e in others) or cuts.keys() & set(parts):
                return {}
        return cuts

    def _letter(self, char: str) -> Poly:
        if char not in self._letters:
            letter, value = self.ring.letters[char], self.ring.letter(char)
            if letter.kind == "trace":
                value = self.ring.trace(self(letter.argument))
            elif letter.kind == "name" and len(self(letter.argument).terms) <= self._limit:
                value = self(letter.argument)
            elif letter.kind in ("pinv", "det", "root"):
                value = self.ring.apply(letter.kind, self(letter.argument))
            self._letters[char] = value
        return self._letters[char]

    def _commute(self, monomial: Poly) -> Poly:
        """Moves the stretch between the first and the last place of width 1 to the scalars."""
        ring, (((scalars, word), coefficient),) = self.ring, monomial.terms.items()
        widths = [monomial.shape[0], *(ring.letters[char].shape[1] for char in word)]
        cuts = [place for place, width in enumerate(widths) if width == ONE]
        if len(cuts) < 2:
            return monomial
        rest = {(scalars, word[: cuts[0]] + word[cuts[-1] :]): coefficient}
        return Poly(ring, monomial.shape, rest) * ring.word(word[cuts[0] : cuts[-1]])


def only_letter(poly: Poly) -> str | None:
    """The letter that `poly` is, if it is no more than that."""
    chars = poly.letters
    return chars[0] if len(chars) == 1 and poly == poly.ring.letter(chars[0]) else None
