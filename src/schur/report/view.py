"""All that one result's page shows of the library, so that pages can be made apart."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from schur.library.entry import Entry, Finding
from schur.output import digest
from schur.report.parts import Ref
from schur.survey.evidence import Evidence
from schur.survey.standing import Survey
from schur.survey.words import Status

if TYPE_CHECKING:
    from schur.validation import FileValidation

TREE_DEPTH = 2


@dataclass(frozen=True)
class View:
    folder: Path
    entry: Entry
    status: Status
    deps: tuple[Ref, ...]
    users: tuple[Ref, ...]
    links: Mapping[str, Ref]
    """By the name that the page or the companion gives it, which may be an alias."""
    nearby: int
    """How many results lie within `TREE_DEPTH` dependency steps."""
    findings: tuple[Finding, ...]
    evidence: Evidence | None
    validation: FileValidation | None
    unproved_beneath: tuple[Ref, ...]

    def resolve(self, name: str) -> str:
        return self.links[name].id if name in self.links else name

    def fingerprint(self) -> str:
        """Equal for equal pages. It is "" if there is evidence, since that is never reused."""
        if self.evidence:
            return ""
        refs = (*self.deps, *self.users, *self.links.values())
        own = (
            self.entry.path,
            self.entry.checksum or self.entry,
            len(self.deps),
            self.nearby,
            self.findings,
        )
        return digest("\0".join([repr(own), *self.links, *map("\0".join, refs)]).encode())


def views(
    survey: Survey, findings: list[Finding], validations: Mapping[str, FileValidation]
) -> Iterator[View]:
    library, graph = survey.library, survey.graph
    refs = {name: ref_to(survey, name) for name in survey.entries}
    named = {name: refs[library.resolve(name)] for name in (*library.aliases, *library.entries)}
    findings_of: dict[str, list[Finding]] = {}
    for finding in findings:
        findings_of.setdefault(finding.id, []).append(finding)
    for name, entry in library.entries.items():
        evidence = survey.evidence.get(name)
        beneath = [n for level in graph.beneath(name) for n in level] if evidence else []
        links = (*entry.links, *(evidence.theorems if evidence else ()))
        yield View(
            folder=library.folder,
            entry=entry,
            status=survey.status[name],
            deps=tuple([refs[dependency] for dependency in graph.deps[name]]),
            users=tuple([refs[user] for user in graph.users[name]]),
            links={link: named[link] for link in links if link in named},
            nearby=sum(map(len, graph.beneath(name, TREE_DEPTH))),
            findings=tuple(findings_of.get(name, ())),
            evidence=evidence,
            validation=validations.get(name),
            unproved_beneath=tuple(refs[n] for n in beneath if not is_proved(refs[n].status)),
        )


def ref_to(survey: Survey, name: str) -> Ref:
    entry = survey.entries[name]
    return Ref(name, entry.kind_in_words, entry.title, survey.status[name])


def is_proved(status: Status) -> bool:
    return status in ("proved", "grounded")
