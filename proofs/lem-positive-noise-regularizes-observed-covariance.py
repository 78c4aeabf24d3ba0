"""A derivation written by `schur prove`. To check it, run this file; it needs only SymPy.

Each line of the theorem's file appears as a comment, with the code that goes with it.

    prove(A == B)            SymPy expands A - B, and finds zero.
    prove(A == B, by=...)    A - B expands to that combination of earlier equations, each read as
                             left side minus right side. So it is zero too.
    prove(A >= B, by=...)    Likewise for the semidefinite order. square(W, P_psd) is W' P W.
    assume(...)              A hypothesis. Those that no step needs are left as comments.
    by_lemma, by_rule        Not algebra: taken from another theorem, or from a rule of the kernel.

Sizes stay symbolic. An inverse is a fresh symbol, of which only the stated equations are known.
A `use` has code only where a later identity needs what the theorem gives.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy

# Theorem: lem-positive-noise-regularizes-observed-covariance
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# equal_arguments (statement): Equal matrices have equal pseudo-inverses and equal determinants.
# penrose (1.1, statement): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A`
#     are symmetric.
# vanishing (1.1, statement): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n = dimension("n")                            # dim n

    # matrix K : n x n, psd
    K = symmetric("K", n)
    K_psd = assume(K >= 0)

    sigma = scalar("sigma")                       # scalar sigma
    C = K + sigma**2*I(n)                         # let C = K + sigma^2 I

    # ==== Step 1.1 ================================================================================

    # claim C >= sigma^2 I
    prove(C >= sigma**2*I(n), by=K_psd)

    # suppose sigma^2 > 0
    inverse = scalar("inverse")  # stands for the inverse of sigma**2
    line_11 = assume(inverse*(sigma**2) == 1)

    # claim C is pd
    #     [rests on: penrose, vanishing]
    prove(C >= 0, by=K_psd + square(sigma*I(n)))
    C_inv = symmetric("C_inv", n)  # stands for the inverse of C
    null = I(n) - C_inv*C  # projects onto the null space of C
    line_12 = by_rule("penrose", -C*null == 0)
    line_12_2 = prove(-C*(I(n) - C_inv*C*(2*I(n) - C_inv*C)) >= 0, by=null.T*line_12)
    line_12_3 = prove(-(sigma*null).T*I(n)*(sigma*null) >= 0, by=line_12_2 + square(null, K_psd))
    line_12_4 = prove(I(n) >= 0, by=square(I(n)))
    line_12_5 = by_rule("vanishing", sigma*null == 0, line_12_4, line_12_3)
    prove(C_inv*C == I(n), by=null*line_11 - sigma*inverse*I(n)*line_12_5)

    # end of what was supposed on line 11

    # suppose
    v = vector("v", n)                            # vector v : n, nonzero
    # suppose sigma^2 > 0

    # end of what was supposed on line 16

    # end of what was supposed on line 14

    # ==== Step 2.1 ================================================================================

    # suppose sigma^2 = 0
    line_22 = assume(sigma**2 == 0)

    # claim C = K
    prove(C == K, by=I(n)*line_22)

    # end of what was supposed on line 22

    # ==== The statement ===========================================================================

    # suppose sigma^2 > 0
    line_28 = assume(inverse*(sigma**2) == 1)

    # claim C is pd
    #     [rests on: penrose, vanishing]
    prove(C >= 0, by=K_psd + square(sigma*I(n)))
    null_2 = I(n) - C_inv*C  # projects onto the null space of C
    line_30 = by_rule("penrose", -C*null_2 == 0)
    line_30_2 = prove(-C*(I(n) - C_inv*C*(2*I(n) - C_inv*C)) >= 0, by=null_2.T*line_30)
    line_30_3 = prove(
        -(sigma*null_2).T*I(n)*(sigma*null_2) >= 0, by=line_30_2 + square(null_2, K_psd)
    )
    line_30_4 = prove(I(n) >= 0, by=square(I(n)))
    line_30_5 = by_rule("vanishing", sigma*null_2 == 0, line_30_4, line_30_3)
    prove(C_inv*C == I(n), by=null_2*line_28 - sigma*inverse*I(n)*line_30_5)

    # end of what was supposed on line 28

    # suppose sigma^2 = 0
    line_32 = assume(sigma**2 == 0)

    # assume K is pd
    K_inv = symmetric("K_inv", n)  # stands for the inverse of K
    K_invertible = assume(K_inv*K == I(n))

    # claim C is pd
    #     [rests on: equal_arguments]
    prove(C >= 0, by=K_psd + square(sigma*I(n)))
    line_35 = prove(sigma**2*I(n) == 0, by=I(n)*line_32)
    line_35_2 = by_rule("equal_arguments", C_inv == K_inv, line_35)
    prove(C_inv*C == I(n), by=line_35_2*C + K_inv*line_35 + K_invertible)

    # end of what was supposed on line 32

    # suppose sigma^2 = 0
    line_37 = assume(sigma**2 == 0)

    # assume C is pd
    C_invertible = assume(C_inv*C == I(n))

    # claim K is pd
    #     [rests on: equal_arguments]
    prove(K >= 0, by=K_psd)
    line_39 = prove(-sigma**2*I(n) == 0, by=-I(n)*line_37)
    line_39_2 = by_rule("equal_arguments", K_inv == C_inv, line_39)
    prove(K_inv*K == I(n), by=line_39_2*K + C_inv*line_39 + C_invertible)

    # end of what was supposed on line 37

    # suppose
    v = vector("v", n)                            # vector v : n

    # end of what was supposed on line 42


# What follows is the same for every theorem: matrices, facts and their checks.

Word = tuple[sympy.Symbol, ...]
SHAPE: dict[sympy.Symbol, tuple[Any, Any]] = {}
TRANSPOSE: dict[sympy.Symbol, sympy.Symbol] = {}
SCALARS: dict[Word, sympy.Symbol] = {}
PLACES: dict[sympy.Symbol, tuple[Any, Any, Any]] = {}
CUTS: dict[Any, Any] = {}


class Matrix:
    """A matrix of symbolic size: an expanded polynomial in symbols that do not commute."""

    def __init__(self, polynomial: Any, rows: Any, columns: Any, is_expanded: bool = False) -> None:
        if not is_expanded:
            polynomial = sympy.expand(polynomial, power_base=False, power_exp=False, log=False)
            polynomial = sympy.Add(*(c * tidy(word) for c, word in terms(polynomial)))
        self.polynomial, self.shape = polynomial, (rows, columns)

    def __add__(self, other: Any) -> Matrix:
        if isinstance(other, int):
            other = number(other) if other else Matrix(0, *self.shape)
        if other.shape != self.shape:
            raise ValueError(f"cannot add the shapes {self.shape} and {other.shape}")
        return Matrix(self.polynomial + other.polynomial, *self.shape, is_expanded=True)

    def __mul__(self, other: Any) -> Matrix:
        if isinstance(other, Fact):
            return NotImplemented
        other = number(other) if isinstance(other, int) else other
        if self.shape[1] == other.shape[0]:
            shape = (self.shape[0], other.shape[1])
        elif (1, 1) in (self.shape, other.shape):
            shape = other.shape if self.shape == (1, 1) else self.shape
        else:
            raise ValueError(f"cannot multiply the shapes {self.shape} and {other.shape}")
        return Matrix(self.polynomial * other.polynomial, *shape)

    __radd__, __rmul__ = __add__, __mul__  # The other operand is a whole number.

    def __neg__(self) -> Matrix:
        return -1 * self

    def __sub__(self, other: Any) -> Matrix:
        return self + -other

    def __rsub__(self, other: int) -> Matrix:
        return -self + other

    def __pow__(self, exponent: int) -> Matrix:
        return Matrix(sympy.Mul(*[self.polynomial] * exponent), *self.shape)

    @property
    def T(self) -> Matrix:
        flipped = (c * sympy.Mul(*flip(word)) for c, word in terms(self.polynomial))
        return Matrix(sympy.Add(*flipped), self.shape[1], self.shape[0], is_expanded=True)

    def __eq__(self, other: Any) -> Any:
        return Statement(self - other, "zero")

    def __ge__(self, other: Any) -> Statement:
        return Statement(self - other, "psd")


@dataclass
class Statement:
    """That a matrix is zero, or that it is positive semidefinite."""

    matrix: Matrix
    kind: str


@dataclass
class Fact:
    """A statement that holds. Sums and products of facts are allowed where they hold too."""

    matrix: Matrix
    kind: str

    def __add__(self, other: Fact) -> Fact:
        return Fact(self.matrix + other.matrix, self.kind if other.kind == "zero" else other.kind)

    def __sub__(self, other: Fact) -> Fact:
        return self + -other

    def __neg__(self) -> Fact:
        return -1 * self

    def __mul__(self, right: Any) -> Fact:
        return Fact(self.holding("zero") * right, "zero")

    def __rmul__(self, left: Any) -> Fact:
        return Fact(left * self.holding("zero"), "zero")

    @property
    def T(self) -> Fact:
        return Fact(self.matrix.T, self.kind)

    def holding(self, kind: str) -> Matrix:
        if self.kind not in ("zero", kind):
            raise ValueError("an inequality is used as an equation")
        return self.matrix


def prove(statement: Statement, by: Fact | None = None) -> Fact:
    """Left side minus right side must expand to what `by` is about, or without it to zero."""
    rest = statement.matrix - (by.holding(statement.kind) if by else 0)
    if rest.polynomial != 0 and (not CUTS or in_blocks(rest).polynomial != 0):
        raise AssertionError(f"the identity is off by {rest.polynomial}")
    return assume(statement)


def assume(statement: Statement) -> Fact:
    """A hypothesis."""
    return Fact(statement.matrix, statement.kind)


def by_rule(name: str, statement: Statement, *premises: Fact) -> Fact:
    """Not checked here: the kernel's rule of that name gives it from the premises."""
    return assume(statement)


def square(w: Matrix, middle: Fact | None = None, times: Sequence[Any] = ()) -> Fact:
    """`W' P W` is semidefinite if `P` is, and so is its multiple by nonnegative scalars."""
    product = w.T * middle.holding("psd") * w if middle else w.T * w
    for factor in times:
        if not isinstance(factor, Fact) and not (number(1) * factor).polynomial.is_positive:
            raise ValueError("a weight is not a positive number")
        product = (factor.holding("psd") if isinstance(factor, Fact) else factor) * product
    return Fact(product, "psd")


def dimension(name: str) -> sympy.Symbol:
    return sympy.Dummy(name, integer=True, nonnegative=True)


def matrix(name: str, rows: Any, columns: Any) -> Matrix:
    return Matrix(letter(name, rows, columns), rows, columns)


def symmetric(name: str, size: Any) -> Matrix:
    symbol = letter(name, size, size)
    TRANSPOSE[symbol] = symbol
    return Matrix(symbol, size, size)


def vector(name: str, size: Any) -> Matrix:
    return matrix(name, size, 1)


def scalar(name: str) -> Matrix:
    return matrix(name, 1, 1)


def number(numerator: int, denominator: int = 1) -> Matrix:
    return Matrix(sympy.Rational(numerator, denominator), 1, 1)


def I(size: Any) -> Matrix:  # noqa: E743
    return Matrix(1, size, size)


def letter(name: str, rows: Any, columns: Any) -> sympy.Symbol:
    """A new symbol, with another for its transpose."""
    symbol, transpose = (sympy.Dummy(text, commutative=False) for text in (name, f"{name}'"))
    SHAPE.update({symbol: (rows, columns), transpose: (columns, rows)})
    TRANSPOSE.update({symbol: transpose, transpose: symbol})
    return symbol


def flip(word: Word) -> Word:
    return tuple(TRANSPOSE[symbol] for symbol in reversed(word))


def terms(polynomial: Any) -> Iterator[tuple[Any, Word]]:
    """An expanded polynomial, as coefficients and products of matrix symbols."""
    for term in sympy.Add.make_args(polynomial):
        coefficients, factors = term.args_cnc()
        powers = (factor.as_base_exp() for factor in factors)
        yield sympy.Mul(*coefficients), tuple(s for s, count in powers for _ in range(count))


def tidy(word: Word) -> Any:
    """A product in which each stretch of shape 1 x 1 has become a symbol that commutes."""
    joined = join_blocks(word) if PLACES else word
    if joined is None:
        return 0
    factors: list[Any] = []
    start = None
    for symbol in joined:
        start = len(factors) if SHAPE[symbol][0] == 1 else start
        factors.append(symbol)
        if start is not None and SHAPE[symbol][1] == 1:
            factors[start:], start = [commuting([tuple(factors[start:])])], None
    return sympy.Mul(*factors)


def commuting(words: list[Word]) -> sympy.Symbol:
    """One symbol for a number that each of these products, or its transpose, stands for."""
    least = min([*words, *map(flip, words)], key=lambda word: [s.dummy_index for s in word])
    return SCALARS.setdefault(least, sympy.Dummy(" ".join(s.name for s in least)))


if __name__ == "__main__":
    derivation()
    print("Every identity holds.")
