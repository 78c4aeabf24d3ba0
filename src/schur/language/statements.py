"""The grammar of statements, and the rules of where each may stand and what it may see."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Literal

from schur import tree
from schur.language import limits, shapes
from schur.language.advice import did_you_mean
from schur.language.draws import resolve_draw
from schur.language.grammar import Grammar
from schur.language.randomness import misplaced_assumption
from schur.language.resolve import located, resolve_expression, resolve_relation
from schur.language.scope import Scope
from schur.language.surface import NOTHING, Fault, Term
from schur.language.tokens import Token, split_statements
from schur.language.uses import Parameters, bind
from schur.language.words import PROPERTIES
from schur.tree import ONE, SCALAR, Property, Shape, Size, Statement

PAGE_KEYWORDS = ("notation", "printed", "aside")
"""The notes about a page's formulas, which the LaTeX reader defines."""

_DECLARATIONS = ("matrix", "vector", "scalar")
_ANYWHERE = ("let", "random", "assume", "claim", "have", "derive", "use", "suppose")
_NOTES = ("step", "statement", "fact", *PAGE_KEYWORDS)
_ALLOWED = {
    "": ("dim", *_DECLARATIONS, "state", "observe", "repeat", *_ANYWHERE, *_NOTES),
    "suppose": ("dim", *_DECLARATIONS, *_ANYWHERE, *_NOTES),
    "repeat": ("choose", "observe", "next", "invariant", *_ANYWHERE, *_NOTES),
}
_KEYWORDS = {"end", *_ALLOWED[""], *_ALLOWED["repeat"]}
_OPENINGS = {
    "~": "; start the line with `random` or `claim`",
    "=": "; start the line with `let`, `assume` or `claim`",
}
_DRAW_ADVICE = {
    "|": "; leave out the condition, since the mean may name earlier random vectors",
    ",": "; draw each on a line of its own, or jointly as `[x; y]`",
}
_PROPERTY_STARTS = {*PROPERTIES, *(name.partition("_")[0] for name in PROPERTIES)}
_SIGNS: dict[str, Property] = {">": "positive", ">=": "nonnegative", "!=": "nonzero"}
_THEOREM_ID = re.compile(r"\w[\w.-]{0,199}")


class Reader:
    """Reads one file. `find_theorem` gives the tree for an id that is used at an offset."""

    def __init__(self, source: str, find_theorem: Callable[[str, int], tree.Program]) -> None:
        self._source = source
        self._find_theorem = find_theorem
        self._cursors = split_statements(source, _KEYWORDS)
        self._scopes = [Scope()]
        self._updated: set[str] = set()
        self._starts = {1: 0}
        self._line = 1

    def program(self) -> tree.Program:
        program = tree.Program(self._block("", 0))
        if misplaced := misplaced_assumption(program):
            statement, message = misplaced
            raise Fault(message, self._starts[statement.line])
        return program

    @property
    def _scope(self) -> Scope:
        return self._scopes[-1]

    def _block(self, opener: str, at: int) -> tuple[Statement, ...]:
        """The statements down to the `end` of this opener, or with none to the end of the file."""
        found: list[Statement] = []
        for cursor in self._cursors:
            self._cursor, self._grammar = cursor, Grammar(cursor, self._scope)
            start = cursor.token.at
            line = self._line + self._source.count("\n", self._starts[self._line], start)
            self._line, self._starts[line] = line, start
            keyword = self._keyword(opener)
            if keyword == "end":
                self._finish()
                return tuple(found)
            text = cursor.statement_text()
            for statement in self._read(keyword, start):
                found.append(replace(statement, line=line, text=text))
                self._scope.add(found[-1])
            self._finish()
        if opener:
            raise Fault(f"this `{opener}` is never closed: expected a line `end`", at)
        return tuple(found)

    def _keyword(self, opener: str) -> str:
        cursor = self._cursor
        keyword, at = cursor.token.text.lower(), cursor.token.at
        if keyword not in _KEYWORDS:
            advice = _OPENINGS.get(cursor.following.text) or did_you_mean(keyword, _KEYWORDS)
            raise cursor.fail("a statement, such as `matrix`, `let` or `claim`", advice)
        if keyword == "end" and not opener:
            raise Fault("this `end` closes no `repeat` or `suppose`", at)
        if keyword != "end" and keyword not in _ALLOWED[opener]:
            if keyword not in _ALLOWED[""]:
                raise Fault(f"`{keyword}` stands only directly inside `repeat` ... `end`", at)
            advice = "; declare it above, or `choose` it" if keyword in _DECLARATIONS else ""
            raise Fault(f"`{keyword}` cannot stand inside `{opener}`{advice}", at)
        cursor.take()
        return keyword

    def _finish(self) -> None:
        if self._cursor.token.kind != "end":
            raise self._cursor.fail("the end of the line")

    def _read(self, keyword: Any, at: int) -> Sequence[Statement]:
        match keyword:
            case "dim":
                return [tree.Dims(self._new_names())]
            case "matrix" | "vector" | "scalar":
                names, shape, properties = self._declaration(keyword)
                return [tree.Declare(name, shape, properties) for name in names]
            case "let" | "state" | "observe":
                return [self._definition(keyword)]
            case "random":
                return [self._random()]
            case "assume":
                return [tree.Assume(self._relations(self._scope))]
            case "claim" | "have":
                return [tree.Claim(self._relations(self._scope), keyword)]
            case "invariant":
                return [tree.Claim(self._relations(self._scopes[-2]), keyword)]
            case "derive":
                return [self._derive()]
            case "use":
                return [self._use()]
            case "choose":
                return self._choose()
            case "next":
                return [self._next()]
            case "suppose":
                return [self._suppose(at)]
            case "repeat":
                return [self._repeat(at)]
        return [self._note(keyword)]

    # Names

    def _new_name(self) -> Token:
        token = self._cursor.name()
        if token.text in self._scope:
            raise Fault(f"`{token.text}` is already declared", token.at)
        if token.text == "history":
            raise Fault("`history` is a word of the language; choose another name", token.at)
        return token

    def _new_names(self, separator: str = ",") -> tuple[str, ...]:
        names: dict[str, None] = {}
        for token in self._grammar.listed(self._new_name, separator):
            if token.text in names:
                raise Fault(f"`{token.text}` is already declared", token.at)
            names[token.text] = None
        return tuple(names)

    def _declaration(self, kind: str) -> tuple[tuple[str, ...], Shape, tuple[Property, ...]]:
        cursor, grammar = self._cursor, self._grammar
        names = self._new_names()
        if kind == "scalar":
            shape, separator = SCALAR, ":"
        else:
            cursor.expect(":", "and the size")
            shape, separator = grammar.shape() if kind == "matrix" else (grammar.size(), ONE), ","
        if kind == "vector" and (cursor.accept("x") or cursor.accept("×")):
            cursor.expect("1", "as a vector is a column")

        def read_property() -> Property:
            with located(cursor.token.at):
                name = grammar.property()
                shapes.require_property(shape, name)
                return name

        if kind == "scalar" and (sign := _SIGNS.get(cursor.token.text)):
            cursor.take()
            cursor.expect("0")
            return names, shape, (sign,)
        has_properties = cursor.accept(separator) or cursor.token.text.lower() in _PROPERTY_STARTS
        return names, shape, grammar.listed(read_property) if has_properties else ()

    def _definition(self, keyword: str) -> Statement:
        name = self._new_name().text
        self._cursor.expect("=")
        term = self._grammar.expression()
        self._finish()
        value = resolve_expression(term, self._scope)
        if keyword == "observe":
            with located(term.at):
                shapes.require_column(value.shape, "an observation")
            return tree.Observe(name, value)
        return tree.Let(name, value) if keyword == "let" else tree.State(name, value)

    def _random(self) -> Statement:
        if self._cursor.accept("["):
            names = self._new_names(";")
            self._cursor.expect("]", "or `;`")
        else:
            names = (self._new_name().text,)
        if advice := _DRAW_ADVICE.get(self._cursor.token.text):
            raise self._cursor.fail("`~`", advice)
        return resolve_draw(names, *self._grammar.distribution(), self._scope)

    # Claims

    def _relations(self, scope: Scope) -> tuple[tree.Relation, ...]:
        term = Grammar(self._cursor, scope).relation()
        self._finish()
        return resolve_relation(term, scope)

    def _derive(self) -> Statement:
        term, given = self._grammar.expression(), self._grammar.given()
        if given is NOTHING:
            return tree.Derive(resolve_expression(term, self._scope))
        moment: Any = resolve_expression(Term("covariance", term.at, (term, given)), self._scope)
        return tree.Derive(moment.left, moment.given)

    def _theorem_id(self) -> str:
        at = self._cursor.token.at
        word = self._cursor.word("a theorem's id")
        if not _THEOREM_ID.fullmatch(word):
            raise Fault("expected a theorem's id: letters, digits, `-`, `_` and `.`", at)
        return word

    def _use(self) -> Statement:
        cursor = self._cursor
        at = cursor.token.at
        theorem_id = self._theorem_id().removesuffix(".schur")
        theorem = self._find_theorem(theorem_id, at)
        parameters = Parameters(theorem)
        known = {*parameters.dims, *parameters.shapes, *parameters.local}
        sizes: dict[str, Size] = {}
        terms: dict[str, Term] = {}

        def read_binding() -> None:
            name = cursor.token.text
            if name not in known or name in sizes or name in terms:
                expected = f"a name that `{theorem_id}` declares and this line has not yet bound"
                raise cursor.fail(expected, "" if name in known else did_you_mean(name, known))
            cursor.take()
            cursor.expect("=")
            if name in parameters.dims:
                sizes[name] = self._grammar.size()
            else:
                terms[name] = self._grammar.expression()

        if cursor.accept("with"):
            self._grammar.listed(read_binding)
        self._finish()
        return tree.Use(theorem_id, theorem, *bind(parameters, sizes, terms, self._scope, at))

    # Blocks

    def _inner_block(self, opener: str, at: int) -> tuple[Statement, ...]:
        self._finish()
        if len(self._scopes) > limits.NESTED_BLOCKS:
            raise Fault(f"blocks nest deeper than the limit of {limits.NESTED_BLOCKS}", at)
        self._scopes.append(self._scope.copy())
        body = self._block(opener, at)
        self._scopes.pop()
        return body

    def _suppose(self, at: int) -> Statement:
        hypothesis: tuple[Statement, ...] = ()
        if self._cursor.token.kind != "end":
            text = self._cursor.statement_text()
            hypothesis = (tree.Assume(self._relations(self._scope), line=self._line, text=text),)
        return tree.Suppose(hypothesis + self._inner_block("suppose", at))

    def _repeat(self, at: int) -> Statement:
        self._updated = set()
        body, invariants = [], []
        for statement in self._inner_block("repeat", at):
            if isinstance(statement, tree.Claim) and statement.role == "invariant":
                invariants.append(statement)
            else:
                body.append(statement)
        return tree.Loop(tuple(body), tuple(invariants))

    def _choose(self) -> Sequence[Statement]:
        cursor = self._cursor
        if cursor.token.text.lower() not in _DECLARATIONS:
            raise cursor.fail("`matrix`, `vector` or `scalar`")
        names, shape, properties = self._declaration(cursor.take().text.lower())
        cursor.expect("from", "and `history`")
        cursor.expect("history")
        terms = self._grammar.listed(self._grammar.expression) if cursor.accept(",") else ()
        looks_at = tuple(resolve_expression(term, self._scope) for term in terms)
        return [tree.Choose(name, shape, properties, looks_at) for name in names]

    def _next(self) -> Statement:
        cursor, scope = self._cursor, self._scope
        name = cursor.token.text
        if name not in scope.states:
            advice = did_you_mean(name, scope.states) or "; start one with `state` above `repeat`"
            raise cursor.fail("a state", advice)
        if name in self._updated:
            raise Fault(f"`{name}` already has a `next` line in this loop", cursor.token.at)
        self._updated.add(cursor.take().text)
        cursor.expect("=")
        at = cursor.token.at
        value = resolve_expression(self._grammar.expression(), scope, scope.shapes[name])
        with located(at):
            shapes.require(value.shape, scope.shapes[name], f"the next value of `{name}`")
        return tree.Next(name, value)

    # Notes

    def _note(self, keyword: str) -> Statement:
        cursor = self._cursor
        if keyword in PAGE_KEYWORDS:
            from schur.language.latex.notes import read_note

            return read_note(keyword, cursor, self._scope)
        if keyword == "statement":
            return tree.Step("")
        if keyword == "step":
            return tree.Step(cursor.word("the step's number, such as `1.1`"))
        label = cursor.word("the fact's label, such as `F1`")
        if cursor.accept("cited"):
            return tree.FactBasis(label, "cited")
        cursor.expect("by", "or `cited`")
        kind: Literal["theorem", "rule"] = "rule" if cursor.accept("rule") else "theorem"
        if kind == "theorem":
            cursor.expect("theorem", "or `rule`")
        read = self._theorem_id if kind == "theorem" else lambda: cursor.word("a rule's name")
        return tree.FactBasis(label, kind, self._grammar.listed(read))
