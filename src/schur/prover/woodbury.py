"""Puts each link of a chain of named updates in information form, where the links add up."""

from __future__ import annotations

from schur.kernel.ring import Poly
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine
from schur.prover.lifting import inverse_squares
from schur.prover.rewriting import Rewriter
from schur.tree import ONE


def learn_information_form(known: Knowledge, name: Poly) -> None:
    """Of a new `let`: its inverse if it is a covariance, and its product with one if a mean."""
    if name == name.T and not name.is_scalar:
        _learn_precision(known, name)
    letters = known.ring.letters
    means = [c for c in known.names if letters[c].shape[1] == ONE and not letters[c].central]
    if not (means and known.precisions):
        return
    value, (precision, inverted, equations) = letters[means[-1]].argument, known.precisions[-1]
    if inverted in value.letters and precision.shape[1] == value.shape[0]:
        product, steps = precision @ value, [combine((precision, known.names[means[-1]], 1))]
        for equation in equations:
            # The full rules would fold the definition back, and learn nothing.
            local = Rewriter(known.ring, known.budget)
            local.add(equation)
            product, step = local.reduce(product)
            steps.append(step)
        known.ideal.add(add(*steps))


def _learn_precision(known: Knowledge, name: Poly) -> None:
    """`(P - B' M^-1 B)^-1 = P^-1 + H' R^-1 H`, where `B = H P` and `M = H P H' + R`."""
    ring, value = known.ring, known.ring.letters[char_of(name)].argument
    update = next(inverse_squares(known, -value), None)
    if not update or update.weight != ring.number(1):
        return
    _, b, x, semidefinite = update
    if not (prior := known.inverse_of(value + b.T @ x @ b)):
        return
    design = known.ideal.reduce(b @ prior.letter)[0]
    if not (noise := known.invert(known.ideal.reduce(semidefinite.poly - design @ b.T)[0], QUICK)):
        return
    total, identity = prior.letter + design.T @ noise.letter @ design, ring.identity(name.side)
    inverts = known.prove_zero(total @ value - identity, NORMAL)
    gain = inverts and known.prove_zero(total @ b.T @ x - design.T @ noise.letter, NORMAL)
    if not (inverts and gain):
        return
    left = add(inverts, combine((total, by("definition", value), 1)))
    precision = ring.apply("pinv", name)
    invertible = combine(
        (total, by("penrose", name, 0), 1), (-1, left, precision @ name - identity)
    )
    right = known.learn_inverse(name, invertible).right
    adds_up = combine((1, left, precision), (-total, right, 1))
    equations: list[Lemma] = [add(gain, combine((-1, adds_up, b.T @ x))), adds_up]
    known.precisions.append((precision, char_of(x), equations))
    for equation in equations:
        known.ideal.add(equation)
