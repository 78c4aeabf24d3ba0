"""Making a counterexample small: fewest rounds, least dimensions, simplest entries."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import product

from flint import fmpq, fmpq_mat

from schur.exact import linalg, operations
from schur.exact.errors import NotEvaluable
from schur.exact.evaluation import Valuation
from schur.exact.instance import Instance
from schur.exact.model import Unknown
from schur.exact.sampling import PLAIN, VARIED
from schur.exact.trials import GENERIC, TINY, Failure, Trials

STEPS = 40_000
REDRAWS = (PLAIN, *(TINY, GENERIC, VARIED) * 4)


def shrink(trials: Trials, failure: Failure) -> Failure:
    """A failure that is no larger, and no less convincing."""
    shrinker = _Shrinker(trials, failure)
    with suppress(NotEvaluable):
        shrinker.run()
    return shrinker.best


class _Shrinker:
    def __init__(self, trials: Trials, best: Failure) -> None:
        self.trials = trials
        self.best = best
        trials.meter.limit = trials.meter.steps + STEPS

    @property
    def instance(self) -> Instance:
        return self.best.at.instance

    def run(self) -> None:
        """It ends when nothing smaller is found, or when the meter breaks it off."""
        while any(self._resize(smaller) for smaller in _smaller(self.instance)):
            pass
        self._simplify()
        # Entries that an equation ties together do not move one by one, so draw again.
        if any(linalg.height(m) > 2 for m in self.instance.values.values()):
            for palette in REDRAWS * 3:
                self._keep(self.trials.run(self.instance.dims, self.instance.rounds, palette))
            self._simplify()

    def _keep(self, found: Failure | None) -> bool:
        if found and found.rank <= self.best.rank and _size(found) < _size(self.best):
            self.best = found
            return True
        return False

    def _resize(self, smaller: Instance) -> bool:
        """Tries two corners of the present values at the smaller size, then fresh draws."""
        trials, model = self.trials, self.trials.model(smaller.rounds)
        for last in (False, True):
            values = {
                label: _corner(smaller.values.get(label), unknown, smaller.dims, last)
                for label, unknown in model.unknowns.items()
            }
            cut = replace(smaller, values=values, switch=None)
            if self._keep(trials.judge(Valuation(model, cut, trials.meter))):
                return True
        return any(self._keep(trials.run(smaller.dims, smaller.rounds, p)) for p in REDRAWS)

    def _simplify(self) -> None:
        while sum(self._simplify_one(label) for label in self.instance.values):
            pass

    def _simplify_one(self, label: str) -> bool:
        return any(
            self._keep(self.trials.judge(self.best.at.changed({label: value})))
            for value in _simpler(self.instance.values[label])
        )


def _smaller(instance: Instance) -> Iterator[Instance]:
    for i, count in enumerate(instance.rounds):
        for fewer in sorted({0, count // 2, count - 1} - {count, -1}):
            yield replace(instance, rounds=(*instance.rounds[:i], fewer, *instance.rounds[i + 1 :]))
    for dim, size in instance.dims.items():
        for less in sorted({1, size // 2, size - 1} - {size, 0}):
            yield replace(instance, dims={**instance.dims, dim: less})
    if sum(size > 1 for size in instance.dims.values()) > 1:
        yield replace(instance, dims={dim: size - 1 or 1 for dim, size in instance.dims.items()})


def _corner(m: fmpq_mat | None, unknown: Unknown, dims: Mapping[str, int], last: bool) -> fmpq_mat:
    """The first rows and columns, or the last. A choice may have none that fit its new round."""
    rows, columns = operations.sized(unknown.statement.shape, dims)
    if m is None or rows > m.nrows() or columns > m.ncols():
        return linalg.identity(rows, columns)
    top, left = (m.nrows() - rows, m.ncols() - columns) if last else (0, 0)
    return linalg.submatrix(m, range(top, top + rows), range(left, left + columns))


def _simpler(m: fmpq_mat) -> Iterator[fmpq_mat]:
    limit = _weight(m)
    return (other for other in _neighbours(m) if _weight(other) < limit)


def _neighbours(m: fmpq_mat) -> Iterator[fmpq_mat]:
    rows, columns = linalg.shape(m)
    yield from (m * 0, linalg.identity(rows, columns), -m)
    if m:
        magnitudes = sorted(abs(entry) for entry in m.entries() if entry)
        yield from (m / magnitudes[0], m / magnitudes[-1])
        yield fmpq_mat(rows, columns, [_halved(entry) for entry in m.entries()])
    symmetric = linalg.is_symmetric(m)
    for i, j in product(range(rows), range(columns)):
        entry = m[i, j]
        for simple in (0, 1, -1, 2, fmpq(1, 2), -entry, entry.floor(), _halved(entry)):
            if _entry_weight(fmpq(simple)) < _entry_weight(entry):
                other = fmpq_mat(m)
                other[i, j] = simple
                if symmetric and i < j:
                    mirrored = fmpq_mat(other)
                    mirrored[j, i] = simple
                    yield mirrored
                yield other


def _halved(entry: fmpq) -> int:
    return int(entry / 2)


def _entry_weight(entry: fmpq) -> int:
    return int(2 * abs(entry.p) + 3 * (entry.q - 1)) + (entry < 0)


def _weight(m: fmpq_mat) -> int:
    return sum(map(_entry_weight, m.entries()))


def _size(failure: Failure) -> tuple[int, ...]:
    instance = failure.at.instance
    entries = sum(map(_weight, instance.values.values()))
    return failure.rank, sum(instance.rounds), sum(instance.dims.values()), entries
