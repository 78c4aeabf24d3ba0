"""Lets a tar archive stand in for a library's folder."""

import lzma
import tarfile
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from schur.errors import SchurError
from schur.library.folder import is_library_file

MAX_UNPACKED_BYTES = 1_000_000_000


@contextmanager
def as_folder(source: Path) -> Iterator[Path]:
    """The folder itself, or a temporary one that holds the archive's pages and companions."""
    if not source.is_file():
        yield source
        return
    with tempfile.TemporaryDirectory(prefix="schur-") as folder:
        try:
            _unpack(source, Path(folder))
        except (tarfile.TarError, EOFError, lzma.LZMAError, zlib.error):
            raise SchurError(f"{source}: not a folder or a whole tar archive") from None
        yield Path(folder)


def _unpack(source: Path, folder: Path) -> None:
    with tarfile.open(source) as archive:
        for member in archive:
            if member.offset_data + member.size > MAX_UNPACKED_BYTES:
                raise SchurError(f"{source}: unpacks to more than {MAX_UNPACKED_BYTES:,} bytes")
            path = PurePosixPath(member.name.lstrip("/"))
            if ".." in path.parts or {"\\", ":"} & set(member.name):
                raise SchurError(f"{source}: {member.name!r} points outside the archive")
            content = archive.extractfile(member) if member.isfile() else None
            if content and is_library_file(path.name):
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                (folder / path).write_bytes(content.read())
