"""Checks a page: each printed link becomes a claim of its own in a copy of the companion."""

from __future__ import annotations

import re
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from schur import tree
from schur.checking import check, check_program
from schur.errors import SourceError
from schur.library.folder import COMPANION, companions
from schur.library.markup import Formula
from schur.library.page import Page, read_page
from schur.printed.formulas import Occurrence, loose_latex, occurrences, skipped_sections
from schur.printed.places import Places, edited
from schur.printed.reading import Reading, points_at, read_links
from schur.printed.results import PageResult, PrintedResult
from schur.results import ClaimResult, FileResult


def check_page(path: Path, companion: Path | FileResult | None = None) -> PageResult:
    """`companion` is a file, its result, or the folder that holds it: by default the page's own."""
    started = time.perf_counter()
    try:
        page = read_page(path)
        if not isinstance(companion, FileResult):
            companion = check(_companion_file(page, companion or path.parent))
        result = check_printed(page, companion)
    except SourceError as error:
        result = PageResult(str(path), FileResult(""), error=error)
    except OSError as error:
        unread = SourceError(f"cannot read the file: {error.strerror}", path=str(path))
        result = PageResult(str(path), FileResult(""), error=unread)
    return replace(result, seconds=time.perf_counter() - started)


def paired(pages: Sequence[Path], folder: Path) -> Iterator[tuple[Path, Path]]:
    """The pages that have a companion in the folder, by their file's name or else by their id."""
    found = companions(folder)
    by_name = {path.stem: path for path in found}
    unclaimed = by_name.keys() - {page.stem for page in pages}
    for page in pages:
        name = page.stem
        if page.with_suffix(COMPANION) in found:
            by_name[name] = page.with_suffix(COMPANION)
        elif name not in by_name and unclaimed:
            with suppress(SourceError):
                name = read_page(page).id
        if name in by_name:
            yield page, by_name[name]


def _companion_file(page: Page, where: Path) -> Path:
    if not where.is_dir():
        return where
    named = [where / f"{name}{COMPANION}" for name in (Path(page.path).stem, page.id)]
    if found := next((path for path in named if path.is_file()), None):
        return found
    advice = "name one with --companion, or start one with `schur draft`"
    raise SourceError(f"it has no companion {named[0]}; {advice}", path=page.path)


def check_printed(page: Page, companion: FileResult) -> PageResult:
    """Checks the page's formulas against a companion that has been checked itself."""
    program = companion.program
    if program is None or not program.statements:
        return PageResult(page.path, companion, error=companion.error)
    printed, places = occurrences(page), Places(program)
    results = decide(read_links(printed, places), companion)
    for step, delimiter in loose_latex(page):
        reason = r"this opens no formula, so what follows is not checked; a dollar sign is `\$`"
        results.append(
            PrintedResult(delimiter, step, delimiter.latex, delimiter.line, "unreadable", reason)
        )
    results += _lost_bindings(page, printed, places)
    results.sort(key=lambda result: result.formula.line)
    checked = PageResult(page.path, companion, tuple(results), skipped_sections(page))
    misplaced = checked.skipped and not printed
    if any(result.verdict for result in results) or (companion.claims and not misplaced):
        return checked
    message = "nothing to check: no relation was read under a heading such as Statement or Proof"
    return replace(checked, error=SourceError(message, path=page.path))


def decide(readings: Sequence[Reading], companion: FileResult) -> list[PrintedResult]:
    """Each claim gets a block of its own, so that a misprint spoils nothing below it."""
    program = companion.program
    assert program
    added: dict[int, list[tree.Statement]] = defaultdict(list)
    claims: dict[tuple[object, ...], tree.Claim] = {}
    last_line = max(node.line for node in program.nodes if isinstance(node, tree.Statement))
    for line, reading in enumerate(readings, last_line + 1):
        key = (reading.place, reading.relations)
        if reading.place and key not in claims:
            claims[key] = tree.Claim(reading.relations, line=line)
            added[id(reading.place.below)].append(tree.Suppose((claims[key],), line=line))
    if not claims:
        return [reading.result for reading in readings]
    unproved = {id(result.claim) for result in companion.claims if result.verdict != "proved"}
    extended = tree.Program(edited(program.statements, added, unproved))
    checked = check_program(extended)
    outcomes = dict(zip(map(id, tree.claims(extended.statements)), checked.claims, strict=True))
    results = []
    for reading in readings:
        outcome = reading.place and outcomes[id(claims[reading.place, reading.relations])]
        if not outcome:
            results.append(reading.result)
        elif not reading.suspected:
            results.append(_decided(reading.result, outcome))
        elif outcome.verdict == "proved" and reading.result not in results:
            results.append(reading.result)
    return results


def _decided(result: PrintedResult, outcome: ClaimResult) -> PrintedResult:
    if outcome.verdict == "proved":
        return replace(result, status="proved")

    def on_page(mention: re.Match[str]) -> str:
        return "it" if int(mention[1]) == outcome.line else f"the companion's {mention[0]}"

    reason = re.sub(r"\bline (\d+)", on_page, outcome.reason)
    if found := outcome.counterexample:
        found = replace(found, line=result.line, reason=reason)
        return replace(result, status="refuted", reason=reason, counterexample=found)
    left = f"; left to prove: {outcome.goal}" if outcome.goal else ""
    return replace(result, reason=reason + left)


def _lost_bindings(
    page: Page, printed: Sequence[Occurrence], places: Places
) -> Iterator[PrintedResult]:
    """A bound formula that has moved or gone is no longer checked, and that must show."""
    step_lines = {step.label: step.line for step in page.steps}
    for step, pointers in places.pointers.items():
        in_step = [occurrence for occurrence in printed if occurrence.step == step]
        for note, _ in pointers:
            if note.meaning and not (note.optional or any(points_at(note, o) for o in in_step)):
                line = step_lines.get(step, page.sections[0].line if page.sections else 1)
                reason = f"line {note.line} of the companion binds a formula that is not there"
                nothing = Formula("", False, line, 0)
                yield PrintedResult(nothing, step, note.text, line, "unreadable", reason)
