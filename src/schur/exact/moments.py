"""Unconditional means and covariances of random matrices of any degree."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping

from flint import fmpq, fmpq_mat

from schur.exact import variables as rv
from schur.exact.variables import KAPPA, Monomial, Source, Value


def mean(value: Value) -> Value:
    """It is rational, or under a switch a polynomial in `KAPPA`."""
    if isinstance(value, fmpq_mat):
        return value
    return rv.from_polynomial(rv.collect(_contributions(value)))


def covariance(left: Value, right: Value) -> Value:
    if rv.axes_of(left, right) or not (is_affine(left) and is_affine(right)):
        return rv.subtract(mean(rv.outer(left, right)), rv.outer(mean(left), mean(right)))
    p, q = rv.in_case(left, {}), rv.in_case(right, {})
    terms = (p[m] * m[0].variance * q[m].transpose() for m in p if m and m in q)
    return sum(terms, fmpq_mat(p[()].nrows(), q[()].nrows()))


def is_affine(value: Value) -> bool:
    return all(len(m) < 2 and KAPPA not in m for p in rv.polynomials(value) for m in p)


def _contributions(value: rv.RandomMatrix) -> Iterator[tuple[Monomial, fmpq_mat]]:
    for case in rv.cases(value.axes):
        weight = rv.chance(case)
        for monomial, coefficient in rv.in_case(value, case).items():
            constant = (KAPPA,) * monomial.count(KAPPA)
            sources = monomial[len(constant) :]
            yield constant, coefficient * (weight * _isserlis(sources, _independent))
            for axis, result in case.items():
                # The indicator of a half-space is (1 + sign) / 2, or (1 - sign) / 2.
                if axis.form:
                    signed = _signed_moment(sources, axis.form) * (1 if result else -1)
                    yield (*constant, KAPPA), coefficient * (weight * signed)


def _independent(a: Source, b: Source) -> fmpq:
    return a.variance if a == b else fmpq(0)


def _pairings(
    sources: Monomial, pair: Callable[[Source, Source], fmpq]
) -> Iterator[tuple[fmpq, Monomial]]:
    """For each partner of the first source: their covariance, and the sources that are left."""
    first, rest = sources[0], sources[1:]
    for partner in dict.fromkeys(rest):
        if weight := pair(first, partner):
            i = rest.index(partner)
            yield weight * rest.count(partner), rest[:i] + rest[i + 1 :]


def _isserlis(sources: Monomial, pair: Callable[[Source, Source], fmpq]) -> fmpq:
    """The mean of a product of centred Gaussians whose covariances are given by `pair`."""
    if not sources or len(sources) % 2:
        return fmpq(0 if sources else 1)
    return sum((w * _isserlis(rest, pair) for w, rest in _pairings(sources, pair)), fmpq(0))


def _signed_moment(sources: Monomial, form: Mapping[Source, fmpq]) -> fmpq:
    """`E[product sign(form)] / KAPPA`, by Stein's lemma: the derivative of `sign` is `2 delta`."""
    if len(sources) % 2 == 0:
        return fmpq(0)
    spread = sum((source.variance * c * c for source, c in form.items()), fmpq(0))

    def with_form(source: Source) -> fmpq:
        return source.variance * form.get(source, 0)

    def given_form(a: Source, b: Source) -> fmpq:
        return _independent(a, b) - with_form(a) * with_form(b) / spread

    jump = with_form(sources[0]) * _isserlis(sources[1:], given_form)
    pairings = _pairings(sources, _independent)
    return sum((w * _signed_moment(rest, form) for w, rest in pairings), jump)
