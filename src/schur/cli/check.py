"""`schur check`: prove or refute. It writes nothing."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path

from schur import views
from schur.checking import check
from schur.errors import SchurError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--form", choices=views.FORMS, default="text", help="how to write what `derive` finds"
    )


def run(args: Namespace) -> int:
    results = []
    for path in list(_files(args.paths)):
        results.append(check(path))
        if not args.json:
            print(views.file_text(results[-1], args.form), flush=True)
    if args.json:
        print(json.dumps({"results": [views.file_json(result) for result in results]}, indent=1))
    elif len(results) > 1:
        print(f"{len(results)} files: {views.tally(result.verdict for result in results)}")
    return views.exit_status(result.verdict for result in results)


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
        elif found := sorted(path.rglob("*.schur")):
            yield from found
        else:
            raise SchurError(f"{path}: there is nothing to check: the folder has no .schur file")
