"""Reads files and the theorems that they use, and places each fault in its file."""

from __future__ import annotations

import unicodedata
from pathlib import Path

from schur.errors import SourceError
from schur.language import limits
from schur.language.advice import did_you_mean
from schur.language.statements import Reader
from schur.language.surface import Fault
from schur.tree import Program


def parse(text: str, path: str = "") -> Program:
    """The tree of a text. A `use` looks beside `path`, and then among the shipped theorems."""
    return _Loader().parse(text, path)


def load(path: str | Path) -> Program:
    return parse(_read(Path(path)), str(path))


def shipped_theorems() -> Path:
    """The folder of theorems in the installed package, or else in the checkout."""
    package = Path(__file__).parents[1]
    installed = package / "shipped" / "theorems"
    return installed if installed.is_dir() else package.parents[1] / "theorems"


def _read(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            return file.read(limits.CHARACTERS + 1)
    except OSError as error:
        raise SourceError(f"cannot read the file: {error.strerror}", path=str(path)) from None
    except UnicodeDecodeError:
        raise SourceError("the file is not UTF-8 text; save it as UTF-8", path=str(path)) from None


class _Loader:
    """One file and all that it uses, which count against the limits together."""

    def __init__(self) -> None:
        self._open: list[str] = []
        self._characters = 0
        self._uses = 0

    def parse(self, text: str, path: str) -> Program:
        self._characters += len(text)
        if self._characters > limits.CHARACTERS:
            message = f"longer than the limit of {limits.CHARACTERS:,} characters"
            raise SourceError(f"the text, with the theorems that it uses, is {message}", path=path)
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")
        self._open.append(path)
        try:
            return Reader(text, self._theorem).program()
        except Fault as fault:
            start = text.rfind("\n", 0, fault.at) + 1
            line = text.count("\n", 0, start) + 1
            typed = text[start:].partition("\n")[0]
            shown = "".join(letter if letter.isprintable() else " " for letter in typed)
            raise SourceError(fault.message, line, fault.at - start + 1, shown, path) from None
        finally:
            self._open.pop()

    def _theorem(self, theorem_id: str, at: int) -> Program:
        path = self._find(theorem_id, at)
        users = [Path(user) for user in self._open if user]
        if path.resolve() in map(Path.resolve, users):
            cycle = " -> ".join(user.stem for user in [*users, path])
            raise Fault(f"a theorem cannot rest on itself: {cycle}", at)
        self._uses += 1
        if len(self._open) > limits.NESTED_USES:
            raise Fault(f"`use` nests deeper than the limit of {limits.NESTED_USES}", at)
        if self._uses > limits.USES:
            raise Fault(f"more theorems are used than the limit of {limits.USES}", at)
        return self.parse(_read(path), str(path))

    def _find(self, theorem_id: str, at: int) -> Path:
        user = self._open[-1]
        folders = [Path(user).parent, shipped_theorems()] if user else [shipped_theorems()]
        for folder in folders:
            path = folder / f"{theorem_id}.schur"
            if path.is_file():
                return path
        known = {path.stem for folder in folders for path in folder.glob("*.schur")}
        where = "beside this file or in the shipped library" if user else "in the shipped library"
        raise Fault(f"no `{theorem_id}.schur` {where}{did_you_mean(theorem_id, known)}", at)
