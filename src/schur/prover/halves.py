"""Reads off the terms of a goal which squares `c W' P W` could add up to it.

A term that is its own transpose is the diagonal of some square, and its right half is a candidate
for a term of `W`. A trace is read in the same way round its cycle.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

from schur.kernel.ring import Coefficient, Poly
from schur.prover.ideal import char_of, word_of
from schur.prover.knowledge import Knowledge
from schur.prover.lemma import Lemma, congruence
from schur.prover.middles import letter_psd, middles_for, scalar_signs
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR, Size

MAX_EXTRA_HALVES = 14


class Family(NamedTuple):
    """The squares `c W' P W` that share `c` and `P`, for `W` of so many rows.

    If `traced` is a size, `W` is that wide and the squares are `c tr(Q W' P W)`, with `Q` as `outer`.
    """

    factors: tuple[Lemma, ...]
    middle: Lemma | None
    traced: Size | None
    rows: Size
    outer: Lemma | None = None


Families = dict[Family, dict[Poly, None]]


class _Pattern(NamedTuple):
    """One term on the diagonal of a known semidefinite sum, and the block where it stands."""

    middle: Lemma
    coefficient: Coefficient
    scalars: str
    block: Poly
    whole_only: bool


class Halves:
    def __init__(self, known: Knowledge, goal: Poly, reduced: bool) -> None:
        self.known, self.ring, self.goal = known, known.ring, goal
        self.reduced = reduced
        self.families: Families = {}
        self._symbols = {*goal.letters, *"".join(map(word_of, self._traces(goal)))}
        self._outer: Lemma | None = None
        known.ideal.settle()
        self._symmetric = known.ideal.symmetric
        self._patterns: dict[str, list[_Pattern]] = {}
        self._scalar_patterns: list[_Pattern] = []
        for whole_only, lemmas in (
            (False, known.hypotheses),
            (True, known.derived if reduced else []),
        ):
            for lemma in lemmas:
                self._index(lemma, lemma.poly, whole_only)
                if reduced and not whole_only:
                    normal = known.ideal.reduce(lemma.poly)[0]
                    if normal != lemma.poly:
                        self._index(lemma, normal, whole_only)

    def _traces(self, poly: Poly) -> list[Poly]:
        letters = (self.ring.letters[char] for char in poly.letters)
        return [letter.argument for letter in letters if letter.kind == "trace"]

    def _index(self, lemma: Lemma, poly: Poly, whole_only: bool) -> None:
        ring = self.ring
        if char_of(poly) and poly == lemma.poly:
            return
        for (scalars, word), coefficient in poly.terms.items():
            block = ring.identity(poly.side)
            if len(word) > 1 and word[0] in ring.embeddings and word[-1] in ring.embeddings:
                if word[0] != ring.flip(word[-1]):
                    continue
                block, word = ring.letter(word[0]), word[1:-1]
            pattern = _Pattern(lemma, coefficient, scalars, block, whole_only)
            if lemma.poly.is_scalar:
                self._scalar_patterns.append(pattern)
            else:
                self._patterns.setdefault(word.translate(self._symmetric), []).append(pattern)

    def read(self, poly: Poly, any_sign: bool = False) -> None:
        for (scalars, word), coefficient in poly.terms.items():
            sign = 0 if any_sign else coefficient
            self._read_word(sign, scalars, word.translate(self._symmetric), poly.side, None)
            for char in dict.fromkeys(scalars if poly.shape == SCALAR and not word else ""):
                letter, rest = self.ring.letters[char], scalars.replace(char, "", 1)
                if letter.kind == "trace" and letter.argument.shape != SCALAR:
                    self._read_cycle(sign, rest, word_of(letter.argument))
                elif letter.kind == "dimension":
                    size = Size((letter.argument,))
                    self._read_word(sign, rest, "", size, size)

    def _read_cycle(self, sign: Coefficient, scalars: str, cycle: str) -> None:
        """Opposite the middle there may be a second semidefinite letter."""
        ring, cycle = self.ring, cycle.translate(self._symmetric)
        for start in range(len(cycle)):
            word = cycle[start:] + cycle[:start]
            size = ring.letters[word[0]].shape[0]
            self._read_word(sign, scalars, word, size, size)
            inner = word[1:]
            mirrored = self.known.mirror(inner) == inner
            if len(inner) > 0 and mirrored and (outer := letter_psd(self.known, word[0])):
                self._outer, beside = self._through_inverse(outer, ring.identity(size))
                end = word_of(beside)
                self._read_word(sign, scalars, end + inner + end, size, size)
                self._outer = None

    def _read_word(
        self, sign: Coefficient, scalars: str, word: str, size: Size, traced: Size | None
    ) -> None:
        ring, depth = self.ring, 0
        while True:
            inner, half = (
                word[depth : len(word) - depth],
                ring.word(word[len(word) - depth :], size),
            )
            if not inner:
                self._offer(sign, scalars, None, half, traced, self._opens(scalars, word, half))
            elif len(inner) == 1 and (sign >= 0 or self._scalar_patterns):
                if middle := letter_psd(self.known, inner):
                    self._offer(sign, scalars, *self._through_inverse(middle, half), traced)
            if not inner and half.shape[0] == ONE:
                self._read_scalars(sign, scalars, word, depth, size, traced)
            for pattern in self._patterns.get(inner, ()):
                rest = divide(scalars, pattern.scalars)
                if rest is not None and pattern.block.shape[1] == half.shape[0]:
                    w = pattern.block @ half
                    if self._may_use(pattern, w):
                        self._offer(sign * pattern.coefficient, rest, pattern.middle, w, traced)
            if len(inner) < 2 or inner[0] != self.known.mirror(inner[-1]):
                return
            depth += 1

    def _read_scalars(
        self,
        sign: Coefficient,
        scalars: str,
        word: str,
        depth: int,
        size: Size,
        traced: Size | None,
    ) -> None:
        """Where the middle is 1 wide, a 1 x 1 word among the scalars may stand in it."""
        for char in dict.fromkeys(scalars):
            letter = self.ring.letters[char]
            if letter.kind == "trace" and letter.argument.shape == SCALAR:
                closed = word_of(letter.argument).translate(self._symmetric)
                opened = word[:depth] + closed + word[depth:]
                self._read_word(sign, scalars.replace(char, "", 1), opened, size, traced)

    def _opens(self, scalars: str, word: str, half: Poly) -> bool:
        """Whether the one trace among the scalars is better read as a square than as a weight."""
        letters = [self.ring.letters[char] for char in scalars if scalars.count(char) % 2]
        traces = [letter.argument for letter in letters if letter.kind == "trace"]
        if len(traces) != 1 or half.shape[0] != ONE or (word and traces[0].shape != SCALAR):
            return False
        closed = word_of(traces[0]).translate(self._symmetric)
        return len(closed) > 1 and closed == self.known.mirror(closed)

    def _may_use(self, pattern: _Pattern, w: Poly) -> bool:
        if not pattern.whole_only:
            return True
        words = {word for _, word in self.goal.terms}
        return all(word in words for _, word in (w.T @ pattern.middle.poly @ w).terms)

    def _through_inverse(self, middle: Lemma, half: Poly) -> tuple[Lemma, Poly]:
        """`W' M^-1 W` is a square in `M` too. Where both occur, one family holds their cross terms."""
        inverse = self.known.inverses.get(char_of(middle.poly))
        if inverse and char_of(inverse.matrix) in self._symbols:
            direct = letter_psd(self.known, char_of(inverse.matrix))
            if direct and self.reduced:
                return direct, middle.poly @ half
        return middle, half

    def _offer(
        self,
        sign: Coefficient,
        scalars: str,
        middle: Lemma | None,
        half: Poly,
        traced: Size | None,
        opened: bool = False,
    ) -> None:
        plain = None if sign < 0 or opened else self._square_part(scalars)
        for factors, root in (*([plain] if plain else ()), *self._weights(sign, scalars)):
            family = Family(factors, middle, traced, half.shape[0], self._outer)
            scalar = Poly(self.ring, SCALAR, {(root, ""): 1})
            self.families.setdefault(family, {})[half * scalar if root else half] = None

    def _weights(self, sign: Coefficient, scalars: str) -> Iterator[tuple[tuple[Lemma, ...], str]]:
        """Ways to read the scalars as a term of a nonnegative sum, times `_square_part`."""
        for pattern in self._scalar_patterns:
            rest = divide(scalars, pattern.scalars)
            if rest is None or sign * pattern.coefficient < 0:
                continue
            if (pattern.scalars or not pattern.whole_only) and (part := self._square_part(rest)):
                yield (*part[0], pattern.middle), part[1]

    def _square_part(self, scalars: str) -> tuple[tuple[Lemma, ...], str] | None:
        """The scalars as nonnegative factors times a square."""
        odd, root = "", ""
        for char, power in Counter(scalars).items():
            root += char * (power // 2)
            if power % 2:
                # 1/s is s times a square: so s and 1/s fall in one family.
                inverse = self.known.inverses.get(char)
                direct = inverse and self.reduced and char_of(inverse.matrix)
                odd, root = (odd + direct, root + char) if direct else (odd + char, root)
        factors = scalar_signs(self.known, odd)
        return None if factors is None else (factors, "".join(sorted(root)))

    def read_leftovers(self) -> None:
        """What a sum in the middle subtracts, and the goal does not, other squares must add back."""
        for (factors, middle, *_), halves in list(self.families.items()):
            sums = [lemma for lemma in (*factors, middle) if lemma and len(lemma.poly.terms) > 1]
            for half in list(halves) if sums else ():
                square = congruence(middle, half, *factors).poly
                if square.shape == self.goal.shape:
                    extra = {m: -c for m, c in square.terms.items() if m not in self.goal.terms}
                    self.read(Poly(self.ring, square.shape, extra))

    def enrich(self, *polys: Poly) -> None:
        """Adds the halves that cancellation may have hidden: the ends of all terms."""
        ring, side = self.ring, self.goal.side
        ends = {ring.identity(side): None}
        for poly in polys:
            self.read(poly, any_sign=True)
            for _, word in poly.terms:
                for length in range(1, len(word) + 1):
                    ends[ring.word(word[-length:])] = None
        short = sorted(ends, key=lambda end: len(word_of(end)))[:MAX_EXTRA_HALVES]
        for family, halves in self.families.items():
            inverted = family.middle and ring.letters.get(char_of(family.middle.poly))
            rows = family.rows
            for end in short if family.traced is None else ():
                if end.shape[0] == rows:
                    is_inverse = inverted and inverted.kind == "pinv"
                    halves[inverted.argument @ end if is_inverse else end] = None  # type: ignore[union-attr]
                elif family.middle:
                    blocks = self.known.ideal.embeddings(rows)
                    halves.update({e @ end: None for e in blocks if e.shape[1] == end.shape[0]})

    def expand_inverses(self) -> None:
        """`W' M^+ W` is also `(M^+ W)' M (M^+ W)`, and so a sum of the squares that make up `M`."""
        ring = self.ring
        for char in self.goal.letters:
            letter = ring.letters[char]
            for (scalars, word), coefficient in (
                self.goal.terms.items() if letter.kind == "pinv" else ()
            ):
                if word.count(char) == 1 and word == self.known.mirror(word):
                    half = ring.word(word[len(word) // 2 :])
                    weight = Poly(ring, SCALAR, {(scalars, ""): coefficient})
                    self.read(half.T @ letter.argument @ half * weight, any_sign=True)

    def widen(self) -> None:
        """Adds every known middle for the halves found so far, and products of scalar hypotheses."""
        found = {h: f for f, halves in self.families.items() for h in halves if f.traced is None}
        found.setdefault(self.ring.identity(self.goal.side), Family((), None, None, self.goal.side))
        for half, family in list(found.items())[:MAX_EXTRA_HALVES]:
            for middle, w in middles_for(self.known, half):
                self.families.setdefault(family._replace(middle=middle, rows=w.shape[0]), {})[w] = (
                    None
                )
        if self.goal.shape == SCALAR:
            scalars = [lemma for lemma in self.known.hypotheses if lemma.poly.is_scalar][-8:]
            for count in (1, 2):
                for factors in combinations_with_replacement(scalars, count):
                    family = self.families.setdefault(Family(factors, None, None, ONE), {})
                    family[self.ring.identity(ONE)] = None
