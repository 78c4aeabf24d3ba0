"""What a line can see: the dimensions, the names and the notes above it."""

from __future__ import annotations

from schur import tree
from schur.language.advice import unknown_name
from schur.language.surface import Fault
from schur.tree import Expr, Shape, Statement


class Scope:
    def __init__(self) -> None:
        self.dims: set[str] = set()
        self.shapes: dict[str, Shape] = {}
        self.lets: dict[str, Expr] = {}
        self.constants: set[str] = set()
        self.states: set[str] = set()
        self.notes: list[tree.Note] = []

    def __contains__(self, name: str) -> bool:
        return name in self.shapes or name in self.dims

    def copy(self) -> Scope:
        copied = Scope()
        vars(copied).update({field: held.copy() for field, held in vars(self).items()})
        return copied

    def shape_of(self, name: str, at: int) -> Shape:
        """A dimension stands for a number."""
        if name in self.shapes:
            return self.shapes[name]
        if name in self.dims:
            return tree.SCALAR
        raise Fault(unknown_name(name, {*self.shapes, *self.dims}), at)

    def add(self, statement: Statement) -> None:
        """Makes visible what the statement introduces. A block keeps its names to itself."""
        match statement:
            case tree.Dims():
                self.dims.update(statement.names)
            case tree.Declare():
                self.shapes[statement.name] = statement.shape
                self.constants.add(statement.name)
            case tree.Choose():
                self.shapes[statement.name] = statement.shape
            case tree.Random():
                self.shapes.update({part.name: part.shape for part in statement.parts})
            case tree.Let():
                self.shapes[statement.name] = statement.value.shape
                self.lets[statement.name] = statement.value
            case tree.State():
                self.shapes[statement.name] = statement.value.shape
                self.states.add(statement.name)
            case tree.Observe():
                self.shapes[statement.name] = statement.value.shape
            case tree.Note():
                self.notes.append(statement)


def scope_at(program: tree.Program, line: int) -> Scope:
    """What a statement would see if it stood just above the one at this line."""
    scope = Scope()
    pending = list(reversed(program.statements))
    while pending and pending[-1].line < line:
        statement = pending.pop()
        scope.add(statement)
        if isinstance(statement, tree.Loop | tree.Suppose) and line <= _last_line(statement):
            pending = list(reversed(statement.body))
    return scope


def _last_line(block: Statement) -> int:
    return max(node.line for node in tree.walk(block) if isinstance(node, Statement))
