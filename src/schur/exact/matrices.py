"""Random rational matrices with given properties, in the forms on which claims tend to break."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from random import Random

from flint import fmpq, fmpq_mat

from schur.exact import linalg
from schur.exact.linalg import FULL_RANK, SEMIDEFINITE, SYMMETRIC
from schur.tree import Property


@dataclass(frozen=True)
class Palette:
    """What to draw from. Each matrix takes one of the forms, and then one of the scales."""

    entries: Sequence[fmpq | int]
    forms: Sequence[str] = ("generic",)
    semidefinite_forms: Sequence[str] = ()
    """For semidefinite matrices, if they are to differ from the others."""
    scales: Sequence[fmpq] = ()


class Drawer:
    def __init__(self, rng: Random, palette: Palette) -> None:
        self.rng = rng
        self.palette = palette
        self._drawn: list[fmpq_mat] = []

    def draw(self, rows: int, columns: int, properties: Collection[Property] = ()) -> fmpq_mat:
        """It has the properties, unless they are at odds with each other or with the shape."""
        palette, forms = self.palette, self.palette.forms
        if palette.semidefinite_forms and not SEMIDEFINITE.isdisjoint(properties):
            forms = palette.semidefinite_forms
        form = self.rng.choice(forms)
        m = FORMS[form](self, rows, columns)
        if form == "ordinary":
            m = _well_conditioned(m, properties)
        if palette.scales:
            m *= self.rng.choice(palette.scales)
        self._drawn.append(self._conformed(m, properties) if properties else m)
        return self._drawn[-1]

    def generic(self, rows: int, columns: int) -> fmpq_mat:
        return fmpq_mat(rows, columns, self.rng.choices(self.palette.entries, k=rows * columns))

    def _conformed(self, m: fmpq_mat, properties: Collection[Property]) -> fmpq_mat:
        """A matrix with the properties that keeps what it can of `m`."""
        unit = linalg.identity(*linalg.shape(m))
        symmetric = not SYMMETRIC.isdisjoint(properties)
        if "idempotent" in properties and not (m * m == m and not symmetric):
            m = self._projector(m, oblique=not symmetric)
        elif "orthogonal" in properties and symmetric:
            m = unit - self._projector(m, oblique=False) * 2
        elif "orthogonal" in properties and not linalg.HAS["orthogonal"](m):
            m = self._orthonormal(*linalg.shape(m))
        if not SEMIDEFINITE.isdisjoint(properties) and not linalg.is_psd(m):
            m = -m if m.nrows() == 1 else m * m.transpose()
        elif symmetric and not linalg.is_symmetric(m):
            m += m.transpose()
        while not FULL_RANK.isdisjoint(properties) and m.rank() < min(linalg.shape(m)):
            m += unit
        if "nonzero" in properties and not m:
            m = linalg.diagonal([1], *linalg.shape(m))
        return m

    def _projector(self, m: fmpq_mat, oblique: bool) -> fmpq_mat:
        size = m.nrows()
        onto = linalg.submatrix(m, range(size), range(self.rng.randint(1, max(1, size - 1))))
        along = self.generic(onto.ncols(), size) if oblique else onto.transpose()
        return onto * linalg.pseudo_inverse(along * onto) * along

    def _sparse(self, rows: int, columns: int) -> fmpq_mat:
        entries = self.generic(rows, columns).entries()
        return fmpq_mat(rows, columns, [e if self.rng.random() < 0.4 else 0 for e in entries])

    def _low_rank(self, rows: int, columns: int) -> fmpq_mat:
        most = min(rows, columns) - 1
        rank = self.rng.randint(min(1, most), most)
        return self.generic(rows, rank) * self.generic(rank, columns)

    def _repeated(self, rows: int, columns: int) -> fmpq_mat:
        order = list(range(rows))
        if rows > 1:
            source, copy = self.rng.sample(order, 2)
            order[copy] = source
        return linalg.submatrix(self.generic(rows, columns), order, range(columns))

    def _diagonal(self, rows: int, columns: int) -> fmpq_mat:
        entries = self.rng.choices([0, 1, *self.palette.entries], k=min(rows, columns))
        return linalg.diagonal(entries, rows, columns)

    def _scaled_identity(self, rows: int, columns: int) -> fmpq_mat:
        return linalg.identity(rows, columns) * self.rng.choice(self.palette.entries)

    def _orthonormal(self, rows: int, columns: int) -> fmpq_mat:
        """A corner of a signed permutation times some reflections."""
        size = max(rows, columns)
        unit = linalg.identity(size)
        m = linalg.submatrix(unit, self.rng.sample(range(size), size), range(size))
        m *= linalg.diagonal(self.rng.choices((1, -1), k=size), size, size)
        for _ in range(self.rng.randint(0, 2)):
            normal = self.generic(size, 1)
            m *= unit - normal * linalg.pseudo_inverse(normal) * 2
        return linalg.submatrix(m, range(rows), range(columns))

    def _similar(self, m: fmpq_mat) -> fmpq_mat:
        if m.nrows() != m.ncols():
            return m
        basis = self._conformed(self._sparse(m.nrows(), m.nrows()), ["invertible"])
        return basis * m * basis.inv()

    def _nilpotent(self, rows: int, columns: int) -> fmpq_mat:
        m = self.generic(rows, columns)
        above = [m[i, j] if j > i else 0 for i in range(rows) for j in range(columns)]
        return fmpq_mat(rows, columns, above)

    def _unit_spectrum(self, rows: int, columns: int) -> fmpq_mat:
        """An idempotent, an involution or a tripotent."""
        spectrum = self.rng.choice([(0, 1), (1, -1), (0, 1, -1)])
        entries = self.rng.choices(spectrum, k=min(rows, columns))
        return self._similar(linalg.diagonal(entries, rows, columns))

    def _normal(self, rows: int, columns: int) -> fmpq_mat:
        """Symmetric, skew, or skew plus a multiple of the identity."""
        m = self.generic(rows, columns)
        if rows != columns:
            return m
        skew = m - m.transpose()
        return self.rng.choice([m + m.transpose(), skew, skew + linalg.identity(rows) * m[0, 0]])

    def _copy(self, rows: int, columns: int) -> fmpq_mat:
        """An earlier matrix or its transpose, perhaps times a number."""
        earlier = [m for drawn in self._drawn[-8:] for m in (drawn, drawn.transpose())]
        fitting = [m for m in earlier if linalg.shape(m) == (rows, columns)]
        if not fitting:
            return self.generic(rows, columns)
        return self.rng.choice(fitting) * self.rng.choice((1, 1, 1, -1, 2))


def _well_conditioned(m: fmpq_mat, properties: Collection[Property]) -> fmpq_mat:
    unit = linalg.identity(*linalg.shape(m))
    if not SEMIDEFINITE.isdisjoint(properties):
        return m * m.transpose() + unit * m.nrows()
    if "symmetric" in properties:
        m += m.transpose()
    while m.rank() < min(linalg.shape(m)):
        m += unit
    return m


FORMS: dict[str, Callable[[Drawer, int, int], fmpq_mat]] = {
    "generic": Drawer.generic,
    "ordinary": Drawer.generic,
    "zero": lambda _, rows, columns: fmpq_mat(rows, columns),
    "identity": lambda _, rows, columns: linalg.identity(rows, columns),
    "scaled identity": Drawer._scaled_identity,
    "sparse": Drawer._sparse,
    "low rank": Drawer._low_rank,
    "repeated": Drawer._repeated,
    "diagonal": Drawer._diagonal,
    "orthonormal": Drawer._orthonormal,
    "nilpotent": Drawer._nilpotent,
    "unit spectrum": Drawer._unit_spectrum,
    "normal": Drawer._normal,
    "copy": Drawer._copy,
}
