"""Inequalities between a square and a product, by way of one that is linear in their factors.

`r^2 <= p q` holds if `q - 2 z r + z^2 p >= 0` for every `z`, as in the Cauchy-Schwarz inequality.
`4 p q <= s^2` holds if `0 <= p + q <= s`, as in Kantorovich's.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice, product
from math import isqrt
from typing import NamedTuple

from schur.kernel.ring import Coefficient, Poly
from schur.kernel.rules import psd
from schur.prover.commuting import factored, halved, long_division, product_of, without_divisors
from schur.prover.ideal import char_of, divided
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, congruence, shift
from schur.prover.lifting import prove_forms
from schur.prover.linear import ratio
from schur.prover.rewriting import Rewriter
from schur.tree import ONE, SCALAR

MAX_READINGS = 3
MAX_SHARINGS = 12
MAX_CONSTANT_FACTORS = 6
MAX_DIVISOR = 64


class _Reading(NamedTuple):
    """The goal is `p q + weight r^2`."""

    p: Poly
    q: Poly
    weight: Poly
    r: Poly


def by_discriminant(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if goal.shape != SCALAR or known.depth > 2:
        return None
    ring = known.ring
    for cleared, scale in without_divisors(known, ring.as_scalar(goal)):
        for p, q, weight, r in islice(_readings(cleared), MAX_READINGS):
            is_added = known.prove_psd(weight, QUICK)
            multiplier, r = _into_the_square(weight if is_added else -weight, r)
            if is_added:
                lemma = _above_product(known, -p * multiplier, q, r, effort)
            else:
                lemma = _below_product(known, p * multiplier, q, r, effort)
            inverse = lemma and known.invert(multiplier, NORMAL)
            if lemma and inverse and (sign := known.prove_psd(scale * inverse.letter, NORMAL)):
                total = congruence(lemma, ring.identity(ONE), sign)
                return known.conclude(goal, total)
    return None


def _into_the_square(weight: Poly, r: Poly) -> tuple[Poly, Poly]:
    """The simplest `c` for which `c weight r^2` is a square, and its root."""
    unit, factors = factored(weight)
    odd, root = halved(factors)
    rational = _rational_root(Fraction(unit))
    multiplier = product_of(r.ring, odd, 1 if rational else unit)
    return multiplier, r * multiplier * product_of(r.ring, root, rational or 1)


def _rational_root(number: Fraction) -> Coefficient | None:
    root = ratio(isqrt(abs(number.numerator)), isqrt(number.denominator))
    return root if root**2 == number else None


def _traces(poly: Poly) -> list[str]:
    return [c for c in poly.letters if poly.ring.letters[c].kind in ("trace", "dimension")]


def _readings(goal: Poly) -> Iterator[_Reading]:
    seen: set[Poly] = set()
    for read, char in product((_from_square, _from_product), _traces(goal)):
        reading = read(goal, char)
        if reading and seen.isdisjoint((reading.r, -reading.r)):
            seen.add(reading.r)
            yield reading


def _from_square(goal: Poly, char: str) -> _Reading | None:
    """A trace that occurs only in `r` has a multiple of `r` as its derivative."""
    ring, once = goal.ring, divided(goal, char)
    leading = divided(once, char)
    if not leading.terms or char in leading.letters:
        return None
    (r,) = (f for f in factored(once + leading * ring.letter(char))[1] if char in f.letters)
    weight, remainder = long_division(leading, divided(r, char) * divided(r, char), char)
    rest = goal - weight * r * r
    if remainder.terms or _traces(weight) or not rest.terms:
        return None
    traced = [f for f in factored(rest)[1] if _traces(f)]
    q = traced[-1] if traced[1:] else ring.number(1)
    return _Reading(long_division(rest, q, char)[0], q, weight, r)


def _from_product(goal: Poly, char: str) -> _Reading | None:
    """A trace that occurs only in `p` has a multiple of `q` as its coefficient."""
    ring, coefficient = goal.ring, divided(goal, char)
    traced = [f for f in factored(coefficient)[1] if _traces(f)]
    if char in coefficient.letters or not traced:
        return None
    q = product_of(ring, traced)
    p, remainder = long_division(goal, q, _traces(q)[0])
    unit, factors = factored(remainder)
    odd, root = halved(factors)
    if not root or any(map(_traces, odd)):
        return None
    return _Reading(p, q, product_of(ring, odd, unit), product_of(ring, root))


def _apart(known: Knowledge, p: Poly, q: Poly) -> tuple[Poly, Poly, Coefficient, list[Poly]]:
    """`p q` as the factors of each that have traces, made nonnegative, a rational and the rest."""
    ring = known.ring
    unit, factors = factored(p)
    p = product_of(ring, [f for f in factors if _traces(f)])
    (p, p_sign), (q, q_sign) = (_upright(known, side) for side in (p, q))
    others = [_upright(known, f) for f in factors if not _traces(f)]
    for sign in (p_sign, q_sign, *(sign for _, sign in others)):
        unit *= sign
    return p, q, unit, [f for f, _ in others]


def _upright(known: Knowledge, poly: Poly) -> tuple[Poly, int]:
    is_negative = not prove_forms(known, poly, QUICK) and prove_forms(known, -poly, NORMAL)
    return (-poly, -1) if is_negative else (poly, 1)


def _below_product(known: Knowledge, p: Poly, q: Poly, r: Poly, effort: int) -> Lemma | None:
    """`p q - r^2 >= 0`."""
    ring = known.ring
    p, q, unit, others = _apart(known, p, q)
    odd, root = halved(others)
    p, q = p * product_of(ring, root), q * product_of(ring, odd + root, unit)
    for first, second in ((p, q), (-p, -q)):
        if sign := prove_forms(known, first, NORMAL):
            return _by_free_weight(known, sign, second, r, effort)
    return None


def _by_free_weight(known: Knowledge, sign: Lemma, q: Poly, r: Poly, effort: int) -> Lemma | None:
    """The best `z` is `r / p`. Where `p` is zero, one that makes the form `-1` shows `r = 0`."""
    ring, p, one = known.ring, sign.poly, known.ring.number(1)
    named_p, named_q, named_r = (ring.apply("name", value) for value in (p, q, r))
    over_p, over_r = ring.apply("pinv", named_p), ring.apply("pinv", named_r)
    where_zero = one - named_p * over_p
    best = named_r * over_p + where_zero * over_r * (named_q + one) * Fraction(1, 2)
    z = ring.apply("name", best)

    local = known.fork()
    local.analysed.update(dict.fromkeys((char_of(over_p), char_of(over_r)), NORMAL))
    form = prove_forms(local, q - z * r * 2 + z * z * p, effort)
    if not form:
        return None
    total = by("squares", (1, (sign,), form, one), (1, (), form, where_zero * named_r))

    unnamed, simplified = Rewriter(ring, known.budget), Rewriter(ring, known.budget)
    for value in dict.fromkeys((p, q, r)):
        unnamed.eliminate(by("definition", value), char_of(ring.apply("name", value)))
    simplified.eliminate(by("definition", best), char_of(z))
    for named, which in product((named_p, named_r), (0, 1)):
        simplified.add(by("penrose", named, which))
    weight = named_p + where_zero * where_zero * named_r * named_r
    in_names = named_p * named_q - named_r * named_r
    in_names -= weight * (named_q - z * named_r * 2 + z * z * named_p)
    first = simplified.reduce(in_names)[1]
    return shift(total, add(first, unnamed.reduce(p * q - r * r - total.poly - in_names)[1]))


def _above_product(known: Knowledge, p: Poly, q: Poly, s: Poly, effort: int) -> Lemma | None:
    """`s^2 - p q >= 0`. What matters is how the constant factors are shared between `p` and `q`."""
    ring, one = known.ring, known.ring.number(1)
    p, q, unit, others = _apart(known, p, q)
    if len(others) > MAX_CONSTANT_FACTORS:
        return None
    s = _upright(known, s)[0]
    sharings = (
        (
            p * product_of(ring, [f for f, left in zip(others, lefts, strict=True) if left], share),
            q * product_of(ring, [f for f, left in zip(others, lefts, strict=True) if not left]),
            ratio(unit, 4 * share),
        )
        for share in _shares(Fraction(unit) / 4)
        for lefts in product((False, True), repeat=len(others))
    )
    pairs = dict.fromkeys((first, second * rest) for first, second, rest in sharings)
    likely = (pair for pair in pairs if not known.examples.refute(psd(s - pair[0] - pair[1])))
    for first, second in islice(likely, MAX_SHARINGS):
        both = first + second
        gap = prove_forms(known, s - both, min(effort, NORMAL))
        if gap and (sign := prove_forms(known, both, NORMAL)):
            difference = first - second
            parts = ((1, (), None, gap.poly), (2, (gap,), sign, one), (1, (), None, difference))
            return by("squares", *parts)
    return None


def _shares(number: Fraction) -> list[Coefficient]:
    """Its square root if that is rational, then 1 and the ratios of its small divisors."""
    small = range(1, MAX_DIVISOR + 1)
    tops, bottoms = ([k for k in small if part % k == 0] for part in number.as_integer_ratio())
    shares = [_rational_root(number), *(ratio(top, bottom) for top in tops for bottom in bottoms)]
    return list(dict.fromkeys(filter(None, shares))) if number > 0 else []
