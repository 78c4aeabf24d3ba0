"""The exact route: each claim against conditioning in rationals, worked out from the model."""

from collections.abc import Sequence

from schur import exact, tree
from schur.validation.cases import Case
from schur.validation.results import Outcome
from schur.validation.scopes import Scope


def check_exactly(
    program: tree.Program, scope: Scope, cases: Sequence[Case], effort: int
) -> list[Outcome]:
    """An outcome for each claim of the scope."""
    outcomes: list[Outcome] = []
    above = None
    for line in (line for line in scope.lines if not isinstance(line, tree.Step)):
        if isinstance(line, tree.Claim):
            # A statement often repeats its proof's last claim, and would get the very same search.
            repeats = line == above and outcomes[-1].status == "passed"
            outcomes.append(outcomes[-1] if repeats else _check(program, line, cases, effort))
        above = line
    return outcomes


def _check(program: tree.Program, claim: tree.Claim, cases: Sequence[Case], effort: int) -> Outcome:
    """On the cases, and then on whatever the refuter aims at within `effort`."""
    held: list[Case] = []
    obstacle = "no instance that satisfies the hypotheses was found"
    found = None
    for case in cases:
        finding = exact.evaluate(program, claim, case.instance)
        if finding.status == "holds":
            held.append(case)
        elif finding.status == "not-evaluable":
            obstacle = finding.reason
        elif found := exact.counterexample(program, claim, case.instance):
            break
    if found := found or exact.refute(program, claim, effort):
        return Outcome("exact", "rejected", found.reason, len(held) + 1, witness=str(found))
    if not held:
        return Outcome("exact", "untested", obstacle)
    return Outcome(
        "exact",
        "passed",
        "it holds exactly on each instance, and a search found no counterexample",
        len(held),
        sensitivity="any error on these instances",
        regimes=tuple(sorted({regime for case in held for regime in case.regimes})),
    )
