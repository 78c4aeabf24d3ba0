"""`schur graph`: print the dependency graph as JSON or DOT."""

import argparse

from schur.cli.library_options import add_library, report_left_out
from schur.survey.export import graph_dot, graph_json
from schur.survey.standing import surveyed

FORMATS = {"json": graph_json, "dot": graph_dot}


def configure(parser: argparse.ArgumentParser) -> None:
    add_library(parser)
    parser.add_argument("--format", choices=FORMATS, default="json", help="default: json")


def run(args: argparse.Namespace) -> int:
    with surveyed(args.library) as survey:
        print(FORMATS[args.format](survey), end="")
    return report_left_out(survey)
