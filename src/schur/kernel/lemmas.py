"""Applies a proved theorem: its hypotheses become goals here, and its claims become facts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from schur import tree
from schur.kernel.faults import Unsupported
from schur.kernel.meaning import Goal, Scope, property_facts
from schur.kernel.ring import Poly
from schur.tree import Given


class _Unbound(Unsupported):
    """The application reaches no further down the theorem."""


def apply_lemma(use: tree.Use, outer: Scope) -> None:
    """A theorem of algebra holds even for random values; one about laws needs constants.

    Where those are constant only given the history, it is applied to the law given the history.
    """
    laws, world = outer.laws, outer.laws.world
    bound = {name: outer.value(expr) for name, expr in use.values}
    nodes = list(tree.walk(use.theorem))
    on_history = False
    if any(isinstance(node, Given | tree.Random) for node in nodes):
        declared = [n.name for n in nodes if isinstance(n, tree.Declare) and n.name in bound]
        for name in declared:
            laws.need_known(bound[name], f"the value given to {name}")
        plain = world.fixed.union(world.plain, world.definitions)
        on_history = world.restricted or any(
            not value.depends <= (world.fixed if name in declared else plain)
            for name, value in bound.items()
        )
    laws.ledger.note("rule", "lemma")
    laws.ledger.note("lemma", use.theorem_id)
    scope = Scope(laws, sizes=dict(use.sizes), on_history=on_history, defined=True)
    with suppress(_Unbound):
        _Application(use.theorem_id, bound).run(use.theorem.statements, scope, [])


@dataclass(frozen=True)
class _Application:
    theorem_id: str
    bound: Mapping[str, Poly]

    def run(self, statements: Sequence[tree.Statement], scope: Scope, draws: list[Poly]) -> None:
        ledger = scope.laws.ledger
        for statement in statements:
            if any(isinstance(node, Given) and node.history for node in tree.walk(statement)):
                raise _Unbound
            goals: list[Goal] = []
            match statement:
                case tree.Declare():
                    value = self._bind(statement.name, statement.shape, scope)
                    goals = [(f, p) for p in statement.properties for f in property_facts(value, p)]
                case tree.Let():
                    scope.values[statement.name] = scope.value(statement.value)
                case tree.Random():
                    noise, goals = self._match_draw(statement, scope, draws)
                    draws = [*draws, noise]
                case tree.Assume():
                    goals = [
                        g for r in statement.relations for part in scope.facts(r) for g in part
                    ]
                case tree.Claim():
                    for relation in statement.relations:
                        for fact, _ in scope.facts(relation)[0]:
                            ledger.enter(fact, "lemma", ledger.used, self.theorem_id, statement)
                case tree.Suppose():
                    with suppress(Unsupported):
                        self.run(statement.body, scope.child(), draws)
                case tree.State() | tree.Observe() | tree.Loop():
                    raise _Unbound
            for goal, _ in goals:
                ledger.require(
                    goal, f"the hypothesis `{statement.text}` of {self.theorem_id} holds"
                )

    def _bind(self, name: str, shape: tree.Shape, scope: Scope) -> Poly:
        if name not in self.bound:
            raise _Unbound
        if self.bound[name].shape != scope.shape(shape):
            raise Unsupported(f"{name} of {self.theorem_id} is given a value of another shape")
        scope.values[name] = self.bound[name]
        return self.bound[name]

    def _match_draw(
        self, draw: tree.Random, scope: Scope, earlier: list[Poly]
    ) -> tuple[Poly, list[Goal]]:
        """The bound vector less its mean has the stated law, independently of the earlier ones."""
        ring = scope.laws.ring
        mean, covariance = scope.value(draw.mean), scope.value(draw.covariance)
        scope.laws.need_known(covariance, "a covariance")
        noise = ring.block([[self._bind(p.name, p.shape, scope)] for p in draw.parts]) - mean
        parts = [*scope.law_facts(noise, Given(), draw.family, ring.zero(noise.shape), covariance)]
        if earlier:
            parts += scope.independence_facts(noise, ring.block([[e] for e in earlier]), Given())
        return noise, [goal for part in parts for goal in part]
