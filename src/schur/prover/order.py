"""Tactics that prove a matrix semidefinite, cheapest first."""

from __future__ import annotations

from collections.abc import Callable

from schur.kernel.ring import Poly
from schur.prover.consequences import (
    already_known,
    by_chaining,
    by_commuting,
    by_duals,
    by_eigenvector,
    by_minors,
    by_schur_complements,
    by_traces_of_products,
    learn_projectors,
)
from schur.prover.determinant_order import by_common_factor, order_determinants
from schur.prover.determinants import relate_determinants
from schur.prover.discriminants import by_discriminant
from schur.prover.gram import as_sum_of_squares
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, shift
from schur.prover.lifting import as_words, lift, lower_bound
from schur.prover.middles import letter_psd
from schur.prover.pivoting import by_completing_the_square
from schur.prover.reductions import (
    as_projector,
    as_zero,
    at_the_ends,
    by_clearing,
    by_conjugation,
    by_inverting,
    by_peeling,
    by_scaling,
    by_splitting,
    by_subtracting,
    by_unfolding,
    in_normal_form,
)
from schur.prover.roots import by_lyapunov, by_squaring
from schur.prover.scalar_order import (
    by_cauchy_schwarz,
    by_trace_bound,
    order_dimensions,
    under_the_trace,
)
from schur.tree import SCALAR, Size

COMPLETION_STEPS = (0, 600, 12_000)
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
    if lemma := as_sum_of_squares(known, goal, reduced=False):
        return lemma
    if known.depth > 1 and goal != goal.T and not known.by_reduction(goal - goal.T):
        return None
    lifted, link = lift(known, goal)
    if link and (lemma := as_sum_of_squares(known, lifted, reduced=False)):
        return shift(lemma, link)

    if lemma := lower_bound(known, lifted, effort) or _with_open_forms(known, lifted, effort):
        return shift(lemma, link) if link else lemma

    def modulo_rules(level: int) -> Lemma | None:
        lemma = as_sum_of_squares(known, lifted, True, level) if link else None
        return shift(lemma, link) if lemma and link else as_sum_of_squares(known, goal, True, level)

    if lemma := modulo_rules(QUICK) or already_known(known, goal):
        return lemma
    if effort == QUICK:
        return None
    if known.letters_below(goal, "det"):
        # Before the search for relations among determinants has swollen the rules.
        with known.budget.at_most(known.budget.left // 2):
            if lemma := by_common_factor(known.fork(), goal, effort):
                return lemma
    _prepare(known, goal, effort)
    if lemma := already_known(known, goal) or modulo_rules(NORMAL):
        return lemma
    for tactic in _TACTICS:
        # No tactic may starve those after it.
        with known.budget.at_most(known.budget.left // (3 if known.depth == 1 else 1)):
            if lemma := tactic(known, goal, effort):
                return lemma
    if effort == DEEP and (lemma := modulo_rules(DEEP)):
        return lemma
    return by_completing_the_square(known.fork(), goal, effort)


def _with_open_forms(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """The inverses in a scalar show only when its quadratic forms are written as words."""
    opened = as_words(goal) if goal.shape == SCALAR and effort else goal
    if opened == goal:
        return None
    lifted, link = lift(known, opened)
    lemma = as_sum_of_squares(known, lifted, reduced=False) if link else None
    lemma = lemma or lower_bound(known, lifted, effort)
    lemma = shift(lemma, link) if lemma and link else lemma
    return lemma and shift(lemma, by("one_by_one", goal - opened))


def _prepare(known: Knowledge, goal: Poly, effort: int) -> None:
    """Brings in what is known of the goal's pseudo-inverses, determinants and dimensions."""
    ring = known.ring
    known.analyse(goal, effort)
    if known.letters_below(goal, "det") or known.assumes_determinants():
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
    learn_projectors(known, goal)


_TACTICS: tuple[Callable[[Knowledge, Poly, int], Lemma | None], ...] = (
    as_zero,
    as_projector,
    by_chaining,
    by_common_factor,
    by_discriminant,
    by_peeling,
    by_schur_complements,
    by_traces_of_products,
    by_inverting,
    by_splitting,
    by_scaling,
    by_squaring,
    at_the_ends,
    by_clearing,
    in_normal_form,
    by_unfolding,
    under_the_trace,
    by_cauchy_schwarz,
    by_conjugation,
    by_trace_bound,
    by_subtracting,
    by_commuting,
    by_duals,
    by_minors,
    by_eigenvector,
    by_lyapunov,
)
