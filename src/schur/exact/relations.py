"""Whether a relation holds between exact values, and if not, what shows it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from flint import fmpq, fmpq_mat

from schur import tree
from schur.exact import conditioning, linalg, moments, operations
from schur.exact import variables as rv
from schur.exact.errors import NotEvaluable
from schur.exact.variables import Value
from schur.tree import Expr, Property

Shown = tuple[Expr | str, Value]


@dataclass(frozen=True)
class Breach:
    """`reason` may name the things `shown` as {0}, {1}."""

    reason: str
    shown: tuple[Shown, ...]


LACKS: dict[Property, str] = {
    "symmetric": "is not symmetric",
    "psd": "is not positive semidefinite",
    "pd": "is not positive definite",
    "invertible": "is singular",
    "orthogonal": "is not orthogonal",
    "idempotent": "is not idempotent",
    "full_column_rank": "has dependent columns",
    "full_row_rank": "has dependent rows",
    "nonzero": "is zero",
    "positive": "is not positive",
    "nonnegative": "is negative",
}


def breach(
    relation: tree.Relation, operands: Sequence[Value], given: Sequence[Value]
) -> Breach | None:
    """None if the relation holds."""
    match relation:
        case tree.Is():
            if _has(operands[0], relation.property):
                return None
            return Breach("{0} " + LACKS[relation.property], ((relation.operand, operands[0]),))
        case tree.Compare():
            return _compare(relation, operands[0], operands[1])
        case tree.Law():
            return _law(relation, operands[0], operands[1], operands[2], given)
        case tree.Independent():
            return _independence(relation, operands[0], operands[1], given)
    raise TypeError(f"not a relation: {relation!r}")


def gap(relation: tree.Compare, left: Value, right: Value) -> Value:
    """The larger side less the smaller."""
    return rv.subtract(right, left) if "<" in relation.operator else rv.subtract(left, right)


def order_property(relation: tree.Compare) -> Property:
    return "psd" if "=" in relation.operator else "pd"


def mean_breach(error: Value, given: Sequence[Value]) -> Breach | None:
    """A moment that shows that `error` has not mean zero given the data. None shows nothing."""
    for weight, name in _powers(operations.informative(given), (0, 1, 2, 3), "the data"):
        moment = moments.mean(rv.multiply(weight, error, lambda w, m: m * w[0, 0]))
        if not rv.is_zero(moment):
            label = f"the mean of its error times {name}"
            return Breach("the conditional moment is wrong: {0} is not zero", ((label, moment),))
    return None


def _has(value: Value, wanted: Property) -> bool:
    if isinstance(value, fmpq_mat):
        return linalg.HAS[wanted](value)
    if wanted == "symmetric":
        return rv.is_zero(rv.subtract(value, rv.transpose(value)))
    held = rv.nonlinear(lambda m: linalg.scalar(int(linalg.HAS[wanted](m))), value)
    if wanted == "nonzero" and not isinstance(held, fmpq_mat):
        raise NotEvaluable("a random quantity is zero at times")
    return isinstance(held, fmpq_mat) and bool(held)


def _compare(relation: tree.Compare, left: Value, right: Value) -> Breach | None:
    sides = ((relation.left, left), (relation.right, right))
    difference = gap(relation, left, right)
    if relation.operator == "=":
        return None if rv.is_zero(difference) else Breach("the two sides differ", sides)
    wanted = order_property(relation)
    if _has(difference, wanted):
        return None
    if rv.shape(difference) == (1, 1):
        return Breach("the inequality fails", sides)
    lack = LACKS[wanted if _has(difference, "symmetric") else "symmetric"]
    return Breach(f"the difference of the sides {lack}", (*sides, ("difference", difference)))


def _law(
    law: tree.Law, x: Value, mean: Value, covariance: Value, given: Sequence[Value]
) -> Breach | None:
    try:
        actual = conditioning.posterior(x, operations.informative(given))
    except NotEvaluable:
        error = rv.subtract(x, mean)
        found = (
            mean_breach(error, given)
            or mean_breach(rv.subtract(rv.outer(error, error), covariance), given)
            or (_shape_breach(error, covariance) if law.family == "Normal" else None)
        )
        if found:
            return found
        raise
    true_mean = tree.Expectation(law.mean.shape, law.operand, law.given)
    true_covariance = tree.Covariance(law.covariance.shape, law.operand, law.operand, law.given)
    for name, truth, claimed in (
        ("mean", (true_mean, actual.mean()), (law.mean, mean)),
        ("covariance", (true_covariance, actual.covariance()), (law.covariance, covariance)),
    ):
        if not rv.is_zero(rv.subtract(truth[1], claimed[1])):
            return Breach(f"the {name} is not the one claimed", (truth, claimed))
    if law.family == "Normal" and not actual.is_gaussian():
        return Breach("the mean and the covariance are right, but the law is not Gaussian", ())
    return None


def _shape_breach(error: Value, covariance: Value) -> Breach | None:
    for i in range(rv.shape(error)[0]):
        entry, variance = rv.part(error, [i]), rv.part(covariance, [i], [i])
        gaussian = {3: linalg.scalar(0), 4: rv.times(fmpq(3), rv.multiply(variance, variance))}
        for order, expected in gaussian.items():
            moment, expected = moments.mean(operations.power(entry, order)), moments.mean(expected)
            if not rv.is_zero(rv.subtract(moment, expected)):
                label = f"central moment {order} of entry {i + 1}"
                return Breach("the law is not Gaussian", ((label, moment), ("claimed", expected)))
    return None


def _independence(
    relation: tree.Independent, x: Value, y: Value, given: Sequence[Value]
) -> Breach | None:
    data, (top, bottom) = operations.informative(given), operations.halves(x, y)
    try:
        joint = conditioning.posterior(rv.stack([x, y]), data)
    except NotEvaluable:
        if isinstance(data, fmpq_mat) and (found := _correlated_powers(x, y)):
            return found
        raise
    if joint.splits(top, bottom):
        return None
    cross = rv.part(joint.covariance(), top, bottom)
    if rv.is_zero(cross):
        return Breach("the two are uncorrelated, but not independent", ())
    shape = (relation.left.shape[0], relation.right.shape[0])
    expr = tree.Covariance(shape, relation.left, relation.right, relation.given)
    return Breach("the two are correlated", ((expr, cross),))


def _correlated_powers(x: Value, y: Value) -> Breach | None:
    lefts, rights = _powers(x, (1, 2), "the first"), _powers(y, (1, 2), "the second")
    for (f, left), (g, right) in product(lefts, rights):
        if not rv.is_zero(cross := moments.covariance(f, g)):
            label = f"the covariance of {left} and {right}"
            return Breach("the two are not independent: {0} is not zero", ((label, cross),))
    return None


def _powers(value: Value, exponents: Sequence[int], whole: str) -> Iterator[tuple[Value, str]]:
    """Powers of the entries, each with its description."""
    entries = rv.stack([value])
    for exponent in exponents:
        if exponent == 0:
            yield linalg.scalar(1), "1"
            continue
        for i in range(rv.shape(entries)[0]):
            name = ("", "the square of ", "the cube of ")[exponent - 1]
            entry = rv.part(entries, [i])
            yield operations.power(entry, exponent), f"{name}entry {i + 1} of {whole}"
