"""Puts a derivation into a file that runs by itself: a guide, the steps, and the toolkit."""

from __future__ import annotations

import ast
import re
import textwrap
from functools import cache
from importlib.resources import files
from itertools import groupby

from schur.kernel import RULES
from schur.proofs.code import WIDTH, comment
from schur.proofs.derivation import Derivation, Passage

_GUIDE = '''\
"""A derivation written by `schur prove`. To check it, run this file; it needs only SymPy.

Each line of the theorem's file appears as a comment, with the code that goes with it.

    prove(A == B)            SymPy expands A - B, and finds zero.
    prove(A == B, by=...)    A - B expands to that combination of earlier equations, each read as
                             left side minus right side. So it is zero too.
    prove(A >= B, by=...)    Likewise for the semidefinite order. square(W, P_psd) is W' P W.
    assume(...)              A hypothesis. Those that no step needs are left as comments.
    by_lemma, by_rule        Not algebra: taken from another theorem, or from a rule of the kernel.

Sizes stay symbolic. An inverse is a fresh symbol, of which only the stated equations are known.
A `use` has code only where a later identity needs what the theorem gives.
"""
'''
_TOOLKIT_HEADING = "# What follows is the same for every theorem: matrices, facts and their checks."
_CLOSING = 'if __name__ == "__main__":\n    derivation()\n    print("Every identity holds.")\n'
_INDENT = " " * 4
_REMARK_COLUMN = 44
_ONLY_AFTER = {"in_blocks": {"cut"}, "join_blocks": {"block", "split", "cut"}}
"""Helpers that are mentioned everywhere, but called only after one of these has been."""


def script(derivation: Derivation, theorem_id: str) -> str:
    steps = "\n\n".join(
        _section(label, list(passages), is_first=not place)
        for place, (label, passages) in enumerate(groupby(derivation.passages, lambda p: p.step))
    )
    imports, definitions = _toolkit("\n".join(passage.code for passage in derivation.passages))
    opening = "\n".join([*comment(f"Theorem: {theorem_id}"), *_trusted(derivation)])
    return "\n\n\n".join(
        [
            f"{_GUIDE}\n{imports}\n\n{opening}",
            f"def derivation():\n{textwrap.indent(steps, _INDENT)}",
            f"{_TOOLKIT_HEADING}\n\n{definitions}",
            _CLOSING,
        ]
    )


def _title(label: str, is_first: bool = False) -> str:
    return f"Step {label}" if label else "The model" if is_first else "The statement"


def _trusted(derivation: Derivation) -> list[str]:
    """Each kernel rule that the derivation rests on, with the steps that do."""
    rows = []
    for rule in sorted({rule for passage in derivation.passages for rule in passage.rules}):
        steps = dict.fromkeys(p.step or "statement" for p in derivation.passages if rule in p.rules)
        statement = " ".join(RULES[rule].split("\n\n")[0].split())
        rows += comment(f"{rule} ({', '.join(steps)}): {statement}")
    if not rows:
        return ["#", "# It is all algebra: no step rests on a rule of the kernel."]
    return ["#", "# These steps rest on rules of the kernel, and not on algebra alone.", "#", *rows]


def _section(label: str, passages: list[Passage], is_first: bool) -> str:
    (heading,) = comment(f"==== {_title(label, is_first)} ".ljust(WIDTH - 2, "=")[: WIDTH - 2])
    text, was_long = heading, True
    for passage in passages:
        rows = _rows(passage)
        is_long = len(rows) > 1 or passage.text.startswith("end")
        text += ("\n\n" if is_long or was_long else "\n") + "\n".join(rows)
        was_long = is_long
    return text


def _rows(passage: Passage) -> list[str]:
    """A short definition has the file's text beside it; all else has it above."""
    quote, code = comment(passage.text), passage.code.splitlines()
    if passage.rules:
        quote += comment(f"[rests on: {', '.join(passage.rules)}]", indent=4)
    if len(quote) == len(code) == 1 and not re.search(r"#|(prove|assume)\(", passage.code):
        beside = f"{code[0]:<{_REMARK_COLUMN}}  {quote[0]}"
        if len(beside) <= WIDTH:
            return [beside]
    return [*quote, *code]


def _toolkit(code: str) -> tuple[str, str]:
    """The toolkit's imports, and those of its definitions that `code` needs."""
    imports, definitions = _read_toolkit()
    needed: set[str] = set()
    pending = set(re.findall(r"(?<![.\w])(\w+)\(", code))
    idle = {helper for helper, callers in _ONLY_AFTER.items() if not pending & callers}
    while pending := (pending & definitions.keys()) - needed - idle:
        needed |= pending
        pending = set().union(*(definitions[name][1] for name in pending))
    chosen = [source for name, (source, _) in definitions.items() if name in needed]
    tables = [source for source in chosen if "\n" not in source]
    return imports, "\n\n\n".join(["\n".join(tables), *chosen[len(tables) :]])


@cache
def _read_toolkit() -> tuple[str, dict[str, tuple[str, set[str]]]]:
    """Each definition's source, with the names that it mentions."""
    source = files("schur.proofs").joinpath("toolkit.py").read_text(encoding="utf-8")
    rows, nodes = source.splitlines(), ast.parse(source).body[1:]
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    definitions = {}
    for node in nodes[len(imports) :]:
        names = [part.id for part in ast.walk(node) if isinstance(part, ast.Name)]
        start = min(part.lineno for part in [node, *getattr(node, "decorator_list", [])])
        text = "\n".join(rows[start - 1 : node.end_lineno])
        definitions[getattr(node, "name", names[0])] = text, set(names)
    return "\n".join(rows[imports[0].lineno - 1 : imports[-1].lineno]), definitions
