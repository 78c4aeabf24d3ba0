"""The simulation route: which trials a scope gets, and what they say of each claim together."""

import gc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

from schur import tree
from schur.montecarlo import (
    FAMILIES,
    FIXED,
    GAUSSIAN,
    POLICIES,
    Evidence,
    Finding,
    Setup,
    Simulation,
    Tallies,
    Trial,
)
from schur.montecarlo.simulation import add
from schur.validation.cases import Case, describe
from schur.validation.real_search import REAL_SEARCH, SLOWER, has_search
from schur.validation.results import Outcome
from schur.validation.scopes import Scope
from schur.validation.settings import Settings


@dataclass(frozen=True)
class Plan:
    trial: Trial
    regimes: frozenset[str]
    conditions: tuple[str, ...]
    """The noise family, the policy and the rounds, so far as they matter."""
    places: tuple[int, ...]
    """For each claimed relation, the place of its claim among the file's."""
    staged: bool
    """Whether it is judged at each doubling of the draws, for the plot."""


@dataclass(frozen=True)
class Run:
    plan: Plan
    stages: Sequence[Sequence[Finding]]
    """A finding for each claimed relation, as the draws grow. The last stage has them all."""


def plan_trials(
    program: tree.Program, scope: Scope, cases: Sequence[Case], settings: Settings
) -> list[Plan]:
    if not (cases and scope.claims_anything_random):
        return []
    nodes = list(scope.nodes())
    free = any(isinstance(node, tree.Random) and node.family == "Moments" for node in nodes)
    chooses = any(isinstance(node, tree.Choose) for node in nodes)
    claims = zip(scope.places(program), scope.claims, strict=True)
    places = tuple(place for place, claim in claims for _ in claim.relations)
    plans: list[Plan] = []
    for case, setup in _setups(scope, cases, settings.suite.rounds, free, chooses):
        conditions = {
            f"{setup.family.name}{' and Gaussian' * setup.alternate} noise": free,
            f"{setup.policy.name} policy": chooses and setup.rounds,
            f"{setup.rounds} round{'s' * (setup.rounds != 1)}": scope.has_loop,
        }
        draws = settings.trial_draws // (SLOWER if setup.policy == REAL_SEARCH else 1)
        trial = Trial(scope.lines, setup, draws, (settings.seed, places[0], len(plans)))
        labels = tuple(filter(conditions.get, conditions))
        plans.append(Plan(trial, case.regimes, labels, places, staged=not plans))
    return plans


def _setups(
    scope: Scope, cases: Sequence[Case], rounds: int, free: bool, chooses: bool
) -> Iterator[tuple[Case, Setup]]:
    """Every family and policy on the ordinary case; on the others, they take turns."""
    families = FAMILIES if free else (GAUSSIAN,)
    policies = POLICIES if chooses else (FIXED,)
    ordinary = replace(cases[0].setup(), rounds=rounds)
    variants = [(family, FIXED) for family in families]
    variants += [(GAUSSIAN, policy) for policy in policies[1:]]
    for family, policy in variants:
        yield cases[0], replace(ordinary, family=family, policy=policy)
    if free:
        yield cases[0], replace(ordinary, family=FAMILIES[1], alternate=True)
    if scope.has_loop:
        yield cases[0], replace(ordinary, rounds=0)
        for policy in policies[2:3] or policies:
            yield cases[0], replace(ordinary, policy=policy, rounds=1)
    if has_search(scope):
        yield cases[0], replace(ordinary, policy=REAL_SEARCH)
    turns = zip(cycle(families[::-1]), cycle(policies[::-1]))
    for case, (family, policy) in zip(cases[1:], turns, strict=False):
        yield case, replace(case.setup(), family=family, policy=policy, rounds=rounds)


def trial_level(alpha: float, plans: Sequence[Plan]) -> float:
    """Each relation in each trial has an equal share of the false-alarm rate."""
    return alpha / max(1, sum(len(plan.places) for plan in plans))


def tally_span(trial: Trial, span: int) -> Tallies:
    gc.collect()  # The last span's tape is a cycle, and many of those would add to the peak.
    return Simulation(trial).tally(span)[-1]


def run_trial(plan: Plan, level: float, later: Tallies | None = None) -> list[list[Finding]]:
    """Runs the first span, and judges each stage. `later` sums the other spans' tallies."""
    simulation = Simulation(plan.trial)
    tallies = simulation.tally(0, plan.staged)
    if later:
        tallies.append(add(tallies[-1], later))
    return [simulation.judge(tally, level) for tally in tallies]


class _Test(NamedTuple):
    """One link of a claim's chain, judged in one trial."""

    plan: Plan
    link: int
    evidence: Evidence


def simulation_outcome(place: int, runs: Sequence[Run], level: float) -> Outcome:
    """Of the claim at this place. It passes only if each of its links was fully tested."""
    found = [
        (run.plan, link, finding)
        for run in runs
        for link, finding in enumerate(run.stages[-1])
        if run.plan.places[link] == place
    ]
    if not found:
        return Outcome("simulation", "untested", "nothing in it is random")
    tests = [_Test(plan, link, each) for plan, link, each in found if isinstance(each, Evidence)]
    full = [test for test in tests if not test.evidence.one_sided]
    least = min((test.evidence.p_value for test in tests), default=1.0)
    if least < level:
        outcome = _rejected(min(tests, key=lambda test: test.evidence.p_value))
    elif untested := {link for _, link, _ in found} - {test.link for test in full}:
        reasons = (each for _, link, each in found if link in untested and isinstance(each, str))
        return Outcome("simulation", "untested", next(reasons, "only a bound could be tested"))
    else:
        outcome, tests = _passed(full, len({id(plan) for plan, _, _ in found})), full
    draws = {id(test.plan): test.evidence.draws for test in tests}
    return replace(
        outcome,
        cases=len(draws),
        draws=sum(draws.values()),
        p_value=min(1.0, len(found) * least),
        level=len(found) * level,
    )


def _rejected(test: _Test) -> Outcome:
    witness = f"{', '.join(test.plan.conditions)}\n{describe(test.plan.trial.setup)}"
    return Outcome("simulation", "rejected", test.evidence.fault, witness=witness.strip())


def _passed(tests: Sequence[_Test], trials: int) -> Outcome:
    """An error is caught by the sharpest trial; a chain is as sharp as its bluntest link."""
    # A degenerate trial has no scores, and says little of how sharp the test is elsewhere.
    ranked = sorted(tests, key=lambda t: (not t.evidence.scores.size, t.evidence.resolution))
    sharpest = {test.link: test.evidence for test in reversed(ranked)}
    null = "exact" if all(test.evidence.exact for test in tests) else "large-sample"
    plans = {id(test.plan): test.plan for test in tests}.values()
    regimes = sorted({regime for plan in plans for regime in plan.regimes})
    conditions = dict.fromkeys(label for plan in plans for label in plan.conditions)
    return Outcome(
        "simulation",
        "passed",
        f"no test rejects it ({null} null laws; {len(plans)} of {trials} trials could be judged)",
        sensitivity=max(sharpest.values(), key=lambda evidence: evidence.resolution).sensitivity,
        regimes=(*regimes, *conditions),
    )
