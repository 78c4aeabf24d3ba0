"""One argument for invertibility, rank and ranges: see what `M x = 0` gives for `x = I - M^+ M`.

Its engine is that a sum of semidefinite terms vanishes only if each does.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import islice, pairwise, product
from operator import mul

from schur.kernel.ring import Poly, Terms, word_of
from schur.prover.determinants import relate_determinants
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, Square, add, by, combine, congruence, negate, shift
from schur.prover.linear import Span, ratio
from schur.prover.middles import middles_for
from schur.tree import SCALAR, Size

COMPLETION_STEPS = (800, 4_000, 40_000)
MAX_SUMMANDS = 12
MAX_HALF_WORDS = 24


def left_inverse(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    """`M^+ M - I = 0`. On failure, `known` keeps what else `I - M^+ M` was found to annihilate."""
    ring = known.ring
    projector = ring.identity(matrix.shape[1]) - ring.apply("pinv", matrix) @ matrix
    x, definition = ring.apply("name", projector), by("definition", projector)
    annihilated = combine((matrix, definition, 1), (-1, by("penrose", matrix, 0), 1))
    semidefinite = _signed(known, matrix, effort)

    local = known.fork()
    local.ideal.add(annihilated)
    found = []
    for equation in _consequences(local, semidefinite, annihilated, x, effort):
        if equation:
            found.append(equation)
            local.ideal.add(equation)
            _define_gains(local, equation.poly)
        vanishes = equation if equation and equation.poly == x else local.by_reduction(x)
        if vanishes:
            return combine((1, definition, 1), (-1, vanishes, 1))
    for equation in found:
        if (front := _front(equation.poly, x)) is not None:
            known.ideal.add(combine((1, equation, 1), (-front, definition, 1)))
            _define_gains(known, front)
    return None


def _define_gains(known: Knowledge, poly: Poly) -> None:
    """A sum of squares may name its gains, and the rules know nothing of those names yet."""
    for char in known.letters_below(poly, "name"):
        if char in known.gains:
            definition = by("definition", known.ring.letters[char].argument)
            known.ideal.add(definition, char.__eq__)


def _signed(known: Knowledge, matrix: Poly, effort: int) -> Lemma | None:
    """That the matrix, its negative or its symmetric part is semidefinite."""
    if matrix.shape[0] != matrix.shape[1]:
        return None
    for level in range(min(effort, 1) + 1):
        if lemma := known.prove_psd(matrix, level) or known.prove_psd(-matrix, QUICK):
            return lemma
    return known.prove_psd(matrix + matrix.T, NORMAL) if effort and matrix != matrix.T else None


def _front(poly: Poly, x: Poly) -> Poly | None:
    """The `F` with `poly = F x`."""
    char = char_of(x)
    terms: Terms = {}
    for (scalars, word), coefficient in poly.terms.items():
        if char not in (scalars if x.is_scalar else word[-1:]):
            return None
        rest = (scalars.replace(char, "", 1), word) if x.is_scalar else (scalars, word[:-1])
        terms[rest] = coefficient
    return Poly(poly.ring, poly.shape, terms)


def _consequences(
    local: Knowledge, semidefinite: Lemma | None, annihilated: Lemma, x: Poly, effort: int
) -> Iterator[Lemma | None]:
    """New equations, cheapest first. None means that the rules have grown."""
    if semidefinite:
        form = combine((x.T, annihilated, 1))
        wanted = x.T @ semidefinite.poly @ x
        form = form if wanted in (form.poly, -form.poly) else add(form, form.T)
        form = form if form.poly == wanted else negate(form)
        opposite = nonnegative_zero(negate(form))
        yield from islice(vanishing(local, semidefinite, x, opposite), MAX_SUMMANDS)
    yield None
    if x.is_scalar and local.letters_below(annihilated.poly, "det"):
        yield from relate_determinants(local, annihilated.poly, effort)
    for level in range(effort + 1):
        yield from local.ideal.complete(COMPLETION_STEPS[level] // 2)
        for _ in range(3 if effort else 0):
            new = list(islice(vanishing_squares(local, x), MAX_SUMMANDS))
            yield from new
            local.invert_coefficients(char_of(x))
            yield from local.ideal.complete(COMPLETION_STEPS[level] // 2)
            if not new:
                break


def nonnegative_zero(equation: Lemma) -> Lemma:
    """What is zero is semidefinite."""
    return shift(congruence(None, equation.poly.ring.zero(equation.poly.shape)), equation)


def vanishing(
    known: Knowledge,
    middle: Lemma | None,
    v: Poly,
    opposite: Lemma,
    factors: tuple[Lemma, ...] = (),
) -> Iterator[Lemma]:
    """From `P >= 0` and `-c V' P V >= 0`, that `V` annihilates each square of which `P` is a sum.

    `P` is `middle`, or the identity, and `c` is the product of `factors`.
    """
    ring = known.ring
    if (
        not middle
        or middle.rule not in ("rewrite", "squares", "trace_sign")
        or char_of(middle.poly)
    ):
        yield _annihilates(known, middle, v, opposite, factors)
    if not middle or (char_of(middle.poly) and known.inverse_of(middle.poly)):
        return
    if middle.rule == "rewrite":
        inner, equation = middle.arguments
        weighted = reduce(mul, (factor.poly for factor in factors), v.T)
        yield from vanishing(
            known, inner, v, shift(opposite, combine((weighted, equation, v))), factors
        )
    elif middle.rule == "trace_sign" and v.shape == SCALAR:
        (inner,) = middle.arguments
        identity = ring.identity(inner.poly.side)
        bound = (1, factors, by("trace_bound", inner), identity * v)
        both = by("squares", bound, (1, (opposite,), None, identity))
        yield from vanishing(known, inner, identity * v, both, factors)
    elif middle.rule == "squares":
        parts = [(c, (*factors, *f), p, w @ v) for c, f, p, w in middle.arguments if c and w.terms]
        yield from _each_square(known, parts, opposite)


def vanishing_trace(known: Knowledge, w: Poly, equation: Lemma) -> Iterator[Lemma]:
    """From `tr(W' W) = 0`, that `W = 0`."""
    square = by("trace_sign", congruence(None, w))
    return vanishing(known, square, known.ring.number(1), nonnegative_zero(negate(equation)))


def _each_square(known: Knowledge, parts: list[Square], opposite: Lemma) -> Iterator[Lemma]:
    """`opposite` says that minus the sum of `parts` is semidefinite."""
    parts.sort(key=lambda p: (bool(p[2] and not known.inverse_of(p[2].poly)), len(p[3].terms)))
    whole = (1, (), opposite, known.ring.identity(opposite.poly.side))
    for part in parts:
        weight, factors, middle, v = part
        others = (other for other in (whole, *parts) if other is not part)
        alone = by("squares", *((ratio(c, weight), *rest) for c, *rest in others))
        yield from vanishing(known, middle, v, alone, factors)


def _annihilates(
    known: Knowledge, middle: Lemma | None, v: Poly, opposite: Lemma, factors: tuple[Lemma, ...]
) -> Lemma:
    """`c P V = 0`, less whatever in `c P` is known to be invertible."""
    scaled = congruence(middle, known.ring.identity(v.shape[0]), *factors)
    equation = by("vanishing", scaled, v, opposite)
    others = [factor.poly for factor in factors]
    if middle and (inverse := known.inverse_of(middle.poly)) and inverse.matrix == middle.poly:
        rest = reduce(mul, others, v)
        equation = combine((inverse.letter, equation, 1), (-1, inverse.left, rest))
    elif middle:
        v = middle.poly @ v
    for scalar in list(others):
        if (inverse := known.inverse_of(scalar)) and inverse.matrix == scalar:
            others.remove(scalar)
            divisor = known.ring.identity(v.shape[0]) * inverse.letter
            rest = reduce(mul, others, v)
            equation = combine((divisor, equation, 1), (-1, inverse.left, rest))
    return equation


def vanishing_squares(known: Knowledge, x: Poly) -> Iterator[Lemma]:
    """Looks among the ends of the rules for words `w x` whose squares have a zero positive sum."""
    ring, char = known.ring, char_of(x)
    halves = {x: None}
    for rule in list(known.ideal.rules.values()):
        for scalars, word in rule.lemma.poly.terms:
            if word and any(c == char or char in _pieces(known, c) for c in (word[-1], *scalars)):
                scalar = x if x.is_scalar else 1
                ends = (ring.word(word[i:]) * scalar for i in range(len(word)))
                halves.update(dict.fromkeys(ends))
    for lemma in known.hypotheses if not x.is_scalar else ():
        squared = (
            c for _, word in lemma.poly.terms for b, c in pairwise(word) if b == ring.flip(c)
        )
        fronts = (front for front in map(ring.letter, squared) if front.shape[1] == x.shape[0])
        halves.update(dict.fromkeys(front @ x for front in fronts))
    ordered = sorted(halves, key=lambda half: len(word_of(half)))[:MAX_HALF_WORDS]
    yield from vanishing_among(known, ordered)


def _occurs_squared(known: Knowledge, scalar: Poly) -> bool:
    square = 2 * char_of(scalar)
    return bool(square) and any(square in s for h in known.hypotheses for s, _ in h.poly.terms)


def _pieces(known: Knowledge, char: str) -> list[str]:
    letter = known.ring.letters[char]
    return letter.argument.letters if letter.kind == "name" else []


def vanishing_among(known: Knowledge, halves: Sequence[Poly]) -> Iterator[Lemma]:
    """What follows where squares of these halves have a positive combination that is zero."""
    spans: dict[Size, Span[Square]] = {}
    signs = [lemma for lemma in known.hypotheses if lemma.poly.is_scalar]
    weights: list[tuple[Lemma, ...]] = [(), *((sign,) for sign in signs[-3:])]
    weights += [(sign, sign) for sign in signs[-3:] if _occurs_squared(known, sign.poly)]
    for half in halves:
        for (middle, w), factors in product(middles_for(known, half), weights):
            if not known.ideal.reduce(middle.poly @ w if middle else w)[0].terms:
                continue
            normal = known.ideal.reduce(congruence(middle, w, *factors).poly)[0]
            span = spans.setdefault(w.shape[1], Span())
            relation = span.add((1, factors, middle, w), normal.terms)
            if relation and all(weight > 0 for weight in relation.values()):
                parts: list[Square] = [(c, *square[1:]) for square, c in relation.items()]
                if total := known.by_reduction(by("squares", *parts).poly):
                    yield from _each_square(known, parts, nonnegative_zero(negate(total)))
