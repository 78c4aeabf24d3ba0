"""Polynomials in noise: their affine form, their covariances, and the means of quadratic ones.

A random vector is its mean plus a noise letter, which is centred and independent of the others.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from schur.kernel.faults import Unsupported
from schur.kernel.ring import Poly, Ring, Terms, word_of
from schur.tree import ONE


@dataclass(frozen=True)
class Noise:
    covariance: Poly
    gaussian: bool


@dataclass(frozen=True)
class Frame:
    """What is held constant, and the noise whose law is known when it is."""

    ring: Ring
    constants: frozenset[str]
    noise: Mapping[str, Noise]
    beyond: str
    """Why the law of any other symbol is not known."""
    definitions: Mapping[str, Poly] = field(default_factory=dict)

    def unfold(self, poly: Poly) -> Poly:
        """`poly` in constants and noise letters alone, which may stand inside traces."""
        if poly.depends <= self.constants:
            return poly
        return self.ring.substitute(poly, self._unfold_letter)

    def _unfold_letter(self, char: str) -> Poly:
        letter = self.ring.letters[char]
        if letter.depends <= self.constants or self._source(char) in self.noise:
            return self.ring.letter(char)
        if letter.kind in ("name", "trace"):
            inner = self.unfold(letter.argument)
            return self.ring.trace(inner) if letter.kind == "trace" else inner
        if letter.kind != "symbol":
            raise Unsupported("a moment is taken of something that is not polynomial in the noise")
        if self._source(char) not in self.definitions:
            raise Unsupported(self.beyond)
        inner = self.unfold(self.definitions[self._source(char)])
        return inner.T if letter.flipped else inner

    def _source(self, char: str) -> str:
        return self.ring.flip(char) if self.ring.letters[char].flipped else char

    def _places(self, word: str) -> list[int]:
        return [i for i, char in enumerate(word) if self._source(char) in self.noise]

    def _factors(self, scalars: str) -> tuple[Poly, list[str]]:
        """The constant part of a product of scalars, and the 1 x 1 word of each random factor."""
        letters = self.ring.letters
        constant = "".join(char for char in scalars if letters[char].depends <= self.constants)
        random = [word_of(letters[c].argument) for c in scalars if c not in constant]
        return self.ring.scalar(constant), random

    def affine(self, column: Poly) -> Poly:
        """`column` with the noise letter of each term, if it has one, at the end of the word."""
        if column.shape[1] != ONE:
            raise Unsupported("a law or a covariance is asked of a matrix that is not a column")
        parts = []
        for (scalars, word), coefficient in self.unfold(column).terms.items():
            constant, random = self._factors(scalars)
            word += "".join(random)
            places = self._places(word)
            if len(places) > 1:
                raise Unsupported("a law or a covariance is asked of something that is not affine")
            parts.append(self._noise_last(word, places) * constant * coefficient)
        return self.ring.total(column.shape, parts)

    def _noise_last(self, word: str, places: list[int]) -> Poly:
        """In a column, `U z V = (U z) tr(V)` and `U z' V = U V' z`."""
        ring = self.ring
        if not places:
            return ring.word(word)
        before, char, after = word[: places[0]], word[places[0]], word[places[0] + 1 :]
        source = self._source(char)
        if char == source:
            return ring.word(before + char) * ring.word(after)
        return ring.word(before) @ ring.word(after).T @ ring.word(source)

    def coefficients(self, affine: Poly) -> tuple[Poly, dict[str, Poly]]:
        """The mean of an affine form, and the matrix in front of each noise letter."""
        mean: Terms = {}
        fronts: dict[str, Terms] = {}
        for (scalars, word), coefficient in affine.terms.items():
            if word[-1:] in self.noise:
                fronts.setdefault(word[-1], {})[scalars, word[:-1]] = coefficient
            else:
                mean[scalars, word] = coefficient
        ring, rows = self.ring, affine.shape[0]
        return Poly(ring, affine.shape, mean), {
            source: Poly(ring, (rows, ring.letters[source].shape[0]), fronts[source])
            for source in self.noise
            if source in fronts
        }

    def covariance(self, left: Poly, right: Poly) -> Poly:
        """`Cov[sum A z, sum B z] = sum A Cov[z] B'`."""
        lefts, rights = self.coefficients(left)[1], self.coefficients(right)[1]
        shared = (
            a @ self.noise[z].covariance @ rights[z].T for z, a in lefts.items() if z in rights
        )
        return self.ring.total((left.shape[0], right.shape[0]), shared)

    def mean(self, poly: Poly) -> Poly:
        """The mean of a polynomial of degree at most 2 in the noise."""
        parts = []
        for (scalars, word), coefficient in self.unfold(poly).terms.items():
            constant, random = self._factors(scalars)
            closed, places = "".join(random), self._places(word)
            if places:
                # A 1 x 1 factor may stand on the narrow side of a noise letter.
                cut = places[0] + (word[places[0]] in self.noise)
                part = self._mean_of_word(word[:cut] + closed + word[cut:])
            else:
                part = self.ring.word(word, poly.shape[0]) * self._mean_of_word(closed)
            parts.append(part * constant * coefficient)
        return self.ring.total(poly.shape, parts)

    def _mean_of_word(self, word: str) -> Poly:
        """Each of `z V z'`, `z' V z`, `z V z` and `z' V z'` has a mean linear in `E[z z']`."""
        ring, places = self.ring, self._places(word)
        if len(places) > 2:
            raise Unsupported("a mean is taken of something of degree 3 or more in the noise")
        if not places:
            return ring.word(word)
        first, last = word[places[0]], word[places[-1]]
        if len(places) == 1 or self._source(first) != self._source(last):
            return ring.zero(ring.word(word).shape)
        s = self.noise[self._source(first)].covariance
        between = ring.word(word[places[0] + 1 : places[1]], ring.letters[first].shape[1])
        if first in self.noise:
            middle = s @ between.T if last == first else s * between
        else:
            middle = between.T @ s if last == first else ring.trace(between @ s)
        before = ring.word(word[: places[0]], middle.shape[0])
        return before @ middle @ ring.word(word[places[1] + 1 :], middle.shape[1])
