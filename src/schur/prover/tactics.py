"""The prover proper: each kind of goal with its tactics, and a memory of what has been tried."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from schur.kernel.ring import Poly
from schur.kernel.rules import left_invertible
from schur.prover import equations, order
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Inverse, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, trivial
from schur.prover.middles import inverse_symmetry
from schur.prover.nullspace import left_inverse
from schur.tree import SCALAR

MAX_DEPTH = 40
EFFORT_BY_DEPTH = (DEEP, DEEP, NORMAL, NORMAL, QUICK)


class Prover(Knowledge):
    def _attempt(
        self, kind: str, goal: Poly, effort: int, tactic: Callable[[int], Lemma | None]
    ) -> Lemma | None:
        """A goal counts as failed while it is being tried, so that no proof waits on itself."""
        effort = min(effort, EFFORT_BY_DEPTH[min(self.depth, len(EFFORT_BY_DEPTH) - 1)])
        if self.failed.get((kind, goal), -1) >= effort or self.depth > MAX_DEPTH:
            return None
        self.budget.spend(len(goal.terms) + 5)
        self.failed[kind, goal] = effort
        self.depth += 1
        try:
            return tactic(effort)
        finally:
            self.depth -= 1

    def prove_zero(self, goal: Poly, effort: int) -> Lemma | None:
        if not goal.terms:
            return trivial(self.ring, goal.shape)
        if goal in self.equations:
            return self.equations[goal]
        if (matrix := self.inverted_in(goal)) is not None:
            return self._left_inverse(matrix, effort)
        lemma = self._attempt("zero", goal, effort, partial(equations.prove_zero, self, goal))
        if lemma:
            del self.failed["zero", goal]
        return lemma

    def prove_psd(self, goal: Poly, effort: int) -> Lemma | None:
        if not goal.terms:
            return congruence(None, goal)
        if goal not in self.semidefinite:
            lemma = self._attempt("psd", goal, effort, partial(order.prove_psd, self, goal))
            if lemma:
                self.semidefinite[goal] = lemma
        return self.semidefinite.get(goal)

    def invert(self, matrix: Poly, effort: int) -> Inverse | None:
        matrix = self.ring.as_scalar(matrix) if matrix.shape == SCALAR else matrix
        if matrix.terms.keys() == {("", "")}:
            nothing = trivial(self.ring, matrix.shape)
            return Inverse(self.ring.apply("pinv", matrix), matrix, nothing, nothing)
        if matrix.terms:
            self._left_inverse(matrix, effort)
        return self.inverse_of(matrix)

    def _left_inverse(self, matrix: Poly, effort: int) -> Lemma | None:
        if inverse := self.inverse_of(matrix):
            return inverse.left
        goal = left_invertible(matrix).poly
        if goal in self.equations:
            return self.equations[goal]
        return self._attempt("rank", matrix, effort, partial(self._find_left_inverse, matrix))

    def _find_left_inverse(self, matrix: Poly, effort: int) -> Lemma | None:
        square = matrix.shape[0] == matrix.shape[1]
        if (twin := self._twin(matrix)) and (inverse := self.inverses.get(twin[0])):
            _, difference, same = twin
            parts = combine((1, same, matrix), (inverse.letter, difference, 1))
            return self.learn_inverse(matrix, add(parts, inverse.left), rules=False).left
        for level in range(effort + 1):
            if level:
                self.analyse(matrix, NORMAL)
            lemma = left_inverse(self, matrix, level)
            if not lemma and square and matrix != matrix.T:
                transposed = left_inverse(self, matrix.T, level)
                lemma = transposed and self.learn_inverse(matrix.T, transposed).right.T
            if (
                not lemma
                and level
                and square
                and not matrix.is_scalar
                and self.given_determinants()
            ):
                nonzero = self.invert(self.ring.apply("det", matrix), level)
                lemma = nonzero and by("det_nonzero", matrix, nonzero.left)
            if lemma:
                self.learn_zero(lemma)
                return lemma
        return None

    def _twin(self, matrix: Poly) -> tuple[str, Lemma, Lemma] | None:
        """An earlier pseudo-inverse of an equal matrix, which then replaces that of `matrix`.

        Gives its letter, and that the two matrices and the two pseudo-inverses are equal.
        """
        own = self.ring.apply("pinv", matrix)
        normal = None
        for char in dict.fromkeys([*self.inverses, *self.analysed]):
            other = self.ring.letters[char].argument
            if other.shape != matrix.shape or other in (matrix, matrix.T):
                continue
            normal = normal or self.ideal.reduce(matrix)[0]
            if self.ideal.reduce(other)[0] == normal and (
                equal := self.by_reduction(matrix - other)
            ):
                same = by("equal_arguments", "pinv", matrix, equal)
                self.ideal.add(same, {char_of(own), char_of(own.T)}.__contains__)
                return char, equal, same
        return None

    def analyse(self, poly: Poly, effort: int) -> None:
        """Adds what is known of each pseudo-inverse in `poly` or in the hypotheses."""
        ring, effort = self.ring, min(effort, NORMAL)
        for char in sorted({*self.letters_below(poly, "pinv"), *self.pseudo_inverses}):
            if char in self.inverses or self.analysed.get(char, -1) >= effort:
                continue
            matrix, is_new = ring.letters[char].argument, char not in self.analysed
            has_twin = is_new and self._twin(matrix)
            self.analysed[char] = self.analysed[ring.flip(char)] = NORMAL if has_twin else effort
            if has_twin:
                continue
            for oriented in dict.fromkeys((matrix, matrix.T)):
                self._left_inverse(oriented, effort)
            if is_new and char not in self.inverses:
                for which in range(4):
                    self.ideal.add(by("penrose", matrix, which))
                if symmetric := matrix.shape[0] == matrix.shape[1] and self.by_reduction(
                    matrix.T - matrix
                ):
                    self.ideal.add(inverse_symmetry(matrix, symmetric))
