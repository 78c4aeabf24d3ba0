"""Each tactic here draws one kind of consequence from the hypotheses, and tries the goal again."""

from __future__ import annotations

from itertools import combinations, combinations_with_replacement, product

from schur.kernel.ring import Poly
from schur.prover.gram import FREE_WEIGHTS, as_sum_of_squares, sum_of_squares
from schur.prover.halves import Family
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, as_scalar, by, combine, congruence, negate, shift
from schur.prover.lifting import lift
from schur.prover.middles import letter_psd, trace_of_square
from schur.prover.pivoting import complements_of_hypotheses, duals_of_hypotheses
from schur.tree import ONE, SCALAR

COMPLETION_STEPS = 600
MAX_TRACED = 6
MAX_MINOR = 4
MAX_CHAINED = 8


def already_known(known: Knowledge, goal: Poly) -> Lemma | None:
    normal = known.ideal.reduce(goal)[0]
    for lemma in [*reversed(known.derived), *known.hypotheses]:
        if lemma.poly.shape == goal.shape and known.ideal.reduce(lemma.poly)[0] == normal:
            equation = known.by_reduction(goal - lemma.poly)
            return equation and shift(lemma, equation)
    return None


def learn_projectors(known: Knowledge, goal: Poly) -> None:
    """`0 <= P <= I` for a symmetric idempotent letter, and `U U' <= I` if `U' U = I`."""
    ring = known.ring
    for scalars, word in list(known.ideal.rules):
        if scalars or len(word) != 2 or not ring.word(word).depends <= goal.depends:
            continue
        if word[0] == word[1]:
            p = ring.letter(word[0])
            projectors = [p, ring.identity(p.side) - p]
        elif word == ring.flip(word):
            p = ring.word(word[::-1])
            projectors = [ring.identity(p.side) - p]
        else:
            continue
        for projector in projectors:
            is_new = projector not in known.semidefinite and not known.by_reduction(projector)
            if is_new and (equation := known.by_reduction(projector - projector.T @ projector)):
                known.learn_psd(shift(congruence(None, projector), equation), given=True)


def _with_more(known: Knowledge, goal: Poly, effort: int, found: list[Lemma]) -> Lemma | None:
    """The cheap tactics, with these as further hypotheses."""
    if not found:
        return None
    local = known.fork()
    local.hypotheses += found
    if lemma := already_known(local, goal) or as_sum_of_squares(local, goal, True, effort):
        return lemma
    lifted, link = lift(local, goal)
    lemma = link and as_sum_of_squares(local, lifted, True, effort)
    return lemma and link and shift(lemma, link)


def by_chaining(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds up products of the latest scalar claims; failing that, takes them all as hypotheses."""
    if known.depth > 1 or not known.claims:
        return None
    claims = known.claims[-MAX_CHAINED:]
    scalars = [h for h in (*known.hypotheses, *claims) if h.poly.is_scalar][-MAX_CHAINED:]
    chains = (c for count in (0, 1, 2) for c in combinations_with_replacement(scalars, count))
    families = {Family(c, None, SCALAR): {known.ring.number(1): None} for c in chains}
    if goal.shape == SCALAR and (
        lemma := sum_of_squares(known, goal, families, True, FREE_WEIGHTS[DEEP])
    ):
        return lemma
    local = known.fork()
    local.claims, local.failed = [], {}
    local.hypotheses += claims
    return local.prove_psd(goal, effort)


def by_schur_complements(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    local = known.fork()
    found = list(complements_of_hypotheses(local))
    local.complete(COMPLETION_STEPS if found else 0)
    found = [as_scalar(lemma) for lemma in found] + _minors(goal, found)
    return _with_more(local, goal, effort, found)


def by_duals(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if known.depth > 2:
        return None
    local = known.fork()
    duals = dict(duals_of_hypotheses(local))
    # A scalar would multiply every square, and its dual says as much.
    local.hypotheses = [h for h in local.hypotheses if not (h in duals and h.poly.is_scalar)]
    return _with_more(local, goal, effort, list(duals.values()))


def by_minors(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    return _with_more(known, goal, effort, _minors(goal, known.hypotheses))


def _minors(goal: Poly, given: list[Lemma]) -> list[Lemma]:
    """The determinant of each that is a small matrix of numbers."""
    small = (h for h in given if not h.poly.side.dims and goal.shape == SCALAR)
    return [
        shift(by("det_sign", h), negate(by("det_leibniz", h.poly)))
        for h in small
        if 1 < h.poly.side.constant <= MAX_MINOR
    ]


def by_eigenvector(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Bounds `l` in `M v = l v` through `l v' P v`, with each hypothesis applied to `v`."""
    ring = known.ring
    tied = (e.poly for e in known.other_equations() if set(goal.letters) & set(e.poly.letters))
    ends = dict.fromkeys(
        word[-1:] for poly in tied if poly.shape[1] == ONE for _, word in poly.terms
    )
    for v in map(ring.letter, filter(None, ends)) if goal.is_scalar and known.depth < 3 else ():
        fitting = [None, *(h for h in known.hypotheses if h.poly.side == v.shape[0])]
        halves = dict.fromkeys([v, *(v * ring.letter(char) for char in goal.letters)])
        families = {Family((), middle, v.shape): halves for middle in fitting}
        for form in (ring.as_scalar(congruence(middle, v).poly) for middle in fitting):
            scaled = sum_of_squares(known, goal * form, families, True, FREE_WEIGHTS[DEEP])
            inverse = scaled and known.invert(form, NORMAL)
            if scaled and inverse and (sign := known.prove_psd(inverse.letter, NORMAL)):
                return inverse.divide(goal, scaled, sign)
    return None


def by_traces_of_products(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds `tr(P Q) >= 0` where the two do not show in the goal as letters."""
    if goal.shape != SCALAR:
        return None
    traces, found = set(goal.letters), []
    given = [h for h in known.hypotheses if h.poly.shape != SCALAR][-MAX_TRACED:]
    inverses = filter(None, (letter_psd(known, c) for c in known.letters_below(goal, "pinv")))
    sums = (pair for pair in combinations(given, 2) if not all(char_of(h.poly) for h in pair))
    for p, q in (*sums, *product(given, inverses)):
        traced = known.ring.trace(p.poly @ q.poly) if p.poly.shape == q.poly.shape else None
        if traced and traces.intersection(traced.letters + known.ideal.reduce(traced)[0].letters):
            found.append(trace_of_square(known, p, known.ring.identity(p.poly.side), q))
    return _with_more(known, goal, effort, found)


def by_commuting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds the products of up to three semidefinite matrices that commute."""
    sums = [h.poly.shape for h in known.hypotheses if len(h.poly.terms) > 1]
    matrices = [shape for shape in sums if shape != SCALAR]
    shape = goal.shape if goal.shape in matrices or not matrices else matrices[-1]
    if shape == SCALAR:
        return None
    fitting = (c for c in goal.letters if known.ring.letters[c].shape == shape)
    letters = filter(None, (letter_psd(known, char) for char in fitting))
    given = [lemma for lemma in known.hypotheses if lemma.poly.shape == shape]
    subtracted = ({m: -c for m, c in p.poly.terms.items() if c < 0} for p in given)
    bounded = (known.prove_psd(Poly(known.ring, shape, t), QUICK) for t in subtracted if t)
    factors = list({p.poly: p for p in (*given, *letters, *filter(None, bounded))}.values())[:5]
    products: dict[tuple[Lemma, ...], Lemma | None] = {(p,): p for p in factors}
    for count in (2, 3):
        for chosen in combinations(factors, count):
            first = products[chosen[:-1]]
            products[chosen] = first and _product(known, first, chosen[-1])
    found = [lemma for chosen, lemma in products.items() if lemma and chosen[1:]]
    return _with_more(known, goal, effort, found)


def _product(known: Knowledge, first: Lemma, second: Lemma) -> Lemma | None:
    ring, p, q = known.ring, first.poly, second.poly
    commute = known.by_reduction(p @ q - q @ p)
    symmetric = commute and known.by_reduction((p @ q).T - p @ q)
    twice = by("squares", (2, (), second, p))
    equal = symmetric and known.by_reduction(p @ p @ q + p @ q @ p - twice.poly)
    if not (commute and symmetric and equal):
        return None
    null = ring.apply("pinv", p) @ p - ring.identity(p.side)
    in_range = combine((1, commute, null), (q, by("penrose", p, 0), 1))
    return by("lyapunov", p @ q, first, shift(twice, equal), symmetric, in_range)
