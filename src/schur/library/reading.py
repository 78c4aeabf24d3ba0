"""Reads one file of a library into entries: a page, or a catalogue of cited-only results."""

from pathlib import Path

from schur.errors import SourceError
from schur.library.entry import Entry, Finding, unreadable
from schur.library.ids import checked_id, kind_from_id, title_from_id
from schur.library.metadata import Fields, load_mapping
from schur.library.page import read_page, read_text
from schur.library.tags import check_tags

MAX_CATALOGUE_BYTES = 10_000_000


def page_entry(folder: Path, name: str, checksum: str) -> Entry | Finding:
    try:
        page = read_page(folder / name)
    except (SourceError, OSError) as error:
        return unreadable(name, error)
    return Entry(
        id=page.id,
        kind=page.kind,
        title=page.title,
        short=page.short,
        deps=page.deps,
        aliases=page.aliases,
        links=tuple(dict.fromkeys(link for passage in page.passages for link in passage.links)),
        origin=page.provenance.get("statement", ""),
        page=name,
        checksum=checksum,
        findings=tuple(check_tags(page, name)),
    )


def catalogue_entries(folder: Path, name: str) -> list[Entry]:
    """A catalogue maps each id to its `kind`, `title` and `deps`, all optional."""
    catalogue = Fields(load_mapping(read_text(folder / name, MAX_CATALOGUE_BYTES), name), name)
    listed = {checked_id(key, name): catalogue.fields(key) for key in catalogue.values}
    return [
        Entry(
            id=key,
            kind=fields.text("kind") or kind_from_id(key),
            title=fields.text("title") or title_from_id(key),
            deps=fields.ids("deps"),
            catalogue=name,
        )
        for key, fields in listed.items()
    ]
