"""Splits text into statements and tokens, whichever way their symbols were typed."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from schur.language import limits
from schur.language.advice import SYMBOL_ADVICE
from schur.language.surface import Fault

_LOOKALIKES = {
    "'": "’‘′ʹʼ´`",
    "-": "−–‐‑",
    "*": "·⋅∗",
    "~": "∼",
    "|": "∣",
    " ": "\ufeff\u200b\u2060",
    "μ": "µ",
}
# One character for one, so that offsets hold in the text as it was typed.
_PLAIN = {ord(typed): plain for plain, group in _LOOKALIKES.items() for typed in group}
_SPELLINGS = {
    ">=": ("≥", "⩾", "⪰", "≽"),
    "<=": ("≤", "⩽", "⪯", "≼"),
    ">": ("≻",),
    "<": ("≺",),
    "=": ("==", ":="),
    "!=": ("≠",),
    "^": ("**",),
    "'": (".T", "ᵀ"),
    "⊥": ("⫫", "⟂"),
}
_SYMBOLS = {typed: symbol for symbol, group in _SPELLINGS.items() for typed in group}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_LOWERED = str.maketrans(_RAISED + "⁻⁺ᵀ", "0123456789-+T")
CLOSERS = {"(": ")", "[": "]", "{": "}"}
COMPARISONS = ("=", ">=", ">", "<=", "<")
_JOINING = {*COMPARISONS, "+", "-", "*", "/", "~"}
_TOKEN = re.compile(
    rf"""[^\S\n]*(?:
      (?P<name>[^\W\d_{_RAISED}ᵀ](?:[^\W{_RAISED}ᵀ]|[\u0300-\u036f])*)
    | (?P<number>(?:[0-9]+(?:\.(?!T)[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | (?P<end>(?:\#.*)?(?:\n|\Z))
    | (?P<latex>\$[^$]+\$)
    | (?P<string>"[^"\n]*")
    | (?P<raised>⁺|⁻ᵀ|⁻?[{_RAISED}]+)
    | (?P<symbol>[<>=:!]=|\*\*|\.T\b|.)
    )""",
    re.VERBOSE,
)


class Token(NamedTuple):
    kind: str
    text: str
    at: int
    end: int


class Cursor:
    """The tokens of one statement, of which the last is its `end`, and a place among them."""

    def __init__(self, tokens: list[Token], source: str) -> None:
        self._tokens = tokens
        self._source = source
        self._index = 0
        self.token = tokens[0]

    @property
    def following(self) -> Token:
        return self._tokens[min(self._index + 1, len(self._tokens) - 1)]

    @property
    def previous(self) -> Token:
        return self._tokens[self._index - 1]

    @property
    def touching(self) -> bool:
        """Whether no space stands before the token."""
        return self.previous.end == self.token.at

    def take(self) -> Token:
        taken = self.token
        if taken.kind != "end":
            self._index += 1
            self.token = self._tokens[self._index]
        return taken

    def accept(self, text: str) -> bool:
        """Takes the token if it is this symbol, or this word in any case."""
        found = self.token.text.lower() == text
        if found:
            self.take()
        return found

    def expect(self, text: str, purpose: str = "") -> None:
        if not self.accept(text):
            raise self.fail(f"`{text}` {purpose}".rstrip())

    def name(self, what: str = "a name") -> Token:
        if self.token.kind != "name":
            raise self.fail(what)
        return self.take()

    def word(self, what: str) -> str:
        """The text up to the next space or comma, such as a label or a theorem's id."""
        if self.token.kind == "end" or self.token.text == ",":
            raise self.fail(what)
        start = self.take().at
        while self.touching and self.token.kind != "end" and self.token.text != ",":
            self.take()
        return self._source[start : self.previous.end]

    def fail(self, expected: str, advice: str = "") -> Fault:
        text = self.token.text
        if self.token.kind == "end":
            found = "the end of the line"
        else:
            found = f"`{text[:40]}`" if text.isprintable() else ascii(text[:40])
        advice = advice or SYMBOL_ADVICE.get(text, "")
        return Fault(f"expected {expected}, found {found}{advice}", self.token.at)

    def statement_text(self) -> str:
        """The statement as it was typed, without comments and on one line."""
        pieces = []
        end = self._tokens[0].at
        for token in self._tokens:
            pieces.append(" " * (token.at > end) + self._source[max(token.at, end) : token.end])
            end = token.end
        return " ".join("".join(pieces).split())


def split_statements(source: str, keywords: Container[str] = ()) -> Iterator[Cursor]:
    """One cursor for each statement. It runs on over a line break that is next to a sign."""
    tokens: list[Token] = []
    for line in _lines(source):
        if tokens and not _runs_on(tokens, line[0], keywords):
            yield _cursor(tokens, source)
            tokens = []
        tokens += line
    if tokens:
        yield _cursor(tokens, source)


def _runs_on(above: list[Token], first: Token, keywords: Container[str]) -> bool:
    ending = [token.text for token in above[-2:]]
    is_open = ending[-1] in _JOINING and ending != ["^", "+"]
    return first.text in _JOINING or (is_open and first.text.lower() not in keywords)


def _cursor(tokens: list[Token], source: str) -> Cursor:
    if len(tokens) > 1 and tokens[-1].text in (".", ";"):
        tokens = tokens[:-1]
    return Cursor([*tokens, Token("end", "", tokens[-1].end, tokens[-1].end)], source)


def _lines(source: str) -> Iterator[list[Token]]:
    """The tokens of each line that has any. An open bracket holds several lines together."""
    tokens: list[Token] = []
    brackets: list[Token] = []
    for match in _TOKEN.finditer(source if source.isascii() else source.translate(_PLAIN)):
        kind = match.lastgroup or ""
        at, end = match.span(kind)
        if kind == "end":
            if tokens and not brackets:
                yield tokens
                tokens = []
        elif kind == "raised":
            tokens += _exponent(match[kind].translate(_LOWERED), at, end)
        else:
            text = match[kind]
            tokens.append(Token(kind, _SYMBOLS.get(text, text), at, end))
            if kind == "symbol":
                _match_bracket(tokens[-1], brackets)
    if brackets:
        opener = brackets[-1]
        message = f"this `{opener.text}` is never closed: expected `{CLOSERS[opener.text]}`"
        raise Fault(message, opener.at)


def _exponent(text: str, at: int, end: int) -> list[Token]:
    """The tokens of `^-1` for `⁻¹`."""
    pieces = ["^", "-", text[1:]] if text[0] == "-" else ["^", text]
    return [Token("number" if piece.isdigit() else "symbol", piece, at, end) for piece in pieces]


def _match_bracket(token: Token, brackets: list[Token]) -> None:
    if token.text in CLOSERS:
        brackets.append(token)
        if len(brackets) > limits.BRACKETS:
            raise Fault(f"brackets nest deeper than the limit of {limits.BRACKETS}", token.at)
    elif token.text in ")]}":
        if not brackets:
            raise Fault(f"this `{token.text}` closes no bracket", token.at)
        expected = CLOSERS[brackets.pop().text]
        if token.text != expected:
            raise Fault(f"expected `{expected}`, found `{token.text}`", token.at)
