"""A counterexample as people and programs read it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from schur import tree
from schur.exact import linalg
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.evaluation import Evaluation, Finding
from schur.exact.linalg import Table, fractions
from schur.exact.model import Draw
from schur.exact.outcome import Outcome
from schur.exact.variables import Value
from schur.language.text import to_text

FiniteLaw = tuple[tuple[Fraction, Table], ...]
"""Each probability, with its value."""
_KAPPA = "; kappa, twice the density of that entry at its mean, is transcendental"
_LITERALS = (tree.Zero, tree.Identity, tree.Number)


@dataclass(frozen=True)
class Side:
    """A value that shows the failure. `label` is the text of `expr`, or else plain words."""

    label: str
    expr: tree.Expr | None
    value: Table


@dataclass(frozen=True)
class Counterexample:
    dims: Mapping[str, int]
    values: Mapping[str, Table]
    """Every name that is declared above the claim."""
    line: int
    """The claim's line, or the undefined one."""
    reason: str
    sides: tuple[Side, ...] = ()
    missing: tree.Relation | None = None
    """If a line is undefined: the hypothesis that would define it."""
    rounds: tuple[int, ...] = ()
    choices: Mapping[str, Table] = field(default_factory=dict)
    """The choice `a` of round 2 is under "a@2"."""
    policy: str = ""
    """How one choice reacts to what it sees, if any does."""
    noise: Mapping[str, FiniteLaw] = field(default_factory=dict)
    """The laws of the draws that are not Gaussian, less their means."""
    outcome: Mapping[str, Table] = field(default_factory=dict)
    """If the sides are random: the values of the random names at which they are shown."""

    def to_json(self) -> dict[str, Any]:
        extras = {
            "sides": [{"label": side.label, "value": _strings(side.value)} for side in self.sides],
            "missing": self.missing and to_text(self.missing),
            "rounds": list(self.rounds),
            "choices": _named(self.choices),
            "policy": self.policy,
            "noise": {
                name: [{"probability": str(p), "value": _strings(value)} for p, value in law]
                for name, law in self.noise.items()
            },
            "outcome": _named(self.outcome),
        }
        core = {"dims": dict(self.dims), "values": _named(self.values), "line": self.line}
        return core | {key: value for key, value in extras.items() if value}

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        if self.dims:
            yield ", ".join(f"{dim} = {size}" for dim, size in self.dims.items())
        yield from _equations(self.values)
        if self.rounds:
            yield "rounds: " + ", then ".join(map(str, self.rounds))
        yield from _equations(self.choices)
        if self.policy:
            yield self.policy
        for name, law in self.noise.items():
            atoms = (f"{_literal(value)} with probability {p}" for p, value in law)
            yield f"the noise in {name} is " + ", ".join(atoms)
        if self.outcome:
            yield "at the outcome " + ", ".join(_equations(self.outcome))
        news = (side for side in self.sides if side.label not in {*self.values, *self.outcome})
        yield from _equations({s.label: s.value for s in news if not isinstance(s.expr, _LITERALS)})


def describe(at: Evaluation, finding: Finding) -> Counterexample:
    assert finding.breach
    instance = at.instance
    tables = {label: fractions(instance.values[label]) for label in at.model.unknowns}
    chosen = [k for k, u in at.model.unknowns.items() if isinstance(u.statement, tree.Choose)]
    values, unit = _rational_parts([value for _, value in finding.breach.shown])
    outcome = finding.breach.outcome or _telling_outcome(values)
    sides = tuple(
        Side(unit + label, expr if isinstance(expr, tree.Expr) and not unit else None, table)
        for label, (expr, _), table in zip(
            finding.labels,
            finding.breach.shown,
            (fractions(outcome.of(value)) for value in values),
            strict=True,
        )
    )
    is_random = any(isinstance(value, rv.RandomMatrix) for value in values)
    return Counterexample(
        dims=dict(instance.dims),
        values={label: table for label, table in tables.items() if label not in chosen},
        line=finding.line,
        reason=finding.reason,
        sides=sides,
        missing=finding.missing,
        rounds=tuple(at.model.rounds),
        choices={label: tables[label] for label in chosen},
        policy=_policy(at) + (_KAPPA if unit else ""),
        noise=dict(_finite_laws(at)),
        outcome=dict(_random_names(at, outcome)) if is_random else {},
    )


def _rational_parts(values: list[Value]) -> tuple[list[Value], str]:
    """Under a switch, values are polynomials in a transcendental: take a power that tells."""

    def coefficient(value: Value, degree: int) -> Value:
        def polynomial(case: rv.Case) -> rv.Polynomial:
            terms = rv.in_case(value, case)
            kept = {m[degree:]: c for m, c in terms.items() if m.count(rv.KAPPA) == degree}
            return {(): terms[()] * 0} | kept

        return rv.by_case(rv.axes_of(value), polynomial)

    degrees = {m.count(rv.KAPPA) for value in values for p in rv.polynomials(value) for m in p}
    if len(degrees) < 2:
        return values, ""
    degree = next(d for d in sorted(degrees) if _tells([coefficient(v, d) for v in values]))
    unit = f"the coefficient of kappa{'' if degree == 1 else f'^{degree}'} in "
    return [coefficient(value, degree) for value in values], unit


def _tells(values: list[Value]) -> bool:
    return not rv.is_zero(rv.subtract(*values[:2]) if len(values) > 1 else values[0])


def _telling_outcome(values: list[Value]) -> Outcome:
    """One at which the first two values differ, or the only one is not zero."""
    if any(isinstance(value, rv.RandomMatrix) for value in values):
        for outcome in map(Outcome, range(rv.MAX_CASES)):
            if _tells([outcome.of(value) for value in values]):
                return outcome
    return Outcome()


def _random_names(at: Evaluation, outcome: Outcome) -> Iterator[tuple[str, Table]]:
    for label, term in at.model.random.items():
        try:
            yield label, fractions(outcome.of(at.of(term)))
        except (Undefined, NotEvaluable):
            continue


def _finite_laws(at: Evaluation) -> Iterator[tuple[str, FiniteLaw]]:
    for term in at.model.draws:
        assert isinstance(term.node, Draw)
        if term.node.statement.parts[0].name in at.instance.noise:
            try:
                noise = at.of(term)
            except (Undefined, NotEvaluable):
                continue
            atoms = (
                (linalg.fraction(rv.chance(case)), fractions(rv.in_case(noise, case)[()]))
                for case in rv.cases(rv.axes_of(noise))
            )
            yield term.node.label, tuple(atoms)


def _policy(at: Evaluation) -> str:
    switch = at.instance.switch
    if switch is None:
        return ""
    other = _literal(fractions(switch.value))
    event = f"the first entry of {switch.watched} is above its mean"
    return f"but {switch.choice} = {other} whenever {event}"


def _strings(table: Table) -> list[list[str]]:
    # Python refuses to print an integer of more than a few thousand digits; FLINT does not.
    return [[str(linalg.rational(entry)) for entry in row] for row in table]


def _named(tables: Mapping[str, Table]) -> dict[str, list[list[str]]]:
    return {name: _strings(table) for name, table in tables.items()}


def _literal(table: Table) -> str:
    """As it would be typed in a file."""
    text = "; ".join(", ".join(row) for row in _strings(table))
    return text if len(table) == len(table[0]) == 1 else f"[{text}]"


def _equations(tables: Mapping[str, Table]) -> list[str]:
    return [f"{name} = {_literal(table)}" for name, table in tables.items()]
