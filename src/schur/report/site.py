"""Writes the site. A page is made again only if something that it shows has changed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from schur.library.entry import Finding
from schur.library.loading import PAGES_A_BATCH
from schur.output import staged
from schur.report.index import index_page, library_script
from schur.report.memory import MEMORY_FILE, Memory, Written
from schur.report.result import result_page
from schur.report.view import views
from schur.survey.export import graph_dot, graph_json
from schur.survey.standing import Survey
from schur.survey.structure import check_structure
from schur.workers import Progress, no_progress, spread

if TYPE_CHECKING:
    from schur.validation import FileValidation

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
    validations: Mapping[str, FileValidation],
    progress: Progress = no_progress,
) -> Site:
    """`memory` is what the last run left in `out`. `validations` are by id."""
    findings = check_structure(survey)
    written: dict[str, Written] = {}
    with staged(out) as stage:
        pending = []
        for view in views(survey, findings, validations):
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
        rejected = [name for name, found in validations.items() if found.status == "rejected"]
        stage.add("index.html", index_page(survey, findings, rejected))
        stage.add("library.js", library_script(survey))
        stage.add("graph.json", graph_json(survey))
        stage.add("graph.dot", graph_dot(survey))
        pages = tuple(entry for entry in survey.library.entries.values() if entry.page)
        stage.add(MEMORY_FILE, Memory(pages, written).to_text())
        stage.commit()
    return Site(out / "index.html", len(written), len(pending), tuple(findings))
