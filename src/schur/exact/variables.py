"""Random matrices, exactly: in each of finitely many cases, a polynomial in Gaussian sources.

The form is unique, so two random matrices are equal almost surely when their difference is the
zero matrix. A value that does not depend on chance is always a plain `fmpq_mat`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from schur.exact import linalg
from schur.exact.errors import NotEvaluable

MAX_CASES = 256
MAX_TERMS = 40_000
MAX_DEGREE = 8


class Source(NamedTuple):
    """A centred Gaussian scalar, independent of all the others."""

    draw: int
    coordinate: int
    numerator: int
    denominator: int

    @property
    def variance(self) -> fmpq:
        return fmpq(self.numerator, self.denominator)


KAPPA = Source(-1, 0, 0, 1)
"""Not a source but a constant: twice the density at 0 of what a switch looks at. It is
transcendental, so polynomials in it, too, are equal only if their coefficients are."""

Monomial = tuple[Source, ...]
Polynomial = dict[Monomial, fmpq_mat]
"""Always has the constant term, under `()`; its other coefficients are nonzero."""


@dataclass(frozen=True, eq=False)
class Axis:
    """A chance event with finitely many results, independent of the other axes.

    With a `form`, a linear form in the sources, result 1 is that the form is positive. Without
    one, the event is independent of the sources too.
    """

    draw: int
    weights: tuple[fmpq, ...]
    form: Mapping[Source, fmpq] | None = None


Case = dict[Axis, int]


@dataclass(frozen=True)
class RandomMatrix:
    """`cases` has a polynomial for each combination of results of the `axes`."""

    axes: tuple[Axis, ...]
    cases: Mapping[tuple[int, ...], Polynomial]


Value = fmpq_mat | RandomMatrix


def axes_of(*values: Value) -> tuple[Axis, ...]:
    found = {axis for value in values if isinstance(value, RandomMatrix) for axis in value.axes}
    return tuple(sorted(found, key=lambda axis: axis.draw))


def cases(axes: Sequence[Axis]) -> Iterator[Case]:
    if prod(len(axis.weights) for axis in axes) > MAX_CASES:
        raise NotEvaluable("the finite laws have too many outcomes")
    for results in product(*(range(len(axis.weights)) for axis in axes)):
        yield dict(zip(axes, results, strict=True))


def chance(case: Case) -> fmpq:
    return prod((axis.weights[result] for axis, result in case.items()), start=fmpq(1))


def in_case(value: Value, case: Case) -> Polynomial:
    if isinstance(value, RandomMatrix):
        return value.cases[tuple(case[axis] for axis in value.axes)]
    return {(): value}


def polynomials(value: Value) -> Iterable[Polynomial]:
    return value.cases.values() if isinstance(value, RandomMatrix) else [{(): value}]


def shape(value: Value) -> tuple[int, int]:
    return linalg.shape(next(iter(polynomials(value)))[()])


def by_case(axes: Sequence[Axis], polynomial: Callable[[Case], Polynomial]) -> Value:
    """The value with the given polynomial in each case, in its unique form."""
    table = {
        tuple(case.values()): {m: c for m, c in polynomial(case).items() if c or not m}
        for case in cases(axes)
    }
    kept = list(axes)
    for i in reversed(range(len(axes))):
        first = {key[:i] + key[i + 1 :]: p for key, p in table.items() if key[i] == 0}
        if all(p == first[key[:i] + key[i + 1 :]] for key, p in table.items()):
            table = first
            del kept[i]
    if not kept and len(table[()]) == 1:
        return table[()][()]
    return RandomMatrix(tuple(kept), table)


def from_polynomial(polynomial: Polynomial) -> Value:
    return by_case((), lambda _: polynomial)


def collect(terms: Iterable[tuple[Monomial, fmpq_mat]]) -> Polynomial:
    total: Polynomial = {}
    for monomial, coefficient in terms:
        total[monomial] = total[monomial] + coefficient if monomial in total else coefficient
    return total


def add(first: Value, *rest: Value) -> Value:
    values = (first, *rest)
    fixed = [value for value in values if isinstance(value, fmpq_mat)]
    if len(fixed) == len(values):
        return sum(fixed[1:], fixed[0])
    return by_case(
        axes_of(*values),
        lambda case: collect(term for value in values for term in in_case(value, case).items()),
    )


def linear(function: Callable[[fmpq_mat], fmpq_mat], value: Value) -> Value:
    if isinstance(value, fmpq_mat):
        return function(value)
    return by_case(
        value.axes, lambda case: {m: function(c) for m, c in in_case(value, case).items()}
    )


def multiply(
    left: Value, right: Value, times: Callable[[fmpq_mat, fmpq_mat], fmpq_mat] = operator.mul
) -> Value:
    if isinstance(left, fmpq_mat) and isinstance(right, fmpq_mat):
        return times(left, right)

    axes = axes_of(left, right)
    room = MAX_TERMS // prod(len(axis.weights) for axis in axes)

    def expand(case: Case) -> Polynomial:
        p, q = in_case(left, case), in_case(right, case)
        if len(p) * len(q) > room or max(map(len, p)) + max(map(len, q)) > MAX_DEGREE:
            raise NotEvaluable("a product of random quantities is too large to expand")
        return collect((tuple(sorted(m + n)), times(p[m], q[n])) for m in p for n in q)

    return by_case(axes, expand)


def nonlinear(function: Callable[[fmpq_mat], fmpq_mat], value: Value) -> Value:
    """Any function of a value that takes finitely many values."""
    if isinstance(value, fmpq_mat):
        return function(value)
    if any(len(polynomial) > 1 for polynomial in polynomials(value)):
        raise NotEvaluable("a Gaussian quantity enters other than through a polynomial")
    return by_case(value.axes, lambda case: {(): function(in_case(value, case)[()])})


def blocks(grid: Sequence[Sequence[Value]]) -> Value:
    fixed = [[value for value in band if isinstance(value, fmpq_mat)] for band in grid]
    if sum(map(len, fixed)) == sum(map(len, grid)):
        return linalg.blocks(fixed)

    def assemble(case: Case) -> Polynomial:
        parts = [[in_case(value, case) for value in band] for band in grid]
        return {
            m: linalg.blocks([[p[m] if m in p else p[()] * 0 for p in band] for band in parts])
            for m in dict.fromkeys(m for band in parts for p in band for m in p)
        }

    return by_case(axes_of(*(value for band in grid for value in band)), assemble)


def subtract(left: Value, right: Value) -> Value:
    return add(left, linear(operator.neg, right))


def times(factor: fmpq, value: Value) -> Value:
    return linear(lambda m: m * factor, value)


def scale(factor: Value, value: Value) -> Value:
    return multiply(factor, value, lambda number, m: m * number[0, 0])


def transpose(value: Value) -> Value:
    return linear(fmpq_mat.transpose, value)


def outer(left: Value, right: Value) -> Value:
    return multiply(left, transpose(right))


def part(value: Value, rows: Sequence[int], columns: Sequence[int] = (0,)) -> Value:
    return linear(lambda m: linalg.submatrix(m, rows, columns), value)


def stack(values: Iterable[Value]) -> Value:
    """All their entries, in one column."""
    columns = [[linear(lambda m: linalg.column(m.entries()), value)] for value in values]
    return blocks(columns) if columns else fmpq_mat(0, 1)


def is_zero(value: Value) -> bool:
    return isinstance(value, fmpq_mat) and not value
