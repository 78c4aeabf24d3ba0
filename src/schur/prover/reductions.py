"""Each tactic here trades one semidefinite goal for another that is likely to be easier."""

from __future__ import annotations

from schur.kernel.ring import Poly, Terms
from schur.kernel.rules import psd, zero
from schur.prover.ideal import char_of, divided
from schur.prover.knowledge import NORMAL, QUICK, Inverse, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, negate, shift, sum_psd
from schur.prover.linear import ratio
from schur.prover.middles import letter_psd
from schur.prover.nullspace import nonnegative_zero
from schur.prover.rewriting import Rewriter
from schur.tree import SCALAR


def as_zero(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """An inequality that the examples show to be an equation."""
    is_likely = known.examples.support(zero(goal))
    equation = known.prove_zero(goal, effort) if is_likely else None
    return equation and nonnegative_zero(equation)


def in_normal_form(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    normal, equation = known.ideal.reduce(goal)
    lemma = known.prove_psd(normal, effort) if len(normal.terms) < 2 * len(goal.terms) + 2 else None
    return lemma and shift(lemma, equation)


def by_unfolding(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Writes out the latest `let`."""
    ring = known.ring
    char = next((c for c in reversed(goal.letters) if c in known.names), None)
    if char is None:
        return None
    local = Rewriter(ring, known.budget)
    # Within a matrix, a scalar must unfold to commuting letters, not to 1 x 1 words.
    within = ring.letters[char].central and goal.shape != SCALAR
    definition = by("definition", ring.letters[char].argument) if within else known.names[char]
    local.eliminate(definition, char)
    unfolded, equation = local.reduce(goal)
    lemma = known.prove_psd(unfolded, effort)
    return lemma and shift(lemma, equation)


def as_projector(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Many a goal `G` is `G P G` for a semidefinite `P` at hand, or that and a simpler one."""
    ring = known.ring
    if len(goal.terms) > 24:
        return None
    letters = dict.fromkeys(goal.letters + list(known.inverses))
    fitting = (letter_psd(known, c) for c in letters if ring.letters[c].shape == goal.shape)
    for middle in (None, *filter(None, fitting)):
        square = congruence(middle, goal)
        rest, equation = known.ideal.reduce(goal - square.poly)
        if len(rest.terms) <= 2 * len(goal.terms) and (lemma := known.prove_psd(rest, QUICK)):
            return shift(sum_psd(square, lemma), equation)
    return None


def by_peeling(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`W' G W`, where every term starts and ends with the same letter."""
    if not (peeled := peel(goal)):
        return None
    lemma = known.prove_psd(peeled[0], effort)
    return lemma and congruence(lemma, peeled[1])


def peel(poly: Poly) -> tuple[Poly, Poly] | None:
    """`G` and the letter `W` with `poly = W' G W`."""
    ends = {(word[:1], word[1:][-1:]) for _, word in poly.terms}
    first, last = ends.pop()
    if ends or not last or first != poly.ring.flip(last):
        return None
    w = poly.ring.letter(last)
    terms: Terms = {(scalars, word[1:-1]): c for (scalars, word), c in poly.terms.items()}
    return Poly(poly.ring, (w.shape[0], w.shape[0]), terms), w


def by_inverting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`M^-1 - N^-1 >= 0` because `N - M >= 0`."""
    signed = {c: known.inverses.get(s + word) for (s, word), c in goal.terms.items()}
    low, high = signed.get(1), signed.get(-1)
    if not (low and high and goal == low.as_matrix(goal.side) - high.as_matrix(goal.side)):
        return None
    identity = known.ring.identity(goal.side)
    m, n = (identity * i.matrix if i.letter.is_scalar else i.matrix for i in (low, high))
    gap = known.prove_psd(n - m, effort)
    least = gap and known.prove_psd(m, NORMAL)
    if not (gap and least):
        return None
    total = sum_psd(congruence(gap, high.as_matrix(goal.side)), congruence(least, goal))
    return known.conclude(goal, total)


def at_the_ends(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """What is concave in a scalar between two bounds is semidefinite if it is so at both."""
    ring, identity = known.ring, known.ring.identity(goal.side)
    for char in goal.letters:
        bounds = {
            h.poly.terms.get((char, "")): h
            for h in known.hypotheses
            if h.poly.is_scalar and h.poly.terms.keys() <= {(char, ""), ("", "")}
        }
        lower, upper, bend = bounds.get(1), bounds.get(-1), divided(divided(goal, char), char)
        if not (lower and upper) or char in bend.letters:
            continue
        least, most = -lower.poly.terms.get(("", ""), 0), upper.poly.terms.get(("", ""), 0)
        line = goal + bend * lower.poly * upper.poly
        slope = divided(line, char)
        fixed = line - slope * ring.letter(char)
        concave = least < most and known.prove_psd(-bend, effort)
        first = concave and known.prove_psd(fixed + slope * least, effort)
        if first and (last := known.prove_psd(fixed + slope * most, effort)):
            weight = ratio(1, most - least)
            ends = ((weight, (upper,), first, identity), (weight, (lower,), last, identity))
            return by("squares", *ends, (1, (lower, upper), concave, identity))
    return None


def by_splitting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Takes apart the multiple of the identity and the rest; or in a scalar, the traces."""
    ring = known.ring
    traces = {char for char in goal.letters if ring.letters[char].kind == "trace"}
    terms: Terms = {
        (scalars, word): c
        for (scalars, word), c in goal.terms.items()
        if not word and (goal.shape != SCALAR or traces.isdisjoint(scalars))
    }
    number, identity = Poly(ring, SCALAR, terms), ring.identity(goal.side)
    rest = goal - identity * number
    if not (terms and traces) or known.examples.refute(psd(rest)):
        return None
    first = known.prove_psd(number, effort)
    second = first and known.prove_psd(rest, effort)
    return first and second and sum_psd(congruence(None, identity, first), second)


def by_scaling(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Multiplies by a positive scalar, where an equation then makes the goal shorter."""
    ring = known.ring
    tied = (c for e in known.other_equations() if e.poly.is_scalar for c in e.poly.letters)
    for inverse in filter(None, map(known.inverses.get, dict.fromkeys(tied))):
        scaled = known.ideal.reduce(goal * inverse.matrix)[0]
        is_shorter = len(scaled.terms) < len(goal.terms)
        sign = letter_psd(known, char_of(inverse.letter)) if is_shorter else None
        if sign and (lemma := known.prove_psd(scaled, effort)):
            total = congruence(lemma, ring.identity(goal.side), sign)
            return known.conclude(goal, total)
    return None


def by_clearing(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Multiplies a matrix by its one scalar divisor."""
    divisors = [c for c in goal.letters if c in known.inverses and known.ring.letters[c].central]
    if goal.shape == SCALAR or len(divisors) != 1:
        return None
    return _times_divisor(known, goal, known.inverses[divisors[0]], effort)


def _times_divisor(known: Knowledge, goal: Poly, inverse: Inverse, effort: int) -> Lemma | None:
    cleared, link = inverse.cancel(goal)
    sign = letter_psd(known, char_of(inverse.letter))
    lemma = sign and known.prove_psd(cleared, effort)
    return sign and lemma and shift(congruence(lemma, known.ring.identity(goal.side), sign), link)


def by_conjugation(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Takes an inverse `X` out of both ends: `G = X H X'`."""
    words = [word for _, word in goal.terms if word]
    both_ends = {word[0] for word in words if word[0] == known.ring.flip(word[-1])}
    both_ends.update(*(scalars for scalars, _ in goal.terms))
    one_end = {word[0] for word in words} - both_ends
    ordered = (*sorted(both_ends, reverse=True), *sorted(one_end, reverse=True))
    candidates = [char for char in ordered if char in known.inverses]
    for inverse in (known.inverses[char] for char in candidates[:2]):
        if inverse.letter.is_scalar and letter_psd(known, char_of(inverse.letter)):
            return _times_divisor(known, goal, inverse, effort)
        half, first = inverse.cancel(goal)
        inner, second = inverse.cancel(half.T)
        outer = inverse.as_matrix(goal.side)
        if lemma := known.prove_psd(inner.T, effort):
            return shift(congruence(lemma, outer.T), add(first, combine((outer, second.T, 1))))
    return None


def by_subtracting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Takes away a whole hypothesis that shares a term with the goal.

    For an equation, this undoes a rule that ran against the grain of the proof.
    """
    if known.depth > 1:
        return None
    normal, link = known.ideal.reduce(goal)
    equations = [e for e in known.other_equations() if e.poly.shape == goal.shape]
    signed = [nonnegative_zero(e) for equation in equations for e in (equation, negate(equation))]
    for lemma in (*signed, *known.hypotheses):
        if lemma.poly.shape != goal.shape or len(lemma.poly.terms) < 2:
            continue
        for form in (normal, goal):
            is_akin = not form.terms.keys().isdisjoint(lemma.poly.terms)
            if is_akin and (rest := known.prove_psd(form - lemma.poly, NORMAL)):
                total = sum_psd(rest, lemma)
                return shift(total, link) if form is normal else total
    return None
