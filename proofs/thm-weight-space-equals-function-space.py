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

# Theorem: thm-weight-space-equals-function-space
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (2.2, statement): If x - H y is independent of y, then given y, x is H y plus a
#     vector with the law of x - H y.
# gaussian (2.2, statement): An affine image of independent Gaussian vectors is Gaussian.
# independence (2.2, statement): Jointly Gaussian vectors with zero cross-covariance are
#     independent, and functions of separate draws are independent.
# moments (2.2, statement): Means are linear and covariances bilinear; separate draws are
#     independent; and E[z z'] is the covariance of a centred z.
# penrose (1.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.
# vanishing (1.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, p, d = dimension("n"), dimension("p"), dimension("d")  # dim n, p, d
    Phi = matrix("Phi", d, n)                     # matrix Phi : d x n
    Phi_s = matrix("Phi_s", d, p)                 # matrix Phi_s : d x p

    # matrix Sigma : d x d, pd
    Sigma = symmetric("Sigma", d)
    Sigma_psd = assume(Sigma >= 0)
    Sigma_inv = symmetric("Sigma_inv", d)  # stands for the inverse of Sigma
    Sigma_invertible = assume(Sigma_inv*Sigma == I(d))

    # matrix R : n x n, pd
    R = symmetric("R", n)
    R_psd = assume(R >= 0)
    R_inv = symmetric("R_inv", n)  # stands for the inverse of R
    R_invertible = assume(R_inv*R == I(n))

    w = noise("w", Sigma)                         # random w ~ Normal(0, Sigma)
    eps = noise("eps", R)                         # random eps ~ Normal(0, R)
    f_s = Phi_s.T*w                               # let f_s = Phi_s' w
    Y = Phi.T*w + eps                             # let Y = Phi' w + eps
    A = Sigma_inv + Phi*R_inv*Phi.T               # let A = Sigma^-1 + Phi R^-1 Phi'
    K_XX = Phi.T*Sigma*Phi                        # let K_XX = Phi' Sigma Phi
    K_sX = Phi_s.T*Sigma*Phi                      # let K_sX = Phi_s' Sigma Phi
    K_ss = Phi_s.T*Sigma*Phi_s                    # let K_ss = Phi_s' Sigma Phi_s
    C = K_XX + R                                  # let C = K_XX + R

    # ==== Step 1.1 ================================================================================

    # claim A is pd
    #     [rests on: penrose, vanishing]
    Sigma_inv_psd = prove(
        Sigma_inv >= 0, by=square(Sigma_inv, Sigma_psd) - Sigma_invertible*Sigma_inv
    )
    R_inv_psd = prove(R_inv >= 0, by=square(R_inv, R_psd) - R_invertible*R_inv)
    prove(A >= 0, by=Sigma_inv_psd + square(Phi.T, R_inv_psd))
    A_inv = symmetric("A_inv", d)  # stands for the inverse of A
    null = I(d) - A_inv*A  # projects onto the null space of A
    line_21 = by_rule("penrose", -A*null == 0)
    line_21_2 = prove(-A*(I(d) - A_inv*A*(2*I(d) - A_inv*A)) >= 0, by=null.T*line_21)
    line_21_3 = prove(-null.T*Sigma_inv*null >= 0, by=line_21_2 + square(Phi.T*null, R_inv_psd))
    line_21_4 = by_rule("vanishing", Sigma_inv*null == 0, Sigma_inv_psd, line_21_3)
    A_invertible = prove(A_inv*A == I(d), by=Sigma_invertible.T*null - Sigma*line_21_4)

    # claim C is pd
    #     [rests on: penrose, vanishing]
    prove(C >= 0, by=square(Phi, Sigma_psd) + R_psd)
    C_inv = symmetric("C_inv", n)  # stands for the inverse of C
    null_2 = I(n) - C_inv*C  # projects onto the null space of C
    line_22 = by_rule("penrose", -C*null_2 == 0)
    line_22_2 = prove(-C*(I(n) - C_inv*C*(2*I(n) - C_inv*C)) >= 0, by=null_2.T*line_22)
    line_22_3 = prove(-null_2.T*R*null_2 >= 0, by=line_22_2 + square(Phi*null_2, Sigma_psd))
    line_22_4 = by_rule("vanishing", R*null_2 == 0, R_psd, line_22_3)
    C_invertible = prove(C_inv*C == I(n), by=R_invertible*null_2 - R_inv*line_22_4)

    # ==== Step 2.1 ================================================================================

    # claim A Sigma Phi = Phi R^-1 C
    prove(A*Sigma*Phi == Phi*R_inv*C, by=Sigma_invertible*Phi - Phi*R_invertible)

    # claim A^-1 Phi R^-1 = Sigma Phi C^-1
    line_26 = prove(
        A_inv*Phi*R_inv == Sigma*Phi*C_inv,
        by=A_invertible*Sigma*Phi*C_inv + A_inv*Phi*R_invertible*C_inv
        - A_inv*Phi*R_inv*C_invertible.T - A_inv*Sigma_invertible*Phi*C_inv
    )

    # ==== Step 2.2 ================================================================================

    # use thm-finite-gaussian-process-posterior-and-predictive-laws with f_X = Phi' w, m_X = E[Y],
    #     m_s = E[f_s]

    # claim f_s | Y ~ Normal(K_sX C^-1 Y, K_ss - K_sX C^-1 K_sX')
    #     [rests on: conditioning, gaussian, independence, moments]
    gain = K_sX*C_inv
    prove(Cov(f_s - gain*Y, Y) == 0, by=-K_sX*C_invertible)  # uncorrelated, hence independent
    E_f_s_given_Y = E(f_s) + gain*(Y - E(Y))
    Cov_f_s_given_Y = Cov(f_s) - gain*Cov(Y, f_s)
    prove(E_f_s_given_Y == K_sX*C_inv*Y)
    prove(Cov_f_s_given_Y == K_ss - K_sX*C_inv*K_sX.T)

    # ==== Step 3.1 ================================================================================

    # claim A^-1 = Sigma - Sigma Phi C^-1 Phi' Sigma
    line_33 = prove(
        A_inv == Sigma - Sigma*Phi*C_inv*Phi.T*Sigma,
        by=Sigma*A_invertible.T - Sigma*Phi*line_26.T - Sigma_invertible.T*A_inv
    )

    # ==== The statement ===========================================================================

    # claim Phi_s' A^-1 Phi R^-1 Y = K_sX C^-1 Y
    line_36 = prove(Phi_s.T*A_inv*Phi*R_inv*Y == K_sX*C_inv*Y, by=Phi_s.T*line_26*Y)

    # claim Phi_s' A^-1 Phi_s = K_ss - K_sX C^-1 K_sX'
    line_37 = prove(Phi_s.T*A_inv*Phi_s == K_ss - K_sX*C_inv*K_sX.T, by=Phi_s.T*line_33*Phi_s)

    # claim f_s | Y ~ Normal(Phi_s' A^-1 Phi R^-1 Y, Phi_s' A^-1 Phi_s)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(E_f_s_given_Y == Phi_s.T*A_inv*Phi*R_inv*Y, by=-line_36)
    prove(Cov_f_s_given_Y == Phi_s.T*A_inv*Phi_s, by=-line_37)


# What follows is the same for every theorem: matrices, facts and their checks.

Word = tuple[sympy.Symbol, ...]
SHAPE: dict[sympy.Symbol, tuple[Any, Any]] = {}
TRANSPOSE: dict[sympy.Symbol, sympy.Symbol] = {}
SCALARS: dict[Word, sympy.Symbol] = {}
PLACES: dict[sympy.Symbol, tuple[Any, Any, Any]] = {}
CUTS: dict[Any, Any] = {}
COVARIANCE: dict[sympy.Symbol, Matrix] = {}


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


def noise(name: str, covariance: Matrix) -> Matrix:
    """A centred random vector that is independent of all the others."""
    symbol = letter(name, covariance.shape[0], 1)
    COVARIANCE[symbol] = covariance
    return Matrix(symbol, covariance.shape[0], 1)


def loadings(x: Matrix) -> dict[Any, Matrix]:
    """A random column as its mean, under the key None, and the matrix in front of each noise."""
    found = {None: zeros(*x.shape)}
    for c, word in terms(x.polynomial):
        for inner, symbol in SCALARS.items():
            for side in (inner, flip(inner)):
                if side[-1] in COVARIANCE and c.has(symbol):
                    c, word = c / symbol, word + side
        source = word[-1] if word and word[-1] in COVARIANCE else None
        front, width = (word, 1) if source is None else (word[:-1], SHAPE[source][0])
        found[source] = Matrix(c * sympy.Mul(*front), x.shape[0], width) + found.get(source, 0)
    return found


def E(x: Matrix) -> Matrix:
    """The mean of a column that is affine in the noise. This is the kernel's rule `moments`."""
    return loadings(x)[None]


def Cov(x: Matrix, y: Matrix | None = None) -> Matrix:
    """`Cov(sum A z, sum B z) = sum A Cov(z) B'`. This is the kernel's rule `moments`."""
    y = y or x
    left, right = loadings(x), loadings(y)
    shared = (left[z] * s * right[z].T for z, s in COVARIANCE.items() if z in left and z in right)
    return sum(shared, zeros(x.shape[0], y.shape[0]))


if __name__ == "__main__":
    derivation()
    print("Every identity holds.")
