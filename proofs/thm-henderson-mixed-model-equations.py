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

# Theorem: thm-henderson-mixed-model-equations
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# moments (3.1, statement): Means are linear and covariances bilinear; separate draws are
#     independent; and E[z z'] is the covariance of a centred z.
# penrose (statement, 1.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A`
#     are symmetric.
# vanishing (statement, 1.1): If `P` and `-W' P W` are both semidefinite, then `P W = 0`.


def derivation():
    # ==== The model ===============================================================================

    n, p, q = dimension("n"), dimension("p"), dimension("q")  # dim n, p, q

    # matrix X : n x p, full_column_rank
    X = matrix("X", n, p)
    X_pinv = matrix("X_pinv", p, n)  # stands for the pseudo inverse of X
    X_full_rank = assume(X_pinv*X == I(p))

    Z = matrix("Z", n, q)                         # matrix Z : n x q

    # matrix G : q x q, pd
    G = symmetric("G", q)
    G_psd = assume(G >= 0)
    G_inv = symmetric("G_inv", q)  # stands for the inverse of G
    G_invertible = assume(G_inv*G == I(q))

    # matrix R : n x n, pd
    R = symmetric("R", n)
    R_psd = assume(R >= 0)
    R_inv = symmetric("R_inv", n)  # stands for the inverse of R
    R_invertible = assume(R_inv*R == I(n))

    beta = vector("beta", p)                      # vector beta : p
    b = noise("b", G)                             # random b ~ Moments(0, G)
    eps = noise("eps", R)                         # random eps ~ Moments(0, R)
    Y = X*beta + Z*b + eps                        # let Y = X beta + Z b + eps
    V = Z*G*Z.T + R                               # let V = Z G Z' + R

    # let beta_hat = (X' V^-1 X)^-1 X' V^-1 Y
    #     [rests on: penrose, vanishing]
    V_inv = symmetric("V_inv", n)  # stands for the inverse of V
    null = I(n) - V_inv*V  # projects onto the null space of V
    line_12 = by_rule("penrose", -V*null == 0)
    line_12_2 = prove(-V*(I(n) - V_inv*V*(2*I(n) - V_inv*V)) >= 0, by=null.T*line_12)
    line_12_3 = prove(-null.T*R*null >= 0, by=line_12_2 + square(Z.T*null, G_psd))
    line_12_4 = by_rule("vanishing", R*null == 0, R_psd, line_12_3)
    # an inverted matrix is invertible
    V_invertible = prove(V_inv*V == I(n), by=R_invertible*null - R_inv*line_12_4)
    V_psd = prove(V >= 0, by=square(Z.T, G_psd) + R_psd)
    inverse = symmetric("inverse", p)  # stands for the inverse of X.T*V_inv*X
    line_12_5 = by_rule("penrose", X.T*V_inv*X*inverse*X.T*V_inv*X == X.T*V_inv*X)
    line_12_6 = prove(
        -X.T*V_inv*X*(I(p) - inverse*X.T*V_inv*X*(2*I(p) - inverse*X.T*V_inv*X)) >= 0,
        by=(I(p) - X.T*V_inv*X*inverse)*line_12_5
    )
    V_inv_psd = prove(V_inv >= 0, by=square(V_inv, V_psd) - V_invertible*V_inv)
    line_12_7 = by_rule("vanishing", V_inv*X == V_inv*X*inverse*X.T*V_inv*X, V_inv_psd, line_12_6)
    # an inverted matrix is invertible
    line_12_8 = prove(
        inverse*X.T*V_inv*X == I(p),
        by=X_full_rank*(I(p) - inverse*X.T*V_inv*X)
        + X_pinv*V_invertible.T*(X - X*inverse*X.T*V_inv*X) - X_pinv*V*line_12_7
    )
    beta_hat = inverse*X.T*V_inv*Y

    b_hat = G*Z.T*V_inv*(Y - X*beta_hat)          # let b_hat = G Z' V^-1 (Y - X beta_hat)

    # let M = [X' R^-1 X, X' R^-1 Z; Z' R^-1 X, Z' R^-1 Z + G^-1]
    M = block([X.T*R_inv*X, X.T*R_inv*Z], [Z.T*R_inv*X, Z.T*R_inv*Z + G_inv])

    # ==== Step 1.1 ================================================================================

    # claim M = [X, Z]' R^-1 [X, Z] + diag(0 I_p, G^-1)
    prove(M == block([X, Z]).T*R_inv*block([X, Z]) + block([zeros(1, 1)*I(p), 0], [0, G_inv]))

    # claim M is pd
    #     [rests on: penrose, vanishing]
    R_inv_psd = prove(R_inv >= 0, by=square(R_inv, R_psd) - R_invertible*R_inv)
    top = block([I(p)], [zeros(q, p)])
    bottom = block([zeros(p, q)], [I(q)])
    G_inv_psd = prove(G_inv >= 0, by=square(G_inv, G_psd) - G_invertible*G_inv)
    M_psd = prove(M >= 0, by=square(block([X, Z]), R_inv_psd) + square(bottom.T, G_inv_psd))
    cut(p, q)  # compare block by block
    M_inv = symmetric("M_inv", p + q)  # stands for the inverse of M
    null_2 = I(p + q) - M_inv*M  # projects onto the null space of M
    line_22 = by_rule("penrose", -M*null_2 == 0)
    line_22_2 = prove(-M*(I(p + q) - M_inv*M*(2*I(p + q) - M_inv*M)) >= 0, by=null_2.T*line_22)
    line_22_3 = prove(
        -(bottom.T*null_2).T*G_inv*(bottom.T*null_2) >= 0,
        by=line_22_2 + square(X*top.T*null_2 + Z*bottom.T*null_2, R_inv_psd)
    )
    line_22_4 = by_rule("vanishing", G_inv*bottom.T*null_2 == 0, G_inv_psd, line_22_3)
    line_22_5 = prove(
        -(X*top.T*null_2 + Z*bottom.T*null_2).T*R_inv*(X*top.T*null_2 + Z*bottom.T*null_2) >= 0,
        by=line_22_2 + square(bottom.T*null_2, G_inv_psd)
    )
    line_22_6 = by_rule("vanishing", R_inv*(X*top.T + Z*bottom.T)*null_2 == 0, R_inv_psd, line_22_5)
    M_invertible = prove(
        M_inv*M == I(p + q),
        by=(top*X_pinv*R*R_inv*Z - bottom)*G_invertible.T*(-bottom.T*null_2)
        + block([X_pinv*R*R_inv*Z*G], [-G])*line_22_4 + top*X_full_rank*top.T*null_2
        + top*X_pinv*R_invertible.T*X*top.T*null_2 - top*X_pinv*R*line_22_6
    )

    # ==== Step 1.2 ================================================================================

    # use thm-known-covariance-blup-for-random-effects
    w = V_inv*(Y - X*beta_hat)                    # let w = V^-1 (Y - X beta_hat)

    # claim X' w = 0
    prove(X.T*w == 0, by=-line_12_8.T*X.T*V_inv*Y)

    # claim Z' w = G^-1 b_hat
    prove(Z.T*w == G_inv*b_hat, by=G_invertible*(-Z.T*w))

    # claim Y - X beta_hat - Z b_hat = R w
    prove(Y - X*beta_hat - Z*b_hat == R*w, by=V_invertible.T*(X*beta_hat - Y))

    # ==== Step 2.1 ================================================================================

    # claim M [beta_hat; b_hat] = [X' R^-1 Y; Z' R^-1 Y]
    line_32 = prove(
        M*block([beta_hat], [b_hat]) == block([X.T*R_inv*Y], [Z.T*R_inv*Y]),
        by=bottom*G_invertible*Z.T*w
        + block([X.T*R_inv], [Z.T*R_inv])*V_invertible.T*(Y - X*beta_hat)
        + block([X.T], [Z.T])*R_invertible*(-w) + top*line_12_8.T*X.T*V_inv*Y
    )

    # ==== Step 3.1 ================================================================================

    d = block([beta_hat - beta], [b_hat - b])     # let d = [beta_hat - beta; b_hat - b]

    # let g = [X' R^-1 eps; Z' R^-1 eps - G^-1 b]
    g = block([X.T*R_inv*eps], [Z.T*R_inv*eps - G_inv*b])

    # claim M d = g
    prove(M*d == g, by=line_32)

    # claim Cov[g] = M
    #     [rests on: moments]
    prove(
        Cov(g) == M,
        by=block([X.T], [Z.T])*R_invertible*block([R_inv*X, R_inv*Z])
        + bottom*G_invertible*G_inv*bottom.T
    )

    # claim Cov[d] = M^-1
    #     [rests on: moments]
    line_39 = prove(
        Cov(d) == M_inv,
        by=M_invertible*block([-inverse*X.T*V_inv*V*V_inv*X*inverse,
        inverse*X.T*(null + V_inv*V*V_inv*X*inverse*X.T)*V_inv*Z*G],
        [G*Z.T*(null + V_inv*X*inverse*X.T*V_inv*V)*V_inv*X*inverse,
        -G*(Z.T*V_inv*((V - ((I(n) - X*inverse*X.T*V_inv)*V*V_inv - 2*I(n))*X*inverse*X.T
        - X*inverse*X.T*V_inv*V)*V_inv - 2*I(n))*Z*G + I(q))])
        + M_inv*bottom*G_invertible*block([-Z.T*(V_inv*X*inverse*X.T*V_inv*V
        + null)*V_inv*X*inverse,
        Z.T*V_inv*((X*inverse*X.T*(V_inv*V*(V_inv*X*inverse*X.T - I(n)) + 2*I(n)) + V
        - V*V_inv*X*inverse*X.T)*V_inv - 2*I(n))*Z*G + I(q)])
        + M_inv*(bottom*Z.T
        + top*X.T)*R_inv*V_invertible.T*block([-(X*inverse*X.T*V_inv - I(n))*V*V_inv*X*inverse,
        ((X*inverse*X.T*(V_inv*V*V_inv*X*inverse*X.T + null) - V*V_inv*X*inverse*X.T)*V_inv
        - null.T)*Z*G])
        + (M_inv*bottom*Z.T
        + M_inv*top*X.T)*R_invertible*block([(V_inv*X*inverse*X.T*V_inv*V + null)*V_inv*X*inverse,
        -V_inv*((X*inverse*X.T*(V_inv*V*(V_inv*X*inverse*X.T - I(n)) + 2*I(n)) + V
        - V*V_inv*X*inverse*X.T)*V_inv - 2*I(n))*Z*G])
        + (-M_inv*top*X.T*(V_inv*X*inverse*X.T - I(n)))*V_invertible*block([-V_inv*X*inverse,
        V_inv*(X*inverse*X.T*V_inv - I(n))*Z*G])
        + M_inv*top*line_12_8.T*(top.T
        - X.T*V_inv*(X*inverse*(X.T*V_inv*Z*G*bottom.T - top.T) + Z*G*bottom.T))
    )

    # ==== The statement ===========================================================================

    # claim M is pd
    prove(M >= 0, by=M_psd)
    prove(M_inv*M == I(p + q), by=M_invertible)

    # claim M [beta_hat; b_hat] = [X' R^-1 Y; Z' R^-1 Y]
    prove(M*block([beta_hat], [b_hat]) == block([X.T*R_inv*Y], [Z.T*R_inv*Y]), by=line_32)

    # claim Cov[[beta_hat - beta; b_hat - b]] = M^-1
    #     [rests on: moments]
    prove(Cov(d) == M_inv, by=line_39)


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


def Cov(x: Matrix, y: Matrix | None = None) -> Matrix:
    """`Cov(sum A z, sum B z) = sum A Cov(z) B'`. This is the kernel's rule `moments`."""
    y = y or x
    left, right = loadings(x), loadings(y)
    shared = (left[z] * s * right[z].T for z, s in COVARIANCE.items() if z in left and z in right)
    return sum(shared, zeros(x.shape[0], y.shape[0]))


if __name__ == "__main__":
    derivation()
    print("Every identity holds.")
