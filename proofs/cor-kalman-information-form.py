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

# Theorem: cor-kalman-information-form
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (1.1, statement): If x - H y is independent of y, then given y, x is H y plus a
#     vector with the law of x - H y.
# gaussian (1.1, statement): An affine image of independent Gaussian vectors is Gaussian.
# independence (1.1, statement): Jointly Gaussian vectors with zero cross-covariance are
#     independent, and functions of separate draws are independent.
# lemma (1.1, 2.1): A proved theorem holds for any dimensions, values and random vectors that
#     are proved to satisfy its hypotheses.
# moments (1.1, statement): Means are linear and covariances bilinear; separate draws are
#     independent; and E[z z'] is the covariance of a centred z.
# penrose (1.1, 2.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.
# vanishing (1.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, p = dimension("n"), dimension("p")         # dim n, p
    m = vector("m", n)                            # vector m : n

    # matrix P : n x n, pd
    P = symmetric("P", n)
    P_psd = assume(P >= 0)
    P_inv = symmetric("P_inv", n)  # stands for the inverse of P
    P_invertible = assume(P_inv*P == I(n))

    H = matrix("H", p, n)                         # matrix H : p x n

    # matrix R : p x p, pd
    R = symmetric("R", p)
    R_psd = assume(R >= 0)
    R_inv = symmetric("R_inv", p)  # stands for the inverse of R
    R_invertible = assume(R_inv*R == I(p))

    # random X ~ Normal(m, P)
    X_noise = noise("X_noise", P)
    X = m + X_noise

    r = noise("r", R)                             # random r ~ Normal(0, R)
    Y = H*X + r                                   # let Y = H X + r
    Lambda = P_inv + H.T*R_inv*H                  # let Lambda = P^-1 + H' R^-1 H

    # ==== Step 1.1 ================================================================================

    S = H*P*H.T + R                               # let S = H P H' + R

    # let K = P H' S^-1
    #     [rests on: penrose, vanishing]
    S_inv = symmetric("S_inv", p)  # stands for the inverse of S
    null = I(p) - S_inv*S  # projects onto the null space of S
    line_17 = by_rule("penrose", -S*null == 0)
    line_17_2 = prove(-S*(I(p) - S_inv*S*(2*I(p) - S_inv*S)) >= 0, by=null.T*line_17)
    line_17_3 = prove(-null.T*R*null >= 0, by=line_17_2 + square(H.T*null, P_psd))
    line_17_4 = by_rule("vanishing", R*null == 0, R_psd, line_17_3)
    # an inverted matrix is invertible
    S_invertible = prove(S_inv*S == I(p), by=R_invertible*null - R_inv*line_17_4)
    K = P*H.T*S_inv

    # use lem-one-step-kalman-gaussian-conditioning with F = I_n, Q = 0 P, U = X, q = 0 X
    #     [rests on: lemma]
    S_psd = prove(S >= 0, by=square(H.T, P_psd) + R_psd)
    line_18 = by_lemma(-P*H.T*null*K.T == 0, P_psd, R_psd, S_psd, S_invertible)

    # claim X | Y ~ Normal(m + K (Y - H m), P - K S K')
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(Cov(X - K*Y, Y) == 0, by=-P*H.T*S_invertible)  # uncorrelated, hence independent
    E_X_given_Y = E(X) + K*(Y - E(Y))
    Cov_X_given_Y = Cov(X) - K*Cov(Y, X)
    prove(E_X_given_Y == m + K*(Y - H*m))
    prove(Cov_X_given_Y == P - K*S*K.T, by=line_18)

    # ==== Step 2.1 ================================================================================

    # use lem-woodbury-dplr-bilinear-inverse with D = P^-1, U = H' R^-1, V = H'
    #     [rests on: lemma, penrose]
    P_inv_inv = symmetric("P_inv_inv", n)  # stands for the inverse of P_inv
    line_22 = by_rule("penrose", P_inv*P_inv_inv*P_inv == P_inv)
    P_inv_invertible = prove(
        P_inv_inv*P_inv == I(n), by=P_invertible.T*(I(n) - P_inv_inv*P_inv) + P*line_22
    )
    inverse = matrix("inverse", p, p)  # stands for the inverse of I(p) + H*P_inv_inv*H.T*R_inv
    # projects onto the null space of I(p) + H*P_inv_inv*H.T*R_inv
    null_2 = I(p) - inverse - inverse*H*P_inv_inv*H.T*R_inv
    line_22_2 = by_rule("penrose", -null_2 - H*P_inv_inv*H.T*R_inv*null_2 == 0)
    line_22_3 = prove(
        inverse*(I(p) + H*P_inv_inv*H.T*R_inv) == I(p),
        by=(I(p) - H*K)*line_22_2 + (H - H*K*H)*P_inv_invertible*P*H.T*R_inv*null_2
        + (-H*(I(n) - K*H)*P_inv_inv)*P_invertible*H.T*R_inv*null_2
        + H*P*H.T*S_invertible*(-R_inv*null_2) + H*K*R_invertible.T*null_2
    )
    Lambda_inv = symmetric("Lambda_inv", n)  # stands for the inverse of Lambda
    Lambda_invertible = by_lemma(
        Lambda_inv*Lambda == I(n), P_invertible, R_invertible, P_inv_invertible, line_22_3
    )

    # claim Lambda^-1 = P - K S K'
    line_23 = prove(
        Lambda_inv == P - K*S*K.T,
        by=Lambda_invertible*(P - K*S*K.T) + Lambda_inv*H.T*R_inv*S_invertible.T*(S*K.T + H*P)
        + Lambda_inv*P_invertible*(H.T*S_inv*S*K.T - I(n)) - Lambda_inv*H.T*R_invertible*S_inv*S*K.T
    )

    # ==== Step 3.1 ================================================================================

    # claim Lambda K = H' R^-1
    prove(
        Lambda*K == H.T*R_inv,
        by=H.T*R_inv*S_invertible.T + P_invertible*H.T*S_inv - H.T*R_invertible*S_inv
    )

    # claim Lambda (m + K (Y - H m)) = P^-1 m + H' R^-1 Y
    line_27 = prove(
        Lambda*(m + K*(Y - H*m)) == P_inv*m + H.T*R_inv*Y,
        by=H.T*R_inv*S_invertible.T*(Y - H*m) + P_invertible*H.T*S_inv*(Y - H*m)
        - H.T*R_invertible*S_inv*(Y - H*m)
    )

    # ==== The statement ===========================================================================

    # claim X | Y ~ Normal(Lambda^-1 (P^-1 m + H' R^-1 Y), Lambda^-1)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(
        E_X_given_Y == Lambda_inv*(P_inv*m + H.T*R_inv*Y),
        by=Lambda_inv*line_27 - Lambda_invertible*(m + K*H*X_noise + K*r)
    )
    prove(Cov_X_given_Y == Lambda_inv, by=P*H.T*S_invertible*K.T - line_23)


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


def by_lemma(statement: Statement, *hypotheses: Fact) -> Fact:
    """Not checked here: the theorem that is used gives it, and has a derivation of its own."""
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
