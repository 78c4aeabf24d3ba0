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

# Theorem: thm-rauch-tung-striebel-step
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (1.2, 2.1, statement): If x - H y is independent of y, then given y, x is H y
#     plus a vector with the law of x - H y.
# gaussian (1.1, 1.2, statement): An affine image of independent Gaussian vectors is Gaussian.
# independence (1.1, 1.2, 2.1, statement): Jointly Gaussian vectors with zero cross-covariance
#     are independent, and functions of separate draws are independent.
# moments (1.1, 1.2, 2.1, statement): Means are linear and covariances bilinear; separate draws
#     are independent; and E[z z'] is the covariance of a centred z.
# penrose (1.2): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.
# vanishing (1.2): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, k = dimension("n"), dimension("k")         # dim n, k
    m = vector("m", n)                            # vector m : n
    P = symmetric("P", n)                         # matrix P : n x n, psd
    F = matrix("F", n, n)                         # matrix F : n x n
    Q = symmetric("Q", n)                         # matrix Q : n x n, psd
    H = matrix("H", k, n)                         # matrix H : k x n

    # matrix R : k x k, pd
    R = symmetric("R", k)
    R_psd = assume(R >= 0)
    R_inv = symmetric("R_inv", k)  # stands for the inverse of R
    R_invertible = assume(R_inv*R == I(k))

    # random x ~ Normal(m, P)
    x_noise = noise("x_noise", P)
    x = m + x_noise

    q = noise("q", Q)                             # random q ~ Normal(0, Q)
    r = noise("r", R)                             # random r ~ Normal(0, R)
    z = F*x + q                                   # let z = F x + q
    y = H*z + r                                   # let y = H z + r
    P_minus = F*P*F.T + Q                         # let P_minus = F P F' + Q

    # assume P_minus is pd
    P_minus_psd = assume(P_minus >= 0)
    P_minus_inv = symmetric("P_minus_inv", n)  # stands for the inverse of P_minus
    P_minus_invertible = assume(P_minus_inv*P_minus == I(n))

    J = P*F.T*P_minus_inv                         # let J = P F' P_minus^-1

    # ==== Step 1.1 ================================================================================

    e = x - m - J*(z - F*m)                       # let e = x - m - J (z - F m)

    # claim e independent of [z; y]
    #     [rests on: independence, moments]
    prove(Cov(e, block([z], [y])) == 0, by=-P*F.T*P_minus_invertible*block([I(n), H.T]))

    # claim e ~ Normal(0, P - J P_minus J')
    #     [rests on: gaussian, moments]
    prove(E(e) == 0)
    prove(Cov(e) == P - J*P_minus*J.T, by=2*P*F.T*P_minus_invertible*J.T)

    # ==== Step 1.2 ================================================================================

    # use lem-one-step-kalman-gaussian-conditioning with U = x
    #     [rests on: penrose, vanishing]
    inverse = symmetric("inverse", k)  # stands for the inverse of H*P_minus*H.T + R
    # projects onto the null space of H*P_minus*H.T + R
    null = I(k) - inverse*H*P_minus*H.T - inverse*R
    line_27 = by_rule("penrose", -H*P_minus*H.T*null - R*null == 0)
    line_27_2 = prove(
        R*(inverse*(H*P_minus*H.T*(2*I(k) - inverse*H*P_minus*H.T - inverse*R)
        + R*(2*I(k) - inverse*H*P_minus*H.T - inverse*R)) - I(k))
        - H*P_minus*H.T*(I(k)
        - inverse*(H*P_minus*H.T*(2*I(k) - inverse*H*P_minus*H.T - inverse*R)
        + R*(2*I(k) - inverse*H*P_minus*H.T - inverse*R))) >= 0,
        by=null.T*line_27
    )
    line_27_3 = prove(-null.T*R*null >= 0, by=line_27_2 + square(H.T*null, P_minus_psd))
    line_27_4 = by_rule("vanishing", R*null == 0, R_psd, line_27_3)
    line_27_5 = prove(inverse*(H*P_minus*H.T + R) == I(k), by=R_invertible*null - R_inv*line_27_4)

    # let m_s = E[z | y]
    #     [rests on: conditioning, independence, moments]
    gain = P_minus*H.T*inverse
    prove(Cov(z - gain*y, y) == 0, by=-P_minus*H.T*line_27_5)  # uncorrelated, hence independent
    E_z_given_y = E(z) + gain*(y - E(y))
    Cov_z_given_y = Cov(z) - gain*Cov(y, z)
    m_s = E_z_given_y

    # let P_s = Cov[z | y]
    #     [rests on: conditioning, independence, moments]
    P_s = Cov_z_given_y

    # claim z | y ~ Normal(m_s, P_s)
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(E_z_given_y == m_s)
    prove(Cov_z_given_y == P_s)

    # ==== Step 2.1 ================================================================================

    # claim x = m + J (z - F m) + e
    prove(x == m + J*(z - F*m) + e)

    # claim E[x | y] = m + J (m_s - F m)
    #     [rests on: conditioning, independence, moments]
    gain_2 = P*F.T*H.T*inverse
    prove(Cov(x - gain_2*y, y) == 0, by=-P*F.T*H.T*line_27_5)  # uncorrelated, hence independent
    E_x_given_y = E(x) + gain_2*(y - E(y))
    Cov_x_given_y = Cov(x) - gain_2*Cov(y, x)
    line_34 = prove(
        E_x_given_y == m + J*(m_s - F*m),
        by=-P*F.T*P_minus_invertible*H.T*inverse*(H*F*x_noise + H*q + r)
    )

    # claim Cov[x | y] = J P_s J' + P - J P_minus J'
    #     [rests on: conditioning, independence, moments]
    line_35 = prove(
        Cov_x_given_y == J*P_s*J.T + P - J*P_minus*J.T,
        by=P*F.T*P_minus_invertible*H.T*inverse*H*P_minus*J.T
        + P*F.T*H.T*inverse*H*P_minus_invertible.T*F*P
    )

    # ==== The statement ===========================================================================

    # claim x | y ~ Normal(m + J (E[z | y] - F m), P + J (Cov[z | y] - P_minus) J')
    #     [rests on: conditioning, gaussian, independence, moments]
    prove(E_x_given_y == m + J*(E_z_given_y - F*m), by=line_34)
    prove(Cov_x_given_y == P + J*(Cov_z_given_y - P_minus)*J.T, by=line_35)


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
