"""Answers the kernel's questions as it walks a file. The answers are the certificate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from schur import tree
from schur.kernel.faults import Rejected, Unsupported
from schur.kernel.ledger import Entry, Ledger
from schur.kernel.noise import Frame
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact
from schur.prover.budget import Budget, Exhausted
from schur.prover.examples import ASSUMED, Examples
from schur.prover.gains import exact_gain, gain_from_covariance, information_gain
from schur.prover.ideal import char_of
from schur.prover.invariants import Guess
from schur.prover.knowledge import NORMAL, QUICK
from schur.prover.lemma import Lemma, by, negate, write_out
from schur.prover.middles import letter_psd
from schur.prover.randomness import carry_law, is_noise, prove_almost_surely
from schur.prover.tactics import Prover
from schur.prover.woodbury import learn_information_form

STEPS_PER_GOAL = (6_000, 60_000, 500_000)
HARD_GOALS_PER_FILE = 4
STEPS_PER_NODE = 500
LONG_VALUE = 16
LONG_RANDOM_VALUE = 400
GIVEN = (*ASSUMED, "observed", "defined", "covariance", "lemma", "claim")


@dataclass(frozen=True)
class Strategy:
    effort: int
    name_lets: bool = False
    """Keeps each `let` as a letter, so that long chains do not swell."""
    information_form: bool = False
    """Adds precisions: of all observations at once, and along a chain of named updates."""
    stacked: bool = False
    """Conditions on all observations at once, through the inverse of their joint covariance."""
    by_entries: bool = False
    """Splits matrices of a small literal size into their entries."""


@dataclass
class View:
    """What the advisor has in sight. It is put back when the kernel closes a scope."""

    known: Prover
    cited: dict[Lemma, int] = field(default_factory=dict)
    """Where each lemma stands in the ledger."""
    read: int = 0
    """How many of the ledger's entries have been taken in."""
    almost_sure: tuple[tuple[Entry, Lemma], ...] = ()
    lets: tuple[tuple[str, Poly], ...] = ()
    hidden_states: tuple[str, ...] = ()
    carries_law: bool = False


class Advisor:
    SLIPS: tuple[type[Exception], ...] = (Rejected, RecursionError)
    """A tactic that misuses a rule costs the user only a proof. The tests allow no such slip."""

    def __init__(
        self,
        program: tree.Program,
        strategy: Strategy,
        guesses: Mapping[int, Guess],
        hopeless: Container[int] = (),
    ) -> None:
        """`hopeless` has the lines of the claims that are known to be false."""
        self.strategy, self.guesses, self.hopeless = strategy, guesses, hopeless
        self.ledger = Ledger(self)
        nodes = program.nodes
        steps = STEPS_PER_GOAL[strategy.effort] * HARD_GOALS_PER_FILE + STEPS_PER_NODE * len(nodes)
        self.budget = Budget(self.ledger.ring, steps)
        examples = Examples(program if strategy.effort else None, self.ledger)
        self.view = View(Prover(self.ledger.ring, self.budget, examples))
        self.answers: list[tuple[str, Any]] = []
        self.invariant: tree.Relation | None = None
        """The invariant that the kernel last asked about."""
        self.left_open: dict[Fact, View] = {}
        self._gains: dict[Poly, Poly] = {}
        givens = (node for node in nodes if isinstance(node, tree.Given))
        self._conditioned_on = Counter(value for given in givens for value in given.values)
        if strategy.by_entries:
            for size in (s for node in nodes if isinstance(node, tree.Declare) for s in node.shape):
                self.known.ideal.cut(size)

    @property
    def known(self) -> Prover:
        return self.view.known

    def answer(self, ledger: Ledger, question: str, *context: Any) -> Any:
        answer = getattr(self, f"_on_{question}")(*context)
        self.answers.append((question, answer))
        return answer

    @contextmanager
    def scope(self, ledger: Ledger) -> Iterator[None]:
        with self._bounded():
            self._catch_up()
        outer = self.view
        self.view = replace(outer, known=outer.known.fork(), cited=dict(outer.cited))
        try:
            yield
        finally:
            self.view = outer

    def note_let(self, name: str, value: Poly) -> None:
        self.view.lets += ((name, value),)

    def normal_forms(self, poly: Poly) -> list[Poly]:
        """By the rules at hand, and after some completion."""
        forms = []
        with self._bounded():
            self._catch_up()
            local = self.known.fork()
            forms.append(local.ideal.reduce(poly)[0])
            local.analyse(poly, NORMAL)
            local.complete(STEPS_PER_GOAL[QUICK])
            forms.append(local.ideal.reduce(poly)[0])
        return forms

    @contextmanager
    def _bounded(self) -> Iterator[None]:
        """Gives up on one question when it takes too long or swells too far."""
        steps = STEPS_PER_GOAL[self.strategy.effort]
        with suppress(Unsupported, Exhausted, *self.SLIPS), self.budget.at_most(steps):
            yield

    def _cite(self, index: int) -> Lemma:
        lemma = Lemma(self.ledger.entries[index].fact)
        self.view.cited[lemma] = index
        return lemma

    def _write(self, lemma: Lemma | None) -> Any:
        return lemma and write_out(lemma, self.view.cited, len(self.ledger.entries))

    def _catch_up(self, leave: int = 0) -> None:
        """Takes in what the kernel has given since the last question."""
        for index in range(self.view.read, len(self.ledger.entries) - leave):
            self.view.read = index + 1
            if self.ledger.entries[index].reason in GIVEN:
                self._learn(self.ledger.entries[index], self._cite(index))

    def _learn(self, entry: Entry, lemma: Lemma) -> None:
        if entry.reason != "covariance":
            self.known.failed.clear()
        if entry.fact.kind == "psd":
            self.known.learn_psd(lemma, given=entry.reason in ASSUMED)
            if entry.reason == "claim":
                self.known.claims.append(self.known.derived[-1])
        elif entry.reason in ("observed", "covariance"):
            self.view.almost_sure += ((entry, lemma),)
        elif entry.reason == "invariant" and entry.arguments:
            carry_law(self.known, lemma, entry.arguments[0], self.view.hidden_states)
            self.view.carries_law = True
        else:
            self.known.learn_zero(lemma)

    # The kernel's questions

    def _on_prove(self, goal: Fact, purpose: str) -> Any:
        most = QUICK if self.ledger.statement.line in self.hopeless else self.strategy.effort
        lemma = None
        with self._bounded():
            self._catch_up()
            attempts = (self._prove(goal, effort) for effort in range(most + 1))
            lemma = next(filter(None, attempts), None)
        if not lemma:
            self.left_open[goal] = replace(self.view)
        return self._write(lemma)

    def _prove(self, goal: Fact, effort: int) -> Lemma | None:
        if goal.kind == "psd":
            return self.known.prove_psd(goal.poly, effort)
        lemma = self.known.prove_zero(goal.poly, effort)
        return lemma or prove_almost_surely(self.known, goal.poly, self.view.almost_sure, effort)

    def _on_simplify(self, poly: Poly, role: str) -> Any:
        lemma = None
        with self._bounded():
            self._catch_up()
            lemma = self._simplify(poly, role)
        if isinstance(self.ledger.statement, tree.Let) and role.startswith("let "):
            self.note_let(self.ledger.statement.name, poly - lemma.poly if lemma else poly)
        return self._write(lemma if lemma and lemma.poly.terms else None)

    def _simplify(self, poly: Poly, role: str) -> Lemma | None:
        """Short values are left as they were written: a normal form hides their squares."""
        if role == "random":
            return self.known.ideal.reduce(poly)[1] if self.view.carries_law else None
        is_let, naming = role.startswith("let "), self.strategy.name_lets
        is_block = not poly.ring.embeddings.isdisjoint(poly.letters)
        is_long = len(poly.terms) > (LONG_RANDOM_VALUE if is_noise(poly) else 1)
        if is_let and naming and is_long and not is_block:
            return self._name(poly)
        if len(poly.terms) <= (1 if naming and not is_let else LONG_VALUE):
            return None
        normal, equation = self.known.ideal.reduce(poly)
        return equation if len(normal.terms) < len(poly.terms) else None

    def _name(self, poly: Poly) -> Lemma:
        known, letter = self.known, poly.ring.apply("name", poly)
        known.names[char_of(letter.T)] = by("definition", poly.T)
        known.names[char_of(letter)] = definition = by("definition", poly)
        if poly == poly.T:
            # Asked now, each link of a chain is one step from the last.
            letter_psd(known, char_of(letter))
        if self.strategy.information_form:
            learn_information_form(known, letter)
        known.ideal.add(definition)
        return negate(definition)

    def _on_order(
        self, given: tree.Given, frame: Frame, observed: list[Poly], targets: list[Poly]
    ) -> tuple[tuple[int, ...], ...]:
        """The history in order; then what the file most often conditions on; then oldest first."""
        gains = None
        if self.strategy.information_form:
            with self._bounded():
                self._catch_up()
                gains = information_gain(self.known, frame, observed, targets)
        if gains or self.strategy.stacked:
            self._gains.update(gains or {})
            return (tuple(range(len(observed))),)
        past = len(observed) - len(given.values)

        def rank(i: int) -> tuple[int, str]:
            latest = max(frame.coefficients(observed[i])[1], default="")
            return -self._conditioned_on[given.values[i - past]], latest

        return tuple((i,) for i in (*range(past), *sorted(range(past, len(observed)), key=rank)))

    def _on_gain(self, observed: Poly, cross: Poly) -> Poly:
        """The ledger's last entry says that the joint covariance is semidefinite."""
        gain = self._gains.get(cross) or exact_gain(observed, cross)
        with self._bounded():
            self._catch_up(leave=1)
            joint = self._cite(self.view.read)
            self.view.read += 1
            if not gain:
                effort = min(self.strategy.effort, NORMAL)
                gain_from_covariance(self.known, joint, observed, cross, effort)
        return gain or cross @ cross.ring.apply("pinv", observed)

    def _on_invariants(self, loop: tree.Loop) -> Any:
        guess = self.guesses[id(loop)]
        states = (line.name for line in loop.body if isinstance(line, tree.Next))
        self.view.hidden_states += tuple(name for name in states if name not in guess.known)
        return guess.known, guess.relations

    def _on_invariant(self, relation: tree.Relation) -> None:
        self.invariant = relation
