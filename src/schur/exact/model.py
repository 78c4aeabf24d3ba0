"""What a claim can see, unrolled into a graph of terms and a list of conditions on them.

Names are resolved here, once: a term has no `let`, state or round left in it, and equal terms are
one object. Each hypothesis, each demand of definedness and each link of the claim is a condition.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from schur import tree
from schur.errors import SchurError
from schur.language.text import to_text
from schur.tree import Claim, Expr, Given, Program, Property, Relation, Statement


@dataclass(eq=False, slots=True)
class Term:
    """`node` applied to `operands`, then conditioned on `given`."""

    node: Expr | Relation | Unknown | Draw | Part
    operands: tuple[Term, ...] = ()
    given: tuple[Term, ...] = ()
    unknowns: frozenset[str] = frozenset()
    """The labels of the unknowns that it depends on."""
    depth: int = 0
    """Of the term as a tree, with powers written out as products."""


@dataclass(frozen=True)
class Unknown:
    """A declared name, or a choice in one round with the quantities that it may look at."""

    label: str
    statement: tree.Declare | tree.Choose
    position: int
    sees: dict[str, Term]


@dataclass(frozen=True)
class Draw:
    """Centred noise. Its operand is the covariance."""

    label: str
    statement: tree.Random
    position: int


@dataclass(frozen=True)
class Part:
    """The rows of a joint draw that one name stands for."""

    start: tree.Size
    size: tree.Size


Role = Literal["declared", "assumed", "needed", "claimed"]


@dataclass(frozen=True, eq=False)
class Condition:
    """A relation on terms. One that is `needed` must hold for its line to be defined."""

    role: Role
    relation: Relation
    term: Term
    line: int


class Model:
    """The program as `claim` sees it after `rounds`; with no claim, as its end does.

    Without `goals` the claims are left out, and only the hypotheses are of use.
    """

    def __init__(
        self, program: Program, claim: Claim | None, rounds: Sequence[int] = (), goals: bool = True
    ) -> None:
        self.dims: list[str] = []
        self.unknowns: dict[str, Unknown] = {}
        self.draws: list[Term] = []
        self.conditions: list[Condition] = []
        self.names: dict[str, Term] = {}
        self.history: dict[str, Term] = {}
        self.random: dict[str, Term] = {}
        """The random and the observed names, of every round."""
        self.rounds: list[int] = []
        self.terms: dict[object, Term] = {}
        self._claim, self._wanted_rounds, self._goals = claim, rounds, goals
        self._next: dict[str, Term] = {}
        self._suffix = ""
        self._line = 0
        self._below_claim = False
        self._stated: set[Term] = set()
        if not self._run(program.statements, reach=True) and claim is not None:
            raise SchurError("the claim is not one of this program's")

    def term(self, node: Expr | Relation) -> Term:
        """The term of an expression or relation, at the line that the model has reached."""
        if isinstance(node, tree.Name):
            if node.name not in self.names:
                raise SchurError(f"{node.name} is not a name at this line")
            return self.names[node.name]
        children, given, detail = _structure(node)
        operands = tuple(map(self.term, children))
        data = self.data(given)
        key = (type(node), operands, data, detail)
        if key not in self.terms:
            self.terms[key] = _combine(node, operands, data)
        match node:
            case tree.Power() if node.exponent < 0:
                self._need(node.operand, operands[0], "invertible")
            case tree.Quotient():
                self._need(node.divisor, operands[1], "nonzero")
            case tree.Law():
                self._need(node.covariance, operands[2], "psd")
        return self.terms[key]

    def data(self, given: Given | None) -> tuple[Term, ...]:
        if given is None:
            return ()
        return (*map(self.term, given.values), *(self.history.values() if given.history else ()))

    def _run(self, statements: Sequence[Statement], reach: bool) -> bool:
        """Takes in the statements. With `reach` it stops at the claim, and says if it met it."""
        for statement in statements:
            self._line = statement.line
            if statement is self._claim and reach:
                self._state_claim(statement)
                return True
            if isinstance(statement, tree.Loop):
                if self._loop(statement):
                    return True
            elif isinstance(statement, tree.Suppose) and self._holds_claim(statement.body):
                if reach:
                    return self._run(statement.body, reach)
                self._below_claim = True
            else:
                self._take(statement)
                self._below_claim |= statement is self._claim
        return False

    def _holds_claim(self, statements: tuple[Statement, ...]) -> bool:
        return any(claim is self._claim for claim in tree.claims(statements))

    def _loop(self, loop: tree.Loop) -> bool:
        index = len(self.rounds)
        count = self._wanted_rounds[index] if index < len(self._wanted_rounds) else 0
        done = sum(self.rounds)
        self.rounds.append(count)
        for number in range(done + 1, done + count + 1):
            outside, self._suffix = dict(self.names), f"@{number}"
            self._run(loop.body, reach=False)
            self.names, self._next, self._below_claim = outside | self._next, {}, False
        if self._holds_claim(loop.body):
            self._suffix = f"@{done + count + 1}"
            return self._run(loop.body, reach=True)
        self._suffix = ""
        return self._run(loop.invariants, reach=True)

    def _take(self, statement: Statement) -> None:
        match statement:
            case tree.Dims():
                self.dims += statement.names
            case tree.Declare():
                self._unknown(statement, statement.name, {})
            case tree.Choose():
                looked_at = {to_text(value): self.term(value) for value in statement.looks_at}
                label = statement.name + self._suffix
                self.history[label] = self._unknown(statement, label, self.history | looked_at)
            case tree.Let() | tree.State():
                self.names[statement.name] = self.term(statement.value)
            case tree.Observe():
                label, value = statement.name + self._suffix, self.term(statement.value)
                self.names[statement.name] = self.history[label] = self.random[label] = value
            case tree.Next():
                self._next[statement.name] = self.term(statement.value)
            case tree.Random():
                self._draw(statement)
            case tree.Assume():
                # All links first: one may not be what makes another defined.
                for relation, term in [(link, self.term(link)) for link in statement.relations]:
                    self._state("assumed", relation, term)
            case tree.Claim() if self._goals:
                for relation in statement.relations:
                    self.term(relation)

    def _unknown(
        self, statement: tree.Declare | tree.Choose, label: str, sees: dict[str, Term]
    ) -> Term:
        unknown = Unknown(label, statement, len(self.unknowns) + len(self.draws), sees)
        self.unknowns[label] = unknown
        term = self.names[statement.name] = Term(unknown, unknowns=frozenset([label]))
        for wanted in statement.properties:
            relation = tree.Is(tree.Name(statement.shape, statement.name), wanted)
            self._state("declared", relation, self.term(relation))
        return term

    def _draw(self, statement: tree.Random) -> None:
        mean, covariance = self.term(statement.mean), self.term(statement.covariance)
        self._need(statement.covariance, covariance, "psd")
        label = ", ".join(part.name + self._suffix for part in statement.parts)
        draw = Draw(label, statement, len(self.unknowns) + len(self.draws))
        self.draws.append(_combine(draw, (covariance,)))
        whole = _combine(tree.Sum(statement.mean.shape, ()), (mean, self.draws[-1]))
        start = tree.Size()
        for part in statement.parts:
            rows = part.shape[0]
            term = whole if len(statement.parts) == 1 else _combine(Part(start, rows), (whole,))
            self.names[part.name] = self.random[part.name + self._suffix] = term
            start = start.plus(rows)

    def _state_claim(self, claim: Claim) -> None:
        links = [(link, self.term(link)) for link in claim.relations if self._goals]
        self.conditions += [Condition("claimed", link, term, claim.line) for link, term in links]

    def _need(self, operand: Expr, term: Term, wanted: Property) -> None:
        relation = tree.Is(operand, wanted)
        key = (tree.Is, (term,), (), wanted)
        if key not in self.terms:
            self.terms[key] = _combine(relation, (term,))
        # A claim in a loop is not to blame for the lines below it, in the rounds before.
        if self.terms[key] not in self._stated:
            self._state("assumed" if self._below_claim else "needed", relation, self.terms[key])

    def _state(self, role: Role, relation: Relation, term: Term) -> None:
        self._stated.add(term)
        self.conditions.append(Condition(role, relation, term, self._line))


def _combine(
    node: Expr | Relation | Draw | Part, operands: tuple[Term, ...], given: tuple[Term, ...] = ()
) -> Term:
    unknowns: frozenset[str] = frozenset()
    depth = 0
    for term in operands + given:
        unknowns |= term.unknowns
        depth = max(depth, term.depth + 1)
    if isinstance(node, tree.Power):
        depth += abs(node.exponent)
    return Term(node, operands, given, unknowns, depth)


def _structure(node: Expr | Relation) -> tuple[Sequence[Expr], Given | None, object]:
    """A node's operands, its condition, and whatever else tells it from others of its type."""
    match node:
        case tree.Product():
            return (node.left, node.right), None, None
        case tree.Sum():
            return node.terms, None, None
        case tree.Is():
            return (node.operand,), None, node.property
        case tree.Power():
            return (node.operand,), None, node.exponent
        case (
            tree.Transpose()
            | tree.Negative()
            | tree.PseudoInverse()
            | tree.Trace()
            | tree.Determinant()
        ):
            return (node.operand,), None, None
        case tree.Zero() | tree.Identity() | tree.Number():
            return (), None, node
        case tree.Scale():
            return (node.factor, node.operand), None, None
        case tree.Quotient():
            return (node.operand, node.divisor), None, None
        case tree.Block():
            return [block for band in node.rows for block in band], None, len(node.rows)
        case tree.Compare():
            return (node.left, node.right), None, node.operator
        case tree.Expectation():
            return (node.operand,), node.given, None
        case tree.Covariance() | tree.Independent():
            return (node.left, node.right), node.given, None
        case tree.Law():
            return (node.operand, node.mean, node.covariance), node.given, node.family
    raise TypeError(f"not a node of the tree: {node!r}")
