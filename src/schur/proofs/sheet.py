"""The lines of a script as they are written: safe names, and the removal of what nothing uses."""

from __future__ import annotations

import keyword
import re
import textwrap
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count

WIDTH = 96
_TOOLS = (
    "Cov E I assume block by_lemma by_rule dimension matrix noise number prove scalar split square "
    "symmetric tr vector zeros"
)
RESERVED = frozenset([*_TOOLS.split(), *keyword.kwlist])
_QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
_VARIABLE = re.compile(r"(?<![.\w])[^\W\d]\w*")


@dataclass(frozen=True)
class Line:
    """`variable = code`. An `optional` line is left out unless a later one uses its variable."""

    variable: str
    code: str
    optional: bool = False
    remark: str = ""
    rule: str = ""


@dataclass
class Paragraph:
    step: str
    line: int
    text: str
    rules: set[str]
    lines: list[Line] = field(default_factory=list)


class Sheet:
    def __init__(self, users_names: set[str]) -> None:
        self.paragraphs: list[Paragraph] = []
        self._users_names = users_names
        self._made: set[str] = set()
        self._own: dict[str, str] = {}

    def variable(self, name: str) -> str:
        """The variable for one of the user's names: the name itself, where Python allows it."""
        if name not in self._own:
            usable = _identifier(name) == name and name not in RESERVED
            self._own[name] = name if usable else self.fresh(name)
        return self._own[name]

    def fresh(self, wanted: str) -> str:
        """A variable that is not, and never will be, used for anything else."""
        stem = _identifier(wanted)
        candidates = (stem if n == 1 else f"{stem}_{n}" for n in count(1))
        taken = (RESERVED, self._users_names, self._made)
        variable = next(c for c in candidates if not any(c in names for names in taken))
        self._made.add(variable)
        return variable

    def write(self, line: Line) -> str:
        self.paragraphs[-1].lines.append(line)
        return line.variable

    def finish(self) -> list[tuple[Paragraph, str]]:
        """Each paragraph with its code. This goes backwards, to know which variables are used."""
        used: set[str] = set()
        finished = []
        for paragraph in reversed(self.paragraphs):
            rows: list[str] = []
            for line in reversed(paragraph.lines):
                if line.optional and line.variable not in used:
                    continue
                is_unused_fact = line.code.startswith("prove(") and line.variable not in used
                rows[:0] = _rows(line, "" if is_unused_fact else line.variable)
                used.update(_VARIABLE.findall(_QUOTED.sub("", line.code)))
                paragraph.rules.update(filter(None, [line.rule]))
            finished.append((paragraph, "\n".join(rows)))
        return finished[::-1]


def comment(text: str) -> list[str]:
    """Any text as comment lines. No character in it can end a comment early."""
    shown = "".join(char if char.isprintable() else " " for char in text)
    return textwrap.wrap(
        shown, WIDTH, initial_indent="# ", subsequent_indent="#     ", break_on_hyphens=False
    )


def quoted(text: str) -> str:
    """Any text as a string literal."""
    escaped = (c if c.isprintable() and c not in '"\\' else f"\\U{ord(c):08x}" for c in text)
    return f'"{"".join(escaped)}"'


def factor(code: str) -> str:
    """`code`, in brackets if it is a sum."""
    return (
        f"({code})" if {"+", "-"} & {code[i] for i, depth in _depths(code) if not depth} else code
    )


def atom(code: str) -> str:
    """`code`, in brackets if it is a sum or a product."""
    return (
        f"({code})" if set("+-*") & {code[i] for i, depth in _depths(code) if not depth} else code
    )


def transposed(code: str) -> str:
    return (
        code.removesuffix(".T") if atom(code) == code and code.endswith(".T") else f"{atom(code)}.T"
    )


def total(terms: list[str]) -> str:
    """The sum of terms, each of which may start with a minus sign."""
    return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])


def as_matrix(code: str) -> str:
    """A bare number is not a matrix until it is made one."""
    return code if _VARIABLE.search(code) else f"number({code})"


def _identifier(name: str) -> str:
    normal = unicodedata.normalize("NFKC", name)  # Python does this to identifiers.
    usable = normal.isidentifier() and _VARIABLE.fullmatch(normal)
    return normal if usable else "v" + re.sub(r"\W", "_", normal, flags=re.ASCII)


def _depths(code: str) -> Iterator[tuple[int, int]]:
    """Each place outside a string, with the number of brackets that are open there."""
    depth = 0
    for place, char in enumerate(_QUOTED.sub(lambda text: '"' * len(text[0]), code)):
        depth += (char in "([") - (char in ")]")
        if char != '"':
            yield place, depth


def _rows(line: Line, variable: str) -> list[str]:
    code = f"{variable} = {line.code}" if variable else line.code
    beside = f"{code}  {comment(line.remark)[0]}" if line.remark else code
    if len(beside) <= WIDTH and len(comment(line.remark)) < 2:
        return [beside]
    if len(code) <= WIDTH:
        return [*comment(line.remark), code]
    call = re.match(r"(prove|assume|by_rule|by_lemma|noise|split)\(", line.code)
    head, body = (call[0], line.code[call.end() : -1]) if call else ("(", line.code)
    opening = f"{variable} = {head}" if variable else head
    return [*comment(line.remark), opening, *(f"    {row}" for row in _broken(body)), ")"]


def _broken(code: str) -> list[str]:
    """Rows that fit, cut at the loosest places first: commas, relations, sums, inner brackets."""
    if len(code) + 4 <= WIDTH:
        return [code]
    spaces = [(i, d) for i, d in _depths(code) if code[i] == " " and code[i - 1] not in "=+-"]
    if not spaces:
        return [code]

    def looseness(space: tuple[int, int]) -> tuple[int, bool, bool]:
        place, open_brackets = space
        return open_brackets, code[place - 1] != ",", code[place + 1] in "+-"

    loosest = min(map(looseness, spaces))
    cuts = [-1, *(space[0] for space in spaces if looseness(space) == loosest), len(code)]
    rows: list[str] = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        piece = code[start + 1 : end]
        if rows and len(rows[-1]) + len(piece) + 5 <= WIDTH and not piece.startswith("by="):
            rows[-1] += f" {piece}"
        else:
            rows += _broken(piece)
    return rows
