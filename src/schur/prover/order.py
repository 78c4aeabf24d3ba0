"""Tactics that prove a matrix semidefinite, cheapest first."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import combinations

from schur.kernel.ring import Poly
from schur.prover.determinants import relate_determinants
from schur.prover.gram import sum_of_squares
from schur.prover.halves import Halves
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, combine, shift
from schur.prover.lifting import lift, lower_bound, lower_bound_of_forms
from schur.prover.middles import letter_psd
from schur.prover.reductions import (
    as_projector,
    by_conjugation,
    by_lyapunov,
    by_peeling,
    by_subtracting,
    by_unfolding,
    in_normal_form,
)
from schur.prover.scalar_order import (
    by_cauchy_schwarz,
    by_trace_bound,
    order_determinants,
    order_dimensions,
    under_the_trace,
)
from schur.tree import SCALAR, Size

COMPLETION_STEPS = (0, 600, 12_000)
FREE_WEIGHTS = (0, 12, 120)
MAX_TERMS = 400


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
    _prepare(known, goal, effort)
    if lemma := _already_known(known, goal) or modulo_rules(NORMAL):
        return lemma
    for tactic in _TACTICS:
        if lemma := tactic(known, goal, effort):
            return lemma
    return modulo_rules(DEEP) if effort == DEEP else None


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
    factors = list({p.poly: p for p in (*given, *letters)}.values())[:5]
    products: dict[tuple[Lemma, ...], Lemma | None] = {(p,): p for p in factors}
    for count in (2, 3):
        for chosen in combinations(factors, count):
            first = products[chosen[:-1]]
            products[chosen] = first and _product(known, first, chosen[-1])
    found = [lemma for chosen, lemma in products.items() if lemma and chosen[1:]]
    if not found:
        return None
    local = known.fork()
    local.hypotheses += found
    return _already_known(local, goal) or _gram(local, goal, True, effort)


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
    by_peeling,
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
