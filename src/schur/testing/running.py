"""Runs a function on the cases of each regime, and shrinks its failures."""

import inspect
import warnings
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
from hypothesis import Phase, Verbosity, find, settings
from hypothesis.errors import NoSuchExample, Unsatisfiable
from hypothesis.strategies import SearchStrategy

from schur.errors import SchurError
from schur.testing import strategies
from schur.testing.cases import EPSILON, RTOL, Case, Fault
from schur.testing.claims import Source, Subject, claim_cases
from schur.testing.reports import Failure, RegimeReport, Report
from schur.testing.strategies import REGIMES, require_one_of

Function = Callable[..., Any]
LONG_RUN_SHARE = 8
"""A long run costs about as much as so many other cases."""
SHRINK_CALLS = 4
"""How many more calls a shrink may make, as a multiple of the examples."""
NOISE_HINT = (
    "Ordinary cases fail, and the noise was passed as a {}. "
    'If the function takes another form, say so: noise="scalar", or --noise scalar.'
)


class Interface(NamedTuple):
    cases: Callable[..., SearchStrategy[Case]]
    required: tuple[str, ...]
    optional: tuple[str, ...]
    noise: str


INTERFACES = {
    "gp": Interface(
        strategies.gp_cases,
        ("K_xx", "K_sx", "K_ss", "y", "noise"),
        ("mean_x", "mean_s", "test_noise"),
        "matrix",
    ),
    "random-effects": Interface(
        strategies.random_effects_cases, ("y", "Z", "G", "R"), ("X", "beta"), "matrix"
    ),
    "sequential": Interface(
        strategies.sequential_cases, ("K", "sites", "y", "noise"), ("mean",), "vector"
    ),
}


def check_implementation(function: Function, theorem: Source, **options: Any) -> Report:
    """As `examine`, but raises AssertionError, with the report, unless the function passes."""
    __tracebackhide__ = True
    report = examine(function, theorem, **options)
    if not report.passed:
        raise AssertionError(str(report))
    return report


def examine(
    function: Function,
    theorem: Source,
    *,
    skip: Collection[str] = (),
    may_refuse: Collection[str] = (),
    noise: str | None = None,
    jitter: float = 0.0,
    lines: Collection[int] = (),
    rtol: float = RTOL,
    epsilon: float = EPSILON,
    examples: int = 50,
    seed: int = 0,
) -> Report:
    """Compares a function with exact answers in each regime that is not in `skip`.

    `theorem` is "gp", "random-effects" or "sequential"; or a `.schur` file, its text, or the id of
    a shipped theorem, where `lines` may choose the claims. An exception is a refusal, and fails
    the check outside the regimes in `may_refuse`. The function gets `noise` as a "matrix", a
    "vector" or a "scalar", and is known to add `jitter` to each noise variance.
    """
    skip, may_refuse = _regimes(skip), _regimes(may_refuse)
    if not (examples >= 1 and all(0 <= value < np.inf for value in (jitter, rtol, epsilon))):
        raise SchurError("examples must be at least 1, and jitter, rtol and epsilon at least 0")
    name = getattr(function, "__name__", "")
    name = name if name.isidentifier() else "function"
    if isinstance(theorem, str) and theorem in INTERFACES:
        if lines:
            raise SchurError(f"lines choose claims of a .schur file, and {theorem!r} is not one")
        interface = INTERFACES[theorem]
        hint = "" if noise else NOISE_HINT.format(interface.noise)
        noise, regimes = noise or interface.noise, tuple(REGIMES)
        taken = _taken(function, interface.required + interface.optional, interface.required)
        cases = partial(interface.cases, noise=noise, jitter=jitter, optional=taken)
        heading = f"{name} against {theorem}, with the noise as a {noise}"
    else:
        subject = Subject.read(theorem, lines)
        if noise or jitter:
            raise SchurError("for a .schur file, state the noise and any jitter in the file")
        cases = partial(claim_cases, subject, _taken(function, tuple(subject.shapes), ()))
        regimes, hint = subject.regimes, ""
        heading = f"{name} against {'; '.join(claim.text for claim in subject.claims)}"

    def run(regime: str) -> RegimeReport:
        if regime in skip:
            return RegimeReport(regime, skipped=True)
        count = max(1, examples // LONG_RUN_SHARE) if regime == "long runs" else examples
        trial = _Trial(function, name, rtol, epsilon, cases(regime), count, seed)
        return trial.report(regime, regime in may_refuse)

    return Report(heading, tuple(map(run, regimes)), hint)


def _regimes(names: Collection[str]) -> list[str]:
    regimes = [name.replace("-", " ") for name in ([names] if isinstance(names, str) else names)]
    for regime in regimes:
        require_one_of(regime, REGIMES, "regime")
    return regimes


def _taken(function: Function, offered: tuple[str, ...], required: tuple[str, ...]) -> list[str]:
    """The offered names that the function takes. It must take the required, and need no others."""
    if not callable(function):
        raise SchurError(f"expected a function to check, but got {function!r:.60}")
    signature = inspect.signature(function)
    taken = [name for name in offered if name in signature.parameters or name in required]
    try:
        signature.bind(**dict.fromkeys(taken))
    except TypeError as error:
        others = ", ".join(name for name in offered if name not in required)
        must = f"must take {', '.join(required)}, and " if required else ""
        raise SchurError(f"the function {must}may take {others}, by name: {error}") from None
    return taken


class _Result(NamedTuple):
    kind: str
    fault: Fault
    case: Case
    output: Any


class _OutOfCalls(BaseException):
    """Ends a shrink. Hypothesis lets it through, since it is not an `Exception`."""


@dataclass
class _Trial:
    """One regime. The function is called once for each case, so it may keep state."""

    function: Function
    name: str
    rtol: float
    epsilon: float
    cases: SearchStrategy[Case]
    examples: int
    seed: int
    results: dict[bytes, _Result] = field(default_factory=dict)

    def report(self, regime: str, may_refuse: bool) -> RegimeReport:
        self._search("")
        counts = Counter(result.kind for result in self.results.values())
        kinds = ("wrong",) if may_refuse else ("wrong", "refused")
        failures = tuple(self._smallest(kind) for kind in kinds if counts[kind])
        right, wrong, refused = counts["right"], counts["wrong"], counts["refused"]
        return RegimeReport(regime, right, wrong, refused, failures, may_refuse=may_refuse)

    def _search(self, kind: str) -> None:
        """Tries the cases in their seeded order, and shrinks the first result of that kind."""
        limit = len(self.results) + SHRINK_CALLS * self.examples

        def is_of_kind(case: Case) -> bool:
            if len(self.results) > limit:
                raise _OutOfCalls
            return self._result(case).kind == kind

        options = settings(
            settings.get_profile("default"),
            max_examples=self.examples,
            database=None,
            deadline=None,
            derandomize=False,
            phases=(Phase.generate, Phase.shrink),
            verbosity=Verbosity.quiet,
        )
        with suppress(NoSuchExample, Unsatisfiable, _OutOfCalls):
            find(self.cases, is_of_kind, settings=options, random=Random(self.seed))

    def _result(self, case: Case) -> _Result:
        if (key := case.key()) not in self.results:
            try:
                with warnings.catch_warnings(action="ignore"):
                    output = case.call(self.function)
            except Exception as error:
                result = _Result(
                    "refused", Fault(0, f"{type(error).__name__}: {error}"), case, None
                )
            else:
                fault = case.fault(output, self.rtol, self.epsilon)
                result = _Result("wrong" if fault else "right", fault or Fault(0, ""), case, output)
            self.results[key] = result
        return self.results[key]

    def _smallest(self, kind: Any) -> Failure:
        self._search(kind)
        found = [result for result in self.results.values() if result.kind == kind]
        _, fault, case, output = min(found, key=lambda result: result.case.size())
        worst = max(fault, *(result.fault for result in found), key=lambda each: each.excess)
        code = case.code(self.name, output, self.rtol, self.epsilon)
        return Failure(kind, fault.message, case, code, worst.message)
