"""Chooses the instances that all three routes use: few, but covering every boundary case found.

A case's regimes are read off its exact values, so a result never claims one that it did not meet.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from flint import fmpq_mat

from schur import exact, tree
from schur.errors import SchurError
from schur.montecarlo import Setup
from schur.montecarlo.tape import to_float
from schur.validation.scopes import Scope
from schur.validation.settings import Settings

EXTREME = 2**16
SINGULAR_POSTERIOR = "singular posterior"


@dataclass(frozen=True)
class Case:
    instance: exact.Instance
    regimes: frozenset[str]

    def setup(self) -> Setup:
        values = {
            name: np.array([[to_float(x) for x in row] for row in exact.fractions(value)])
            for name, value in self.instance.values.items()
            if "@" not in name
        }
        return Setup(dict(self.instance.dims), values)


class _Candidate:
    """An instance. Until it is `conditioned`, it is given the benefit of a singular posterior."""

    def __init__(self, program: tree.Program, scope: Scope, instance: exact.Instance) -> None:
        self.instance, self._program, self._scope = instance, program, scope
        self.regimes = {SINGULAR_POSTERIOR, *self._plain_regimes()}
        self.conditioned = False

    def promise(self, covered: frozenset[str]) -> tuple[int, int]:
        return len(self.regimes - covered), sum(self.instance.dims.values())

    def condition(self) -> None:
        self.conditioned = True
        for operand, given in self._scope.conditioned:
            with suppress(SchurError):
                covariance = self._at.law(operand, given)[1]
                if isinstance(covariance, fmpq_mat) and covariance.det() == 0:
                    return
        self.regimes.remove(SINGULAR_POSTERIOR)

    @cached_property
    def _at(self) -> exact.Evaluation:
        return exact.Evaluation(self._program, self._scope.claims[-1], self.instance)

    def _plain_regimes(self) -> Iterator[str]:
        if set(self.instance.dims.values()) == {1}:
            yield "dimension one"
        for line in self._scope.lines:
            with suppress(SchurError):
                if isinstance(line, tree.Declare):
                    yield from _value_regimes(line, self.instance.values[line.name])
                elif isinstance(line, tree.Random) and len(line.parts) > 1:
                    covariance = self._at.value(line.covariance)
                    yield from _shared_coordinates(line.parts, covariance, self.instance)


def covering_cases(program: tree.Program, scope: Scope, settings: Settings) -> list[Case]:
    """An ordinary case, then each time the one that adds most regimes, and at a tie the largest."""
    pool = [_Candidate(program, scope, each) for each in _candidates(program, scope, settings)]
    chosen, pool = pool[:1], pool[1:]
    for ordinary in chosen:
        ordinary.condition()
    while pool and len(chosen) < settings.suite.cases:
        covered = frozenset().union(*(each.regimes for each in chosen))
        # Conditioning is dear, so it is done only for a candidate that might be the best.
        while not (best := max(pool, key=lambda each: each.promise(covered))).conditioned:
            best.condition()
        pool.remove(best)
        chosen.append(best)
    return [Case(each.instance, frozenset(each.regimes)) for each in chosen]


def _candidates(program: tree.Program, scope: Scope, settings: Settings) -> list[exact.Instance]:
    claim, seed = scope.claims[-1], settings.seed
    names = [name for line in scope.lines if isinstance(line, tree.Dims) for name in line.names]
    unequal = {name: 3 - place % 2 for place, name in enumerate(names)}
    found = list(islice(exact.instances(program, claim, dims=unequal, rounds=2, seed=seed), 1))
    for regime in exact.REGIMES:
        drawn = exact.instances(program, claim, regime, seed=seed)
        for instance in islice(drawn, settings.suite.candidates):
            if instance not in found:
                found.append(instance)
        if not found:  # An ordinary draw falls back on every other kind before it gives up.
            break
    return found


def _value_regimes(line: tree.Declare, value: fmpq_mat) -> Iterator[str]:
    rank, rows = value.rank(), value.tolist()
    if any(entry and not 1 < abs(entry) * EXTREME < EXTREME**2 for entry in value.entries()):
        yield "extreme scale"
    if rank == 0:
        if line.shape[1] != tree.ONE or line.shape == tree.SCALAR:
            yield f"{line.name} zero"
    elif rank < min(value.nrows(), value.ncols()):
        yield f"{line.name} {'singular' if line.shape[0] == line.shape[1] else 'rank-deficient'}"
    if len(rows) > 1 and {"symmetric", "psd", "pd"} & set(line.properties):
        if all(value.entries()):
            yield f"{line.name} dense"
        if any(any(row) and row == other for row, other in combinations(rows, 2)):
            yield f"{line.name} with repeated sites"


def _shared_coordinates(
    parts: Sequence[tree.Name], covariance: object, instance: exact.Instance
) -> Iterator[str]:
    if isinstance(covariance, fmpq_mat):
        owners = [part.name for part in parts for _ in range(part.shape[0].value(instance.dims))]
        rows = zip(owners, covariance.tolist(), strict=True)
        for (first, row), (second, other) in combinations(rows, 2):
            if first != second and any(row) and row == other:
                yield f"{second} shares a site with {first}"


def describe(setup: Setup) -> str:
    """The instance, as lines of text."""
    dims = ", ".join(f"{name} = {size}" for name, size in setup.dims.items())
    values = [
        f"{name} = [{'; '.join(', '.join(f'{x:.15g}' for x in row) for row in value)}]"
        for name, value in setup.values.items()
    ]
    return "\n".join(filter(None, [dims, *values]))
