"""The rewriter, taught what blocks, 1 x 1 words and traces mean.

A letter whose size is split into blocks is replaced by named pieces, so that the rules are about
the pieces. A 1 x 1 word becomes a commuting letter. A rule that applies inside a trace gives an
equation between traces.
"""

from __future__ import annotations

from itertools import pairwise, product

from schur.kernel.ring import Poly, Ring, word_of
from schur.kernel.rules import MAX_LEIBNIZ_SIZE
from schur.prover.budget import Budget
from schur.prover.lemma import Lemma, by, combine, negate
from schur.prover.rewriting import Match, Rewriter, Rule, make_rule
from schur.tree import ONE, SCALAR, Shape, Size


def divided(poly: Poly, char: str) -> Poly:
    """The terms that have this commuting letter, with it taken out once."""
    terms = {(s.replace(char, "", 1), w): c for (s, w), c in poly.terms.items() if char in s}
    return Poly(poly.ring, poly.shape, terms)


def char_of(poly: Poly) -> str:
    """The letter that a polynomial consists of, or ""."""
    if len(poly.terms) != 1:
        return ""
    (monomial, coefficient), *_ = poly.terms.items()
    text = "".join(monomial)
    is_letter = coefficient == 1 and len(text) == 1 and (monomial[1] or poly.shape == SCALAR)
    return text if is_letter else ""


class Ideal(Rewriter):
    def __init__(self, ring: Ring, budget: Budget) -> None:
        super().__init__(ring, budget)
        self.met: dict[str, None] = {}
        self.partitions: dict[Size, tuple[Size, ...]] = {}
        self.traces: list[str] = []
        """The words of the traces that are not 1 x 1 words."""
        self.symmetric: dict[int, str] = {}
        """A translation from the transpose of each letter that a rule makes symmetric."""
        self.skew: list[str] = []
        """The letters that a rule turns into minus their transposes."""
        self._completeness: dict[Size, Rule] = {}
        self._narrow: set[str] = set()

    def meet(self, poly: Poly) -> None:
        for char in poly.letters:
            if char not in self.met:
                self._meet_letter(char)

    def _meet_letter(self, char: str) -> None:
        ring, letter = self.ring, self.ring.letters[char]
        self.met[char] = self.met[ring.flip(char)] = None
        if not letter.central:
            self._narrow.update(
                c for c in (char, ring.flip(char)) if ring.letters[c].shape[0] == ONE
            )
        if letter.kind == "embedding":
            before, width, after = letter.argument
            if not self.cut(before.plus(width).plus(after), before, before.plus(width)):
                self._relate_crossing([size for size in letter.argument if size != Size()])
        if letter.kind != "trace":
            self._split(char)
        elif letter.argument.shape == SCALAR:
            self.add(by("one_by_one", letter.argument))
        else:
            self.meet(letter.argument)
            self.traces.append(word_of(letter.argument))
            for rule in list(self.rules.values()):
                self._rewrite_in_trace(self.traces[-1], rule)

    # Blocks

    def cut(self, size: Size, *places: Size) -> bool:
        """Splits `size` at these places too. False if they cross the cuts that it has."""
        if not size.dims and size.constant <= MAX_LEIBNIZ_SIZE:
            places = tuple(Size((), place) for place in range(size.constant))
        cuts, reached = {Size(), size, *places}, Size()
        for part in self.partitions.get(size, ()):
            cuts.add(reached := reached.plus(part))
        ordered = sorted(cuts, key=lambda cut: (len(cut.dims), cut.constant, cut.dims))
        gaps = [after.minus(before) for before, after in pairwise(ordered)]
        parts = tuple(gap for gap in gaps if gap)
        if len(parts) < max(len(gaps), 2) or parts == self.partitions.get(size):
            return len(parts) == len(gaps)
        self.partitions[size] = parts
        whole = negate(by("blocks", *map(self.ring.identity, parts)))
        self._completeness[size] = make_rule(whole, ("", ""))
        for char in list(self.met):
            self._split(char)
        for embedding in self.ring.partition(parts):
            self.meet(embedding)
        return True

    def _relate_crossing(self, parts: list[Size]) -> None:
        """A second partition of one size stays unsplit: equations tie it to the first."""
        others = self.ring.partition(parts)
        self.add(by("blocks", *map(self.ring.identity, parts)))
        first = self._completeness[others[0].shape[0]].lemma
        for left, right in product(others, repeat=2):
            self.add(combine((left.T, first, right)))

    def embeddings(self, size: Size) -> list[Poly]:
        return self.ring.partition(self.partitions.get(size, (size,)))

    def _split(self, char: str) -> None:
        ring, letter = self.ring, self.ring.letters[char]
        if letter.kind == "embedding":
            self._split_embedding(ring.flip(char) if letter.flipped else char)
            return
        rows, columns = letter.shape
        if (rows not in self.partitions and columns not in self.partitions) or self._is_gone(char):
            return
        whole, lefts, rights = ring.letter(char), self.embeddings(rows), self.embeddings(columns)
        parts: list[tuple[Poly | int, Lemma, Poly | int]] = [
            (-left, by("definition", left.T @ whole @ right), right.T)
            for left in lefts
            for right in rights
        ]
        if rows in self.partitions:
            spread = ring.total((columns, columns), (right @ right.T for right in rights))
            parts.append((1, self._completeness[rows].lemma, whole @ spread))
        if columns in self.partitions:
            parts.append((whole, self._completeness[columns].lemma, 1))
        equation = combine(*parts)
        self.eliminate(equation, char)
        self.meet(equation.poly)

    def _split_embedding(self, char: str) -> None:
        """A block that spans several parts of the whole is split where they are."""
        before, width, after = self.ring.letters[char].argument
        reached, places = Size(), []
        for part in self.partitions.get(before.plus(width).plus(after), ()):
            inside = (reached := reached.plus(part)).minus(before)
            if inside and inside not in (Size(), width) and width.minus(inside):
                places.append(inside)
        if places:
            self.cut(width, *places)
        if width in self.partitions and not self._is_gone(char):
            equation = combine((self.ring.letter(char), self._completeness[width].lemma, 1))
            self.eliminate(equation, char)
            self.meet(equation.poly)

    def _is_gone(self, char: str) -> bool:
        rule = self.rules.get(("", char))
        return bool(rule and rule.eliminates)

    def _decompose(self, equation: Lemma) -> list[Lemma] | None:
        rows, columns = equation.poly.shape
        if rows not in self.partitions and columns not in self.partitions:
            return None
        lefts, rights = self.embeddings(rows), self.embeddings(columns)
        return [combine((left.T, equation, right)) for left in lefts for right in rights]

    # Scalars and traces

    def _fallback(self, word: str, shape: Shape) -> Match | None:
        if not word:
            rule = self._completeness.get(shape[0])
            return (rule, "", "", "") if rule else None
        if self._narrow.isdisjoint(word):
            return None
        start = -1
        for end, char in enumerate(word):
            if char in self._narrow:
                start = end
            if start >= 0 and self.ring.letters[char].shape[1] == ONE:
                closed = word[start : end + 1]
                equation = by("one_by_one", self.ring.word(closed))
                self.met.update(dict.fromkeys(equation.poly.letters))
                self._install(make_rule(equation, ("", closed)))
                self.add(equation.T)
                return self.rules["", closed], "", word[:start], word[end + 1 :]
        return None

    def _installed(self, rule: Rule) -> None:
        scalars, lead = rule.lead
        if len(lead) == 1 and not scalars and rule.tail == (("", self.ring.flip(lead), 1),):
            self.symmetric[ord(lead)] = self.ring.flip(lead)
        if len(lead) == 1 and not scalars and rule.tail == (("", self.ring.flip(lead), -1),):
            self.skew.append(lead)
        for word in list(self.traces):
            self._rewrite_in_trace(word, rule)

    def _rewrite_in_trace(self, word: str, rule: Rule) -> None:
        lead = rule.lead[1]
        if not 0 < len(lead) <= len(word):
            return
        for cycle in (word, self.ring.flip(word)):
            start = (cycle + cycle).find(lead)
            if start >= 0:
                rest = (cycle + cycle)[start + len(lead) : start + len(word)]
                self.add_trace(rule, self.ring.word(rest, rule.lemma.poly.shape[1]))
                return

    def add_trace(self, rule: Rule, right: Poly) -> None:
        self.add(by("trace_of_zero", combine((1, rule.lemma, right))))
