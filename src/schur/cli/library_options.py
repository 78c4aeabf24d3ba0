"""What the commands that take a whole library share: their arguments and their summaries."""

import argparse
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from schur.library.entry import Finding
from schur.library.folder import default_folder
from schur.survey.standing import Survey
from schur.survey.words import STATUS_WORDS, counted


def add_library(parser: argparse.ArgumentParser, what: str = "a folder or a tar archive") -> None:
    parser.add_argument(
        "library",
        metavar="DIR",
        nargs="?",
        type=Path,
        default=default_folder(),
        help=f"{what} of pages and companions (default: theorems/, or else the shipped library)",
    )


def add_site(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out",
        metavar="SITE",
        type=Path,
        default=Path("site"),
        help="the site's folder (default: site)",
    )


def status_counts(survey: Survey) -> str:
    counts = Counter[str]("proved" if s == "grounded" else s for s in survey.status.values())
    return ", ".join(f"{counts[s]:,} {words}" for s, words in STATUS_WORDS.items() if counts[s])


def finding_counts(findings: Iterable[Finding]) -> str:
    counts = Counter(finding.severity for finding in findings)
    return f"{counted(counts['error'], 'error')}, {counted(counts['warning'], 'warning')}"


def report_left_out(survey: Survey) -> int:
    """Names the files that could not be taken in, and returns the exit status."""
    for finding in survey.library.left_out:
        print(f"error: {finding.place}: {finding.message}", file=sys.stderr)
    return 2 if survey.library.left_out else 0
