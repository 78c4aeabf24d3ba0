"""Seeded instances that satisfy the hypotheses above a claim."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import count
from math import inf
from random import Random

from flint import fmpq

from schur import tree
from schur.errors import SchurError
from schur.exact import operations
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.evaluation import Valuation
from schur.exact.instance import Instance
from schur.exact.matrices import FORMS, Drawer, Palette
from schur.exact.meter import Meter, matrix_cost
from schur.exact.model import Model
from schur.exact.repair import Repairer
from schur.tree import Claim, Program

_ORDINARY = Palette((-3, -2, -1, 1, 2, 3), ("ordinary",))
PALETTES = {
    "ordinary": _ORDINARY,
    "singular": replace(_ORDINARY, semidefinite_forms=("low rank",)),
    "rank-deficient": replace(_ORDINARY, forms=("low rank",), semidefinite_forms=("ordinary",)),
    "zero": replace(_ORDINARY, forms=("zero", "ordinary", "ordinary")),
    "repeated": replace(_ORDINARY, forms=("repeated",)),
    "dimension-one": _ORDINARY,
    "extreme-scale": replace(_ORDINARY, scales=[fmpq(2) ** k for k in (-40, -20, 0, 20, 40)]),
}
REGIMES = tuple(PALETTES)
PLAIN = Palette((1,), ("identity",))
VARIED = Palette((-1, 0, 1, 1, 2), ("generic", "generic", *FORMS))
WITNESS_STEPS = 60_000
INSTANCE_ATTEMPTS = 60


class Sampler:
    """Draws for one claim. Its models are built once for each count of rounds."""

    def __init__(self, program: Program, claim: Claim | None, seed: int, goals: bool) -> None:
        self.program, self.claim, self.goals = program, claim, goals
        self.rng = Random(seed)
        self.meter = Meter()
        self.base = Model(program, claim, (), goals)
        self.loops = len(self.base.rounds)
        self._models = {(0,) * self.loops: self.base}

    def model(self, rounds: tuple[int, ...]) -> Model:
        if rounds not in self._models:
            self._models[rounds] = Model(self.program, self.claim, rounds, self.goals)
            self.meter.steps += 2 * len(self._models[rounds].terms)
        return self._models[rounds]

    def dims(self, low: int, high: int, given: Mapping[str, int] | None = None) -> dict[str, int]:
        """Dimensions at which the declared ranks are possible: in that range, if it has any."""
        ranked = [
            (c.relation.operand.shape, c.relation.property == "full_column_rank")
            for c in self.base.conditions
            if c.role in ("declared", "assumed")
            and isinstance(c.relation, tree.Is)
            and c.relation.property in ("full_column_rank", "full_row_rank")
        ]
        dims = {dim: self.rng.randint(low, high) for dim in self.base.dims} | dict(given or {})
        for _ in range(3):
            for shape, tall in ranked:
                long, short = shape if tall else shape[::-1]
                free = [dim for dim in long.dims if dim not in (given or ())]
                if (lack := short.value(dims) - long.value(dims)) > 0 and free:
                    dims[self.rng.choice(free)] += lack
        return dims

    def reach(self, model: Model) -> int | None:
        """How many of its conditions the next draw is to heed. None is all."""
        return None

    def sample(
        self, dims: Mapping[str, int], rounds: tuple[int, ...], palette: Palette
    ) -> tuple[Valuation, Repairer]:
        """One draw, repaired as far as may be: ask the repairer whether it `met` the hypotheses."""
        self.meter.spend(10)
        model, drawer = self.model(rounds), Drawer(self.rng, palette)
        repairer = Repairer(model, drawer, self.reach(model))
        values = {}
        for label, unknown in model.unknowns.items():
            rows, columns = operations.sized(unknown.statement.shape, dims)
            self.meter.spend(3 * matrix_cost(rows, columns))
            values[label] = drawer.draw(rows, columns, repairer.properties[label])
        instance = Instance({dim: dims[dim] for dim in model.dims}, values, rounds)
        at = repairer.reshape(Valuation(model, instance, self.meter))
        return repairer.satisfy(at), repairer

    def attempt(
        self, dims: Mapping[str, int], rounds: tuple[int, ...], palette: Palette
    ) -> Instance | None:
        """An instance on which every hypothesis is defined and holds."""
        try:
            at, repairer = self.sample(dims, rounds, palette)
            return None if any(map(at.breach, repairer.hypotheses)) else at.instance
        except (Undefined, NotEvaluable):
            return None


def instances(
    program: Program,
    claim: Claim | None = None,
    regime: str = "ordinary",
    *,
    dims: Mapping[str, int] | None = None,
    rounds: int | None = None,
    max_dim: int = 4,
    seed: int = 0,
    steps: float = inf,
) -> Iterator[Instance]:
    """Instances of a regime, as far as the hypotheses allow it. It ends when no more are found.

    Dimensions that `dims` leaves out are drawn up to `max_dim`, and rounds up to three.
    It also ends after `steps` steps.
    """
    if regime not in PALETTES:
        raise SchurError(f"unknown regime {regime!r}: choose from {', '.join(REGIMES)}")
    sampler = Sampler(program, claim, seed, goals=False)
    sampler.meter.limit = steps
    high = 1 if regime == "dimension-one" else max_dim
    low = 1 if regime in ("ordinary", "zero", "extreme-scale") else min(2, high)
    failures = 0
    while failures < INSTANCE_ATTEMPTS:
        counts = tuple(
            sampler.rng.randint(0, 3) if rounds is None else rounds for _ in range(sampler.loops)
        )
        palette = PALETTES[regime] if failures < INSTANCE_ATTEMPTS // 2 else VARIED
        found = sampler.attempt(sampler.dims(low, high, dims), counts, palette)
        failures = 0 if found else failures + 1
        if found:
            yield found


def witness(program: Program, claim: Claim) -> Instance | None:
    """An instance that satisfies the hypotheses of the claim, and so shows them consistent."""
    sampler = Sampler(program, claim, seed=0, goals=False)
    sampler.meter.limit = 5 * WITNESS_STEPS
    rounds = (0,) * sampler.loops
    for trial in count():
        if sampler.meter.steps > WITNESS_STEPS:
            break
        dims = sampler.dims(1, min(1 + trial // 2, 3 + trial // 30))
        if found := sampler.attempt(dims, rounds, VARIED if trial else PLAIN):
            return found
    return None
