"""Walking downhill on the slack of an inequality, for those that fail only in a narrow region."""

from __future__ import annotations

from flint import fmpq

from schur.exact import equations, linalg
from schur.exact.evaluation import Valuation
from schur.exact.linalg import SEMIDEFINITE
from schur.exact.model import Condition
from schur.exact.repair import Repairer

MOVES = 80


def descend(at: Valuation, repairer: Repairer) -> Valuation | None:
    """A point where the claim fails, if it is an inequality and a walk from `at` finds one."""
    rng = repairer.rng
    claimed = [c for c in at.model.conditions if c.role == "claimed"]
    orders = [c for c in claimed if equations.wanted(c) in SEMIDEFINITE]
    if not orders:
        return None
    goal = rng.choice(orders)
    lines = [d for label in sorted(goal.term.unknowns) for d in repairer.directions(at, label)]
    slack, stride = _slack(at, goal), fmpq(1, 2)
    for _ in range(MOVES if lines else 0):
        line, amount = rng.choice(lines), stride * rng.choice((1, -1))
        moved = equations.moved(at, [line], [amount])
        allowed = repairer.met(moved)
        if allowed and moved.breach(goal):
            return moved
        if allowed and (new := _slack(moved, goal)) < slack:
            at, slack, stride = moved, new, stride * 2
        elif rng.random() < 0.35:
            stride /= 2
    return None


def _slack(at: Valuation, goal: Condition) -> fmpq:
    """About the least positive eigenvalue of the gap, relative to the size of the sides."""
    gap = equations.subject(goal.term)(at)
    lowest = [c for c in (-gap).charpoly().coeffs() if c][:2]
    sides = (equations.fixed(at, side) for side in goal.term.operands)
    scale = sum(abs(linalg.trace(side)[0, 0]) for side in sides)
    if len(lowest) < 2:
        return fmpq(0)
    return lowest[0] / lowest[1] / (1 + scale)
