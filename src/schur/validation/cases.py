"""Chooses the instances that all three routes use: few, but covering every boundary case found.

A case's regimes are read off its exact values, so a result never claims one that it did not meet.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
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


def covering_cases(program: tree.Program, scope: Scope, settings: Settings) -> list[Case]:
    """An ordinary case, then each time the one that adds most regimes, and at a tie the largest."""
    pool = [
        Case(instance, frozenset(_regimes(program, scope, instance)))
        for instance in _candidates(program, scope, settings)
    ]
    chosen, pool = pool[:1], pool[1:]
    while pool and len(chosen) < settings.suite.cases:
        covered = frozenset().union(*(case.regimes for case in chosen))
        gains = [(len(case.regimes - covered), sum(case.instance.dims.values())) for case in pool]
        chosen.append(pool.pop(gains.index(max(gains))))
    return chosen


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


def _regimes(program: tree.Program, scope: Scope, instance: exact.Instance) -> Iterator[str]:
    if set(instance.dims.values()) == {1}:
        yield "dimension one"
    at = exact.Evaluation(program, scope.claims[-1], instance)
    for line in scope.lines:
        with suppress(SchurError):
            if isinstance(line, tree.Declare):
                yield from _value_regimes(line, instance.values[line.name])
            elif isinstance(line, tree.Random) and len(line.parts) > 1:
                yield from _shared_coordinates(line.parts, at.value(line.covariance), instance)
    for operand, given in dict.fromkeys(scope.conditioned()):
        with suppress(SchurError):
            covariance = at.law(operand, given)[1]
            if isinstance(covariance, fmpq_mat) and covariance.det() == 0:
                yield "singular posterior"
                break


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
