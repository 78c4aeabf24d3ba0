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

# Theorem: thm-known-covariance-gls-is-blue
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# moments (2.1, statement, 3.1): Means are linear and covariances bilinear; separate draws are
#     independent; and E[z z'] is the covariance of a centred z.
# penrose (statement): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.
# vanishing (statement): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, p = dimension("n"), dimension("p")         # dim n, p

    # matrix X : n x p, full_column_rank
    X = matrix("X", n, p)
    X_pinv = matrix("X_pinv", p, n)  # stands for the pseudo inverse of X
    X_full_rank = assume(X_pinv*X == I(p))

    # matrix V : n x n, pd
    V = symmetric("V", n)
    V_psd = assume(V >= 0)
    V_inv = symmetric("V_inv", n)  # stands for the inverse of V
    V_invertible = assume(V_inv*V == I(n))

    beta = vector("beta", p)                      # vector beta : p

    # random Y ~ Moments(X beta, V)
    Y_noise = noise("Y_noise", V)
    Y = X*beta + Y_noise

    # let C = (X' V^-1 X)^-1
    #     [rests on: penrose, vanishing]
    inverse = symmetric("inverse", p)  # stands for the inverse of X.T*V_inv*X
    line_7 = by_rule("penrose", X.T*V_inv*X*inverse*X.T*V_inv*X == X.T*V_inv*X)
    line_7_2 = prove(
        -X.T*V_inv*X*(I(p) - inverse*X.T*V_inv*X*(2*I(p) - inverse*X.T*V_inv*X)) >= 0,
        by=(I(p) - X.T*V_inv*X*inverse)*line_7
    )
    V_inv_psd = prove(V_inv >= 0, by=square(V_inv, V_psd) - V_invertible*V_inv)
    line_7_3 = by_rule("vanishing", V_inv*X == V_inv*X*inverse*X.T*V_inv*X, V_inv_psd, line_7_2)
    # an inverted matrix is invertible
    line_7_4 = prove(
        inverse*X.T*V_inv*X == I(p),
        by=X_full_rank*(I(p) - inverse*X.T*V_inv*X)
        + X_pinv*V_invertible.T*(X - X*inverse*X.T*V_inv*X) - X_pinv*V*line_7_3
    )
    C = inverse

    L = C*X.T*V_inv                               # let L = C X' V^-1
    beta_hat = L*Y                                # let beta_hat = L Y

    # ==== Step 1.1 ================================================================================

    # claim X' V^-1 X is pd
    prove(X.T*V_inv*X >= 0, by=square(X, V_inv_psd))
    prove(C*X.T*V_inv*X == I(p), by=line_7_4)

    # claim L X = I
    prove(L*X == I(p), by=line_7_4)

    # ==== Step 2.1 ================================================================================

    # claim E[beta_hat] = beta
    #     [rests on: moments]
    line_19 = prove(E(beta_hat) == beta, by=line_7_4*beta)

    # claim Cov[beta_hat] = L V L' = C
    #     [rests on: moments]
    prove(Cov(beta_hat) == L*V*L.T)
    line_20 = prove(L*V*L.T == C, by=C*X.T*V_invertible*L.T + line_7_4*C)

    # ==== The statement ===========================================================================

    # claim E[beta_hat] = beta
    #     [rests on: moments]
    prove(E(beta_hat) == beta, by=line_19)

    # claim Cov[beta_hat] = C
    #     [rests on: moments]
    prove(Cov(beta_hat) == C, by=line_20)

    B = matrix("B", p, n)                         # matrix B : p x n

    # assume B X = I
    line_28 = assume(B*X == I(p))

    # ==== Step 3.1 ================================================================================

    D = B - L                                     # let D = B - L

    # claim L V D' = 0
    prove(L*V*D.T == 0, by=C*X.T*V_invertible*D.T + C*line_28.T - line_7_4*C)

    # claim Cov[B Y] = C + D V D'
    #     [rests on: moments]
    prove(
        Cov(B*Y) == C + D*V*D.T,
        by=C*X.T*V_invertible*D.T + B*V_invertible.T*X*C + line_28*C + C*line_28.T - line_7_4*C
    )

    # ==== The statement ===========================================================================

    # claim Cov[B Y] >= Cov[beta_hat]
    #     [rests on: moments]
    prove(
        Cov(B*Y) >= Cov(beta_hat),
        by=square(D.T, V_psd) + C*X.T*V_invertible*(B.T - 2*L.T) + B*V_invertible.T*X*C + line_28*C
        + C*line_28.T - 2*I(p)*line_7_4*C
    )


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
