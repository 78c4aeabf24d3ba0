"""`schur validate`: the exact, simulation and solver checks. It writes nothing."""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections import Counter
from pathlib import Path

from schur.cli.progress import shown_progress
from schur.errors import SchurError, SourceError
from schur.language import load
from schur.library.folder import companions, default_folder
from schur.validation import QUICK, FileValidation, Settings, validate
from schur.validation.results import ROUTES, WORST_FIRST
from schur.validation.settings import SUITES
from schur.validation.view import validation_text


def configure(parser: ArgumentParser) -> None:
    option = parser.add_argument
    option("paths", nargs="*", type=Path, metavar="PATH", help="files or folders (theorems/)")
    option("--json", action="store_true", help="print one JSON object")
    option("--verbose", "-v", action="store_true", help="show what passed too, for every file")
    option("--suite", choices=SUITES, default=QUICK.suite.name, help="how hard to try (quick)")
    option("--route", choices=ROUTES, action="append", help="only this route; may be repeated")
    option("--hypotheses", action="store_true", help="also find which hypotheses are needed")
    option("--draws", type=_count, metavar="N", help="draws in each trial, such as 1e6")
    option("--alpha", type=float, default=QUICK.alpha, help="the run's false-alarm rate (1e-6)")
    option("--seed", type=int, default=QUICK.seed, help="for instances and draws (0)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="processes (one for each core)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(args: Namespace) -> int:
    routes = tuple(route for route in ROUTES if route in (args.route or ROUTES))
    settings = Settings(
        SUITES[args.suite], args.draws, args.alpha, args.seed, routes, args.hypotheses
    )
    paths = [str(file) for path in args.paths or [default_folder()] for file in _files(path)]
    programs, found = {}, {}
    for path in paths:
        try:
            programs[path] = load(path)
        except SourceError as error:
            found[path] = FileValidation(path, error=str(error))
    with shown_progress() as progress:
        for result in validate(programs, settings, progress, args.workers, args.scheduler):
            found[result.path] = result
    results = [found[path] for path in paths]
    if args.json:
        print(
            json.dumps(
                {"alpha": settings.alpha, "results": [r.to_json() for r in results]}, indent=1
            )
        )
    else:
        _print(results, detailed=args.verbose or len(results) == 1)
    return _exit_status(results, every_route=routes == ROUTES)


def _files(path: Path) -> list[Path]:
    if path.suffix == ".md":
        return [path.with_suffix(".schur")]
    found = companions(path) if path.is_dir() else [path]
    if not found:
        raise SchurError(f"{path}: there is nothing to validate: the folder has no .schur file")
    return found


def _count(text: str) -> int:
    try:
        return int(float(text.replace(",", "")))
    except (ValueError, OverflowError):
        raise ArgumentTypeError(f"expected a number such as 1e6, not {text!r}") from None


def _print(results: list[FileValidation], detailed: bool) -> None:
    for result in results:
        print(validation_text(result, detailed))
    if len(results) > 1:
        counts = Counter(result.status for result in results)
        tally = ", ".join(f"{counts[s]} {s}" for s in reversed(WORST_FIRST) if counts[s])
        print(f"{len(results)} files: {tally}")


def _exit_status(results: list[FileValidation], every_route: bool) -> int:
    """A route that is run alone is not expected to test every claim, but it must test one."""
    if any(result.status == "error" for result in results):
        return 2
    found = {claim.status for result in results for claim in result.claims}
    return int(
        "rejected" in found or "passed" not in found or (every_route and "untested" in found)
    )
