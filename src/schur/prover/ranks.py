"""Tactics that prove `M^+ M = I`, cheapest first."""

from __future__ import annotations

from itertools import takewhile

from schur.kernel.ring import Poly
from schur.kernel.rules import left_invertible
from schur.prover.complements import complementary_ranges
from schur.prover.factors import factorings
from schur.prover.knowledge import NORMAL, Knowledge
from schur.prover.lemma import Lemma, by, combine
from schur.prover.nullspace import left_inverse
from schur.tree import ONE


def prove_rank(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    lemma = left_inverse(known, matrix, effort)
    if lemma or matrix.shape[0] != matrix.shape[1]:
        return lemma
    if matrix.is_scalar:
        return _by_factors(known, matrix, effort)
    tactics = (_by_transpose, _by_factors, _by_determinant, _by_complements)
    return next(filter(None, (tactic(known, matrix, effort) for tactic in tactics)), None)


def _by_transpose(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    lemma = left_inverse(known, matrix.T, effort) if matrix != matrix.T else None
    return lemma and known.learn_inverse(matrix.T, lemma).right.T


def _by_factors(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    for factors in factorings(matrix) if effort else ():
        inverses = list(takewhile(bool, (known.invert(f, effort) for f in factors)))
        if len(inverses) < len(factors):
            continue
        product = known.ring.identity(matrix.side)
        for inverse in filter(None, inverses):
            product = inverse.as_matrix(matrix.side) @ product
        if unit := known.prove_zero(product @ matrix - known.ring.identity(matrix.side), NORMAL):
            null = left_invertible(matrix).poly
            return combine((product, by("penrose", matrix, 0), 1), (-1, unit, null))
    return None


def _by_complements(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    """What annihilates one of two complementary ranges lies in the other."""
    sides = dict.fromkeys(known.ring.letters[char].shape[0] for char in matrix.letters)
    for side in sides if effort and known.depth == 1 else ():
        for local, _, fills in complementary_ranges(known, side):
            local.ideal.add(fills)
            if lemma := left_inverse(local, matrix, effort):
                return lemma
    return None


def _by_determinant(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    if not (effort and (known.given_determinants() or _may_be_given_by_entries(known, matrix))):
        return None
    nonzero = known.invert(known.ring.apply("det", matrix), effort)
    return by("det_nonzero", matrix, nonzero.left) if nonzero else None


def _may_be_given_by_entries(known: Knowledge, matrix: Poly) -> bool:
    """The determinant of `I + sum u v'` is a polynomial, which may be known not to vanish."""
    letters = known.ring.letters
    words = [word for _, word in matrix.terms if word]
    is_thin = all(any(letters[c].shape[1] == ONE for c in word) for word in words)
    return is_thin and len(words) > 1 and any(letters[c].central for c in known.inverses)
