"""The files of a proofs folder, from the results of checking."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from schur.checking import check_program
from schur.language import load
from schur.proofs.derivation import derivation
from schur.proofs.script import script
from schur.proofs.store import CERTIFICATE, DERIVATION, certificate_text, stated
from schur.results import FileResult


def proof_files(results: Iterable[FileResult]) -> dict[str, str]:
    """A certificate and a derivation for each file that is proved, by file name."""
    files = {}
    for result in map(_as_stated, results):
        if result.verdict == "proved" and result.certificate:
            theorem_id = Path(result.path).stem
            files[theorem_id + CERTIFICATE] = certificate_text(result.certificate)
            files[theorem_id + DERIVATION] = script(derivation(result), theorem_id)
    return files


def _as_stated(result: FileResult) -> FileResult:
    """A replay has no prover to answer `derive`, so a stored proof must do without the answers."""
    if not any(claim.derived for claim in result.claims):
        return result
    return check_program(stated(load(result.path)), result.path, refute=False)
