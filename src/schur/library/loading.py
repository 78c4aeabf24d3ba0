"""Gathers a folder's pages, companions and catalogues into one set of entries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from schur.errors import SchurError, SourceError
from schur.library.entry import Entry, Finding, unreadable
from schur.library.folder import CATALOGUE, COMPANION, MAX_PAGE_BYTES, PAGE, library_files
from schur.library.ids import checked_id, kind_from_id, title_from_id
from schur.library.reading import catalogue_entries, page_entry
from schur.output import digest
from schur.workers import Progress, no_progress, spread

PAGES_A_BATCH = 32


@dataclass(frozen=True)
class Library:
    folder: Path
    entries: Mapping[str, Entry]
    """By id, sorted."""
    aliases: Mapping[str, str]
    left_out: tuple[Finding, ...]
    """The files that could not be taken in, and why."""

    def resolve(self, name: str) -> str:
        """The id that a name stands for. An id wins over another page's alias."""
        return name if name in self.entries else self.aliases.get(name, name)


def load_library(
    folder: Path, known: Iterable[Entry] = (), progress: Progress = no_progress
) -> Library:
    """A page is not parsed again if one of the `known` entries has its path and checksum."""
    names = library_files(folder)
    if not names:
        raise SchurError(f"{folder}: no pages (*{PAGE}) or companions (*{COMPANION}) in it")
    pages = [name for name in names if name.endswith(PAGE)]
    gathered = _Gathered()
    for found in _read_pages(folder, pages, known, progress):
        gathered.add_page(found)
    for name in names:
        try:
            if name.endswith(CATALOGUE):
                gathered.add_cited(catalogue_entries(folder, name))
        except (SourceError, OSError) as error:
            gathered.left_out.append(unreadable(name, error))
    for name in names:
        if name.endswith(COMPANION):
            gathered.add_companion(name)
    entries = dict(sorted(gathered.entries.items()))
    aliases = {alias: entry.id for entry in reversed(entries.values()) for alias in entry.aliases}
    return Library(folder, entries, aliases, tuple(gathered.left_out))


def bare_entry(name: str) -> Entry:
    return Entry(name, kind_from_id(name), title_from_id(name))


def _read_pages(
    folder: Path, names: list[str], known: Iterable[Entry], progress: Progress
) -> list[Entry | Finding]:
    unchanged = {(entry.page, entry.checksum): entry for entry in known}
    files = [(name, _checksum(f"{folder}/{name}")) for name in names]
    jobs = [(folder, *file) for file in files if file not in unchanged]
    parsed = iter(list(spread(page_entry, jobs, "Reading", progress, PAGES_A_BATCH)))
    return [unchanged.get(file) or next(parsed) for file in files]


def _checksum(path: str) -> str:
    """Is "" for a file that cannot be read: parsing it then gives the reason."""
    try:
        with open(path, "rb") as file:
            return digest(file.read(MAX_PAGE_BYTES + 1))
    except OSError:
        return ""


class _Gathered:
    def __init__(self) -> None:
        self.entries: dict[str, Entry] = {}
        self.left_out: list[Finding] = []
        # Ids name files, and some file systems ignore case.
        self._owners = {"index": "the site's front page"}
        self._page_ids: dict[str, str] = {}

    def add_page(self, found: Entry | Finding) -> None:
        if isinstance(found, Finding):
            self.left_out.append(found)
        elif self._add(found):
            self._page_ids[found.page.removesuffix(PAGE)] = found.id

    def add_cited(self, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.id not in self.entries or not self.entries[entry.id].page:
                self._add(entry)

    def add_companion(self, path: str) -> None:
        """It belongs to the page of the same file name, or else to the result with that id."""
        stem = PurePosixPath(path).stem
        try:
            name = self._page_ids.get(path.removesuffix(COMPANION)) or checked_id(stem, path)
        except SourceError as error:
            self.left_out.append(unreadable(path, error))
            return
        entry = self.entries.get(name)
        if entry and not entry.companion:
            self.entries[name] = entry._replace(companion=path)
        else:
            self._add(bare_entry(name)._replace(companion=path))

    def _add(self, entry: Entry) -> bool:
        owner = self._owners.get(entry.id.casefold())
        if not owner:
            self._owners[entry.id.casefold()] = entry.path
            self.entries[entry.id] = entry
            return True
        message = f"the id {entry.id} is already taken by {owner}"
        self.left_out.append(Finding("duplicate-id", entry.id, entry.path, 0, message))
        return False
