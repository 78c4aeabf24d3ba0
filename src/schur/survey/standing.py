"""A library with its evidence and its graph: where each result stands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from schur.library.archive import as_folder
from schur.library.entry import Entry
from schur.library.graph import Graph
from schur.library.loading import Library, bare_entry, load_library
from schur.survey.evidence import Evidence, gather_evidence
from schur.survey.words import Status
from schur.workers import Progress, no_progress, spread


@dataclass(frozen=True)
class Survey:
    library: Library
    evidence: Mapping[str, Evidence]
    entries: Mapping[str, Entry]
    """The library's, and a bare one for each dependency that it lacks."""
    graph: Graph

    @cached_property
    def status(self) -> dict[str, Status]:
        status: dict[str, Status] = {
            name: "cited" if entry.path else "missing" for name, entry in self.entries.items()
        }
        status |= {name: evidence.verdict for name, evidence in self.evidence.items()}
        sound = [name for name in self.evidence if status[name] == "proved"]
        grounded = self.graph.solid(name for name in sound if not self._cites_a_fact(name))
        return status | dict.fromkeys(grounded, "grounded")

    def _cites_a_fact(self, name: str) -> bool:
        """Whether the companion takes a fact on trust, or refers it to a theorem off the graph."""
        evidence = self.evidence[name]
        theorems = map(self.library.resolve, evidence.theorems)
        return bool(evidence.cited_facts) or not self.graph.rests_on(name, theorems)


def survey(library: Library, progress: Progress = no_progress) -> Survey:
    formal = [entry for entry in library.entries.values() if entry.companion]
    found = spread(gather_evidence, [(library.folder, e) for e in formal], "Proving", progress)
    evidence = dict(zip((entry.id for entry in formal), found, strict=True))
    deps = {name: _deps(library, e, evidence.get(name)) for name, e in library.entries.items()}
    missing = sorted(set().union(*deps.values()) - deps.keys())
    entries = {**library.entries, **{name: bare_entry(name) for name in missing}}
    return Survey(library, evidence, entries, Graph(deps | dict.fromkeys(missing, ())))


@contextmanager
def surveyed(
    source: Path, known: tuple[Entry, ...] = (), progress: Progress = no_progress
) -> Iterator[Survey]:
    """The survey of a folder or an archive. Its files can be read until the block ends."""
    with as_folder(source) as folder:
        yield survey(load_library(folder, known, progress), progress)


def _deps(library: Library, entry: Entry, evidence: Evidence | None) -> tuple[str, ...]:
    """A page lists its dependencies. A companion that stands alone has the theorems it names."""
    names = list(entry.deps)
    if evidence and not entry.page:
        names += [name for name in evidence.theorems if name in library.entries]
    return tuple(dict.fromkeys(map(library.resolve, names)))
