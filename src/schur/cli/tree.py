"""`schur tree`: print what a result rests on, or what a change to it would affect."""

import argparse
import difflib
from collections.abc import Iterator, Mapping, Sequence

from schur.cli.library_options import add_library, report_left_out
from schur.errors import SchurError
from schur.survey.standing import Survey, surveyed
from schur.survey.words import STATUS_WORDS, counted


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("id", metavar="ID", help="the id or an alias of a result")
    add_library(parser)
    parser.add_argument("--depth", type=depth, default=2, help="a number, or `all` (default: 2)")
    parser.add_argument("--users", action="store_true", help="show what rests on it instead")


def depth(text: str) -> int | None:
    if text != "all" and int(text) < 1:
        raise ValueError(text)
    return None if text == "all" else int(text)


def run(args: argparse.Namespace) -> int:
    with surveyed(args.library) as survey:
        status = report_left_out(survey)
    root, graph = _find(survey, args.id), survey.graph
    levels = (graph.above if args.users else graph.beneath)(root, args.depth)
    branches = _branches(root, levels, graph.users if args.users else graph.deps)
    for prefix, name in _lines(root, branches):
        print(f"{prefix}{name}  ({STATUS_WORDS[survey.status[name]]})")
    reach = f" within {counted(args.depth, 'step')}" if args.depth else " in all"
    print(counted(sum(map(len, levels)), "result") + reach)
    return status


def _find(survey: Survey, name: str) -> str:
    found = survey.library.resolve(name)
    if found in survey.entries:
        return found
    near = [other for other in survey.entries if name in other][:3]
    near = near or difflib.get_close_matches(name, survey.entries)
    hint = f"; did you mean {' or '.join(near)}?" if near else ""
    raise SchurError(f"the library has no result {name}{hint}")


def _branches(
    root: str, levels: list[list[str]], links: Mapping[str, Sequence[str]]
) -> dict[str, list[str]]:
    """Each result hangs once, at its shortest distance, from the first that leads to it."""
    branches = {}
    for parents, level in zip([[root], *levels], levels, strict=False):
        unplaced = set(level)
        for parent in parents:
            branches[parent] = sorted(unplaced.intersection(links[parent]))
            unplaced.difference_update(branches[parent])
    return branches


def _lines(root: str, branches: Mapping[str, list[str]]) -> Iterator[tuple[str, str]]:
    pending = [("", "", root)]
    while pending:
        prefix, indent, name = pending.pop()
        yield prefix, name
        for place, child in enumerate(reversed(branches.get(name, []))):
            twig, stem = ("├─ ", "│  ") if place else ("└─ ", "   ")
            pending.append((indent + twig, indent + stem, child))
