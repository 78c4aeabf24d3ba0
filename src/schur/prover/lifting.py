"""Removes inverses from an inequality, by completing the square in `B' M^+ B` for semidefinite `M`.

`B' M^+ B` is the greatest value of `B' Z + Z' B - Z' M Z`. Where it is subtracted, the best
`Z = M^+ B` gets a name, and the goal is proved as if `Z` were arbitrary. Where it is added, any `Z`
gives a lower bound, and the goal's cross terms show which.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from schur.kernel.ring import Coefficient, Poly, Terms, accumulate, commute
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, negate, shift, sum_psd
from schur.prover.linear import ratio
from schur.prover.middles import inverse_symmetry, letter_psd, sandwich, scalar_signs
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR

MAX_LIFTS = 10


class _InverseSquare(NamedTuple):
    """`weight B' X B`, where `X` is the pseudo-inverse of `semidefinite`."""

    weight: Poly
    b: Poly
    x: Poly
    semidefinite: Lemma


def lift(known: Knowledge, goal: Poly) -> tuple[Poly, Lemma | None]:
    """The goal without subtracted inverses, and `goal - lifted = 0` if there were any."""
    ring, links = known.ring, []
    while len(links) < MAX_LIFTS and (found := next(_inverse_squares(known, -goal), None)):
        weight, b, x, semidefinite = found
        known.budget.spend(len(goal.terms))
        matrix = semidefinite.poly
        gain, definition = ring.apply("name", x @ b), by("definition", x @ b)
        known.gains.update((char_of(gain), char_of(gain.T)))
        asymmetry = inverse_symmetry(matrix, by("symmetry", semidefinite))
        # This comes to B' X B - B' Z - Z' B + Z' M Z.
        excess = combine(
            ((gain.T @ matrix - b.T) * weight, definition, 1),
            (ring.identity(goal.side) * weight, definition.T, matrix @ x @ b - b),
            (b.T * weight, sandwich(known, x, semidefinite), b),
            (-b.T * weight, asymmetry, b),
        )
        goal = goal + excess.poly
        links.append(negate(excess))
    return goal, add(*links) if links else None


def lower_bound(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Proves the goal with one added inverse replaced by its tangent."""
    for weight, b, x, semidefinite in _inverse_squares(known, goal):
        (((scalars, _), coefficient),) = weight.terms.items()
        z, matrix = _point_of_contact(known, goal, b * weight, char_of(x)), semidefinite.poly
        middle, factors = letter_psd(known, char_of(x)), scalar_signs(known, scalars)
        if not z.terms or not middle or factors is None:
            continue
        gap = b - matrix @ z
        square = by("squares", (coefficient, factors, middle, gap))
        tangent = (b.T @ x @ b - z.T @ b - gap.T @ z) * weight
        if char_of(x) in (goal - tangent).letters:
            continue
        if inverse := known.inverse_of(matrix):
            equation: Lemma | None = combine(
                (gap.T * weight, inverse.left, z),
                (z.T * weight, by("symmetry", semidefinite), x @ b),
                (z.T * weight, inverse.right, b),
            )
        else:
            equation = known.prove_zero(tangent - square.poly, min(effort, NORMAL))
        if equation and (rest := known.prove_psd(goal - tangent, min(effort, NORMAL))):
            return shift(sum_psd(rest, square), equation)
    return None


def _point_of_contact(known: Knowledge, goal: Poly, b: Poly, char: str) -> Poly:
    """A `Z`, made of halves of the goal's squares, for which it has `-B' Z` or part of `Z' M Z`."""
    ring, matrix = known.ring, known.ring.letters[char].argument
    terms = {
        (scalars, word.translate(known.ideal.symmetric)): coefficient
        for (scalars, word), coefficient in goal.terms.items()
        if char not in scalars + word
    }
    halves = {
        word[len(word) - k :]
        for _, word in terms
        for k in range(len(word) // 2 + 1)
        if word[:k] == known.mirror(word[len(word) - k :])
    }
    found: Terms = {}
    for (own_scalars, own), unit in sorted(b.terms.items(), key=lambda term: -len(term[0][1])):
        block = own[0] if own[:1] in ring.embeddings else ""
        start = known.mirror(own[len(block) :])
        for (scalars, word), coefficient in terms.items():
            rest, half = divide(scalars, own_scalars), word[len(start) :]
            if rest is not None and word.startswith(start) and half in halves:
                is_square = word == known.mirror(word)
                placed = ring.concat(block, half)
                if placed is not None and ring.word(placed, goal.side).shape == b.shape:
                    found.setdefault((rest, placed), ratio(-coefficient, unit * (1 + is_square)))
        if not block:
            break
    for half in sorted(halves) if not found else ():
        z = ring.word(half, goal.side)
        if z.shape == b.shape and not terms.keys().isdisjoint((z.T @ matrix @ z).terms):
            found["", half] = 1
    return Poly(ring, b.shape, found)


def _inverse_squares(known: Knowledge, goal: Poly) -> Iterator[_InverseSquare]:
    """Those that the goal adds, the latest inverse first."""
    ring = known.ring
    for char in reversed(goal.letters):
        letter = ring.letters[char]
        if letter.kind != "pinv" or letter.shape[0] != letter.shape[1]:
            continue
        splits = list(_splits(known, goal, char))
        diagonal = (
            split for split in splits if split[0] > 0 and known.mirror(split[2]) == split[3]
        )
        pivot = max(diagonal, key=lambda split: len(split[3]), default=None)
        if not pivot or not (semidefinite := known.prove_psd(letter.argument, NORMAL)):
            continue
        coefficient, scalars, left, right = pivot
        counts = Counter(scalars)
        root = "".join(c * (power // 2) for c, power in counts.items())
        odd = "".join(c for c, power in counts.items() if power % 2)
        terms: Terms = {}
        for other, other_scalars, other_left, other_right in splits:
            rest = divide(other_scalars, commute(odd, root))
            if other_left == left and rest is not None:
                # Between two scalars, a cross term and its transpose are one monomial.
                shared = letter.central and not right and other_scalars != scalars
                accumulate(terms, (rest, other_right), ratio(other, coefficient * (1 + shared)))
        weight = Poly(ring, SCALAR, {(odd, ""): coefficient})
        b = Poly(ring, (letter.shape[0], goal.side), terms)
        yield _InverseSquare(weight, b, ring.letter(char), semidefinite)


def _splits(known: Knowledge, goal: Poly, char: str) -> Iterator[tuple[Coefficient, str, str, str]]:
    """The terms that have the letter once, with the words to its left and right."""
    letters = known.ring.letters
    for (scalars, word), coefficient in goal.terms.items():
        word = word.translate(known.ideal.symmetric)
        if not letters[char].central:
            if word.count(char) == 1:
                left, right = word.split(char)
                yield coefficient, scalars, left, right
        elif scalars.count(char) == 1:
            narrow = [i for i in range(1, len(word)) if letters[word[i]].shape[0] == ONE]
            for cut in narrow or ([0] if not word and goal.shape == SCALAR else []):
                yield coefficient, scalars.replace(char, ""), word[:cut], word[cut:]
