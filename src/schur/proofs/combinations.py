"""Sums of multiples of equations, kept in few terms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from schur.kernel.ring import Poly, Terms
from schur.proofs.code import transposed
from schur.proofs.unfolding import Unfolder
from schur.tree import SCALAR


@dataclass(frozen=True)
class Term:
    """`left * equation * right`. `equation` is code, and `value` is what it says is zero."""

    left: Poly
    equation: str
    value: Poly
    right: Poly

    def transposed(self) -> Term:
        code = self.equation if self.value == self.value.T else transposed(self.equation)
        return Term(self.right.T, code, self.value.T, self.left.T)


def merge(terms: Sequence[Term], unfold: Unfolder) -> tuple[Term, ...]:
    """The same sum, collected from the right or from the left, whichever is shorter."""
    mirrored = _collect([term.transposed() for term in terms], unfold)
    from_left = tuple(_settled(term.transposed(), unfold) for term in mirrored)
    return min(_collect(terms, unfold), from_left, key=len)


def substitutions(
    goal: Poly, equation: str, value: Poly, unfold: Unfolder
) -> Iterator[tuple[Term, ...]]:
    """Each way to get `goal` just by putting in what the equation says that one matrix is."""
    ring, words = goal.ring, "".join(word for _, word in value.terms)
    for (scalars, char), coefficient in value.terms.items():
        if scalars or len(char) != 1 or words.count(char) != 1:
            continue
        terms = []
        for monomial in unfold.monomials(goal):
            (((weights, word), c),) = monomial.terms.items()
            if word.count(char) == 1:
                before, after = word.split(char)
                front: Terms = {(weights, before): Fraction(c) / coefficient}
                left = Poly(ring, (goal.shape[0], value.shape[0]), front)
                terms.append(Term(left, equation, value, ring.word(after, value.shape[1])))
        products = (term.left @ value @ term.right for term in terms)
        if terms and not unfold(ring.total(goal.shape, products) - goal).terms:
            yield merge(terms, unfold)


def _settled(term: Term, unfold: Unfolder) -> Term:
    """An equation between numbers commutes, so all that multiplies it goes to the left."""
    if term.value.shape != SCALAR:
        return term
    identity = unfold.ring.identity(term.right.shape[1])
    return Term(unfold(term.left @ term.right), term.equation, term.value, identity)


def _collect(terms: Sequence[Term], unfold: Unfolder) -> tuple[Term, ...]:
    """Adds up what stands before each right-hand word, then what stands after equal sums."""
    ring = unfold.ring
    by_right: dict[tuple[str, Poly, Poly], Poly] = {}
    for term in (_settled(term, unfold) for term in terms):
        left = unfold(term.left)
        for (scalars, word), coefficient in unfold(term.right).terms.items():
            key = (term.equation, term.value, ring.word(word, term.right.shape[0]))
            share = left * ring.scalar(scalars, coefficient)
            by_right[key] = by_right[key] + share if key in by_right else share
    by_left: dict[tuple[str, Poly, Poly], Poly] = {}
    for (equation, value, right), left in by_right.items():
        if left.terms:
            lead = Fraction(left.terms[min(left.terms)])
            key, share = (equation, value, left * (1 / lead)), right * lead
            by_left[key] = by_left[key] + share if key in by_left else share
    return tuple(Term(left, code, value, right) for (code, value, left), right in by_left.items())
