"""What a library knows of each result without its prose, and what it finds wrong."""

from __future__ import annotations

from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from schur.errors import SourceError

Check = Literal[
    "unreadable",
    "duplicate-id",
    "dangling-dependency",
    "cycle",
    "duplicate-label",
    "missing-fact",
    "missing-step",
    "later-step",
    "uncited-lemma",
    "uncited-step",
    "dangling-link",
    "unused-fact",
    "unused-step",
]
WARNINGS: tuple[Check, ...] = ("dangling-link", "unused-fact", "unused-step")


class Finding(NamedTuple):
    check: Check
    id: str
    path: str
    line: int
    message: str

    @property
    def severity(self) -> Literal["error", "warning"]:
        return "warning" if self.check in WARNINGS else "error"

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


def unreadable(path: str, error: SourceError | OSError) -> Finding:
    name = PurePosixPath(path).stem
    if isinstance(error, OSError):
        return Finding("unreadable", name, path, 0, error.strerror or "cannot be read")
    return Finding("unreadable", name, path, error.line, error.message)


class Entry(NamedTuple):
    """One result. Paths are relative to the library's folder, and "" where there is no file."""

    id: str
    kind: str
    title: str
    short: str = ""
    deps: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()
    links: tuple[str, ...] = ()
    origin: str = ""
    """The provenance of the statement."""
    page: str = ""
    checksum: str = ""
    """Of the page's bytes."""
    findings: tuple[Finding, ...] = ()
    """What is wrong within the page, whatever else the library holds."""
    companion: str = ""
    catalogue: str = ""

    @property
    def path(self) -> str:
        """The file that declares it. A result that is only named as a dependency has none."""
        return self.page or self.catalogue or self.companion

    @property
    def kind_in_words(self) -> str:
        return self.kind.replace("-", " ")
