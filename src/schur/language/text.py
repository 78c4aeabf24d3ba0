"""Prints a tree in the claim language, so that parsing the text gives the tree again."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

from schur import tree
from schur.language.grammar import Grammar
from schur.language.layout import ATOM, PRODUCT, RAISED, Layout, Sizes, as_relation, chains
from schur.language.resolve import resolve_expression, resolve_relation
from schur.language.scope import Scope
from schur.language.surface import Fault
from schur.language.tokens import split_statements
from schur.tree import ONE, SCALAR, Expr, Relation, Shape, Size, Statement


def to_text(node: Expr | Relation | Statement | tree.Program) -> str:
    printer = _Printer(node)
    if isinstance(node, Expr):
        return printer.expression(node)
    if isinstance(node, Relation):
        return printer.relations([node])
    if isinstance(node, tree.Program):
        return "".join(f"{line}\n" for line in printer.lines(node.statements))
    return "\n".join(printer.lines([node]))


def sizes_needed(*nodes: Any) -> Sizes:
    """The fewest sizes to write for every `0` and `I` to be read back as it is."""
    return max(map(_sizes_needed, nodes))


def _sizes_needed(node: Expr | Relation) -> Sizes:
    constants = _constants(node)
    if not constants:
        return Sizes.NONE
    scope = Scope()
    for part in tree.walk(node):
        if isinstance(part, Expr):
            scope.dims.update(*(size.dims for size in part.shape))
        if isinstance(part, tree.Name):
            scope.shapes[part.name] = part.shape
    for sizes in (Sizes.NONE, Sizes.IDENTITIES):
        layout = _Text(sizes, {*scope.shapes, *scope.dims})
        text = layout.expression(node) if isinstance(node, Expr) else layout.relations([node])
        try:
            grammar = Grammar(next(split_statements(text)), scope)
            if isinstance(node, Expr):
                read: Expr | Relation = resolve_expression(grammar.expression(), scope)
            else:
                (read,) = resolve_relation(grammar.relation(), scope)
        except Fault:
            continue
        if _constants(read) == constants:
            return sizes
    return Sizes.ALL


def _constants(node: Expr | Relation) -> list[Shape]:
    return [part.shape for part in tree.walk(node) if isinstance(part, tree.Zero | tree.Identity)]


class _Text(Layout):
    forms = {
        "group": "({})",
        "product": "{} {}",
        "times": "{} * {}",
        "transpose": "{}'",
        "power": "{}^{}",
        "shape": "{} x {}",
        "zero": "0_({})",
        "block": "[{}]",
        "column": ", ",
        "row": "; ",
        "diagonal": "diag({})",
        "trace": "tr({})",
        "determinant": "det({})",
        "expectation": "E[{}]",
        "covariance": "Cov[{}]",
        "given": " | {}",
        "history": "history",
        "is": "{} is {}",
        "Normal": "{} ~ Normal({}, {})",
        "Moments": "{} ~ Moments({}, {})",
        "independent": "{} independent of {}",
    }

    def __init__(self, sizes: Sizes, declared: set[str]) -> None:
        super().__init__(sizes)
        self._declared = declared

    def name(self, name: str) -> str:
        return name

    def property(self, name: str) -> str:
        return name

    def operator(self, link: tree.Compare) -> str:
        return link.operator

    def number(self, value: Fraction) -> tuple[str, int]:
        return str(value), ATOM if value.denominator == 1 else PRODUCT

    def quotient(self, operand: Expr, divisor: Expr) -> tuple[str, int]:
        return f"{self.expression(operand, PRODUCT)} / {self.expression(divisor, RAISED)}", PRODUCT

    def identity(self, size: Size) -> str:
        if self.sizes == Sizes.NONE and "I" not in self._declared:
            return "I"
        short = f"I_{size}"
        return f"I_({size})" if "+" in short or short in self._declared else short


class _Printer:
    def __init__(self, root: tree.Node) -> None:
        self._declared: set[str] = set()
        for node in tree.walk(root):
            self._declared.update(node.names if isinstance(node, tree.Dims) else ())
            self._declared.add(getattr(node, "name", ""))

    def _layout(self, *nodes: Expr | Relation) -> _Text:
        return _Text(sizes_needed(*nodes), self._declared)

    def expression(self, node: Expr) -> str:
        return self._layout(node).expression(node)

    def relations(self, links: Sequence[Relation]) -> str:
        return self._layout(*links).relations(links)

    def lines(self, statements: Sequence[Statement]) -> Iterator[str]:
        for statement in statements:
            match statement:
                case tree.Assume() | tree.Claim():
                    keyword = getattr(statement, "role", "assume")
                    for links in chains(statement.relations):
                        yield f"{keyword} {self.relations(links)}"
                case tree.Suppose(body=(tree.Assume((first,)), *rest)):
                    yield from self._block(f"suppose {self.relations([first])}", rest)
                case tree.Suppose(body):
                    yield from self._block("suppose", body)
                case tree.Loop(body, invariants):
                    yield from self._block("repeat", (*invariants, *body))
                case _:
                    yield self._line(statement)

    def _block(self, opening: str, body: Sequence[Statement]) -> list[str]:
        return [opening, *(f"  {line}" for line in self.lines(body)), "end"]

    def _line(self, statement: Statement) -> str:
        keyword = type(statement).__name__.lower()
        match statement:
            case tree.Dims(names):
                return f"dim {', '.join(names)}"
            case tree.Declare():
                return self._declaration(statement)
            case tree.Choose(looks_at=looks_at):
                seen = ", ".join(["history", *map(self.expression, looks_at)])
                return f"choose {self._declaration(statement)} from {seen}"
            case tree.Let(name, value) | tree.State(name, value) | tree.Observe(name, value):
                return f"{keyword} {name} = {self.expression(value)}"
            case tree.Next():
                return f"next {self.relations([as_relation(statement)])}"
            case tree.Random():
                return f"random {self._draw(statement)}"
            case tree.Derive(target, law):
                given = _Text(Sizes.ALL, self._declared).given(law or tree.Given())
                return f"derive {self.expression(target)}{given}"
            case tree.Use(theorem_id, _, sizes, values):
                bound = [f"{name} = {size}" for name, size in sizes]
                bound += [f"{name} = {self.expression(value)}" for name, value in values]
                return f"use {theorem_id}" + f" with {', '.join(bound)}" * bool(bound)
            case tree.Step(label):
                return f"step {label}" if label else "statement"
            case tree.FactBasis(label, kind, names):
                return f"fact {label} " + (f"by {kind} {', '.join(names)}" if names else kind)
        return statement.text

    def _draw(self, draw: tree.Random) -> str:
        # The names that are drawn have no shape yet, so they size nothing in the law.
        nameless = tree.Law(draw.mean, tree.Given(), draw.family, draw.mean, draw.covariance)
        return self._layout(nameless).relations([as_relation(draw)])

    def _declaration(self, statement: tree.Declare | tree.Choose) -> str:
        name, shape = statement.name, statement.shape
        if shape == SCALAR:
            kind, details = "scalar", []
        elif shape[1] == ONE:
            kind, details = "vector", [str(shape[0])]
        else:
            kind, details = "matrix", [_Text(Sizes.NONE, set()).shape(shape)]
        return f"{kind} {name} : {', '.join([*details, *statement.properties])}".removesuffix(" : ")
