"""Gives each claim of a file its verdict. Only a replay by the kernel leads to `proved`."""

from __future__ import annotations

import json
from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from os import PathLike
from time import perf_counter
from typing import Any

from schur import exact, tree
from schur.errors import SchurError, SourceError
from schur.kernel import Outcome, Rejected, replay
from schur.kernel.faults import Unsupported
from schur.language import load, parse, shapes
from schur.prover.knowledge import DEEP, NORMAL, QUICK
from schur.prover.search import Attempt, search
from schur.results import ClaimResult, FileResult

ROUNDS = ((QUICK, exact.QUICK), (NORMAL, exact.FULL), (DEEP, 0))
"""The prover and the refuter take turns, each trying harder."""


def check(source: str | PathLike[str] | Any, assume: Any = ()) -> FileResult:
    """Proves or refutes each claim of a text or a file, or SymPy statements under `assume`.

    Bad input gives the verdict `error`.
    """
    if not isinstance(source, str | PathLike):
        return _check_sympy(source, assume)
    if assume not in ((), []):
        message = "`assume=` goes with SymPy statements; in a text, write `assume` lines"
        return FileResult("", error=SourceError(message))
    start = perf_counter()
    is_path = not isinstance(source, str) or ("\n" not in source and source.endswith(".schur"))
    path = str(source) if is_path else ""
    try:
        result = check_program(load(path) if is_path else parse(str(source)), path)
    except SourceError as error:
        result = FileResult(path, error=error)
    return replace(result, seconds=perf_counter() - start)


def _check_sympy(statement: Any, assume: Any) -> FileResult:
    from schur.symbolic import program_from_sympy

    try:
        program, symbols = program_from_sympy(statement, assume)
        result = check_program(program)
    except SchurError as error:
        return FileResult("", error=SourceError(str(error)))
    return replace(result, claims=tuple(replace(claim, symbols=symbols) for claim in result.claims))


def check_program(program: tree.Program, path: str = "", refute: bool = True) -> FileResult:
    """Without `refute`, no instances are sought: neither witnesses nor counterexamples."""
    start = perf_counter()
    program, derived = _answer_derives(program)
    claims = tree.claims(program.statements)
    if not claims:
        message = "there is nothing to check: expected a `claim` or a `derive`"
        return FileResult(path, error=SourceError(message, path=path), program=program)
    attempt, counterexamples = _take_turns(program, claims, refute)
    certificate = json.loads(json.dumps(attempt.certificate()))
    outcomes = _replayed(program, certificate)
    witnessed = _witnessed(program, claims, counterexamples) if refute else {}
    steps = [node for node in program.nodes if isinstance(node, tree.Step)]

    results = []
    for place, (claim, outcome) in enumerate(zip(claims, outcomes, strict=True)):
        step = next((step.label for step in reversed(steps) if step.line < claim.line), "")
        result = ClaimResult(claim, "unknown", step, derived=claim.line in derived)
        if found := counterexamples.get(place):
            result = replace(result, verdict="refuted", reason=found.reason, counterexample=found)
        elif witnessed.get(place) is False and _is_vacuous(program, claim, place):
            result = replace(result, verdict="error", reason="its hypotheses contradict each other")
        elif not outcome.proved:
            result = _unknown(result, attempt, place, outcome, refute)
        elif derived.get(claim.line) is False:
            result = replace(result, reason="no closed form was found in the names of the file")
        else:
            result = _proved(result, outcome, claims, witnessed.get(place, False))
        results.append(result)
    return FileResult(path, tuple(results), None, program, certificate, perf_counter() - start)


def _replayed(program: tree.Program, certificate: Mapping[str, Any]) -> Sequence[Outcome]:
    try:
        return replay(program, certificate).outcomes
    except Rejected as fault:
        refused = Outcome(fault=Unsupported(f"the kernel refused the proof: {fault}"))
        return [refused] * len(tree.claims(program.statements))


def _take_turns(
    program: tree.Program, claims: list[tree.Claim], refute: bool
) -> tuple[Attempt, dict[int, exact.Counterexample]]:
    attempt: Attempt | None = None
    found: dict[int, exact.Counterexample] = {}
    for proving, refuting in ROUNDS:
        attempt = search(program, proving, {claims[place].line for place in found}, attempt)
        outcomes = attempt.checked.outcomes
        undecided = [i for i, outcome in enumerate(outcomes) if not (outcome.proved or i in found)]
        for place in undecided if refute and refuting else ():
            if counterexample := exact.refute(program, claims[place], refuting):
                found[place] = counterexample
        if all(place in found for place in undecided):
            break
    assert attempt
    return attempt, found


def _witnessed(
    program: tree.Program, claims: list[tree.Claim], refuted: Container[int]
) -> dict[int, bool]:
    """Whether each claim's hypotheses can be met. What meets them at one line meets those above."""
    outermost = {id(statement) for statement in program.statements}
    witnessed, below = {}, False
    for place, claim in reversed(list(enumerate(claims))):
        is_outermost = id(claim) in outermost
        if place not in refuted:
            witnessed[place] = (below and is_outermost) or exact.witness(program, claim) is not None
            below = below or (is_outermost and witnessed[place])
    return witnessed


def _is_vacuous(program: tree.Program, claim: tree.Claim, place: int) -> bool:
    """Whether something absurd can be proved in the claim's place."""

    def proves(absurd: tree.Relation) -> bool:
        stand_in = replace(claim, relations=(absurd,))
        probe = tree.rewrite(program, lambda node: stand_in if node is claim else None)
        return _replayed(probe, search(probe, NORMAL).certificate())[place].proved

    one = shapes.number(Fraction(1))
    nothing, negative = tree.Zero(one.shape), shapes.negate(one)
    return proves(tree.Compare(one, "=", nothing)) or proves(tree.Is(negative, "psd"))


def _proved(
    result: ClaimResult, outcome: Outcome, claims: list[tree.Claim], witnessed: bool
) -> ClaimResult:
    def named(kind: str) -> list[Any]:
        return sorted(name for tag, name in outcome.basis if tag == kind)

    return replace(
        result,
        verdict="proved",
        witnessed=witnessed,
        rules=tuple(named("rule")),
        lemmas=tuple(named("lemma")),
        rests_on=tuple(
            claims[place].line for place in named("claim") if claims[place] is not result.claim
        ),
    )


def _unknown(
    result: ClaimResult, attempt: Attempt, place: int, replayed: Outcome, refute: bool
) -> ClaimResult:
    from schur.prover.explaining import explain

    reason, goal = str(replayed.fault), ""
    if not attempt.checked.outcomes[place].proved:
        reason, goal = explain(attempt, result.claim, place)
    if refute:
        reason += "; no counterexample was found among small exact instances"
    return replace(result, reason=reason, goal=goal)


def _answer_derives(program: tree.Program) -> tuple[tree.Program, dict[int, bool]]:
    """Puts a claim in place of each `derive`, and says by line whether it has a closed form."""
    closed = {}
    while derive := next((s for s in program.nodes if isinstance(s, tree.Derive)), None):
        from schur.prover.derive import answer

        program, closed[derive.line] = answer(program, derive)
    return program, closed
