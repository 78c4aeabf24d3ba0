"""Infers the size of each bare `0` and `I` by solving the linear equations that shapes impose.

It only proposes sizes. An equation that cannot hold is dropped, and the shape checker, which sees
every size afterwards, reports the misfit.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from schur.language import limits
from schur.language.scope import Scope
from schur.language.shapes import SCALAR_PROPERTIES, SQUARE_PROPERTIES
from schur.language.surface import Term
from schur.tree import SCALAR, Shape, Size

Form = dict[str | int, int | Fraction]
"""A linear form in dimensions (by name), unknowns (by number) and the constant "" ."""
Sides = tuple[Form, Form]

_UNIT: Form = {"": 1}


def form_of(size: Size) -> Form:
    form: Form = {"": size.constant} if size.constant else {}
    for dim in size.dims:
        form[dim] = form.get(dim, 0) + 1
    return form


def sides_of(shape: Shape) -> Sides:
    return form_of(shape[0]), form_of(shape[1])


def sum_of(forms: Iterable[Form]) -> Form:
    result: Form = {}
    for form in forms:
        _accumulate(result, 1, form)
    return result


def _accumulate(form: Form, factor: int | Fraction, other: Form) -> None:
    for key, coefficient in other.items():
        form[key] = form.get(key, 0) + factor * coefficient
        if not form[key]:
            del form[key]


class Sizing:
    """The unknown sizes of one statement, and what is known of them."""

    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._unknowns = 0
        self._solved: dict[str | int, Form] = {}
        self._holes: dict[int, Sides] = {}
        self._only_zeros = True
        self._among_numbers: set[int] = set()

    def unknown(self) -> Form:
        self._unknowns += 1
        return {self._unknowns: 1}

    def equate(self, left: Form, right: Form) -> None:
        if left == right:
            return
        difference = self._reduce(left)
        _accumulate(difference, -1, self._reduce(right))
        pivot = max((key for key in difference if isinstance(key, int)), default=None)
        if pivot is None:
            return
        lead = difference.pop(pivot)
        scale = -lead if abs(lead) == 1 else -1 / Fraction(lead)
        solution = {key: scale * coefficient for key, coefficient in difference.items()}
        for form in self._solved.values():
            if pivot in form:
                _accumulate(form, form.pop(pivot), solution)
        self._solved[pivot] = solution

    def match(self, left: Sides, right: Sides) -> None:
        self.equate(left[0], right[0])
        self.equate(left[1], right[1])

    def is_open(self, form: Form) -> bool:
        return any(isinstance(key, int) for key in self._reduce(form))

    def size(self, form: Form) -> Size | None:
        """The size that the equations force, if they force one and it is a size."""
        reduced = self._reduce(form)
        counts = reduced.values()
        if self.is_open(form) or any(count < 0 or count % 1 for count in counts):
            return None
        if not 0 < sum(counts) <= limits.SIZE:
            return None
        constant = int(reduced.pop("", 0))
        dims = (str(dim) for dim, count in reduced.items() for _ in range(int(count)))
        return Size(tuple(sorted(dims)), constant)

    def hole(self, term: Term) -> Sides:
        """The sides of a bare `0` or `I`. A free `0` is the number if no block or `I` is about,
        or if it stands in a matrix of numbers."""
        if term.kind == "zero" and id(term) not in self._holes:
            return _UNIT, _UNIT
        sides = self._holes[id(term)]
        if self._only_zeros or id(term) in self._among_numbers:
            self.match(sides, (_UNIT, _UNIT))
        return sides

    def visit(self, term: Term) -> Sides:
        """Records the equations of a term, and gives its sides."""
        match term.kind:
            case "name":
                return sides_of(self._scope.shape_of(term.value, term.at))
            case "zero" | "identity":
                return self._constant(term)
            case "product":
                return self._product(*term.parts)
            case "block" | "diagonal":
                self._only_zeros = False
                return self._block(term)
        return self._combine(term, [self.visit(part) for part in term.parts])

    def _reduce(self, form: Form) -> Form:
        result: Form = {}
        for key, coefficient in form.items():
            _accumulate(result, coefficient, self._solved.get(key, {key: 1}))
        return result

    def _constant(self, term: Term) -> Sides:
        square = term.kind == "identity"
        if term.value is not None:
            return sides_of((term.value, term.value) if square else term.value)
        self._only_zeros &= not square
        rows = self.unknown()
        return self._holes.setdefault(id(term), (rows, rows if square else self.unknown()))

    def _product(self, *factors: Term) -> Sides:
        # As a factor, a bare 0 is the number: `0 B` is shaped like `B`.
        left, right = (
            sides_of(SCALAR) if part.kind == "zero" and part.value is None else self.visit(part)
            for part in factors
        )
        for scalar, other in ((left, right), (right, left)):
            if self._reduce(scalar[0]) == _UNIT == self._reduce(scalar[1]):
                return other
        self.equate(left[1], right[0])
        return left[0], right[1]

    def _block(self, term: Term) -> Sides:
        if term.kind == "diagonal":
            blocks = [self.visit(part) for part in term.parts]
            return sum_of(rows for rows, _ in blocks), sum_of(columns for _, columns in blocks)
        grid = [[self.visit(entry) for entry in row.parts] for row in term.parts]
        for row in grid:
            for entry in row:
                self.equate(entry[0], row[0][0])
        entries = [entry for row in term.parts for entry in row.parts]
        zeros = {id(entry) for entry in entries if entry.kind == "zero" and entry.value is None}
        sides = (pair for row in grid for pair in row)
        others = [
            pair for pair, entry in zip(sides, entries, strict=True) if id(entry) not in zeros
        ]
        if others and all(pair == (_UNIT, _UNIT) for pair in others):
            self._among_numbers |= zeros
        width = sum_of(columns for _, columns in grid[0])
        for row in grid:
            self.equate(sum_of(columns for _, columns in row), width)
            if len(row) == len(grid[0]):
                for column, entry in enumerate(row):
                    self.equate(entry[1], grid[0][column][1])
        return sum_of(row[0][0] for row in grid), width

    def _combine(self, term: Term, parts: list[Sides]) -> Sides:
        match term.kind:
            case "sum" | "chain":
                for part in parts:
                    self.match(part, parts[0])
                if term.kind == "chain" and set(term.value) != {"="}:
                    self.equate(*parts[0])
                return parts[0]
            case "negative" | "expectation":
                return parts[0]
            case "quotient":
                self.match(parts[1], (_UNIT, _UNIT))
                return parts[0]
            case "transpose" | "pseudo_inverse":
                return parts[0][::-1]
            case "power":
                self.equate(*parts[0])
                return parts[0]
            case "trace" | "determinant":
                self.equate(*parts[0])
            case "is" if term.value in SQUARE_PROPERTIES:
                self.equate(*parts[0])
            case "is" if term.value in SCALAR_PROPERTIES:
                self.match(parts[0], (_UNIT, _UNIT))
            case "law":
                self.match(parts[2], parts[0])
                self.moments(parts[2], parts[3])
            case "given" | "independent" | "covariance":
                for part in parts:
                    self.equate(part[1], _UNIT)
                if term.kind == "covariance":
                    return parts[0][0], parts[-2][0]
        return _UNIT, _UNIT

    def moments(self, mean: Sides, covariance: Sides) -> None:
        self.equate(mean[1], _UNIT)
        self.match(covariance, (mean[0], mean[0]))
