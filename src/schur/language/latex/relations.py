"""Reads a link into surface terms: a comparison, a law, an independence, a property or a shape."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import Atom, Row, rows_within, split, texts
from schur.language.latex.expressions import BRACKETS, Expressions, Notation
from schur.language.latex.links import Link, unbroken
from schur.language.latex.symbols import Symbols
from schur.language.resolve import resolve_expression
from schur.language.scope import Scope
from schur.language.shapes import show_shape
from schur.language.surface import NOTHING, Fault, Term
from schur.language.words import PROPERTIES
from schur.tree import ONE, SCALAR, Family, Shape

_LAW_OF = {("cal", "L"), ("", "Law"), ("", "law"), ("", "p")}


class Distribution(NamedTuple):
    """`N_n(m, S)`, or the density `N(x; m, S)` with its `variable`."""

    family: Family
    mean: Term
    covariance: Term
    shape: Shape | None
    variable: Term | None


class Reader:
    """Reads formulas in one scope."""

    def __init__(self, scope: Scope, symbols: Symbols | None = None) -> None:
        self.scope = scope
        self.symbols = symbols or Symbols(scope)
        latest_first = [note for note in reversed(scope.notes) if isinstance(note, Notation)]
        self._notations = sorted(latest_first, key=_extent, reverse=True)
        self.expressions = Expressions(scope, self.symbols, self._notations)

    def relation(self, link: Link, formula: Row = ()) -> Term:
        """`formula` is all that the link is a part of."""
        if link.sign is None:
            raise Fault("this part of the formula is not a relation", link.left[0].start)
        if link.doubt:
            raise Fault(f"ambiguous: {link.doubt}", link.atoms[0].start)
        if not link.sign.is_plain:
            raise Fault("a sign with a script is not read", link.sign.start)
        sides = self._sides(link.atoms, formula)
        term = sides.relation(unbroken(link.left), link.sign, unbroken(link.right))
        if link.vanishes and term.kind == "chain":
            # `E b = E e = 0` says that each is zero, even if their sizes differ.
            left, right = map(self.expressions.shape, term.parts)
            if left and right and left != right:
                return _chain(term.parts[0], "=", Term("zero", term.at), term.at)
        return term

    def binding(self, meaning: Term, row: Row) -> Term:
        """That a bare formula is the expression, or the law, that it is bound to."""
        return self._sides(row, ()).equate(meaning, unbroken(row), 0)

    def require_shape(self, term: Term, printed: Shape) -> None:
        found = resolve_expression(term, self.scope, printed).shape
        if found != printed:
            shown = f"{show_shape(found)} in the companion, and {show_shape(printed)} here"
            raise Fault(f"the shapes disagree: this is {shown}", term.at)

    def mentions_model(self, row: Row) -> bool:
        """Whether a declared matrix, vector or scalar stands in the row."""
        noted = {(note.symbol[0].text, note.symbol[0].subscript) for note in self._notations}
        every = (atom for inner in rows_within(row) for atom in inner)
        try:
            return any((a.text, a.subscript) in noted or self._is_value(a) for a in every)
        except Fault:
            return True

    def _is_value(self, atom: Atom) -> bool:
        found = self.symbols.read(atom)
        return found is not None and found[0] in self.scope.shapes

    def _sides(self, row: Row, formula: Row) -> _Sides:
        """Given `Y = y`, the `y` is read as `Y`: a version for each value is one of the variable.

        A `y` that is declared keeps its own meaning in the links that have no such condition.
        """
        elsewhere = (pair for pair in _observed(formula) if not self.mentions_model(pair[1]))
        values = [
            Notation(value, self.expressions.read(variable, value[0].start))
            for variable, value in (*_observed(row), *elsewhere)
        ]
        return _Sides(self, Expressions(self.scope, self.symbols, values + self._notations))


class _Sides:
    def __init__(self, reader: Reader, expressions: Expressions) -> None:
        self._reader = reader
        self._expressions = expressions
        self._read = expressions.read

    def relation(self, left: Row, sign: Atom, right: Row) -> Term:
        at = sign.start
        match sign.text:
            case "=":
                return self._equation(left, right, at)
            case ">=" | ">" | "<=" | "<":
                return _chain(self._read(left, at), sign.text, self._read(right, at), at)
            case r"\ne" if texts(right) == ("0",) and right[0].is_plain:
                return Term("is", at, (self._read(left, at),), "nonzero")
            case "is":
                return self._properties(self._read(left, at), right, at)
            case r"\sim" if distribution := self._distribution(right):
                return self._law(self._variable(left, at), distribution)
            case r"\perp":
                other, given = self._expressions.conditioned(right, at)
                return Term("independent", at, (self._read(left, at), self._read(other, at), given))
            case r"\in" if is_real_space(right):
                return self._membership(self._read(left, at), right[0])
        raise Fault(f"this use of `{sign.text}` is outside the language", at)

    def equate(self, known: Term, row: Row, at: int) -> Term:
        if distribution := self._distribution(row, doubtful=known.kind != "law"):
            law = known if known.kind == "law" else Term("law", at, (known, NOTHING))
            return self._law(law, distribution)
        if known.kind == "law":
            raise Fault("expected a distribution, such as `N(m, S)`", at)
        return _chain(known, "=", self._read(row, at), at)

    def _equation(self, left: Row, right: Row, at: int) -> Term:
        first, second = (self._distribution(side, doubtful=True) for side in (left, right))
        if first and second and (first.family, first.shape) == (second.family, second.shape):
            self._require_size(first.mean, first)
            self._require_variable(first.variable or second.variable, second)
            means = _chain(first.mean, "=", second.mean, at)
            return Term("all", at, (means, _chain(first.covariance, "=", second.covariance, at)))
        for side, other in ((left, right), (right, left)):
            if (distribution := self._distribution(other)) and (law := self._law_of(side)):
                return self._law(law, distribution)
        return _chain(self._read(left, at), "=", self._read(right, at), at)

    def _properties(self, operand: Term, row: Row, at: int) -> Term:
        phrase = "_".join(text for text in texts(row) if text not in ("-", "of"))
        first, _, rest = phrase.partition("_")
        phrases = [first, rest] if first == "symmetric" and rest else [phrase]
        if not all(part in PROPERTIES for part in phrases):
            raise Fault("expected a property, such as `positive definite`", at)
        stated = (Term("is", at, (operand,), PROPERTIES[part]) for part in phrases)
        return Term("all", at, tuple(stated))

    def _membership(self, operand: Term, space: Atom) -> Term:
        """The shape is checked here. What is left to prove is that the operand is defined."""
        sizes = space.superscripts
        shape = self._expressions.matrix_shape(sizes[0], space.start) if sizes else SCALAR
        self._reader.require_shape(operand, shape)
        return _chain(operand, "=", operand, space.start)

    # Laws

    def _variable(self, row: Row, at: int) -> Term:
        operand, given = self._expressions.conditioned(row, at)
        return Term("law", at, (self._read(operand, at), given))

    def _law_of(self, row: Row) -> Term | None:
        r"""`\mathcal L(x | y)` or `p(x | y)`, as a law that has yet to get its two moments."""
        if noted := self._expressions.noted(row):
            return noted if noted.kind == "law" else None
        if _is_call(row) and row[0].is_plain and (row[0].font, row[0].text) in _LAW_OF:
            return self._variable(row[1].inside, row[0].start)
        return None

    def _distribution(self, row: Row, doubtful: bool = False) -> Distribution | None:
        """If `doubtful`, it might also be a product: then a declared matrix `N` wins."""
        if not _is_call(row) or row[0].text not in words.FAMILIES or row[0].superscripts:
            return None
        head, at = row[0], row[0].start
        declared = self._expressions.scope.shapes
        if doubtful and not head.font and self._expressions.symbols.name(head) in declared:
            return None
        *variable, parameters = split(row[1].inside, "|", ";")
        moments = split(parameters, ",")
        if len(moments) != 2 or len(variable) > 1:
            return None
        return Distribution(
            words.FAMILIES[head.text],
            self._read(moments[0], at),
            self._read(moments[1], at),
            (self._expressions.size(head.subscript, at), ONE) if head.subscript else None,
            self._read(variable[0], at) if variable else None,
        )

    def _law(self, law: Term, distribution: Distribution) -> Term:
        self._require_size(law.parts[0], distribution)
        self._require_variable(law.parts[0], distribution)
        moments = (distribution.mean, distribution.covariance)
        return Term("law", distribution.mean.at, law.parts + moments, distribution.family)

    def _require_size(self, operand: Term, distribution: Distribution) -> None:
        if distribution.shape:
            self._reader.require_shape(operand, distribution.shape)

    def _require_variable(self, operand: Term | None, distribution: Distribution) -> None:
        scope, variable = self._expressions.scope, distribution.variable
        if operand and variable:
            same = resolve_expression(operand, scope) == resolve_expression(variable, scope)
            if not same:
                raise Fault("the two sides are densities of different variables", variable.at)


def is_real_space(row: Row) -> bool:
    return (
        len(row) == 1
        and (row[0].text, row[0].subscript) == ("R", ())
        and row[0].font in ("bb", "bold")
        and len(row[0].superscripts) <= 1
    )


def _is_call(row: Row) -> bool:
    return len(row) == 2 and row[1].text in BRACKETS and replace(row[1], inside=()).is_plain


def _chain(left: Term, operator: str, right: Term, at: int) -> Term:
    return Term("chain", at, (left, right), (operator,))


def _extent(notation: Notation) -> tuple[int, int]:
    return len(notation.symbol), len(notation.symbol[-1].superscripts)


def _observed(formula: Row) -> Iterator[tuple[Row, Row]]:
    """Each `Y` and `y` of a condition `Y = y`."""
    for row in rows_within(formula):
        for place, bar in enumerate(row):
            if bar.text != "|" or (row is formula and not bar.inside):
                continue
            for item in split(bar.inside or row[place + 1 :], ","):
                if texts(item[-2:-1]) == ("=",) and item[-1].is_word:
                    yield item[:-2], item[-1:]
            if not bar.inside:
                break
