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

# Theorem: lem-schur-complement
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# det_product (2.2): For square matrices, `det(A B) = det(A) det(B)`. Also `det(A') = det(A)`
#     and `det(I) = 1`.
# det_triangular (2.2): `det([A, B; 0, D]) = det(A) det(D)`.
# equal_arguments (2.2): Equal matrices have equal pseudo-inverses and equal determinants.
# penrose (1.1, 2.1, 3.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A`
#     are symmetric.
# square_inverse (1.1): For square matrices, `L R = I` gives `R L = I`.
# vanishing (2.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, k = dimension("n"), dimension("k")         # dim n, k
    A = symmetric("A", n)                         # matrix A : n x n, symmetric
    C = matrix("C", n, k)                         # matrix C : n x k

    # matrix B : k x k, pd
    B = symmetric("B", k)
    B_psd = assume(B >= 0)
    B_inv = symmetric("B_inv", k)  # stands for the inverse of B
    B_invertible = assume(B_inv*B == I(k))

    M = block([A, C], [C.T, B])                   # let M = [A, C; C', B]
    S = A - C*B_inv*C.T                           # let S = A - C B^-1 C'

    # ==== Step 1.1 ================================================================================

    T = block([I(n), 0], [-B_inv*C.T, I(k)])      # let T = [I_n, 0; -B^-1 C', I_k]

    # have [I_n, 0; B^-1 C', I_k] T = I
    cut(n, k)  # compare block by block
    line_14 = prove(block([I(n), 0], [B_inv*C.T, I(k)])*T == I(k + n))

    # claim T is invertible
    #     [rests on: penrose]
    T_inv = matrix("T_inv", k + n, k + n)  # stands for the inverse of T
    null = I(k + n) - T_inv*T  # projects onto the null space of T
    top = block([I(n)], [zeros(k, n)])
    bottom = block([zeros(n, k)], [I(k)])
    line_15 = by_rule("penrose", -T*null == 0)
    T_invertible = prove(
        T_inv*T == I(k + n),
        by=line_14*(I(k + n) - T_inv*T) + null*line_14 + (bottom*B_inv*C.T*top.T + I(k + n))*line_15
    )

    # claim T' M T = diag(S, B)
    #     [rests on: square_inverse]
    line_16 = by_rule("square_inverse", T*T_inv == I(k + n), T_invertible)
    prove(
        T.T*M*T == block([S, 0], [0, B]),
        by=top*top.T*line_16.T*(-((bottom*B + top*C*(B_inv*B - I(k)))*B_inv - bottom)*C.T*top.T)
        + (-top*top.T*(T_inv.T - I(k + n)))*line_14*bottom*(B*B_inv - I(k))*C.T*top.T
        + top*top.T*line_14*(-((T_inv.T*bottom*B - top*C*(B_inv*B - I(k)))*B_inv
        - T_inv.T*bottom)*C.T*top.T) + (top*top.T*T_inv.T*bottom - bottom)*B_invertible.T*C.T*top.T
        - top*C*B_invertible*bottom.T
    )

    # ==== Step 2.1 ================================================================================

    # suppose M is psd
    M_psd = assume(M >= 0)

    # claim S is psd
    prove(S >= 0, by=square(top - bottom*B_inv*C.T, M_psd) - C*B_invertible*B_inv*C.T)

    # end of what was supposed on line 19

    # suppose S is psd
    S_psd = assume(S >= 0)

    # claim M is psd
    prove(
        M >= 0,
        by=square(top.T, S_psd) + square(block([B_inv*C.T, I(k)]), B_psd)
        - top*C*B_invertible*block([B_inv*C.T, I(k)]) - bottom*B_invertible.T*C.T*top.T
    )

    # end of what was supposed on line 22

    # suppose M is pd
    M_psd_2 = assume(M >= 0)
    M_inv = symmetric("M_inv", k + n)  # stands for the inverse of M
    M_invertible = assume(M_inv*M == I(k + n))

    # claim S is pd
    #     [rests on: penrose, vanishing]
    prove(S >= 0, by=square(top - bottom*B_inv*C.T, M_psd_2) - C*B_invertible*B_inv*C.T)
    S_inv = symmetric("S_inv", n)  # stands for the inverse of S
    null_2 = I(n) - S_inv*S  # projects onto the null space of S
    line_26 = by_rule("penrose", -S*null_2 == 0)
    line_26_2 = prove(
        -A*(I(n) + 3*S_inv*C*B_inv*C.T - 2*S_inv*A)
        - C*B_inv*C.T*(3*S_inv*A - 2*I(n) - 4*S_inv*C*B_inv*C.T)
        - S*S_inv*(A - 2*C*B_inv*C.T)*S_inv*S - null_2.T*C*B_inv*B*B_inv*C.T*null_2 >= 0,
        by=null_2.T*line_26 + (-null_2.T*C)*B_invertible*B_inv*C.T*null_2
    )
    line_26_3 = by_rule(
        "vanishing", top*S*null_2 + bottom*C.T*null_2 == bottom*B*B_inv*C.T*null_2, M_psd_2,
        line_26_2
    )
    prove(
        S_inv*S == I(n),
        by=top.T*M_invertible*block([null_2], [-B_inv*C.T*null_2]) - top.T*M_inv*line_26_3
    )

    # end of what was supposed on line 25

    # suppose S is pd
    S_psd_2 = assume(S >= 0)
    S_invertible = assume(S_inv*S == I(n))

    # claim M is pd
    #     [rests on: penrose, vanishing]
    prove(
        M >= 0,
        by=square(top.T, S_psd_2) + square(block([B_inv*C.T, I(k)]), B_psd)
        - top*C*B_invertible*block([B_inv*C.T, I(k)]) - bottom*B_invertible.T*C.T*top.T
    )
    null_3 = I(k + n) - M_inv*M  # projects onto the null space of M
    line_29 = by_rule("penrose", -M*null_3 == 0)
    line_29_2 = prove(
        bottom*(C.T*top.T*M_inv*(top*A*top.T + bottom*B*bottom.T)*null_3
        + B*bottom.T*(M_inv*(top*(A*top.T*(2*I(k + n) - M_inv*M) + C*bottom.T)
        + bottom*(C.T*top.T + B*bottom.T*(2*I(k + n) - M_inv*M))) - I(k + n)))
        - top*(A*top.T*(I(k + n)
        - M_inv*(top*(A*top.T*(2*I(k + n) - M_inv*M) + C*bottom.T)
        + bottom*(C.T*top.T + B*bottom.T*(2*I(k + n) - M_inv*M))))
        - C*bottom.T*M_inv*(top*A*top.T + bottom*B*bottom.T)*null_3)
        - null_3.T*(top*C*B_inv*(B*B_inv*C.T*top.T + B*bottom.T - C.T*top.T)
        + bottom*B*B_inv*C.T*top.T)*null_3 >= 0,
        by=null_3.T*line_29
        + (-null_3.T*top*C)*B_invertible*(B_inv*C.T*top.T*null_3 + bottom.T*null_3)
        + (-null_3.T*bottom)*B_invertible.T*C.T*top.T*null_3
    )
    line_29_3 = prove(
        -(bottom.T*null_3 + B_inv*C.T*top.T*null_3).T*B*(bottom.T*null_3 + B_inv*C.T*top.T*null_3)
        >= 0,
        by=line_29_2 + square(top.T*null_3, S_psd_2)
    )
    line_29_4 = by_rule("vanishing", B*(bottom.T + B_inv*C.T*top.T)*null_3 == 0, B_psd, line_29_3)
    line_29_5 = prove(
        -(top.T*null_3).T*S*(top.T*null_3) >= 0,
        by=line_29_2 + square(bottom.T*null_3 + B_inv*C.T*top.T*null_3, B_psd)
    )
    line_29_6 = by_rule("vanishing", S*top.T*null_3 == 0, S_psd_2, line_29_5)
    line_29_7 = prove(
        bottom.T*null_3 == 0,
        by=B_inv*line_29_4 + B_invertible*(-bottom.T*null_3 - B_inv*C.T*top.T*null_3)
        + (bottom.T - B_inv*C.T*top.T*null_3)*line_14
        + (B_inv*C.T*top.T*null_3 + bottom.T*null_3)*line_14 + B_inv*C.T*S_invertible*top.T*null_3
        - bottom.T*line_14*M_inv*M - B_inv*C.T*S_inv*line_29_6
    )
    line_29_8 = prove(
        null_3 == 0,
        by=(top*top.T*(2*I(k + n) - M_inv*M) - I(k + n))*line_14
        + (I(k + n) - top*top.T)*line_14*M_inv*M + (-null_3)*line_14 + bottom*line_29_7
        + top*S_inv*line_29_6 + top*S_invertible*(-top.T*null_3)
    )
    prove(M_inv*M == I(k + n), by=-line_29_8)

    # end of what was supposed on line 28

    # ==== Step 2.2 ================================================================================

    # claim det(T) = 1
    #     [rests on: det_triangular]
    det_T = scalar("det_T")  # stands for the determinant of T
    line_33 = by_rule("det_triangular", det_T == 1)
    prove(det_T == 1, by=line_33)

    # claim det(M) = det(S) det(B)
    #     [rests on: det_product, det_triangular, equal_arguments]
    det_M = scalar("det_M")  # stands for the determinant of M
    det_S = scalar("det_S")  # stands for the determinant of S
    det_B = scalar("det_B")  # stands for the determinant of B
    determinant = scalar("determinant")  # stands for the determinant of block([S, 0], [C.T, B])
    line_34 = by_rule("det_triangular", determinant == det_S*det_B)
    # stands for the determinant of block([A, C*B_inv*B], [C.T, B])
    determinant_2 = scalar("determinant_2")
    # stands for the determinant of I(k + n) + top*C*B_inv*bottom.T
    determinant_3 = scalar("determinant_3")
    line_34_2 = by_rule("det_product", determinant_2 == determinant*determinant_3)
    line_34_3 = prove(top*C*bottom.T == top*C*B_inv*B*bottom.T, by=-top*C*B_invertible*bottom.T)
    line_34_4 = by_rule("equal_arguments", det_M == determinant_2, line_34_3)
    line_34_5 = by_rule("det_triangular", determinant_3 == 1)
    line_34_6 = prove(
        det_M == det_S*det_B, by=line_34 + line_34_2 + line_34_4 + determinant*line_34_5
    )

    # suppose S is invertible
    S_invertible_2 = assume(S_inv*S == I(n))

    # ==== Step 3.1 ================================================================================

    # claim M^-1 = T diag(S^-1, B^-1) T'
    #     [rests on: penrose]
    null_4 = I(k + n) - M_inv*M  # projects onto the null space of M
    line_38 = by_rule("penrose", -M*null_4 == 0)
    line_38_2 = prove(
        I(k) == bottom.T*M_inv*(top*C + bottom*B),
        by=(I(k) + bottom.T*T_inv*top*S_inv*C)*B_invertible*(bottom.T*M_inv*(top*C + bottom*B)
        - I(k))
        + block([bottom.T*T_inv*top*S_inv,
        -B_inv - bottom.T*T_inv*top*S_inv*C*B_inv])*line_38*bottom
        + (bottom.T + B_inv*C.T*top.T - bottom.T*T_inv)*line_14*top*top.T*M_inv*(top*C + bottom*B)
        - block([B_inv*C.T, I(k)])*line_16*top*top.T*M_inv*(top*C + bottom*B)
        - bottom.T*line_14*T_inv*top*top.T*M_inv*(top*C + bottom*B)
        - bottom.T*T_inv*top*S_invertible_2*top.T*M_inv*(top*C + bottom*B)
    )
    line_38_3 = prove(
        -bottom.T*M_inv*(top*A + bottom*C.T) == 0,
        by=(I(k) + bottom.T*T_inv*top*S_inv*C)*B_invertible*bottom.T*M_inv*(top*A + bottom*C.T)
        + block([bottom.T*T_inv*top*S_inv, -B_inv - bottom.T*T_inv*top*S_inv*C*B_inv])*line_38*top
        + block([B_inv*C.T, I(k)])*line_16*top*(I(n) - top.T*M_inv*(top*A + bottom*C.T))
        + bottom.T*line_14*T_inv*top*(I(n) - top.T*M_inv*(top*A + bottom*C.T))
        + (bottom.T + B_inv*C.T*top.T
        - bottom.T*T_inv)*line_14*(-top*(I(n) - top.T*M_inv*(top*A + bottom*C.T)))
        + bottom.T*T_inv*top*S_invertible_2*(I(n) - top.T*M_inv*(top*A + bottom*C.T))
    )
    line_38_4 = prove(
        null_4 == 0,
        by=line_14*(M_inv*M - I(k + n)) + (-null_4)*line_14 + bottom*line_38_2*bottom.T
        + bottom*line_38_3*top.T + top*S_invertible_2*(-top.T*null_4)
        + top*S_inv*C*B_invertible*bottom.T*null_4 + top*S_inv*(C*B_inv*bottom.T - top.T)*line_38
    )
    M_invertible_2 = prove(M_inv*M == I(k + n), by=-line_38_4)  # an inverted matrix is invertible
    line_38_5 = prove(
        bottom*C.T*S_inv*C*B_inv*bottom.T + top*S*S_inv*C*B_inv*bottom.T
        + bottom*B*B_inv*C.T*S_inv*top.T + I(k + n)
        == bottom*(B*B_inv*(C.T*S_inv*C*B_inv + I(k))*bottom.T + C.T*S_inv*top.T)
        + top*C*B_inv*bottom.T + top*S*S_inv*top.T,
        by=bottom*B_invertible.T*block([C.T*S_inv, -C.T*S_inv*C*B_inv - I(k)])
        + top*top.T*line_16.T*(bottom*C.T*S_inv*(C*B_inv - top.T*T_inv.T*bottom)
        + top*C*B_inv*C.T*S_inv*(C*B_inv - top.T*T_inv.T*bottom))*bottom.T
        + (-top*top.T*(T_inv.T - I(k + n)))*line_14*(-bottom*C.T*S_inv*(C*B_inv
        - top.T*T_inv.T*bottom)*bottom.T)
        + top*top.T*line_14*(T_inv.T*bottom*C.T*S_inv*(C*B_inv - top.T*T_inv.T*bottom)
        - top*C*B_inv*C.T*S_inv*(C*B_inv - top.T*T_inv.T*bottom))*bottom.T
        + top*(top.T*T_inv.T*bottom*C.T*S_inv + I(n) - A*S_inv)*top.T*line_16.T*(bottom*bottom.T
        + top*C*B_inv*bottom.T)
        + top*(top.T*(T_inv.T*(bottom*C.T*S_inv*top.T*(T_inv.T - I(k + n)) + I(k + n)) - I(k + n))
        - A*S_inv*top.T*(T_inv.T - I(k + n)))*line_14*bottom*bottom.T
        + (-top*(top.T*T_inv.T*bottom*C.T*S_inv + I(n)
        - A*S_inv)*top.T)*line_14*(top*C*B_inv*bottom.T - T_inv.T*bottom*bottom.T)
        + top*S_invertible_2.T*block([-I(n), top.T*T_inv.T*bottom]) - line_14
    )
    line_38_6 = prove(
        M_inv == T*block([S_inv, 0], [0, B_inv])*T.T,
        by=M_invertible_2*block([S_inv, -S_inv*C*B_inv],
        [-B_inv*C.T*S_inv, B_inv*C.T*S_inv*C*B_inv + B_inv]) + M_inv*line_38_5
    )

    # ==== The statement ===========================================================================

    # claim M^-1 = [S^-1, -S^-1 C B^-1; -B^-1 C' S^-1, B^-1 + B^-1 C' S^-1 C B^-1]
    prove(
        M_inv
        == block([S_inv, -S_inv*C*B_inv], [-B_inv*C.T*S_inv, B_inv + B_inv*C.T*S_inv*C*B_inv]),
        by=line_38_6
    )

    # end of what was supposed on line 36

    # claim det(M) = det(S) det(B)
    prove(det_M == det_S*det_B, by=line_34_6)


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


def scalar(name: str) -> Matrix:
    return matrix(name, 1, 1)


def number(numerator: int, denominator: int = 1) -> Matrix:
    return Matrix(sympy.Rational(numerator, denominator), 1, 1)


def I(size: Any) -> Matrix:  # noqa: E743
    return Matrix(1, size, size)


def zeros(rows: Any, columns: Any) -> Matrix:
    return Matrix(0, rows, columns)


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


def tr(a: Matrix) -> Matrix:
    """The trace: linear, and the same for every rotation of a product and for its transpose."""

    def of_word(word: Word, size: Any) -> Any:
        rotations = [word[i:] + word[:i] for i in range(len(word))]
        for rotation in rotations:
            joined, rows = join_blocks(rotation) if PLACES else rotation, SHAPE[rotation[0]][0]
            if joined != rotation:
                return 0 if joined is None else of_word(joined, rows)
            if rows == 1:
                return tidy(rotation)
        return commuting(rotations) if word else size

    return Matrix(sum(c * of_word(word, a.shape[0]) for c, word in terms(a.polynomial)), 1, 1)


def block(*rows: Sequence[Any]) -> Matrix:
    """The sum of `E_i A_ij E_j'`, where each `E` is a block column of an identity matrix."""
    grid = [[number(a) if isinstance(a, int) and a else a for a in row] for row in rows]
    heights = [next(a for a in row if a).shape[0] for row in grid]
    widths = [next(a for a in column if a).shape[1] for column in zip(*grid, strict=True)]
    whole = zeros(sum(heights), sum(widths))
    for left, row in zip(block_columns(heights), grid, strict=True):
        for right, a in zip(block_columns(widths), row, strict=True):
            whole += left * a * right.T if a else 0
    return whole


def cut(*sizes: Any) -> None:
    """From here on, matrices with `sum(sizes)` rows or columns are compared block by block."""
    CUTS[sum(sizes)] = sum(e * e.T for e in block_columns(sizes))


def in_blocks(a: Matrix) -> Matrix:
    """The same matrix, with each identity between two factors written as `sum E E'`."""

    def of_word(word: Word, size: Any) -> Matrix:
        product = CUTS.get(size) or I(size)
        for symbol in word:
            columns = SHAPE[symbol][1]
            product = product * Matrix(symbol, *SHAPE[symbol]) * (CUTS.get(columns) or I(columns))
        return product

    present = [(w, s) for w, s in SCALARS.items() if a.polynomial.has(s)]
    scalars = {s: tr(of_word(w, SHAPE[w[0]][0])).polynomial for w, s in present}
    parts = (
        c.xreplace(scalars) * of_word(w, a.shape[0]).polynomial for c, w in terms(a.polynomial)
    )
    return Matrix(sum(parts), *a.shape)


def block_columns(sizes: Sequence[Any]) -> list[Matrix]:
    places = ((sum(sizes[:i]), size, sum(sizes[i + 1 :])) for i, size in enumerate(sizes))
    return [Matrix(sympy.Mul(*block_column(*p)), sum(sizes), p[1]) for p in places]


def block_column(*place: Any) -> Word:
    """`[0; I; 0]`, for the heights of those three blocks."""
    above, height, below = place
    if above == below == 0:
        return ()
    if place not in PLACES.values():
        PLACES[letter(f"[0; I_({height}); 0]", above + height + below, height)] = place
    return tuple(symbol for symbol in PLACES if PLACES[symbol] == place)


def join_blocks(word: Word) -> Word | None:
    """The product with neighbouring block columns multiplied out, or None if that gives zero."""

    def fits(*gaps: Any) -> bool:
        return all(sympy.sympify(gap).is_nonnegative for gap in gaps)

    def join(first: sympy.Symbol, second: sympy.Symbol) -> Word | None:
        outer = PLACES.get(first) or PLACES.get(TRANSPOSE[first])
        if outer and second in PLACES:
            above, height, below = PLACES[second]
            if first in PLACES:
                return block_column(outer[0] + above, height, outer[2] + below)
            if fits(above - outer[0] - outer[1]):
                return None
            if fits(above - outer[0], below - outer[2]):
                return block_column(above - outer[0], height, below - outer[2])
        return first, second

    for i in range(len(word) - 1):
        pair = word[i : i + 2]
        joined = join(*pair)
        if joined == pair:
            joined = join(*flip(pair))
            joined = joined and flip(joined)
        if joined != pair:
            return None if joined is None else join_blocks(word[:i] + joined + word[i + 2 :])
    return word


if __name__ == "__main__":
    derivation()
    print("Every identity holds.")
