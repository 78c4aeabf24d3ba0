"""Reads a page that has no companion yet: the symbols that it uses, and the shapes that they need.

Nothing here is trusted. It only proposes declarations, which `schur check` then tests.
"""

from __future__ import annotations

import copy
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count

from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import Atom, Row, atoms, rows_within, texts
from schur.language.latex.links import Link, links, trimmed
from schur.language.latex.relations import Reader
from schur.language.latex.symbols import Symbols, suggested_name
from schur.language.resolve import survey
from schur.language.scope import Scope
from schur.language.sizing import Form, Sides, Sizing, form_of, sides_of
from schur.language.surface import Fault, Term
from schur.printed.formulas import Occurrence
from schur.printed.outside import is_other_subject
from schur.tree import ONE, SCALAR, Shape, Size

_INDICES = {"i", "j", "k", "l", "ell", ","}


@dataclass(frozen=True)
class Survey:
    relations: tuple[tuple[Occurrence, Term], ...]
    """The links and bare formulas that fit together, with those of the facts last."""
    shapes: dict[str, Shape]
    dims: tuple[str, ...]


def survey_page(printed: Sequence[Occurrence]) -> Survey:
    found = [(o, link, row) for o in printed for link, row in _links(o.formula.latex)]
    # Facts often quote other theorems in those theorems' letters, so they get the last word.
    found.sort(key=lambda item: item[0].role == "facts")
    scope = Scope()
    scope.dims.update(name for _, link, _ in found for name in _dimensions(link.atoms))
    reader, shapes = _OpenReader(scope), _OpenSizing(scope)
    relations = []
    for occurrence, link, row in found:
        if is_other_subject(link.atoms, reader) or _has_entries(link.atoms):
            continue
        reader.required.clear()
        with suppress(Fault):
            term = (
                reader.relation(link, row) if link.sign else reader.expressions.read(link.left, 0)
            )
            for part in term.parts if term.kind == "all" else [term]:
                survey(part, relation=bool(link.sign))
            shapes = shapes.extended(term, reader.required)
            relations.append((occurrence, term))
    solved = shapes.solve()
    return Survey(tuple(relations), solved, tuple(sorted(scope.dims)))


def terms_within(term: Term) -> Iterator[Term]:
    yield term
    for part in term.parts:
        yield from terms_within(part)


def _links(latex: str) -> list[tuple[Link, Row]]:
    try:
        row = trimmed(atoms(latex))
        found = links(row) or [Link(row)] * (len(row) > 1)
    except Fault:
        return []
    return [(link, row) for link in found]


def _dimensions(row: Row) -> Iterator[str]:
    r"""The symbols in the scripts of `\mathbb R^{n \times p}`, `I_n` and `N_n`."""
    for atom in chain.from_iterable(rows_within(row)):
        script = atom.subscript if atom.text in ("I", "N") else ()
        if atom.font == "bb" and atom.text in "RC" and atom.superscripts:
            script = atom.superscripts[0]
        yield from filter(None, map(_new_name, chain.from_iterable(rows_within(script))))


def _new_name(atom: Atom, decoration: Row = ()) -> str | None:
    is_letter = len(atom.text) == 1 or atom.text in words.GREEK | words.ACCENTS
    name = suggested_name(atom, decoration)
    fits = name and name.isascii() and name.isidentifier()
    return name if fits and is_letter and atom.text not in "IE" and atom.font != "bb" else None


def _has_entries(row: Row) -> bool:
    """Whether it has entries, `b_k`, or values of functions, `m(t)`, which no shape explains."""
    for inner in rows_within(row):
        for atom, following in zip(inner, (*inner[1:], None), strict=False):
            index = atom.subscript[0].subscript or atom.subscript if atom.subscript else ()
            if index and set(texts(index)) <= _INDICES and atom.text not in "IN":
                return True
            is_function = len(atom.text) == 1 and atom.text.islower() and not atom.superscripts
            is_applied = following and following.text == "(" and len(following.inside) in (1, 3)
            if is_function and following and is_applied and atom.text != "p":
                return not {"+", "-"} & set(texts(following.inside))
    return False


class _OpenSymbols(Symbols):
    """Takes every letter for a name."""

    def name(self, atom: Atom) -> str | None:
        return _new_name(atom)

    def read(self, atom: Atom) -> tuple[str, tuple[Row, ...]] | None:
        scripts = atom.superscripts
        decorated = bool(scripts) and texts(scripts[0]) == ("-",)
        name = _new_name(atom, scripts[0] if decorated else ())
        return (name, scripts[decorated:]) if name else None


class _OpenReader(Reader):
    def __init__(self, scope: Scope) -> None:
        super().__init__(scope, _OpenSymbols(scope))
        self.required: list[tuple[Term, Shape]] = []

    def require_shape(self, term: Term, printed: Shape) -> None:
        self.required.append((term, printed))

    def mentions_model(self, row: Row) -> bool:
        return False


class _OpenSizing(Sizing):
    """Sizing in which the sides of each name are unknown too."""

    def __init__(self, scope: Scope) -> None:
        super().__init__(scope)
        self._names: dict[str, Sides] = {}

    def extended(self, relation: Term, required: Sequence[tuple[Term, Shape]]) -> _OpenSizing:
        """A copy that knows what the relation forces; a `Fault` if that cannot hold."""
        trial = copy.deepcopy(self, {id(self._scope): self._scope})
        trial._holes = {}
        for term, shape in required:
            trial.match(trial.visit(term), sides_of(shape))
        for scalar in _scalars(relation):
            if scalar.value not in trial._names:
                trial.match(trial.visit(scalar), sides_of(SCALAR))
        trial.visit(relation)
        return trial

    def visit(self, term: Term) -> Sides:
        if term.kind != "name" or term.value in self._scope.dims:
            return super().visit(term)
        if term.value not in self._names:
            columns = form_of(ONE) if term.value[0].islower() else self.unknown()
            self._names[term.value] = (self.unknown(), columns)
        return self._names[term.value]

    def equate(self, left: Form, right: Form) -> None:
        super().equate(left, right)
        if self._reduce(left) != self._reduce(right):
            raise Fault("the shapes do not fit", 0)

    def solve(self) -> dict[str, Shape]:
        """Gives each size that is still open a new dimension."""
        spare = chain("npqdr", (f"n{number}" for number in count(1)))
        fresh = (name for name in spare if name not in self._names and name not in self._scope)
        for side in chain.from_iterable(self._names.values()):
            for unknown in [key for key in self._reduce(side) if isinstance(key, int)]:
                dim = next(fresh)
                self._scope.dims.add(dim)
                self.equate({unknown: 1}, form_of(Size((dim,))))
        sizes = {name: tuple(map(self.size, sides)) for name, sides in self._names.items()}
        return {name: (rows, cols) for name, (rows, cols) in sizes.items() if rows and cols}


def _scalars(relation: Term) -> Iterator[Term]:
    """Lower-case names that cannot be columns: they are raised, or stand before a matrix."""
    for term in terms_within(relation):
        if term.kind == "power" or (term.kind == "product" and term.parts[1].kind != "transpose"):
            first = term.parts[0]
            if first.kind == "name" and first.value[0].islower():
                yield first
