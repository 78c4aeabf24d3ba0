"""Binds the dimensions and names of a theorem that a `use` line applies."""

from __future__ import annotations

from collections.abc import Mapping

from schur import tree
from schur.language import shapes
from schur.language.resolve import build, located, survey
from schur.language.scope import Scope
from schur.language.sizing import Form, Sizing, form_of, sum_of
from schur.language.surface import Fault, Term
from schur.tree import ONE, Shape, Size, Statement


class Parameters:
    """What a `use` line may bind: the theorem's names above its first state, observation or loop.

    `shapes` has those of its own level, in order; `local` those inside its `suppose` blocks.
    """

    def __init__(self, theorem: tree.Program) -> None:
        self.dims: list[str] = []
        self.shapes: dict[str, Shape] = {}
        self.local: dict[str, Shape] = {}
        self._collect(theorem.statements, self.shapes)

    def _collect(self, statements: tuple[Statement, ...], found: dict[str, Shape]) -> None:
        for statement in statements:
            match statement:
                case tree.State() | tree.Observe() | tree.Loop():
                    return
                case tree.Dims():
                    self.dims += [dim for dim in statement.names if dim not in self.dims]
                case tree.Declare():
                    found.setdefault(statement.name, statement.shape)
                case tree.Random():
                    found.update({part.name: part.shape for part in statement.parts})
                case tree.Suppose():
                    self._collect(statement.body, self.local)


def bind(
    parameters: Parameters,
    sizes: Mapping[str, Size],
    listed: Mapping[str, Term],
    scope: Scope,
    at: int,
) -> tuple[tuple[tuple[str, Size], ...], tuple[tuple[str, tree.Expr], ...]]:
    """The size of every dimension, and the value of every name that the line reaches."""
    terms = _reached(parameters, listed, scope, at)
    declared = parameters.local | parameters.shapes
    sizing = Sizing(scope)
    forms = {
        dim: form_of(sizes[dim]) if dim in sizes else sizing.unknown() for dim in parameters.dims
    }

    def form(size: Size) -> Form:
        return sum_of([form_of(Size((), size.constant)), *(forms[dim] for dim in size.dims)])

    for name, term in terms.items():
        survey(term)
        rows, columns = declared[name]
        sizing.match(sizing.visit(term), (form(rows), form(columns)))

    needed = {dim for name in terms for size in declared[name] for dim in size.dims}
    for dim in parameters.dims:
        if sizing.is_open(forms[dim]) and dim in scope.dims:
            sizing.equate(forms[dim], form_of(Size((dim,))))
        elif dim not in needed:
            sizing.equate(forms[dim], form_of(ONE))
    bound: dict[str, Size] = {}
    for dim in parameters.dims:
        size = sizing.size(forms[dim])
        if size is None:
            message = f"the shapes give the theorem's dimension `{dim}` no single size"
            raise Fault(f"{message}; bind it, as in `with {dim} = SIZE`", at)
        bound[dim] = size

    values = []
    for name, term in terms.items():
        value = build(term, scope, sizing)
        with located(term.at):
            rows, columns = (
                shapes.total([Size((), size.constant), *(bound[dim] for dim in size.dims)])
                for size in declared[name]
            )
            shapes.require(value.shape, (rows, columns), f"the value of the theorem's `{name}`")
        values.append((name, value))
    return tuple(bound.items()), tuple(values)


def _reached(
    parameters: Parameters, listed: Mapping[str, Term], scope: Scope, at: int
) -> dict[str, Term]:
    """The terms for the names down to the first one that is neither listed nor known here."""
    terms = {}
    for name in parameters.shapes:
        if name in listed:
            terms[name] = listed[name]
        elif name in scope.shapes:
            terms[name] = Term("name", at, (), name)
        elif not terms or any(later in parameters.shapes for later in listed.keys() - terms):
            raise Fault(f"the theorem's `{name}` has no value; bind it with `{name} = ...`", at)
        else:
            break
    return terms | dict(listed)
