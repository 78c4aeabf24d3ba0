"""Removes subtracted inverses from an inequality, as one passes from a Schur complement to its block.

For semidefinite `M`, `-B' M^+ B` is the least value of `Z' M Z - B' Z - Z' B`. So the gain
`Z = M^+ B` gets a name, and the goal is then proved as if `Z` were arbitrary.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from schur.kernel.ring import Coefficient, Poly, Terms, accumulate, commute
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, negate
from schur.prover.linear import ratio
from schur.prover.middles import inverse_symmetry, sandwich
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR

MAX_LIFTS = 8


def lift(known: Knowledge, goal: Poly) -> tuple[Poly, Lemma | None]:
    """The lifted goal, and the equation `goal - lifted = 0` if anything was lifted."""
    ring, links = known.ring, []
    for _ in range(MAX_LIFTS):
        found = next(_subtracted_squares(known, goal), None)
        if not found:
            break
        semidefinite, weight, b = found
        matrix = semidefinite.poly
        x = ring.apply("pinv", matrix)
        gain, definition = ring.apply("name", x @ b), by("definition", x @ b)
        known.gains.update((char_of(gain), char_of(gain.T)))
        # With D = Z - X B, this is B' X B - B' Z - Z' B + Z' M Z.
        excess = combine(
            ((gain.T @ matrix - b.T) * weight, definition, 1),
            (ring.identity(goal.side) * weight, definition.T, matrix @ x @ b - b),
            (b.T * weight, sandwich(known, x, semidefinite), b),
            (b.T * weight, negate(_asymmetry(known, x, semidefinite)), b),
        )
        goal = goal + excess.poly
        links.append(negate(excess))
    return goal, add(*links) if links else None


def _asymmetry(known: Knowledge, x: Poly, semidefinite: Lemma) -> Lemma:
    return inverse_symmetry(semidefinite.poly, by("symmetry", semidefinite))


def _subtracted_squares(known: Knowledge, goal: Poly) -> Iterator[tuple[Lemma, Poly, Poly]]:
    """Each `M >= 0`, scalar `c` and `B` such that the goal has `-c B' M^+ B`; the latest `M` first."""
    ring = known.ring
    for char in reversed(goal.letters):
        letter = ring.letters[char]
        if letter.kind != "pinv" or letter.shape[0] != letter.shape[1]:
            continue
        splits = list(_splits(known, goal, char))
        for coefficient, scalars, left, right in splits:
            if coefficient > 0 or known.mirror(left) != right:
                continue
            counts = Counter(scalars)
            root = "".join(c * (power // 2) for c, power in counts.items())
            odd = "".join(c for c, power in counts.items() if power % 2)
            terms: Terms = {}
            for other, other_scalars, other_left, other_right in splits:
                rest = divide(other_scalars, commute(odd, root))
                if (
                    other_left == left
                    and rest is not None
                    and (right or left or other_scalars == scalars or not letter.central)
                ):
                    accumulate(terms, (rest, other_right), ratio(other, coefficient))
            if semidefinite := known.prove_psd(letter.argument, NORMAL):
                weight = Poly(ring, SCALAR, {(odd, ""): -coefficient})
                yield semidefinite, weight, Poly(ring, (letter.shape[0], goal.side), terms)
            break


def _splits(known: Knowledge, goal: Poly, char: str) -> Iterator[tuple[Coefficient, str, str, str]]:
    """The terms that have the letter once, with the words to its left and right."""
    letters = known.ring.letters
    for (scalars, word), coefficient in goal.terms.items():
        word = word.translate(known.ideal.symmetric)
        if not letters[char].central:
            if word.count(char) == 1:
                yield coefficient, scalars, *word.split(char)  # type: ignore[misc]
        elif scalars.count(char) == 1:
            narrow = [i for i in range(1, len(word)) if letters[word[i]].shape[0] == ONE]
            narrow = narrow or ([0] if not word and goal.shape == SCALAR else [])
            for cut in narrow:
                yield coefficient, scalars.replace(char, ""), word[:cut], word[cut:]
