"""What one run leaves in the site so that the next can skip work. It holds no status."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from schur import __version__
from schur.library.entry import Entry, Finding
from schur.output import digest

MEMORY_FILE = ".schur-memory"


class Written(NamedTuple):
    fingerprint: str
    size: int


@dataclass(frozen=True)
class Memory:
    pages: tuple[Entry, ...] = ()
    written: Mapping[str, Written] = field(default_factory=dict)

    def to_text(self) -> str:
        """The first line is a checksum of the rest, and of the code that wrote it."""
        pages = [entry._replace(companion="") for entry in self.pages]
        content = json.dumps([pages, sorted(self.written.items())])
        return f"{_checksum(content)}\n{content}"


def recall(site: Path) -> Memory:
    """Empty if there was no run, if the file is damaged, or if other code wrote it."""
    path = site / MEMORY_FILE
    text = path.read_text(encoding="ascii", errors="replace") if path.is_file() else ""
    checksum, _, content = text.partition("\n")
    if checksum != _checksum(content):
        return Memory()
    pages, written = json.loads(content)
    return Memory(
        tuple(map(_entry, pages)),
        {name: Written(*values) for name, values in written},
    )


def _entry(values: list[Any]) -> Entry:
    entry = Entry._make(tuple(value) if isinstance(value, list) else value for value in values)
    return entry._replace(findings=tuple(Finding(*finding) for finding in entry.findings))


def _checksum(content: str) -> str:
    return digest((_code_version() + content).encode())


@cache
def _code_version() -> str:
    package = Path(__file__).parent.parent
    sources = sorted([*package.glob("library/*.py"), *package.glob("report/*.py")])
    return __version__ + digest(b"".join(source.read_bytes() for source in sources))
