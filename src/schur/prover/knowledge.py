"""What the prover knows at one line: equations, semidefinite matrices and inverses."""

from __future__ import annotations

from abc import ABC, abstractmethod
from copy import copy
from dataclasses import dataclass
from typing import Self

from schur.kernel.ring import Poly, Ring, Terms, accumulate
from schur.kernel.rules import left_invertible
from schur.prover.budget import Budget
from schur.prover.examples import Examples
from schur.prover.ideal import Ideal, char_of
from schur.prover.lemma import Lemma, add, as_scalar, by, combine, congruence, shift
from schur.tree import SCALAR, Size

QUICK, NORMAL, DEEP = 0, 1, 2
"""How hard a tactic tries. Side conditions are tried less hard than goals."""


@dataclass(frozen=True)
class Inverse:
    """`left` is `X M - I = 0` and `right` is `M X - I = 0`."""

    letter: Poly
    matrix: Poly
    left: Lemma
    right: Lemma

    @property
    def T(self) -> Inverse:
        return Inverse(self.letter.T, self.matrix.T, self.right.T, self.left.T)

    def as_matrix(self, side: Size) -> Poly:
        """`X`, or for a scalar `X I`."""
        return (
            self.letter.ring.identity(side) * self.letter if self.letter.is_scalar else self.letter
        )

    def divide(self, goal: Poly, multiple: Lemma, sign: Lemma) -> Lemma:
        """For scalars: `G >= 0`, from `M G >= 0` and `X >= 0`."""
        scaled = congruence(multiple, goal.ring.number(1), sign)
        return shift(scaled, combine((-goal, self.left, 1)))

    def cancel(self, poly: Poly) -> tuple[Poly, Lemma]:
        """`H = M G` with `M X` struck out, and the equation `G - X H = 0`."""
        ring, char = poly.ring, char_of(self.letter)
        central = self.letter.is_scalar
        after: Terms = {}
        rest: Terms = {}
        for (scalars, word), coefficient in poly.terms.items():
            if central and char in scalars:
                after[scalars.replace(char, "", 1), word] = coefficient
            elif word[:1] == char:
                after[scalars, word[1:]] = coefficient
            else:
                rest[scalars, word] = coefficient
        others = Poly(ring, poly.shape, rest)
        scaled = others * self.matrix if central else self.matrix @ others
        return Poly(ring, poly.shape, after) + scaled, combine((-1, self.left, others))


class Knowledge(ABC):
    """The tactics call one another through the abstract methods."""

    def __init__(self, ring: Ring, budget: Budget, examples: Examples) -> None:
        self.ring, self.budget, self.examples = ring, budget, examples
        self.ideal = Ideal(ring, budget)
        self.depth = 0
        """How many goals are waiting on the present one."""
        self.equations: dict[Poly, Lemma] = {}
        """Equations as they were given or proved, for goals that repeat one."""
        self.semidefinite: dict[Poly, Lemma] = {}
        self.hypotheses: list[Lemma] = []
        """The semidefinite matrices that were given, of which the others are built."""
        self.derived: list[Lemma] = []
        """Covariances and proved claims: useful where one appears whole."""
        self.claims: list[Lemma] = []
        """Those of `derived` that the file claims, which a later claim may be meant to combine."""
        self.inverses: dict[str, Inverse] = {}
        self.names: dict[str, Lemma] = {}
        """The definition of each letter that stands for a `let`."""
        self.precisions: list[tuple[Poly, str, list[Lemma]]] = []
        """Of each named update: its inverse, the inverse in it, and equations for gain and sum."""
        self.gains: set[str] = set()
        """The letters that sums of squares have named and left free. Forks share it."""
        self.pseudo_inverses: dict[str, None] = {}
        """Those that the hypotheses mention."""
        self.analysed: dict[str, int] = {}
        self.failed: dict[tuple[str, Poly], int] = {}
        """The greatest effort at which each goal has failed, or is being tried."""

    def fork(self) -> Self:
        twin = copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | list):
                setattr(twin, name, value.copy())
        twin.ideal = self.ideal.fork()
        return twin

    @abstractmethod
    def prove_zero(self, goal: Poly, effort: int) -> Lemma | None: ...

    @abstractmethod
    def prove_psd(self, goal: Poly, effort: int) -> Lemma | None: ...

    @abstractmethod
    def invert(self, matrix: Poly, effort: int) -> Inverse | None:
        """Proves a square matrix invertible; failing that, learns about its null space."""

    @abstractmethod
    def analyse(self, poly: Poly, effort: int) -> None: ...

    def mirror(self, word: str) -> str:
        """The transpose of a word, with letters that the rules know to be symmetric left alone."""
        return self.ring.flip(word).translate(self.ideal.symmetric)

    def by_reduction(self, goal: Poly) -> Lemma | None:
        normal, equation = self.ideal.reduce(goal)
        return None if normal.terms else equation

    def conclude(self, goal: Poly, semidefinite: Lemma, effort: int = NORMAL) -> Lemma | None:
        """That `goal` is semidefinite, since it equals a matrix that is."""
        equation = self.prove_zero(goal - semidefinite.poly, effort)
        return equation and shift(semidefinite, equation)

    def complete(self, steps: int) -> None:
        for _ in self.ideal.complete(steps):
            pass

    def by_completion(self, goal: Poly, steps: int) -> Lemma | None:
        """Completes until the goal reduces to zero."""
        normal, equation = self.ideal.reduce(goal)
        equations = [equation]
        completion = self.ideal.complete(steps)
        while normal.terms:
            if next(completion, True):
                return None
            normal, equation = self.ideal.reduce(normal)
            if equation.poly.terms:
                equations.append(equation)
        return add(*equations)

    def invert_coefficients(self, unknown: str = "") -> None:
        """A rule whose leading word has a scalar coefficient applies more widely once divided."""
        for rule in [rule for rule in self.ideal.rules.values() if rule.lead[0]][-12:]:
            scalars, word = rule.lead
            terms = {s: c for (s, w), c in rule.lemma.poly.terms.items() if w == word}
            rest: Terms = {(s.replace(unknown, "", 1), ""): c for s, c in terms.items()}
            shared = not unknown or word or all(unknown in s for s in terms)
            coefficient = Poly(self.ring, SCALAR, rest)
            is_new = not any(c in self.inverses or c == unknown for c in coefficient.letters)
            if shared and (word or unknown) and is_new and len(coefficient.terms) <= 3:
                self.invert(coefficient, QUICK)

    def given_determinants(self) -> list[str]:
        """Those that the hypotheses and the earlier claims mention."""
        given = (*self.equations, *(lemma.poly for lemma in self.hypotheses))
        return [char for poly in given for char in self.letters_below(poly, "det")]

    def assumes_determinants(self) -> bool:
        """Whether the goal at hand is the file's own, and something is given of a determinant."""
        return self.depth == 1 and bool(self.given_determinants())

    def symmetrised(self, poly: Poly) -> Poly:
        """`poly` with its symmetric and skew letters spelt so that its squares show."""
        terms: Terms = {}
        skew = {ord(c): self.ring.flip(c) for c in self.ideal.skew}
        for (scalars, word), coefficient in poly.terms.items():
            word = word.translate(self.ideal.symmetric)
            half = len(word) // 2
            left, wanted = word[:half], self.mirror(word[len(word) - half :])
            if left.translate(skew) == wanted.translate(skew):
                coefficient *= (-1) ** sum(a != b for a, b in zip(left, wanted, strict=True))
                word = wanted + word[half:]
            accumulate(terms, (scalars, word), coefficient)
        return Poly(self.ring, poly.shape, terms)

    def inverse_of(self, matrix: Poly) -> Inverse | None:
        """If it is already known."""
        return self.inverses.get(char_of(self.ring.apply("pinv", matrix)))

    def inverted_in(self, equation: Poly) -> Poly | None:
        """The `M` for which `equation` is `M^+ M - I`."""
        for char in reversed(equation.letters):
            letter = self.ring.letters[char]
            fits = letter.kind == "pinv" and letter.shape[0] == equation.shape[0]
            fits = fits and len(equation.terms) == len(letter.argument.terms) + 1
            if fits and left_invertible(letter.argument).poly == equation:
                return letter.argument
        return None

    def left_inverses(self) -> list[tuple[Lemma, Poly]]:
        """Each known `M^+ M - I = 0`, with its `M`."""
        return [(e, m) for poly, e in self.equations.items() if (m := self.inverted_in(poly))]

    def other_equations(self) -> list[Lemma]:
        """Those that do more than say that a matrix has a left inverse."""
        return [e for poly, e in self.equations.items() if self.inverted_in(poly) is None]

    def learn_zero(self, equation: Lemma) -> None:
        self.equations[equation.poly] = equation
        matrix = self.inverted_in(equation.poly)
        if matrix is not None and matrix.shape[0] == matrix.shape[1]:
            self.learn_inverse(matrix, equation)
        else:
            self.ideal.add(equation)
            self._commute_orthogonal(equation)
        mentioned = equation.poly if matrix is None else matrix
        self.pseudo_inverses.update(dict.fromkeys(self.letters_below(mentioned, "pinv")))

    def _commute_orthogonal(self, equation: Lemma) -> None:
        """`Q' Q = I` gives `Q Q' = I`; it is so common that it does not wait for a tactic."""
        poly = equation.poly
        for char in poly.letters if len(poly.terms) == 2 else ():
            q = self.ring.letter(char)
            if q.shape == poly.shape == poly.shape[::-1] and poly == q.T @ q - self.ring.identity(
                q.side
            ):
                self.ideal.add(by("square_inverse", q.T, q, equation))

    def learn_inverse(self, matrix: Poly, left: Lemma, rules: bool = True) -> Inverse:
        letter = self.ring.apply("pinv", matrix)
        if char_of(letter) not in self.inverses:
            right = left if letter.is_scalar else by("square_inverse", letter, matrix, left)
            inverse = Inverse(letter, matrix, left, right)
            self.inverses[char_of(letter.T)] = inverse.T
            self.inverses[char_of(letter)] = inverse
            self.equations[left.poly] = left
            if rules:
                self.learn_inverse_symmetry(matrix)
                self.ideal.add(left)
                self.ideal.add(right)
        return self.inverses[char_of(letter)]

    def learn_inverse_symmetry(self, matrix: Poly) -> None:
        """The normal form knows it only of a matrix that is symmetric as written."""
        may_be = matrix.shape[0] == matrix.shape[1] and matrix != matrix.T
        if may_be and (symmetric := self.by_reduction(matrix.T - matrix)):
            self.ideal.add(by("equal_arguments", "pinv", matrix.T, symmetric))

    def learn_psd(self, lemma: Lemma, given: bool) -> None:
        """What is derived is a last resort: a sum of squares says more about the null space."""
        if given and any(other.poly == lemma.poly for other in self.hypotheses):
            return
        forms = (lemma, as_scalar(lemma))
        (self.hypotheses if given else self.derived).append(forms[-1])
        letter = self.ring.letters.get(char_of(lemma.poly))
        if given or (letter and letter.kind in ("symbol", "name")):
            self.semidefinite.update({form.poly: form for form in forms})
            self.ideal.add(by("symmetry", forms[-1]))
            self.pseudo_inverses.update(dict.fromkeys(self.letters_below(lemma.poly, "pinv")))

    def letters_below(self, poly: Poly, kind: str) -> list[str]:
        """The letters of one kind in `poly` and in the definitions of its letters, oldest first."""
        seen: set[str] = set()
        pending = poly.letters
        while pending:
            char = pending.pop()
            if char not in seen:
                seen.add(char)
                argument = self.ring.letters[char].argument
                pending += argument.letters if isinstance(argument, Poly) else ()
        return sorted(char for char in seen if self.ring.letters[char].kind == kind)
