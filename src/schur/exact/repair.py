"""Moving a drawn instance until it meets its hypotheses, or until a chosen matrix is singular.

The search is local: it takes the first hypothesis that fails, tries a move aimed at it, and keeps
the move if the hypotheses above still hold.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flint import fmpq, fmpq_mat

from schur import tree
from schur.exact import equations, linalg
from schur.exact.equations import Direction, Residual, fixed
from schur.exact.errors import NotEvaluable, Undefined
from schur.exact.evaluation import Valuation
from schur.exact.linalg import SEMIDEFINITE, SYMMETRIC
from schur.exact.matrices import FORMS, Drawer, Palette
from schur.exact.model import Condition, Model, Term, Unknown

PATIENCE = 10
"""Moves in a row that may bring no progress."""
MAX_DIRECTIONS = 150
FACTORS = (fmpq(0), fmpq(-1), *(fmpq(2) ** k for k in (-10, -4, -2, -1, 1, 2, 4, 10)))
ANY_FORM = Palette((-1, 1, 1, 2), tuple(FORMS))


class Repairer:
    """It heeds every declaration, and the first `reach` of the model's conditions."""

    def __init__(self, model: Model, drawer: Drawer, reach: int | None = None) -> None:
        self.drawer = drawer
        self.rng = drawer.rng
        self.properties = {
            label: list(unknown.statement.properties) for label, unknown in model.unknowns.items()
        }
        """For each unknown: what its declaration, or a hypothesis on it alone, says it is."""
        self.hypotheses = [c for c in model.conditions if c.role == "declared"]
        for condition in model.conditions[:reach]:
            if condition.role == "assumed":
                self.hypotheses.append(condition)
                subject = condition.term.operands[0].node
                if isinstance(condition.relation, tree.Is) and isinstance(subject, Unknown):
                    self.properties[subject.label].append(condition.relation.property)

    def satisfy(self, at: Valuation) -> Valuation:
        """The best that was reached; `met` tells whether it is enough."""
        level, idle = self.progress(at), 0
        while level < len(self.hypotheses) and idle < PATIENCE:
            idle += 1
            with suppress(Undefined, NotEvaluable):
                moved = self._move(at, level, idle)
                if moved and (reached := self.progress(moved)) >= level:
                    at, level, idle = moved, reached, idle if reached == level else 0
        return at

    def met(self, at: Valuation) -> bool:
        return self.progress(at) == len(self.hypotheses)

    def progress(self, at: Valuation) -> int:
        """How many hypotheses hold before one fails. An undefined one excludes nothing."""
        for level, condition in enumerate(self.hypotheses):
            try:
                if at.breach(condition):
                    return level
            except Undefined:
                continue
            except NotEvaluable:
                return level
        return len(self.hypotheses)

    def reshape(self, at: Valuation) -> Valuation:
        """Gives each assumed semidefinite matrix a form from the palette, like a declared one."""
        for condition in self.hypotheses:
            if condition.role == "assumed" and equations.wanted(condition) in SEMIDEFINITE:
                with suppress(Undefined, NotEvaluable):
                    moved = self._match(at, condition)
                    if moved and self.progress(moved) >= self.progress(at):
                        at = moved
        return at

    def make_singular(self, at: Valuation, aim: Term) -> Valuation | None:
        """Gives a null vector to a term, or to the gap of a comparison."""
        subject = equations.subject(aim)
        rows, columns = linalg.shape(subject(at))
        null = self.drawer.generic(min(rows, columns), 1)

        def image(at: Valuation) -> fmpq_mat:
            return (subject(at) if columns <= rows else subject(at).transpose()) * null

        def determinant(at: Valuation) -> fmpq_mat:
            return linalg.scalar(subject(at).det())

        residual = determinant if rows == columns and self.rng.random() < 0.5 else image
        moved = self._solve(at, aim, residual, self.rng.choice((self.hypotheses, ())))
        return self.satisfy(moved) if moved and self.rng.random() < 0.5 else moved

    def directions(self, at: Valuation, label: str) -> list[Direction]:
        """A basis of the changes that keep an unknown's symmetry; none if it is too large."""
        rows, columns = linalg.shape(at.instance.values[label])
        if rows * columns > MAX_DIRECTIONS:
            return []
        symmetric = not SYMMETRIC.isdisjoint(self.properties[label])
        return equations.directions(label, rows, columns, symmetric)

    def _move(self, at: Valuation, level: int, attempt: int) -> Valuation | None:
        goal = self.hypotheses[level]
        if not goal.term.unknowns:
            return None
        if attempt == 1 and (matched := self._match(at, goal)):
            return matched
        if attempt > 2:
            at = self._shake(at, goal.term)
            if self.progress(at) > level or self.rng.random() < 0.4:
                return at
        residual = equations.equation(goal) or equations.distance(goal.term, self._target(at, goal))
        return self._solve(at, goal.term, residual, self.hypotheses[:level])

    def _target(self, at: Valuation, goal: Condition) -> fmpq_mat:
        """A value for the subject of the goal that would meet it."""
        current, wanted = equations.subject(goal.term)(at), equations.wanted(goal)
        assert wanted
        if wanted in SEMIDEFINITE and self.rng.random() < 0.5:
            # Raising the diagonal keeps the pattern of zeros and of repeated blocks.
            target, lift = (current + current.transpose()) / 2, linalg.identity(current.nrows())
            while not linalg.HAS[wanted](target):
                target, lift = target + lift, lift * 2
            return target
        return self.drawer.draw(*linalg.shape(current), [wanted])

    def _match(self, at: Valuation, goal: Condition) -> Valuation | None:
        wanted, sides = equations.wanted(goal), goal.term.operands
        rows, columns = linalg.shape(fixed(at, sides[0]))
        target = self.drawer.draw(rows, columns, [wanted]) if wanted else fmpq_mat(rows, columns)
        options = [(sides[0], target)]
        if isinstance(goal.relation, tree.Compare):
            small, large = sides if "<" in goal.relation.operator else sides[::-1]
            options = [(large, fixed(at, small) + target), (small, fixed(at, large) - target)]
        for term, value in options:
            if values := equations.match(at, term, value, self.rng):
                return at.changed(values)
        return None

    def _shake(self, at: Valuation, term: Term) -> Valuation:
        """Redraws, rescales or shifts one or two unknowns of the term."""
        labels, values = sorted(term.unknowns), {}
        for label in self.rng.choices(labels, k=self.rng.randint(1, 2)):
            value, how = at.instance.values[label], self.rng.random()
            if how < 0.5:
                drawer = self.drawer if how < 0.2 else Drawer(self.rng, ANY_FORM)
                values[label] = drawer.draw(*linalg.shape(value), self.properties[label])
            elif how < 0.85:
                values[label] = value * self.rng.choice(FACTORS)
            else:
                shift = linalg.identity(*linalg.shape(value)) * self.rng.choice(FACTORS)
                values[label] = value + shift
        return at.changed(values)

    def _solve(
        self, at: Valuation, term: Term, goal: Residual, above: Sequence[Condition]
    ) -> Valuation | None:
        """Zeroes `goal` by the unknowns of `term`, and keeps the equations `above`."""
        kept = [c for c in above if c.role == "assumed" and c.term.unknowns & term.unknowns]
        parts = [goal, *filter(None, map(equations.equation, kept))]

        def residual(at: Valuation) -> fmpq_mat:
            return linalg.blocks([[part(at)] for part in parts])

        along: list[Direction] = []
        bases = list(self._bases(at, term))
        for basis in bases:
            if len(along + basis) <= MAX_DIRECTIONS and equations.seems_affine(
                at, residual, along + basis, self.rng
            ):
                along += basis
        if along:
            return equations.solve_affine(at, residual, along)
        if not bases:
            return None
        line = bases[0][0]
        if self.rng.random() < 0.3:
            line = Direction(line.label, at.instance.values[line.label])
        return equations.solve_on_line(at, residual, line, self.rng)

    def _bases(self, at: Valuation, term: Term) -> Iterator[list[Direction]]:
        """The directions of a few unknowns, in random order; mostly the least constrained first."""
        labels = sorted(term.unknowns)
        self.rng.shuffle(labels)
        if self.rng.random() < 0.6:
            labels.sort(key=lambda label: len(set(self.properties[label]) - {"symmetric"}))
        for label in labels[:6]:
            if basis := self.directions(at, label):
                yield self.rng.sample(basis, len(basis))
