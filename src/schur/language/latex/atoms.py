r"""LaTeX as a reader sees it: a row of symbols with their scripts, and brackets paired.

Whatever leaves no mark is dropped here: spacing, sizing, labels and braces. So `{A+B}^T` is read
as it is typeset, with the transpose on `B` alone.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from schur.language import limits
from schur.language.latex import vocabulary as words
from schur.language.surface import Fault

MAX_LENGTH = 20_000

_TOKEN = re.compile(
    r"""%.*|\\(?:begin|end)\s*\{[^{}]*\}|\\(?:label|tag|[hvm]space|[hv]?phantom|color)\*?\s*\{[^{}]*\}
    |\\\\(?:\[\s*-?[\d.]+\s*[a-z]{2}\s*\])?|\\operatorname\*|\\[a-zA-Z]+|\\[\s\S]
    |\d+(?:\.\d+)?|\.\.\.|:=|=:|\|\||\S""",
    re.VERBOSE | re.ASCII,
)
_OPENERS = {"(", "[", r"\{", r"\langle"}
_CLOSERS = {")": "(", "]": "[", r"\}": r"\{", r"\rangle": r"\langle"}
NORM = r"\|"
GRID = r"\begin"


@dataclass(frozen=True)
class Atom:
    """A letter, word, number or sign; or a bracket, accent, fraction or matrix around `inside`."""

    text: str
    start: int = field(default=0, compare=False)
    end: int = field(default=0, compare=False)
    inside: Row = ()
    subscript: Row = ()
    superscripts: tuple[Row, ...] = ()
    font: str = ""

    @property
    def is_word(self) -> bool:
        return self.text[0].isalpha() and not self.inside

    @property
    def is_number(self) -> bool:
        return self.text[0] in "0123456789"

    @property
    def is_plain(self) -> bool:
        return not (self.inside or self.subscript or self.superscripts)


Row = tuple[Atom, ...]


def atoms(latex: str, at: int = 0) -> Row:
    """`at` is where the formula starts in its text: positions count from there."""
    if len(latex) > MAX_LENGTH:
        raise Fault(f"a formula may have at most {MAX_LENGTH:,} characters", at)
    row = _paired(_Scanner(latex, at).until(None))
    if _depth(row) > limits.BRACKETS:
        raise _too_deep(at)
    return row


def split(row: Row, *separators: str) -> list[Row]:
    pieces: list[list[Atom]] = [[]]
    for atom in row:
        if atom.text in separators:
            pieces.append([])
        else:
            pieces[-1].append(atom)
    return [tuple(piece) for piece in pieces]


def texts(row: Row) -> tuple[str, ...]:
    return tuple(atom.text for atom in row)


def has_sign(row: Iterable[Atom]) -> bool:
    return any(atom.text in words.SIGNS for atom in row)


def rows_within(row: Row) -> Iterator[Row]:
    """The row and those in its brackets, at any depth, but not its scripts."""
    yield row
    for atom in row:
        if atom.inside:
            yield from rows_within(atom.inside)


def spelling(row: Row) -> str:
    """A text that is the same for rows that differ only in how they were typed."""
    return " ".join(_spelling(atom) for atom in row if atom.text not in words.BREAKS or atom.inside)


def _spelling(atom: Atom) -> str:
    inside = " ".join(map(_spelling, atom.inside))
    text = f"{atom.font}:{atom.text}<{inside}>_<{spelling(atom.subscript)}>"
    for superscript in atom.superscripts:
        text += "^T" if texts(superscript) in words.TRANSPOSES else f"^<{spelling(superscript)}>"
    return text


def _below(atom: Atom) -> Row:
    return sum(atom.superscripts, atom.inside + atom.subscript)


def _depth(row: Row) -> int:
    depth = 0
    while row:
        row = tuple(lower for atom in row for lower in _below(atom))
        depth += 1
    return depth


def _too_deep(offset: int) -> Fault:
    return Fault(f"a formula may nest at most {limits.BRACKETS} deep", offset)


def _paired(flat: list[Atom]) -> Row:
    """Nest what stands between matching brackets. A bracket without a partner stays as a sign."""
    row: list[Atom] = []
    opened: list[int] = []
    for atom in flat:
        opener = NORM if atom.text == NORM else _CLOSERS.get(atom.text)
        if opened and row[opened[-1]].text == opener and opened[-1] < len(row) - 1:
            at = opened.pop()
            row[at:] = [replace(atom, text=opener, start=row[at].start, inside=(*row[at + 1 :],))]
            continue
        if (atom.text in _OPENERS or atom.text == NORM) and atom.is_plain:
            opened.append(len(row))
        row.append(atom)
    return tuple(row)


def _joined(row: list[Atom]) -> list[Atom]:
    """Upright letters that touch are one word."""
    joined: list[Atom] = []
    for atom in row:
        last = joined[-1] if joined else None
        continues = atom.is_word or atom.is_number or atom.text == r"\_"
        if last and last.is_word and last.is_plain and last.end == atom.start and continues:
            joined[-1] = replace(atom, text=last.text + atom.text.lstrip("\\"), start=last.start)
        else:
            joined.append(atom)
    return joined


class _Scanner:
    def __init__(self, latex: str, at: int) -> None:
        found = (
            Atom(words.canonical(match[0]), at + match.start(), at + match.end())
            for match in _TOKEN.finditer(latex)
        )
        self.pending = [token for token in found if token.text][::-1]
        self.position = at
        self.depth = 0

    def take(self) -> Atom:
        if not self.pending:
            raise Fault("a closing brace or an argument is missing", self.position)
        token = self.pending.pop()
        self.position = token.end
        return token

    def until(self, closer: str | None) -> list[Atom]:
        row: list[Atom] = []
        switch, switched_at = "", 0
        while self.pending or closer:
            token = self.take()
            if token.text == closer:
                break
            if token.text in words.FONT_SWITCHES:
                switch, switched_at = words.FONT_SWITCHES[token.text], len(row)
                continue
            if token.text in ("^", "_", "'") and row:
                row[-1] = self.with_script(row[-1], token)
            else:
                row += self.expand(token)
        return row[:switched_at] + _in_font(switch, row[switched_at:]) if switch else row

    def with_script(self, base: Atom, mark: Atom) -> Atom:
        script = (mark,) if mark.text == "'" else _paired(self.argument())
        if mark.text != "_":
            return replace(base, superscripts=(*base.superscripts, script), end=self.position)
        if base.subscript:
            raise Fault("a symbol has two subscripts", mark.start)
        return replace(base, subscript=script, end=self.position)

    def argument(self) -> list[Atom]:
        token = self.take()
        if token.is_number and len(token.text) > 1:
            # As in TeX, `\frac12` and `A^23` take one digit.
            self.pending.append(Atom(token.text[1:], token.start + 1, token.end))
            token = Atom(token.text[0], token.start, token.start + 1)
        return self.expand(token)

    def expand(self, token: Atom) -> list[Atom]:
        self.depth += 1
        if self.depth > limits.BRACKETS:
            raise _too_deep(token.start)
        row = self._expand(token)
        self.depth -= 1
        # The span takes in the command and its braces, unless they hold more than one side.
        if row and self.position > token.end and not has_sign(row):
            row[0] = replace(row[0], start=token.start)
            row[-1] = replace(row[-1], end=self.position)
        return row

    def _expand(self, token: Atom) -> list[Atom]:
        text = token.text
        if text == "{":
            return self.until("}")
        if text == "}" or text.startswith(r"\end{"):
            raise Fault(f"`{text}` closes nothing", token.start)
        if text.startswith(r"\begin{"):
            return self.environment(token)
        if text in words.FONTS:
            return _in_font(text, self.argument())
        if text in words.WRAPPERS:
            return self.argument()
        if text in words.ANNOTATED:
            return self.without_annotation()
        if text in words.STACKED:
            _, below = self.argument(), self.argument()
            return below if has_sign(below) else [token]
        if text in words.ACCENTS:
            return [replace(token, inside=_paired(self.argument()))]
        if text == r"\frac":
            parts = [Atom("(", token.start, token.end, _paired(self.argument())) for _ in range(2)]
            return [replace(token, inside=tuple(parts))]
        if text in (r"\left", r"\right"):
            delimiter = self.take()
            return [] if delimiter.text == "." else [delimiter]
        return [token]

    def without_annotation(self) -> list[Atom]:
        """A brace under or over some terms groups them, and its script is only a comment."""
        grouped = Atom("(", inside=_paired(self.argument()))
        if self.pending and self.pending[-1].text in ("^", "_"):
            self.take()
            self.argument()
        return [grouped]

    def environment(self, begin: Atom) -> list[Atom]:
        name = begin.text.removeprefix(r"\begin{").removesuffix("}")
        if name in words.ENVIRONMENTS_WITH_LAYOUT:
            self.argument()
        body = self.until(rf"\end{{{name}}}")
        if name in words.ALIGNMENTS:
            return body
        while body and body[-1].text == "\\\\":
            body.pop()
        grid = replace(begin, inside=_paired(body), end=self.position)
        if name == "vmatrix":
            determinant = [replace(begin, text="det"), replace(grid, text=GRID)]
            return [replace(grid, text="(", inside=tuple(determinant))]
        return [replace(grid, text=GRID) if name in words.MATRICES and body else grid]


def _in_font(command: str, row: list[Atom]) -> list[Atom]:
    font = words.FONTS[command]
    if not font:
        return _joined(row)
    if font == "bb" and texts(tuple(row)) == ("V",):
        return [replace(row[0], text="Var")]
    return [replace(atom, font=font) if atom.is_word or atom.is_number else atom for atom in row]
