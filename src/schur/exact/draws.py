"""Where chance enters: Gaussian draws, finite laws with given moments, and a reactive choice."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product
from math import isqrt, prod

from flint import fmpq, fmpq_mat

from schur.exact import linalg, moments
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.variables import Axis, Case, Polynomial, Source, Value

Atoms = list[tuple[fmpq, list[fmpq]]]
"""A finite law of uncorrelated, centred coordinates: each probability, with the coordinates."""


def gaussian(draw: int, covariance: Value) -> Value:
    """A centred Gaussian column, on sources of its own."""

    def polynomial(case: Case) -> Polynomial:
        fixed, *varying = rv.in_case(covariance, case).values()
        if varying:
            raise NotEvaluable("the covariance of a draw depends on a Gaussian quantity")
        sources: Polynomial = {
            (Source(draw, i, int(variance.p), int(variance.q)),): loading
            for i, (variance, loading) in enumerate(_terms(fixed))
        }
        return {(): fmpq_mat(fixed.nrows(), 1), **sources}

    return rv.by_case(rv.axes_of(covariance), polynomial)


def finite(draw: int, covariance: Value, law: str) -> Value:
    """A centred column with that covariance, which takes finitely many values."""
    if not isinstance(covariance, fmpq_mat):
        raise NotEvaluable("the covariance of a finite law is random")
    terms, zero = _terms(covariance), fmpq_mat(covariance.nrows(), 1)
    if not terms:
        return zero
    atoms = FINITE_LAWS[law]([variance for variance, _ in terms])
    axis = Axis(draw, tuple(probability for probability, _ in atoms))

    def point(case: Case) -> Polynomial:
        coordinates = zip(terms, atoms[case[axis]][1], strict=True)
        return {(): sum((loading * c for (_, loading), c in coordinates), zero)}

    return rv.by_case([axis], point)


def switch(draw: int, watched: Value, usual: fmpq_mat, other: fmpq_mat) -> Value:
    """`other` if the first entry of `watched` is above its mean, and otherwise `usual`."""
    entry = rv.part(watched, [0])
    if isinstance(entry, fmpq_mat) or entry.axes or not moments.is_affine(entry):
        raise NotEvaluable("a choice can react only to a Gaussian quantity")
    form = {m[0]: c[0, 0] for m, c in rv.in_case(entry, {}).items() if m}
    axis = Axis(draw, (fmpq(1, 2), fmpq(1, 2)), form)
    return rv.by_case([axis], lambda case: {(): other if case[axis] else usual})


def _terms(covariance: fmpq_mat) -> list[tuple[fmpq, fmpq_mat]]:
    terms = linalg.rank_one_terms(covariance)
    if terms is None:
        raise Undefined("a covariance is not positive semidefinite")
    return terms


def _reach(square: fmpq) -> fmpq:
    """A whole number whose square is larger."""
    return fmpq(isqrt(int(square.floor())) + 1)


def _two_points(variance: fmpq, high: fmpq) -> list[tuple[fmpq, fmpq]]:
    upper = variance / (high * high + variance)
    return [(upper, high), (1 - upper, -variance / high)]


def _independent(laws: list[list[tuple[fmpq, fmpq]]]) -> Atoms:
    if prod(map(len, laws)) > rv.MAX_CASES:
        raise NotEvaluable("the finite laws have too many outcomes")
    return [
        (prod((p for p, _ in points), start=fmpq(1)), [value for _, value in points])
        for points in product(*laws)
    ]


def _skewed(variances: list[fmpq]) -> Atoms:
    """Independent coordinates with two values each, of unequal chance."""
    return _independent([_two_points(v, _reach(v)) for v in variances])


def _spiked(variances: list[fmpq]) -> Atoms:
    """Independent, symmetric coordinates that are often zero."""

    def three_points(variance: fmpq) -> list[tuple[fmpq, fmpq]]:
        reach = _reach(variance)
        moved = variance / (reach * reach)
        return [(moved / 2, reach), (moved / 2, -reach), (1 - moved, fmpq(0))]

    return _independent([three_points(v) for v in variances])


def _crossed(variances: list[fmpq]) -> Atoms:
    """Dependent coordinates: exactly one of them is not zero."""
    count = len(variances)
    return [
        (probability / count, [value if j == i else fmpq(0) for j in range(count)])
        for i, variance in enumerate(variances)
        for probability, value in _two_points(variance * count, fmpq(1))
    ]


def _nested(variances: list[fmpq]) -> Atoms:
    """Each coordinate moves only if those before it are low, so the later foretell the earlier."""
    atoms: Atoms = []
    lows: list[fmpq] = []
    reached = fmpq(1)
    for i, variance in enumerate(variances):
        (stop, high), (go_on, low) = _two_points(variance / reached, fmpq(1))
        atoms.append((reached * stop, [*lows, high] + [fmpq(0)] * (len(variances) - i - 1)))
        reached, lows = reached * go_on, [*lows, low]
    return [*atoms, (reached, lows)]


def _nested_backwards(variances: list[fmpq]) -> Atoms:
    return [(probability, point[::-1]) for probability, point in _nested(variances[::-1])]


FINITE_LAWS: dict[str, Callable[[list[fmpq]], Atoms]] = {
    "skewed": _skewed,
    "spiked": _spiked,
    "crossed": _crossed,
    "nested": _nested,
    "nested backwards": _nested_backwards,
}
