"""The conditional law of an affine column given another, from their joint law alone.

In each case the two are jointly Gaussian, perhaps singular, so the answer is a finite mixture of
Gaussians. Its weights are rational when, for any two cases, the laws of the data are the same or
live on different subspaces. Otherwise they are ratios of densities, and we give no answer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from flint import fmpq, fmpq_mat

from schur.exact import linalg, moments
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable
from schur.exact.variables import Axis, Case, Polynomial, Source, Value


@dataclass(frozen=True)
class Component:
    """One Gaussian of a mixture. Its mean is affine in the data."""

    weight: fmpq
    mean: Value
    covariance: fmpq_mat


Mixture = list[Component]
"""Its components are distinct, and finite Gaussian mixtures are identifiable: so it is unique."""


@dataclass(frozen=True)
class Posterior:
    """A mixture for each case of the data."""

    axes: tuple[Axis, ...]
    mixtures: dict[tuple[int, ...], Mixture]

    def mean(self) -> Value:
        return self._by_case(_mean)

    def covariance(self) -> Value:
        return self._by_case(_covariance)

    def is_gaussian(self) -> bool:
        return all(len(mixture) == 1 for mixture in self.mixtures.values())

    def splits(self, top: range, bottom: range) -> bool:
        """Whether those two sets of rows are independent, whatever the data."""
        return all(_is_product(mixture, top, bottom) for mixture in self.mixtures.values())

    def _by_case(self, moment: Callable[[Mixture], Value]) -> Value:
        return rv.by_case(
            self.axes, lambda case: rv.in_case(moment(self.mixtures[tuple(case.values())]), {})
        )


class _Regression:
    """Of `x` on `y` in one case: `x = intercept + gain y + residual`, the residual independent."""

    def __init__(self, weight: fmpq, x: Polynomial, y: Polynomial) -> None:
        sources = [m[0] for m in x | y if m]
        variances = linalg.diagonal([s.variance for s in sources], len(sources), len(sources))
        of_x, of_y = _loadings(x, sources), _loadings(y, sources)
        cross = of_y.transpose() * variances * of_x
        self.weight = weight
        self.data_mean = y[()]
        self.data_covariance = of_y.transpose() * variances * of_y
        coefficients = linalg.solve(self.data_covariance, cross)
        assert coefficients is not None, "a cross-covariance lies in the range of the covariance"
        self.gain = coefficients.transpose()
        self.intercept = x[()] - self.gain * y[()]
        self.residual = of_x.transpose() * variances * of_x - self.gain * cross

    def support(self) -> str:
        """A key that two cases share exactly when their data live on the same affine subspace."""
        spanning = linalg.blocks(
            [
                [linalg.scalar(1), self.data_mean.transpose()],
                [self.data_mean * 0, self.data_covariance],
            ]
        )
        return str(spanning.rref()[0].entries())


def posterior(x: Value, y: Value) -> Posterior:
    if not (moments.is_affine(x) and moments.is_affine(y)):
        raise NotEvaluable("only affine quantities can be conditioned exactly")
    axes = rv.axes_of(x, y)
    seen = [axis for axis in axes if axis.form and _is_seen(axis, x, y)]
    data_axes = tuple(axis for axis in axes if axis in seen or axis in rv.axes_of(y))
    groups: dict[object, list[_Regression]] = {}
    group_of: dict[tuple[int, ...], list[_Regression]] = {}
    for case in rv.cases(axes):
        regression = _Regression(rv.chance(case), rv.in_case(x, case), rv.in_case(y, case))
        key = (regression.support() if data_axes else "", *(case[axis] for axis in seen))
        group = group_of[tuple(case[axis] for axis in data_axes)] = groups.setdefault(key, [])
        group.append(regression)
        if (regression.data_mean, regression.data_covariance) != (
            group[0].data_mean,
            group[0].data_covariance,
        ):
            raise NotEvaluable("the conditional law is a mixture with irrational weights")

    def mixture(case: Case) -> Mixture:
        data, group = rv.from_polynomial(rv.in_case(y, case)), group_of[tuple(case.values())]
        total = sum(r.weight for r in group)
        return _merged(
            [
                Component(
                    r.weight / total, rv.add(r.intercept, rv.multiply(r.gain, data)), r.residual
                )
                for r in group
            ]
        )

    return Posterior(data_axes, {tuple(c.values()): mixture(c) for c in rv.cases(data_axes)})


def _loadings(polynomial: Polynomial, sources: list[Source]) -> fmpq_mat:
    """A row for each source."""
    zero = polynomial[()] * 0
    entries = [entry for s in sources for entry in polynomial.get((s,), zero).entries()]
    return fmpq_mat(len(sources), zero.nrows(), entries)


def _is_seen(switch: Axis, x: Value, y: Value) -> bool:
    """True if what the switch looks at is an entry of `y`; False if it is a coin apart from both.

    Anything else truncates a Gaussian.
    """
    assert switch.form
    terms: Polynomial = {(source,): linalg.scalar(c) for source, c in switch.form.items()}
    form = rv.from_polynomial(terms | {(): linalg.scalar(0)})
    entries = (rv.part(y, [i]) for i in range(rv.shape(y)[0]))
    if any(isinstance(rv.subtract(entry, form), fmpq_mat) for entry in entries):
        return True
    for polynomial in (*rv.polynomials(x), *rv.polynomials(y)):
        if not rv.is_zero(moments.covariance(rv.from_polynomial(polynomial), form)):
            raise NotEvaluable("the conditional law is a truncated Gaussian")
    return False


def _merged(components: Mixture) -> Mixture:
    distinct: Mixture = []
    for new in components:
        for i, old in enumerate(distinct):
            if _same_law(old, new):
                distinct[i] = Component(old.weight + new.weight, old.mean, old.covariance)
                break
        else:
            distinct.append(new)
    return distinct


def _same_law(a: Component, b: Component) -> bool:
    return a.covariance == b.covariance and rv.in_case(a.mean, {}) == rv.in_case(b.mean, {})


def _mean(mixture: Mixture) -> Value:
    return rv.add(*(rv.times(c.weight, c.mean) for c in mixture))


def _covariance(mixture: Mixture) -> Value:
    if len(mixture) == 1:
        return mixture[0].covariance
    centre = _mean(mixture)
    offsets = [rv.subtract(c.mean, centre) for c in mixture]
    return rv.add(
        *(
            rv.times(c.weight, rv.add(c.covariance, rv.outer(offset, offset)))
            for c, offset in zip(mixture, offsets, strict=True)
        )
    )


def _is_product(mixture: Mixture, top: range, bottom: range) -> bool:
    if any(linalg.submatrix(c.covariance, top, bottom) for c in mixture):
        return False

    def marginal_weights(rows: range) -> list[fmpq]:
        parts = [
            Component(c.weight, rv.part(c.mean, rows), linalg.submatrix(c.covariance, rows, rows))
            for c in mixture
        ]
        marginal = _merged(parts)
        return [next(c.weight for c in marginal if _same_law(c, part)) for part in parts]

    # The joint weights sum to 1, so if each is a product then no pair of components is absent.
    pairs = zip(mixture, marginal_weights(top), marginal_weights(bottom), strict=True)
    return all(c.weight == upper * lower for c, upper, lower in pairs)
