"""Inequalities that involve traces and dimensions."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from schur.kernel.ring import Poly, word_of
from schur.prover.ideal import char_of, divided
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, by, combine, congruence, shift
from schur.prover.middles import letter_psd, trace_of_square
from schur.tree import SCALAR, Size


def under_the_trace(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`tr(Q G) >= 0` because `G >= 0` and `Q >= 0`, for a few ways to cut the cycles open."""
    if goal.shape != SCALAR:
        return None
    cycles = _cycles(known, known.ring.as_scalar(goal))
    shared = (
        [c for c in dict.fromkeys(cycles[0][1]) if all(c in w for _, w, _ in cycles)]
        if cycles
        else []
    )
    for outer in (None, *filter(None, (letter_psd(known, char) for char in shared))):
        for opened in _opened(known, cycles, char_of(outer.poly) if outer else ""):
            if lemma := known.prove_psd(opened, effort):
                traced = trace_of_square(known, lemma, known.ring.identity(opened.side), outer)
                equation = known.by_reduction(goal - traced.poly)
                return equation and shift(traced, equation)
    return None


def _cycles(known: Knowledge, goal: Poly) -> list[tuple[Poly, str, Size]]:
    """The weight, word and width of each term, if each is one trace."""
    ring, cycles = known.ring, []
    for (scalars, _), coefficient in goal.terms.items():
        traces = [c for c in scalars if ring.letters[c].kind in ("trace", "dimension")]
        if len(traces) != 1:
            return []
        argument = ring.letters[traces[0]].argument
        weight = ring.scalar(scalars.replace(traces[0], "", 1), coefficient)
        is_word = isinstance(argument, Poly)
        cycles.append(
            (weight, word_of(argument), argument.side)
            if is_word
            else (weight, "", Size((argument,)))
        )
    return cycles


def _opened(known: Knowledge, cycles: list[tuple[Poly, str, Size]], cut: str) -> Iterator[Poly]:
    """Symmetric matrices whose trace, with the letter `cut` in front, is the sum of the cycles."""
    ring, choices = known.ring, []
    for weight, word, size in cycles:
        starts = (word[i:] + word[:i] for i in range(len(word) or 1))
        side = ring.letters[cut].shape[0] if cut else size
        turns = [ring.word(w[len(cut) :], side) * weight for w in starts if w.startswith(cut)]
        turns.sort(key=lambda turn: turn != turn.T)
        choices.append([(turn + turn.T) * Fraction(1, 2) for turn in turns])
    for shape in dict.fromkeys(turn.shape for turn in choices[0]) if choices else ():
        picked = [next((turn for turn in turns if turn.shape == shape), None) for turns in choices]
        if all(picked) and shape != SCALAR:
            yield ring.total(shape, filter(None, picked))


def by_cauchy_schwarz(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`b G1 + G0 = b (G1 + b^+ G0)`, for a nonnegative `b` that multiplies each positive term."""
    ring = known.ring
    scalar = ring.as_scalar(goal) if goal.shape == SCALAR else goal
    positive = [scalars for (scalars, _), c in scalar.terms.items() if c > 0]
    for char in dict.fromkeys(positive[0] if positive else ""):
        everywhere = all(char in scalars for scalars in positive)
        if (
            not everywhere
            or ring.letters[char].kind != "trace"
            or not (sign := letter_psd(known, char))
        ):
            continue
        reciprocal = ring.apply("pinv", ring.letter(char))
        cofactor = divided(scalar, char)
        quotient = cofactor + (scalar - cofactor * ring.letter(char)) * reciprocal
        if lemma := known.prove_psd(quotient, effort):
            product = congruence(lemma, ring.identity(goal.side), sign)
            if lemma := known.conclude(goal, product, effort):
                return lemma
    return None


def by_trace_bound(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds `0 <= P <= tr(P) I` for the traces in the goal and in the scalar hypotheses."""
    ring, count = known.ring, len(known.hypotheses)
    scalars = [lemma.poly for lemma in known.hypotheses if lemma.poly.is_scalar]
    traces = dict.fromkeys(
        c for p in (goal, *scalars) for c in p.letters if ring.letters[c].kind == "trace"
    )
    sums = [h for h in known.hypotheses if len(h.poly.terms) > 1 and h.poly.shape != SCALAR]
    bounded = [h for h in sums if traces.keys() & set(ring.trace(h.poly).letters)]
    has_sums = bool(bounded)
    for word in (word_of(ring.letters[char].argument) for char in traces):
        if has_sums and word[1:]:
            continue
        turns = (ring.word(word[i:] + word[:i]) for i in range(len(word)))
        bounded += filter(None, (known.prove_psd(t, QUICK) for t in turns if t.shape != SCALAR))
    subtracted = {m: -c for m, c in goal.terms.items() if m[1]}
    if goal.shape != SCALAR and traces and len(subtracted) > 1:
        bounded += filter(None, [known.prove_psd(Poly(ring, goal.shape, subtracted), NORMAL)])
    local = known.fork()
    for lemma in bounded:
        local.learn_psd(by("trace_bound", lemma), given=True)
        if len(lemma.poly.terms) > 1:
            local.learn_psd(by("trace_sign", lemma), given=True)
    words = (word_of(ring.letters[char].argument) for char in traces)
    squared = (letter_psd(known, word[0]) for word in words if word == word[0] * 2)
    for lemma in filter(None, squared):
        own = char_of(ring.trace(lemma.poly))
        if not any(own in given.letters for given in (*scalars, *known.equations)):
            continue
        identity = ring.identity(lemma.poly.side)
        local.learn_psd(
            trace_of_square(local, by("trace_bound", lemma), identity, lemma), given=True
        )
    if len(local.hypotheses) == count:
        return None
    local.failed.clear()
    return local.prove_psd(goal, effort)


def order_dimensions(known: Knowledge) -> None:
    """A matrix of full column rank is not wider than it is tall: `tr(I - M M^+) >= 0`."""
    ring = known.ring
    for equation, matrix in known.left_inverses():
        if matrix.shape[0] != matrix.shape[1]:
            x = ring.apply("pinv", matrix)
            rest = ring.identity(matrix.shape[0]) - matrix @ x
            idempotent = combine(
                (1, by("penrose", matrix, 2), rest), (-1, by("penrose", matrix, 0), x)
            )
            lemma = by("trace_sign", shift(congruence(None, rest), idempotent))
            known.learn_psd(shift(lemma, by("trace_of_zero", equation)), given=True)
