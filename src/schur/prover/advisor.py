"""Answers the kernel's questions as it walks a file. The answers are the certificate."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from schur import tree
from schur.kernel.faults import Rejected, Unsupported
from schur.kernel.ledger import Entry, Ledger
from schur.kernel.noise import Frame
from schur.kernel.ring import Poly
from schur.kernel.rules import Fact
from schur.prover.budget import Budget, Exhausted
from schur.prover.gains import gain_from_covariance, information_gain
from schur.prover.ideal import char_of
from schur.prover.invariants import Guess
from schur.prover.knowledge import NORMAL, QUICK
from schur.prover.lemma import Lemma, by, combine, negate, write_out
from schur.prover.middles import letter_psd
from schur.prover.tactics import Prover

STEPS_PER_GOAL = (6_000, 60_000, 500_000)
STEPS_PER_FILE = 40
"""In multiples of the steps for one goal."""
LONG_LET = 16
ASSUMED = ("hypothesis", "invariant")
GIVEN = (*ASSUMED, "observed", "defined", "covariance", "lemma", "claim")


@dataclass(frozen=True)
class Strategy:
    effort: int
    name_lets: bool = False
    """Keeps each `let` as a letter, so that long chains do not swell."""
    information_form: bool = False
    """Conditions on all observations at once, by adding precisions."""
    stacked: bool = False
    """Conditions on all observations at once, through the inverse of their joint covariance."""
    by_entries: bool = False
    """Splits matrices of a small literal size into their entries."""


def is_noise(poly: Poly) -> bool:
    return any(poly.ring.letters[char].argument.endswith("~") for char in poly.depends)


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
        self.budget = Budget(self.ledger.ring, STEPS_PER_FILE * STEPS_PER_GOAL[strategy.effort])
        self.known = Prover(self.ledger.ring, self.budget)
        self.answers: list[tuple[str, Any]] = []
        self.invariant: tree.Relation | None = None
        """The invariant that the kernel last asked about."""
        self._cited: dict[Lemma, int] = {}
        self._read = 0
        self._random_equations: list[Lemma] = []
        self._hidden: tuple[str, ...] = ()
        self._gains: dict[Poly, Poly] = {}
        self.lets: list[tuple[str, Poly]] = []
        """The value of each `let` in sight."""
        self.left_open: dict[Fact, tuple[Prover, list[tuple[str, Poly]]]] = {}
        """What was known at each goal that was not proved."""
        nodes = list(tree.walk(program))
        self._conditioned_on = Counter(
            v for n in nodes if isinstance(n, tree.Given) for v in n.values
        )
        for node in nodes if strategy.by_entries else ():
            for size in node.shape if isinstance(node, tree.Declare) else ():
                self.known.ideal.cut(size)

    def answer(self, ledger: Ledger, question: str, *context: Any) -> Any:
        answer = getattr(self, f"_on_{question}")(*context)
        self.answers.append((question, answer))
        return answer

    @contextmanager
    def scope(self, ledger: Ledger) -> Iterator[None]:
        with self._bounded():
            self._catch_up()
        saved = self.known, self._cited, self._read, self._random_equations, self.lets
        self.lets = list(self.lets)
        self.known, self._cited = self.known.fork(), dict(self._cited)
        self._random_equations = list(self._random_equations)
        try:
            yield
        finally:
            self.known, self._cited, self._read, self._random_equations, self.lets = saved

    @contextmanager
    def _bounded(self) -> Iterator[None]:
        """Gives up on one question when it takes too long or swells too far."""
        try:
            with self.budget.at_most(STEPS_PER_GOAL[self.strategy.effort]):
                yield
        except (Unsupported, Exhausted, *self.SLIPS):
            pass

    def _cite(self, index: int) -> Lemma:
        lemma = Lemma(self.ledger.entries[index].fact)
        self._cited[lemma] = index
        return lemma

    def _write(self, lemma: Lemma | None) -> Any:
        return lemma and write_out(lemma, self._cited, len(self.ledger.entries))

    def _catch_up(self) -> None:
        entries = self.ledger.entries
        while self._read < len(entries):
            self._read += 1
            if entries[self._read - 1].reason in GIVEN:
                self._learn(entries[self._read - 1], self._cite(self._read - 1))

    def _learn(self, entry: Entry, lemma: Lemma) -> None:
        known = self.known
        if entry.reason != "covariance":
            known.failed.clear()
        if entry.fact.kind == "psd":
            known.learn_psd(lemma, given=entry.reason in ASSUMED)
        elif entry.reason in ("observed", "covariance"):
            self._random_equations.append(lemma)
        elif entry.reason == "invariant" and self._defines_residual(lemma.poly):
            self._carry_law(lemma)
        else:
            known.learn_zero(lemma)

    def _defines_residual(self, poly: Poly) -> bool:
        letters = poly.ring.letters
        return any(str(letters[char].argument).startswith("residual~") for char in poly.letters)

    def _carry_law(self, equation: Lemma) -> None:
        """Writes what is hidden in terms of the invariant's noise, the latest of its letters."""
        letters = self.ledger.ring.letters
        residual = max(equation.poly.depends)

        def is_hidden(char: str) -> bool:
            names = [letters[symbol].argument for symbol in letters[char].depends - {residual}]
            return any(name.endswith("~") or name in self._hidden for name in names)

        self.known.ideal.add(equation, is_hidden)

    def _on_prove(self, goal: Fact, purpose: str) -> Any:
        lemma = None
        with self._bounded():
            self._catch_up()
            most = QUICK if self.ledger.statement.line in self.hopeless else self.strategy.effort
            for effort in range(most + 1):
                if lemma := self._prove(goal, effort):
                    break
        if not lemma:
            self.left_open[goal] = self.known, list(self.lets)
        return self._write(lemma)

    def _prove(self, goal: Fact, effort: int) -> Lemma | None:
        known = self.known
        if goal.kind == "psd":
            return known.prove_psd(goal.poly, effort)
        lemma = known.prove_zero(goal.poly, effort)
        if lemma or not self._random_equations or not self._is_random(goal.poly):
            return lemma
        return self._almost_surely().prove_zero(goal.poly, effort)

    def _is_random(self, poly: Poly) -> bool:
        return any(
            poly.depends & {max(e.poly.depends)} for e in self._random_equations if e.poly.terms
        )

    def _almost_surely(self) -> Prover:
        """What is known, with each observation spelt out and all noise in its covariance's range."""
        local, ring = self.known.fork(), self.ledger.ring
        local.failed.clear()
        for equation in self._random_equations:
            if not equation.poly.terms:
                continue
            symbol = max(equation.poly.depends)
            if ring.letters[symbol].argument.endswith("~"):
                front = {(s, w[:-1]): c for (s, w), c in equation.poly.terms.items() if w[:-1] or s}
                inverse = max(Poly(ring, equation.poly.shape, front).letters, default="")
                if inverse and ring.letters[inverse].kind == "pinv":
                    coordinates = ring.letter(inverse) @ ring.letter(symbol)
                    spread = ring.letters[inverse].argument
                    equation = combine((spread, by("definition", coordinates), 1), (1, equation, 1))
            own = ring.letters[symbol].depends
            local.ideal.add(equation, lambda char, own=own: ring.letters[char].depends == own)  # type: ignore[misc]
        return local

    def _on_simplify(self, poly: Poly, role: str) -> Any:
        lemma = None
        with self._bounded():
            lemma = self._simplify(poly, role)
        if isinstance(self.ledger.statement, tree.Let) and role.startswith("let "):
            self.note_let(self.ledger.statement.name, poly - lemma.poly if lemma else poly)
        return self._write(lemma if lemma and lemma.poly.terms else None)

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

    def note_let(self, name: str, value: Poly) -> None:
        self.lets.append((name, value))

    def _simplify(self, poly: Poly, role: str) -> Lemma | None:
        known, is_let = self.known, role.startswith("let")
        if is_let and self.strategy.name_lets and len(poly.terms) > 1 and not is_noise(poly):
            self._catch_up()
            definition = by("definition", poly)
            letter = poly.ring.apply("name", poly)
            known.names[char_of(letter.T)] = by("definition", poly.T)
            known.names[char_of(letter)] = definition
            if poly == poly.T:
                letter_psd(known, char_of(letter))
            known.ideal.add(definition)
            return negate(definition)
        if role == "random":
            self._catch_up()
            if (
                not any(rule.eliminates for rule in known.ideal.rules.values())
                and not self._hidden_law
            ):
                return None
            return known.ideal.reduce(poly)[1]
        if len(poly.terms) <= (1 if self.strategy.name_lets and not is_let else LONG_LET):
            return None
        self._catch_up()
        normal, equation = known.ideal.reduce(poly)
        return equation if len(normal.terms) < len(poly.terms) else None

    @property
    def _hidden_law(self) -> bool:
        return any(name.startswith("residual~") for name in self.ledger.ring.symbols)

    def _on_order(
        self, given: tree.Given, frame: Frame, observed: list[Poly], targets: list[Poly]
    ) -> tuple[tuple[int, ...], ...]:
        """The history in order; then what the file most often conditions on; then oldest first."""
        if self.strategy.stacked:
            return (tuple(range(len(observed))),)
        if self.strategy.information_form:
            gains = None
            with self._bounded():
                self._catch_up()
                gains = information_gain(self.known, frame, observed, targets)
            if gains:
                self._gains.update(gains)
                return (tuple(range(len(observed))),)
        past = len(observed) - len(given.values)

        def rank(i: int) -> tuple[int, str]:
            latest = max(frame.coefficients(observed[i])[1], default="")
            return -self._conditioned_on[given.values[i - past]], latest

        return tuple((i,) for i in (*range(past), *sorted(range(past, len(observed)), key=rank)))

    def _on_gain(self, observed: Poly, cross: Poly) -> Poly:
        gain = self._gains.get(cross) or cross @ cross.ring.apply("pinv", observed)
        with self._bounded():
            self._read_all_but_last()
            joint = self._cite(len(self.ledger.entries) - 1)
            if cross not in self._gains:
                gain_from_covariance(
                    self.known, joint, observed, cross, min(self.strategy.effort, 1)
                )
        return gain

    def _read_all_but_last(self) -> None:
        last = self.ledger.entries.pop()
        try:
            self._catch_up()
        finally:
            self.ledger.entries.append(last)
            self._read = max(self._read, len(self.ledger.entries))

    def _on_invariants(self, loop: tree.Loop) -> Any:
        guess = self.guesses[id(loop)]
        states = (line.name for line in loop.body if isinstance(line, tree.Next))
        self._hidden += tuple(name for name in states if name not in guess.known)
        return guess.known, guess.relations

    def _on_invariant(self, relation: tree.Relation) -> None:
        self.invariant = relation
