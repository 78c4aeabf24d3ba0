"""`schur structure`: check a library's dependencies, links and tags."""

import argparse
import json

from schur.cli.library_options import add_library, finding_counts
from schur.survey.standing import surveyed
from schur.survey.structure import check_structure
from schur.survey.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("--json", action="store_true", help="print the findings as one object")
    parser.add_argument("--strict", action="store_true", help="exit 1 on a warning too")


def run(args: argparse.Namespace) -> int:
    with surveyed(args.library) as survey:
        findings = check_structure(survey)
    results = len(survey.library.entries)
    if args.json:
        listed = [finding._asdict() | {"severity": finding.severity} for finding in findings]
        print(json.dumps({"results": results, "findings": listed}, indent=1))
    else:
        # Errors come last, where a long listing leaves them in sight.
        for finding in sorted(findings, key=lambda finding: finding.severity == "error"):
            print(f"{finding.place}: {finding.severity}: {finding.message} [{finding.check}]")
        print(f"{counted(results, 'result')}: {finding_counts(findings)}")
    if any(finding.check == "unreadable" for finding in findings):
        return 2
    return int(any(args.strict or finding.severity == "error" for finding in findings))
