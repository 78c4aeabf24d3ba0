"""Writes a generated folder all at once, and touches no file that someone else put there.

The folder holds a list of the files that we wrote. New text goes to a staging folder first, so an
interrupt or a full disk changes nothing. Only renames follow, and interrupts wait for those.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from schur.errors import SchurError

MANIFEST = ".schur-files"
_MANIFEST_HEADING = "# Written by schur, which replaces or removes these files and no others.\n"
_STAGING = ".schur-staging-"
_ABANDONED_SECONDS = 3600
"""A staging folder that has been idle this long was left by a run that was killed."""


@dataclass(frozen=True)
class Changes:
    written: tuple[str, ...]
    removed: tuple[str, ...]


def write_folder(folder: Path, files: Mapping[str, str]) -> Changes:
    """Makes `files`, a text for each name, the generated content of `folder`."""
    with staged(folder) as stage:
        for name, text in files.items():
            stage.add(name, text)
        return stage.commit()


def stale_files(folder: Path, files: Mapping[str, str]) -> list[str]:
    """The names that `write_folder` would write or remove."""
    changed = [name for name, text in files.items() if _on_disk(folder / name) != text.encode()]
    return sorted(changed + _left_over(folder, _read_manifest(folder), files))


@contextmanager
def staged(folder: Path) -> Iterator[Stage]:
    """A stage for `folder`, for output that is too large to hold in memory."""
    if folder.exists() and not folder.is_dir():
        raise SchurError(f"{folder}: not a folder")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    for left in folder.glob(f"{_STAGING}*"):
        if left.lstat().st_mtime < time.time() - _ABANDONED_SECONDS:
            shutil.rmtree(left, ignore_errors=True)
    staging = Path(tempfile.mkdtemp(prefix=_STAGING, dir=folder))
    try:
        yield Stage(folder, staging)
    except OSError as error:
        # A write that finds the disk full names no file.
        error.filename = error.filename or str(folder)
        raise
    finally:
        with _uninterrupted():
            shutil.rmtree(staging)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()


class Stage:
    """The next content of a folder. Nothing in the folder changes before `commit`."""

    def __init__(self, folder: Path, staging: Path) -> None:
        self._folder = folder
        self._staging = staging
        self._before = _read_manifest(folder)
        self._after: dict[str, str] = {}
        self._waiting: list[str] = []

    def add(self, name: str, text: str) -> int:
        """Returns the size of the file in bytes."""
        if not _is_plain_name(name):
            raise SchurError(f"{name!r} cannot be the name of a file in {self._folder}")
        data, target = text.encode(errors="replace"), self._folder / name
        self._after[name] = digest(data)
        present = _on_disk(target)
        if present != data:
            if os.path.lexists(target) and (present is None or name not in self._before):
                raise _not_ours(target)
            (self._staging / name).write_bytes(data)
            self._waiting.append(name)
        return len(data)

    def keep(self, name: str, size: int) -> bool:
        """Keeps a file of the last run unread, if it is still there with that size in bytes."""
        with suppress(FileNotFoundError, KeyError):
            if os.lstat(os.path.join(self._folder, name)).st_size == size:
                self._after[name] = self._before[name]
                return True
        return False

    def commit(self) -> Changes:
        removed = _left_over(self._folder, self._before, self._after)
        # Both old and new names are listed meanwhile, so that even a killed run can be repeated.
        meanwhile, final = self._staging / f"{MANIFEST}.both", self._staging / MANIFEST
        meanwhile.write_bytes(_manifest(self._before | self._after))
        final.write_bytes(_manifest(self._after))
        with _uninterrupted():
            meanwhile.replace(self._folder / MANIFEST)
            for name in self._waiting:
                (self._staging / name).replace(self._folder / name)
            for name in removed:
                (self._folder / name).unlink()
            final.replace(self._folder / MANIFEST)
        return Changes(tuple(self._waiting), tuple(removed))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:24]


def _not_ours(path: Path) -> SchurError:
    return SchurError(f"{path} was not written by schur: move it, or write elsewhere")


def _is_plain_name(name: str) -> bool:
    return name.isprintable() and name.strip(".") != "" and not {"/", "\\", ":"} & set(name)


def _on_disk(path: Path) -> bytes | None:
    """The content of a regular file, with the line ends that git may have changed put back."""
    if path.is_symlink() or not path.is_file():
        return None
    return path.read_bytes().replace(b"\r\n", b"\n")


def _left_over(folder: Path, before: Mapping[str, str], wanted: Mapping[str, str]) -> list[str]:
    """Our files that are no longer wanted. One that was edited since is somebody's work."""
    names = sorted(filter(_is_plain_name, before.keys() - wanted.keys()))
    contents = ((name, _on_disk(folder / name)) for name in names)
    return [name for name, data in contents if data is not None and digest(data) == before[name]]


def _manifest(digests: Mapping[str, str]) -> bytes:
    lines = (f"{digests[name]} {name}\n" for name in sorted(digests))
    return (_MANIFEST_HEADING + "".join(lines)).encode()


def _read_manifest(folder: Path) -> dict[str, str]:
    path = folder / MANIFEST
    if not os.path.lexists(path):
        return {}
    text = (_on_disk(path) or b"").decode(errors="replace")
    if not text.startswith(_MANIFEST_HEADING):
        raise _not_ours(path)
    rows = (line.partition(" ") for line in text.splitlines()[1:])
    return {name: checksum for checksum, _, name in rows}


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds back Ctrl-C and termination until the block ends. Only the main thread gets them."""
    in_main = threading.current_thread() is threading.main_thread()
    held: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, _: held.append(received))
        for number in ((signal.SIGINT, signal.SIGTERM) if in_main else ())
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for received in held:
            signal.raise_signal(received)
