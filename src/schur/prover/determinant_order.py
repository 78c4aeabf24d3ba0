"""Inequalities between determinants. Each comes down to `det(Z) <= det(Y)` for `0 <= Z <= Y`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, permutations, product

from schur.kernel.ring import Poly
from schur.kernel.rules import psd
from schur.prover.commuting import product_of, without_divisors
from schur.prover.determinants import eliminate_block
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, congruence, sum_psd
from schur.prover.middles import trace_of_square
from schur.prover.reductions import peel
from schur.tree import ONE, SCALAR, Size

MAX_MATRICES = 60
MAX_COMPARISONS = 8
COMPLETION_STEPS = 3_000


def order_determinants(known: Knowledge, goal: Poly) -> None:
    """Compares each determinant of the goal with those that it may exceed or fall short of."""
    own, met = _arguments(known, goal.letters), _arguments(known, list(known.ideal.met))
    for matrix in own:
        akin = [m for m in met if not m.terms.keys().isdisjoint(matrix.terms)]
        for other in dict.fromkeys([*own, *akin[:6], known.ring.identity(matrix.side)]):
            for low, high in permutations((matrix, other)) if other.shape == matrix.shape else ():
                gap = low != high and known.prove_psd(high - low, QUICK)
                if gap and (smaller := known.prove_psd(low, NORMAL)):
                    if known.letters_below(goal, "trace") and known.invert(low, QUICK):
                        known.learn_psd(by("det_tangent", smaller, gap), given=True)
                    known.learn_psd(_monotone(smaller, gap), given=True)
                    if high - low in own or known.inverse_of(high - low):
                        known.learn_psd(by("det_monotone", smaller, gap), given=True)


def _monotone(smaller: Lemma, gap: Lemma) -> Lemma:
    return sum_psd(by("det_monotone", smaller, gap), by("det_sign", gap))


def _strictly_monotone(known: Knowledge, smaller: Lemma, gap: Lemma) -> Lemma:
    """The same bound, as a sum whose terms tell when the two are equal."""
    inverse = known.inverse_of(smaller.poly)
    outer = inverse and not inverse.letter.is_scalar and known.prove_psd(inverse.letter, QUICK)
    if not outer:
        return _monotone(smaller, gap)
    growth = trace_of_square(known, gap, known.ring.identity(gap.poly.side), outer)
    slope = congruence(growth, known.ring.identity(ONE), by("det_sign", smaller))
    return sum_psd(by("det_tangent", smaller, gap), slope)


def _arguments(known: Knowledge, chars: str | list[str]) -> list[Poly]:
    letters = known.ring.letters
    return [letters[char].argument for char in chars if letters[char].kind == "det"]


def by_common_factor(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Writes a difference of two products as `k (det(Y) - det(Z))`, with `k >= 0`."""
    if goal.shape != SCALAR or known.depth > 2 or not known.letters_below(goal, "det"):
        return None
    ring = known.ring
    for cleared, scale in without_divisors(known, ring.as_scalar(goal)):
        above, below = ([s for (s, _), c in cleared.terms.items() if c == k] for k in (1, -1))
        if len(above) != 1 or len(below) > 1 or len(cleared.terms) != 1 + len(below):
            continue
        larger, smaller = above[0], below[0] if below else None
        for factor, high, low in _factorings(known, larger, smaller):
            if (
                (sign := known.prove_psd(factor * scale, NORMAL))
                and (gap := known.prove_psd(high - low, effort))
                and (least := known.prove_psd(low, NORMAL))
            ):
                total = congruence(_strictly_monotone(known, least, gap), ring.identity(ONE), sign)
                if lemma := known.conclude(goal, total):
                    return lemma
    return None


def _factorings(
    known: Knowledge, larger: str, smaller: str | None
) -> Iterator[tuple[Poly, Poly, Poly]]:
    """Each `k`, `Y` and `Z` that fit. Without a smaller product, `Z` is zero."""
    ring = known.ring
    highs, lows = _arguments(known, larger), _arguments(known, smaller or "")
    made = [*_quotients(known, highs, lows), *_quotients(known, lows, highs)]
    for wholes, parts in ((highs, lows), (lows, highs)):
        made += [*_increments(known, wholes, parts), *_complements(known, wholes, parts)]
    known.complete(COMPLETION_STEPS)

    def normal(poly: Poly) -> Poly:
        return known.ideal.reduce(poly)[0]

    met = _arguments(known, list(known.ideal.met))
    sides = dict.fromkeys(ring.identity(m.side) for m in (*highs, *lows))
    matrices = list(dict.fromkeys([*made, *highs, *lows, *sides, *met]))[:MAX_MATRICES]
    matrices = [m for m in matrices if known.by_reduction(m - m.T)]
    letters = [ring.letter(char) for char in larger + (smaller or "")]
    factors = [product_of(ring, c) for k in range(4) for c in combinations(letters, k)]
    factors += [ring.apply("det", m) for m in matrices if len(m.terms) == 1]
    count = 0
    for factor in dict.fromkeys(factors):
        by_value: dict[Poly, list[Poly]] = {}
        for matrix in matrices:
            by_value.setdefault(normal(factor * ring.apply("det", matrix)), []).append(matrix)
        for high in by_value.get(normal(ring.scalar(larger)), ()):
            fitting = [ring.zero(high.shape)]
            if smaller is not None:
                fitting = by_value.get(normal(ring.scalar(smaller)), [])
            for low in (m for m in fitting if m.shape == high.shape):
                if known.examples.refute(psd(high - low)):
                    continue
                if (count := count + 1) > MAX_COMPARISONS:
                    return
                yield factor, high, low


def _quotients(known: Knowledge, twice: list[Poly], others: list[Poly]) -> Iterator[Poly]:
    """`det(X)^2 = det(A) det(X' A^+ X)`, if `X` is in the range of `A`."""
    ring = known.ring
    for repeated in (m for m in dict.fromkeys(twice) if twice.count(m) > 1):
        for a in (m for m in dict.fromkeys(others) if m.shape == repeated.shape):
            inverse = ring.apply("pinv", a)
            known.analyse(inverse, NORMAL)
            for x in dict.fromkeys((repeated, repeated.T)):
                if in_range := known.prove_zero(x - a @ inverse @ x, QUICK):
                    known.ideal.add(by("equal_arguments", "det", x, in_range))
                    for left in (a, x.T):
                        known.ideal.add(by("det_product", left, inverse @ x))
                    yield x.T @ inverse @ x


def _increments(known: Knowledge, wholes: list[Poly], parts: list[Poly]) -> Iterator[Poly]:
    """`det(N + F F') = det(N) det(I + F' N^-1 F)`."""
    ring = known.ring
    for whole in dict.fromkeys(wholes):
        for part in dict.fromkeys([*parts, ring.identity(whole.side)]):
            if part.shape != whole.shape or not 0 < len((whole - part).terms) < len(whole.terms):
                continue
            inverse = known.invert(part, QUICK)
            if not (inverse and (f := _root(known, whole - part))):
                continue
            grown = ring.identity(whole.side) + inverse.letter @ f @ f.T
            if same := known.prove_zero(whole - part @ grown, QUICK):
                known.ideal.add(by("equal_arguments", "det", whole, same))
                known.ideal.add(by("det_product", part, grown))
                known.ideal.add(by("det_sylvester", inverse.letter @ f, f.T))
                yield ring.identity(f.shape[1]) + f.T @ inverse.letter @ f


def _complements(known: Knowledge, wholes: list[Poly], parts: list[Poly]) -> Iterator[Poly]:
    """The Schur complement of each part that is a corner of a whole."""
    ring = known.ring
    for whole, part in dict.fromkeys(product(wholes, parts)):
        rest = whole.side.minus(part.side) or Size()
        for leading in (True, False) if rest != Size() else ():
            sizes = (part.side, rest) if leading else (rest, part.side)
            block = ring.partition(sizes)[not leading]
            if block.T @ whole @ block == part:
                known.analyse(ring.apply("pinv", part), NORMAL)
                yield from filter(None, [eliminate_block(known, whole, sizes, leading)])


def _root(known: Knowledge, matrix: Poly) -> Poly | None:
    """An `F` with `F F'` equal to it, in which the square root is taken as far in as it can be."""
    ring, front = known.ring, known.ring.identity(matrix.side)
    while peeled := peel(matrix):
        matrix, front = peeled[0], front @ peeled[1].T
    if matrix == ring.identity(matrix.side):
        return front
    if not (lemma := known.prove_psd(matrix, NORMAL)):
        return None
    known.ideal.add(by("square_root", lemma))
    return front @ ring.apply("root", matrix)
