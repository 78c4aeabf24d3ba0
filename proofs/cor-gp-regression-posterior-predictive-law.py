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

# Theorem: cor-gp-regression-posterior-predictive-law
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (2.1, statement): If x - H y is independent of y, then given y, x is H y plus a
#     vector with the law of x - H y.
# gaussian (1.1, 2.1, statement): An affine image of independent Gaussian vectors is Gaussian.
# independence (2.1, statement): Jointly Gaussian vectors with zero cross-covariance are
#     independent, and functions of separate draws are independent.
# lemma (2.1): A proved theorem holds for any dimensions, values and random vectors that are
#     proved to satisfy its hypotheses.
# moments (1.1, 2.1, statement): Means are linear and covariances bilinear; separate draws are
#     independent; and E[z z'] is the covariance of a centred z.


def derivation():
    # ==== The model ===============================================================================

    n, p = dimension("n"), dimension("p")         # dim n, p
    m_X = vector("m_X", n)                        # vector m_X : n
    m_s = vector("m_s", p)                        # vector m_s : p
    K_XX = symmetric("K_XX", n)                   # matrix K_XX : n x n, symmetric
    K_sX = matrix("K_sX", p, n)                   # matrix K_sX : p x n
    K_ss = symmetric("K_ss", p)                   # matrix K_ss : p x p, symmetric
    K_Xs = K_sX.T                                 # let K_Xs = K_sX'

    # assume [K_XX, K_Xs; K_sX, K_ss] is psd
    line_9 = assume(block([K_XX, K_Xs], [K_sX, K_ss]) >= 0)

    # matrix R : n x n, psd
    R = symmetric("R", n)
    R_psd = assume(R >= 0)

    R_s = symmetric("R_s", p)                     # matrix R_s : p x p, psd

    # random [f_X; f_s] ~ Normal([m_X; m_s], [K_XX, K_Xs; K_sX, K_ss])
    f_X_f_s_noise = noise("f_X_f_s_noise", block([K_XX, K_Xs], [K_sX, K_ss]))
    f_X, f_s = split(block([m_X], [m_s]) + f_X_f_s_noise, n, p)

    eps = noise("eps", R)                         # random eps ~ Normal(0, R)
    eta_s = noise("eta_s", R_s)                   # random eta_s ~ Normal(0, R_s)
    Y = f_X + eps                                 # let Y = f_X + eps
    A_X = K_XX + R                                # let A_X = K_XX + R

    # assume A_X is pd
    A_X_psd = assume(A_X >= 0)
    A_X_inv = symmetric("A_X_inv", n)  # stands for the inverse of A_X
    A_X_invertible = assume(A_X_inv*A_X == I(n))

    # ==== Step 1.1 ================================================================================

    # claim [f_X; f_s] ~ Normal([m_X; m_s], [K_XX, K_Xs; K_sX, K_ss])
    #     [rests on: gaussian, moments]
    prove(E(block([f_X], [f_s])) == block([m_X], [m_s]))
    prove(Cov(block([f_X], [f_s])) == block([K_XX, K_Xs], [K_sX, K_ss]))

    # ==== Step 2.1 ================================================================================

    # use lem-gp-regression-observed-covariance-invertibility with K = K_XX

    # claim A_X is invertible
    prove(A_X_inv*A_X == I(n), by=A_X_invertible)

    # use thm-finite-gaussian-process-posterior-and-predictive-laws
    #     [rests on: lemma]
    Sigma_psd = by_lemma(K_ss - K_sX*A_X_inv*K_sX.T >= 0, line_9, R_psd, A_X_psd, A_X_invertible)

    C = A_X                                       # let C = A_X
    mu = m_s + K_sX*A_X_inv*(Y - m_X)             # let mu = m_s + K_sX C^-1 (Y - m_X)
    Sigma = K_ss - K_sX*A_X_inv*K_Xs              # let Sigma = K_ss - K_sX C^-1 K_Xs

    # claim f_s | Y ~ Normal(mu, Sigma)
    #     [rests on: conditioning, gaussian, independence, moments]
    gain = K_sX*A_X_inv
    # uncorrelated, hence independent
    line_35 = prove(Cov(f_s - gain*Y, Y) == 0, by=-K_sX*A_X_invertible)
    E_f_s_given_Y = E(f_s) + gain*(Y - E(Y))
    Cov_f_s_given_Y = Cov(f_s) - gain*Cov(Y, f_s)
    prove(E_f_s_given_Y == mu)
    prove(Cov_f_s_given_Y == Sigma)

    # claim Sigma is psd
    prove(Sigma >= 0, by=Sigma_psd)

    # claim f_s + eta_s | Y ~ Normal(mu, Sigma + R_s)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(Cov(f_s + eta_s - gain*Y, Y) == 0, by=line_35)  # uncorrelated, hence independent
    conditional_mean = E(f_s + eta_s) + gain*(Y - E(Y))
    conditional_cov = Cov(f_s + eta_s) - gain*Cov(Y, f_s + eta_s)
    prove(conditional_mean == mu)
    prove(conditional_cov == Sigma + R_s)

    # ==== The statement ===========================================================================

    # claim E[f_s | Y] = m_s + K_sX A_X^-1 (Y - m_X)
    #     [rests on: conditioning, independence, moments]
    prove(E_f_s_given_Y == m_s + K_sX*A_X_inv*(Y - m_X))

    # claim Cov[f_s | Y] = K_ss - K_sX A_X^-1 K_Xs
    #     [rests on: conditioning, independence, moments]
    prove(Cov_f_s_given_Y == K_ss - K_sX*A_X_inv*K_Xs)

    # claim f_s | Y ~ Normal(m_s + K_sX A_X^-1 (Y - m_X), K_ss - K_sX A_X^-1 K_Xs)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(E_f_s_given_Y == m_s + K_sX*A_X_inv*(Y - m_X))
    prove(Cov_f_s_given_Y == K_ss - K_sX*A_X_inv*K_Xs)

    # claim K_ss - K_sX A_X^-1 K_Xs is psd
    prove(K_ss - K_sX*A_X_inv*K_Xs >= 0, by=Sigma_psd)

    # claim f_s + eta_s | Y ~ Normal(m_s + K_sX A_X^-1 (Y - m_X), K_ss - K_sX A_X^-1 K_Xs + R_s)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(conditional_mean == m_s + K_sX*A_X_inv*(Y - m_X))
    prove(conditional_cov == K_ss - K_sX*A_X_inv*K_Xs + R_s)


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


def by_lemma(statement: Statement, *hypotheses: Fact) -> Fact:
    """Not checked here: the theorem that is used gives it, and has a derivation of its own."""
    return assume(statement)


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


def split(column: Matrix, *heights: Any) -> list[Matrix]:
    return [e.T * column for e in block_columns(heights)]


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
