"""The semidefinite matrices `P` that can stand in the middle of a square `W' P W`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from schur.kernel.ring import Poly
from schur.prover.knowledge import NORMAL, QUICK, Inverse, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, negate, shift, trivial
from schur.tree import Size


def letter_psd(known: Knowledge, char: str) -> Lemma | None:
    """That one letter is semidefinite, from a hypothesis or from its definition."""
    ring, letter = known.ring, known.ring.letters[char]
    poly = ring.letter(char)
    if poly in known.semidefinite or letter.shape[0] != letter.shape[1]:
        return known.semidefinite.get(poly)
    if ("letter", poly) in known.failed:
        return None
    known.failed["letter", poly] = NORMAL
    lemma, argument = None, letter.argument
    if letter.kind == "dimension":
        size = ring.identity(Size((argument,)))
        lemma = by("trace_sign", congruence(None, size))
    elif letter.kind == "name" and char in known.names:
        inner = known.prove_psd(argument, NORMAL)
        lemma = inner and shift(inner, by("definition", argument))
    elif letter.kind == "pinv" and (inner := known.prove_psd(argument, NORMAL)):
        lemma = shift(congruence(inner, poly), negate(sandwich(known, poly, inner)))
    elif letter.kind == "det" and (inner := known.prove_psd(argument, NORMAL)):
        lemma = by("det_sign", inner)
    elif letter.kind in ("trace", "symbol") and letter.central:
        lemma = known.prove_psd(poly, QUICK)
    if lemma:
        known.semidefinite[poly] = lemma
        known.ideal.add(by("symmetry", lemma))
    return lemma


def odd_and_root(scalars: str) -> tuple[str, str]:
    """The product as `odd root^2`."""
    powers = Counter(scalars).items()
    return "".join(c for c, k in powers if k % 2), "".join(c * (k // 2) for c, k in powers)


def scalar_signs(known: Knowledge, scalars: str) -> tuple[Lemma, ...] | None:
    """That each of these scalars is nonnegative."""
    signs = [letter_psd(known, char) for char in sorted(scalars)]
    return tuple(filter(None, signs)) if all(signs) else None


def inverse_symmetry(matrix: Poly, symmetric: Lemma) -> Lemma:
    """From `M' - M = 0`, that `X' - X = 0` for `X = M^+`."""
    if not symmetric.poly.terms:
        return trivial(matrix.ring, matrix.shape)
    return by("equal_arguments", "pinv", matrix.T, symmetric)


def sandwich(known: Knowledge, letter: Poly, semidefinite: Lemma) -> Lemma:
    """`X' M X - X = 0` for the pseudo-inverse `X` of a semidefinite `M`."""
    matrix = semidefinite.poly
    inverse: Inverse | None = known.inverse_of(matrix)
    asymmetry = inverse_symmetry(matrix, by("symmetry", semidefinite))
    absorbed = combine((1, inverse.left, letter)) if inverse else by("penrose", matrix, 1)
    return add(combine((1, asymmetry, matrix @ letter)), absorbed)


def trace_of_square(known: Knowledge, middle: Lemma | None, w: Poly, outer: Lemma | None) -> Lemma:
    """`tr(Q W' P W) >= 0`, through the square root of `Q`."""
    if not outer:
        return by("trace_sign", congruence(middle, w))
    root = by("square_root", outer)
    known.ideal.add(root)
    rooted = congruence(middle, w @ known.ring.apply("root", outer.poly))
    gap = combine((-congruence(middle, w).poly, root, 1))
    return shift(by("trace_sign", rooted), by("trace_of_zero", gap))


def middles_for(known: Knowledge, half: Poly) -> Iterator[tuple[Lemma | None, Poly]]:
    """Each known middle that fits `half`, placed in a block of it if need be."""
    rows = half.shape[0]
    yield None, half
    letters = (letter_psd(known, c) for c in list(known.inverses) if c >= known.ring.flip(c))
    for middle in dict.fromkeys([*known.hypotheses, *filter(None, letters)]):
        if middle.poly.is_scalar:
            continue
        if middle.poly.side == rows:
            yield middle, half
            continue
        known.ideal.meet(middle.poly)
        for embedding in known.ideal.embeddings(middle.poly.side):
            if embedding.shape[1] == rows:
                yield middle, embedding @ half
