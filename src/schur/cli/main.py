"""The `schur` command. Each subcommand is a module with `configure(parser)` and `run(args)`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from schur import __version__
from schur.errors import SchurError

COMMANDS = {
    "build": "prove, validate and report a folder of theorems",
    "check": "prove or refute statements; writes nothing",
    "draft": "print a first companion for a page",
    "prove": "regenerate the certificates and derivations",
    "replay": "check the stored certificates with the kernel alone",
    "validate": "run the exact, simulation and solver checks",
    "test": "compare a Python function with exact answers",
    "report": "write the static site",
    "structure": "check a library's dependencies, links and tags",
    "graph": "print the dependency graph as JSON or DOT",
    "tree": "print what a result rests on",
}
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parse(list(sys.argv[1:] if argv is None else argv))
        status = int(args.run(args))
        print(end="", flush=True)  # A write that fails must do so here, not at exit.
        return status
    except BrokenPipeError:
        # The reader has gone, as after `| head`. Python would complain again at its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (SchurError, OSError, MemoryError) as error:
        print(f"error: {_in_words(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def _parse(words: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="schur", description="Check linear-Gaussian mathematics.")
    parser.add_argument("--version", action="version", version=f"schur {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        # Only the command that was asked for is imported: start-up time matters for `check`.
        if words[:1] == [name]:
            module = import_module(f"schur.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    if not words:
        parser.exit(2, parser.format_help())
    return parser.parse_args(words)


def _in_words(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return "out of memory" if isinstance(error, MemoryError) else str(error)
