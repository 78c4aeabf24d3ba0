"""`schur test`: compare a Python function with exact answers. It imports and runs that function."""

import json
import pkgutil
import runpy
import sys
from argparse import ArgumentParser, Namespace
from contextlib import redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hypothesis.configuration import set_hypothesis_home_dir

from schur.errors import SchurError
from schur.testing import examine
from schur.testing.cases import EPSILON, RTOL
from schur.testing.strategies import NOISE_FORMS

OPTIONS = ("skip", "may_refuse", "noise", "jitter", "lines", "rtol", "epsilon", "examples", "seed")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("function", metavar="FUNCTION", help="file.py:name or module:name")
    add("theorem", metavar="THEOREM", help="gp, random-effects, sequential, a .schur file or an id")
    regimes: dict[str, Any] = {"action": "append", "default": [], "metavar": "REGIME"}
    add("--skip", **regimes, help="a regime that is out of scope, such as zero-noise")
    add("--may-refuse", **regimes, help="a regime in which an exception is acceptable")
    add("--noise", choices=NOISE_FORMS, help="the form in which the function takes the noise")
    add("--jitter", type=float, default=0.0, help="what the function adds to each noise variance")
    add("--line", dest="lines", type=int, action="append", default=[], help="a claim to check")
    add(
        "--rtol", type=float, default=RTOL, help="the error allowed, relative to the answer's scale"
    )
    add("--epsilon", type=float, default=EPSILON, help="the function's unit roundoff")
    add("--examples", type=int, default=50, help="cases for each regime")
    add("--seed", type=int, default=0)
    add("--json", action="store_true", help="print one JSON object")


def run(args: Namespace) -> int:
    options = {name: getattr(args, name) for name in OPTIONS}
    # Hypothesis would leave a cache in the user's folder, and their prints would spoil the JSON.
    with TemporaryDirectory() as home, redirect_stdout(sys.stderr):
        set_hypothesis_home_dir(home)
        try:
            report = examine(_function(args.function), args.theorem, **options)
        except SystemExit as stop:
            raise SchurError(f"{args.function} called exit({stop.code!r})") from None
        finally:
            set_hypothesis_home_dir(None)
    print(json.dumps(report.to_json(), indent=1) if args.json else report)
    return 0 if report.passed else 1


def _function(target: str) -> Any:
    place, _, name = target.rpartition(":")
    if not place:
        raise SchurError(f"{target}: expected file.py:name or module:name")
    is_file = place.endswith(".py")
    sys.path.insert(0, str(Path(place).parent if is_file else Path.cwd()))
    try:
        if not is_file:
            return pkgutil.resolve_name(target)
        names = runpy.run_path(place)
    except Exception as error:
        raise SchurError(f"cannot load {target}: {type(error).__name__}: {error}") from None
    if name not in names:
        raise SchurError(f"{place} has no function {name}")
    return names[name]
