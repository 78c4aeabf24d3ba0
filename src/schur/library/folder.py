"""Where a library is, and which of its files count."""

import os
from pathlib import Path

from schur.errors import SchurError
from schur.language import shipped_theorems

PAGE, COMPANION, CATALOGUE = ".md", ".schur", "catalogue.yaml"
MAX_PAGE_BYTES = 1_000_000


def default_folder() -> Path:
    local = Path("theorems")
    return local if local.is_dir() else shipped_theorems()


def is_library_file(name: str) -> bool:
    if name.startswith(".") or name.lower() == "readme.md":
        return False
    return name.endswith((PAGE, COMPANION)) or name == CATALOGUE


def _refuse(error: OSError) -> None:
    """A folder that cannot be read must not pass for one with nothing wrong in it."""
    raise error


def library_files(folder: Path) -> list[str]:
    """The pages, companions and catalogues under a folder, as sorted paths relative to it."""
    if not folder.is_dir():
        raise SchurError(f"{folder}: {'not a folder' if folder.exists() else 'no such folder'}")
    found = []
    for parent, below, names in os.walk(folder, onerror=_refuse):
        below[:] = [name for name in below if not name.startswith(".")]
        prefix = "".join(f"{part}/" for part in Path(parent).relative_to(folder).parts)
        found += [prefix + name for name in names if is_library_file(name)]
    return sorted(found)


def companions(folder: Path) -> list[Path]:
    return [folder / name for name in library_files(folder) if name.endswith(COMPANION)]
