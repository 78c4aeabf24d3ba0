"""The prover proper: each kind of goal with its tactics, and a memory of what has been tried."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Literal, NamedTuple

from schur.kernel.ring import Poly
from schur.kernel.rules import Fact, left_invertible
from schur.prover import equations, order
from schur.prover.ideal import char_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Inverse, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, trivial
from schur.prover.ranks import prove_rank
from schur.tree import SCALAR

MAX_DEPTH = 40
EFFORT_BY_DEPTH = (DEEP, DEEP, NORMAL, NORMAL, QUICK)


class _Twin(NamedTuple):
    letter: str
    same_matrix: Lemma
    same_inverse: Lemma


class Prover(Knowledge):
    def _attempt(
        self,
        kind: Literal["zero", "psd", "rank"],
        goal: Poly,
        effort: int,
        tactic: Callable[[int], Lemma | None],
    ) -> Lemma | None:
        """A goal counts as failed while it is being tried, so that no proof waits on itself."""
        effort = min(effort, EFFORT_BY_DEPTH[min(self.depth, len(EFFORT_BY_DEPTH) - 1)])
        if self.failed.get((kind, goal), -1) >= effort or self.depth > MAX_DEPTH:
            return None
        self.budget.spend(len(goal.terms) + 5)
        self.failed[kind, goal] = effort
        if kind != "rank" and self.examples.refute(Fact(kind, goal)):
            return None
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
        if (twin := self._twin(matrix)) and (inverse := self.inverses.get(twin.letter)):
            moved = combine((1, twin.same_inverse, matrix), (inverse.letter, twin.same_matrix, 1))
            return self.learn_inverse(matrix, add(moved, inverse.left), rules=False).left
        for level in range(effort + 1):
            if level:
                self.analyse(matrix, NORMAL)
            if lemma := prove_rank(self, matrix, level):
                self.learn_zero(lemma)
                return lemma
        return None

    def _twin(self, matrix: Poly) -> _Twin | None:
        """An earlier pseudo-inverse of an equal matrix, which then replaces that of `matrix`."""
        own = self.ring.apply("pinv", matrix)
        for char in dict.fromkeys([*self.inverses, *self.analysed]):
            other = self.ring.letters[char].argument
            is_candidate = other.shape == matrix.shape and other not in (matrix, matrix.T)
            if is_candidate and (equal := self.by_reduction(matrix - other)):
                same = by("equal_arguments", "pinv", matrix, equal)
                self.ideal.add(same, {char_of(own), char_of(own.T)}.__contains__)
                return _Twin(char, equal, same)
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
                self.learn_inverse_symmetry(matrix)
