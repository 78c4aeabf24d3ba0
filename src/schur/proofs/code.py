"""Python source as text: brackets where they are needed, line breaks, comments and strings."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator

WIDTH = 96
MAX_SUMMANDS = 100
"""Python cannot compile a very long sum, so one past this is put in brackets, group by group."""
QUOTED = re.compile(r'"[^"]*"')
VARIABLE = re.compile(r"(?<![.\w])[^\W\d]\w*")


def comment(text: str, indent: int = 0) -> list[str]:
    """Any text as comment lines. No character in it can end a comment early."""
    shown = "".join(char if char.isprintable() else " " for char in text)
    return textwrap.wrap(
        shown,
        WIDTH,
        initial_indent="# " + " " * indent,
        subsequent_indent="#     ",
        break_on_hyphens=False,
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


def unbracketed(code: str) -> str:
    """A term without the brackets around it, if they hold only a product."""
    inner = code[1:-1]
    is_enclosed = code[:1] == "(" and all(depth for _, depth in _depths(code[:-1]))
    return inner if is_enclosed and factor(inner) == inner else code


def transposed(code: str) -> str:
    return (
        code.removesuffix(".T") if atom(code) == code and code.endswith(".T") else f"{atom(code)}.T"
    )


def total(terms: list[str]) -> str:
    """The sum of terms, each of which may start with a minus sign."""
    if len(terms) > MAX_SUMMANDS:
        starts = range(0, len(terms), MAX_SUMMANDS)
        return total([f"({total(terms[i : i + MAX_SUMMANDS])})" for i in starts])
    return terms[0] + "".join(f" - {t[1:]}" if t[0] == "-" else f" + {t}" for t in terms[1:])


def as_matrix(code: str) -> str:
    """A bare number is not a matrix until it is made one."""
    return code if VARIABLE.search(code) else f"number({code})"


def _depths(code: str) -> Iterator[tuple[int, int]]:
    """Each place outside a string, with the number of brackets that are open there."""
    depth = 0
    for place, char in enumerate(QUOTED.sub(lambda text: '"' * len(text[0]), code)):
        depth += (char in "([") - (char in ")]")
        if char != '"':
            yield place, depth


def lay_out(variable: str, code: str, remark: str) -> list[str]:
    """The rows of `variable = code`, with the remark beside it or above it."""
    start, above = f"{variable} = " if variable else "", comment(remark)
    if len(above) == 1 and len(beside := f"{start}{code}  {above[0]}") <= WIDTH:
        return [beside]
    if len(start + code) <= WIDTH:
        return [*above, start + code]
    call = re.match(r"(prove|assume|by_rule|by_lemma|noise|split)\(", code)
    head, body = (call[0], code[call.end() : -1]) if call else ("(", code)
    return [*above, start + head, *(f"    {row}" for row in _broken(body)), ")"]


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
