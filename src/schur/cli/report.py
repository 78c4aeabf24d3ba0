"""`schur report`: write the static site of a library."""

import argparse
import sys

from schur.cli.library_options import (
    add_library,
    add_site,
    finding_counts,
    report_left_out,
    status_counts,
)
from schur.cli.progress import shown_progress
from schur.report.memory import recall
from schur.report.site import Site, write_site
from schur.survey.standing import Survey, surveyed
from schur.survey.words import counted


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    add_site(parser)


def run(args: argparse.Namespace) -> int:
    memory = recall(args.out)
    with shown_progress() as progress, surveyed(args.library, memory.pages, progress) as survey:
        site = write_site(survey, args.out, memory, {}, progress)
    status = report_left_out(survey)
    for name, evidence in survey.evidence.items():
        if evidence.verdict == "error":
            contradiction = f"{survey.entries[name].companion}: contradictory hypotheses"
            print(f"error: {evidence.error or contradiction}", file=sys.stderr)
            status = 2
    print_summary(survey, site)
    return status


def print_summary(survey: Survey, site: Site, *more: tuple[str, str]) -> None:
    hint = " (`schur structure` lists them)" if site.findings else ""
    rows = (
        ("Results", status_counts(survey)),
        *more,
        ("Structure", finding_counts(site.findings) + hint),
        ("Site", f"{site.index} ({counted(site.pages, 'page')}, {site.rendered:,} rendered)"),
    )
    for heading, text in rows:
        print(f"{heading:<12}{text}")
