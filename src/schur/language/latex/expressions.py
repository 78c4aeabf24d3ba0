"""Reads one side of a relation into surface terms, guided by the declared names and shapes."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from schur.language import limits
from schur.language.latex import vocabulary as words
from schur.language.latex.atoms import GRID, NORM, Atom, Row, rows_within, spelling, split, texts
from schur.language.latex.links import unbroken
from schur.language.latex.symbols import Symbols, UnknownSymbol, suggested_name
from schur.language.resolve import located, resolve_expression
from schur.language.scope import Scope
from schur.language.shapes import total
from schur.language.surface import NOTHING, Fault, Kind, Term
from schur.tree import ONE, SCALAR, Note, Shape, Size

BRACKETS = ("(", "[", r"\{")
_TIMES = ("*", r"\cdot", r"\times")


@dataclass(frozen=True)
class Notation(Note):
    """`notation $K_{X*}$ = K_sX'`. It may also stand for a law, `x | y`, or for `history`."""

    symbol: Row
    meaning: Term = field(compare=False)


class Expressions:
    """`notations` are tried before the declared names, the first that fits winning."""

    def __init__(self, scope: Scope, symbols: Symbols, notations: Sequence[Notation]) -> None:
        self.scope = scope
        self.symbols = symbols
        self._notations = notations

    def read(self, row: Row, at: int) -> Term:
        """`at` is where to show the fault if the row is empty."""
        row = unbroken(row)
        if not row:
            raise Fault("an expression is missing here", at)
        terms: list[Term] = []
        position = 0
        while position < len(row):
            signs = []
            while position < len(row) and _is_sign(row[position]):
                signs.append(row[position])
                position += 1
            term, position = self._product(row, position)
            for sign in reversed(signs):
                term = Term("negative", sign.start, (term,)) if sign.text == "-" else term
            terms.append(term)
        return Term("sum", row[0].start, tuple(terms)) if len(terms) > 1 else terms[0]

    def noted(self, row: Row) -> Term | None:
        """What a `notation` line makes of exactly this row."""
        spelt = spelling(row)
        return next((n.meaning for n in self._notations if spelling(n.symbol) == spelt), None)

    def shape(self, term: Term) -> Shape | None:
        """None if it is left to context, or there is a misfit that will be reported later."""
        try:
            return None if term.kind == "zero" else resolve_expression(term, self.scope).shape
        except Fault:
            return None

    def conditioned(self, row: Row, at: int) -> tuple[Row, Term]:
        """What stands before `|`, and the condition after it."""
        bar = next((place for place, atom in enumerate(row) if atom.text == "|"), None)
        if bar is None:
            return row, NOTHING
        values, history = [], False
        for item in split(row[bar].inside + row[bar + 1 :], ","):
            if self._is_history(item):
                history = True
                continue
            variable, *value = split(item, "=")
            values.append(self.read(variable, row[bar].start))
            if value and not (len(value) == 1 and self.noted(value[0])):
                raise Fault("a condition is read as `Y` or as `Y = y`", item[0].start)
        return row[:bar], Term("given", at, tuple(values), history)

    def size(self, row: Row, at: int) -> Size:
        if len(row) == 1 and row[0].text == "(" and row[0].inside and not row[0].superscripts:
            return self.size(row[0].inside, at)
        with located(at):
            return total(_summands(self.noted(row) or self.read(row, at), self.scope))

    def matrix_shape(self, row: Row, at: int) -> Shape:
        r"""`n \times p`, or `n` for a column."""
        sizes = [self.size(side, at) for side in split(row, r"\times")]
        if len(sizes) > 2:
            raise Fault("expected the two sizes of a matrix", at)
        return sizes[0], sizes[1] if sizes[1:] else ONE

    def _is_history(self, item: Row) -> bool:
        if noted := self.noted(item):
            return noted.kind == "given"
        named = [(atom.font, atom.text) for atom in item if atom.is_plain]
        return len(item) == 1 and named in ([("cal", "H")], [("", "history")])

    # Products

    def _product(self, row: Row, position: int) -> tuple[Term, int]:
        term, position = self._factor(row, position)
        after_slash = False
        while position < len(row) and not _is_sign(row[position]):
            atom = row[position]
            explicit = atom.text in (*_TIMES, "/") and atom.is_plain
            if atom.is_number and row[position - 1].is_number and row[position - 1].is_plain:
                raise Fault("ambiguous: two numbers stand side by side", atom.start)
            factor, position = self._factor(row, position + explicit)
            if after_slash and not explicit and self.shape(factor) == SCALAR:
                raise Fault("ambiguous: is this factor a part of the divisor?", atom.start)
            after_slash = atom.text == "/"
            term = Term("quotient" if after_slash else "product", atom.start, (term, factor))
        return term, position

    def _factor(self, row: Row, position: int) -> tuple[Term, int]:
        if position == len(row):
            raise Fault("an expression is missing here", row[-1].end)
        if noted := self._noted_factor(row, position):
            return noted
        atom, following = row[position], position + 1
        if word := self.symbols.word(row, position):
            atom, following = word, position + len(word.text)
        if self._is_function(atom, row[following : following + 1]):
            return self._call(atom, row, following)
        if found := self.symbols.read(atom):
            return self._raised(Term("name", atom.start, (), found[0]), found[1]), following
        if atom.text == NORM and atom.inside:
            return self._squared_norm(atom), following
        return self._raised(self._primary(atom), atom.superscripts), following

    def _noted_factor(self, row: Row, position: int) -> tuple[Term, int] | None:
        for notation in self._notations:
            symbol = notation.symbol
            end = position + len(symbol)
            if texts(row[position:end]) != texts(symbol) or any(map(_is_sign, symbol)):
                continue
            last, own = row[end - 1], len(symbol[-1].superscripts)
            found = (*row[position : end - 1], replace(last, superscripts=last.superscripts[:own]))
            if spelling(found) == spelling(symbol):
                if notation.meaning.kind in ("law", "given"):
                    raise Fault("this notation is not one for an expression", last.start)
                term = notation.meaning._replace(at=row[position].start)
                return self._raised(term, last.superscripts[own:]), end
        return None

    def _primary(self, atom: Atom) -> Term:
        at, subscript = atom.start, atom.subscript
        if atom.text in ("I", "Id") and atom.font != "cal":
            return Term("identity", at, (), self.size(subscript, at) if subscript else None)
        if atom.is_number and not _value(atom):
            return Term("zero", at, (), self.matrix_shape(subscript, at) if subscript else None)
        if name := suggested_name(atom):
            raise UnknownSymbol(f"unknown symbol `{name}`: declare it, or give it a `notation`", at)
        if subscript:
            raise Fault("entries and indexed families are outside the language", at)
        if atom.is_number and not atom.font:
            return Term("number", at, (), _value(atom))
        if atom.text == r"\frac":
            return Term("quotient", at, tuple(self.read(p.inside, at) for p in atom.inside))
        if atom.text == GRID:
            return self._block([split(line, "&") for line in split(atom.inside, "\\\\")], at)
        if atom.text == r"\langle" and len(pair := split(atom.inside, ",")) == 2:
            return self._inner_product(self.read(pair[0], at), self.read(pair[1], at))
        if atom.text in BRACKETS and len(atom.inside) > (atom.text == r"\{"):
            return self._bracket(atom)
        raise Fault(_why_not_a_factor(atom), at)

    def _block(self, grid: Sequence[Sequence[Row]], at: int) -> Term:
        return _grid([[self.read(entry, at) for entry in line] for line in grid], at)

    def _bracket(self, atom: Atom) -> Term:
        at = atom.start
        items = split(atom.inside, ",")
        if len(split(atom.inside, ",", ";")) == 1 or atom.text == r"\{":
            return self.read(atom.inside, at)
        if atom.text == "[" or len(items) == 1:
            return self._block([split(line, ",") for line in split(atom.inside, ";")], at)
        entries = [self.read(item, at) for item in items]
        shapes = [shape for shape in map(self.shape, entries) if shape]
        if atom.superscripts and all(rows == ONE for rows, _ in shapes):
            return _grid([entries], at)
        if all(columns == ONE for _, columns in shapes):
            return _grid([[entry] for entry in entries], at)
        raise Fault("ambiguous: only columns are stacked by `(a, b)`; use `pmatrix`", at)

    def _inner_product(self, left: Term, right: Term) -> Term:
        if any((self.shape(term) or SCALAR)[1] != ONE for term in (left, right)):
            raise Fault("ambiguous: matrices have several norms and inner products", left.at)
        return Term("product", left.at, (Term("transpose", left.at, (left,)), right))

    def _squared_norm(self, atom: Atom) -> Term:
        at, kind = atom.start, texts(atom.subscript)
        nested = any(inner.text == NORM for row in rows_within(atom.inside) for inner in row)
        squared = [texts(script) for script in atom.superscripts] == [("2",)]
        if nested or not squared or kind not in ((), ("2",), ("F",)):
            raise Fault("only the square of a Euclidean or Frobenius norm is read", at)
        operand = self.read(atom.inside, at)
        if kind != ("F",):
            return self._inner_product(operand, operand)
        gram = Term("product", at, (Term("transpose", at, (operand,)), operand))
        return Term("trace", at, (gram,))

    # Superscripts

    def _raised(self, term: Term, scripts: Sequence[Row]) -> Term:
        for script in scripts:
            term = self._raised_once(term, script)
        return term

    def _raised_once(self, term: Term, script: Row) -> Term:
        at = script[0].start if script else term.at
        negative = texts(script)[:1] == ("-",)
        mark = script[-1].text if len(script) == 1 + negative and script[-1].is_plain else ""
        if mark == "T" and mark in self.scope and self.scope.shape_of(mark, at) == SCALAR:
            raise Fault(r"ambiguous: `T` is a declared number; write `\top` to transpose", at)
        if (mark,) in words.TRANSPOSES or (mark == "*" and self.shape(term) != SCALAR):
            term = Term("transpose", at, (term,))
            return Term("power", at, (term,), -1) if negative else term
        if mark in ("+", r"\dagger") and not negative:
            return Term("pseudo_inverse", at, (term,))
        if mark.isascii() and mark.isdecimal():
            return Term("power", at, (term,), int(_value(script[-1])) * (-1 if negative else 1))
        expected = "a whole power, a transpose or a pseudo-inverse"
        raise Fault(f"this superscript is not {expected}, nor part of a declared name", at)

    # Functions

    def _is_function(self, atom: Atom, following: Row) -> bool:
        if atom.text not in words.FUNCTIONS or atom.font == "cal":
            return False
        if atom.font == "bb" or not self.symbols.name(atom):
            return True
        if atom.text == "E" and texts(following) == ("[",):
            raise Fault(r"ambiguous: `E` is declared; write `\mathbb E` for a mean", atom.start)
        return atom.text != "E" and texts(following) in (("(",), ("[",))

    def _call(self, function: Atom, row: Row, position: int) -> tuple[Term, int]:
        at, kind = function.start, words.FUNCTIONS[function.text]
        if function.superscripts or not self._is_parameter(function.subscript):
            raise Fault(f"the scripts of `{function.text}` are not read", at)
        if position < len(row) and row[position].text in BRACKETS and row[position].inside:
            bracket, end = row[position], position + 1
            if bracket.subscript:
                raise Fault("entries and indexed families are outside the language", at)
            term = self._raised(self._applied(kind, bracket.inside, at), bracket.superscripts)
            # In `E(x - m)(x - m)^T` the brackets are those of the sum, not of the function.
            is_sum = any(map(_is_sign, bracket.inside))
            closed = not (kind == "expectation" and bracket.text == "(" and is_sum)
        else:
            if position < len(row) and self._ends_argument(row, position):
                raise Fault(f"the argument of `{function.text}` needs brackets", at)
            operand, end = self._factor(row, position)
            given = (NOTHING,) if kind in ("expectation", "covariance") else ()
            term, closed = Term(kind, at, (operand, *given)), False
        if not closed and end < len(row) and not self._ends_argument(row, end):
            raise Fault(f"ambiguous: how far does `{function.text}` reach? Use brackets", at)
        return term, end

    def _is_parameter(self, subscript: Row) -> bool:
        r"""`\mathbb E_\beta` only recalls that the law depends on a non-random `beta`."""
        return not subscript or (
            len(subscript) == 1 and self.symbols.name(subscript[0]) in self.scope.constants
        )

    def _ends_argument(self, row: Row, position: int) -> bool:
        atom = row[position]
        return _is_sign(atom) or self._is_function(atom, row[position + 1 : position + 2])

    def _applied(self, kind: Kind, inside: Row, at: int) -> Term:
        given: tuple[Term, ...] = ()
        if kind in ("expectation", "covariance"):
            inside, condition = self.conditioned(inside, at)
            given = (condition,)
        arguments = tuple(self.read(item, at) for item in split(inside, ","))
        if kind == "diagonal" and len(arguments) == 1:
            raise Fault("`diag` is read only as a matrix of two or more diagonal blocks", at)
        if kind != "diagonal" and len(arguments) > 1 + (kind == "covariance"):
            raise Fault("this function has too many arguments", at)
        return Term(kind, at, arguments + given)


def _is_sign(atom: Atom) -> bool:
    return atom.text in ("+", "-") and atom.is_plain


def _value(number: Atom) -> Fraction:
    if len(number.text) > limits.DIGITS:
        raise Fault(f"this number is past the limit of {limits.DIGITS} digits", number.start)
    return Fraction(number.text)


def _grid(rows: Sequence[Sequence[Term]], at: int) -> Term:
    return Term("block", at, tuple(Term("row", row[0].at, tuple(row)) for row in rows))


def _summands(term: Term, scope: Scope) -> list[Size]:
    match term:
        case Term("name", value=name) if name in scope.dims:
            return [Size((name,))]
        case Term("number", value=count) if count.denominator == 1:
            return [Size((), int(count))]
        case Term("sum", parts=parts):
            return [size for part in parts for size in _summands(part, scope)]
        case Term("product", parts=(Term("number", value=count), Term("name") as name)):
            if count.denominator == 1 and count <= limits.SIZE:
                return _summands(name, scope) * int(count)
    raise Fault("a size is a sum of dimensions; name a difference with `notation`", term.at)


def _why_not_a_factor(atom: Atom) -> str:
    if atom.text == "|":
        return r"ambiguous: bars may be a determinant, a size or a condition; write `\det`"
    if atom.text in (*BRACKETS, ")", "]", r"\}", NORM) and not atom.inside:
        return f"this `{atom.text}` has no partner"
    return f"`{atom.text}` is not read here"
