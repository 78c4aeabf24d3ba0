"""Tries strategies on a whole file, and keeps the run that proves the most."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import Any

from schur import tree
from schur.kernel import Checked, Outcome
from schur.kernel.faults import Unsupported
from schur.kernel.theorem import check
from schur.prover.advisor import Advisor, Strategy
from schur.prover.encoding import encode
from schur.prover.invariants import Guess, guess_invariants
from schur.prover.knowledge import DEEP, NORMAL, QUICK

LONG_CHAIN = 3
MANY_OBSERVATIONS = 3
MAX_RESTARTS = 12
EFFORTS = (QUICK, NORMAL, DEEP)


@dataclass(frozen=True)
class Attempt:
    """One run. Its outcomes are the prover's hopes: they count once the certificate is replayed."""

    checked: Checked
    advisor: Advisor
    lemmas: dict[str, Any]
    dropped: Mapping[tree.Relation, Attempt] = field(default_factory=dict)
    """For each guessed invariant that was given up, the run in which it failed."""

    @property
    def score(self) -> tuple[int, int]:
        """What is proved; then how many claims were at least reached."""
        outcomes = self.checked.outcomes
        proved = sum(outcome.proved for outcome in outcomes) + self.checked.complete
        return proved, sum(isinstance(outcome.at, tree.Claim) for outcome in outcomes)

    def certificate(self) -> dict[str, Any]:
        return encode(self.advisor.answers) | {"lemmas": self.lemmas}


def search(
    program: tree.Program, effort: int, hopeless: Container[int] = (), best: Attempt | None = None
) -> Attempt:
    """The best of `best` and this effort's runs. `hopeless` has the lines of false claims."""
    claims = tree.claims(program.statements)
    has_loop = any(isinstance(statement, tree.Loop) for statement in program.statements)
    for thorough in (False, True) if has_loop and effort else (False,):
        guesses = guess_invariants(program, thorough)
        for strategy in strategies(program, effort):
            advise = partial(Advisor, program, strategy, hopeless=hopeless)
            attempt = run_until_stable(program, guesses, advise)
            # Among equals the plainest run wins, since it shows the goal most as it was written.
            if not best or (attempt.score, strategy == Strategy(effort)) > (best.score, False):
                best = attempt
            failed = [c for c, o in zip(claims, best.checked.outcomes, strict=True) if not o.proved]
            if best.checked.complete or (failed and all(c.line in hopeless for c in failed)):
                return best
    assert best
    return best


def strategies(program: tree.Program, effort: int) -> Iterator[Strategy]:
    """Those that could make a difference to this file, the most promising first."""
    nodes = program.nodes
    depths: dict[str, int] = {}
    for let in (node for node in nodes if isinstance(node, tree.Let)):
        parts = list(tree.walk(let.value))
        inner = [depths[n.name] for n in parts if isinstance(n, tree.Name) and n.name in depths]
        depths[let.name] = max(inner, default=0) + (len(inner) > 1)
    observations = max((len(n.values) for n in nodes if isinstance(n, tree.Given)), default=0)
    literal = any(
        not size.dims and size.constant > 1
        for node in nodes
        if isinstance(node, tree.Declare)
        for size in node.shape
    )
    plain = Strategy(effort)
    named, information = replace(plain, name_lets=True), replace(plain, information_form=True)
    is_chain = max(depths.values(), default=0) >= LONG_CHAIN
    ordered = [named, plain] if is_chain else [plain, named] if depths else [plain]
    if observations > 1:
        ordered.insert(0 if observations >= MANY_OBSERVATIONS and not is_chain else 2, information)
        ordered.append(replace(plain, stacked=True))
    if is_chain:
        ordered.insert(1, replace(named, information_form=True))
    if literal:
        ordered.append(replace(plain, by_entries=True))
    yield from ordered if effort else ordered[:1]


def run_until_stable(
    program: tree.Program, guesses: dict[int, Guess], advise: Callable[[dict[int, Guess]], Advisor]
) -> Attempt:
    """Drops each guessed invariant that is not proved, and starts again."""
    guesses = dict(guesses)
    dropped: dict[tree.Relation, Attempt] = {}
    for _ in range(MAX_RESTARTS):
        advisor = advise(guesses)
        attempt = _run(program, advisor)
        guess, relation = guesses.get(id(advisor.ledger.statement)), advisor.invariant
        if attempt.checked.complete or not guess or relation not in guess.relations:
            break
        dropped[relation] = attempt
        guesses[id(advisor.ledger.statement)] = guess.without(relation)
    return replace(attempt, dropped=dropped)


def _run(program: tree.Program, advisor: Advisor) -> Attempt:
    lemmas: dict[str, Any] = {}

    def is_proved(use: tree.Use) -> bool:
        certificate = _prove_lemma(use.theorem)
        if certificate:
            lemmas.update(certificate["lemmas"])
            lemmas[use.theorem_id] = {key: certificate[key] for key in ("letters", "answers")}
        return bool(certificate)

    try:
        checked = check(program, advisor.ledger, is_proved)
    except Advisor.SLIPS as slip:
        lost = Outcome(fault=Unsupported(f"the search went wrong ({slip})"))
        checked = Checked((lost,) * len(tree.claims(program.statements)), False, advisor.ledger)
    return Attempt(checked, advisor, lemmas)


@lru_cache(maxsize=256)
def _prove_lemma(theorem: tree.Program) -> dict[str, Any] | None:
    for effort in EFFORTS:
        if (attempt := search(theorem, effort)).checked.complete:
            return attempt.certificate()
    return None
