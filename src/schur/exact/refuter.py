"""The search for a counterexample: small and generic instances first, then ever stranger ones."""

from __future__ import annotations

from itertools import count

from schur.exact.counterexamples import Counterexample, describe
from schur.exact.evaluation import Evaluation
from schur.exact.instance import Instance
from schur.exact.shrinking import shrink
from schur.exact.trials import Failure, Trials
from schur.tree import Claim, Program

QUICK = 500
FULL = 150_000
OVERRUN = 3
"""A trial that has begun may run on to this multiple of the effort."""
SECOND_LOOK = 4_000
"""Steps spent after an undefined line is met, in the hope of a claim that is plainly wrong."""


def refute(program: Program, claim: Claim, effort: int = FULL) -> Counterexample | None:
    """A small counterexample, if one is found within `effort` steps. The search is repeatable."""
    trials = Trials(program, claim)
    trials.meter.limit = OVERRUN * effort
    best = None
    for number in count():
        if trials.meter.steps >= effort:
            break
        found = trials.run(*trials.plan(number))
        if found and (best is None or found.rank < best.rank):
            effort = effort if best else trials.meter.steps + SECOND_LOOK
            trials.meter.limit = OVERRUN * effort
            best = found
            if found.rank == 0:
                break
    return _report(trials, best) if best else None


def counterexample(program: Program, claim: Claim, instance: Instance) -> Counterexample | None:
    """The instance, shrunk; None unless the claim fails or is undefined on it."""
    trials = Trials(program, claim)
    found = trials.judge(Evaluation(program, claim, instance))
    return _report(trials, found) if found else None


def _report(trials: Trials, failure: Failure) -> Counterexample | None:
    # The replay shares no stored value with the search.
    replay = Evaluation(trials.program, trials.claim, shrink(trials, failure).at.instance)
    finding = replay.finding()
    return describe(replay, finding) if finding.status in ("fails", "undefined") else None
