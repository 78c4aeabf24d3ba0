"""Polynomials in matrices of symbolic size, in normal form.

A monomial is a product of commuting scalars and one word of matrices. Each letter is a character,
so both are strings. Every letter is a total function of the symbols: `A^-1` is written `A^+`, and
that it is an inverse is a fact to be proved. A block matrix is a sum of `E_i A_ij E_j'`, where the
embedding `E_i` is the i-th block column of the identity.

Equal normal forms are equal matrices, for all dimensions and all values of the symbols.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from operator import add, itemgetter
from typing import Any, Literal

from schur.kernel.faults import Rejected, Unsupported
from schur.tree import ONE, SCALAR, Shape, Size

Coefficient = int | Fraction
Monomial = tuple[str, str]
Terms = dict[Monomial, Coefficient]
Function = Literal["name", "pinv", "root", "det"]

MAX_PRODUCT_TERMS = 40_000
MAX_DEGREE = 1_000
_UNIT: Terms = {("", ""): 1}
_WORD = itemgetter(1)


@dataclass(frozen=True, slots=True)
class Letter:
    """`argument` is a symbol's or a dimension's name, the three sizes of an embedding, or a `Poly`.

    `flipped` marks the transpose of a symbol or an embedding. `depends` holds the symbols below.
    """

    kind: Function | Literal["symbol", "dimension", "embedding", "trace"]
    argument: Any
    shape: Shape
    depends: frozenset[str]
    central: bool = False
    flipped: bool = False


def accumulate(terms: Terms, monomial: Monomial, coefficient: Coefficient) -> None:
    total = terms.get(monomial, 0) + coefficient
    if total:
        terms[monomial] = total
    else:
        terms.pop(monomial, None)


def commute(left: str, right: str) -> str:
    return "".join(sorted(left + right)) if left and right else left or right


class Poly:
    """A sum of monomials of one shape. It is never changed."""

    __slots__ = ("ring", "shape", "terms")

    def __init__(self, ring: Ring, shape: Shape, terms: Terms) -> None:
        self.ring, self.shape, self.terms = ring, shape, terms

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Poly) and (self.shape, self.terms) == (other.shape, other.terms)

    def __hash__(self) -> int:
        return hash(frozenset(self.terms))

    def __add__(self, other: Poly) -> Poly:
        return self.ring.total(self.shape, (self, other))

    def __sub__(self, other: Poly) -> Poly:
        return self.ring.total(self.shape, (self, -other))

    def __neg__(self) -> Poly:
        return Poly(self.ring, self.shape, {m: -c for m, c in self.terms.items()})

    def __matmul__(self, other: Poly) -> Poly:
        if self.shape[1] != other.shape[0]:
            raise Rejected("the shapes of a product do not fit")
        return self._times(other, (self.shape[0], other.shape[1]))

    def __mul__(self, factor: Poly | Coefficient) -> Poly:
        """The multiple by a rational or by a 1 x 1 polynomial."""
        if not isinstance(factor, Poly):
            if factor == 1:
                return self
            factor = self.ring.number(factor)
        return self._times(self.ring.as_scalar(factor), self.shape)

    def _times(self, other: Poly, shape: Shape) -> Poly:
        pairs = len(self.terms) * len(other.terms)
        self.ring.work += pairs
        if pairs > MAX_PRODUCT_TERMS:
            raise Unsupported(f"a product expands to more than {MAX_PRODUCT_TERMS:,} terms")
        if self.terms == _UNIT:
            return Poly(self.ring, shape, other.terms)
        if other.terms == _UNIT:
            return Poly(self.ring, shape, self.terms)
        terms: Terms = {}
        concat = self.ring.concat if self.ring.embeddings else add
        for (scalars, word), coefficient in self.terms.items():
            for (other_scalars, other_word), other_coefficient in other.terms.items():
                joined = concat(word, other_word)
                if joined is not None:
                    central = commute(scalars, other_scalars)
                    if len(joined) + len(central) > MAX_DEGREE:
                        raise Unsupported(f"a product has more than {MAX_DEGREE:,} factors")
                    accumulate(terms, (central, joined), coefficient * other_coefficient)
        return Poly(self.ring, shape, terms)

    @property
    def T(self) -> Poly:
        flip = self.ring.flip
        terms = {(scalars, flip(word)): c for (scalars, word), c in self.terms.items()}
        return Poly(self.ring, (self.shape[1], self.shape[0]), terms)

    @property
    def side(self) -> Size:
        if self.shape[0] != self.shape[1]:
            raise Rejected("a matrix that must be square is not")
        return self.shape[0]

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR and not any(map(_WORD, self.terms))

    @property
    def letters(self) -> list[str]:
        return sorted(set("".join(map("".join, self.terms))))

    @property
    def depends(self) -> frozenset[str]:
        letters = self.ring.letters
        return frozenset().union(*[letters[char].depends for char in self.letters])


def word_of(poly: Poly) -> str:
    """The word of a polynomial's first term, which for a letter or a trace is its only one."""
    return next(iter(poly.terms))[1]


class Ring:
    """Makes the letters, one for each distinct definition."""

    def __init__(self) -> None:
        self.letters: dict[str, Letter] = {}
        self.symbols: dict[str, Poly] = {}
        self.embeddings: set[str] = set()
        self.work = 0
        """How many pairs of terms have been multiplied."""
        self._alone: dict[str, Poly] = {}
        self._made: dict[object, str] = {}
        self._transposes: dict[int, str] = {}
        self._joins: dict[str, str | None] = {}

    def zero(self, shape: Shape) -> Poly:
        return Poly(self, shape, {})

    def identity(self, size: Size) -> Poly:
        return Poly(self, (size, size), _UNIT)

    def number(self, value: Coefficient) -> Poly:
        exact = value.numerator if value.denominator == 1 else value
        return Poly(self, SCALAR, {("", ""): exact} if exact else {})

    def scalar(self, scalars: str, coefficient: Coefficient = 1) -> Poly:
        """A nonzero rational times a sorted product of commuting letters."""
        return Poly(self, SCALAR, {(scalars, ""): coefficient})

    def letter(self, char: str) -> Poly:
        return self._alone[char]

    def word(self, word: str, size: Size = ONE) -> Poly:
        """A stretch of a word in normal form; if empty, the identity of that size."""
        if not word:
            return self.identity(size)
        shape = (self.letters[word[0]].shape[0], self.letters[word[-1]].shape[1])
        return Poly(self, shape, {("", word): 1})

    def total(self, shape: Shape, polys: Iterable[Poly]) -> Poly:
        terms: Terms = {}
        for poly in polys:
            if poly.shape != shape:
                raise Rejected("the shapes of a sum do not fit")
            if terms.keys().isdisjoint(poly.terms):
                terms.update(poly.terms)
                continue
            for monomial, coefficient in poly.terms.items():
                accumulate(terms, monomial, coefficient)
        return Poly(self, shape, terms)

    def flip(self, word: str) -> str:
        return word[::-1].translate(self._transposes)

    def _new(self, letter: Letter, transpose: Letter | None = None) -> str:
        chars = []
        for new in (letter, transpose) if transpose else (letter,):
            chars.append(char := chr(len(self.letters) + 1))
            self.letters[char] = new
            self._alone[char] = Poly(
                self, new.shape, {(char, "") if new.central else ("", char): 1}
            )
            self._made[new.kind, new.argument, new.flipped] = char
        self._transposes.update(zip(map(ord, chars), reversed(chars), strict=True))
        return chars[0]

    def symbol(self, name: str, shape: Shape, symmetric: bool = False, noise: bool = False) -> Poly:
        """A new arbitrary matrix. Noise is never central, so that it keeps its place in a word."""
        while name in self.symbols:
            name += "#"
        own = frozenset(chr(len(self.letters) + 1))
        letter = Letter("symbol", name, shape, own, central=shape == SCALAR and not noise)
        transpose = Letter("symbol", name, (shape[1], shape[0]), own, flipped=True)
        alone = letter.central or (symmetric and shape[0] == shape[1])
        self.symbols[name] = self.letter(self._new(letter, None if alone else transpose))
        return self.symbols[name]

    def apply(self, function: Function, argument: Poly) -> Poly:
        """The letter for a value itself, its pseudo-inverse, its psd root or its determinant.

        The root of a matrix that is not semidefinite is zero, so that every root is symmetric.
        """
        if argument.shape == SCALAR:
            argument = self.trace(argument)
        rows, columns = argument.shape
        if function == "det":
            if argument.side == ONE or not argument.terms or argument.terms == _UNIT:
                return Poly(self, SCALAR, argument.terms)
        elif function == "pinv" and argument.terms.keys() <= {("", "")}:
            inverse: Terms = {m: 1 / Fraction(c) for m, c in argument.terms.items()}
            return Poly(self, (columns, rows), inverse)
        if (key := (function, argument, False)) not in self._made:
            shape = {"name": (rows, columns), "pinv": (columns, rows), "det": SCALAR}.get(function)
            shape = shape or (argument.side, argument.side)
            flipped, depends = argument.T, argument.depends
            letter = Letter(function, argument, shape, depends, central=shape == SCALAR)
            if function in ("det", "root") or flipped == argument:
                self._made[function, flipped, False] = self._new(letter)
            else:
                self._new(letter, Letter(function, flipped, (shape[1], shape[0]), depends))
        return self.letter(self._made[key])

    def embedding(self, before: Size, width: Size, after: Size) -> Poly:
        """The column of blocks `[0; I; 0]` with these three heights."""
        if before == after == Size():
            return self.identity(width)
        key = ("embedding", (before, width, after), False)
        if key not in self._made:
            if width == Size():
                raise Rejected("a block has no rows")
            height = before.plus(width).plus(after)
            char = self._new(
                Letter("embedding", key[1], (height, width), frozenset()),
                Letter("embedding", key[1], (width, height), frozenset(), flipped=True),
            )
            self.embeddings |= {char, self.flip(char)}
        return self.letter(self._made[key])

    def partition(self, sizes: Sequence[Size]) -> list[Poly]:
        def span(parts: Sequence[Size]) -> Size:
            return reduce(Size.plus, parts, Size())

        return [
            self.embedding(span(sizes[:i]), s, span(sizes[i + 1 :])) for i, s in enumerate(sizes)
        ]

    def block(self, grid: Sequence[Sequence[Poly]]) -> Poly:
        lefts = self.partition([row[0].shape[0] for row in grid])
        rights = self.partition([entry.shape[1] for entry in grid[0]])
        placed = (
            left @ entry @ right.T
            for left, row in zip(lefts, grid, strict=True)
            for right, entry in zip(rights, row, strict=True)
        )
        return self.total((lefts[0].shape[0], rights[0].shape[0]), placed)

    def concat(self, left: str, right: str) -> str | None:
        """The product of two words, with neighbouring embeddings multiplied out. None is zero."""
        if not (left and right and left[-1] in self.embeddings and right[0] in self.embeddings):
            return left + right
        pair = left[-1] + right[0]
        if pair not in self._joins:
            self._joins[pair] = self._join(pair)
        joined = self._joins[pair]
        if joined == pair:
            return left + right
        head = None if joined is None else self.concat(left[:-1], joined)
        return None if head is None else self.concat(head, right[1:])

    def _join(self, pair: str) -> str | None:
        first, second = self.letters[pair[0]], self.letters[pair[1]]
        (before, width, after), (inner_before, inner_width, inner_after) = (
            first.argument,
            second.argument,
        )

        def placed(above: Size, below: Size) -> str:
            return word_of(self.embedding(above, inner_width, below))

        if not first.flipped:
            if second.flipped:
                return pair
            return placed(before.plus(inner_before), after.plus(inner_after))
        if not second.flipped:
            if inner_before.minus(before.plus(width)) is not None:
                return None
            above, below = inner_before.minus(before), inner_after.minus(after)
            if above is not None and below is not None:
                return placed(above, below)
            mirrored_above, mirrored_below = before.minus(inner_before), after.minus(inner_after)
            is_inside = mirrored_above is not None and mirrored_below is not None
            if not is_inside and before.minus(inner_before.plus(inner_width)) is None:
                return pair
        mirrored = self._join(self.flip(pair))
        return mirrored and self.flip(mirrored)

    def as_scalar(self, poly: Poly) -> Poly:
        """A 1 x 1 matrix is its own trace, which commutes with everything."""
        if poly.shape != SCALAR:
            raise Rejected("a factor that must be 1 x 1 is not")
        return poly if poly.is_scalar else self.trace(poly)

    def trace(self, poly: Poly) -> Poly:
        size = poly.side
        parts = (
            self._trace_of_word(word, size) @ self.scalar(scalars, coefficient)
            for (scalars, word), coefficient in poly.terms.items()
        )
        return self.total(SCALAR, parts)

    def _trace_of_word(self, word: str, size: Size) -> Poly:
        """One letter for all rotations and transposes; a word splits where it is 1 wide."""
        if not word:
            dims = (self._atom("dimension", dim, frozenset()) for dim in size.dims)
            return self.total(SCALAR, [self.number(size.constant), *dims])
        rotated = self.concat(word[1:], word[0])
        if rotated is None:
            return self.zero(SCALAR)
        if len(rotated) < len(word):
            return self._trace_of_word(rotated, self.letters[word[0]].shape[1])
        cuts = [i for i, char in enumerate(word) if self.letters[char].shape[0] == ONE]
        if len(cuts) > 1:
            inner, outer = word[cuts[0] : cuts[1]], word[cuts[1] :] + word[: cuts[0]]
            return self._trace_of_word(inner, ONE) @ self._trace_of_word(outer, ONE)
        rotations = [word[i:] + word[:i] for i in cuts or range(len(word))]
        least = self.word(min(*rotations, *map(self.flip, rotations)))
        return self._atom("trace", least, least.depends)

    def _atom(self, kind: Any, argument: object, depends: frozenset[str]) -> Poly:
        char = self._made.get((kind, argument, False))
        return self.letter(char or self._new(Letter(kind, argument, SCALAR, depends, central=True)))

    def substitute(self, poly: Poly, value: Callable[[str], Poly]) -> Poly:
        """`poly` with each letter replaced by a value of its shape."""
        values = {char: value(char) for char in poly.letters}
        parts = []
        for (scalars, word), coefficient in poly.terms.items():
            part = self.identity(poly.shape[0]) * coefficient
            part = reduce(Poly.__matmul__, (values[char] for char in word), part)
            parts.append(reduce(Poly.__mul__, (values[char] for char in scalars), part))
        return self.total(poly.shape, parts)
