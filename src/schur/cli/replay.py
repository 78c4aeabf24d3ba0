"""`schur replay`: checks the stored certificates with the kernel. The prover is never imported."""

import argparse
import sys

from schur.cli.library_options import add_library
from schur.errors import SourceError
from schur.kernel import Rejected
from schur.proofs.store import proofs_folder, replay_stored, theorem_files


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser, "a folder")


def run(args: argparse.Namespace) -> int:
    files, proofs = theorem_files(args.library), proofs_folder(args.library, writing=False)
    claims, status = [], 0
    for path in files:
        try:
            claims.append(replay_stored(path, proofs))
        except Rejected as fault:
            print(f"rejected  {path}: {fault}")
            status = max(status, 1)
        except SourceError as error:
            print(f"error: {error}", file=sys.stderr)
            status = 2
    print(
        f"The kernel accepted {len(claims)} of {len(files)} certificates in {proofs}"
        f" ({sum(claims)} claims)."
    )
    if status == 1:
        print("If the theorems have changed, run `schur prove`.")
    return status
