"""The formulas of a page's statement, facts and proof, each with where it stands."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from schur.errors import SourceError
from schur.library.markup import Formula, find_formulas
from schur.library.page import Page, Passage, Role

MAX_FORMULAS = 3000
MAX_CHARACTERS = 100_000

_LOOSE_LATEX = re.compile(r"(`{1,3})[^`]*\1|\\[\\$]|(?P<loose>\$|\\[()]|\\begin\{\w+\*?\})")


@dataclass(frozen=True)
class Occurrence:
    formula: Formula
    role: Role
    step: str
    """The label of its step, or "" if it stands in none."""
    before: str
    """The words between it and the formula before it."""
    display: int
    """Its number among the displays with the same `step`, or 0 if it is inline."""

    def line_at(self, offset: int) -> int:
        return self.formula.line + self.formula.latex.count("\n", 0, offset)


def occurrences(page: Page) -> list[Occurrence]:
    found: list[Occurrence] = []
    displays: Counter[str] = Counter()
    for role, step, passage in _passages(page):
        position = 0
        for formula, start, end in find_formulas(passage.text, passage.line, passage.column):
            displays[step] += formula.display
            before = " ".join(passage.text[position:start].split())
            found.append(Occurrence(formula, role, step, before, displays[step] * formula.display))
            position = end
    if len(found) > MAX_FORMULAS or sum(len(o.formula.latex) for o in found) > MAX_CHARACTERS:
        limit = f"{MAX_FORMULAS:,} formulas or {MAX_CHARACTERS:,} characters of LaTeX"
        raise SourceError(f"the page is past the limit of {limit}; split it", path=page.path)
    return found


def loose_latex(page: Page) -> Iterator[tuple[str, Formula]]:
    """Each step and delimiter that opens no formula: what follows it would pass for prose."""
    for _, step, passage in _passages(page):
        text = passage.text
        spans = [span for _, *span in find_formulas(text, passage.line, passage.column)]
        bounds = [0, *(bound for span in spans for bound in span), len(text)]
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            for match in _LOOSE_LATEX.finditer(text, start, end):
                if match["loose"]:
                    line = passage.line + text.count("\n", 0, match.start())
                    yield step, Formula(match[0], False, line, 0)


def skipped_sections(page: Page) -> tuple[str, ...]:
    """The headings of the sections that have formulas but are not checked, such as remarks."""
    others = (section for section in page.sections if section.role == "other")
    return tuple(s.heading for s in others if any(passage.formulas for passage in s.passages))


def _passages(page: Page) -> Iterator[tuple[Role, str, Passage]]:
    for section in page.sections:
        if section.role != "other":
            for passage in section.passages:
                yield section.role, passage.label if passage.kind == "step" else "", passage
