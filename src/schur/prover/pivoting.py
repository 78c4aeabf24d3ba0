"""Schur complements: completes the square in one letter of a goal, or in one block of a hypothesis.

`h' D h + h' B + B' h + C` is a square in `D`, plus `C - B' D^+ B`, if `B` is in the range of `D`.
"""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from schur.kernel.ring import Poly, word_of
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, congruence, negate, shift, sum_psd
from schur.prover.lifting import as_words, inverse_squares
from schur.prover.nullspace import nonnegative_zero
from schur.tree import ONE, SCALAR

MAX_PIVOTS = 3
MAX_TERMS = 60


class _Quadratic(NamedTuple):
    h: Poly
    d: Poly
    b: Poly
    c: Poly


def by_completing_the_square(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if known.depth > 3 or len(goal.terms) > MAX_TERMS:
        return None
    for h, d, b, c in islice(_quadratics(known, goal), MAX_PIVOTS):
        if not (middle := known.prove_psd(d, NORMAL)):
            continue
        shifted = _reciprocal(known, d) @ b
        known.analyse(shifted, NORMAL)
        if not known.prove_zero(d @ shifted - b, NORMAL):
            continue
        if rest := known.prove_psd(c - b.T @ shifted, effort):
            total = sum_psd(congruence(middle, h + shifted), rest)
            return known.conclude(goal, total)
    return None


def complements_of_hypotheses(known: Knowledge) -> Iterator[Lemma]:
    """Of each diagonal block of each semidefinite matrix that has a few."""
    for lemma in list(known.hypotheses):
        blocks = known.ideal.embeddings(lemma.poly.side)
        for pivot in blocks if 1 < len(blocks) <= MAX_PIVOTS else ():
            others = known.ring.block([[block for block in blocks if block != pivot]])
            d, b = pivot.T @ lemma.poly @ pivot, pivot.T @ lemma.poly @ others
            if not (d.terms and b.terms):
                continue
            shifted = _reciprocal(known, d) @ b
            known.analyse(shifted, QUICK)
            null = pivot - pivot @ _reciprocal(known, d) @ d
            if flat := known.by_reduction(-(null.T @ lemma.poly @ null)):
                known.ideal.add(by("vanishing", lemma, null, nonnegative_zero(flat)))
            square = congruence(lemma, others - pivot @ shifted)
            plain = others.T @ lemma.poly @ others - b.T @ shifted
            if equation := known.prove_zero(square.poly - plain, QUICK):
                yield shift(square, negate(equation))


def duals_of_hypotheses(known: Knowledge) -> Iterator[tuple[Lemma, Lemma]]:
    """`C >= B' X B` gives `X^-1 >= B C^-1 B'`: they are the two complements of one matrix."""
    for lemma in list(known.hypotheses):
        opened = as_words(lemma.poly) if lemma.poly.shape == SCALAR else lemma.poly
        for b, x in islice(_subtracted_squares(known, opened), 1):
            c = opened + b.T @ x @ b
            middle = known.prove_psd(x, QUICK)
            is_regular = char_of(x) in known.inverses or _is_invertible(known, x)
            if not (middle and is_regular and _is_invertible(known, c)):
                continue
            m = _reciprocal(known, x)
            v = _reciprocal(known, c) @ b.T
            total = sum_psd(congruence(lemma, v), congruence(middle, m - b @ v))
            if equation := known.prove_zero(m - b @ v - total.poly, QUICK):
                yield lemma, shift(total, equation)


def _subtracted_squares(known: Knowledge, poly: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Each `B` and `X` for which it has `-B' X B`, where `X` is one letter or the identity."""
    ring = known.ring
    for found in inverse_squares(known, -poly):
        if found.weight == ring.number(1) and not found.x.is_scalar:
            yield found.b, found.x
    for (scalars, word), coefficient in poly.terms.items():
        half = len(word) // 2
        if coefficient == -1 and half and not scalars and word == known.mirror(word):
            b = ring.word(word[-half:])
            yield b, ring.word(word[half:-half], b.shape[0])


def _apart(matrix: Poly) -> tuple[Poly, Poly]:
    """`c` and `W`, if it is a multiple of one word; otherwise 1 and the matrix."""
    ring = matrix.ring
    if len({word for _, word in matrix.terms}) != 1 or matrix.shape == SCALAR:
        return ring.number(1), matrix
    weight = Poly(ring, SCALAR, {(scalars, ""): c for (scalars, _), c in matrix.terms.items()})
    return weight, ring.word(word_of(matrix), matrix.side)


def _is_invertible(known: Knowledge, matrix: Poly) -> bool:
    return all(known.invert(factor, QUICK) for factor in _apart(matrix))


def _reciprocal(known: Knowledge, matrix: Poly) -> Poly:
    """Its pseudo-inverse, with a scalar factor taken out."""
    weight, rest = _apart(matrix)
    own = known.inverses.get(char_of(rest))
    inverse = own.matrix if own else known.ring.apply("pinv", rest)
    return inverse * known.ring.apply("pinv", weight)


def _quadratics(known: Knowledge, goal: Poly) -> list[_Quadratic]:
    """The ways to read the goal that leave a rest free of `h`, the simplest pivot first."""
    ring = known.ring
    if goal.shape == SCALAR:
        scalar = ring.as_scalar(goal)
        inside = "".join(word_of(ring.letters[c].argument) for c in _forms(scalar, scalar.letters))
        columns = (c for c in inside + ring.flip(inside) if ring.letters[c].shape[1] == ONE)
        found = [_in_vector(known, scalar, char) for char in sorted(set(columns))]
    else:
        found = [_in_end(goal, char) for char in sorted({w[-1] for _, w in goal.terms if w})]
    useful = (q for q in found if q and q.d.terms and (q.b.terms or goal.shape == SCALAR))
    return sorted(useful, key=lambda q: (len(_apart(q.d)[1].letters), len(q.d.terms)))


def _forms(poly: Poly, chars: str | list[str]) -> list[str]:
    letters = poly.ring.letters
    return [c for c in chars if letters[c].kind == "trace" and letters[c].argument.shape == SCALAR]


def _in_end(goal: Poly, char: str) -> _Quadratic | None:
    ring, h = goal.ring, goal.ring.letter(char)
    start, side = ring.flip(char), h.shape[0]
    terms = goal.terms.items()
    inner = {(s, w[1:-1]): c for (s, w), c in terms if w[1:] and w[0] == start and w[-1] == char}
    d = Poly(ring, (side, side), inner)
    left = goal - h.T @ d @ h
    b = Poly(ring, h.shape, {(s, w[1:]): c for (s, w), c in left.terms.items() if w[:1] == start})
    rest = left - h.T @ b - b.T @ h
    return None if char in rest.letters + b.letters + d.letters else _Quadratic(h, d, b, rest)


def _in_vector(known: Knowledge, goal: Poly, char: str) -> _Quadratic | None:
    """The forms that have the vector are turned so that it stands at their ends."""
    ring, h = known.ring, known.ring.letter(char)
    d, b, rest = ring.zero((h.shape[0], h.shape[0])), ring.zero(h.shape), ring.zero(SCALAR)
    half = Fraction(1, 2)
    for (scalars, _), coefficient in goal.terms.items():
        words = []
        for form in _forms(goal, scalars):
            word = word_of(ring.letters[form].argument)
            if char in (word[-1], ring.flip(word[0])):
                words.append(word if word[-1] == char else ring.flip(word))
                scalars = scalars.replace(form, "", 1)
        weight = ring.scalar(scalars, coefficient)
        closed = [word for word in words if word[0] == ring.flip(char)]
        if len(words) + len(closed) > 2:
            return None
        if closed or words[1:]:
            inner = closed[0][1:-1] if closed else ring.flip(words[0][:-1]) + words[1][:-1]
            middle = ring.word(inner, h.shape[0]) * weight * half
            d += middle + middle.T
        elif words:
            b += ring.word(words[0][:-1], h.shape[0]).T * weight * half
        else:
            rest += weight
    is_free = h.depends.isdisjoint(d.depends | b.depends | rest.depends)
    return _Quadratic(h, known.symmetrised(d), b, rest) if is_free else None
