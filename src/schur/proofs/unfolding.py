"""Takes the kernel's polynomials to the normal form of a script, which is a little coarser.

In a script a short `let` is an abbreviation and every 1 x 1 product commutes, so the kernel's
steps that say only this much vanish from the derivation.
"""

from __future__ import annotations

from schur.kernel.ring import Poly, Ring
from schur.kernel.rules import Fact
from schur.tree import ONE

MAX_ABBREVIATED_TERMS = 12
"""A longer named expression stays a symbol, as it is in the kernel, or products of it swell."""


class Unfolder:
    def __init__(self, ring: Ring, abbreviate: bool) -> None:
        self.ring = ring
        self._limit = MAX_ABBREVIATED_TERMS if abbreviate else -1
        self._letters: dict[str, Poly] = {}

    def __call__(self, poly: Poly) -> Poly:
        if any(self._letter(char) != self.ring.letter(char) for char in poly.letters):
            poly = self.ring.substitute(poly, self._letter)
        monomials = (Poly(self.ring, poly.shape, {m: c}) for m, c in poly.terms.items())
        return self.ring.total(poly.shape, map(self._commute, monomials))

    def fact(self, fact: Fact) -> Fact:
        return Fact(fact.kind, self(fact.poly))

    def _letter(self, char: str) -> Poly:
        if char not in self._letters:
            letter, value = self.ring.letters[char], self.ring.letter(char)
            if letter.kind == "trace":
                value = self.ring.trace(self(letter.argument))
            elif letter.kind == "name" and len(self(letter.argument).terms) <= self._limit:
                value = self(letter.argument)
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
