"""Tactics that prove a matrix semidefinite, cheapest first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations

from schur.kernel.ring import Poly
from schur.prover.determinant_order import by_common_factor, order_determinants
from schur.prover.determinants import relate_determinants
from schur.prover.discriminants import by_discriminant
from schur.prover.gram import sum_of_squares
from schur.prover.halves import Halves
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, combine, congruence, shift
from schur.prover.lifting import lift, lower_bound, lower_bound_of_forms
from schur.prover.middles import letter_psd, trace_of_square
from schur.prover.pivoting import by_completing_the_square, complements_of_hypotheses
from schur.prover.reductions import (
    as_projector,
    at_the_ends,
    by_conjugation,
    by_inverting,
    by_lyapunov,
    by_peeling,
    by_scaling,
    by_splitting,
    by_subtracting,
    by_unfolding,
    in_normal_form,
)
from schur.prover.scalar_order import (
    by_cauchy_schwarz,
    by_trace_bound,
    order_dimensions,
    under_the_trace,
)
from schur.tree import SCALAR, Size

COMPLETION_STEPS = (0, 600, 12_000)
FREE_WEIGHTS = (0, 12, 120)
MAX_TERMS = 400
MAX_TRACED = 6


def prove_psd(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if len(goal.terms) > MAX_TERMS:
        return None
    known.ideal.settle()
    plain = known.symmetrised(goal) if known.ideal.symmetric or known.ideal.skew else goal
    if plain != goal and (equation := known.by_reduction(goal - plain)):
        lemma = prove_psd(known, plain, effort)
        return lemma and shift(lemma, equation)
    if char_of(goal) and (lemma := letter_psd(known, char_of(goal))):
        return lemma
    if lemma := _gram(known, goal, reduced=False):
        return lemma
    if known.depth > 1 and goal != goal.T and not known.by_reduction(goal - goal.T):
        return None
    lifted, link = lift(known, goal)
    if link and (lemma := _gram(known, lifted, reduced=False)):
        return shift(lemma, link)

    if lemma := lower_bound(known, lifted, effort) or lower_bound_of_forms(known, lifted, effort):
        return shift(lemma, link) if link else lemma

    def modulo_rules(level: int) -> Lemma | None:
        lemma = _gram(known, lifted, True, level) if link else None
        return shift(lemma, link) if lemma and link else _gram(known, goal, True, level)

    if lemma := modulo_rules(QUICK) or _already_known(known, goal):
        return lemma
    if effort == QUICK:
        return None
    if known.letters_below(goal, "det"):
        # Before the search for relations among determinants has swollen the rules.
        with known.budget.at_most(known.budget.left // 2):
            if lemma := by_common_factor(known.fork(), goal, effort):
                return lemma
    _prepare(known, goal, effort)
    if lemma := _already_known(known, goal) or modulo_rules(NORMAL):
        return lemma
    for tactic in _TACTICS:
        # No tactic may starve those after it.
        with known.budget.at_most(known.budget.left // (3 if known.depth == 1 else 1)):
            if lemma := tactic(known, goal, effort):
                return lemma
    if effort == DEEP and (lemma := modulo_rules(DEEP)):
        return lemma
    return by_completing_the_square(known.fork(), goal, effort)


def _gram(known: Knowledge, goal: Poly, reduced: bool, effort: int = QUICK) -> Lemma | None:
    """From ever larger families of squares."""
    sources = [goal, known.ideal.reduce(goal)[0]] if reduced else [goal]
    halves, size = Halves(known, goal, reduced), -1
    stages: list[Callable[[], None]] = [partial(halves.read, source) for source in sources]
    stages.append(halves.read_leftovers)
    if effort == DEEP:
        stages += [halves.expand_inverses, partial(halves.enrich, *sources), halves.widen]
    for grow in stages:
        grow()
        before, size = size, sum(map(len, halves.families.values()))
        if size != before and (
            lemma := sum_of_squares(known, goal, halves.families, reduced, FREE_WEIGHTS[effort])
        ):
            return lemma
    return None


def _already_known(known: Knowledge, goal: Poly) -> Lemma | None:
    normal = known.ideal.reduce(goal)[0]
    for lemma in [*reversed(known.derived), *known.hypotheses]:
        if lemma.poly.shape == goal.shape and known.ideal.reduce(lemma.poly)[0] == normal:
            equation = known.by_reduction(goal - lemma.poly)
            return equation and shift(lemma, equation)
    return None


def _prepare(known: Knowledge, goal: Poly, effort: int) -> None:
    """Brings in what is known of the goal's pseudo-inverses, determinants and dimensions."""
    ring = known.ring
    known.analyse(goal, effort)
    if known.letters_below(goal, "det"):
        for _ in relate_determinants(known, goal, effort):
            pass
        order_determinants(known, goal)
    known.ideal.reduce(goal)
    for char in [c for c in known.ideal.met if ring.letters[c].kind == "dimension"]:
        size = ring.identity(Size((ring.letters[char].argument,)))
        known.learn_psd(by("dimension", size), given=True)
    if not goal.letters or known.letters_below(goal, "dimension"):
        order_dimensions(known)
    known.complete(COMPLETION_STEPS[effort])
    _learn_projectors(known, goal)


def _learn_projectors(known: Knowledge, goal: Poly) -> None:
    """`0 <= P <= I` for each letter that is a symmetric idempotent."""
    ring = known.ring
    for scalars, word in list(known.ideal.rules):
        if scalars or len(word) != 2 or word[0] != word[1]:
            continue
        p = ring.letter(word[0])
        for projector in (p, ring.identity(p.side) - p) if p.depends <= goal.depends else ():
            if equation := known.by_reduction(projector - projector.T @ projector):
                known.learn_psd(shift(congruence(None, projector), equation), given=True)


def _with_more(known: Knowledge, goal: Poly, effort: int, found: list[Lemma]) -> Lemma | None:
    """The cheap tactics, with these as further hypotheses."""
    if not found:
        return None
    local = known.fork()
    local.hypotheses += found
    return _already_known(local, goal) or _gram(local, goal, True, effort)


def _by_complements(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    return _with_more(known, goal, effort, list(complements_of_hypotheses(known)))


def _by_traces_of_products(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds `tr(P Q) >= 0` for hypotheses that are sums."""
    if goal.shape != SCALAR:
        return None
    traces, found = set(goal.letters), []
    given = [h for h in known.hypotheses if h.poly.shape != SCALAR][-MAX_TRACED:]
    for p, q in combinations(given, 2):
        is_new = p.poly.shape == q.poly.shape and len(p.poly.terms) + len(q.poly.terms) > 2
        if is_new and not traces.isdisjoint(known.ring.trace(p.poly @ q.poly).letters):
            found.append(trace_of_square(known, p, known.ring.identity(p.poly.side), q))
    return _with_more(known, goal, effort, found)


def _by_commuting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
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


_TACTICS: tuple[Callable[[Knowledge, Poly, int], Lemma | None], ...] = (
    as_projector,
    by_common_factor,
    by_discriminant,
    by_peeling,
    _by_complements,
    _by_traces_of_products,
    by_inverting,
    by_splitting,
    by_scaling,
    at_the_ends,
    in_normal_form,
    by_unfolding,
    under_the_trace,
    by_cauchy_schwarz,
    by_conjugation,
    by_trace_bound,
    by_subtracting,
    _by_commuting,
    by_lyapunov,
)
