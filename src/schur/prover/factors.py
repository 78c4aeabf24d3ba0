"""Factors of a square matrix that has been multiplied out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from schur.kernel.ring import Poly, Terms, word_of
from schur.prover.commuting import factored
from schur.prover.ideal import divided
from schur.prover.linear import ratio


def cofactors(poly: Poly, lead: str) -> Iterator[tuple[Poly, Poly, Poly, Poly]]:
    """For each cut of `lead` into square words `u v`: those, and `L` and `R` of `L v` and `u R`.

    If `poly` is a product of factors that lead with `u` and `v`, they are `L` and `R`.
    """
    ring, terms = poly.ring, poly.terms.items()
    for cut in range(1, len(lead)):
        start, end = lead[:cut], lead[cut:]
        if ring.letters[end[0]].shape[0] == poly.side:
            lefts: Terms = {(s, w[: -len(end)]): c for (s, w), c in terms if w.endswith(end)}
            rights: Terms = {(s, w[cut:]): c for (s, w), c in terms if w.startswith(start)}
            left, right = Poly(ring, poly.shape, lefts), Poly(ring, poly.shape, rights)
            yield ring.word(start), ring.word(end), left, right


def factorings(matrix: Poly) -> Iterator[Sequence[Poly]]:
    """A scalar and two matrices whose product it is; or for a scalar, its irreducible factors."""
    ring = matrix.ring
    if matrix.is_scalar and (factors := factored(matrix))[1][1:]:
        yield ring.number(factors[0]), *factors[1]
    if len(matrix.terms) == 1:
        return
    (scalars, lead), coefficient = max(matrix.terms.items(), key=lambda term: len(term[0][1]))
    rest = matrix * ratio(1, coefficient)
    for char in scalars:
        rest = divided(rest, char)
    scalar = ring.scalar(scalars, coefficient)
    for *_, left, right in cofactors(rest, lead):
        if left @ right * scalar == matrix:
            yield scalar, left, right


def after(poly: Poly, start: Poly) -> Poly | None:
    """The `R` with `poly = start R`, if every term starts with that word."""
    prefix = word_of(start)
    if not all(word.startswith(prefix) for _, word in poly.terms):
        return None
    terms: Terms = {(s, word[len(prefix) :]): c for (s, word), c in poly.terms.items()}
    return Poly(poly.ring, (start.shape[1], poly.shape[1]), terms)
