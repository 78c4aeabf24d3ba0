"""`schur prove`: writes each theorem's certificate and derivation, or says which are stale."""

import argparse
import sys
from pathlib import Path

from schur.checking import check
from schur.cli.library_options import add_library
from schur.cli.progress import shown_progress
from schur.output import stale_files, write_folder
from schur.proofs.generate import proof_files
from schur.proofs.store import proofs_folder, theorem_files
from schur.results import FileResult
from schur.workers import spread

FILES_PER_PROCESS = 4


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser, "a folder")
    parser.add_argument(
        "--check", action="store_true", help="write nothing; fail if the proofs are out of date"
    )
    parser.epilog = (
        "A folder named theorems has its proofs beside it, in proofs/; any other has them in "
        "DIR/proofs/. Those of the shipped library are written to ./proofs/."
    )


def run(args: argparse.Namespace) -> int:
    jobs = [(path,) for path in theorem_files(args.library)]
    folder = proofs_folder(args.library, writing=not args.check)
    with shown_progress() as progress:
        proofs = list(spread(_prove, jobs, "Proving", progress, FILES_PER_PROCESS))
    files = {name: text for _, _, own in proofs for name, text in own.items()}
    status = max(status for status, _, _ in proofs)
    for _, complaint, _ in proofs:
        if complaint:
            print(complaint, file=sys.stderr)
    proved = f"Proved {sum(not status for status, _, _ in proofs)} of {len(proofs)}."
    if not args.check:
        changes = write_folder(folder, files)
        print(f"{proved} {folder}: {len(changes.written)} written, {len(changes.removed)} removed.")
        return status
    stale = stale_files(folder, files)
    for name in stale:
        print(f"stale  {folder / name}")
    print(proved, f"{folder} is {'out of date: run `schur prove`' if stale else 'up to date'}.")
    return max(status, bool(stale))


def _prove(path: Path) -> tuple[int, str, dict[str, str]]:
    """The exit status that the file calls for, why if it is not 0, and its proof's files."""
    result = check(path)
    if result.verdict == "proved":
        return 0, "", proof_files([result])
    return (2 if result.verdict == "error" else 1), _complaint(result), {}


def _complaint(result: FileResult) -> str:
    if result.verdict == "error" and (result.error or not result.claims):
        return f"error: {result.error or f'{result.path}: the file makes no claim'}"
    claim = next(claim for claim in result.claims if claim.verdict == result.verdict)
    return f"{result.path}:{claim.line}: {claim.verdict}: {claim.reason}"
