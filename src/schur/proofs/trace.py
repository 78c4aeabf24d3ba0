"""Watches the kernel replay a certificate, and lists what it does at each line of the file.

The subclasses here only take notes. Nothing that they record bears on a verdict.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from schur import tree
from schur.kernel.certificate import Reader
from schur.kernel.laws import Laws
from schur.kernel.ledger import Advisor, Entry, Ledger
from schur.kernel.meaning import Goal, Scope
from schur.kernel.noise import Frame
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact
from schur.kernel.theorem import Walker, has_history


@dataclass(frozen=True)
class Evaluated:
    expr: tree.Expr
    value: Poly


@dataclass(frozen=True)
class Meant:
    """The facts that a relation comes down to."""

    relation: tree.Relation
    goals: list[Goal]


@dataclass(frozen=True)
class Bound:
    name: str
    value: Poly


@dataclass(frozen=True)
class Drawn:
    noise: Poly
    covariance: Poly


@dataclass(frozen=True)
class Required:
    """A goal that was met. It has no `proof` if it expands to zero."""

    goal: Fact
    purpose: str
    proof: Entry | None


@dataclass(frozen=True)
class Simplified:
    role: str
    before: Poly
    after: Poly
    proof: Entry | None


@dataclass
class Conditioned:
    """Moments of `targets` given `data`. Each is paired with its affine form in the noise."""

    targets: list[tuple[Poly, Poly]] = field(default_factory=list)
    data: list[tuple[Poly, Poly]] = field(default_factory=list)
    groups: Sequence[Sequence[int]] = ()
    gains: list[tuple[Poly, Required | None]] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


@dataclass(frozen=True)
class Scoped:
    """The start or the end of a `suppose` block or of a round."""

    opens: bool


Event = Entry | Evaluated | Meant | Bound | Drawn | Required | Simplified | Conditioned | Scoped


@dataclass(frozen=True)
class Visit:
    """One stay at a line. The kernel comes to a loop and to its invariants several times."""

    statement: tree.Statement
    events: list[Event] = field(default_factory=list)
    rules: set[str] = field(default_factory=set)


def watch(program: tree.Program, certificate: Mapping[str, Any]) -> tuple[Ledger, list[Visit]]:
    """`certificate` is one that the kernel has accepted, with those of its lemmas."""
    ledger = _Ledger(Reader(certificate))
    scope = _Scope(_Laws(ledger, has_history(program)))
    Walker(ledger, lambda use: True).block(program.statements, scope)
    return ledger, ledger.visits


class _Ledger(Ledger):
    def __init__(self, advisor: Advisor) -> None:
        self.visits: list[Visit] = []
        self.events: list[Event] = []
        self.order: Any = None
        super().__init__(advisor)

    @property
    def statement(self) -> tree.Statement:
        return self.visits[-1].statement

    @statement.setter
    def statement(self, statement: tree.Statement) -> None:
        self.visits.append(Visit(statement))
        self.events = self.visits[-1].events

    def ask(self, question: str, *context: Any) -> Any:
        answer = super().ask(question, *context)
        if question == "order":
            self.order = answer
        return answer

    def note(self, kind: str, name: Any) -> None:
        super().note(kind, name)
        if kind == "rule":
            self.visits[-1].rules.add(name)

    def enter(self, *entry: Any) -> Entry:
        entered = super().enter(*entry)
        self.events.append(entered)
        return entered

    def require(self, goal: Fact, purpose: str) -> None:
        count = len(self.journal)
        super().require(goal, purpose)
        self.events.append(Required(goal, purpose, self._last_since(count)))

    def simplify(self, poly: Poly, role: str) -> Poly:
        count = len(self.journal)
        simpler = super().simplify(poly, role)
        self.events.append(Simplified(role, poly, simpler, self._last_since(count)))
        return simpler

    def _last_since(self, count: int) -> Entry | None:
        return self.journal[-1] if len(self.journal) > count else None

    @contextmanager
    def scope(self) -> Iterator[None]:
        self.events.append(Scoped(opens=True))
        with super().scope():
            yield
        self.events.append(Scoped(opens=False))


class _Laws(Laws):
    ledger: _Ledger
    forms: list[Poly]
    current: Conditioned

    def draw(self, name: str, covariance: Poly, gaussian: bool, fresh: bool = True) -> Poly:
        events, place = self.ledger.events, len(self.ledger.events)
        noise = super().draw(name, covariance, gaussian, fresh)
        events.insert(place, Drawn(noise, covariance))
        return noise

    def frame(self, values: Sequence[Poly], history: bool) -> tuple[Frame, list[Poly]]:
        frame, self.forms = super().frame(values, history)
        return frame, self.forms

    def condition(
        self, targets: Sequence[Poly], values: Sequence[Poly], given: tree.Given, means: bool
    ) -> Any:
        ledger, outer = self.ledger, self.ledger.events
        self.current = event = Conditioned()
        outer.append(event)
        ledger.events, ledger.order = event.events, None
        try:
            posterior = super().condition(targets, values, given, means)
        finally:
            ledger.events = outer
        pairs = list(zip([*values, *targets], self.forms, strict=True))
        event.data = [*(self.world.observations if given.history else ()), *pairs[: len(values)]]
        event.targets = pairs[len(values) :]
        event.groups = ledger.order or [(i,) for i in range(len(event.data))]
        return posterior

    def _gain(self, *covariances: Poly) -> Poly:
        count = len(self.ledger.events)
        gain = super()._gain(*covariances)
        required = (e for e in self.ledger.events[count:] if isinstance(e, Required))
        self.current.gains.append((gain, next(required, None)))
        return gain


class _Bindings(dict[str, Poly]):
    ledger: _Ledger

    def __setitem__(self, name: str, value: Poly) -> None:
        super().__setitem__(name, value)
        self.ledger.events.append(Bound(name, value))


@dataclass
class _Scope(Scope):
    laws: _Laws

    def __post_init__(self) -> None:
        self.values = _Bindings(self.values)
        self.values.ledger = self.laws.ledger

    def value(self, expr: tree.Expr) -> Poly:
        value = super().value(expr)
        self.laws.ledger.events.append(Evaluated(expr, value))
        return value

    def facts(self, relation: tree.Relation) -> tuple[list[Goal], list[Goal]]:
        facts, further = super().facts(relation)
        self.laws.ledger.events.append(Meant(relation, facts))
        return facts, further
