"""Writes a polynomial compactly: known phrases replace their expansions, and factors come out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction

from schur.kernel.ring import Coefficient, Terms, accumulate, commute
from schur.proofs.code import total, unbracketed

MAX_FOLDED_TERMS = 200


def fold(terms: Terms, expansion: Terms, char: str, commutes: bool) -> Terms:
    """`terms`, with `char` in place of each multiple of a phrase's `expansion`."""
    while len(terms) <= MAX_FOLDED_TERMS and (
        folded := next(_replacements(terms, expansion, char, commutes), None)
    ):
        terms = folded
    return terms


def divide(terms: Terms, expansion: Terms, char: str) -> Terms:
    """Finds the powers of a scalar phrase, by solving it for a letter that it holds linearly."""
    ways = [terms]
    for (lead, _), coefficient in expansion.items():
        if len(lead) != 1 or sum(lead in scalars for scalars, _ in expansion) > 1:
            continue
        solved = {s: Fraction(-c) / coefficient for (s, _), c in expansion.items() if s != lead}
        solved[char] = 1 / Fraction(coefficient)
        way = dict(terms)
        while len(way) <= MAX_FOLDED_TERMS and (m := next((m for m in way if lead in m[0]), None)):
            multiple = way.pop(m)
            for scalars, c in solved.items():
                accumulate(way, (commute(m[0].replace(lead, "", 1), scalars), m[1]), multiple * c)
        ways.append(way)
    return min(ways, key=length)


def length(terms: Terms) -> int:
    return sum(len(scalars + word) + 1 for scalars, word in terms)


def _replacements(terms: Terms, expansion: Terms, char: str, commutes: bool) -> Iterator[Terms]:
    """`terms`, with one multiple of `expansion` that it contains written with `char`."""
    if len(expansion) > len(terms):
        return
    (lead_scalars, lead_word), lead = max(expansion.items(), key=lambda t: len("".join(t[0])))
    for (scalars, word), coefficient in terms.items():
        if lead_word not in word or Counter(lead_scalars) - Counter(scalars):
            continue
        others = "".join((Counter(scalars) - Counter(lead_scalars)).elements())
        ratio = Fraction(coefficient) / lead
        for at in (i for i in range(len(word) + 1) if word.startswith(lead_word, i)):
            left, right = word[:at], word[at + len(lead_word) :]
            part = {
                (commute(others, s), left + w + right): ratio * c for (s, w), c in expansion.items()
            }
            short = (commute(others, char), word) if commutes else (others, left + char + right)
            if part.items() <= terms.items():
                folded: Terms = {}
                for monomial, c in terms.items():
                    if monomial not in part:
                        accumulate(folded, monomial, c)
                    elif monomial == (scalars, word):
                        accumulate(folded, short, ratio)
                yield folded


def write(terms: Terms, spell: Callable[[str], str], identity: Callable[[str, str], str]) -> str:
    """`identity(before, after)` is the code of an empty product between two characters."""

    def product(coefficient: Coefficient, factors: list[str], empty: str) -> str:
        size = abs(Fraction(coefficient))
        number = (
            str(size) if size.denominator == 1 else f"number({size.numerator}, {size.denominator})"
        )
        factors = [*([number] if size != 1 else []), *factors, *([empty] if empty else [])]
        return "-" * (coefficient < 0) + (unbracketed("*".join(factors)) or "1")

    def add_up(rest: Terms, before: str, after: str) -> str:
        parts = []
        while rest:
            group, scalars, head, tail = _common_factor(rest)
            rest = {m: c for m, c in rest.items() if m not in group}
            sign = next(iter(group.values()))
            powers = Counter(scalars).items()
            outside = [spell(c) + (f"**{k}" if k > 1 else "") for c, k in powers]
            outside += map(spell, head)
            if len(group) == 1:
                parts.append(product(sign, outside, "" if head else identity(before, after)))
                continue
            sign = 1 if sign > 0 else -1
            inside: Terms = {
                (
                    "".join((Counter(s) - Counter(scalars)).elements()),
                    w[len(head) : len(w) - len(tail)],
                ): sign * c
                for (s, w), c in group.items()
            }
            inner = add_up(inside, head[-1:] or before, tail[:1] or after)
            parts.append(product(sign, [*outside, f"({inner})", *map(spell, tail)], ""))
        return total(sorted(parts, key=lambda part: part[0] == "-"))

    return add_up(terms, "", "")


def _common_factor(terms: Terms) -> tuple[Terms, str, str, str]:
    """The first term, with the most others that start or end as it does, and what they share."""
    (scalars, word), coefficient = next(iter(terms.items()))
    if word and len(terms) <= MAX_FOLDED_TERMS:
        starts = {m: c for m, c in terms.items() if m[1][:1] == word[0]}
        ends = {m: c for m, c in terms.items() if m[1][-1:] == word[-1]}
        group = max(starts, ends, key=len)
        head = _shared_start([w for _, w in group])
        tail = _shared_start([w[len(head) :][::-1] for _, w in group])[::-1]
        shared = Counter(scalars)
        for other, _ in group:
            shared &= Counter(other)
        # Brackets must save more than they cost.
        if (len(head) + len(tail) + shared.total()) * (len(group) - 1) > 1:
            return group, "".join(shared.elements()), head, tail
    return {(scalars, word): coefficient}, scalars, word, ""


def _shared_start(words: list[str]) -> str:
    first, last = min(words), max(words)
    return next((first[:i] for i, char in enumerate(first) if char != last[i]), first)
