"""Says why a claim was not proved, and what is left to prove."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from schur import tree
from schur.kernel.ledger import Unproved
from schur.language.text import to_text
from schur.prover.budget import Exhausted
from schur.prover.search import Attempt
from schur.prover.spelling import Speller

MAX_SHOWN_TERMS = 300
UNNAMED_MOMENTS = (tree.Expectation.__name__, tree.Covariance.__name__)
STEPS_TO_SIMPLIFY = 50_000


def explain(attempt: Attempt, claim: tree.Claim, place: int) -> tuple[str, str]:
    """The reason, and the goal in the claim language or "". `place` is that of the claim."""
    as_invariant = (attempt.dropped[r] for r in claim.relations if r in attempt.dropped)
    attempt = next(as_invariant, attempt)
    outcome = attempt.checked.outcomes[place]
    reason = str(outcome.fault)
    if outcome.at and outcome.at.line != claim.line:
        reason = f"at line {outcome.at.line}, {reason}"
    if (
        not isinstance(outcome.fault, Unproved)
        or len(outcome.fault.goal.poly.terms) > MAX_SHOWN_TERMS
    ):
        return reason, ""
    goal = outcome.fault.goal
    letters = goal.poly.ring.letters
    if any(letters[char].argument.rstrip("#") in UNNAMED_MOMENTS for char in goal.poly.depends):
        return f"{reason}: give the law of all that is hidden in an `invariant` line", ""
    view = attempt.advisor.left_open[goal]
    known = view.known
    known.budget.limit = known.budget.spent + STEPS_TO_SIMPLIFY
    forms = [goal]
    with suppress(Exhausted):
        normal = known.ideal.reduce(goal.poly)[0]
        if normal.terms and known.inverted_in(goal.poly) is None:
            forms.append(replace(goal, poly=normal))
    speller = Speller(known, view.lets)
    return reason, min((to_text(speller.relation(form)) for form in forms), key=len)
