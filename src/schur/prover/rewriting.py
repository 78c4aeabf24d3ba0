"""Noncommutative Gröbner completion, run lazily, with every rewrite recorded for the kernel.

Words are ordered by length and then by letter, later letters being greater; scalars break ties.
An *elimination* replaces one letter whatever the order. The rules are closed under transposition.
"""

from __future__ import annotations

from bisect import insort
from collections import deque
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Self

from schur.kernel.ring import Coefficient, Monomial, Poly, Ring, Terms, accumulate, commute, word_of
from schur.prover.budget import Budget
from schur.prover.lemma import Lemma, Rewrite, Rewritten, by
from schur.prover.linear import ratio
from schur.tree import SCALAR, Shape

LETTERS_PER_STEP = 32
Eliminable = Callable[[str], bool]


@dataclass(frozen=True, slots=True, eq=False)
class Rule:
    """`lemma` says that `lead` less `tail` is zero."""

    lead: Monomial
    tail: tuple[tuple[str, str, Coefficient], ...]
    lemma: Lemma
    eliminates: bool = False


Match = tuple[Rule, str, str, str]
"""A rule, with the scalars, the left word and the right word that it leaves over."""


def divide(scalars: str, divisor: str) -> str | None:
    for char in divisor:
        if char not in scalars:
            return None
        scalars = scalars.replace(char, "", 1)
    return scalars


def _surplus(scalars: str, other: str) -> str:
    """What `scalars` has beyond `other`."""
    for char in other:
        scalars = scalars.replace(char, "", 1)
    return scalars


def make_rule(lemma: Lemma, lead: Monomial, eliminates: bool = False) -> Rule:
    tail = tuple((s, w, -c) for (s, w), c in lemma.poly.terms.items() if (s, w) != lead)
    return Rule(lead, tail, lemma, eliminates)


class Rewriter:
    def __init__(self, ring: Ring, budget: Budget) -> None:
        self.ring, self.budget = ring, budget
        self.rules: dict[Monomial, Rule] = {}
        self.version = 0
        self._by_word: dict[str, tuple[Rule, ...]] = {}
        self._by_scalar: dict[str, tuple[Rule, ...]] = {}
        self._lengths: list[int] = []
        self._queue: deque[tuple[Lemma, Eliminable | None]] = deque()
        self._paired: list[Rule] = []
        self._unpaired: list[Rule] = []
        self._pairs: list[tuple[int, int, Match, Match]] = []
        self._matches: dict[Monomial, Match | None] = {}
        self._weights: dict[str, int] = {"": 0}
        self._pair_count = 0

    def fork(self) -> Self:
        """A copy in which to suppose more."""
        twin = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | list | set | deque):
                setattr(twin, name, value.copy())
        return twin

    def add(self, equation: Lemma, eliminable: Eliminable | None = None) -> None:
        """Queues an equation. If a letter stands alone in it and is `eliminable`, it will go."""
        if equation.poly.terms:
            self._queue.append((equation, eliminable))

    def reduce(self, poly: Poly) -> tuple[Poly, Lemma]:
        """A normal form of `poly`, and the equation `poly - normal = 0`."""
        self.meet(poly)
        self.settle()
        rewrites: list[Rewrite] = []
        normal = self._reduce(poly.terms, poly.shape, rewrites)
        while self._queue and normal:
            self.settle()
            normal = self._reduce(normal, poly.shape, rewrites)
        result = Poly(self.ring, poly.shape, normal)
        return result, Rewritten(poly - result, rewrites)

    def settle(self) -> None:
        while self._queue:
            equation, eliminable = self._queue[0]
            self.meet(equation.poly)
            self._absorb(
                equation.poly.terms, equation.poly.shape, [(-1, "", "", equation, "")], eliminable
            )
            self._queue.popleft()

    def complete(self, steps: int) -> Iterator[None]:
        """Resolves critical pairs for about that many steps; yields after each new rule."""
        end = self.budget.spent + steps
        while self.budget.spent < end:
            self.settle()
            self._pair_new_rules()
            if not self._pairs:
                return
            *_, first, second = heappop(self._pairs)
            if self._is_live(first[0]) and self._is_live(second[0]):
                version = self.version
                self._resolve(first, second)
                if self.version != version:
                    yield

    # What subclasses add: the meaning of letters.

    def meet(self, poly: Poly) -> None:
        """Called on each polynomial that comes from outside."""

    def _fallback(self, word: str, shape: Shape) -> Match | None:
        """A rewrite for a word that no rule matches."""

    def _decompose(self, equation: Lemma) -> list[Lemma] | None:
        """Smaller equations to take in place of a reduced one."""

    def _installed(self, rule: Rule) -> None:
        pass

    # Reduction

    def key(self, monomial: Monomial) -> tuple[int, str, int, str]:
        scalars, word = monomial
        weight = self._weights.get(scalars)
        if weight is None:
            weight = self._weights[scalars] = sum(map(self._weight, scalars))
        return len(word), word, weight, scalars

    def _weight(self, char: str) -> int:
        letter = self.ring.letters[char]
        return len(word_of(letter.argument)) + 1 if letter.kind == "trace" else 1

    def _match(self, scalars: str, word: str) -> Match | None:
        for char in (*scalars, ""):
            for rule in self._by_scalar.get(char, ()):
                if (rest := divide(scalars, rule.lead[0])) is not None:
                    return rule, rest, word, ""
        by_word = self._by_word
        for length in self._lengths:
            for start in range(len(word) - length + 1):
                for rule in by_word.get(word[start : start + length], ()):
                    if (rest := divide(scalars, rule.lead[0])) is not None:
                        return rule, rest, word[:start], word[start + length :]
        return None

    def _reduce(self, terms: Terms, shape: Shape, rewrites: list[Rewrite]) -> Terms:
        key, concat, matches = self.key, self.ring.concat, self._matches
        pending = dict(terms)
        normal: Terms = {}
        order = sorted(map(key, pending))
        self.budget.spend(len(order) + 1)
        while order:
            _, word, _, scalars = order.pop()
            monomial = (scalars, word)
            coefficient = pending.pop(monomial)
            if not coefficient:
                continue
            if monomial not in matches:
                matches[monomial] = self._match(scalars, word)
            match = matches[monomial] or self._fallback(word, shape)
            if match is None:
                accumulate(normal, monomial, coefficient)
                continue
            rule, rest, left, right = match
            if not rule.lead[0]:
                rest = scalars
            rewrites.append((coefficient, rest, left, rule.lemma, right))
            self.budget.spend(len(rule.tail) + 1 + len(word) // LETTERS_PER_STEP)
            for tail_scalars, tail_word, factor in rule.tail:
                joined = concat(left, tail_word)
                if joined is None or (joined := concat(joined, right)) is None:
                    continue
                new = (commute(rest, tail_scalars), joined)
                if new in pending:
                    pending[new] += coefficient * factor
                else:
                    pending[new] = coefficient * factor
                    insort(order, key(new))
        return normal

    # New rules

    def _absorb(
        self, terms: Terms, shape: Shape, rewrites: list[Rewrite], eliminable: Eliminable | None
    ) -> None:
        """Makes a rule of `terms`, which is minus the sum of `rewrites`."""
        normal = self._reduce(terms, shape, rewrites)
        if not normal:
            return
        lead = max(normal, key=self.key)
        alone = self._alone(normal, eliminable) if eliminable else None
        lead = alone or lead
        scale = normal[lead]
        poly = Poly(self.ring, shape, {m: ratio(c, scale) for m, c in normal.items()})
        lemma = Rewritten(poly, [(ratio(-r[0], scale), *r[1:]) for r in rewrites])
        if (parts := self._decompose(lemma)) is not None:
            for part in parts:
                self.add(part, eliminable)
        elif not lead[1] and shape != SCALAR:
            self.add(by("identity_multiple", lemma))
        elif alone:
            self.eliminate(lemma, "".join(alone))
        else:
            self._install(make_rule(lemma, lead))
            if not poly.is_scalar:
                self.add(lemma.T)

    def _alone(self, terms: Terms, eliminable: Eliminable) -> Monomial | None:
        text = "".join(scalars + word for scalars, word in terms)
        lone = [m for m in terms if len(char := "".join(m)) == 1 and eliminable(char)]
        lone = [
            m for m in lone if sum(map(text.count, {m[0] + m[1], self.ring.flip(m[1])} - {""})) == 1
        ]
        words = any(word for _, word in terms)
        return max((m for m in lone if m[1] or not words), key=self.key, default=None)

    def orient(self, equation: Lemma, lead: Monomial) -> None:
        """Replaces `lead` whatever the order. It has coefficient 1, and the rest is free of it."""
        self._install(make_rule(equation, lead, eliminates=True))

    def eliminate(self, equation: Lemma, char: str) -> None:
        """`equation` is the letter less a polynomial without it."""
        flipped = self.ring.flip(char)
        central = self.ring.letters[char].central
        self.orient(equation, (char, "") if central else ("", char))
        if flipped != char:
            self.orient(equation.T, ("", flipped))
        elif not central:
            self.add(equation.T)

    def _install(self, rule: Rule) -> None:
        scalars, word = rule.lead
        char = scalars + word
        self.budget.charge(len(self.rules) // 8)
        for other in list(self.rules.values()):
            if other.eliminates:
                continue
            if (word in other.lead[1] and divide(other.lead[0], scalars) is not None) or (
                rule.eliminates and any(char in s or char in w for s, w, _ in other.tail)
            ):
                self._remove(other)
                self.add(other.lemma)
        self.rules[rule.lead] = rule
        index, key = (self._by_word, word) if word else (self._by_scalar, scalars[-1:])
        index[key] = (*index.get(key, ()), rule)
        if word and len(word) not in self._lengths:
            insort(self._lengths, len(word))
        if not rule.eliminates:
            self._unpaired.append(rule)
        self._matches.clear()
        self.version += 1
        self._installed(rule)

    def _remove(self, rule: Rule) -> None:
        scalars, word = rule.lead
        del self.rules[rule.lead]
        index, key = (self._by_word, word) if word else (self._by_scalar, scalars[-1:])
        index[key] = tuple(other for other in index[key] if other is not rule)

    def _is_live(self, rule: Rule) -> bool:
        return self.rules.get(rule.lead) is rule

    # Critical pairs

    def _pair_new_rules(self) -> None:
        if not self._unpaired:
            return
        self._paired = [rule for rule in self._paired if self._is_live(rule)]
        for rule in filter(self._is_live, self._unpaired):
            self.budget.charge(len(self._paired) // 4)
            self._push_overlaps(rule, rule)
            for other in self._paired:
                self._push_overlaps(rule, other)
                self._push_overlaps(other, rule)
                if rule.lead[0] or other.lead[0]:
                    self._push_inclusion(*sorted((rule, other), key=lambda r: -len(r.lead[1])))
            self._paired.append(rule)
        self._unpaired = []

    def _push_overlaps(self, first: Rule, second: Rule) -> None:
        """Where the end of one leading word is the start of the other."""
        a, b = first.lead[1], second.lead[1]
        start = a.find(b[0], 1) if b else -1
        while start > 0:
            shared = len(a) - start
            if shared < len(b) and b.startswith(a[start:]):
                self._push(first, "", b[shared:], second, a[:start], "")
            start = a.find(b[0], start + 1)

    def _push_inclusion(self, outer: Rule, inner: Rule) -> None:
        """Where one leading word is inside the other, but the scalars keep it from applying."""
        a, b = outer.lead[1], inner.lead[1]
        if not b:
            if any(char in outer.lead[0] for char in inner.lead[0]):
                self._push(outer, "", "", inner, a, "")
        elif (start := a.find(b)) >= 0:
            self._push(outer, "", "", inner, a[:start], a[start + len(b) :])

    def _push(self, first: Rule, l1: str, r1: str, second: Rule, l2: str, r2: str) -> None:
        extra, other_extra = (
            _surplus(second.lead[0], first.lead[0]),
            _surplus(first.lead[0], second.lead[0]),
        )
        degree = len(l1) + len(first.lead[1]) + len(r1) + len(first.lead[0]) + len(extra)
        cost = 3 * degree + len(first.tail) + len(second.tail)
        self._pair_count += 1
        pair = (cost, self._pair_count, (first, extra, l1, r1), (second, other_extra, l2, r2))
        heappush(self._pairs, pair)

    def _resolve(self, first: Match, second: Match) -> None:
        concat = self.ring.concat
        terms: Terms = {}
        rewrites: list[Rewrite] = []
        for sign, (rule, scalars, left, right) in ((1, first), (-1, second)):
            rewrites.append((sign, scalars, left, rule.lemma, right))
            for tail_scalars, word, coefficient in rule.tail:
                joined = concat(left, word)
                if joined is not None and (joined := concat(joined, right)) is not None:
                    accumulate(terms, (commute(scalars, tail_scalars), joined), sign * coefficient)
        shape = self.ring.word(first[2] + first[0].lead[1] + first[3]).shape
        self._absorb(terms, shape, rewrites, None)
