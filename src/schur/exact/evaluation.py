"""The exact value of any expression on an instance, and whether a claim holds there."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from flint import fmpq_mat

from schur import tree
from schur.errors import SchurError
from schur.exact import draws, linalg, operations, probes, relations
from schur.exact import variables as rv
from schur.exact.breach import Breach
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.instance import Instance
from schur.exact.meter import Meter, cost
from schur.exact.model import Condition, Draw, Model, Part, Term, Unknown
from schur.exact.outcome import Outcome
from schur.exact.variables import Value
from schur.language.text import to_text
from schur.tree import Claim, Expr, Given, Program, Relation

Status = Literal["holds", "fails", "undefined", "not-evaluable", "excluded"]
UNCONDITIONAL = Given()
_STATUS: dict[str, Status] = {"needed": "undefined", "claimed": "fails"}
SHALLOW, SMALL = 6, 12
"""Up to this depth of term and this many rows, numbers are too short to be worth measuring."""


@dataclass(frozen=True)
class Finding:
    """What one instance says of a claim. It is `excluded` if it breaks a hypothesis."""

    status: Status
    condition: Condition | None = None
    breach: Breach | None = None

    @property
    def line(self) -> int:
        return self.condition.line if self.condition else 0

    @property
    def missing(self) -> Relation | None:
        """The hypothesis that would define the line."""
        return self.condition.relation if self.condition and self.status == "undefined" else None

    @property
    def labels(self) -> list[str]:
        shown = self.breach.shown if self.breach else ()
        return [label if isinstance(label, str) else to_text(label) for label, _ in shown]

    @property
    def reason(self) -> str:
        reason = self.breach.reason.format(*self.labels) if self.breach else ""
        if self.missing:
            remedy = f"the missing hypothesis is `{to_text(self.missing)}`"
            return f"line {self.line} is undefined when {reason}; {remedy}"
        return reason


class Valuation:
    """The values of a model's terms on one instance. Each is computed once, when asked for."""

    def __init__(self, model: Model, instance: Instance, meter: Meter | None = None) -> None:
        self.model = model
        self.instance = instance
        self.meter = meter or Meter()
        self._values: dict[Term, Value] = {}
        self._breaches: dict[Term, Breach | None] = {}

    def changed(self, values: Mapping[str, fmpq_mat]) -> Valuation:
        """With other values for some unknowns. What does not depend on them is kept."""
        instance = replace(self.instance, values={**self.instance.values, **values})
        other = Valuation(self.model, instance, self.meter)
        self.meter.spend(1 + len(self._values) // 16)
        if not instance.switch:
            kept = set(values).isdisjoint
            other._values = {t: v for t, v in self._values.items() if kept(t.unknowns)}
            other._breaches = {t: b for t, b in self._breaches.items() if kept(t.unknowns)}
        return other

    def of(self, term: Term) -> Value:
        known, pending = self._values, [term]
        while pending:
            top = pending.pop()
            if top not in known:
                if absent := [t for t in top.operands + top.given if t not in known]:
                    pending += [top, *absent]
                else:
                    known[top] = self._charged(top, self._compute(top))
        return known[term]

    def breach(self, condition: Condition) -> Breach | None:
        """None if the condition holds."""
        if condition.term not in self._breaches:
            self._breaches[condition.term] = self._decide(condition.relation, condition.term)
        return self._breaches[condition.term]

    def finding(self) -> Finding:
        """The first condition that fails decides, since a line sees only the lines above it."""
        conditions = sorted(self.model.conditions, key=lambda c: c.role != "declared")
        doubt = None
        for condition in conditions:
            try:
                breach = self.breach(condition)
            except (NotEvaluable, Undefined) as obstacle:
                doubt = Finding("not-evaluable", condition, Breach(str(obstacle)))
                if condition.role in ("declared", "assumed"):
                    break
                continue
            if breach:
                return Finding(_STATUS.get(condition.role, "excluded"), condition, breach)
        return doubt or Finding("holds")

    def _decide(self, relation: Relation, term: Term) -> Breach | None:
        try:
            operands = [self.of(operand) for operand in term.operands]
        except NotEvaluable:
            if found := self._wrong_conditional_moment(relation, term):
                return found
            raise
        given = [self.of(datum) for datum in term.given]
        self.meter.spend(2 * sum(map(cost, operands + given)))
        return relations.breach(relation, operands, given)

    def _wrong_conditional_moment(self, relation: Relation, term: Term) -> Breach | None:
        """`E[x | y] = z` or `Cov[x | y] = S` can be seen to fail with its left side unknown."""
        if not (isinstance(relation, tree.Compare) and relation.operator == "="):
            return None
        for side, other in (term.operands, term.operands[::-1]):
            if side.given and len(set(side.operands)) == 1:
                x, claimed = self.of(side.operands[0]), self.of(other)
                data = operations.informative([self.of(datum) for datum in side.given])
                self.meter.spend(cost(x) * cost(data))
                if isinstance(side.node, tree.Expectation):
                    return probes.wrong_mean(x, claimed, data)
                return probes.wrong_covariance(x, claimed, data)
        return None

    def _compute(self, term: Term) -> Value:
        node, known, dims = term.node, self._values, self.instance.dims
        operands = [known[operand] for operand in term.operands]
        if isinstance(node, Expr):
            return operations.apply(node, operands, [known[t] for t in term.given], dims)
        if isinstance(node, Unknown):
            return self._unknown(node)
        if isinstance(node, Draw):
            law = self.instance.noise.get(node.statement.parts[0].name)
            if law and node.statement.family == "Moments":
                return draws.finite(node.position, operands[0], law)
            return draws.gaussian(node.position, operands[0])
        assert isinstance(node, Part)
        start = node.start.value(dims)
        return rv.part(operands[0], range(start, start + node.size.value(dims)))

    def _unknown(self, unknown: Unknown) -> Value:
        value, switch = self.instance.values[unknown.label], self.instance.switch
        if switch and switch.choice == unknown.label:
            watched = self.of(unknown.sees[switch.watched])
            return draws.switch(unknown.position, watched, value, switch.value)
        return value

    def _charged(self, term: Term, value: Value) -> Value:
        steps = cost(value)
        for datum in term.given:
            steps += 2 * cost(self._values[datum])
        if term.depth > SHALLOW or rv.shape(value)[0] > SMALL:
            # Paid in advance of an elimination, whose numbers are about this long.
            words = operations.bits(value) * rv.shape(value)[0] // 400
            steps *= 1 + words + words * words // 50
        self.meter.spend(steps)
        return value


class Evaluation(Valuation):
    """A program on an instance, at the line of `claim`, or with None at the end of the file."""

    def __init__(self, program: Program, claim: Claim | None, instance: Instance) -> None:
        super().__init__(Model(program, claim, instance.rounds), instance)
        for dim in self.model.dims:
            if instance.dims.get(dim, 0) < 1:
                raise SchurError(f"the instance must give the dimension {dim}, as at least 1")
        for label, unknown in self.model.unknowns.items():
            rows, columns = operations.sized(unknown.statement.shape, instance.dims)
            value = instance.values.get(label)
            if value is None or linalg.shape(value) != (rows, columns):
                raise SchurError(f"the instance must give {label} a {rows} x {columns} value")

    def value(self, expr: Expr | str) -> Value:
        """Of an expression or a name. The observation `y` of round 2 is named "y@2"."""
        if isinstance(expr, Expr):
            return self.of(self.model.term(expr))
        names = self.model.random | self.model.history | self.model.names
        if expr not in names:
            raise SchurError(f"{expr} is not a name at this line")
        return self.of(names[expr])

    def law(self, expr: Expr | str, given: Given = UNCONDITIONAL) -> tuple[Value, Value]:
        """The conditional mean and covariance."""
        value, data = self.value(expr), [self.of(term) for term in self.model.data(given)]
        return operations.expectation(value, data), operations.covariance(value, value, data)

    def outcome(self, seed: int = 0, observed: Mapping[str, fmpq_mat] | None = None) -> Outcome:
        """One result of all the draws, in which the `observed` names take those values."""
        return Outcome(seed, [(self.value(name), seen) for name, seen in (observed or {}).items()])


def evaluate(program: Program, claim: Claim, instance: Instance) -> Finding:
    return Evaluation(program, claim, instance).finding()
