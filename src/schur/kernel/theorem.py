"""Walks a file line by line, derives each goal from the tree, and says which claims are proved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

from schur import tree
from schur.kernel.faults import Unsupported
from schur.kernel.laws import Laws
from schur.kernel.ledger import Basis, Ledger
from schur.kernel.lemmas import apply_lemma
from schur.kernel.meaning import Scope, property_facts
from schur.kernel.ring import Poly
from schur.kernel.rules import psd, zero

_SYMMETRIC: tuple[tree.Property, ...] = ("symmetric", "psd", "pd")


@dataclass(frozen=True)
class Outcome:
    """Of one claim: what it rests on if it is proved, or else what stopped it, and where."""

    basis: Basis = frozenset()
    fault: Unsupported | None = None
    at: tree.Statement | None = None

    @property
    def proved(self) -> bool:
        return self.fault is None


@dataclass(frozen=True)
class Checked:
    outcomes: tuple[Outcome, ...]
    """In the order of `tree.claims`."""
    complete: bool
    """Whether every claim is proved and every line is defined, so that others may use the file."""
    ledger: Ledger


def check(program: tree.Program, ledger: Ledger, is_proved: Callable[[tree.Use], bool]) -> Checked:
    walker = Walker(ledger, is_proved)
    walker.block(program.statements, Scope(Laws(ledger, has_history(program))))
    return Checked(tuple(walker.outcomes), walker.complete, ledger)


def has_history(program: tree.Program) -> bool:
    """If nothing is chosen, and nothing is given or assumed of the history, `observe` is `let`."""
    nodes = program.nodes
    consulted = any(
        (isinstance(node, tree.Given) and node.history)
        or (isinstance(node, tree.Loop) and _restricts(node))
        for node in nodes
    )
    kinds = {type(node) for node in nodes}
    return tree.Choose in kinds or (tree.Observe in kinds and consulted)


def _restricts(loop: tree.Loop) -> bool:
    return any(isinstance(statement, tree.Assume) for statement in loop.body)


class Walker:
    def __init__(self, ledger: Ledger, is_proved: Callable[[tree.Use], bool]) -> None:
        self.ledger, self.ring, self.is_proved = ledger, ledger.ring, is_proved
        self.outcomes: list[Outcome] = []
        self.complete = True

    def block(self, statements: tuple[tree.Statement, ...], scope: Scope) -> None:
        """A line that may be undefined leaves every claim below it in the block unproved."""
        end = len(self.outcomes) + len(tree.claims(statements))
        try:
            self.run(statements, scope)
        except Unsupported as fault:
            self.complete = False
            stopped = Outcome(fault=fault, at=self.ledger.statement)
            self.outcomes += [stopped] * (end - len(self.outcomes))

    @contextmanager
    def local(self, scope: Scope) -> Iterator[Scope]:
        world, used = scope.laws.world, self.ledger.used
        with self.ledger.scope():
            yield scope.child()
        scope.laws.world, self.ledger.used = world, used

    def run(self, statements: Sequence[tree.Statement], scope: Scope) -> dict[str, Poly]:
        """Returns the values that the `next` lines give."""
        ledger, laws = self.ledger, scope.laws
        following = {}
        for statement in statements:
            ledger.statement = statement
            match statement:
                case tree.Declare() | tree.Choose():
                    self.declare(statement, scope)
                case tree.Let() | tree.State():
                    value = scope.value(statement.value)
                    scope.values[statement.name] = ledger.simplify(value, f"let {statement.name}")
                case tree.Random():
                    self.draw(statement, scope)
                case tree.Observe():
                    observed = laws.observe(statement.name, scope.value(statement.value))
                    scope.values[statement.name] = observed
                case tree.Next():
                    following[statement.name] = ledger.simplify(
                        scope.value(statement.value), "next"
                    )
                case tree.Assume():
                    self.assume(statement, scope)
                case tree.Claim():
                    self.claim(statement, scope)
                case tree.Use():
                    if not self.is_proved(statement):
                        raise Unsupported(f"{statement.theorem_id} is not proved")
                    apply_lemma(statement, scope)
                case tree.Step():
                    # A later step rests on a theorem only through the facts that it cites.
                    ledger.used = frozenset(tag for tag in ledger.used if tag[0] != "lemma")
                case tree.Suppose():
                    with self.local(scope) as inner:
                        self.block(statement.body, inner)
                case tree.Loop():
                    start = len(self.outcomes)
                    try:
                        self.loop(statement, scope)
                    except Unsupported:
                        del self.outcomes[start:]
                        raise
        return following

    def declare(self, statement: tree.Declare | tree.Choose, scope: Scope) -> None:
        laws, chosen = scope.laws, isinstance(statement, tree.Choose)
        for expr in statement.looks_at if isinstance(statement, tree.Choose) else ():
            if not scope.value(expr).depends <= laws.world.known:
                laws.forget()
        symmetric = any(name in _SYMMETRIC for name in statement.properties)
        symbol = self.ring.symbol(statement.name, statement.shape, symmetric)
        laws.hold(symbol, fixed=not chosen)
        scope.values[statement.name] = symbol
        for name in statement.properties:
            for fact in property_facts(symbol, name):
                self.ledger.enter(fact, "hypothesis")

    def draw(self, statement: tree.Random, scope: Scope) -> None:
        mean, covariance = scope.value(statement.mean), scope.value(statement.covariance)
        self.ledger.require(psd(covariance), "the covariance is semidefinite")
        label = "_".join(part.name for part in statement.parts)
        whole = mean + scope.laws.draw(label, covariance, statement.family == "Normal")
        embeddings = self.ring.partition([part.shape[0] for part in statement.parts])
        for part, embedding in zip(statement.parts, embeddings, strict=True):
            scope.values[part.name] = embedding.T @ whole

    def assume(self, statement: tree.Assume, scope: Scope) -> None:
        """Every link is defined before any is assumed: a line may not justify its own inverse."""
        laws = scope.laws
        if not all(isinstance(r, tree.Compare | tree.Is) for r in statement.relations):
            raise Unsupported("a hypothesis about a law is not one about constants")
        facts = [fact for relation in statement.relations for fact, _ in scope.facts(relation)[0]]
        for fact in facts:
            laws.need_known(fact.poly, "the hypothesis")
            if not fact.poly.depends <= laws.world.fixed:
                laws.world = laws.world._replace(restricted=True)
            self.ledger.enter(fact, "hypothesis")

    def claim(self, claim: tree.Claim, scope: Scope) -> None:
        """A claim that is defined and not proved is left behind; the lines below go on."""
        ledger, above = self.ledger, self.ledger.used
        try:
            meanings = [scope.facts(relation) for relation in claim.relations]
            for facts, further in meanings:
                for goal, purpose in facts + further:
                    ledger.require(goal, purpose)
        except Unsupported as fault:
            self.complete = False
            self.outcomes.append(Outcome(fault=fault, at=claim))
            scope.need_all_defined(claim)
        else:
            basis = ledger.used | {("claim", len(self.outcomes))}
            for fact, _ in (goal for facts, _ in meanings for goal in facts):
                ledger.enter(fact, "claim", basis)
            self.outcomes.append(Outcome(ledger.used))
        ledger.used = above

    def loop(self, loop: tree.Loop, scope: Scope) -> None:
        """Induction. Afterwards `scope` stands at the start of an arbitrary round.

        The advisor says which states are functions of the history, and may add invariants.
        """
        ledger, laws = self.ledger, scope.laws
        states = [line.name for line in loop.body if isinstance(line, tree.Next)]
        known, guessed = ledger.ask("invariants", loop)
        stated = ((claim, r) for claim in loop.invariants for r in claim.relations)
        invariants = [*stated, *((loop, relation) for relation in guessed)]
        ledger.note("rule", "induction")

        def establish(at: Scope, when: str) -> None:
            ledger.statement = loop
            for name in states:
                if name in known:
                    at.laws.need_known(at.values[name], f"the state {name}")
            for ledger.statement, relation in invariants:
                ledger.ask("invariant", relation)
                for goal, _ in (goal for part in at.facts(relation) for goal in part):
                    ledger.require(goal, f"the invariant holds {when}")

        establish(scope, "at the start")
        ledger.statement = loop
        laws.forget()
        if laws.has_history and _restricts(loop):
            laws.world = laws.world._replace(restricted=True)
        for name in states:
            state = tree.Name(scope.values[name].shape, name)
            symmetric = any(r == tree.Is(state, p) for _, r in invariants for p in _SYMMETRIC)
            scope.values[name] = self.ring.symbol(name, state.shape, symmetric)
            if name in known:
                laws.hold(scope.values[name], fixed=False)
        self.suppose_invariants([relation for _, relation in invariants], scope.child(defined=True))

        start = len(self.outcomes)
        self.outcomes += [Outcome()] * len(loop.invariants)
        with self.local(scope) as inner:
            following = self.run(loop.body, inner)
            establish(replace(scope, values=scope.values | following), "after a round")
            used = ledger.used
        ledger.used = used
        self.outcomes[start:] = [replace(o, basis=o.basis | used) for o in self.outcomes[start:]]

    def suppose_invariants(self, invariants: Sequence[tree.Relation], scope: Scope) -> None:
        """The first law given the history becomes the one source of live noise."""
        laws = scope.laws
        on_history = [tree.Given(history=True), *([] if laws.has_history else [tree.Given()])]
        law = next(
            (r for r in invariants if isinstance(r, tree.Law) and r.given in on_history), None
        )
        if law:
            operand = scope.value(law.operand)
            own_mean = tree.Expectation(law.mean.shape, law.operand, law.given)
            own_spread = tree.Covariance(law.covariance.shape, law.operand, law.operand, law.given)
            rows = operand.shape[0]
            mean = self.moment(law.mean, own_mean, operand.shape, scope)
            covariance = self.moment(law.covariance, own_spread, (rows, rows), scope)
            laws.need_known(mean, "the mean in the invariant")
            noise = laws.draw("residual", covariance, law.family == "Normal", fresh=False)
            self.ledger.enter(psd(covariance), "invariant")
            self.ledger.enter(zero(operand - mean - noise), "invariant", frozenset(), noise)
        for relation in invariants:
            if relation is not law:
                for fact, _ in scope.facts(relation)[0]:
                    self.ledger.enter(fact, "invariant")

    def moment(self, stated: tree.Expr, own: tree.Expr, shape: tree.Shape, scope: Scope) -> Poly:
        """A law may leave a moment unnamed, as `E[x | history]`: some function of the history."""
        if stated != own:
            return scope.value(stated)
        symbol = self.ring.symbol(type(own).__name__, shape)
        scope.laws.hold(symbol, fixed=False)
        return symbol
