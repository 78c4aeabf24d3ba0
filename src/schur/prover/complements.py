"""Arguments from counting dimensions: two ranges whose ranks add up fill the space."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations, product

from schur.kernel.ring import Poly
from schur.prover.ideal import char_of
from schur.prover.knowledge import NORMAL, QUICK, Knowledge
from schur.prover.lemma import Lemma, add, by, combine, negate
from schur.prover.nullspace import vanishing_trace
from schur.tree import Size

COMPLETION_STEPS = 6_000


def by_counting(known: Knowledge, goal: Poly) -> Lemma | None:
    """An idempotent of trace zero is zero: so complementary ranks fill the space."""
    ring, (rows, columns) = known.ring, goal.shape
    if rows != columns or len(rows.dims) + bool(rows.constant) < 2 or len(goal.terms) > 8:
        return None
    inverses = [i for i in known.inverses.values() if i.letter.shape == goal.shape][:4]
    for inverse, sign in product((None, *inverses), (1, -1)):
        q = (goal @ inverse.matrix if inverse else goal) * sign
        traceless = known.by_reduction(ring.trace(q))
        if not traceless or not (idempotent := known.prove_zero(q @ q - q, QUICK)):
            continue
        x, absorbs, symmetric = ring.apply("pinv", q), by("penrose", q, 0), by("penrose", q, 2)
        traces = combine(
            (1, symmetric, q @ x), (1, absorbs, x), (-1, idempotent, x), (1, absorbs, 1)
        )
        (no_range,) = vanishing_trace(known, q @ x, add(traceless, by("trace_of_zero", traces)))
        lemma = combine((sign, no_range, q), (-sign, absorbs, 1))
        return combine((1, lemma, inverse.letter), (-goal, inverse.right, 1)) if inverse else lemma
    return None


def by_complements(known: Knowledge, goal: Poly) -> Lemma | None:
    """`G = 0`, because short words annihilate it whose rows span the space."""
    for oriented in (goal, goal.T):
        for local, ranges, fills in complementary_ranges(known, oriented.shape[0]):
            if lemma := _annihilated(local, oriented, ranges, fills):
                return lemma if oriented is goal else lemma.T
    return None


def complementary_ranges(
    known: Knowledge, side: Size
) -> Iterator[tuple[Knowledge, tuple[Poly, Poly], Lemma]]:
    """Each `U` and `W` with `I - U U^+ - W W^+ = 0`, in a fork that knows their pseudo-inverses."""
    ring = known.ring
    given = "".join(char for equation in known.equations for char in equation.letters)
    letters = map(ring.letter, dict.fromkeys(given + ring.flip(given)))
    named = (m for m in letters if ring.letters[char_of(m)].kind == "symbol")
    candidates = dict.fromkeys([*(m for _, m in known.left_inverses()), *named])
    for u, w in combinations((m for m in candidates if m.shape[0] == side), 2):
        if u.shape[1].plus(w.shape[1]) != side or not known.by_reduction(u.T @ w):
            continue
        rest = ring.identity(side) - u @ ring.apply("pinv", u) - w @ ring.apply("pinv", w)
        local = known.fork()
        local.analyse(rest, NORMAL)
        local.complete(COMPLETION_STEPS // 4)
        if fills := by_counting(local, rest):
            yield local, (u, w), fills


def _annihilated(
    known: Knowledge, goal: Poly, ranges: tuple[Poly, Poly], fills: Lemma
) -> Lemma | None:
    ring, side = known.ring, goal.shape[0]
    x, definition = ring.apply("name", goal), by("definition", goal)
    weights = [i for i in known.inverses.values() if i.letter.shape == (side, side)]
    fronts = [
        ring.identity(side),
        *(t for i in weights for t in (i.matrix, i.letter) if char_of(t)),
    ]
    tests = [basis.T @ front for basis, front in product(ranges, dict.fromkeys(fronts))]
    found = [(test, known.prove_zero(test @ goal, QUICK)) for test in tests]
    for test, equation in found:
        if equation:
            known.ideal.add(combine((test, definition, 1), (1, equation, 1)))
    known.ideal.add(fills)
    vanishes = known.by_completion(x, COMPLETION_STEPS)
    return vanishes and add(vanishes, negate(definition))
