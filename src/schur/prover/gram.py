"""Finds weights that make a goal a sum of squares: a semidefinite Gram matrix for each family."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from operator import mul

from schur.kernel.ring import Coefficient, Poly
from schur.prover.halves import Families, Family, Halves
from schur.prover.knowledge import DEEP, QUICK, Knowledge
from schur.prover.lemma import Lemma, Square, by, congruence, shift
from schur.prover.linear import Span, Vector, as_squares
from schur.prover.middles import trace_of_square
from schur.tree import ONE, SCALAR

FREE_WEIGHTS = (0, 12, 120)
MAX_CELLS = 900
MAX_CELLS_TO_VARY = 60
MAX_FACES = 4
Cell = tuple[int, int, int]
"""A family, and two of its halves."""
Basis = list[tuple[Family, list[Poly]]]


def as_sum_of_squares(
    known: Knowledge, goal: Poly, reduced: bool, effort: int = QUICK
) -> Lemma | None:
    """From ever larger families of squares."""
    sources = [goal, known.ideal.reduce(goal)[0]] if reduced else [goal]
    halves, size = Halves(known, goal, reduced), -1
    stages: list[Callable[[], None]] = [partial(halves.read, source) for source in sources]
    stages += [halves.read_leftovers, halves.read_literal_sizes, halves.read_equations]
    if effort == DEEP:
        stages += [halves.expand_inverses, partial(halves.enrich, *sources), halves.widen]
    for grow in stages:
        grow()
        before, size = size, sum(map(len, halves.families.values()))
        if size > MAX_CELLS:
            break
        if size != before and (
            lemma := sum_of_squares(known, goal, halves.families, reduced, FREE_WEIGHTS[effort])
        ):
            return lemma
    return None


def sum_of_squares(
    known: Knowledge, goal: Poly, families: Families, reduced: bool, numeric: int = 0
) -> Lemma | None:
    """Solves for the Gram matrices exactly, modulo the rules if `reduced`.

    If at most `numeric` weights are free, floating point may suggest them, to be checked exactly.
    """
    basis: Basis = [(family, list(halves)) for family, halves in families.items()]
    for _ in range(MAX_FACES):
        system = _system(known, goal, basis, reduced)
        solutions = system and _solve(known, *system, set())
        if not system or not solutions:
            return None
        particular, free = solutions
        for weights in _simple_choices(known, *system, particular, free):
            if (squares := _as_squares(basis, weights)) is not None:
                return _conclude(known, goal, squares)
        if not free or len(free) > numeric:
            return None
        from schur.prover import sdp  # NumPy is slow to load, and seldom needed

        sizes = [len(halves) for _, halves in basis]
        known.budget.spend(1_500 * len(sizes) + 2 * len(free) * sum(size**2 for size in sizes))
        rounded, faces = sdp.explore(sizes, particular, free)
        for weights in rounded:
            if (squares := _as_squares(basis, weights)) is not None:
                return _conclude(known, goal, squares)
        if faces is None:
            return None
        basis = [
            (family, [_mix(halves, row) for row in rows])
            for (family, halves), rows in zip(basis, faces, strict=True)
            if rows
        ]
    return None


def _mix(halves: list[Poly], weights: list[Coefficient]) -> Poly:
    parts = (half * weight for half, weight in zip(halves, weights, strict=True) if weight)
    return halves[0].ring.total(halves[0].shape, parts)


def _cells(basis: Basis) -> Iterator[tuple[Cell, Poly]]:
    """Diagonals first, so that the weights left free are those of cross terms."""
    for diagonal in (True, False):
        for index, ((factors, middle, _, traced, outer), halves) in enumerate(basis):
            for j, right in enumerate(halves):
                weighted = middle.poly @ right if middle else right
                weighted = reduce(mul, (factor.poly for factor in factors), weighted)
                for i in (j,) if diagonal else range(j):
                    cell = halves[i].T @ weighted
                    cell = cell if diagonal else cell + weighted.T @ halves[i]
                    cell = cell @ outer.poly if outer else cell
                    yield (index, i, j), cell.ring.trace(cell) if traced else cell


def _system(
    known: Knowledge, goal: Poly, basis: Basis, reduced: bool
) -> tuple[Poly, dict[Cell, Poly]] | None:
    """The goal and the polynomial of each cell, in the same normal form."""
    count = sum(len(halves) * (len(halves) + 1) // 2 for _, halves in basis)
    if count > MAX_CELLS:
        return None
    known.budget.spend(2 * count)
    cells = dict(_cells(basis))
    if goal.shape == SCALAR:
        scalar = known.ring.as_scalar
        goal, cells = scalar(goal), {cell: scalar(poly) for cell, poly in cells.items()}
    version = -1 if reduced else known.ideal.version
    while version != known.ideal.version:
        version = known.ideal.version
        goal = known.ideal.reduce(goal)[0]
        cells = {cell: known.ideal.reduce(poly)[0] for cell, poly in cells.items()}
    return goal, cells


def _solve(
    known: Knowledge, goal: Poly, cells: dict[Cell, Poly], idle: set[tuple[int, int]]
) -> tuple[Vector, list[Vector]] | None:
    """One solution and the free directions, without `idle` halves or those that can only be so."""
    while True:
        span: Span[Cell] = Span()
        live = [c for c in cells if c[:2] not in idle and (c[0], c[2]) not in idle]
        known.budget.spend(len(live))
        free = [relation for cell in live if (relation := span.add(cell, cells[cell].terms))]
        rest, particular = span.express((-goal).terms)
        if rest:
            return None
        movable = {cell for direction in free for cell in direction}
        fixed = [cell for cell in live if cell[1] == cell[2] and cell not in movable]
        if any(particular.get(cell, 0) < 0 for cell in fixed):
            return None
        newly_idle = {cell[:2] for cell in fixed if cell not in particular}
        if not newly_idle or not free:
            return particular, free
        idle = idle | newly_idle


def _simple_choices(
    known: Knowledge, goal: Poly, cells: dict[Cell, Poly], particular: Vector, free: list[Vector]
) -> Iterator[Vector]:
    """The solution at hand, and those that do without one of the squares that are in doubt."""
    yield particular
    doubtful = dict.fromkeys(c[:2] for direction in free for c in direction if c[1] == c[2])
    for half in doubtful if len(cells) <= MAX_CELLS_TO_VARY else ():
        if solutions := _solve(known, goal, cells, {half}):
            yield solutions[0]


def _as_squares(basis: Basis, weights: Vector) -> list[tuple[Family, Coefficient, Poly]] | None:
    forms: list[list[list[Coefficient]]] = [[[0] * len(h) for _ in h] for _, h in basis]
    for (index, i, j), weight in weights.items():
        forms[index][i][j] = forms[index][j][i] = weight
    squares = []
    for (family, halves), form in zip(basis, forms, strict=True):
        if (parts := as_squares(form)) is None:
            return None
        squares += [(family, weight, _mix(halves, vector)) for weight, vector in parts]
    return squares


def _conclude(
    known: Knowledge, goal: Poly, squares: list[tuple[Family, Coefficient, Poly]]
) -> Lemma | None:
    one = known.ring.identity(ONE)
    parts: list[Square] = [
        (c, f.factors, trace_of_square(known, f.middle, w, f.outer), one)
        if f.traced
        else (c, f.factors, f.middle, w)
        for f, c, w in squares
    ]
    total = by("squares", *parts) if parts else congruence(None, known.ring.zero(goal.shape))
    gap = goal - total.poly
    if not gap.terms:
        return total
    if gap.shape == SCALAR and not known.ring.as_scalar(gap).terms:
        return shift(total, by("one_by_one", gap))
    equation = known.by_reduction(gap)
    return equation and shift(total, equation)
