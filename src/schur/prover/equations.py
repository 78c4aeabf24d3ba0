"""Tactics that prove a polynomial zero, cheapest first."""

from __future__ import annotations

from itertools import product

from schur.kernel.ring import Poly, word_of
from schur.kernel.rules import zero
from schur.prover.complements import by_complements, by_counting
from schur.prover.determinants import relate_determinants
from schur.prover.factors import after
from schur.prover.knowledge import NORMAL, Knowledge
from schur.prover.lemma import Lemma, add, by, combine
from schur.prover.linear import ratio
from schur.prover.saturation import saturate

COMPLETION_STEPS = (300, 4_000, 150_000)
MAX_CANCELLED_TERMS = 1_500


def prove_zero(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if lemma := known.by_reduction(goal) or _by_cancelling(known, goal, 3):
        return lemma
    known.analyse(goal, effort)
    if known.letters_below(goal, "det") or (effort and known.assumes_determinants()):
        for _ in relate_determinants(known, goal, effort):
            if lemma := known.by_reduction(goal):
                return lemma
    for level in range(effort + 1):
        if lemma := known.by_completion(goal, COMPLETION_STEPS[level]):
            return lemma
        normal, equation = known.ideal.reduce(goal)
        if lemma := _by_cancelling(known, normal, 3 + 3 * level):
            return add(equation, lemma)
        if lemma := _by_cancelling(known, goal, 3 + 3 * level):
            return lemma
        if effort > level and (lemma := _by_structure(known, goal, level)):
            return lemma
    return None


def _by_structure(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if lemma := _as_pseudo_inverse(known, goal, effort) or _block_by_block(known, goal):
        return lemma
    if lemma := _by_stripping(known, goal):
        return lemma
    if lemma := by_counting(known, goal) or by_complements(known, goal):
        return lemma
    version = known.ideal.version
    saturate(known, goal)
    known.ideal.settle()
    grown = version != known.ideal.version
    lemma = known.by_completion(goal, COMPLETION_STEPS[effort]) if grown else None
    return lemma or _by_antisymmetry(known, goal)


def _by_stripping(known: Knowledge, goal: Poly) -> Lemma | None:
    """Drops a letter that starts or ends every term, if the examples say that it is idle."""
    ring = known.ring
    for oriented in (goal, goal.T):
        first = word_of(oriented)[:1]
        rest = first and after(oriented, ring.letter(first))
        is_likely = rest and known.examples.support(zero(rest))
        if rest and is_likely and (lemma := known.prove_zero(rest, NORMAL)):
            lemma = combine((ring.letter(first), lemma, 1))
            return lemma if oriented is goal else lemma.T
    return None


def _block_by_block(known: Knowledge, goal: Poly) -> Lemma | None:
    """Gives the other tactics their chance on each block."""
    if not any(size in known.ideal.partitions for size in goal.shape):
        return None
    parts = []
    for left, right in product(*map(known.ideal.embeddings, goal.shape)):
        if not (lemma := known.prove_zero(left.T @ goal @ right, NORMAL)):
            return None
        parts.append((left, lemma, right.T))
    assembled = combine(*parts)
    rest = known.by_reduction(goal - assembled.poly)
    return rest and add(assembled, rest)


def _by_antisymmetry(known: Knowledge, goal: Poly) -> Lemma | None:
    if known.depth > 1 or len(goal.terms) > 3 or goal != goal.T:
        return None
    above = known.prove_psd(goal, NORMAL)
    below = above and known.prove_psd(-goal, NORMAL)
    return below and by("vanishing", above, known.ring.identity(goal.side), below)


def _by_cancelling(known: Knowledge, goal: Poly, depth: int) -> Lemma | None:
    """Multiplies out the latest inverse that stands at one end or divides the goal, repeatedly."""
    if not depth or len(goal.terms) > MAX_CANCELLED_TERMS:
        return None
    flip = known.ring.flip
    starts = {char for scalars, word in goal.terms for char in scalars + word[:1]}
    ends = {flip(word[-1]) for _, word in goal.terms if word}
    char = max((c for c in starts | ends if c in known.inverses), default=None)
    if char is None:
        return None
    inverse = known.inverses[char]
    cancelled, link = inverse.cancel(goal if char in starts else goal.T)
    normal, equation = known.ideal.reduce(cancelled)
    if normal.terms:
        shorter = min(normal, cancelled, key=lambda poly: len(poly.terms))
        lemma = _by_cancelling(known, shorter, depth - (not inverse.letter.is_scalar))
        if lemma is None:
            return None
        equation = add(equation, lemma) if shorter is normal else lemma
    lemma = combine((1, link, 1), (inverse.as_matrix(cancelled.shape[0]), equation, 1))
    return lemma if char in starts else lemma.T


def _as_pseudo_inverse(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`M^+ = N`, because `N` satisfies the four equations that define it."""
    ring = known.ring
    for (scalars, word), coefficient in sorted(goal.terms.items(), reverse=True):
        char = scalars + word
        if len(char) != 1 or ring.letters[char].kind != "pinv" or char in known.inverses:
            continue
        x, m = ring.letter(char), ring.letters[char].argument
        if x.shape != goal.shape:
            continue
        n = x - goal * ratio(1, coefficient)
        goals = (m @ n @ m - m, n @ m @ n - n, (m @ n).T - m @ n, (n @ m).T - n @ m)
        proved = []
        for penrose in goals:
            if not (lemma := known.prove_zero(penrose, effort)):
                break
            proved.append(lemma)
        else:
            return combine((coefficient, _unique(m, x, n, proved), 1))
    return None


def _unique(m: Poly, x: Poly, n: Poly, e: list[Lemma]) -> Lemma:
    """`X - N = 0` from the Penrose equations `e` for `N`, by way of `M X = M N`, `X M = N M`."""
    f = [by("penrose", m, which) for which in range(4)]

    def same_range(m: Poly, x: Poly, n: Poly, e0: Lemma, e2: Lemma, f0: Lemma, f2: Lemma) -> Lemma:
        identity = m.ring.identity(m.shape[0])
        return combine((-x.T, e0.T, 1), (m @ x, e2, 1), (1, f2, (m @ n).T - identity), (1, f0, n))

    ranges = same_range(m, x, n, e[0], e[2], f[0], f[2])
    rows = same_range(m.T, x.T, n.T, e[0].T, e[3].T, f[0].T, f[3].T).T
    return combine((x, ranges, 1), (1, rows, n), (-1, f[1], 1), (1, e[1], 1))
