"""What the text and LaTeX printers share: where brackets go, and the form of each line."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from enum import IntEnum
from fractions import Fraction
from typing import ClassVar

from schur import tree
from schur.tree import SCALAR, Expr, Relation, Shape, Size

SUM, PRODUCT, RAISED, ATOM = range(4)


class Sizes(IntEnum):
    """Which of `I` and `0` are written with their sizes."""

    NONE = 0
    IDENTITIES = 1
    ALL = 2


class Layout(ABC):
    """Writes expressions and relations with just the brackets that give the same tree back."""

    forms: ClassVar[Mapping[str, str]]

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes

    @abstractmethod
    def name(self, name: str) -> str: ...

    @abstractmethod
    def number(self, value: Fraction) -> tuple[str, int]: ...

    @abstractmethod
    def identity(self, size: Size) -> str: ...

    @abstractmethod
    def quotient(self, operand: Expr, divisor: Expr) -> tuple[str, int]: ...

    @abstractmethod
    def operator(self, link: tree.Compare) -> str: ...

    @abstractmethod
    def property(self, name: str) -> str: ...

    def form(self, key: str, *parts: object) -> str:
        return self.forms[key].format(*parts)

    def size(self, size: Size) -> str:
        return str(Size(tuple(map(self.name, size.dims)), size.constant))

    def shape(self, shape: Shape) -> str:
        sides = (f"({self.size(size)})" if "+" in str(size) else self.size(size) for size in shape)
        return self.form("shape", *sides)

    def expression(self, node: Expr, at_least: int = SUM) -> str:
        text, binding = self._bare(node)
        return text if binding >= at_least else self.form("group", text)

    def relations(self, links: Sequence[Relation]) -> str:
        """One relation, or the links of a chain."""
        match links[0]:
            case tree.Is(operand, name):
                return self.form("is", self.expression(operand), self.property(name))
            case tree.Law(operand, given, family, mean, covariance):
                subject = self.expression(operand) + self.given(given)
                return self.form(family, subject, *map(self.expression, (mean, covariance)))
            case tree.Independent(left, right, given):
                pair = self.form("independent", self.expression(left), self.expression(right))
                return pair + self.given(given)
        chain = [link for link in links if isinstance(link, tree.Compare)]
        rest = (f" {self.operator(link)} {self.expression(link.right)}" for link in chain)
        return self.expression(chain[0].left) + "".join(rest)

    def given(self, given: tree.Given) -> str:
        items = [self.forms["history"]] * given.history + [*map(self.expression, given.values)]
        return self.form("given", ", ".join(items)) if items else ""

    def _bare(self, node: Expr) -> tuple[str, int]:
        match node:
            case tree.Number(value=value) if value < 0:
                return "-" + self.number(-value)[0], SUM
            case tree.Number(value=value):
                return self.number(value)
            case tree.Sum(terms=(first, *rest)):
                return self._term(first, "-", "") + "".join(map(self._term, rest)), SUM
            case tree.Negative():
                return self._term(node, "-", ""), SUM
            case tree.Product(_, left, right) | tree.Scale(_, left, right):
                text = self._factor(right, RAISED)
                key = "times" if text[0].isdigit() else "product"
                return self.form(key, self._factor(left, PRODUCT), text), PRODUCT
            case tree.Quotient(_, operand, divisor):
                return self.quotient(operand, divisor)
            case tree.Transpose(_, operand):
                return self.form("transpose", self.expression(operand, ATOM)), RAISED
            case tree.Power(_, operand, exponent):
                return self.form("power", self.expression(operand, ATOM), exponent), RAISED
            case tree.PseudoInverse(_, operand):
                return self.form("power", self.expression(operand, ATOM), "+"), RAISED
        return self._atom(node), ATOM

    def _term(self, node: Expr, minus: str = " - ", plus: str = " + ") -> str:
        if isinstance(node, tree.Negative):
            return minus + self.expression(node.operand, PRODUCT)
        return plus + self.expression(node, PRODUCT)

    def _factor(self, node: Expr, at_least: int) -> str:
        if isinstance(node, tree.Zero):  # A bare 0 in a product is the number.
            return "0" if node.shape == SCALAR else self.form("zero", self.shape(node.shape))
        return self.expression(node, at_least)

    def _atom(self, node: Expr) -> str:
        match node:
            case tree.Name(_, name) | tree.Trace(_, tree.Identity((Size((name,), 0), _))):
                return self.name(name)
            case tree.Zero(shape):
                return self.form("zero", self.shape(shape)) if self.sizes == Sizes.ALL else "0"
            case tree.Identity(shape):
                return self.identity(shape[0])
            case tree.Block(_, rows):
                return self._block(rows)
            case tree.Trace(_, operand):
                return self.form("trace", self.expression(operand))
            case tree.Determinant(_, operand):
                return self.form("determinant", self.expression(operand))
            case tree.Expectation(_, operand, given):
                return self.form("expectation", self.expression(operand) + self.given(given))
            case tree.Covariance(_, left, right, given):
                columns = map(self.expression, [left] if left == right else [left, right])
                return self.form("covariance", ", ".join(columns) + self.given(given))
        raise TypeError(f"not an expression: {node!r}")

    def _block(self, rows: Sequence[Sequence[Expr]]) -> str:
        outside = [entry for i, row in enumerate(rows) for j, entry in enumerate(row) if i != j]
        if len(rows) == len(rows[0]) > 1 and all(isinstance(e, tree.Zero) for e in outside):
            blocks = (self.expression(row[i]) for i, row in enumerate(rows))
            return self.form("diagonal", ", ".join(blocks))
        lines = (self.forms["column"].join(map(self.expression, row)) for row in rows)
        return self.form("block", self.forms["row"].join(lines))


def chains(links: Sequence[Relation]) -> list[list[Relation]]:
    """The links in runs, each of which can be written as one chain."""
    runs: list[list[Relation]] = []
    for link in links:
        last = runs[-1][-1] if runs else None
        if (
            isinstance(last, tree.Compare)
            and isinstance(link, tree.Compare)
            and last.right == link.left
        ):
            runs[-1].append(link)
        else:
            runs.append([link])
    return runs


def as_relation(
    statement: tree.Random | tree.Let | tree.State | tree.Observe | tree.Next,
) -> Relation:
    """The line without its keyword: `x ~ Normal(m, S)` or `name = value`."""
    if isinstance(statement, tree.Random):
        parts = statement.parts
        stacked = tree.Block(statement.mean.shape, tuple((part,) for part in parts))
        drawn = stacked if len(parts) > 1 else parts[0]
        return tree.Law(drawn, tree.Given(), statement.family, statement.mean, statement.covariance)
    return tree.Compare(tree.Name(statement.value.shape, statement.name), "=", statement.value)
