"""Guesses what a loop preserves: templates, kept if they hold on a few exact instances."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice, product
from typing import Any

from schur import exact, tree
from schur.kernel.theorem import has_history
from schur.language import shapes
from schur.prover.relations import conserved_equations
from schur.tree import ONE, Expr, Given, Name

PROBES = (("ordinary", 2), ("singular", 1), ("ordinary", 0))
"""The regime and the number of rounds of each instance."""
MAX_STRONGER = 3


@dataclass(frozen=True)
class Guess:
    known: tuple[str, ...]
    """The states that are functions of the history."""
    facts: tuple[tree.Relation, ...] = ()
    laws: tuple[tree.Law, ...] = ()
    """Alternatives, since one law is carried through a round."""

    @property
    def relations(self) -> tuple[tree.Relation, ...]:
        return (*self.laws[:1], *self.facts)

    def without(self, relation: tree.Relation) -> Guess:
        facts = tuple(fact for fact in self.facts if fact != relation)
        return replace(self, facts=facts, laws=tuple(x for x in self.laws if x != relation))


def guess_invariants(program: tree.Program, thorough: bool) -> dict[int, Guess]:
    """For each loop, by its identity. If `thorough`, also looks for conserved equations."""
    return {
        id(statement): _Guesser(program, index).guess(thorough)
        for index, statement in enumerate(program.statements)
        if isinstance(statement, tree.Loop)
    }


def _names(node: tree.Node) -> list[Name]:
    return list(dict.fromkeys(n for n in tree.walk(node) if isinstance(n, Name)))


def _substituted(node: Any, values: Mapping[str, Expr]) -> Any:
    return tree.rewrite(node, lambda n: values.get(n.name) if isinstance(n, Name) else None)


def _is_hidden(expr: Expr, hidden: set[str]) -> bool:
    """A moment is a function of what it is given."""

    def given_part(node: tree.Node) -> tree.Node | None:
        if isinstance(node, tree.Scale | tree.Product) and any(
            isinstance(part, tree.Zero) for part in vars(node).values()
        ):
            return tree.Zero(node.shape)
        if isinstance(node, tree.Expectation):
            return node.given
        return Given() if isinstance(node, tree.Covariance) else None

    return any(name.name in hidden for name in _names(tree.rewrite(expr, given_part)))


class _Guesser:
    def __init__(self, program: tree.Program, index: int) -> None:
        self.above, self.below = program.statements[: index + 1], program.statements[index + 1 :]
        loop = program.statements[index]
        assert isinstance(loop, tree.Loop)
        self.loop = loop
        self.given = Given(history=True) if has_history(program) else Given()
        self.states = [Name(s.value.shape, s.name) for s in loop.body if isinstance(s, tree.Next)]
        self.hidden = self._hidden_names()
        self.visible: dict[str, Name] = {}
        for statement in self.above:
            if isinstance(statement, tree.Random):
                self.visible.update({part.name: part for part in statement.parts})
            elif isinstance(statement, tree.Declare):
                self.visible[statement.name] = Name(statement.shape, statement.name)
            elif isinstance(statement, tree.Let | tree.State | tree.Observe):
                self.visible[statement.name] = Name(statement.value.shape, statement.name)
        prefix = tree.Program(self.above)
        self.instances = [
            instance
            for regime, rounds in PROBES
            for instance in islice(
                exact.instances(prefix, None, regime, rounds=rounds, max_dim=3), 1
            )
        ]

    def _hidden_names(self) -> set[str]:
        hidden: set[str] = set()
        lines = [
            node for node in tree.walk(tree.Program(self.above)) if isinstance(node, tree.Statement)
        ]
        count = -1
        while count != len(hidden):
            count = len(hidden)
            for line in lines:
                if isinstance(line, tree.Random):
                    hidden.update(part.name for part in line.parts)
                elif isinstance(line, tree.Let | tree.State | tree.Next | tree.Observe):
                    recorded = isinstance(line, tree.Observe) and self.given.history
                    if not recorded and _is_hidden(line.value, hidden):
                        hidden.add(line.name)
        return hidden

    def guess(self, thorough: bool) -> Guess:
        known = [state for state in self.states if state.name not in self.hidden]
        stated = [relation for claim in self.loop.invariants for relation in claim.relations]
        claimed = [r for r in dict.fromkeys(self._claimed()) if r not in stated]
        facts = [r for r in self._properties(known) if r not in stated]
        if thorough:
            declared = [self.visible[s.name] for s in self.above if isinstance(s, tree.Declare)]
            facts += conserved_equations(tree.Program(self.above), known, declared)
            facts += [r for c in claimed for r in self._stronger(c) if self.holds(r)][:MAX_STRONGER]
        laws = [r for r in claimed if isinstance(r, tree.Law) and r.given == self.given]
        facts += [r for r in claimed if r not in laws and r not in facts and self.holds(r)]
        if any(isinstance(r, tree.Law) and r.given == self.given for r in stated):
            laws = []
        elif thorough or len(laws) != 1:
            guessed = list(self._laws(known))
            facts += laws if guessed else []
            laws = guessed or laws
        return Guess(tuple(state.name for state in known), tuple(facts), tuple(laws))

    def holds(self, relation: tree.Relation) -> bool:
        claim = tree.Claim((relation,))
        probe = tree.Program((*self.above, claim))
        findings = (exact.evaluate(probe, claim, instance) for instance in self.instances)
        return not any(finding.status in ("fails", "undefined") for finding in findings)

    def _claimed(self) -> Iterator[tree.Relation]:
        """The claims of the body and below it that can be said in the names above the loop."""
        states = {state.name for state in self.states}
        for statements in (self.loop.body, self.below):
            lets: dict[str, Expr] = {}
            for statement in statements:
                if isinstance(statement, tree.Let):
                    lets[statement.name] = _substituted(statement.value, lets)
                elif isinstance(statement, tree.Loop | tree.Observe):
                    break
                elif isinstance(statement, tree.Claim):
                    for relation in _substituted(statement.relations, lets):
                        names = {name.name for name in _names(relation)}
                        moves = names & states or Given(history=True) in tree.walk(relation)
                        if moves and names <= self.visible.keys():
                            yield relation

    def _stronger(self, claim: tree.Relation) -> Iterator[tree.Relation]:
        """What induction often needs of an inequality: a telescoping term, or the next round."""
        if not isinstance(claim, tree.Compare) or claim.operator == "=":
            return
        is_upper = claim.operator.startswith("<")
        low, high = (claim.left, claim.right) if is_upper else (claim.right, claim.left)
        starts = {s.name: s.value for s in self.above if isinstance(s, tree.State)}
        for term in high.terms if isinstance(high, tree.Sum) else (high,):
            is_constant = set(_names(term)).isdisjoint(self.states)
            for name, state in product(_names(term), self.states) if is_constant else ():
                if name.shape == state.shape:
                    at_start = starts[state.name] == name
                    moved = state if at_start else shapes.add([name, shapes.negate(state)])
                    now = _substituted(term, {name.name: moved})
                    yield tree.Compare(shapes.add([low, now]), "<=", high)
        lets: dict[str, Expr] = {}
        following: dict[str, Expr] = {}
        for line in self.loop.body:
            if isinstance(line, tree.Let | tree.Next):
                values = lets if isinstance(line, tree.Let) else following
                values[line.name] = _substituted(line.value, lets)
        later = _substituted(claim, following)
        if all(name.name in self.visible for name in _names(later)):
            yield later

    def _properties(self, states: Sequence[Name]) -> Iterator[tree.Relation]:
        for state in states:
            if state.shape[0] == state.shape[1]:
                for alternatives in (("psd", "symmetric"), ("invertible",)):
                    relations = (tree.Is(state, name) for name in alternatives)
                    yield from islice(filter(self.holds, relations), 1)

    def _laws(self, known: Sequence[Name]) -> Iterator[tree.Law]:
        """The law of all that stays hidden from round to round, then of each thing asked about."""
        later = tree.Program((self.loop, *self.below))
        nodes = list(tree.walk(later))
        if not any(isinstance(node, Given) for node in nodes):
            return
        hidden = [n for n in _names(later) if n.name in self.hidden and n.name in self.visible]
        drawn = {p.name for s in self.above if isinstance(s, tree.Random) for p in s.parts}
        carried = [n for n in hidden if n.shape[1] == ONE and (n in self.states or n.name in drawn)]
        asked = [n.operand for n in nodes if isinstance(n, tree.Law | tree.Expectation)]
        asked += [n.left for n in nodes if isinstance(n, tree.Covariance)]
        asked = [x for x in asked if x.shape[1] == ONE and _is_hidden(x, self.hidden)]
        asked = [x for x in asked if all(n.name in self.visible for n in _names(x))]
        whole = (
            [shapes.block([[n] for n in carried]) if carried[1:] else carried[0]] if carried else []
        )
        everything = tree.walk(tree.Program(self.above))
        rough = any(isinstance(n, tree.Random) and n.family != "Normal" for n in everything)
        laws = [
            self._law(x, known, "Moments" if rough else "Normal")
            for x in dict.fromkeys(whole + asked)
        ]
        yield from sorted(laws, key=lambda law: isinstance(law.covariance, tree.Covariance))

    def _law(self, operand: Expr, known: Sequence[Name], family: tree.Family) -> tree.Law:
        """With each moment put in terms of the states, if they name every block of it."""
        is_stack = isinstance(operand, tree.Block) and len(operand.rows[0]) == 1
        parts = [row[0] for row in operand.rows] if is_stack else [operand]  # type: ignore[attr-defined]
        plain = list(
            dict.fromkeys(
                [*known, *(n for n in self.visible.values() if n.name not in self.hidden)]
            )
        )
        spreads: list[Expr] = [*plain, *(shapes.transpose(n) for n in known)]
        spreads += [shapes.power(n, -1) for n in known if n.shape[0] == n.shape[1]]
        vectors = [n for n in known if n.shape[1] == ONE != n.shape[0]]
        products = (
            shapes.multiply(s, v) for s in spreads for v in vectors if s.shape[1] == v.shape[0]
        )
        centres: list[Expr] = [*plain, *products]

        def name(moment: Expr, candidates: list[Expr]) -> Expr | None:
            fitting = (c for c in (*candidates, tree.Zero(moment.shape)) if c.shape == moment.shape)
            equal = (c for c in fitting if self.holds(tree.Compare(moment, "=", c)))
            return next(equal, None) if self.instances else None

        def assemble(whole: Expr, moments: list[list[Expr]], candidates: list[Expr]) -> Expr:
            if named := name(whole, candidates):
                return named
            grid = [
                list(filter(None, (name(m, candidates) for m in row)))
                for row in moments
                if is_stack
            ]
            is_full = is_stack and all(len(row) == len(moments[0]) for row in grid)
            return shapes.block(grid) if is_full else whole

        given = self.given
        means = [[shapes.expectation(x, given)] for x in parts]
        covariances = [[shapes.covariance(x, y, given) for y in parts] for x in parts]
        mean = assemble(shapes.expectation(operand, given), means, centres)
        covariance = assemble(shapes.covariance(operand, operand, given), covariances, spreads)
        return tree.Law(operand, given, family, mean, covariance)
