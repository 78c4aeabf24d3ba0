"""What validating a file found. The terminal, the JSON and the report are views of these."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from schur.exact import Counterexample

Route = Literal["exact", "simulation", "solver"]
ROUTES: tuple[Route, ...] = ("exact", "simulation", "solver")
Status = Literal["error", "rejected", "untested", "passed"]
WORST_FIRST: tuple[Status, ...] = ("error", "rejected", "untested", "passed")


@dataclass(frozen=True)
class Outcome:
    """What one route found about one claim."""

    route: Route
    status: Status
    summary: str
    """In a sentence: what was tested, what broke, or why nothing could be tested."""
    cases: int = 0
    """Instances; in a simulation, each with its policy and noise family."""
    draws: int = 0
    """Over all the cases."""
    p_value: float | None = None
    """Adjusted for all the tests of this claim: it is rejected below `level`."""
    level: float | None = None
    """This claim's share of the run's false-alarm rate."""
    sensitivity: str = ""
    """The smallest error that would have been caught, in words."""
    regimes: tuple[str, ...] = ()
    """The boundary cases, policies, noise families and solvers that the cases covered."""
    witness: str = ""
    """If rejected: the case that did it, as lines of plain text."""


@dataclass(frozen=True)
class ClaimValidation:
    line: int
    text: str
    outcomes: tuple[Outcome, ...]

    @property
    def status(self) -> Status:
        found = {outcome.status for outcome in self.outcomes}
        return "rejected" if "rejected" in found else "passed" if "passed" in found else "untested"


@dataclass(frozen=True)
class Calibration:
    """Quantiles of the simulation's test scores against their null law, the standard normal."""

    null: tuple[float, ...]
    observed: tuple[float, ...]
    scores: int


@dataclass(frozen=True)
class Convergence:
    """Root-mean-square error of one claim, in standard deviations, as the draws grow.

    If the claim is true the error is about `expected`, and below `upper` 999 times in 1,000.
    """

    line: int
    draws: tuple[int, ...]
    errors: tuple[float, ...]
    expected: tuple[float, ...]
    upper: tuple[float, ...]


@dataclass(frozen=True)
class Hypothesis:
    """A row of the hypothesis table: what happens to the theorem when one line is weakened."""

    line: int
    text: str
    change: str
    finding: Literal["needed", "not needed", "undecided"]
    evidence: str
    witness: str = ""
    """If needed: the counterexample or the simulated case, as lines of plain text."""
    counterexample: Counterexample | None = None


@dataclass(frozen=True)
class FileValidation:
    path: str
    claims: tuple[ClaimValidation, ...] = ()
    seed: int = 0
    alpha: float = 0.0
    """This file's share of the run's false-alarm rate."""
    command: str = ""
    """A shell command that repeats this result."""
    calibration: Calibration | None = None
    convergence: Convergence | None = None
    hypotheses: tuple[Hypothesis, ...] = ()
    error: str = ""

    @property
    def status(self) -> Status:
        if self.error or not self.claims:
            return "error"
        return min((claim.status for claim in self.claims), key=WORST_FIRST.index)

    def to_json(self) -> dict[str, Any]:
        plain = asdict(replace(self, hypotheses=()))
        for claim, entry in zip(self.claims, plain["claims"], strict=True):
            entry["status"] = claim.status
        plain["hypotheses"] = [
            vars(row) | {"counterexample": row.counterexample and row.counterexample.to_json()}
            for row in self.hypotheses
        ]
        return {"path": self.path, "status": self.status} | plain
