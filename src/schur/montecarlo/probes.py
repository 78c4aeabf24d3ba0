"""Chooses the test of a relation: one with an exact null law, wherever its form allows."""

from dataclasses import dataclass

import numpy as np

from schur import tree
from schur.montecarlo import algebra, arrays, orthogonal
from schur.montecarlo.algebra import column, stack, standardise
from schur.montecarlo.evidence import Evidence, Probe, settled
from schur.montecarlo.jackknife import jackknife_probe
from schur.montecarlo.measurability import is_determined
from schur.montecarlo.model import Model
from schur.montecarlo.relations import Condition
from schur.montecarlo.tape import PILOT_DRAWS, Node, Untestable, recorded_once
from schur.montecarlo.whitened import law_probe

NOT_DETERMINED = "the claimed moment is not a function of what is given"
WRONG_MEAN = "the error of the claimed mean is biased, or can be predicted from what is given"


@dataclass(frozen=True)
class Moments:
    """A claim that `operand | given` has this mean, this covariance or both, written out."""

    operand: Node
    given: tree.Given
    mean: Node | None = None
    covariance: Node | None = None
    gaussian: bool = False


def stated_moments(model: Model, relation: tree.Relation) -> Moments | None:
    """Reads `x | y ~ ...`, `E[x | y] = m` and `Cov[x | y] = S`, if no other moment occurs."""
    if isinstance(relation, tree.Law):
        x, mean, covariance = map(
            model.value, (relation.operand, relation.mean, relation.covariance)
        )
        found = Moments(x, relation.given, mean, covariance, relation.family == "Normal")
    elif equation := _moment_equation(relation):
        moment, claimed = equation[0], model.value(equation[1])
        if isinstance(moment, tree.Expectation):
            found = Moments(model.value(moment.operand), moment.given, mean=claimed)
        elif moment.left == moment.right:
            found = Moments(model.value(moment.left), moment.given, covariance=claimed)
        else:
            return None
    else:
        return None
    nodes = (found.operand, found.mean, found.covariance, *model.known(found.given))
    return None if any(node and node.estimated for node in nodes) else found


def _moment_equation(
    relation: tree.Relation,
) -> tuple[tree.Expectation | tree.Covariance, tree.Expr] | None:
    if isinstance(relation, tree.Compare) and relation.operator == "=":
        for moment, other in (relation.left, relation.right), (relation.right, relation.left):
            if isinstance(moment, tree.Expectation | tree.Covariance):
                return moment, other
    return None


def probe(model: Model, relation: tree.Relation) -> Probe:
    givens = [node for node in tree.walk(relation) if isinstance(node, tree.Given)]
    if model.kept.degree and not all(given.history for given in givens):
        raise Untestable("an `assume` line selects histories, and the claim is given less than one")
    if isinstance(relation, tree.Independent):
        return _independence(model, relation)
    equation = _moment_equation(relation)
    if equation and isinstance(equation[0], tree.Covariance) and equation[0].given == tree.Given():
        left, right, claimed = map(model.value, (equation[0].left, equation[0].right, equation[1]))
        if max(left.degree, right.degree) > 1 and claimed.constant:
            return orthogonal.covariance_probe(left, right, claimed)
    if moments := stated_moments(model, relation):
        return _stated(model, moments)
    if isinstance(relation, tree.Law):
        return _estimated_law(model, relation)
    condition = model.condition(relation)
    if condition.matrix.constant:
        raise Untestable("nothing in it is random")
    return _estimated(condition) if condition.matrix.estimated else _pathwise(model, condition)


def _on_pilot(holds: bool, fault: str = "") -> Probe:
    chance = 3 / PILOT_DRAWS
    sensitivity = f"a failure beyond rounding on {100 * chance:.1g}% of draws"
    return settled(Evidence(float(holds), fault, PILOT_DRAWS, chance, sensitivity))


def _pathwise(model: Model, condition: Condition) -> Probe:
    margin = condition.margin(condition.matrix.value)
    if model.ever(margin < -1):
        return _on_pilot(False, "it fails on some draws")
    if condition.strict and model.ever(margin <= 1):
        raise Untestable("it is strict, and within rounding of its boundary")
    return _on_pilot(True)


def _stated(model: Model, claim: Moments) -> Probe:
    operand, covariance = claim.operand, claim.covariance
    if not all(is_determined(model, m, claim.given) for m in (claim.mean, covariance) if m):
        return _on_pilot(False, NOT_DETERMINED)
    if covariance and model.ever(Condition(covariance, "psd").margin(covariance.value) < -1):
        return _on_pilot(False, "the claimed covariance is not semidefinite")
    if claim.gaussian:
        assert claim.mean and covariance
        # Regressing the observations on later choices would blur them, and cost power.
        choices, data = (part and standardise(part) for part in model.known_apart(claim.given))
        return law_probe(operand - claim.mean, covariance, data, choices)
    known = model.known_column(claim.given)
    linear = model.is_linear_gaussian(operand, known)
    data = known and standardise(known, complete=linear and claim.mean is None)
    if claim.mean is None:
        return _stated_covariance(model, claim, data, linear)
    residual = operand - claim.mean
    if covariance is None:
        return _centred(column(residual), data, WRONG_MEAN, linear and residual.degree <= 1)
    both = stack([residual, column(residual @ residual.T - covariance)])
    return _centred(both, data, "the claimed mean or covariance is wrong", symmetric=False)


def _stated_covariance(model: Model, claim: Moments, data: Node | None, linear: bool) -> Probe:
    operand, covariance = claim.operand, claim.covariance
    assert covariance
    residual = operand - algebra.pilot_regression(operand, data)
    if linear:
        return law_probe(residual, covariance, data, fit_mean=True)
    if algebra.is_zero(covariance):
        fault = "it is not a function of what is given"
        return _on_pilot(is_determined(model, operand, claim.given), fault)
    if data is None:
        return orthogonal.covariance_probe(operand, operand, covariance)
    # The conditional mean is unknown here, but no predictor has a smaller error.
    variances = covariance.map(arrays.diagonal, "linear")
    return orthogonal.excess_probe(residual * residual - variances, data)


@recorded_once
def _centred(residual: Node, data: Node | None, fault: str, symmetric: bool) -> Probe:
    if residual.vanishes():
        return _on_pilot(True)
    weights = algebra.orthonormaliser(residual, complete=False)
    if weights is None:
        raise Untestable("the residual is within rounding of zero")
    scaled = algebra.require_precision(weights.frozen() @ residual)
    return orthogonal.centred_probe(scaled, data, fault, symmetric)


def _independence(model: Model, relation: tree.Independent) -> Probe:
    left, right = model.value(relation.left), model.value(relation.right)
    if model.known_column(relation.given) or left.estimated or right.estimated:
        if not model.is_linear_gaussian(left, right):
            raise Untestable("outside a linear Gaussian model, this independence has no test")
        return _estimated(Condition(model.covariance(left, right, relation.given), "zero"))
    first, second = standardise(left), standardise(right)
    return orthogonal.independence_probe(first, second) if first and second else _on_pilot(True)


def _estimated_law(model: Model, law: tree.Law) -> Probe:
    operand = model.value(law.operand)
    if law.family == "Normal" and not model.is_linear_gaussian(operand):
        raise Untestable("its moments are estimates, so its shape has no exact test")
    mean = model.expectation(operand, law.given) - model.value(law.mean)
    covariance = model.covariance(operand, operand, law.given) - model.value(law.covariance)
    return _estimated(Condition(stack([mean, column(covariance)]), "zero"))


def _estimated(condition: Condition) -> Probe:
    matrix, tape = condition.matrix, condition.matrix.tape
    if matrix.constant or not matrix.estimated:
        return _on_pilot(matrix.vanishes(), "it fails on some draws")
    if condition.strict or matrix.degree > (condition.kind == "zero"):
        raise Untestable("sample moments cannot settle a relation of this kind")
    if condition.kind == "psd":
        # The pilot points out where it is least positive; fresh draws then test those directions.
        axes = np.linalg.eigh(matrix.value[:, :, 0, 0])[1]
        directions = tape.constant(np.hstack([axes, np.eye(len(axes))]))
        forms = (directions.T @ matrix @ directions).map(arrays.diagonal, "linear")
        return jackknife_probe(stack([column(matrix - matrix.T), forms]), signed=forms.shape[0])
    entries = column(matrix)
    if entries.degree:  # An affine function of the noise is zero if all its coefficients are.
        slopes = algebra.mean_outer(entries, stack(list(tape.sources)))
        entries = stack([algebra.mean(entries), column(slopes)])
    return jackknife_probe(entries)
