"""How hard a run of validation tries, and at what risk of a false alarm."""

import shlex
from dataclasses import dataclass

from schur.errors import SchurError
from schur.validation.results import ROUTES, Route

MIN_DRAWS = 4096
MAX_DRAWS = 10**10


@dataclass(frozen=True)
class Suite:
    name: str
    draws: int
    """In each trial of the simulation."""
    candidates: int
    """Instances drawn in each regime."""
    cases: int
    """The most that are kept, to cover the boundary cases among them."""
    rounds: int
    effort: int
    """The refuter's steps for a file."""


SUITES = {
    suite.name: suite
    for suite in (
        Suite("quick", draws=2**15, candidates=6, cases=8, rounds=3, effort=60_000),
        Suite("thorough", draws=10**6, candidates=24, cases=24, rounds=6, effort=600_000),
    )
}


@dataclass(frozen=True)
class Settings:
    suite: Suite = SUITES["quick"]
    draws: int | None = None
    """In place of the suite's."""
    alpha: float = 1e-6
    """The chance that a run on true claims rejects any of them is at most this."""
    seed: int = 0
    routes: tuple[Route, ...] = ROUTES
    hypotheses: bool = False
    """Whether to weaken each hypothesis in turn."""

    def __post_init__(self) -> None:
        if not MIN_DRAWS <= self.trial_draws <= MAX_DRAWS:
            raise SchurError(f"draws must be from {MIN_DRAWS} to {MAX_DRAWS:.0e}, not {self.draws}")
        if not 0 < self.alpha < 1:
            raise SchurError(f"alpha must be between 0 and 1, not {self.alpha}")
        if self.seed < 0:
            raise SchurError(f"the seed must be at least 0, not {self.seed}")
        if not self.routes or not set(self.routes) <= set(ROUTES):
            raise SchurError(f"routes must be among {', '.join(ROUTES)}, not {self.routes!r}")

    @property
    def trial_draws(self) -> int:
        return self.suite.draws if self.draws is None else self.draws

    def command(self, path: str) -> str:
        words = ["schur", "validate", f"./{path}" if path.startswith("-") else path]
        words += ["--suite", self.suite.name, "--draws", str(self.trial_draws)]
        words += ["--seed", str(self.seed), "--alpha", repr(self.alpha)]
        if set(self.routes) != set(ROUTES):
            words += [word for route in self.routes for word in ("--route", route)]
        return shlex.join(words + ["--hypotheses"] * self.hypotheses)


QUICK = Settings()
THOROUGH = Settings(SUITES["thorough"])
