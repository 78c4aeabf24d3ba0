"""The generative model of a file, line by line, recorded on a tape.

A moment is never worked out from the model's covariances: it is an average over the sample.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from itertools import cycle

import numpy as np

from schur import tree
from schur.montecarlo import algebra, arrays
from schur.montecarlo.algebra import column, stack
from schur.montecarlo.arrays import Array
from schur.montecarlo.noise import GAUSSIAN, Family
from schur.montecarlo.policies import FIXED, Policy, Round, Scene
from schur.montecarlo.relations import Condition, comparison, having
from schur.montecarlo.tape import PILOT_DRAWS, Node, Tape, Untestable, to_float

MAX_NOISE = PILOT_DRAWS // 2


@dataclass(frozen=True)
class Setup:
    """All that a file leaves open: an instance, the law of `Moments` noise, and the choices."""

    dims: Mapping[str, int]
    values: Mapping[str, Array]
    family: Family = GAUSSIAN
    policy: Policy = FIXED
    rounds: int = 0
    alternate: bool = False
    """Whether every second `Moments` draw is Gaussian, so that the draws differ in law."""
    mild: bool = False
    """Whether the policy keeps to options of about unit size that have a positive entry."""


class Model:
    def __init__(self, setup: Setup, rng: np.random.Generator) -> None:
        self.setup = setup
        self.tape = Tape(rng)
        self.history: list[Node] = []
        self.kept = self.tape.constant(1)
        """Nonzero in the replicates where every `assume` has held."""
        self._observed: list[Node] = []
        self._names: dict[str, Node | Untestable] = {}
        self._states: list[str] = []
        self._next: dict[str, Node] = {}
        self._rounds: list[Round] = []
        self._families = cycle([setup.family, GAUSSIAN if setup.alternate else setup.family])
        self._choosing = False

    def is_linear_gaussian(self, *nodes: Node | None) -> bool:
        gaussian = all(family == GAUSSIAN for family in self.tape.sources.values())
        return gaussian and all(node.degree <= 1 for node in (*nodes, self.kept) if node)

    def execute(self, statement: tree.Statement) -> None:
        match statement:
            case tree.Declare(name):
                self._names[name] = self.tape.constant(self.setup.values[name])
            case tree.Let(name, value):
                try:
                    self._names[name] = self.value(value)
                except Untestable as reason:  # It stands in the way only of claims that use it.
                    self._names[name] = reason
            case tree.State(name, value):
                self._names[name] = self.value(value)
                self._states.append(name)
            case tree.Next(name, value):
                self._next[name] = self.value(value)
            case tree.Observe(name, value):
                self._observe(name, self.value(value))
            case tree.Random():
                self._draw(statement)
            case tree.Choose():
                self._choose(statement)
            case tree.Loop(body):
                self._repeat(body)
            case tree.Assume(relations) if self._choosing:  # The instance meets the earlier ones.
                for relation in relations:
                    self._restrict(self.condition(relation))

    def _observe(self, name: str, value: Node) -> None:
        self._names[name] = value
        self.history.append(value)
        self._observed.append(value)
        if self._rounds:
            self._rounds[-1].observed.append(value)

    def _draw(self, statement: tree.Random) -> None:
        covariance = self.value(statement.covariance)
        size = covariance.shape[0]
        if size + sum(source.shape[0] for source in self.tape.sources) > MAX_NOISE:
            raise Untestable(f"the model draws more than {MAX_NOISE} numbers")
        if self.ever(Condition(covariance, "psd").margin(covariance.value) < -1):
            raise Untestable(f"the covariance on line {statement.line} is not semidefinite")
        family = next(self._families) if statement.family == "Moments" else GAUSSIAN
        draw = algebra.factorise(covariance)[0] @ self.tape.source(size, family)
        if not isinstance(statement.mean, tree.Zero):
            draw += self.value(statement.mean)
        start = 0
        for part in statement.parts:
            stop = start + self._shape(part.shape)[0]
            self._names[part.name] = draw.rows(slice(start, stop))
            start = stop
        if self._rounds:
            self._rounds[-1].covariances.append(covariance)

    def _choose(self, statement: tree.Choose) -> None:
        self._choosing = True
        scene = Scene(
            self.tape,
            self._shape(statement.shape),
            statement.properties,
            tuple(self.history),
            tuple(self._observed),
            tuple(self.value(seen) for seen in statement.looks_at),
            tuple(self._rounds),
            self.setup.mild,
        )
        self._names[statement.name] = choice = self.setup.policy.choose(scene)
        self.history.append(choice)

    def _repeat(self, body: Iterable[tree.Statement]) -> None:
        self._choosing = True
        self._rounds = []
        for _ in range(self.setup.rounds):
            self._open_round()
            for statement in body:
                self.execute(statement)
            self._names.update(self._next)
            self._next = {}
        self._open_round()  # For a claim inside the body, which runs once more.

    def _open_round(self) -> None:
        self._rounds.append(Round(tuple(map(self._named, self._states)), [], []))

    def _restrict(self, condition: Condition) -> None:
        if condition.matrix.estimated:
            raise Untestable("an `assume` line rests on a moment that can only be estimated")
        self.kept *= condition.matrix.map(condition.holds)
        if self.kept.value.mean() < 0.1:
            raise Untestable("the policy seldom meets the `assume` lines")

    def ever(self, happens: np.ndarray) -> bool:
        """Whether it happens in some replicate of the pilot that is kept."""
        return bool(np.any(happens * self.kept.value))

    def condition(self, relation: tree.Relation) -> Condition:
        match relation:
            case tree.Compare(left, operator, right):
                return comparison(self.value(left), operator, self.value(right))
            case tree.Is(operand, quality):
                return having(self.value(operand), quality)
        raise Untestable("an `assume` line states a law")

    def known(self, given: tree.Given) -> list[Node]:
        return [*map(self.value, given.values), *(self.history if given.history else ())]

    def known_column(self, given: tree.Given) -> Node | None:
        """The random part of what is given, in one column."""
        random = [column(node) for node in self.known(given) if node.degree]
        return stack(random) if random else None

    def known_apart(self, given: tree.Given) -> tuple[Node | None, Node | None]:
        """The same in two columns: what the choices settle, and the rest."""
        random = [column(node) for node in self.known(given) if node.degree]
        settled = [node for node in random if not node.degree_on_path]
        rest = [node for node in random if node.degree_on_path]
        return stack(settled) if settled else None, stack(rest) if rest else None

    def value(self, expr: tree.Expr) -> Node:
        match expr:
            case tree.Name(_, name):
                return self._named(name)
            case tree.Number(_, number):
                return self.tape.constant(to_float(number))
            case tree.Zero(shape):
                return self.tape.constant(np.zeros(self._shape(shape)))
            case tree.Identity(shape):
                return self.tape.constant(np.eye(*self._shape(shape)))
            case tree.Sum(_, terms):
                return reduce(self._add, terms[1:], self.value(terms[0]))
            case tree.Negative(_, operand):
                return -self.value(operand)
            case tree.Product(_, left, right):
                return self.value(left) @ self.value(right)
            case tree.Scale(_, factor, operand):
                return self.value(factor) * self.value(operand)
            case tree.Quotient(_, operand, divisor):
                return self.value(operand) * self._inverse(self.value(divisor))
            case tree.Transpose(_, operand):
                return self.value(operand).T
            case tree.Power(_, operand, exponent):
                base = self.value(operand)
                return _power(self._inverse(base) if exponent < 0 else base, abs(exponent))
            case tree.PseudoInverse(_, operand):
                return self._pseudo_inverse(operand)
            case tree.Block(_, rows):
                return stack([stack([self.value(block) for block in row], 1) for row in rows])
            case tree.Trace(_, operand):
                return self.value(operand).map(arrays.trace, "linear")
            case tree.Determinant(_, operand):
                return self.value(operand).map(arrays.determinant)
            case tree.Expectation(_, operand, given):
                return self.expectation(self.value(operand), given)
            case tree.Covariance(_, left, right, given):
                return self.covariance(self.value(left), self.value(right), given)
        raise TypeError(expr)

    def _named(self, name: str) -> Node:
        found = self._names[name]
        if isinstance(found, Untestable):
            raise found
        return found

    def _shape(self, shape: tree.Shape) -> tuple[int, int]:
        return shape[0].value(self.setup.dims), shape[1].value(self.setup.dims)

    def _add(self, total: Node, term: tree.Expr) -> Node:
        if isinstance(term, tree.Negative):
            return total - self.value(term.operand)
        return total + self.value(term)

    def _inverse(self, matrix: Node) -> Node:
        selected = matrix.degree and self.kept.degree
        if selected:
            matrix = self.tape.apply(np.where, self.kept, matrix, algebra.identity(matrix))
        with suppress(np.linalg.LinAlgError):
            inverse = algebra.inverse(matrix)
            # A stand-in would make excluded replicates grow without bound, and raise every floor.
            return self.kept * inverse if selected else inverse
        raise Untestable("an inverse is undefined")

    def _pseudo_inverse(self, operand: tree.Expr) -> Node:
        matrix = self.value(operand)
        keeps_rank = isinstance(operand, tree.Covariance) and operand.left == operand.right
        if matrix.estimated and not keeps_rank:
            raise Untestable("the pseudo-inverse of an estimate need not converge")
        return algebra.pseudo_inverse(matrix)

    def expectation(self, operand: Node, given: tree.Given) -> Node:
        known = self.known_column(given)
        if not operand.degree:
            return operand
        if known is None and operand.degree <= 2:
            return algebra.mean(operand)
        if operand.shape[1] > 1 or not self.is_linear_gaussian(operand, known):
            raise Untestable("outside a linear Gaussian model, a moment here has no estimator")
        return algebra.regression(operand, known)

    def covariance(self, left: Node, right: Node, given: tree.Given) -> Node:
        if left.degree + right.degree > 2:
            raise Untestable("outside a linear model, a covariance here has no estimator")
        residual = {side: side - self.expectation(side, given) for side in (left, right)}
        return algebra.mean_outer(residual[left], residual[right])


def _power(base: Node, exponent: int) -> Node:
    if exponent <= 1:
        return base if exponent else algebra.identity(base)
    half = _power(base, exponent // 2)
    return half @ half @ base if exponent % 2 else half @ half
