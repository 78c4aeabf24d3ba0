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

# Theorem: lem-woodbury-dplr-bilinear-inverse
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# penrose (2.1, statement): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A`
#     are symmetric.
# square_inverse (1.1, 2.1): For square matrices, `L R = I` gives `R L = I`.


def derivation():
    # ==== The model ===============================================================================

    N, r = dimension("N"), dimension("r")         # dim N, r

    # matrix D : N x N, invertible
    D = matrix("D", N, N)
    D_inv = matrix("D_inv", N, N)  # stands for the inverse of D
    D_invertible = assume(D_inv*D == I(N))

    U = matrix("U", N, r)                         # matrix U, V : N x r
    V = matrix("V", N, r)                         # matrix U, V : N x r
    W = I(r) + V.T*D_inv*U                        # let W = I_r + V' D^-1 U

    # ==== Step 1.1 ================================================================================

    # claim (D + U V') D^-1 U = U W
    #     [rests on: square_inverse]
    line_11 = by_rule("square_inverse", D*D_inv == I(N), D_invertible)
    prove((D + U*V.T)*D_inv*U == U*W, by=line_11*U)

    # suppose W is invertible
    W_inv = matrix("W_inv", r, r)  # stands for the inverse of W
    W_invertible = assume(W_inv*W == I(r))

    X = D_inv - D_inv*U*W_inv*V.T*D_inv           # let X = D^-1 - D^-1 U W^-1 V' D^-1

    # claim (D + U V') X = I
    #     [rests on: square_inverse]
    line_15 = by_rule("square_inverse", W*W_inv == I(r), W_invertible)
    prove((D + U*V.T)*X == I(N), by=line_11*(I(N) - U*W_inv*V.T*D_inv) - U*line_15*V.T*D_inv)

    # ==== Step 2.1 ================================================================================

    # claim X (D + U V') = I
    line_18 = prove(
        X*(D + U*V.T) == I(N), by=(I(N) - D_inv*U*W_inv*V.T)*D_invertible - D_inv*U*W_invertible*V.T
    )

    # claim (D + U V')^-1 = X
    #     [rests on: penrose, square_inverse]
    inverse = matrix("inverse", N, N)  # stands for the inverse of D + U*V.T
    null = I(N) - inverse*(D + U*V.T)  # projects onto the null space of D + U*V.T
    line_19 = by_rule("penrose", -(D + U*V.T)*null == 0)
    # an inverted matrix is invertible
    line_19_2 = prove(
        inverse*(D + U*V.T) == I(N),
        by=(I(N) - D_inv*U*W_inv*V.T)*D_invertible*null + X*line_19
        + D_inv*U*W_invertible*(-V.T*null)
    )
    line_19_3 = by_rule("square_inverse", (D + U*V.T)*inverse == I(N), line_19_2)
    line_19_4 = prove(inverse == X, by=X*line_19_3 - line_18*inverse)

    # ==== The statement ===========================================================================

    # claim D + U V' is invertible
    prove(inverse*(D + U*V.T) == I(N), by=line_19_2)

    # claim (D + U V')^-1 = D^-1 - D^-1 U W^-1 V' D^-1
    prove(inverse == D_inv - D_inv*U*W_inv*V.T*D_inv, by=line_19_4)

    # end of what was supposed on line 12

    # suppose

    # ==== Step 3.1 ================================================================================

    w = vector("w", r)                            # vector w : r
    x = D_inv*U*w                                 # let x = D^-1 U w
    # suppose W w = 0
    # assume D + U V' is invertible

    # end of what was supposed on line 30

    # end of what was supposed on line 26

    # suppose D + U V' is invertible
    line_38 = assume(inverse*(D + U*V.T) == I(N))

    # claim (I - V' (D + U V')^-1 U) W = I
    prove((I(r) - V.T*inverse*U)*W == I(r), by=V.T*inverse*line_11*U - V.T*line_38*D_inv*U)

    # ==== The statement ===========================================================================

    # claim W is invertible
    #     [rests on: penrose]
    null_2 = I(r) - W_inv*W  # projects onto the null space of W
    line_43 = by_rule("penrose", -W*null_2 == 0)
    prove(
        W_inv*W == I(r),
        by=(I(r) - V.T*inverse*U)*line_43 + V.T*line_38*(-D_inv*U*null_2)
        + V.T*inverse*line_11*U*null_2
    )

    # end of what was supposed on line 38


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


def dimension(name: str) -> sympy.Symbol:
    return sympy.Dummy(name, integer=True, nonnegative=True)


def matrix(name: str, rows: Any, columns: Any) -> Matrix:
    return Matrix(letter(name, rows, columns), rows, columns)


def vector(name: str, size: Any) -> Matrix:
    return matrix(name, size, 1)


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
