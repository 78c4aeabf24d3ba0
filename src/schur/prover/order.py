"""Tactics that prove a matrix semidefinite, cheapest first."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import partial
from itertools import combinations, permutations

from schur.kernel.ring import Poly, Terms
from schur.prover.determinants import relate_determinants
from schur.prover.gram import sum_of_squares
from schur.prover.halves import Halves
from schur.prover.ideal import char_of, word_of
from schur.prover.knowledge import DEEP, NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, congruence, shift, sum_psd
from schur.prover.lifting import lift, lower_bound
from schur.prover.middles import letter_psd, trace_of_square
from schur.prover.rewriting import Rewriter
from schur.tree import SCALAR, Size

COMPLETION_STEPS = (0, 600, 12_000)
FREE_WEIGHTS = (0, 12, 120)
MAX_TERMS = 400


def prove_psd(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    if len(goal.terms) > MAX_TERMS:
        return None
    known.ideal.settle()
    if any(ord(char) in known.ideal.symmetric for char in goal.letters):
        plain, equation = known.symmetrised(goal)
        if plain != goal:
            lemma = prove_psd(known, plain, effort)
            return lemma and shift(lemma, equation)
    if char_of(goal) and (lemma := letter_psd(known, char_of(goal))):
        return lemma
    if lemma := _gram(known, goal, reduced=False):
        return lemma
    if known.depth > 1 and goal != goal.T and not known.by_reduction(goal - goal.T):
        return None
    lifted, link = lift(known, goal)
    if link and (lemma := _gram(known, lifted, reduced=False)):
        return shift(lemma, link)

    if lemma := lower_bound(known, lifted, effort):
        return shift(lemma, link) if link else lemma

    def modulo_rules(level: int) -> Lemma | None:
        lemma = _gram(known, lifted, True, level) if link else None
        return shift(lemma, link) if lemma and link else _gram(known, goal, True, level)

    if lemma := modulo_rules(QUICK) or _already_known(known, goal):
        return lemma
    if effort == QUICK:
        return None
    _prepare(known, goal, effort)
    if lemma := _already_known(known, goal) or modulo_rules(NORMAL):
        return lemma
    for tactic in _REWRITINGS:
        if lemma := tactic(known, goal, effort):
            return lemma
    return modulo_rules(DEEP) if effort == DEEP else None


def _gram(known: Knowledge, goal: Poly, reduced: bool, effort: int = QUICK) -> Lemma | None:
    """From ever larger families of squares."""
    sources = [goal, known.ideal.reduce(goal)[0]] if reduced else [goal]
    halves, size = Halves(known, goal, reduced), -1
    stages: list[Callable[[], None]] = [partial(halves.read, source) for source in sources]
    stages.append(halves.read_leftovers)
    if effort == DEEP:
        stages += [halves.expand_inverses, partial(halves.enrich, *sources), halves.widen]
    for grow in stages:
        grow()
        before, size = size, sum(map(len, halves.families.values()))
        if size != before and (
            lemma := sum_of_squares(known, goal, halves.families, reduced, FREE_WEIGHTS[effort])
        ):
            return lemma
    return None


def _already_known(known: Knowledge, goal: Poly) -> Lemma | None:
    normal = known.ideal.reduce(goal)[0]
    for lemma in [*reversed(known.derived), *known.hypotheses]:
        if lemma.poly.shape == goal.shape and known.ideal.reduce(lemma.poly)[0] == normal:
            equation = known.by_reduction(goal - lemma.poly)
            return equation and shift(lemma, equation)
    return None


def _prepare(known: Knowledge, goal: Poly, effort: int) -> None:
    """Brings in what is known of the goal's pseudo-inverses, determinants and dimensions."""
    ring = known.ring
    known.analyse(goal, effort)
    if known.letters_below(goal, "det"):
        for _ in relate_determinants(known, goal, effort):
            pass
        _order_determinants(known, goal)
    known.ideal.reduce(goal)
    for char in [c for c in known.ideal.met if ring.letters[c].kind == "dimension"]:
        size = ring.identity(Size((ring.letters[char].argument,)))
        known.learn_psd(by("dimension", size), given=True)
    if not goal.letters or known.letters_below(goal, "dimension"):
        _order_dimensions(known)
    known.complete(COMPLETION_STEPS[effort])


def _order_dimensions(known: Knowledge) -> None:
    """A matrix of full column rank is not wider than it is tall: `tr(I - M M^+) >= 0`."""
    ring = known.ring
    for equation in list(known.equations.values()):
        matrix = known.inverted_in(equation.poly)
        if matrix is not None and matrix.shape[0] != matrix.shape[1]:
            x = ring.apply("pinv", matrix)
            rest = ring.identity(matrix.shape[0]) - matrix @ x
            idempotent = combine(
                (1, by("penrose", matrix, 2), rest), (-1, by("penrose", matrix, 0), x)
            )
            lemma = by("trace_sign", shift(congruence(None, rest), idempotent))
            known.learn_psd(shift(lemma, by("trace_of_zero", equation)), given=True)


def _order_determinants(known: Knowledge, goal: Poly) -> None:
    """Compares each determinant of the goal with those that it may exceed or fall short of."""
    letters = known.ring.letters
    own = [letters[char].argument for char in goal.letters if letters[char].kind == "det"]
    met = [letters[char].argument for char in known.ideal.met if letters[char].kind == "det"]
    for matrix in own:
        akin = [m for m in met if not m.terms.keys().isdisjoint(matrix.terms)]
        for other in dict.fromkeys([*own, *akin[:6], known.ring.identity(matrix.side)]):
            for low, high in permutations((matrix, other)) if other.shape == matrix.shape else ():
                gap = low != high and known.prove_psd(high - low, QUICK)
                if gap and (smaller := known.prove_psd(low, NORMAL)):
                    sharp = by("det_monotone", smaller, gap)
                    known.learn_psd(sum_psd(sharp, by("det_sign", gap)), given=True)
                    if high - low in own or known.inverse_of(high - low):
                        known.learn_psd(sharp, given=True)


def _in_normal_form(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    normal, equation = known.ideal.reduce(goal)
    lemma = known.prove_psd(normal, effort) if len(normal.terms) < 2 * len(goal.terms) + 2 else None
    return lemma and shift(lemma, equation)


def _by_unfolding(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Writes out the latest `let`."""
    ring = known.ring
    char = next((c for c in reversed(goal.letters) if c in known.names), None)
    if char is None:
        return None
    local = Rewriter(ring, known.budget)
    local.eliminate(known.names[char], char)
    unfolded, equation = local.reduce(goal)
    lemma = known.prove_psd(unfolded, effort)
    return lemma and shift(lemma, equation)


def _as_projector(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Many a goal `G` is `G P G` for a semidefinite `P` at hand, or that and a simpler one."""
    ring = known.ring
    if len(goal.terms) > 24:
        return None
    letters = dict.fromkeys(goal.letters + list(known.inverses))
    fitting = (letter_psd(known, c) for c in letters if ring.letters[c].shape == goal.shape)
    for middle in (None, *filter(None, fitting)):
        square = congruence(middle, goal)
        rest, equation = known.ideal.reduce(goal - square.poly)
        if len(rest.terms) <= 2 * len(goal.terms) and (lemma := known.prove_psd(rest, QUICK)):
            return shift(sum_psd(square, lemma), equation)
    return None


def _by_conjugation(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Takes an inverse `X` out of both ends: `G = X H X'`."""
    ends = [word[0] for _, word in goal.terms if word and word[0] == known.ring.flip(word[-1])]
    scalars = [char for scalars, _ in goal.terms for char in scalars]
    candidates = sorted({c for c in (*ends, *scalars) if c in known.inverses}, reverse=True)
    for inverse in (known.inverses[char] for char in candidates[:2]):
        half, first = inverse.cancel(goal)
        if inverse.letter.is_scalar and (sign := letter_psd(known, char_of(inverse.letter))):
            if lemma := known.prove_psd(half, effort):
                return shift(congruence(lemma, known.ring.identity(goal.side), sign), first)
            return None
        inner, second = inverse.cancel(half.T)
        outer = (
            known.ring.identity(goal.side) * inverse.letter
            if inverse.letter.is_scalar
            else inverse.letter
        )
        if lemma := known.prove_psd(inner.T, effort):
            return shift(congruence(lemma, outer.T), add(first, combine((outer, second.T, 1))))
    return None


def _under_the_trace(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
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
        weight = Poly(ring, SCALAR, {(scalars.replace(traces[0], "", 1), ""): coefficient})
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


def _by_cauchy_schwarz(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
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
        with_it: Terms = {
            (s.replace(char, "", 1), w): c for (s, w), c in scalar.terms.items() if char in s
        }
        divided = Poly(ring, goal.shape, with_it)
        quotient = divided + (scalar - divided * ring.letter(char)) * reciprocal
        if lemma := known.prove_psd(quotient, effort):
            product = congruence(lemma, ring.identity(goal.side), sign)
            if equation := known.prove_zero(goal - product.poly, effort):
                return shift(product, equation)
    return None


def _by_trace_bound(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds `0 <= P <= tr(P) I` for the traces in the goal and in the scalar hypotheses."""
    ring, count = known.ring, len(known.hypotheses)
    scalars = [lemma.poly for lemma in known.hypotheses if lemma.poly.is_scalar]
    traces = dict.fromkeys(
        c for p in (goal, *scalars) for c in p.letters if ring.letters[c].kind == "trace"
    )
    sums = [h for h in known.hypotheses if len(h.poly.terms) > 1 and h.poly.shape != SCALAR]
    bounded = [h for h in sums if traces.keys() & set(ring.trace(h.poly).letters)]
    for word in (word_of(ring.letters[char].argument) for char in traces) if not bounded else ():
        turns = (ring.word(word[i:] + word[:i]) for i in range(len(word)))
        bounded += filter(None, (known.prove_psd(t, QUICK) for t in turns if t.shape != SCALAR))
    local = known.fork()
    for lemma in bounded:
        local.learn_psd(by("trace_bound", lemma), given=True)
        if len(lemma.poly.terms) > 1:
            local.learn_psd(by("trace_sign", lemma), given=True)
    if len(local.hypotheses) == count:
        return None
    local.failed.clear()
    return local.prove_psd(goal, effort)


def _by_peeling(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`W' G W`, where every term starts and ends with the same letter."""
    ends = {(word[:1], word[1:][-1:]) for _, word in goal.terms}
    first, last = ends.pop()
    if ends or not last or first != known.ring.flip(last):
        return None
    w = known.ring.letter(last)
    terms: Terms = {(scalars, word[1:-1]): c for (scalars, word), c in goal.terms.items()}
    lemma = known.prove_psd(Poly(known.ring, (w.shape[0], w.shape[0]), terms), effort)
    return lemma and congruence(lemma, w)


def _by_commuting(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """Adds the products of up to three semidefinite matrices that commute."""
    letters = (
        letter_psd(known, c) for c in goal.letters if known.ring.letters[c].shape == goal.shape
    )
    given = [lemma for lemma in known.hypotheses if lemma.poly.shape == goal.shape]
    factors = list({p.poly: p for p in (*given, *filter(None, letters))}.values())[:5]
    products: dict[tuple[Lemma, ...], Lemma | None] = {(p,): p for p in factors}
    for count in (2, 3) if goal.shape != SCALAR else ():
        for chosen in combinations(factors, count):
            first = products[chosen[:-1]]
            products[chosen] = first and _product(known, first, chosen[-1])
    found = [lemma for chosen, lemma in products.items() if lemma and chosen[1:]]
    if not found:
        return None
    local = known.fork()
    local.hypotheses += found
    return _already_known(local, goal) or _gram(local, goal, True, effort)


def _product(known: Knowledge, first: Lemma, second: Lemma) -> Lemma | None:
    ring, p, q = known.ring, first.poly, second.poly
    commute = known.by_reduction(p @ q - q @ p)
    symmetric = commute and known.by_reduction((p @ q).T - p @ q)
    twice = by("squares", (2, (), second, p))
    equal = symmetric and known.by_reduction(p @ p @ q + p @ q @ p - twice.poly)
    if not (commute and symmetric and equal):
        return None
    null = ring.apply("pinv", p) @ p - ring.identity(p.side)
    in_range = combine((1, commute, null), (q, by("penrose", p, 0), 1))
    return by("lyapunov", p @ q, first, shift(twice, equal), symmetric, in_range)


def _by_lyapunov(known: Knowledge, goal: Poly, effort: int) -> Lemma | None:
    """`C >= 0` from `S C + C S >= 0`: so squares that are ordered have ordered roots."""
    ring = known.ring
    letters = [p for p in known.hypotheses if p.poly.shape == goal.shape and char_of(p.poly)]
    if goal.shape == SCALAR or not letters or len(goal.terms) > 3 or known.depth > 1:
        return None
    total = sum_psd(*letters)
    for weight in (total, *letters[:3]) if letters[1:] else letters:
        s = weight.poly
        if (
            (product := known.prove_psd(s @ goal + goal @ s, QUICK))
            and (symmetric := known.prove_zero(goal.T - goal, effort))
            and (in_range := known.prove_zero(goal @ ring.apply("pinv", s) @ s - goal, effort))
        ):
            return by("lyapunov", goal, weight, product, symmetric, in_range)
    return None


_REWRITINGS: tuple[Callable[[Knowledge, Poly, int], Lemma | None], ...] = (
    _as_projector,
    _by_peeling,
    _in_normal_form,
    _by_unfolding,
    _under_the_trace,
    _by_cauchy_schwarz,
    _by_conjugation,
    _by_trace_bound,
    _by_commuting,
    _by_lyapunov,
)
