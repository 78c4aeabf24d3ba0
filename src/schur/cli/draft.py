"""`schur draft`: prints a first companion for a page."""

import argparse
from pathlib import Path

from schur.library.page import read_page
from schur.printed.draft import draft_companion


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("page", type=Path, metavar="PAGE", help="a page, <id>.md")


def run(args: argparse.Namespace) -> int:
    print(draft_companion(read_page(args.page)), end="")
    return 0
