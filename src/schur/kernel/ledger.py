"""The facts established so far, and the only door through which an untrusted advisor adds to them.

The kernel asks the questions. While a proof is sought the advisor is the prover; in a replay it is
the certificate, which is the list of the prover's answers.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, Protocol

from schur.kernel.faults import Rejected, Unsupported
from schur.kernel.ring import Poly, Ring
from schur.kernel.rules import ALGEBRA, Fact
from schur.tree import Statement

Basis = frozenset[tuple[str, Any]]
"""What a fact rests on: ("rule", name), ("lemma", id) and ("claim", its place in the file)."""


@dataclass(frozen=True, slots=True)
class Cite:
    """In an answer, the fact at this place of the ledger."""

    index: int


@dataclass(frozen=True, slots=True, eq=False)
class Entry:
    """A fact with its reason. In `arguments`, each premise is an `Entry`."""

    fact: Fact
    reason: str
    arguments: tuple[Any, ...]
    basis: Basis
    statement: Statement


class Unproved(Unsupported):
    def __init__(self, purpose: str, goal: Fact) -> None:
        super().__init__(f"no proof was found that {purpose}")
        self.goal = goal


class Advisor(Protocol):
    def answer(self, ledger: Ledger, question: str, *context: Any) -> Any: ...

    def scope(self, ledger: Ledger) -> AbstractContextManager[None]: ...


class Ledger:
    def __init__(self, advisor: Advisor) -> None:
        self.ring = Ring()
        self.advisor = advisor
        self.entries: list[Entry] = []
        self.journal: list[Entry] = []
        """Every entry ever made, those of closed scopes too: the text of the proof."""
        self.statement = Statement()
        self.used: Basis = frozenset()
        self._settled: dict[Fact, Entry] = {}

    def ask(self, question: str, *context: Any) -> Any:
        return self.advisor.answer(self, question, *context)

    def note(self, kind: str, name: Any) -> None:
        self.used |= {(kind, name)}

    def enter(self, fact: Fact, reason: str, basis: Basis = frozenset(), *arguments: Any) -> Entry:
        """Adds a fact without a check: for hypotheses, and for what the kernel's own rules give."""
        entry = Entry(fact, reason, arguments, basis, self.statement)
        self.entries.append(entry)
        self.journal.append(entry)
        return entry

    def require(self, goal: Fact, purpose: str) -> None:
        """Has the advisor prove `goal`. `purpose` says, for people, what that would show."""
        if not goal.poly.terms:
            return
        if goal not in self._settled:
            proof = self.ask("prove", goal, purpose)
            if proof is None:
                raise Unproved(purpose, goal)
            entry = self._follow(proof)
            if entry.fact != goal:
                raise Rejected(f"the certificate does not show that {purpose}")
            self._settled[goal] = entry
        entry = self._settled[goal]
        self.used |= entry.basis
        self.enter(goal, "goal", entry.basis, entry, purpose)

    def simplify(self, poly: Poly, role: str) -> Poly:
        """A polynomial of the advisor's choice that it has proved equal to `poly`."""
        proof = self.ask("simplify", poly, role)
        if proof is None:
            return poly
        entry = self._follow(proof)
        if entry.fact.kind != "zero":
            raise Rejected("a simplification is not an equation")
        simpler = poly - entry.fact.poly
        self.enter(entry.fact, "simplified", entry.basis, entry, role, poly, simpler)
        return simpler

    @contextmanager
    def scope(self) -> Iterator[None]:
        """What is assumed or proved inside is forgotten at the end."""
        count, settled = len(self.entries), dict(self._settled)
        try:
            with self.advisor.scope(self):
                yield
        finally:
            del self.entries[count:]
            self._settled = settled

    def _follow(self, proof: Any) -> Entry:
        """Applies each step `(rule, argument, ...)`. The last item cites the conclusion."""
        *steps, conclusion = proof
        for rule, *given in steps:
            if rule not in ALGEBRA:
                raise Rejected(f"there is no rule named {rule!r}")
            premises: list[Entry] = []
            arguments, facts = self._resolve(given, premises)
            try:
                fact = ALGEBRA[rule](*facts)
            except Rejected as fault:
                raise Rejected(f"rule {rule}: {fault}") from None
            basis = frozenset({("rule", rule)}).union(*[premise.basis for premise in premises])
            self.enter(fact, rule, basis, *arguments)
        entry = self.entries[conclusion.index]
        self.used |= entry.basis
        return entry

    def _resolve(self, given: Any, premises: list[Entry]) -> tuple[Any, Any]:
        """The arguments with an entry for each citation, and with that entry's fact."""
        arguments, facts = list(given), list(given)
        for place, argument in enumerate(given):
            kind = type(argument)
            if kind is tuple:
                arguments[place], facts[place] = self._resolve(argument, premises)
            elif kind is Cite:
                premises.append(entry := self.entries[argument.index])
                arguments[place], facts[place] = entry, entry.fact
            elif kind is Fact or kind is Entry:
                raise Rejected("a premise must be cited from the ledger")
        return tuple(arguments), tuple(facts)
