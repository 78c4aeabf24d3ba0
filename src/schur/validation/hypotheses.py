"""Is each hypothesis needed? A counterexample or a simulation says yes, and a proof says no."""

from dataclasses import replace
from functools import partial

from schur import exact, tree
from schur.checking import check_program
from schur.validation.cases import covering_cases
from schur.validation.results import Hypothesis, Outcome
from schur.validation.scopes import scopes
from schur.validation.settings import SUITES, Settings
from schur.validation.simulation_route import (
    Run,
    plan_trials,
    run_trial,
    simulation_outcome,
    trial_level,
)
from schur.validation.weakenings import Weakening, bare_theorem

FIRST_LOOK = 4 * exact.QUICK


def weigh(program: tree.Program, weakening: Weakening, settings: Settings) -> Hypothesis:
    """A row of the table. `settings.alpha` is this row's share of the false-alarm rate."""
    row = partial(Hypothesis, weakening.before.line, weakening.before.text, weakening.change)
    theorem = weakening.applied_to(bare_theorem(program))
    claims = tree.claims(theorem.statements)

    def refuted(effort: int) -> Hypothesis | None:
        for claim in claims:
            if found := exact.refute(theorem, claim, effort):
                evidence = f"line {claim.line} is refuted: {found.reason}"
                return row("needed", evidence, str(found), found)
        return None

    if needed := refuted(FIRST_LOOK):
        return needed
    # Other noise and other policies are what exact instances reach least well.
    if isinstance(weakening.before, tree.Random | tree.Choose) and (
        rejected := _first_rejection(theorem, settings)
    ):
        claim, outcome = rejected
        evidence = f"simulation rejects line {claim.line}: {outcome.summary}"
        return row("needed", evidence, outcome.witness)
    if needed := refuted(settings.suite.effort // 4 // len(claims)):
        return needed
    # The proof's own steps may lead the prover, or may themselves need the hypothesis.
    for attempt in dict.fromkeys([theorem, weakening.applied_to(program)]):
        results = check_program(attempt, refute=False).claims
        proved = {result.line for result in results if result.verdict == "proved"}
        if all(claim.line in proved for claim in claims):
            return row("not needed", "the kernel accepts a proof of the weakened theorem")
    undecided = row("undecided", "neither a counterexample nor a proof was found")
    return refuted(settings.suite.effort // len(claims)) or undecided


def _first_rejection(
    theorem: tree.Program, settings: Settings
) -> tuple[tree.Claim, Outcome] | None:
    few = replace(settings, suite=replace(SUITES["quick"], candidates=1, cases=2), draws=None)
    plans = [
        plan
        for scope in scopes(theorem.statements)
        for plan in plan_trials(theorem, scope, covering_cases(theorem, scope, few), few)
    ]
    level = trial_level(settings.alpha, plans)
    for plan in plans:
        run = Run(plan, run_trial(plan, level))
        for place in plan.places:
            outcome = simulation_outcome(place, [run], level)
            if outcome.status == "rejected":
                return tree.claims(theorem.statements)[place], outcome
    return None
