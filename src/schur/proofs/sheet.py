"""The lines of a script as they are written: safe names, and the removal of what nothing uses."""

from __future__ import annotations

import keyword
import re
import unicodedata
from dataclasses import dataclass, field, replace
from itertools import count

from schur.proofs.code import QUOTED, VARIABLE, lay_out, quoted

_TOOLS = (
    "Cov E I assume block by_lemma by_rule cut dimension matrix noise number prove scalar split "
    "square symmetric tr vector zeros"
)
RESERVED = frozenset([*_TOOLS.split(), *keyword.kwlist])
_TOKEN = re.compile(f"{QUOTED.pattern}|{VARIABLE.pattern}")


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
        self._made: dict[str, str] = {}
        """Each fresh variable, with the name that was wanted for it."""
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
        self._made[variable] = wanted
        return variable

    def write(self, line: Line) -> str:
        self.paragraphs[-1].lines.append(line)
        return line.variable

    def finish(self) -> list[tuple[Paragraph, str]]:
        """Each paragraph with its code."""
        self._prune()
        wanted, self._made = self._made, {}
        # Variables are numbered again, so that those which were left out leave no gaps.
        renamed: dict[str, str] = {}
        for line in (line for paragraph in self.paragraphs for line in paragraph.lines):
            for variable in VARIABLE.findall(line.variable):
                if variable in wanted and variable not in renamed:
                    renamed[variable] = self.fresh(wanted[variable])

        def rename(text: str) -> str:
            return _TOKEN.sub(lambda token: renamed.get(token[0], token[0]), text)

        renamed |= {quoted(old): quoted(new) for old, new in renamed.items()}
        return [
            (
                paragraph,
                "\n".join(
                    row
                    for line in paragraph.lines
                    for row in lay_out(*map(rename, (line.variable, line.code, line.remark)))
                ),
            )
            for paragraph in self.paragraphs
        ]

    def _prune(self) -> None:
        """Goes backwards, so as to know which variables are used."""
        used: set[str] = set()
        for paragraph in reversed(self.paragraphs):
            kept = []
            for line in reversed(paragraph.lines):
                if line.variable in used or not line.optional:
                    is_idle = line.code.startswith("prove(") and line.variable not in used
                    kept.append(replace(line, variable="") if is_idle else line)
                    used.update(_TOKEN.findall(line.code))
                    paragraph.rules.update(filter(None, [line.rule]))
            paragraph.lines = kept[::-1]


def _identifier(name: str) -> str:
    normal = unicodedata.normalize("NFKC", name)  # Python does this to identifiers.
    usable = normal.isidentifier() and VARIABLE.fullmatch(normal)
    return normal if usable else "v" + re.sub(r"\W", "_", normal, flags=re.ASCII)
