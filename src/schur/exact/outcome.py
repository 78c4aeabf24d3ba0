"""One possible result of every draw, at which random matrices become plain ones."""

from __future__ import annotations

from collections.abc import Sequence
from math import prod
from random import Random

from flint import fmpq, fmpq_mat

from schur.errors import SchurError
from schur.exact import linalg, moments
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable
from schur.exact.variables import Axis, Source, Value


class Outcome:
    """Each source is about `spread` standard deviations from zero, unless the `observed` pairs
    of a random matrix and its value demand otherwise."""

    def __init__(
        self, seed: int = 0, observed: Sequence[tuple[Value, fmpq_mat]] = (), spread: int = 1
    ) -> None:
        self._seed = seed
        self._spread = spread
        self._sources: dict[Source, fmpq] = {}
        if observed:
            self._fit(rv.stack(rv.subtract(value, seen) for value, seen in observed))

    def of(self, value: Value) -> fmpq_mat:
        case = {axis: self._result(axis) for axis in rv.axes_of(value)}
        terms = [
            coefficient * prod(map(self._source, monomial), start=fmpq(1))
            for monomial, coefficient in rv.in_case(value, case).items()
        ]
        return sum(terms[1:], terms[0])

    def _source(self, source: Source) -> fmpq:
        if source == rv.KAPPA:
            raise NotEvaluable("the value is irrational")
        if source not in self._sources:
            rng = Random(f"{self._seed} {source.draw} {source.coordinate}")
            exponent = int((source.numerator.bit_length() - source.denominator.bit_length()) / 2)
            multiple = rng.choice((1, -1, 2, -2)) if self._seed else 1
            self._sources[source] = self._spread * multiple * fmpq(2) ** exponent
        return self._sources[source]

    def _result(self, axis: Axis) -> int:
        if axis.form:
            return int(sum(c * self._source(source) for source, c in axis.form.items()) > 0)
        return Random(f"{self._seed} {axis.draw}").randrange(len(axis.weights))

    def _fit(self, error: Value) -> None:
        """Moves the sources so that `error` is zero."""
        if rv.axes_of(error) or not moments.is_affine(error):
            raise NotEvaluable("only affine Gaussian quantities can be given observed values")
        loadings = {m[0]: c for m, c in rv.in_case(error, {}).items() if m}
        miss = self.of(error)
        step = linalg.solve(linalg.blocks([[*loadings.values(), miss * 0]]), miss)
        if step is None:
            raise SchurError("the model cannot give the observed values")
        for i, source in enumerate(loadings):
            self._sources[source] -= step[i, 0]
