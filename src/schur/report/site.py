"""Writes the site. A page is made again only if something that it shows has changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from schur.library.entry import Finding
from schur.library.export import graph_dot, graph_json
from schur.library.loading import PAGES_A_BATCH
from schur.library.structure import check_structure
from schur.library.survey import Survey
from schur.output import digest, staged
from schur.report.index import index_page, library_script
from schur.report.memory import MEMORY_FILE, Memory, Written
from schur.report.result import result_page
from schur.report.view import Validated, views
from schur.workers import Progress, no_progress, spread

if TYPE_CHECKING:
    from schur.validation.results import FileValidation

ASSETS = Path(__file__).parent / "assets"


@dataclass(frozen=True)
class Site:
    index: Path
    pages: int
    rendered: int
    """How many of the pages had to be made again."""
    findings: tuple[Finding, ...]


def write_site(
    survey: Survey,
    out: Path,
    memory: Memory,
    validations: Mapping[str, FileValidation] | None = None,
    progress: Progress = no_progress,
) -> Site:
    """`memory` is what the last run left in `out`. `validations` are by id."""
    findings = check_structure(survey)
    validated = _validated(survey, memory, validations or {})
    written: dict[str, Written] = {}
    with staged(out) as stage:
        pending = []
        for view in views(survey, findings, validated):
            name, fingerprint = f"{view.entry.id}.html", view.fingerprint()
            last = memory.written.get(name)
            if (
                last
                and fingerprint
                and last.fingerprint == fingerprint
                and stage.keep(name, last.size)
            ):
                written[name] = last
            else:
                pending.append((name, fingerprint, view))
        jobs = [(view,) for _, _, view in pending]
        texts = spread(result_page, jobs, "Writing", progress, PAGES_A_BATCH)
        for (name, fingerprint, _), text in zip(pending, texts, strict=True):
            written[name] = Written(fingerprint, stage.add(name, text))
        for asset in sorted(ASSETS.iterdir()):
            stage.add(asset.name, asset.read_text(encoding="utf-8"))
        stage.add("index.html", index_page(survey, findings, validated))
        stage.add("library.js", library_script(survey))
        stage.add("graph.json", graph_json(survey))
        stage.add("graph.dot", graph_dot(survey))
        pages = tuple(entry for entry in survey.library.entries.values() if entry.page)
        stage.add(MEMORY_FILE, Memory(pages, written, validated).to_text())
        stage.commit()
    return Site(out / "index.html", len(written), len(pending), tuple(findings))


def _validated(
    survey: Survey, memory: Memory, validations: Mapping[str, FileValidation]
) -> dict[str, Validated]:
    """The new validations, and earlier ones whose companion has not changed since."""
    found = {}
    for name, evidence in survey.evidence.items():
        checksum = digest(evidence.source.encode())
        if validation := validations.get(name):
            from schur.report.validation import validation_html

            found[name] = Validated(checksum, validation.status, validation_html(validation))
        elif name in memory.validated and memory.validated[name].checksum == checksum:
            found[name] = memory.validated[name]
    return found
