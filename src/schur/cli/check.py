"""`schur check`: prove or refute. It writes nothing."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from schur import views
from schur.checking import check
from schur.errors import SchurError
from schur.library.folder import COMPANION, PAGE, library_files
from schur.results import Verdict


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help=".schur files, pages (.md) or folders"
    )
    parser.add_argument(
        "--companion", type=Path, metavar="PATH", help="a page's companion, or a folder of them"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument(
        "--form", choices=views.FORMS, default="text", help="how to write what `derive` finds"
    )


class _Shown(NamedTuple):
    verdict: Verdict
    view: str | dict[str, Any]


def run(args: Namespace) -> int:
    shown = []
    for result in _check_all(args):
        shown.append(result)
        if not args.json:
            print(result.view, flush=True)
    verdicts = [result.verdict for result in shown]
    if args.json:
        print(json.dumps({"results": [result.view for result in shown]}, indent=1))
    elif len(shown) > 1:
        print(f"{len(shown)} files: {views.tally(verdicts)}")
    return views.exit_status(verdicts)


def _check_all(args: Namespace) -> Iterator[_Shown]:
    check_once = cache(check)
    jobs = [job for given in args.paths for job in _jobs(given, args.companion)]
    for path, companion in jobs:
        if path.suffix.lower() == PAGE:
            from schur.printed import check_page
            from schur.printed.views import page_json, page_text

            is_file = companion and not companion.is_dir()
            page = check_page(path, check_once(companion) if is_file else companion)
            yield _Shown(page.verdict, page_json(page) if args.json else page_text(page))
        else:
            file = check_once(path)
            view = views.file_json(file) if args.json else views.file_text(file, args.form)
            yield _Shown(file.verdict, view)


def _jobs(path: Path, companions: Path | None) -> list[tuple[Path, Path | None]]:
    """Each file to check, and for a page its companion. In a folder, a page may have none."""
    if not path.is_dir():
        return [(path, companions)]
    files = [path / name for name in library_files(path)]
    jobs: list[tuple[Path, Path | None]] = [(f, None) for f in files if f.suffix == COMPANION]
    if pages := [file for file in files if file.suffix == PAGE]:
        from schur.printed.pages import paired

        jobs += paired(pages, companions or path)
    if not jobs:
        raise SchurError(f"{path}: there is nothing to check: the folder has no .schur file")
    return jobs
