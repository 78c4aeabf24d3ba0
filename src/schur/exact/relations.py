"""Whether a relation holds between exact values, and if not, what shows it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from flint import fmpq_mat

from schur import tree
from schur.exact import conditioning, linalg, operations, probes
from schur.exact import variables as rv
from schur.exact.breach import Breach
from schur.exact.errors import NotEvaluable
from schur.exact.outcome import Outcome
from schur.exact.variables import Value
from schur.tree import Property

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
            found = _lack(operands[0], relation.property)
            shown = ((relation.operand, operands[0]),)
            return found and replace(found, reason="{0} " + found.reason, shown=shown)
        case tree.Compare():
            return _compare(relation, *operands)
        case tree.Law():
            return _law(relation, operations.informative(given), *operands)
        case tree.Independent():
            return _independence(relation, operations.informative(given), *operands)
    raise TypeError(f"not a relation: {relation!r}")


def order_property(relation: tree.Compare) -> Property:
    return "psd" if "=" in relation.operator else "pd"


def _lack(value: Value, wanted: Property) -> Breach | None:
    """A random value has a property if it has it almost surely."""
    if isinstance(value, fmpq_mat):
        held = linalg.HAS[wanted](value)
    elif wanted == "symmetric":
        held = rv.is_zero(rv.subtract(value, rv.transpose(value)))
    else:
        return _lack_at_times(value, wanted)
    return None if held else Breach(LACKS[wanted])


def _lack_at_times(value: rv.RandomMatrix, wanted: Property) -> Breach | None:
    finite = all(len(polynomial) == 1 for polynomial in rv.polynomials(value))
    if finite and all(linalg.HAS[wanted](p[()]) for p in rv.polynomials(value)):
        return None
    # One outcome of a Gaussian counts only if those near it fail too, as when it is indefinite.
    test = wanted if finite or wanted not in linalg.SEMIDEFINITE else "psd"
    if wanted in linalg.SEMIDEFINITE or (finite and wanted != "nonzero"):
        for outcome in (Outcome(seed, spread=4 ** (seed // 6)) for seed in range(30)):
            if not linalg.HAS[test](outcome.of(value)):
                return Breach(LACKS[wanted], outcome=outcome)
    raise NotEvaluable("a property of a random quantity cannot be decided")


def _compare(relation: tree.Compare, left: Value, right: Value) -> Breach | None:
    sides = ((relation.left, left), (relation.right, right))
    gap = rv.subtract(right, left) if "<" in relation.operator else rv.subtract(left, right)
    if relation.operator == "=":
        return None if rv.is_zero(gap) else Breach("the two sides differ", sides)
    found = _lack(gap, "symmetric") or _lack(gap, order_property(relation))
    if found is None:
        return None
    if rv.shape(gap) == (1, 1):
        return Breach("the inequality fails", sides, found.outcome)
    reason = f"the difference of the sides {found.reason}"
    return Breach(reason, (*sides, ("difference", gap)), found.outcome)


def _law(law: tree.Law, data: Value, x: Value, mean: Value, covariance: Value) -> Breach | None:
    normal = law.family == "Normal"
    try:
        actual = conditioning.posterior(x, data)
    except NotEvaluable:
        if found := probes.wrong_law(x, mean, covariance, data):
            return found
        if normal and (found := probes.not_gaussian(x, mean, covariance)):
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
    if normal and not actual.is_gaussian():
        return Breach("the mean and the covariance are right, but the law is not Gaussian")
    return None


def _independence(relation: tree.Independent, data: Value, x: Value, y: Value) -> Breach | None:
    try:
        joint = conditioning.posterior(rv.stack([x, y]), data)
    except NotEvaluable:
        if isinstance(data, fmpq_mat) and (found := probes.dependent(x, y)):
            return found
        raise
    top, bottom = operations.halves(x, y)
    if joint.splits(top, bottom):
        return None
    cross = rv.part(joint.covariance(), top, bottom)
    if rv.is_zero(cross):
        return Breach("the two are uncorrelated, but not independent")
    shape = (relation.left.shape[0], relation.right.shape[0])
    expr = tree.Covariance(shape, relation.left, relation.right, relation.given)
    return Breach("the two are correlated", ((expr, cross),))
