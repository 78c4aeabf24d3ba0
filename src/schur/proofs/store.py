"""Where proofs are kept, how a certificate is laid out on disk, and the replay of a stored one."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from schur import tree
from schur.errors import SchurError
from schur.kernel import Rejected, replay
from schur.language import load, shipped_theorems
from schur.library.folder import companions
from schur.output import MANIFEST

CERTIFICATE, DERIVATION = ".json", ".py"
MAX_CERTIFICATE_BYTES = 50_000_000


def proofs_folder(theorems: Path, writing: bool = True) -> Path:
    """A folder named `theorems` has its proofs beside it, and any other has them inside.

    The shipped library's proofs are written to `./proofs`, and read from there once they are.
    """
    whole, local = theorems.resolve(), Path("proofs")
    if whole == shipped_theorems() and (writing or (local / MANIFEST).is_file()):
        return local
    if whole.name != "theorems":
        return theorems / "proofs"
    return (theorems if theorems.name == "theorems" else whole).parent / "proofs"


def theorem_files(folder: Path) -> list[Path]:
    """The companions under a folder. Their names must differ, since proofs are filed by name."""
    by_id: dict[str, Path] = {}
    for path in companions(folder):
        if (other := by_id.setdefault(path.stem.casefold(), path)) != path:
            raise SchurError(f"{other} and {path} have the same id: rename one of them")
    if not by_id:
        raise SchurError(f"{folder}: there is no .schur file in this folder")
    return list(by_id.values())


def stated(program: tree.Program) -> tree.Program:
    """Without its `derive` lines: what they ask for is the prover's answer, not the file's text."""

    def keep(statements: tuple[tree.Statement, ...]) -> tuple[tree.Statement, ...]:
        return tuple(
            replace(s, body=keep(s.body)) if isinstance(s, tree.Loop | tree.Suppose) else s
            for s in statements
            if not isinstance(s, tree.Derive)
        )

    return tree.Program(keep(program.statements))


def certificate_text(certificate: Mapping[str, Any]) -> str:
    """JSON with a line for each letter and each answer, so that a change makes a small diff."""

    def lay_out(value: Any, indent: str) -> str:
        inner = indent + " "
        if value and isinstance(value, Mapping):
            items = (f"{json.dumps(key)}: {lay_out(item, inner)}" for key, item in value.items())
            return "{\n" + ",\n".join(inner + item for item in items) + f"\n{indent}}}"
        if value and isinstance(value, list | tuple):
            rows = (inner + json.dumps(item, separators=(",", ":")) for item in value)
            return "[\n" + ",\n".join(rows) + f"\n{indent}]"
        return json.dumps(value)

    return lay_out(certificate, "") + "\n"


def replay_stored(companion: Path, proofs: Path) -> int:
    """The number of claims that the stored certificate proves. Raises `Rejected` unless all."""
    program = stated(load(companion))
    checked = replay(program, _read_certificate(proofs / (companion.stem + CERTIFICATE)))
    for claim, outcome in zip(tree.claims(program.statements), checked.outcomes, strict=True):
        if not outcome.proved:
            raise Rejected(f"line {claim.line}: {outcome.fault}")
    if not checked.outcomes:
        raise Rejected("the file makes no claim")
    return len(checked.outcomes)


def _read_certificate(path: Path) -> Any:
    if not path.is_file():
        raise Rejected(f"there is no certificate {path}")
    if path.stat().st_size > MAX_CERTIFICATE_BYTES:
        raise Rejected(f"{path} is over the limit of {MAX_CERTIFICATE_BYTES:,} bytes")
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as fault:
        raise Rejected(f"{path} is not valid JSON: {fault}") from None
