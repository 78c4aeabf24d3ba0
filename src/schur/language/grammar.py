"""The grammar of sizes, expressions and relations, by recursive descent into surface terms."""

from __future__ import annotations

import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar, get_args

from schur.language import limits
from schur.language.advice import did_you_mean
from schur.language.resolve import located
from schur.language.scope import Scope
from schur.language.shapes import total
from schur.language.surface import NOTHING, RELATIONS, Fault, Kind, Term
from schur.language.tokens import CLOSERS, COMPARISONS, Cursor, Token
from schur.language.words import FAMILIES, FUNCTIONS, PROPERTIES
from schur.tree import Family, Property, Shape, Size

Item = TypeVar("Item")

_CORE_CALLS = ("tr(", "det(", "diag(", "E[", "Cov[")


class Grammar:
    """Reads from a cursor. The scope tells a declared `E`, `I` or `tr` from the built-in one."""

    def __init__(self, cursor: Cursor, scope: Scope) -> None:
        self._cursor = cursor
        self._scope = scope

    def listed(self, read: Callable[[], Item], separator: str = ",") -> tuple[Item, ...]:
        items = [read()]
        while self._cursor.accept(separator):
            items.append(read())
        return tuple(items)

    # Sizes and properties

    def shape(self) -> Shape:
        cursor = self._cursor
        if joined := self._joined_shape(cursor.token.text):
            cursor.take()
            return joined
        rows = self.size()
        if re.fullmatch("x[0-9]+", cursor.token.text):  # `2x3` is the tokens `2` and `x3`.
            token = cursor.take()
            return rows, _nonempty(Size((), _whole(token.text[1:], token.at)), token.at)
        if not any(map(cursor.accept, ("x", "×", "*", "by"))):
            raise cursor.fail("`x` and the number of columns, as in `n x p`")
        return rows, self.size()

    def _joined_shape(self, word: str) -> Shape | None:
        """`nxp`, if that is no name itself and can be cut in only one way."""
        dims, sides = self._scope.dims, word.split("x")
        if len(sides) == 2 and word not in self._scope and dims.issuperset(sides):
            return Size((sides[0],)), Size((sides[1],))
        return None

    def size(self) -> Size:
        at = self._cursor.token.at
        with located(at):
            size = total(self.listed(self._summand, "+"))
        if self._cursor.token.text == "-":
            message = "a size is a sum: for `n - p`, declare `k` and write `p + k` for `n`"
            raise Fault(message, self._cursor.token.at)
        return _nonempty(size, at)

    def _summand(self) -> Size:
        cursor = self._cursor
        if cursor.accept("("):
            size = self.size()
            if not cursor.accept(")"):
                raise cursor.fail("`)`", "; a shape is written `n x p`")
            return size
        count = 1
        if cursor.token.kind == "number" and cursor.token.text.isdigit():
            token = cursor.take()
            count = _whole(token.text, token.at)
            multiplies = cursor.token.text in self._scope.dims and cursor.token.text != "x"
            if not (multiplies or cursor.accept("*")):
                return Size((), count)
        name = cursor.name("a dimension or a whole number")
        return Size(self._dimension(name.text, name.at).dims * count)

    def _dimension(self, name: str, at: int) -> Size:
        dims = self._scope.dims
        if name in dims:
            return Size((name,))
        rows, _, columns = name.partition("x")
        if rows in dims and (columns in dims or columns.isdigit()):
            advice = f"; did you mean `{rows} x {columns}`?"
        elif name in self._scope:
            advice = ", which is not one"
        else:
            advice = did_you_mean(name, dims) or f"; declare it above with `dim {name[:40]}`"
        raise Fault(f"expected a dimension, found `{name[:40]}`{advice}", at)

    def property(self) -> Property:
        """Its words may be joined by `_`, `-` or spaces."""
        cursor = self._cursor
        first = cursor.name("a property, such as `pd`")
        words = [first.text]
        while cursor.accept("-") or cursor.token.kind == "name" and cursor.token.text != "from":
            words.append(cursor.name("a property").text)
        spelt = "_".join(words).lower()
        if spelt in PROPERTIES:
            return PROPERTIES[spelt]
        if spelt == "full_rank":
            advice = "; say which: `full_column_rank`, `full_row_rank` or `invertible`"
        elif "and" in words or all(word.lower() in PROPERTIES for word in words):
            advice = "; put a comma between properties"
        else:
            known = ", ".join(get_args(Property))
            advice = did_you_mean(spelt, PROPERTIES) or f"; expected one of {known}"
        raise Fault(f"unknown property `{' '.join(words)[:40]}`{advice}", first.at)

    # Relations

    def relation(self) -> Term:
        cursor = self._cursor
        left = self.expression()
        at = cursor.token.at
        if left.kind in RELATIONS:
            return left
        if cursor.token.text in COMPARISONS:
            sides, operators = [left], []
            while cursor.token.text in COMPARISONS:
                operators.append(cursor.take().text)
                sides.append(self.expression())
            return Term("chain", at, tuple(sides), tuple(operators))
        if cursor.accept("!="):
            cursor.expect("0", "after `!=`")
            return Term("is", at, (left,), "nonzero")
        if cursor.accept("is") and cursor.token.text != "independent":
            return Term("is", cursor.token.at, (left,), self.property())
        if cursor.accept("independent"):
            cursor.expect("of")
        elif not cursor.accept("⊥"):
            given = self.given()
            if cursor.token.text != "~":
                raise cursor.fail("`~`" if given != NOTHING else "a relation: `=`, `>=`, `is`, `~`")
            family, mean, covariance = self.distribution()
            return Term("law", at, (left, given, mean, covariance), family)
        return Term("independent", at, (left, self.expression(), self.given()))

    def distribution(self) -> tuple[Family, Term, Term]:
        cursor = self._cursor
        cursor.expect("~")
        family = FAMILIES.get(cursor.token.text.lower())
        if family is None:
            advice = did_you_mean(cursor.token.text, get_args(Family))
            raise cursor.fail("`Normal` or `Moments`", advice)
        cursor.take()
        cursor.expect("(")
        mean = self.expression()
        cursor.expect(",", "and the covariance")
        covariance = self.expression()
        cursor.expect(")")
        return family, mean, covariance

    def given(self) -> Term:
        """What stands after `|`, if there is one."""
        cursor = self._cursor
        at = cursor.token.at
        if not cursor.accept("|"):
            return NOTHING
        items = self.listed(lambda: None if self._accept_word("history") else self.expression())
        return Term("given", at, tuple(filter(None, items)), None in items)

    def _accept_word(self, word: str) -> bool:
        return self._cursor.token.text not in self._scope and self._cursor.accept(word)

    # Expressions

    def expression(self) -> Term:
        cursor = self._cursor
        at = cursor.token.at
        terms = [self._signed(self._product)]
        while cursor.token.text in ("+", "-"):
            terms.append(self._signed(self._product))
        return Term("sum", at, tuple(terms)) if len(terms) > 1 else terms[0]

    def _signed(self, read: Callable[[], Term]) -> Term:
        signs = []
        while self._cursor.token.text in ("+", "-"):
            signs.append(self._cursor.take())
        term = read()
        for sign in reversed(signs):
            if sign.text == "-":
                term = Term("negative", sign.at, (term,))
        return term

    def _product(self) -> Term:
        cursor = self._cursor
        term = self._factor()
        while True:
            token = cursor.token
            if token.text in ("*", "@", "×", "/"):
                cursor.take()
                kind: Kind = "quotient" if token.text == "/" else "product"
                term = Term(kind, token.at, (term, self._signed(self._factor)))
            elif self._starts_factor(token):
                if token.kind == "number" and term.kind in ("number", "zero"):
                    raise cursor.fail("`,` or `*` between two numbers")
                term = Term("product", token.at, (term, self._factor()))
            else:
                return term

    def _starts_factor(self, token: Token) -> bool:
        if token.kind != "name":
            return token.kind in ("number", "latex") or token.text in CLOSERS
        if token.text.lower() not in ("is", "independent"):
            return True
        following = self._cursor.following.text
        return token.text in self._scope and following != "of" and following not in PROPERTIES

    def _factor(self) -> Term:
        cursor = self._cursor
        term = self._atom()
        while cursor.token.text in ("'", "^"):
            token = cursor.take()
            if token.text == "'":
                term = Term("transpose", token.at, (term,))
            else:
                term = self._raised(term, token.at)
        return term

    def _raised(self, term: Term, at: int) -> Term:
        cursor = self._cursor
        closer = CLOSERS[cursor.take().text] if cursor.token.text in ("(", "{") else ""
        sign = -1 if cursor.accept("-") else 1
        token = cursor.token
        if token.text in ("T", "⊤"):
            term = Term("transpose", at, (term,))
            if sign < 0:
                term = Term("power", at, (term,), -1)
        elif token.text == "+" and sign > 0:
            term = Term("pseudo_inverse", at, (term,))
        elif token.kind == "number" and token.text.isdigit():
            term = Term("power", at, (term,), sign * int(_value(token.text, token.at)))
        else:
            advice = "; put a space after `^T`" * token.text.startswith("T")
            raise cursor.fail("a whole number, `T` or `+` as the exponent", advice)
        cursor.take()
        if closer and not cursor.accept(closer):
            advice = "; for a root of `A`, declare a `psd` matrix `R` and `let A = R R`"
            raise cursor.fail(f"`{closer}` after a whole exponent", advice * (token.text == "1"))
        return term

    def _atom(self) -> Term:
        cursor = self._cursor
        token = cursor.token
        if not (self._starts_factor(token) or token.text in self._scope):
            advice = "; write `det(A)` for `|A|`, and `v' v` for `||v||^2`"
            raise cursor.fail("an expression", advice * (token.text == "|"))
        cursor.take()
        if token.kind == "name":
            return self._named(token)
        if token.kind == "number":
            return self._number(token)
        if token.kind == "latex":
            from schur.language.latex import read_formula

            return read_formula(token.text[1:-1], token.at + 1, self._scope)
        if token.text == "[":
            term = Term("block", token.at, self.listed(self._row, ";"))
        else:
            term = self.expression()
        cursor.expect(CLOSERS[token.text])
        return term

    def _row(self) -> Term:
        return Term("row", self._cursor.token.at, self.listed(self.expression))

    def _number(self, token: Token) -> Term:
        # `2e-3` could be `2 e - 3`. Nobody writes the factor 1, so `1e-3` is always a number.
        tail = re.search("[eE][0-9]*", token.text)
        if tail and tail[0] in self._scope and token.text[: tail.start()] != "1":
            raise Fault(
                f"`{token.text[:40]}` is ambiguous, as `{tail[0]}` is declared: write the number "
                f"in decimals, or put a space before `{tail[0]}`",
                token.at,
            )
        value = _value(token.text, token.at)
        if value:
            return Term("number", token.at, (), value)
        shape = self._bracketed(self.shape) if self._cursor.accept("_") else None
        return Term("zero", token.at, (), shape)

    def _bracketed(self, read: Callable[[], Item]) -> Item:
        if self._cursor.token.text not in ("(", "{"):
            raise self._cursor.fail("a size in brackets, as in `I_(n + p)` or `0_(n x p)`")
        closer = CLOSERS[self._cursor.take().text]
        item = read()
        self._cursor.expect(closer)
        return item

    def _named(self, token: Token) -> Term:
        cursor = self._cursor
        name, at = token.text, token.at
        opener = cursor.token.text
        if name == "I_" and (name not in self._scope or opener == "(" and cursor.touching):
            return Term("identity", at, (), self._bracketed(self.size))
        if name in self._scope:
            if name + opener in _CORE_CALLS and cursor.touching:
                return self._call(token)
        elif name == "I":
            return Term("identity", at)
        elif re.fullmatch("I_[0-9]+", name):
            return Term("identity", at, (), _nonempty(Size((), _whole(name[2:], at)), at))
        elif name.startswith("I_"):
            return Term("identity", at, (), self._dimension(name[2:], at + 2))
        elif name.lower() in FUNCTIONS and name != "e" and opener in ("(", "["):
            return self._call(token)
        elif name.lower() in FUNCTIONS and len(name) > 1:
            raise cursor.fail(f"brackets around the argument of `{name}`")
        elif name == "history":
            raise Fault("`history` stands only after `|` or `from`", at)
        elif opener in ("(", "[") and cursor.touching and len(name) > 2:
            known = "tr, det, diag, inv, pinv, E and Cov; the identity is `I`"
            advice = did_you_mean(name, {*self._scope.shapes, "Cov", *FUNCTIONS})
            raise Fault(f"unknown name `{name[:40]}`{advice or f'; the functions are {known}'}", at)
        self._scope.shape_of(name, at)
        return Term("name", at, (), name)

    def _call(self, function: Token) -> Term:
        cursor = self._cursor
        kind = FUNCTIONS[function.text.lower()]
        closer = CLOSERS[cursor.take().text]
        parts = self.listed(self.expression) if kind == "diagonal" else (self.expression(),)
        if kind == "covariance" and cursor.accept(","):
            parts += (self.expression(),)
        if kind in ("expectation", "covariance"):
            parts += (self.given(),)
        if function.text in self._scope and cursor.token.text != closer:
            advice = f"; for a product with your `{function.text}`, put a space after it"
            raise cursor.fail(f"`{closer}`", advice)
        cursor.expect(closer)
        return Term(kind, function.at, parts, -1 if kind == "power" else None)


def _value(text: str, at: int) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(text) > limits.DIGITS or len(digits) + abs(int(exponent or 0)) > limits.DIGITS:
        raise Fault(f"this number is longer than the limit of {limits.DIGITS} digits", at)
    return Fraction(text)


def _whole(text: str, at: int) -> int:
    value = int(_value(text, at))
    if value > limits.SIZE:
        raise Fault(f"this size is past the limit of {limits.SIZE}; use a dimension", at)
    return value


def _nonempty(size: Size, at: int) -> Size:
    if size == Size():
        raise Fault("expected a size of at least 1, found 0", at)
    return size
