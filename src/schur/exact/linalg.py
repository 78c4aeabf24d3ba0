"""Linear algebra over the rationals, for matrices of any rank."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

from flint import fmpq, fmpq_mat

from schur.tree import Property

Table = tuple[tuple[Fraction, ...], ...]


def rational(number: Any) -> fmpq:
    return fmpq(*Fraction(number).as_integer_ratio())


def fraction(number: fmpq) -> Fraction:
    return Fraction(int(number.p), int(number.q))


def matrix(rows: Iterable[Iterable[Any]]) -> fmpq_mat:
    """The exact value of rows of integers, fractions, floats or strings."""
    return fmpq_mat([[rational(entry) for entry in row] for row in rows])


def fractions(m: fmpq_mat) -> Table:
    return tuple(tuple(map(fraction, row)) for row in m.tolist())


def shape(m: fmpq_mat) -> tuple[int, int]:
    return m.nrows(), m.ncols()


def scalar(number: fmpq | int) -> fmpq_mat:
    return fmpq_mat(1, 1, [number])


def column(entries: Sequence[fmpq | int]) -> fmpq_mat:
    return fmpq_mat(len(entries), 1, list(entries))


def diagonal(entries: Sequence[fmpq | int], rows: int, columns: int) -> fmpq_mat:
    m = fmpq_mat(rows, columns)
    for i, entry in enumerate(entries):
        m[i, i] = entry
    return m


def identity(rows: int, columns: int | None = None) -> fmpq_mat:
    columns = rows if columns is None else columns
    return diagonal([1] * min(rows, columns), rows, columns)


def blocks(grid: Sequence[Sequence[fmpq_mat]]) -> fmpq_mat:
    entries: list[fmpq] = []
    for band in grid:
        for pieces in zip(*(block.tolist() for block in band), strict=True):
            for piece in pieces:
                entries += piece
    rows = sum(band[0].nrows() for band in grid)
    return fmpq_mat(rows, sum(block.ncols() for block in grid[0]), entries)


def submatrix(m: fmpq_mat, rows: Sequence[int], columns: Sequence[int]) -> fmpq_mat:
    return fmpq_mat(len(rows), len(columns), [m[i, j] for i in rows for j in columns])


def trace(m: fmpq_mat) -> fmpq_mat:
    return scalar(sum(m[i, i] for i in range(m.nrows())))


def height(m: fmpq_mat) -> int:
    """The bits in the longest numerator or denominator."""
    return max((entry.height_bits() for entry in m.entries()), default=0)


def echelon(m: fmpq_mat) -> tuple[fmpq_mat, list[int]]:
    """The reduced row echelon form, and its pivot columns."""
    reduced, rank = m.rref()
    pivots: list[int] = []
    j = 0
    for i in range(rank):
        while not reduced[i, j]:
            j += 1
        pivots.append(j)
    return reduced, pivots


def solve(a: fmpq_mat, b: fmpq_mat) -> fmpq_mat | None:
    """A solution of `a x = b`, with zero for each free unknown; None if there is none."""
    reduced, pivots = echelon(blocks([[a, b]]))
    unknowns = a.ncols()
    if pivots and pivots[-1] >= unknowns:
        return None
    x = fmpq_mat(unknowns, b.ncols())
    for i, pivot in enumerate(pivots):
        for j in range(b.ncols()):
            x[pivot, j] = reduced[i, unknowns + j]
    return x


def pseudo_inverse(m: fmpq_mat) -> fmpq_mat:
    """The Moore-Penrose inverse, from the factorisation of `m` into full ranks."""
    rows, columns = shape(m)
    reduced, pivots = echelon(m)
    if len(pivots) == rows == columns:
        return m.inv()
    if not pivots:
        return fmpq_mat(columns, rows)
    left = submatrix(m, range(rows), pivots).transpose()
    right = submatrix(reduced, range(len(pivots)), range(columns)).transpose()
    return right * (left * m * right).solve(left)


def is_symmetric(m: fmpq_mat) -> bool:
    return m == m.transpose()


def is_psd(m: fmpq_mat) -> bool:
    # A real-rooted polynomial has no positive root exactly when no coefficient is negative.
    return is_symmetric(m) and all(c >= 0 for c in (-m).charpoly().coeffs())


def is_pd(m: fmpq_mat) -> bool:
    return is_symmetric(m) and all(c > 0 for c in (-m).charpoly().coeffs())


def rank_one_terms(m: fmpq_mat) -> list[tuple[fmpq, fmpq_mat]] | None:
    """Pairs `(d, l)` with `d > 0` and `m = sum d l l'`; None unless `m` is semidefinite."""
    size = m.nrows()
    terms = []
    for i in range(size):
        pivot = m[i, i]
        if pivot > 0:
            loading = submatrix(m, range(size), [i]) / pivot
            terms.append((pivot, loading))
            m = m - loading * pivot * loading.transpose()
    return None if m else terms


HAS: dict[Property, Callable[[fmpq_mat], bool]] = {
    "symmetric": is_symmetric,
    "psd": is_psd,
    "pd": is_pd,
    "invertible": lambda m: m.rank() == m.nrows() == m.ncols(),
    "orthogonal": lambda m: m.transpose() * m == identity(m.ncols()),
    "idempotent": lambda m: m * m == m,
    "full_column_rank": lambda m: m.rank() == m.ncols(),
    "full_row_rank": lambda m: m.rank() == m.nrows(),
    "nonzero": bool,
    "positive": is_pd,
    "nonnegative": is_psd,
}
SEMIDEFINITE: frozenset[Property] = frozenset(["psd", "pd", "positive", "nonnegative"])
SYMMETRIC = SEMIDEFINITE | {"symmetric"}
FULL_RANK: frozenset[Property] = frozenset(
    ["pd", "positive", "invertible", "full_column_rank", "full_row_rank"]
)
