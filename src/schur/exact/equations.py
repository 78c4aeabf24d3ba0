"""Solving matrix equations for some unknowns while the others stand still.

No equation is read symbolically: its residual is probed along chosen directions, and the caller
checks the result. So one method serves `L X = I`, `A B = B A`, Lyapunov equations and the like.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_mat, fmpq_poly

from schur import tree
from schur.exact import linalg, relations
from schur.exact.errors import NotEvaluable
from schur.exact.evaluation import Valuation
from schur.exact.model import Condition, Term, Unknown
from schur.tree import Property

Residual = Callable[[Valuation], fmpq_mat]
"""A column that is to be zero."""
Assignment = dict[str, fmpq_mat]
ROOT_DEGREE = 6
_EQUATIONS: dict[Property | None, Callable[[fmpq_mat], fmpq_mat]] = {
    None: lambda m: m,
    "symmetric": lambda m: m - m.transpose(),
    "idempotent": lambda m: m * m - m,
    "orthogonal": lambda m: m.transpose() * m - linalg.identity(m.ncols()),
}


class Direction(NamedTuple):
    label: str
    step: fmpq_mat


def fixed(at: Valuation, term: Term) -> fmpq_mat:
    value = at.of(term)
    if not isinstance(value, fmpq_mat):
        raise NotEvaluable("a hypothesis is about a random quantity")
    return value


def wanted(condition: Condition) -> Property | None:
    """The property that its subject must have. None: the subject must be zero."""
    relation = condition.relation
    if isinstance(relation, tree.Is):
        return relation.property
    if isinstance(relation, tree.Compare):
        return None if relation.operator == "=" else relations.order_property(relation)
    raise NotEvaluable("the condition is about a law")


def subject(term: Term) -> Callable[[Valuation], fmpq_mat]:
    """The matrix that a relation is about; of an expression, its value."""
    if isinstance(term.node, tree.Compare):
        small, large = term.operands if "<" in term.node.operator else term.operands[::-1]
        return lambda at: fixed(at, large) - fixed(at, small)
    operand = term.operands[0] if isinstance(term.node, tree.Relation) else term
    return lambda at: fixed(at, operand)


def distance(term: Term, target: fmpq_mat) -> Residual:
    return lambda at: linalg.column((subject(term)(at) - target).entries())


def equation(condition: Condition) -> Residual | None:
    """Its residual, if the condition is an equation."""
    value, residual = subject(condition.term), _EQUATIONS.get(wanted(condition))
    return (lambda at: linalg.column(residual(value(at)).entries())) if residual else None


def directions(label: str, rows: int, columns: int, symmetric: bool) -> list[Direction]:
    """A basis of the changes to an unknown, row by row."""
    basis = []
    for i in range(rows):
        for j in range(i if symmetric else 0, columns):
            step = fmpq_mat(rows, columns)
            step[i, j] = 1
            if symmetric:
                step[j, i] = 1
            basis.append(Direction(label, step))
    return basis


def moved(at: Valuation, along: Sequence[Direction], amounts: Sequence[fmpq | int]) -> Valuation:
    values: Assignment = {}
    for (label, step), amount in zip(along, amounts, strict=True):
        if amount:
            values[label] = values.get(label, at.instance.values[label]) + step * amount
    return at.changed(values)


def seems_affine(
    at: Valuation, residual: Residual, along: Sequence[Direction], rng: Random
) -> bool:
    amounts = [rng.randint(1, 9) for _ in along]
    near, far = moved(at, along, amounts), moved(at, along, [2 * a for a in amounts])
    return residual(far) + residual(at) == residual(near) * 2


def solve_affine(at: Valuation, residual: Residual, along: Sequence[Direction]) -> Valuation | None:
    """Moves along the earliest directions that suffice, so the rest of the draw stays generic."""
    start = residual(at)
    slopes = linalg.blocks([[residual(moved(at, [d], [1])) - start for d in along]])
    at.meter.spend(start.nrows() * len(along) * (len(along) + 20) // 100)
    amounts = linalg.solve(slopes, -start)
    return None if amounts is None else moved(at, along, amounts.entries())


def solve_on_line(
    at: Valuation, residual: Residual, along: Direction, rng: Random
) -> Valuation | None:
    """At a rational root, if the residual is a polynomial of low degree on that line."""
    points = range(ROOT_DEGREE + 1)
    samples = linalg.blocks([[residual(moved(at, [along], [t])).transpose()] for t in points])
    powers = fmpq_mat([[t**k for k in points] for t in points])
    common = fmpq_poly([])
    for coefficients in powers.solve(samples).transpose().tolist():
        common = common.gcd(fmpq_poly(coefficients))
    roots = sorted(root for root, _ in common.roots()) if common.degree() > 0 else []
    return moved(at, [along], [rng.choice(roots)]) if roots else None


def match(at: Valuation, term: Term, target: fmpq_mat, rng: Random) -> Assignment | None:
    """Values that make `term` equal `target`, if the unknowns stand in it plainly enough."""
    node, operands = term.node, term.operands
    if isinstance(node, Unknown):
        return {node.label: target}
    if isinstance(node, tree.Transpose):
        return match(at, operands[0], target.transpose(), rng)
    if isinstance(node, tree.Negative):
        return match(at, operands[0], -target, rng)
    if isinstance(node, tree.Sum):
        for summand in rng.sample(operands, len(operands)):
            rest = fixed(at, term) - fixed(at, summand)
            if found := match(at, summand, target - rest, rng):
                return found
    if isinstance(node, tree.Block):
        return _match_blocks(at, operands, target, rng)
    return None


def _match_blocks(
    at: Valuation, blocks: Sequence[Term], target: fmpq_mat, rng: Random
) -> Assignment | None:
    values: Assignment = {}
    top = left = 0
    for block in blocks:
        rows, columns = linalg.shape(fixed(at, block))
        piece = linalg.submatrix(target, range(top, top + rows), range(left, left + columns))
        values |= match(at, block, piece, rng) or {}
        left += columns
        if left == target.ncols():
            top, left = top + rows, 0
    return values or None
