"""Work is counted in steps, not seconds, so that a search ends alike on every machine."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf

from flint import fmpq_mat

from schur.exact.errors import NotEvaluable
from schur.exact.variables import Value


@dataclass
class Meter:
    """A step is about one operation on small matrices. Past `limit`, work is broken off."""

    limit: float = inf
    steps: int = 0

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > self.limit:
            raise NotEvaluable("the budget is spent")


def matrix_cost(rows: int, columns: int) -> int:
    return 1 + rows * columns * (rows + columns + 48) // 768


def cost(value: Value) -> int:
    if isinstance(value, fmpq_mat):
        return matrix_cost(value.nrows(), value.ncols())
    return sum(3 + len(p) * cost(p[()]) for p in value.cases.values())
