"""Equations between determinants, found by factoring, pivoting and rotating their arguments."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import reduce
from itertools import product

from schur.kernel.ring import Poly, Terms, word_of
from schur.kernel.rules import MAX_LEIBNIZ_SIZE, zero
from schur.prover.factors import after
from schur.prover.ideal import char_of, divided
from schur.prover.knowledge import NORMAL, QUICK, Inverse, Knowledge
from schur.prover.lemma import Lemma, by
from schur.tree import ONE, SCALAR, Size

MAX_MATRICES = (30, 80, 250)
COMPLETION_STEPS = 300


def relate_determinants(known: Knowledge, goal: Poly, effort: int) -> Iterator[None]:
    """Adds equations breadth first, and yields after each matrix."""
    ring = known.ring
    letters = dict.fromkeys(known.letters_below(goal, "det") + known.given_determinants())
    search = _Search(known, [ring.letters[char].argument for char in letters], effort)
    for _ in range(MAX_MATRICES[effort]):
        if not search.pending:
            return
        search.expand(search.pending.popleft())
        yield


def eliminate_block(
    known: Knowledge, matrix: Poly, sizes: Sequence[Size], leading: bool
) -> Poly | None:
    """Learns `det(M) = det(A) det(S)` and gives `S`, for the leading or the last corner `A`."""
    ring = known.ring
    (a, b), (c, d) = _quarters(matrix, *ring.partition(sizes))
    one, other = map(ring.identity, sizes)
    x = ring.apply("pinv", a if leading else d)
    if leading:
        complement = d - c @ x @ b
        lower, upper = (one, (c @ x).T, other), (a, b, complement)
        left, right = _triangular(*lower).T, _triangular(*upper)
    else:
        complement = a - b @ x @ c
        lower, upper = (complement.T, c.T, d.T), (one, b @ x, other)
        left, right = _triangular(*upper), _triangular(*lower).T
    if not (equation := known.by_completion(matrix - left @ right, COMPLETION_STEPS)):
        return None
    known.ideal.add(by("equal_arguments", "det", matrix, equation))
    known.ideal.add(by("det_product", left, right))
    known.ideal.add(by("det_triangular", *lower))
    known.ideal.add(by("det_triangular", *upper))
    return complement


def _quarters(matrix: Poly, top: Poly, bottom: Poly) -> list[list[Poly]]:
    return [[rows.T @ matrix @ columns for columns in (top, bottom)] for rows in (top, bottom)]


def _triangular(a: Poly, b: Poly, d: Poly) -> Poly:
    return a.ring.block([[a, b], [a.ring.zero((d.side, a.side)), d]])


def _size(poly: Poly) -> int:
    return sum(len(word) + len(scalars) + 1 for scalars, word in poly.terms)


class _Search:
    def __init__(self, known: Knowledge, matrices: list[Poly], effort: int) -> None:
        self.known, self.ring = known, known.ring
        self.effort, self.side_effort = effort, max(effort - 1, QUICK)
        self.seen = dict.fromkeys(matrices)
        self.pending = deque(self.seen)
        self.asked = matrices[:6]
        for matrix in self.asked:
            if not char_of(matrix) and self.ring.embeddings.isdisjoint(matrix.letters):
                known.invert(matrix, QUICK)

    def learn(self, equation: Lemma, *matrices: Poly) -> None:
        self.known.ideal.add(equation)
        self.visit(*matrices)

    def visit(self, *matrices: Poly) -> None:
        for matrix in matrices:
            is_new = matrix not in self.seen and matrix.T not in self.seen
            if is_new and char_of(self.ring.apply("det", matrix)) and matrix.shape != SCALAR:
                self.seen[matrix] = None
                self.pending.append(matrix)

    def equate(self, matrix: Poly, other: Poly) -> bool:
        if matrix == other:
            return True
        equation = self.known.by_completion(matrix - other, COMPLETION_STEPS)
        if equation:
            self.learn(by("equal_arguments", "det", matrix, equation))
        return bool(equation)

    def factor(self, matrix: Poly, left: Poly, right: Poly) -> None:
        if self.equate(matrix, left @ right):
            self.learn(by("det_product", left, right), left, right)

    def expand(self, matrix: Poly) -> None:
        normal = self.known.ideal.reduce(matrix)[0]
        if self.equate(matrix, normal) and matrix.side not in self.known.ideal.partitions:
            self.visit(normal)
        self.recognise(matrix)
        self.multiply(matrix)
        if not matrix.side.dims and matrix.side.constant <= MAX_LEIBNIZ_SIZE:
            self.learn(by("det_leibniz", matrix))
        elif matrix.side in self.known.ideal.partitions:
            self.pivot(matrix)
        for oriented in dict.fromkeys((matrix, matrix.T)):
            self.take_out_factors(oriented)
            self.rotate(oriented)
            self.divide(oriented)

    def recognise(self, matrix: Poly) -> None:
        """It may be one of the goal's matrices in disguise. Examples tell which are worth a try."""
        for other in self.asked if self.effort and matrix not in self.asked else ():
            if other.shape == matrix.shape and self.known.examples.support(zero(matrix - other)):
                equation = self.known.prove_zero(matrix - other, NORMAL)
                if equation:
                    self.learn(by("equal_arguments", "det", matrix, equation))

    def multiply(self, matrix: Poly) -> None:
        """Products with the goal's matrices, or with their letters, that come to one of them."""
        reduce = self.known.ideal.reduce
        targets = {reduce(m)[0]: m for m in (*self.asked, self.ring.identity(matrix.side))}
        letters = [self.ring.letter(c) for m in self.asked for c in m.letters]
        for other in dict.fromkeys((*self.asked, *letters, matrix.T)):
            if other.shape == matrix.shape and matrix.side not in self.known.ideal.partitions:
                for left, right in ((other, matrix), (matrix, other)):
                    if target := targets.get(reduce(left @ right)[0]):
                        self.factor(target, left, right)

    def combine_blocks(self, matrix: Poly, top: Poly, bottom: Poly) -> None:
        """Adds a letter times one block row or column to the other, to reach a goal's matrix."""
        ring, identity = self.ring, self.ring.identity(matrix.side)
        targets = [m for m in self.asked if m.shape == matrix.shape and m != matrix]
        letters = dict.fromkeys(ring.letter(c) for m in targets for c in m.letters + m.T.letters)
        for letter, (rows, columns) in product(letters, ((top, bottom), (bottom, top))):
            if letter.shape != (rows.shape[1], columns.shape[1]):
                continue
            for step in (
                identity + rows @ letter @ columns.T,
                identity - rows @ letter @ columns.T,
            ):
                for left, right in ((step, matrix), (matrix, step)):
                    for target in targets:
                        if self.known.by_reduction(target - left @ right):
                            self.factor(target, left, right)

    def shear(self, matrix: Poly, top: Poly, bottom: Poly) -> None:
        """Adds one block row to the other, and takes the columns apart, if that makes a zero."""
        identity = self.ring.identity(matrix.side)
        for shear in (bottom @ top.T, -bottom @ top.T):
            sheared = (identity + shear) @ matrix @ (identity - shear)
            if not (bottom.T @ sheared @ top).terms:
                self.factor(matrix, identity - shear, sheared @ (identity + shear))
                self.factor(sheared @ (identity + shear), sheared, identity + shear)

    def swap(self, matrix: Poly, top: Poly, bottom: Poly) -> None:
        """Exchanges the block columns, by three shears, to bring a unit block to the diagonal."""
        identity = self.ring.identity(matrix.side)
        (_, b), (c, _) = _quarters(matrix, top, bottom)
        if matrix in self.asked and {("", "")} in (b.terms.keys(), c.terms.keys()):
            upper, lower = identity + top @ bottom.T, identity - bottom @ top.T
            for shear in (upper, lower, upper):
                self.factor(matrix @ shear, matrix, shear)
                matrix = matrix @ shear
            self.visit(matrix)

    def pivot(self, matrix: Poly) -> None:
        """Block elimination on the first block, and on the last."""
        ring, parts = self.ring, self.known.ideal.partitions[matrix.side]
        for cut in dict.fromkeys((1, len(parts) - 1)):
            sizes = [reduce(Size.plus, part) for part in (parts[:cut], parts[cut:])]
            top, bottom = ring.partition(sizes)
            (a, b), (c, d) = _quarters(matrix, top, bottom)
            if not (b.terms and c.terms):
                upper = (a, b, d) if b.terms else (a.T, c.T, d.T)
                self.learn(by("det_triangular", *upper), upper[0], upper[2])
                self.equate(matrix if b.terms else matrix.T, _triangular(*upper))
                return
            self.combine_blocks(matrix, top, bottom)
            if sizes[0] == sizes[1]:
                self.shear(matrix, top, bottom)
                self.swap(matrix, top, bottom)
            for corner, leading in self.usable_corners(matrix, a, d):
                if complement := eliminate_block(self.known, matrix, sizes, leading):
                    self.visit(corner, complement)
            self.complement_minors(matrix, top @ top.T, bottom @ bottom.T)

    def usable_corners(self, matrix: Poly, first: Poly, last: Poly) -> list[tuple[Poly, bool]]:
        """The invertible ones. In a semidefinite matrix, a singular one does as well."""
        corners = [(first, True), (last, False)]
        invertible = [pair for pair in corners if self.known.invert(pair[0], self.side_effort)]
        if invertible or matrix not in self.asked or not self.known.prove_psd(matrix, QUICK):
            return invertible
        self.known.analyse(self.ring.apply("pinv", first), self.side_effort)
        return corners[:1]

    def complement_minors(self, matrix: Poly, first: Poly, second: Poly) -> None:
        """A corner of the inverse: `M (M^-1 P + Q) = P + M Q` has triangular factors."""
        inverse = self.known.inverse_of(matrix)
        if inverse and any(char_of(inverse.letter) in m.letters for m in self.asked):
            for p, q in ((first, second), (second, first)):
                self.factor(p + matrix @ q, matrix, inverse.letter @ p + q)
                self.visit(p + matrix @ q)

    def take_out_factors(self, matrix: Poly) -> None:
        """A square word that starts every term, or a scalar that divides every term."""
        ring, identity = self.ring, self.ring.identity(matrix.side)
        (scalars, word), coefficient = next(iter(matrix.terms.items()))
        for length in range(1, len(word) + 1):
            start = ring.word(word[:length])
            if start.shape == matrix.shape and start != matrix:
                if rest := after(matrix, start):
                    self.factor(matrix, start, rest)
                break
        for char in dict.fromkeys(scalars):
            if all(char in s for s, _ in matrix.terms) and matrix != identity * ring.letter(char):
                self.factor(matrix, identity * ring.letter(char), divided(matrix, char))
        coefficient = matrix.terms.get(("", ""), coefficient)
        if coefficient != 1 and matrix != identity * coefficient:
            self.factor(matrix, identity * coefficient, matrix * (1 / Fraction(coefficient)))
        elif coefficient != 1:
            self.learn(by("det_product", matrix, identity * (1 / Fraction(coefficient))))

    def rotate(self, matrix: Poly) -> None:
        """Sylvester's identity, with the first letter of what is added to the identity."""
        ring = self.ring
        added = matrix - ring.identity(matrix.side)
        if ("", "") in added.terms or not added.terms:
            return
        self.rotate_rank_ones(added)
        word = word_of(added)
        if word and (rest := after(added, start := ring.word(word[0]))):
            self.learn(
                by("det_sylvester", start, rest), ring.identity(start.shape[1]) + rest @ start
            )

    def rotate_rank_ones(self, added: Poly) -> None:
        """`I + sum u v'` has the determinant of a small matrix of numbers."""
        ring = self.ring
        rows: dict[str, Terms] = {}
        for (scalars, word), coefficient in added.terms.items():
            cut = next((i + 1 for i, c in enumerate(word) if ring.letters[c].shape[1] == ONE), 0)
            if not cut:
                return
            rows.setdefault(word[:cut], {})[scalars, word[cut:]] = coefficient
        if 1 < len(rows) <= 4 and added.side.dims:
            left = ring.block([[ring.word(column) for column in rows]])
            right = ring.block([[Poly(ring, (ONE, added.side), terms)] for terms in rows.values()])
            self.learn(by("det_sylvester", left, right))
            self.learn(by("det_leibniz", ring.identity(right.shape[0]) + right @ left))

    def divide(self, matrix: Poly) -> None:
        """Takes out an invertible matrix, where what is left is simpler or already known."""
        identity = self.ring.identity(matrix.side)
        inverses: list[Inverse] = list(self.known.inverses.values())
        for inverse in inverses:
            pair = (inverse.letter, inverse.matrix)
            if inverse.letter.is_scalar:
                if not any(set(p.letters) & set(s) for s, _ in matrix.terms for p in pair):
                    continue
                pair = (identity * inverse.letter, identity * inverse.matrix)
            if pair[0].shape != matrix.shape:
                continue
            for factor, reciprocal in (pair, pair[::-1]):
                rest = self.known.ideal.reduce(reciprocal @ matrix)[0]
                if matrix == factor:
                    self.factor(identity, factor, reciprocal)
                elif (
                    rest in self.seen
                    or _size(rest) <= _size(matrix)
                    or (("", "") in rest.terms and ("", "") not in matrix.terms)
                ):
                    self.factor(matrix, factor, rest)
                if not inverse.letter.is_scalar and len(factor.terms) > 1:
                    extra = self.known.ideal.reduce(reciprocal @ (matrix - factor))[0]
                    if len(extra.terms) == 1:
                        self.factor(matrix, factor, identity + extra)
