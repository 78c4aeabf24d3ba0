"""Equations that follow from the rules, and that completion alone would never find."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, islice, product

from schur.kernel.ring import Poly
from schur.prover.consequences import learn_projectors
from schur.prover.factors import cofactors
from schur.prover.ideal import char_of
from schur.prover.knowledge import QUICK, Knowledge
from schur.prover.lemma import Lemma, by, combine, congruence, negate, sum_psd
from schur.prover.linear import ratio
from schur.prover.nullspace import nonnegative_zero, vanishing, vanishing_among, vanishing_trace
from schur.tree import SCALAR


def saturate(known: Knowledge, goal: Poly) -> None:
    _commute_inverses(known)
    _commute_block_inverses(known)
    known.invert_coefficients()
    if known.ideal.traces or known.letters_below(goal, "dimension"):
        _trace_the_rules(known)
    _vanishing_forms(known, goal)


def _commute_inverses(known: Knowledge) -> None:
    """Where a rule factors as `L R = I` with both square, adds `R L = I`."""
    for rule in list(known.ideal.rules.values()):
        poly, (scalars, lead) = rule.lemma.poly, rule.lead
        if scalars or poly.shape[0] != poly.shape[1] or rule.eliminates:
            continue
        for start, end, lefts, rights in cofactors(poly, lead):
            for left, right in ((lefts, rights), (lefts, end), (start, rights)):
                rest = (left @ right - poly).terms
                if rest.keys() == {("", "")}:
                    scale = ratio(1, rest["", ""])
                    unit = combine((scale, rule.lemma, 1))
                    known.ideal.add(by("square_inverse", left * scale, right, unit))
                    break


def _commute_block_inverses(known: Knowledge) -> None:
    """The same for matrices of four blocks: rules `p q + r s = I` give the diagonal of `L R`."""
    ring, found = known.ring, []
    for rule in known.ideal.rules.values():
        terms = dict(rule.lemma.poly.terms)
        unit = terms.pop(("", ""), 0)
        if unit and len(terms) == 2 and all(len(word) == 2 and not s for s, word in terms):
            pairs = ((w, ratio(-c, unit)) for (_, w), c in terms.items())
            found.append([(ring.letter(w[0]) * c, ring.letter(w[1])) for w, c in pairs])
    for (first, second), order, sign in product(combinations(found, 2), (1, -1), (1, -1)):
        (p, q), (r, s) = second[::order]
        rows = (first, [(p, q), (r * sign, s * sign)])
        if any(a[1].shape[0] != b[1].shape[0] for a, b in zip(*rows, strict=True)):
            continue
        left = ring.block([[front for front, _ in row] for row in rows])
        right = ring.block([[row[i][1] for row in rows] for i in range(2)])
        is_square = left.shape[0] == left.shape[1]
        if is_square and (unity := known.by_reduction(left @ right - ring.identity(left.side))):
            known.ideal.add(by("square_inverse", left, right, unity))


def _trace_the_rules(known: Knowledge) -> None:
    """A rule, or a rule times a letter, may close up into traces that no rule rewrites."""
    ring = known.ring
    letters = dict.fromkeys(c for word in known.ideal.traces for c in word + ring.flip(word))
    for rule in list(known.ideal.rules.values())[:60]:
        rows, columns = rule.lemma.poly.shape
        if rule.lemma.poly.is_scalar or rule.eliminates:
            continue
        if rows == columns:
            known.ideal.add_trace(rule, ring.identity(rows))
        for char in letters:
            if ring.letters[char].shape == (columns, rows):
                known.ideal.add_trace(rule, ring.letter(char))


def _vanishing_forms(known: Knowledge, goal: Poly) -> None:
    """`G = 0` follows from `G' P G = 0`, and so does whatever else a vanishing square gives."""
    normal = known.ideal.reduce(goal)[0]
    if len(normal.terms) > 12:
        return
    found = list(islice(_vanishing_hypotheses(known), 24))
    found += _by_sylvester(known, normal)
    for half in dict.fromkeys((normal, normal.T)):
        found += islice(vanishing_among(known, [half, *_extensions(known, half)]), 8)
        form = half.T @ half
        if form.shape != SCALAR and (trace := known.by_reduction(known.ring.trace(form))):
            found += vanishing_trace(known, half, trace)
    learn_projectors(known, goal)
    complements = (h.poly for h in known.hypotheses if ("", "") in h.poly.terms)
    found += vanishing_among(known, [c for c in complements if known.by_reduction(c @ c - c)])
    for equation in found:
        known.ideal.add(equation)
    _vanishing_powers(known, normal)


def _vanishing_powers(known: Knowledge, goal: Poly) -> None:
    """If a power of `G' G` is zero, so are its roots, and so is `G`."""
    if len(goal.terms) == 1 and goal.shape != SCALAR:
        form = goal.T @ goal
        for root in (form @ form, form, goal):
            if square := known.by_reduction(root.T @ root):
                for equation in vanishing(known, None, root, nonnegative_zero(negate(square))):
                    known.ideal.add(equation)


def _by_sylvester(known: Knowledge, y: Poly) -> Iterator[Lemma]:
    """For semidefinite `S` and `T`, `S Y + Y T = 0` gives `S Y = 0` and `Y T = 0`."""
    given = [h for h in known.hypotheses if char_of(h.poly)]
    for s, t in product(given, repeat=2):
        if (s.poly.side, t.poly.side) != y.shape or SCALAR in (s.poly.shape, t.poly.shape):
            continue
        if equation := known.by_reduction(s.poly @ y + y @ t.poly):
            total = sum_psd(
                by("trace_sign", congruence(s, y)), by("trace_sign", congruence(t, y.T))
            )
            traced = by("trace_of_zero", combine((-y.T, equation, 1)))
            yield from vanishing(known, total, known.ring.number(1), nonnegative_zero(traced))


def _extensions(known: Knowledge, half: Poly) -> list[Poly]:
    letters = (known.ring.letter(char) for char in half.letters + half.T.letters)
    fitting = (a for a in dict.fromkeys(letters) if a.shape[1] == half.shape[0] and not a.is_scalar)
    return [a @ half for a in islice(fitting, 4)]


def _vanishing_hypotheses(known: Knowledge) -> Iterator[Lemma]:
    """A semidefinite matrix that is assumed to be zero, to be at most zero or to have no trace."""
    ring = known.ring
    given = [e for e in known.other_equations() if e.poly.shape[0] == e.poly.shape[1]]
    bounds = [
        nonnegative_zero(s) for e in given[-8:] if len(e.poly.terms) < 6 for s in (e, negate(e))
    ]
    for bound in (*bounds, *(h for h in known.hypotheses if not char_of(h.poly))):
        if lemma := known.prove_psd(-bound.poly, QUICK):
            yield from vanishing(known, lemma, ring.identity(bound.poly.side), bound)
    for given_sum in (h for h in known.hypotheses if len(h.poly.terms) > 1):
        if given_sum.poly.shape != SCALAR and (
            none := known.by_reduction(ring.trace(given_sum.poly))
        ):
            opposite = nonnegative_zero(negate(none))
            yield from vanishing(known, by("trace_sign", given_sum), ring.number(1), opposite)
