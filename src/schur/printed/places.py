"""Where in a companion the formulas of each section are checked, and what they see there."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from schur import tree
from schur.language.latex.notes import Aside, Printed
from schur.language.latex.relations import Reader
from schur.language.scope import Scope
from schur.tree import Program, Statement

Body = tuple[Statement, ...]


@dataclass(frozen=True, eq=False)
class Place:
    """The point just below a statement."""

    below: Statement
    scope: Scope
    block: Body
    supposing: tuple[str, ...] = ()
    depth: int = 0

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.scope)


class Places:
    """The sections of a companion, by their labels; "" is the statement."""

    def __init__(self, program: Program) -> None:
        self.asides: dict[str, list[Aside]] = defaultdict(list)
        self.pointers: dict[str, list[tuple[Printed, Place]]] = defaultdict(list)
        self._ends: dict[str, list[Place]] = defaultdict(list)
        self._homes: dict[str, Body] = {}
        self._label = ""
        self._visit(program.statements, Scope(), (), 0)
        self.statement = _statement_place(program.statements)

    def candidates(self, label: str) -> list[Place]:
        """The end of the section, then the ends of its blocks, which have names of their own."""
        if label not in self._homes:
            label = ""
        ends = sorted(self._ends[label], key=lambda end: end.depth)
        if not label:
            return [self.statement, *(end for end in ends if end.depth)]
        home = [end for end in ends if end.block is self._homes[label]][-1]
        return [home, *(end for end in ends if end is not home)]

    def _visit(self, block: Body, scope: Scope, supposing: tuple[str, ...], depth: int) -> None:
        for statement, following in zip(block, (*block[1:], None), strict=False):
            label = self._label
            match statement:
                case tree.Step():
                    label = self._label = statement.label
                    self._homes[label] = block
                case tree.Loop() | tree.Suppose():
                    inner = supposing + _suppositions(statement)
                    self._visit(statement.body, scope.copy(), inner, depth + 1)
                case Aside():
                    self.asides[label].append(statement)
            scope.add(statement)
            if isinstance(statement, Printed):
                place = Place(statement, scope.copy(), block, supposing, depth)
                self.pointers[label].append((statement, place))
            if following is None or isinstance(following, tree.Step) or label != self._label:
                self._ends[label].append(Place(statement, scope.copy(), block, supposing, depth))


def edited(block: Body, added: Mapping[int, Sequence[Statement]], dropped: Container[int]) -> Body:
    """The block with lines added below some statements and others dropped, each by its `id`."""

    def lines() -> Iterator[Statement]:
        for statement in block:
            if isinstance(statement, tree.Loop | tree.Suppose):
                yield replace(statement, body=edited(statement.body, added, dropped))
            elif id(statement) not in dropped:
                yield statement
            yield from added.get(id(statement), ())

    return tuple(lines())


def _suppositions(block: tree.Loop | tree.Suppose) -> tuple[str, ...]:
    if isinstance(block, tree.Loop):
        return ()
    assumed = (line.text for line in block.body if isinstance(line, tree.Assume))
    return tuple(text.partition(" ")[2] for text in assumed)


def _statement_place(block: Body) -> Place:
    """The end of the file, or as near as it gets without taking on what a step assumes."""
    end, in_step = len(block), False
    for at, statement in enumerate(block):
        if isinstance(statement, tree.Step):
            in_step = bool(statement.label)
            end = end if in_step else len(block)
        elif in_step and isinstance(statement, tree.Assume):
            end = min(end, at)
    scope = Scope()
    for statement in block[:end]:
        scope.add(statement)
    return Place(block[end - 1], scope, block)
