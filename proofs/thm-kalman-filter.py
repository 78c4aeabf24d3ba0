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

# Theorem: thm-kalman-filter
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (3.1): If x - H y is independent of y, then given y, x is H y plus a vector with
#     the law of x - H y.
# covariance (3.1): A covariance matrix is semidefinite, and a centred vector lies in the range
#     of its covariance almost surely.
# gaussian (1.1, 2.1, 3.1, 4.1, statement): An affine image of independent Gaussian vectors is
#     Gaussian.
# history (2.1, 3.1, 4.1, statement): Given the whole history, every function of it is a
#     constant, and a choice made from it tells nothing more. A choice that looks further leaves
#     the law unknown.
# independence (3.1): Jointly Gaussian vectors with zero cross-covariance are independent, and
#     functions of separate draws are independent.
# induction (3.1, 4.1, statement): What holds before the first round, and after a round whenever
#     it held before, holds after any number of rounds.
# moments (1.1, 2.1, 3.1, 4.1, statement): Means are linear and covariances bilinear; separate
#     draws are independent; and E[z z'] is the covariance of a centred z.
# penrose (3.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.
# vanishing (3.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, p = dimension("n"), dimension("p")         # dim n, p
    m_0 = vector("m_0", n)                        # vector m_0 : n

    # matrix P_0 : n x n, psd
    P_0 = symmetric("P_0", n)
    P_0_psd = assume(P_0 >= 0)

    # random x_0 ~ Normal(m_0, P_0)
    x_0_noise = noise("x_0_noise", P_0)
    x_0 = m_0 + x_0_noise

    x = x_0                                       # state x = x_0
    m = m_0                                       # state m = m_0
    P = P_0                                       # state P = P_0

    # ==== Step 1.1 ================================================================================

    # claim x ~ Normal(m, P)
    #     [rests on: gaussian, moments]
    prove(E(x_0) == m)
    prove(Cov(x_0) == P)

    # ==== Step 2.1 ================================================================================

    # the invariant holds at the start: x | history ~ Normal(m, P)
    #     [rests on: gaussian, history, moments]
    prove(E(x_0) == m)
    prove(Cov(x_0) == P)

    # the invariant holds at the start: P is psd
    prove(P >= 0, by=P_0_psd)

    # repeat: one round, from any state at which the invariants hold
    x = vector("x", n)
    m = vector("m", n)
    P = symmetric("P", n)
    residual = noise("residual", P)
    P_psd = assume(P >= 0)  # induction hypothesis
    line_17 = assume(x == m + residual)  # induction hypothesis

    F = matrix("F", n, n)                         # choose matrix F : n x n from history
    u = vector("u", n)                            # choose vector u : n from history

    # choose matrix Q : n x n, psd from history
    Q = symmetric("Q", n)
    Q_psd = assume(Q >= 0)

    H = matrix("H", p, n)                         # choose matrix H : p x n from history

    # choose matrix R : p x p, pd from history
    R = symmetric("R", p)
    R_psd = assume(R >= 0)
    R_inv = symmetric("R_inv", p)  # stands for the inverse of R
    R_invertible = assume(R_inv*R == I(p))

    q = noise("q", Q)                             # random q ~ Normal(0, Q)
    r = noise("r", R)                             # random r ~ Normal(0, R)
    z = F*x + u + q                               # let z = F x + u + q
    m_minus = F*m + u                             # let m_minus = F m + u
    P_minus = F*P*F.T + Q                         # let P_minus = F P F' + Q

    # claim z | history ~ Normal(m_minus, P_minus)
    #     [rests on: gaussian, history, moments]
    prove(z == q + m_minus + F*residual, by=F*line_17)
    prove(E(q + m_minus + F*residual) == m_minus)
    prove(Cov(q + m_minus + F*residual) == P_minus)

    # ==== Step 3.1 ================================================================================

    S = H*P_minus*H.T + R                         # let S = H P_minus H' + R

    # claim S is pd
    #     [rests on: penrose, vanishing]
    prove(S >= 0, by=square(F.T*H.T, P_psd) + square(H.T, Q_psd) + R_psd)
    S_inv = symmetric("S_inv", p)  # stands for the inverse of S
    null = I(p) - S_inv*S  # projects onto the null space of S
    line_33 = by_rule("penrose", -S*null == 0)
    line_33_2 = prove(-S*(I(p) - S_inv*S*(2*I(p) - S_inv*S)) >= 0, by=null.T*line_33)
    line_33_3 = prove(
        -null.T*R*null >= 0, by=line_33_2 + square(F.T*H.T*null, P_psd) + square(H.T*null, Q_psd)
    )
    line_33_4 = by_rule("vanishing", R*null == 0, R_psd, line_33_3)
    S_invertible = prove(S_inv*S == I(p), by=R_invertible*null - R_inv*line_33_4)

    K = P_minus*H.T*S_inv                         # let K = P_minus H' S^-1

    # observe y = H z + r
    prove(H*z + r == H*(q + m_minus + F*residual) + r, by=H*F*line_17)
    y = vector("y", p)

    # claim z | history ~ Normal(m_minus + K (y - H m_minus), P_minus - K S K')
    #     [rests on: conditioning, covariance, gaussian, history, independence, moments]
    line_36 = by_rule("covariance", P_minus - K*H*P_minus >= 0)
    y_modelled = H*(q + m_minus + F*residual) + r
    z_modelled = q + m_minus + F*residual
    # uncorrelated, hence independent
    prove(Cov(z_modelled - K*y_modelled, y_modelled) == 0, by=-P_minus*H.T*S_invertible)
    E_z_given_y = E(z_modelled) + K*(y - E(y_modelled))
    Cov_z_given_y = Cov(z_modelled) - K*Cov(y_modelled, z_modelled)
    prove(E_z_given_y == m_minus + K*(y - H*m_minus))
    line_36_2 = prove(Cov_z_given_y == P_minus - K*S*K.T, by=P_minus*H.T*S_invertible*K.T)

    x_next = z                                    # next x = z
    m_next = m_minus + K*(y - H*m_minus)          # next m = m_minus + K (y - H m_minus)
    P_next = P_minus - K*S*K.T                    # next P = P_minus - K S K'

    # the invariant holds after a round: x | history ~ Normal(m, P)
    #     [rests on: conditioning, gaussian, history, independence, moments]
    prove(E_z_given_y == m_next)
    prove(Cov_z_given_y == P_next, by=line_36_2)

    # the invariant holds after a round: P is psd
    prove(P_next >= 0, by=line_36 - line_36_2)

    # end: so the invariants hold after any number of rounds
    #     [rests on: induction]

    # ==== Step 4.1 ================================================================================

    # claim x | history ~ Normal(m, P)
    #     [rests on: gaussian, history, induction, moments]
    prove(E(m + residual) == m)
    prove(Cov(m + residual) == P)

    # ==== The statement ===========================================================================

    # claim x | history ~ Normal(m, P)
    #     [rests on: gaussian, history, induction, moments]
    prove(E(m + residual) == m)
    prove(Cov(m + residual) == P)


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
