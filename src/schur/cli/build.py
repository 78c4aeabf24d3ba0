"""`schur build`: prove, validate and report a folder of theorems."""

import argparse
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from schur import views
from schur.cli.library_options import add_library, add_site, report_left_out
from schur.cli.progress import shown_progress
from schur.cli.report import print_summary
from schur.errors import SchurError
from schur.library.loading import load_library
from schur.output import write_folder
from schur.printed.views import page_text
from schur.proofs.generate import proof_files
from schur.proofs.store import proofs_folder
from schur.report.memory import recall
from schur.report.site import write_site
from schur.survey.standing import Survey, survey
from schur.survey.words import counted
from schur.validation import QUICK, FileValidation, validate
from schur.workers import Progress, spread


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser, "a folder")
    add_site(parser)


def run(args: argparse.Namespace) -> int:
    memory = recall(args.out)
    with shown_progress() as progress:
        found = survey(load_library(args.library, memory.pages, progress), progress)
        if not found.evidence:
            report_left_out(found)
            raise SchurError(f"{args.library}: no .schur file to prove; `schur report` needs none")
        proofs = proofs_folder(args.library)
        files = _write_proofs(found, proofs, progress)
        validations = _validate(found, progress)
        site = write_site(found, args.out, memory, validations, progress)
    unread = report_left_out(found)
    for shortfall in _shortfalls(found, validations):
        print(shortfall)
    counts = Counter(validation.status for validation in validations.values())
    print_summary(
        found,
        site,
        ("Validation", ", ".join(f"{count} {word}" for word, count in counts.items()) or "none"),
        ("Proofs", f"{proofs} ({counted(files, 'file')})"),
    )
    checked = views.exit_status(evidence.verdict for evidence in found.evidence.values())
    return max(unread, checked, 2 if counts["error"] else 1 if counts["rejected"] else 0)


def _write_proofs(found: Survey, folder: Path, progress: Progress) -> int:
    jobs = [([evidence.result],) for evidence in found.evidence.values()]
    each = spread(proof_files, jobs, "Deriving", progress)
    files = {name: text for own in each for name, text in own.items()}
    write_folder(folder, files)
    return len(files)


def _validate(found: Survey, progress: Progress) -> dict[str, FileValidation]:
    results = {name: e.result for name, e in found.evidence.items() if e.result.claims}
    programs = {result.path: result.program for result in results.values() if result.program}
    settings = replace(QUICK, hypotheses=True)
    validations = validate(programs, settings, progress)
    return dict(zip(results, validations, strict=True))


def _shortfalls(found: Survey, validations: Mapping[str, FileValidation]) -> Iterator[str]:
    for name, evidence in found.evidence.items():
        if evidence.verdict != "proved":
            printed = evidence.printed
            yield page_text(printed) if printed else views.file_text(evidence.result)
        if name in validations and (validation := validations[name]).status != "passed":
            yield f"{validation.path}: validation {validation.status}; see `{validation.command}`"
