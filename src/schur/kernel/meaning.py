"""What expressions and relations mean: a polynomial for each value, and facts for each relation."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import reduce

from schur import tree
from schur.kernel.faults import Rejected, Unsupported
from schur.kernel.laws import Laws, Posterior
from schur.kernel.ring import MAX_DEGREE, Poly
from schur.kernel.rules import Fact, left_invertible, psd, zero
from schur.tree import ONE, SCALAR, Given, Size

MAX_COEFFICIENT_BITS = 100_000
Goal = tuple[Fact, str]


def property_facts(a: Poly, name: str) -> list[Fact]:
    ring = a.ring
    match name:
        case "symmetric":
            return [zero(a.T - a)]
        case "psd" | "nonnegative" if a.side:
            return [psd(a)]
        case "pd" | "positive" if a.side:
            return [psd(a), left_invertible(a)]
        case "invertible" if a.side:
            return [left_invertible(a)]
        case "orthogonal":
            return [zero(a.T @ a - ring.identity(a.side))]
        case "idempotent":
            return [zero(a @ a - a)]
        case "full_column_rank":
            return [left_invertible(a)]
        case "full_row_rank":
            return [left_invertible(a.T)]
        case "nonzero":
            return [left_invertible(a if a.shape == SCALAR else ring.trace(a.T @ a))]
    raise Rejected(f"there is no property named {name!r}")


@dataclass
class Scope:
    """The names in sight, with their values."""

    laws: Laws
    values: dict[str, Poly] = field(default_factory=dict)
    sizes: dict[str, Size] = field(default_factory=dict)
    """Inside a theorem that is used: what its dimensions stand for."""
    on_history: bool = False
    """Inside a theorem that is used: whether it is applied to the law given the history."""
    defined: bool = False
    """Whether these expressions are already known to be defined."""

    def child(self, **changes: bool) -> Scope:
        return replace(self, values=dict(self.values), **changes)  # type: ignore[arg-type]

    def size(self, size: Size) -> Size:
        parts = (self.sizes.get(dim, Size((dim,))) for dim in size.dims)
        return reduce(Size.plus, parts, Size((), size.constant))

    def shape(self, shape: tree.Shape) -> tree.Shape:
        return self.size(shape[0]), self.size(shape[1])

    def need_defined(self, fact: Fact, purpose: str) -> None:
        if self.defined:
            self.laws.ledger.enter(fact, "defined", self.laws.ledger.used)
        else:
            self.laws.ledger.require(fact, purpose)

    def need_all_defined(self, node: tree.Node) -> None:
        """Each inverse, quotient and law under `node`, without regard to the rest of it."""
        for part in tree.walk(node):
            if isinstance(part, tree.Quotient):
                self._inverse(self.value(part.divisor))
            elif isinstance(part, tree.Power) and part.exponent < 0:
                self._inverse(self.value(part.operand))
            elif isinstance(part, tree.Law):
                self.need_defined(
                    psd(self.value(part.covariance)), "the covariance is semidefinite"
                )

    def value(self, expr: tree.Expr) -> Poly:
        ring, value = self.laws.ring, self.value
        match expr:
            case tree.Name():
                return self.values[expr.name]
            case tree.Product():
                return value(expr.left) @ value(expr.right)
            case tree.Transpose():
                return value(expr.operand).T
            case tree.Sum():
                terms = [value(term) for term in expr.terms]
                return ring.total(terms[0].shape, terms)
            case tree.Negative():
                return -value(expr.operand)
            case tree.Number():
                return ring.number(expr.value)
            case tree.Zero():
                return ring.zero(self.shape(expr.shape))
            case tree.Identity():
                return ring.identity(self.size(expr.shape[0]))
            case tree.Scale():
                factor = value(expr.factor)
                return value(expr.operand) * factor
            case tree.Quotient():
                return value(expr.operand) * self._inverse(value(expr.divisor))
            case tree.Power():
                return self._power(value(expr.operand), expr.exponent)
            case tree.PseudoInverse():
                return ring.apply("pinv", value(expr.operand))
            case tree.Block():
                return ring.block([[value(entry) for entry in row] for row in expr.rows])
            case tree.Trace():
                return ring.trace(value(expr.operand))
            case tree.Determinant():
                return ring.apply("det", value(expr.operand))
            case tree.Expectation():
                return self._mean(value(expr.operand), expr.given)
            case tree.Covariance():
                sides = [expr.left] if expr.left == expr.right else [expr.left, expr.right]
                law = self.condition([value(side) for side in sides], expr.given, means=False)
                return law.covariances[0, len(sides) - 1]
        raise Rejected("an expression is of no known kind")

    def _inverse(self, a: Poly) -> Poly:
        purpose = "a divisor is not zero" if a.side == ONE else "an inverted matrix is invertible"
        self.need_defined(left_invertible(a), purpose)
        return a.ring.apply("pinv", a)

    def _power(self, a: Poly, exponent: int) -> Poly:
        base = self._inverse(a) if exponent < 0 else a
        bits = (c.numerator.bit_length() + c.denominator.bit_length() for c in a.terms.values())
        if (
            abs(exponent) > MAX_DEGREE
            or abs(exponent) * max(bits, default=0) > MAX_COEFFICIENT_BITS
        ):
            raise Unsupported("a power is too large to expand")
        return reduce(Poly.__matmul__, [base] * abs(exponent), a.ring.identity(a.side))

    def _mean(self, operand: Poly, given: Given) -> Poly:
        if not (given.values or given.history or self.on_history):
            frame, (unfolded,) = self.laws.frame([operand], history=False)
            return frame.mean(unfolded)
        if operand.shape[1] == ONE:
            return self.condition([operand], given).means[0]
        if operand.depends <= self.laws.world.fixed:
            self.condition([], given)
            return operand
        return self.condition([operand.T], given).means[0].T

    def condition(self, targets: list[Poly], given: Given, means: bool = True) -> Posterior:
        values = [self.value(expr) for expr in given.values]
        given = replace(given, history=given.history or self.on_history)
        return self.laws.condition(targets, values, given, means)

    def facts(self, relation: tree.Relation) -> tuple[list[Goal], list[Goal]]:
        """Facts that follow from the relation, and further ones with which they give it back."""
        match relation:
            case tree.Compare():
                gap = self.value(relation.left) - self.value(relation.right)
                if relation.operator == "=":
                    return [(zero(gap), "the two sides are equal")], []
                sign, name = _ORDERS[relation.operator]
                return [(f, "the order holds") for f in property_facts(gap * sign, name)], []
            case tree.Is():
                facts = property_facts(self.value(relation.operand), relation.property)
                return [(fact, f"it is {relation.property}") for fact in facts], []
            case tree.Law():
                parts = (relation.operand, relation.mean, relation.covariance)
                operand, mean, covariance = map(self.value, parts)
                return self.law_facts(operand, relation.given, relation.family, mean, covariance)
            case tree.Independent():
                left, right = self.value(relation.left), self.value(relation.right)
                return self.independence_facts(left, right, relation.given)
        raise Rejected("a relation is of no known kind")

    def law_facts(
        self, operand: Poly, given: Given, family: str, mean: Poly, covariance: Poly
    ) -> tuple[list[Goal], list[Goal]]:
        law = self.condition([operand], given)
        moments = [
            (zero(law.means[0] - mean), "the mean is as stated"),
            (zero(law.covariances[0, 0] - covariance), "the covariance is as stated"),
        ]
        if family != "Normal":
            return moments, []
        self.laws.ledger.note("rule", "gaussian")
        rough = law.non_gaussian[0].values()
        return moments, [(zero(part), "no non-Gaussian noise enters") for part in rough]

    def independence_facts(
        self, left: Poly, right: Poly, given: Given
    ) -> tuple[list[Goal], list[Goal]]:
        law = self.condition([left, right], given, means=False)
        self.laws.ledger.note("rule", "independence")
        lefts, rights = law.non_gaussian
        shared = [zero(part) for z, part in lefts.items() if z in rights]
        uncorrelated = (zero(law.covariances[0, 1]), "the two are uncorrelated")
        return [uncorrelated], [(fact, "they share no non-Gaussian noise") for fact in shared]


_ORDERS = {">=": (1, "psd"), ">": (1, "pd"), "<=": (-1, "psd"), "<": (-1, "pd")}
