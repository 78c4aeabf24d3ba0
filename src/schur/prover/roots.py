"""Orders two matrices by the order of their squares."""

from __future__ import annotations

from schur.kernel.ring import Poly
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, congruence, shift, sum_psd
from schur.prover.middles import letter_psd
from schur.tree import SCALAR


def by_squaring(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`a >= b` because `a^2 >= b^2` and `a + b > 0`."""
    if not goal.is_scalar or len(goal.terms) != 2 or known.depth > 2:
        return None
    total = Poly(known.ring, SCALAR, {m: max(c, -c) for m, c in goal.terms.items()})
    squares = known.prove_psd(goal * total, QUICK) if total not in (goal, -goal) else None
    inverse = squares and known.prove_psd(total, QUICK) and known.invert(total, QUICK)
    if not (squares and inverse and (sign := letter_psd(known, char_of(inverse.letter)))):
        return None
    return inverse.divide(goal, squares, sign)


def by_lyapunov(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`C >= 0` from `S W C + C W S >= 0`: so squares that are ordered have ordered roots."""
    letters = [p for p in known.hypotheses if p.poly.shape == goal.shape and char_of(p.poly)]
    if goal.shape == SCALAR or not letters or len(goal.terms) > 3 or known.depth > 2:
        return None
    own = [p for p in letters if char_of(p.poly) in goal.letters]
    weights = [sum_psd(*chosen) for chosen in (letters, own) if chosen[1:]] + letters[:3]
    for weight in weights:
        product = known.prove_psd(weight.poly @ goal + goal @ weight.poly, NORMAL)
        if product and (lemma := _lyapunov(known, goal, weight, product, effort)):
            return lemma
    inverses = [i for i in known.inverses.values() if i.letter.shape == goal.shape]
    for w in dict.fromkeys(side for i in inverses for side in (i.letter, i.matrix)):
        for weight in weights if char_of(w) and (metric := letter_psd(known, char_of(w))) else ():
            half = weight.poly @ w @ goal
            if metric and (product := known.prove_psd(half + half.T, NORMAL)):
                return _lyapunov_in_metric(known.fork(), goal, weight, product, metric)
    return None


def _lyapunov(
    known: Knowledge, goal: Poly, weight: Lemma, product: Lemma, effort: int
) -> Lemma | None:
    s = weight.poly
    symmetric = known.prove_zero(goal.T - goal, effort)
    in_range = symmetric and known.prove_zero(goal @ s.ring.apply("pinv", s) @ s - goal, effort)
    return in_range and by("lyapunov", goal, weight, product, symmetric, in_range)


def _lyapunov_in_metric(
    known: Knowledge, goal: Poly, weight: Lemma, product: Lemma, metric: Lemma
) -> Lemma | None:
    """Between square roots of `W`, it is the identity."""
    root = known.ring.apply("root", metric.poly)
    known.ideal.add(by("square_root", metric))
    c, s, moved = root @ goal @ root, congruence(weight, root), congruence(product, root)
    same = known.prove_zero(s.poly @ c + c @ s.poly - moved.poly, NORMAL)
    inverse = same and known.invert(root, NORMAL)
    if not (same and inverse and (lemma := _lyapunov(known, c, s, shift(moved, same), NORMAL))):
        return None
    return known.conclude(goal, congruence(lemma, inverse.letter))
