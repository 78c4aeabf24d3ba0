"""Reads off the terms of a goal which squares `c W' P W` could add up to it.

A term that is its own transpose is on the diagonal of some square, and its right half is a
candidate for a term of `W`. A trace is read in the same way, round its cycle.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement, permutations
from typing import NamedTuple

from schur.kernel.ring import Coefficient, Poly, word_of
from schur.prover.ideal import char_of
from schur.prover.knowledge import Knowledge
from schur.prover.lemma import Lemma, congruence
from schur.prover.middles import letter_psd, middles_for, odd_and_root, scalar_signs
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR, Size

MAX_EXTRA_HALVES = 14
MAX_SCALAR_HYPOTHESES = 8


class Family(NamedTuple):
    """The squares `c W' P W` that share `c` and `P`, for `W` of one shape.

    If `traced`, they are `c tr(Q W' P W)`, with `outer` as `Q`.
    """

    factors: tuple[Lemma, ...]
    middle: Lemma | None
    shape: tuple[Size, Size]
    traced: bool = False
    outer: Lemma | None = None


Families = dict[Family, dict[Poly, None]]


class _Term(NamedTuple):
    """What is being read. A `sign` of 0 passes for either."""

    sign: Coefficient
    scalars: str
    word: str
    side: Size
    traced: bool = False
    outer: Lemma | None = None


class _Pattern(NamedTuple):
    """One term on the diagonal of a known semidefinite sum, and the block where it stands."""

    middle: Lemma
    sign: Coefficient
    scalars: str
    block: Poly
    whole_only: bool


class Halves:
    def __init__(self, known: Knowledge, goal: Poly, reduced: bool) -> None:
        """If `reduced`, the squares need equal the goal only modulo the rules."""
        self.known, self.ring, self.goal, self.reduced = known, known.ring, goal, reduced
        self.families: Families = {}
        known.ideal.settle()
        self._in_play = {*goal.letters, *"".join(map(self._closed_word, goal.letters))}
        self._patterns: dict[str, list[_Pattern]] = {}
        self._scalar_patterns: list[_Pattern] = []
        for lemma in list(known.hypotheses):
            normal = known.ideal.reduce(lemma.poly)[0] if reduced else lemma.poly
            for form in dict.fromkeys((lemma.poly, normal)):
                self._index(lemma, form, whole_only=False)
        if reduced:
            self._in_play.update(known.ideal.reduce(goal)[0].letters)
            for lemma in known.derived:
                self._index(lemma, lemma.poly, whole_only=True)

    def _plain(self, word: str) -> str:
        return word.translate(self.known.ideal.symmetric)

    def _closed_word(self, char: str) -> str:
        letter = self.ring.letters[char]
        return self._plain(word_of(letter.argument)) if letter.kind == "trace" else ""

    def _index(self, lemma: Lemma, form: Poly, whole_only: bool) -> None:
        ring = self.ring
        if char_of(form) and form == lemma.poly:
            return
        for (scalars, word), coefficient in form.terms.items():
            block = ring.identity(form.side)
            if len(word) > 1 and word[0] in ring.embeddings and word[-1] in ring.embeddings:
                if word[0] != ring.flip(word[-1]):
                    continue
                block, word = ring.letter(word[0]), word[1:-1]
            pattern = _Pattern(lemma, coefficient, scalars, block, whole_only)
            if lemma.poly.is_scalar:
                self._scalar_patterns.append(pattern)
            else:
                self._patterns.setdefault(self._plain(word), []).append(pattern)

    def _add(self, family: Family, half: Poly) -> None:
        self.families.setdefault(family._replace(shape=half.shape), {})[half] = None

    # Reading terms

    def read(self, poly: Poly, any_sign: bool = False) -> None:
        for (scalars, word), coefficient in poly.terms.items():
            term = _Term(0 if any_sign else coefficient, scalars, self._plain(word), poly.side)
            self._read_word(term)
            for char in dict.fromkeys(scalars) if poly.shape == SCALAR and not word else ():
                letter = self.ring.letters[char]
                rest = term._replace(scalars=scalars.replace(char, "", 1), traced=True)
                if letter.kind == "trace" and letter.argument.shape != SCALAR:
                    self._read_cycle(rest, self._closed_word(char))
                elif letter.kind == "dimension":
                    self._read_word(rest._replace(side=Size((letter.argument,))))

    def read_equations(self) -> None:
        """The rules may have rewritten the very term of an equation that is a square."""
        for equation in self.known.other_equations() if self.reduced else ():
            blocks = self.known.ideal.embeddings(equation.poly.shape[0])
            is_square = equation.poly.shape[0] == equation.poly.shape[1]
            for poly in (e.T @ equation.poly @ e for e in blocks if is_square):
                if poly.shape == self.goal.shape and poly.terms.keys() & self.goal.terms:
                    self.read(poly, any_sign=True)

    def read_literal_sizes(self) -> None:
        """The trace of the identity of a literal size is a number, which hides that it is one."""
        sides = {family.shape[1] for family in self.families if family.traced}
        for side in sorted(side for side in sides if not side.dims):
            for scalars, word in self.goal.terms:
                if not word:
                    self._read_word(_Term(0, scalars, word, side, traced=True))

    def _read_cycle(self, term: _Term, cycle: str) -> None:
        """Opposite the middle there may be a second semidefinite letter."""
        for start in range(len(cycle)):
            word = cycle[start:] + cycle[:start]
            turned = term._replace(word=word, side=self.ring.letters[word[0]].shape[0])
            self._read_word(turned)
            inner = word[1:]
            is_square = inner and self.known.mirror(inner) == inner
            if is_square and (outer := letter_psd(self.known, word[0])):
                outer, end = self._through_inverse(outer, self.ring.identity(turned.side))
                inner = word_of(end) + inner + word_of(end)
                self._read_word(turned._replace(word=inner, outer=outer))

    def _read_word(self, term: _Term) -> None:
        """Peels matching letters off both ends, and tries what is left as a middle."""
        word = term.word
        for depth in range(len(word) // 2 + 1):
            inner = word[depth : len(word) - depth]
            half = self.ring.word(word[len(word) - depth :], term.side)
            if not inner:
                opened = half.shape[0] == ONE and self._read_scalars(term, depth)
                self._offer(term, None, half, opened)
            if self.reduced and self._is_projector(inner):
                self._offer(term, None, self.ring.word(inner) @ half)
            may_weigh = len(inner) == 1 and (term.sign >= 0 or self._scalar_patterns)
            if may_weigh and (middle := letter_psd(self.known, inner)):
                self._offer(term, *self._through_inverse(middle, half))
            for pattern in self._patterns.get(inner, ()):
                rest = divide(term.scalars, pattern.scalars)
                fits = rest is not None and pattern.block.shape[1] == half.shape[0]
                if fits and self._may_use(pattern, w := pattern.block @ half):
                    left = term._replace(sign=term.sign * pattern.sign, scalars=rest or "")
                    self._offer(left, pattern.middle, w)
            if inner[:1] != self.known.mirror(inner[-1:]):
                return

    def _is_projector(self, word: str) -> bool:
        """`M M^+` or `M^+ M`, which is its own square."""
        pairs = permutations(word) if len(word) == 2 else ()
        letters = ((self.ring.letters[x], self.ring.letter(m)) for x, m in pairs)
        return any(x.kind == "pinv" and x.argument == m for x, m in letters)

    def _read_scalars(self, term: _Term, depth: int) -> bool:
        """Where the middle is 1 wide, a 1 x 1 word among the scalars may stand in it.

        Returns whether the one trace there is better read as a square than as a weight.
        """
        letters, word = self.ring.letters, term.word
        traces = [char for char in dict.fromkeys(term.scalars) if letters[char].kind == "trace"]
        narrow = [char for char in traces if letters[char].argument.shape == SCALAR]
        for char in narrow:
            opened = word[:depth] + self._closed_word(char) + word[depth:]
            self._read_word(term._replace(scalars=term.scalars.replace(char, "", 1), word=opened))
        odd = [char for char in traces if term.scalars.count(char) % 2]
        closed = (
            self._closed_word(odd[0]) if len(odd) == 1 and (odd[0] in narrow or not word) else ""
        )
        return len(closed) > 1 and closed == self.known.mirror(closed)

    def _may_use(self, pattern: _Pattern, w: Poly) -> bool:
        if not pattern.whole_only:
            return True
        words = {word for _, word in self.goal.terms}
        return all(word in words for _, word in (w.T @ pattern.middle.poly @ w).terms)

    def _through_inverse(self, middle: Lemma, half: Poly) -> tuple[Lemma, Poly]:
        """`W' M^-1 W` is a square in `M` too. Where both occur, one family has the cross terms."""
        inverse = self.known.inverses.get(char_of(middle.poly)) if self.reduced else None
        char = char_of(inverse.matrix) if inverse else ""
        direct = char in self._in_play and letter_psd(self.known, char)
        return (direct, middle.poly @ half) if direct else (middle, half)

    def _offer(self, term: _Term, middle: Lemma | None, half: Poly, opened: bool = False) -> None:
        """Reads the scalars as a square times nonnegative factors, of which one may be a sum."""
        self.known.budget.spend(1 + len(self._scalar_patterns) // 2)
        readings = [((), term.scalars)] if term.sign >= 0 and not opened else []
        for sums, scalars in (*readings, *self._sums_among(term, half)):
            odd, root = odd_and_root(scalars)
            for char in odd if self.reduced else ():
                # 1/s is s times a square: so s and 1/s fall in one family.
                if char in self.known.inverses and (s := char_of(self.known.inverses[char].matrix)):
                    odd, root = odd.replace(char, s), root + char
            if (factors := scalar_signs(self.known, odd)) is not None:
                family = Family((*factors, *sums), middle, half.shape, term.traced, term.outer)
                self._add(family, half * self.ring.scalar("".join(sorted(root))))

    def _sums_among(self, term: _Term, half: Poly) -> Iterator[tuple[tuple[Lemma, ...], str]]:
        for pattern in self._scalar_patterns:
            rest = divide(term.scalars, pattern.scalars)
            in_play = not self._in_play.isdisjoint(pattern.middle.poly.letters)
            is_relevant = in_play or (half.is_scalar and not pattern.whole_only)
            if is_relevant and rest is not None and term.sign * pattern.sign >= 0:
                yield (pattern.middle,), rest

    # More halves, for when those do not suffice

    def read_leftovers(self) -> None:
        """What a sum in the middle has, and the goal has not, other squares must cancel."""
        for family, halves in list(self.families.items()):
            has_sum = any(p and len(p.poly.terms) > 1 for p in (*family.factors, family.middle))
            for half in list(halves) if has_sum and not family.traced else ():
                square = congruence(family.middle, half, *family.factors).poly
                extra = {m: -c for m, c in square.terms.items() if m not in self.goal.terms}
                self.read(Poly(self.ring, square.shape, extra))

    def expand_inverses(self) -> None:
        """`W' M^+ W` is also `(M^+ W)' M (M^+ W)`, and so a sum of the squares that make up `M`."""
        ring, polys = self.ring, [self.goal]
        for poly in polys:
            for scalars, word in poly.terms:
                is_square = len(word) % 2 and word == self.known.mirror(word)
                middle = word[len(word) // 2] if is_square else ""
                if middle and ring.letters[middle].kind == "pinv" and len(polys) < MAX_EXTRA_HALVES:
                    half = ring.word(word[len(word) // 2 :])
                    weight = ring.scalar(scalars)
                    polys.append(half.T @ ring.letters[middle].argument @ half * weight)
        for poly in polys[1:]:
            self.read(poly, any_sign=True)

    def enrich(self, *polys: Poly) -> None:
        """Adds the halves that cancellation may have hidden: the ends of all terms."""
        ring, ends = self.ring, {"": None}
        for poly in polys:
            self.read(poly, any_sign=True)
            ends.update(
                {word[i:]: None for _, word in poly.terms for i in reversed(range(len(word)))}
            )
        short = [ring.word(end, self.goal.side) for end in sorted(ends, key=len)[:MAX_EXTRA_HALVES]]
        for family in [family for family in self.families if not family.traced]:
            rows = family.shape[0]
            letter = ring.letters.get(char_of(family.middle.poly)) if family.middle else None
            fronts = [letter.argument if letter and letter.kind == "pinv" else ring.identity(rows)]
            if family.middle and rows in self.known.ideal.partitions:
                fronts += self.known.ideal.embeddings(rows)
            for end in short:
                for front in fronts:
                    if front.shape[1] == end.shape[0]:
                        self._add(family, front @ end)

    def widen(self) -> None:
        """Adds every known middle for the halves and their ends, and products of scalar facts."""
        plain = Family((), None, self.goal.shape)
        found = {h: f for f, halves in self.families.items() for h in halves if not f.traced}
        found.setdefault(self.ring.identity(self.goal.side), plain)
        for word in [word_of(half) for half in found if len(half.terms) == 1]:
            if word[1:]:
                found.setdefault(self.ring.word(word[1:]), plain)
        for half, family in list(found.items())[:MAX_EXTRA_HALVES]:
            for middle, w in middles_for(self.known, half):
                self._add(family._replace(middle=middle), w)
        scalars = [lemma for lemma in self.known.hypotheses if lemma.poly.is_scalar]
        for count in (1, 2) if self.goal.shape == SCALAR else ():
            for factors in combinations_with_replacement(scalars[-MAX_SCALAR_HYPOTHESES:], count):
                self._add(plain._replace(factors=factors), self.ring.identity(ONE))
