"""Finds what a page adds to Markdown: formulas, `[[links]]`, and mentions of facts and steps.

The checker of printed formulas and the site both find formulas here, so they see the same ones.
No pattern reads past the next opening of its own kind, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

FACT_LABEL = r"[ACFL]\d+"
STEP_LABEL = r"\d+(?:\.\d+)+"

_IN_PARAGRAPH = r"\n(?![ \t]*\n)"
_VERBATIM = re.compile(
    rf"""
    (?=[ `~$\\]) (?:
      ^[ ]{{0,3}}(?P<fence>`{{3,}}+(?=[^`\n]*$)|~{{3,}}+) .*? (?:^[ ]{{0,3}}(?P=fence)|\Z)
    | (?P<ticks>`{{1,3}}+) (?:[^`\n]|{_IN_PARAGRAPH})++ (?P=ticks)
    | \$\$ (?P<display>(?:[^$\\]|\\.|\$(?!\$))++) \$\$
    | \$   (?P<inline>(?:[^$\\\n]|\\.|{_IN_PARAGRAPH})++) \$
    | \\\[ (?P<display_brackets>(?:[^\\]|\\[^\[\]])++) \\\]
    | \\\( (?P<inline_brackets>(?:[^\\]|\\[^()])++) \\\)
    | \\[\\$`] )
    """,
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
LINK = re.compile(r"\[\[(?P<target>[^\[\]|\n]++)(?:\|(?P<label>(?:[^\[\]]|\[[^\[\]]*+\])*+))?\]\]")
MENTION = re.compile(
    rf"\[{FACT_LABEL}(?:,\s*{FACT_LABEL})*+\]"
    rf"|\b[Ss]teps?\s+{STEP_LABEL}(?:(?:,?\s+and\s+|,\s*|\s+to\s+|\s*[–-]\s*){STEP_LABEL})*+"
)
LABEL = re.compile(rf"\b(?:{FACT_LABEL}|{STEP_LABEL})\b")


@dataclass(frozen=True)
class Formula:
    latex: str
    display: bool
    line: int
    column: int
    """`line` and `column` are those of the first character of `latex`, counted from 1."""


def find_formulas(text: str, line: int, column: int) -> Iterator[tuple[Formula, int, int]]:
    """Each formula of a text that starts at that place, and its span with the delimiters."""
    position = 0
    for match in _VERBATIM.finditer(text):
        group = match.lastgroup or ""
        if group.startswith(("display", "inline")):
            passed, position = text[position : match.start(group)], match.start(group)
            line += passed.count("\n")
            column = len(passed) - passed.rfind("\n") if "\n" in passed else column + len(passed)
            yield Formula(match[group], group.startswith("display"), line, column), *match.span()


def prose_only(text: str) -> str:
    """The text with each character of code and formulas replaced by `$`. Offsets stay the same."""
    return _VERBATIM.sub(lambda match: "$" * len(match[0]), text)
