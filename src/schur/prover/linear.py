"""Exact sparse linear algebra: dependencies among vectors, and quadratic forms as squares."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from fractions import Fraction
from typing import Any, Generic, TypeVar

from schur.kernel.ring import Coefficient

Label = TypeVar("Label", bound=Hashable)
Vector = dict[Any, Coefficient]


def ratio(numerator: Coefficient, denominator: Coefficient) -> Coefficient:
    """Whole numbers stay `int`, which is many times faster than `Fraction`."""
    if denominator in (1, -1):
        return numerator if denominator == 1 else -numerator
    value = Fraction(numerator, denominator)
    return value.numerator if value.denominator == 1 else value


def add_multiple(vector: Vector, factor: Coefficient, other: Mapping[Any, Coefficient]) -> None:
    for key, value in other.items():
        if total := vector.get(key, 0) + factor * value:
            vector[key] = total
        else:
            vector.pop(key, None)


class Span(Generic[Label]):
    """Labelled vectors in echelon form."""

    def __init__(self) -> None:
        self._rows: list[tuple[Any, Vector, Vector]] = []

    def express(self, vector: Mapping[Any, Coefficient]) -> tuple[Vector, dict[Label, Coefficient]]:
        """The remainder, and the combination that was added to `vector` to leave it."""
        rest = dict(vector)
        combination: Vector = {}
        for pivot, row, origin in self._rows:
            if pivot in rest:
                factor = -ratio(rest[pivot], row[pivot])
                add_multiple(rest, factor, row)
                add_multiple(combination, factor, origin)
        return rest, combination

    def add(
        self, label: Label, vector: Mapping[Any, Coefficient]
    ) -> dict[Label, Coefficient] | None:
        """If the vector depends on the earlier ones: a combination that is zero, with it at 1."""
        rest, combination = self.express(vector)
        add_multiple(combination, 1, {label: 1})
        if not rest:
            return combination
        self._rows.append((next(iter(rest)), rest, combination))
        return None


def as_squares(form: list[list[Coefficient]]) -> list[tuple[Coefficient, list[Coefficient]]] | None:
    """A symmetric matrix as `sum d v v'` with each `d > 0`; None if it is not semidefinite."""
    rest, squares = [list(row) for row in form], []
    for i, row in enumerate(rest):
        if row[i] < 0 or (row[i] == 0 and any(row)):
            return None
        if row[i]:
            vector = [ratio(entry, row[i]) for entry in row]
            squares.append((row[i], vector))
            for j in range(i + 1, len(rest)):
                if factor := row[j]:
                    rest[j] = [a - factor * b for a, b in zip(rest[j], vector, strict=True)]
    return squares
