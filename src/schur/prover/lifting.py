"""Removes inverses from an inequality, by completing the square in `B' M^+ B` for semidefinite `M`.

`B' M^+ B` is the greatest value of `B' Z + Z' B - Z' M Z`. Where it is subtracted, the best
`Z = M^+ B` gets a name, and the goal is proved as if `Z` were arbitrary. Where it is added, any `Z`
gives a lower bound, and the goal's cross terms show which.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from schur.kernel.ring import Coefficient, Poly, Terms, accumulate, commute
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, negate, shift, sum_psd
from schur.prover.linear import ratio
from schur.prover.middles import inverse_symmetry, letter_psd, odd_and_root, sandwich
from schur.prover.rewriting import divide
from schur.tree import ONE, SCALAR

MAX_LIFTS = 10
_Split = tuple[Coefficient, str, str, str]


class _InverseSquare(NamedTuple):
    """`weight B' X B`, where `X` is the pseudo-inverse of `semidefinite`."""

    weight: Poly
    b: Poly
    x: Poly
    semidefinite: Lemma


def lift(known: Knowledge, goal: Poly) -> tuple[Poly, Lemma | None]:
    """The goal without subtracted inverses, and `goal - lifted = 0` if there were any."""
    ring = known.ring
    links: list[Lemma] = []
    while len(links) < MAX_LIFTS and (found := next(inverse_squares(known, -goal), None)):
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
    """Proves the goal with one added inverse replaced by a tangent to it."""
    for added in inverse_squares(known, goal):
        for z in _points_of_contact(known, goal, added):
            if z.terms and (lemma := _by_tangent(known, goal, added, z, min(effort, NORMAL))):
                return lemma
    return None


def prove_forms(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """A scalar is nonnegative. It is tried with its quadratic forms as words, which show more."""
    opened = as_words(goal)
    lemma = known.prove_psd(opened, effort)
    return lemma and shift(lemma, by("one_by_one", goal - opened))


def as_words(goal: Poly) -> Poly:
    ring, parts = goal.ring, []
    for (scalars, word), coefficient in goal.terms.items():
        forms = [c for c in scalars if ring.letters[c].kind == "trace"]
        term = Poly(ring, SCALAR, {(scalars, word): coefficient})
        if (
            not word
            and len(forms) == 1
            and (form := ring.letters[forms[0]].argument).shape == SCALAR
        ):
            weight = ring.scalar(scalars.replace(forms[0], ""), ratio(coefficient, 2))
            term = (form + form.T) * weight
        parts.append(term)
    return ring.total(SCALAR, parts)


def _by_tangent(
    known: Knowledge, goal: Poly, added: _InverseSquare, z: Poly, effort: int
) -> Lemma | None:
    weight, b, x, semidefinite = added
    gap = b - semidefinite.poly @ z
    excess = (b.T @ x @ b - z.T @ b - gap.T @ z) * weight
    middle, sign = letter_psd(known, char_of(x)), known.prove_psd(weight, QUICK)
    if not middle or not sign or char_of(x) in (goal - excess).letters:
        return None
    square = congruence(middle, gap, *([] if weight == known.ring.number(1) else [sign]))
    if inverse := known.inverse_of(semidefinite.poly):
        equation: Lemma | None = combine(
            (gap.T * weight, inverse.left, z),
            (z.T * weight, by("symmetry", semidefinite), x @ b),
            (z.T * weight, inverse.right, b),
        )
    else:
        equation = known.prove_zero(excess - square.poly, effort)
    rest = equation and known.prove_psd(goal - excess, effort)
    return shift(sum_psd(rest, square), equation) if rest and equation else None


def _points_of_contact(known: Knowledge, goal: Poly, added: _InverseSquare) -> Iterator[Poly]:
    """A `Z`, of halves of the goal's squares, for which it has `-B' Z`, or part of `Z' M Z`."""
    ring, b = known.ring, added.b * added.weight
    terms = {m: c for m, c in goal.terms.items() if char_of(added.x) not in "".join(m)}
    halves = {
        word[len(word) - k :]
        for _, word in terms
        for k in range(len(word) // 2 + 1)
        if word[:k] == known.mirror(word[len(word) - k :])
    }
    crossing: Terms = {}
    for (own_scalars, own), unit in sorted(b.terms.items(), key=lambda term: -len(term[0][1])):
        block = own[0] if own[:1] in ring.embeddings else ""
        start = known.mirror(own[len(block) :])
        for (scalars, word), coefficient in terms.items():
            rest, half = divide(scalars, own_scalars), word[len(start) :]
            if rest is None or not word.startswith(start) or half not in halves:
                continue
            placed = ring.concat(block, half)
            if placed is not None and ring.word(placed, goal.side).shape == b.shape:
                is_square = word == known.mirror(word)
                crossing.setdefault((rest, placed), ratio(-coefficient, unit * (1 + is_square)))
        if not block:
            break
    yield Poly(ring, b.shape, crossing)
    fitting = [z for half in sorted(halves) if (z := ring.word(half, goal.side)).shape == b.shape]
    matrix = added.semidefinite.poly
    diagonal = ring.total(b.shape, (z for z in fitting if terms.keys() & (z.T @ matrix @ z).terms))
    yield from (diagonal, -diagonal)


def inverse_squares(known: Knowledge, goal: Poly) -> Iterator[_InverseSquare]:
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
        shape = (letter.shape[0], goal.side)
        if not letter.central and (weighted := _with_a_sum_as_weight(known, splits, left, right)):
            weight, b = weighted[0], Poly(ring, shape, weighted[1])
            if known.prove_psd(weight, QUICK):
                yield _InverseSquare(weight, b, ring.letter(char), semidefinite)
                continue
            if known.prove_psd(-weight, QUICK):
                continue
        odd, root = odd_and_root(scalars)
        terms: Terms = {}
        for other, other_scalars, other_left, other_right in splits:
            rest = divide(other_scalars, commute(odd, root))
            if other_left == left and rest is not None:
                # Between two scalars, a cross term and its transpose are one monomial.
                shared = letter.central and not right and other_scalars != scalars
                accumulate(terms, (rest, other_right), ratio(other, coefficient * (1 + shared)))
        weight = ring.scalar(odd, coefficient)
        b = Poly(ring, shape, terms)
        yield _InverseSquare(weight, b, ring.letter(char), semidefinite)


def _with_a_sum_as_weight(
    known: Knowledge, splits: list[_Split], left: str, right: str
) -> tuple[Poly, Terms] | None:
    """For a weight such as `1 - w`: it, and the terms of `B`."""
    weights: dict[str, Terms] = {}
    for coefficient, scalars, other_left, other_right in splits:
        if other_left == left:
            weights.setdefault(other_right, {})[scalars, ""] = coefficient
    if len(weights[right]) == 1:
        return None
    weight = Poly(known.ring, SCALAR, weights[right])
    monomial, unit = next(iter(weight.terms.items()))
    ratios = {word: ratio(terms.get(monomial, 0), unit) for word, terms in weights.items()}
    if any((weight * ratios[word]).terms != terms for word, terms in weights.items()):
        return None
    return weight, {("", word): factor for word, factor in ratios.items()}


def _splits(known: Knowledge, goal: Poly, char: str) -> Iterator[_Split]:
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
