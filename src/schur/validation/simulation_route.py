"""The simulation route: which trials a scope gets, and what they say of each claim together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle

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
        yield cases[0], replace(ordinary, family=families[1], alternate=True)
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
    return Simulation(trial).tally(span)[-1]


def run_trial(plan: Plan, level: float, later: Tallies | None = None) -> list[list[Finding]]:
    """Runs the first span, and judges each stage. `later` sums the other spans' tallies."""
    simulation = Simulation(plan.trial)
    tallies = simulation.tally(0, plan.staged)
    if later:
        tallies.append(add(tallies[-1], later))
    return [simulation.judge(tally, level) for tally in tallies]


def simulation_outcome(place: int, runs: Sequence[Run], level: float) -> Outcome:
    """Of the claim at this place. It passes only if each of its links was fully tested."""
    found = [
        (run.plan, link, finding)
        for run in runs
        for link, finding in enumerate(run.stages[-1])
        if run.plan.places[link] == place
    ]
    tested = [
        (plan, link, finding) for plan, link, finding in found if not isinstance(finding, str)
    ]
    full = [(plan, link, evidence) for plan, link, evidence in tested if not evidence.one_sided]
    worst = min(tested, key=lambda test: test[2].p_value, default=None)
    if worst and worst[2].p_value < level:
        witness = "\n".join([", ".join(worst[0].conditions), describe(worst[0].trial.setup)])
        outcome = Outcome("simulation", "rejected", worst[2].fault, witness=witness.strip())
    elif untested := {link for _, link, _ in found} - {link for _, link, _ in full}:
        reasons = (f for _, link, f in found if link in untested and isinstance(f, str))
        return Outcome("simulation", "untested", next(reasons, "only a bound could be tested"))
    elif not worst:
        return Outcome(
            "simulation", "untested", "nothing in it is random, or no instance was found"
        )
    else:
        outcome = _passed(full, len({id(plan) for plan, _, _ in found}))
    trials = {id(plan): evidence.draws for plan, _, evidence in tested}
    return replace(
        outcome,
        cases=len(trials),
        draws=sum(trials.values()),
        p_value=min(1.0, len(found) * worst[2].p_value),
        level=len(found) * level,
    )


def _passed(tests: Sequence[tuple[Plan, int, Evidence]], trials: int) -> Outcome:
    """An error is caught by the sharpest trial; a chain is as sharp as its bluntest link."""
    by_resolution = sorted(tests, key=lambda test: (not test[2].scores.size, test[2].resolution))
    sharpest = {link: evidence for _, link, evidence in reversed(by_resolution)}
    bluntest = max(sharpest.values(), key=lambda evidence: evidence.resolution)
    null = "exact" if all(evidence.exact for _, _, evidence in tests) else "large-sample"
    judged = len({id(plan) for plan, _, _ in tests})
    conditions = dict.fromkeys(label for plan, _, _ in tests for label in plan.conditions)
    regimes = sorted({regime for plan, _, _ in tests for regime in plan.regimes})
    return Outcome(
        "simulation",
        "passed",
        f"no test rejects it ({null} null laws; {judged} of {trials} trials could be judged)",
        sensitivity=bluntest.sensitivity,
        regimes=(*regimes, *conditions),
    )
