"""Each tactic here trades one semidefinite goal for another that is likely to be easier."""

from __future__ import annotations

from schur.kernel.ring import Poly, Terms
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, negate, shift, sum_psd
from schur.prover.middles import letter_psd
from schur.prover.nullspace import nonnegative_zero
from schur.prover.rewriting import Rewriter
from schur.tree import SCALAR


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
    local.eliminate(known.names[char], char)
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
    ends = {(word[:1], word[1:][-1:]) for _, word in goal.terms}
    first, last = ends.pop()
    if ends or not last or first != known.ring.flip(last):
        return None
    w = known.ring.letter(last)
    terms: Terms = {(scalars, word[1:-1]): c for (scalars, word), c in goal.terms.items()}
    lemma = known.prove_psd(Poly(known.ring, (w.shape[0], w.shape[0]), terms), effort)
    return lemma and congruence(lemma, w)


def by_conjugation(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Takes an inverse `X` out of both ends: `G = X H X'`."""
    words = [word for _, word in goal.terms if word]
    both_ends = {word[0] for word in words if word[0] == known.ring.flip(word[-1])}
    both_ends.update(*(scalars for scalars, _ in goal.terms))
    one_end = {word[0] for word in words} - both_ends
    ordered = (*sorted(both_ends, reverse=True), *sorted(one_end, reverse=True))
    candidates = [char for char in ordered if char in known.inverses]
    for inverse in (known.inverses[char] for char in candidates[:2]):
        half, first = inverse.cancel(goal)
        if inverse.letter.is_scalar and (sign := letter_psd(known, char_of(inverse.letter))):
            if lemma := known.prove_psd(half, effort):
                return shift(congruence(lemma, known.ring.identity(goal.side), sign), first)
            return None
        inner, second = inverse.cancel(half.T)
        outer = inverse.as_matrix(goal.side)
        if lemma := known.prove_psd(inner.T, effort):
            return shift(congruence(lemma, outer.T), add(first, combine((outer, second.T, 1))))
    return None


def by_lyapunov(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`C >= 0` from `S C + C S >= 0`: so squares that are ordered have ordered roots."""
    ring = known.ring
    letters = [p for p in known.hypotheses if p.poly.shape == goal.shape and char_of(p.poly)]
    if goal.shape == SCALAR or not letters or len(goal.terms) > 3 or known.depth > 2:
        return None
    total = sum_psd(*letters)
    for weight in (total, *letters[:3]) if letters[1:] else letters:
        s = weight.poly
        if (
            (product := known.prove_psd(s @ goal + goal @ s, QUICK))
            and (symmetric := known.prove_zero(goal.T - goal, effort))
            and (in_range := known.prove_zero(goal @ ring.apply("pinv", s) @ s - goal, effort))
        ):
            return by("lyapunov", goal, weight, product, symmetric, in_range)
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
