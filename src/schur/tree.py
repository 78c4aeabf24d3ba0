"""The shaped tree of a `.schur` file: what the kernel, the evaluator and the simulation share.

Every expression knows its shape, and nothing is left to context: a `0` or an `I` has its size, and
a scalar multiple is a `Scale`, never a `Product`. Nodes compare by content, not by position.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, Literal, NamedTuple


class Size(NamedTuple):
    """A sum of dimensions (sorted, with repeats) and a whole number."""

    dims: tuple[str, ...] = ()
    constant: int = 0

    def plus(self, other: Size) -> Size:
        return Size(tuple(sorted(self.dims + other.dims)), self.constant + other.constant)

    def minus(self, other: Size) -> Size | None:
        """The difference, or None unless `other` is a part of this sum."""
        rest = list(self.dims)
        for dim in other.dims:
            if dim not in rest:
                return None
            rest.remove(dim)
        constant = self.constant - other.constant
        return Size(tuple(rest), constant) if constant >= 0 else None

    def value(self, dims: Mapping[str, int]) -> int:
        return self.constant + sum(dims[dim] for dim in self.dims)

    def __str__(self) -> str:
        number = [str(self.constant)] if self.constant or not self.dims else []
        return " + ".join([*self.dims, *number])


ONE = Size((), 1)
Shape = tuple[Size, Size]
SCALAR: Shape = (ONE, ONE)

Property = Literal[
    "symmetric",
    "psd",
    "pd",
    "invertible",
    "orthogonal",
    "idempotent",
    "full_column_rank",
    "full_row_rank",
    "nonzero",
    "positive",
    "nonnegative",
]
Family = Literal["Normal", "Moments"]


# Expressions


@dataclass(frozen=True)
class Expr:
    shape: Shape


@dataclass(frozen=True)
class Name(Expr):
    name: str


@dataclass(frozen=True)
class Number(Expr):
    """A 1 x 1 constant. A dimension used as a number is the `Trace` of an `Identity`."""

    value: Fraction


@dataclass(frozen=True)
class Zero(Expr):
    pass


@dataclass(frozen=True)
class Identity(Expr):
    pass


@dataclass(frozen=True)
class Sum(Expr):
    """Two or more terms of one shape. `A - B` is the sum of `A` and `Negative(B)`."""

    terms: tuple[Expr, ...]


@dataclass(frozen=True)
class Negative(Expr):
    operand: Expr


@dataclass(frozen=True)
class Product(Expr):
    """The matrix product: `left` has as many columns as `right` has rows."""

    left: Expr
    right: Expr


@dataclass(frozen=True)
class Scale(Expr):
    """A 1 x 1 `factor` times a matrix, where the matrix product would not fit."""

    factor: Expr
    operand: Expr


@dataclass(frozen=True)
class Quotient(Expr):
    """Division by a 1 x 1 `divisor`; defined when that is nonzero."""

    operand: Expr
    divisor: Expr


@dataclass(frozen=True)
class Transpose(Expr):
    operand: Expr


@dataclass(frozen=True)
class Power(Expr):
    """A whole power of a square matrix; -1 is the inverse. If negative, needs it invertible."""

    operand: Expr
    exponent: int


@dataclass(frozen=True)
class PseudoInverse(Expr):
    operand: Expr


@dataclass(frozen=True)
class Block(Expr):
    """A full grid of blocks. `diag(A, B)` is one with `Zero` off the diagonal."""

    rows: tuple[tuple[Expr, ...], ...]


@dataclass(frozen=True)
class Trace(Expr):
    operand: Expr


@dataclass(frozen=True)
class Determinant(Expr):
    operand: Expr


@dataclass(frozen=True)
class Given:
    """What stands after `|`: columns, and perhaps the whole history at that line."""

    values: tuple[Expr, ...] = ()
    history: bool = False


@dataclass(frozen=True)
class Expectation(Expr):
    operand: Expr
    given: Given = Given()


@dataclass(frozen=True)
class Covariance(Expr):
    """Of two columns. `Cov[x]` has `x` on both sides."""

    left: Expr
    right: Expr
    given: Given = Given()


# Relations


@dataclass(frozen=True)
class Relation:
    pass


@dataclass(frozen=True)
class Compare(Relation):
    """One link of a chain. The order is Loewner's: it includes that the gap is symmetric."""

    left: Expr
    operator: Literal["=", ">=", ">", "<=", "<"]
    right: Expr


@dataclass(frozen=True)
class Is(Relation):
    operand: Expr
    property: Property


@dataclass(frozen=True)
class Law(Relation):
    """`operand | given ~ family(mean, covariance)`. `Moments` states those two moments only."""

    operand: Expr
    given: Given
    family: Family
    mean: Expr
    covariance: Expr


@dataclass(frozen=True)
class Independent(Relation):
    left: Expr
    right: Expr
    given: Given = Given()


# Statements


@dataclass(frozen=True)
class Statement:
    """`line` is where it starts, and `text` is the source without comments, on one line."""

    line: int = field(default=0, compare=False, kw_only=True)
    text: str = field(default="", compare=False, kw_only=True)


@dataclass(frozen=True)
class Dims(Statement):
    names: tuple[str, ...]


@dataclass(frozen=True)
class Declare(Statement):
    """One non-random matrix, vector or scalar. `matrix A, B` gives two of these."""

    name: str
    shape: Shape
    properties: tuple[Property, ...] = ()


@dataclass(frozen=True)
class Let(Statement):
    """Names the value that the expression has at this line."""

    name: str
    value: Expr


@dataclass(frozen=True)
class Random(Statement):
    """One draw, split from top to bottom into the named columns."""

    parts: tuple[Name, ...]
    family: Family
    mean: Expr
    covariance: Expr


@dataclass(frozen=True)
class Assume(Statement):
    relations: tuple[Relation, ...]


@dataclass(frozen=True)
class Claim(Statement):
    """All of `relations`, the links of a chain. A `have` is a claim made to help later ones."""

    relations: tuple[Relation, ...]
    role: Literal["claim", "have", "invariant"] = "claim"


@dataclass(frozen=True)
class Derive(Statement):
    """Asks for a closed form: of `target`, or with `law` for its law given that."""

    target: Expr
    law: Given | None = None


@dataclass(frozen=True)
class Use(Statement):
    """Applies another theorem, with its dimensions and its declared and random names bound.

    It reaches down to the first such name that is not bound. `theorem` is that file's tree.
    """

    theorem_id: str
    theorem: Program
    sizes: tuple[tuple[str, Size], ...]
    values: tuple[tuple[str, Expr], ...]


@dataclass(frozen=True)
class Suppose(Statement):
    """`suppose RELATION` ... `end`: the body starts with that `Assume`; all of it is local.

    The body holds no `State`, `Loop`, `Observe`, `Choose` or `Next`.
    """

    body: tuple[Statement, ...]


@dataclass(frozen=True)
class State(Statement):
    name: str
    value: Expr


@dataclass(frozen=True)
class Observe(Statement):
    name: str
    value: Expr


@dataclass(frozen=True)
class Choose(Statement):
    """Any measurable function of the history and of `looks_at`; it joins the history."""

    name: str
    shape: Shape
    properties: tuple[Property, ...] = ()
    looks_at: tuple[Expr, ...] = ()


@dataclass(frozen=True)
class Next(Statement):
    name: str
    value: Expr


@dataclass(frozen=True)
class Loop(Statement):
    """`repeat` ... `end`. Loops do not nest, and the names of the body are local to a round.

    `invariants` are the `invariant` lines: they see the names above `repeat`, and hold after
    every number of rounds, zero included. A claim in the body holds there in every round.
    """

    body: tuple[Statement, ...]
    invariants: tuple[Claim, ...] = ()


@dataclass(frozen=True)
class Note(Statement):
    """A line that ties the file to a page and has no mathematical effect."""


@dataclass(frozen=True)
class Step(Note):
    """`step 1.1`: the lines up to the next `step` follow that step of the page.

    A line `statement` has the label "": it returns to the page's statement.
    """

    label: str


@dataclass(frozen=True)
class FactBasis(Note):
    """`fact F2 by theorem ID`, `fact F4 by rule NAME, ...` or `fact A1 cited`."""

    label: str
    kind: Literal["theorem", "rule", "cited"]
    names: tuple[str, ...] = ()


@dataclass(frozen=True)
class Program:
    statements: tuple[Statement, ...]

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        return tuple(walk(self))


Node = Program | Statement | Relation | Given | Expr


@cache
def _parts(kind: type) -> tuple[str, ...] | None:
    """The fields of a kind of node that can hold other nodes. A used theorem is not one."""
    if not issubclass(kind, Node):
        return None
    leaves = ("shape", "line", "text", "name", "theorem")
    return tuple(f.name for f in fields(kind) if f.name not in leaves)


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, parents first."""
    pending: list[Any] = [node]
    while pending:
        item = pending.pop()
        if type(item) is tuple:
            pending += item[::-1]
        elif (parts := _parts(item.__class__)) is not None:
            yield item
            for name in parts[::-1]:
                pending.append(getattr(item, name))


def rewrite(node: Any, change: Callable[[Any], Any]) -> Any:
    """A copy with each node replaced by `change(node)`, or rewritten inside if that is None."""
    if type(node) is tuple:
        return tuple(rewrite(item, change) for item in node)
    if (parts := _parts(node.__class__)) is None:
        return node
    if (changed := change(node)) is not None:
        return changed
    return replace(node, **{name: rewrite(getattr(node, name), change) for name in parts})


def claims(statements: tuple[Statement, ...]) -> list[Claim]:
    """Every claim, in a fixed order: a loop's invariants come before its body.

    Results are matched to claims by their place in this list.
    """
    found: list[Claim] = []
    for statement in statements:
        if isinstance(statement, Claim):
            found.append(statement)
        elif isinstance(statement, Loop):
            found += [*statement.invariants, *claims(statement.body)]
        elif isinstance(statement, Suppose):
            found += claims(statement.body)
    return found
