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

# Theorem: thm-adaptive-finite-candidate-gp-search-posterior-correct
#
# These steps rest on rules of the kernel, and not on algebra alone.
#
# conditioning (1.1, 2.1): If x - H y is independent of y, then given y, x is H y plus a vector
#     with the law of x - H y.
# covariance (2.1): A covariance matrix is semidefinite, and a centred vector lies in the range
#     of its covariance almost surely.
# gaussian (1.1, 2.1, 4.1, statement): An affine image of independent Gaussian vectors is
#     Gaussian.
# history (1.1, 2.1, 4.1, statement): Given the whole history, every function of it is a
#     constant, and a choice made from it tells nothing more. A choice that looks further leaves
#     the law unknown.
# independence (1.1, 2.1): Jointly Gaussian vectors with zero cross-covariance are independent,
#     and functions of separate draws are independent.
# induction (2.1, 4.1, statement): What holds before the first round, and after a round whenever
#     it held before, holds after any number of rounds.
# lemma (statement, 1.1): A proved theorem holds for any dimensions, values and random vectors
#     that are proved to satisfy its hypotheses.
# moments (1.1, 2.1, 4.1, statement): Means are linear and covariances bilinear; separate draws
#     are independent; and E[z z'] is the covariance of a centred z.
# penrose (2.1): `X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are
#     symmetric.


def derivation():
    # ==== The model ===============================================================================

    M, s, t = dimension("M"), dimension("s"), dimension("t")  # dim M, s, t
    m = vector("m", M)                            # vector m : M

    # matrix K : M x M, psd
    K = symmetric("K", M)
    K_psd = assume(K >= 0)

    sigma = scalar("sigma")                       # scalar sigma

    # random f ~ Normal(m, K)
    f_noise = noise("f_noise", K)
    f = m + f_noise

    S_t = matrix("S_t", t, M)                     # matrix S_t : t x M
    K_t = S_t*K*S_t.T                             # let K_t = S_t K S_t'
    C_t = K_t + sigma**2*I(t)                     # let C_t = K_t + sigma^2 I

    # suppose sigma^2 > 0
    line_15 = assume(sigma**2 >= 0)
    inverse = scalar("inverse")  # stands for the inverse of sigma**2
    line_15_2 = assume(inverse*(sigma**2) == 1)

    # use lem-positive-noise-regularizes-observed-covariance with K = K_t
    #     [rests on: lemma]
    K_t_psd = prove(K_t >= 0, by=square(S_t.T, K_psd))
    C_t_psd = by_lemma(C_t >= 0, K_t_psd, line_15, line_15_2)
    C_t_inv = symmetric("C_t_inv", t)  # stands for the inverse of C_t
    C_t_invertible = by_lemma(C_t_inv*C_t == I(t), K_t_psd, line_15, line_15_2)

    # claim C_t is pd
    prove(C_t >= 0, by=C_t_psd)
    prove(C_t_inv*C_t == I(t), by=C_t_invertible)

    # end of what was supposed on line 15

    # ==== Step 1.1 ================================================================================

    S_0 = matrix("S_0", s, M)                     # matrix S_0 : s x M

    # matrix R_0 : s x s, psd
    R_0 = symmetric("R_0", s)
    R_0_psd = assume(R_0 >= 0)

    C_0 = S_0*K*S_0.T + R_0                       # let C_0 = S_0 K S_0' + R_0

    # assume C_0 is pd
    C_0_psd = assume(C_0 >= 0)
    C_0_inv = symmetric("C_0_inv", s)  # stands for the inverse of C_0
    C_0_invertible = assume(C_0_inv*C_0 == I(s))

    xi_0 = noise("xi_0", R_0)                     # random xi_0 ~ Normal(0, R_0)

    # use thm-finite-gaussian-process-posterior-and-predictive-laws with m_X = S_0 m, m_s = m, K_XX
    #     = S_0 K S_0', K_sX = K S_0', K_ss = K, R = R_0, f_X = S_0 f, f_s = f, eps = xi_0
    #     [rests on: lemma]
    line_35 = prove(
        block([S_0*K*S_0.T, S_0*K], [K*S_0.T, K]) >= 0, by=square(block([S_0.T, I(M)]), K_psd)
    )
    line_35_2 = by_lemma(K - K*S_0.T*C_0_inv*S_0*K >= 0, line_35, R_0_psd, C_0_psd, C_0_invertible)

    y_0 = vector("y_0", s)                        # observe y_0 = S_0 f + xi_0
    mu = m + K*S_0.T*C_0_inv*(y_0 - S_0*m)        # state mu = m + K S_0' C_0^-1 (y_0 - S_0 m)
    P = K - K*S_0.T*C_0_inv*S_0*K                 # state P = K - K S_0' C_0^-1 S_0 K

    # claim f | history ~ Normal(mu, P)
    #     [rests on: conditioning, gaussian, history, independence, moments]
    y_0_modelled = S_0*f + xi_0
    gain = K*S_0.T*C_0_inv
    # uncorrelated, hence independent
    prove(Cov(f - gain*y_0_modelled, y_0_modelled) == 0, by=-K*S_0.T*C_0_invertible)
    E_f_given_y_0 = E(f) + gain*(y_0 - E(y_0_modelled))
    Cov_f_given_y_0 = Cov(f) - gain*Cov(y_0_modelled, f)
    prove(E_f_given_y_0 == mu)
    prove(Cov_f_given_y_0 == P)

    # ==== Step 2.1 ================================================================================

    # the invariant holds at the start: f | history ~ Normal(mu, P)
    #     [rests on: conditioning, gaussian, history, independence, moments]
    prove(E_f_given_y_0 == mu)
    prove(Cov_f_given_y_0 == P)

    # the invariant holds at the start: P is psd
    prove(P >= 0, by=line_35_2)

    # repeat: one round, from any state at which the invariants hold
    mu = vector("mu", M)
    P = symmetric("P", M)
    residual = noise("residual", P)
    P_psd = assume(P >= 0)  # induction hypothesis
    line_43 = assume(f == mu + residual)  # induction hypothesis

    a = vector("a", M)                            # choose vector a : M from history
    available = scalar("available")               # choose scalar available from history

    # claim f | history ~ Normal(mu, P)
    #     [rests on: gaussian, history, moments]
    prove(E(mu + residual) == mu)
    prove(Cov(mu + residual) == P)

    # assume available > 0
    v = a.T*P*a + sigma**2                        # let v = a' P a + sigma^2

    # assume v > 0
    v_inv = scalar("v_inv")  # stands for the inverse of v
    v_invertible = assume(v_inv*v == 1)

    # random xi ~ Normal(0, sigma^2)
    prove(sigma**2 >= 0, by=square(sigma))  # the covariance is semidefinite
    xi = noise("xi", sigma**2)

    # claim a' f + xi | history ~ Normal(a' mu, v)
    #     [rests on: gaussian, history, moments]
    prove(a.T*f + xi == a.T*residual + a.T*mu + xi, by=a.T*line_43)
    prove(E(a.T*residual + a.T*mu + xi) == a.T*mu)
    prove(Cov(a.T*residual + a.T*mu + xi) == v)

    y = scalar("y")                               # observe y = a' f + xi

    # claim f | history ~ Normal(mu + P a (y - a' mu) / v, P - P a a' P / v)
    #     [rests on: conditioning, covariance, gaussian, history, independence, moments]
    line_54 = by_rule("covariance", P - P*a*a.T*P*v_inv >= 0)
    y_modelled = a.T*residual + a.T*mu + xi
    f_modelled = mu + residual
    gain_2 = v_inv*P*a
    # uncorrelated, hence independent
    prove(Cov(f_modelled - gain_2*y_modelled, y_modelled) == 0, by=-P*a*v_invertible)
    E_f_given_y = E(f_modelled) + gain_2*(y - E(y_modelled))
    Cov_f_given_y = Cov(f_modelled) - gain_2*Cov(y_modelled, f_modelled)
    prove(E_f_given_y == mu + P*a*(y - a.T*mu)*v_inv)
    prove(Cov_f_given_y == P - P*a*a.T*P*v_inv)

    mu_next = mu + P*a*(y - a.T*mu)*v_inv         # next mu = mu + P a (y - a' mu) / v
    P_next = P - P*a*a.T*P*v_inv                  # next P = P - P a a' P / v

    # the invariant holds after a round: f | history ~ Normal(mu, P)
    #     [rests on: conditioning, gaussian, history, independence, moments]
    prove(E_f_given_y == mu_next)
    prove(Cov_f_given_y == P_next)

    # the invariant holds after a round: P is psd
    prove(P_next >= 0, by=line_54)

    # end: so the invariants hold after any number of rounds
    #     [rests on: induction]

    # suppose C_t is pd
    C_t_invertible_2 = assume(C_t_inv*C_t == I(t))

    y_t = vector("y_t", t)                        # vector y_t : t
    a_next = vector("a_next", M)                  # vector a_next : M
    y_next = scalar("y_next")                     # scalar y_next
    mu_t = m + K*S_t.T*C_t_inv*(y_t - S_t*m)      # let mu_t = m + K S_t' C_t^-1 (y_t - S_t m)
    P_t = K - K*S_t.T*C_t_inv*S_t*K               # let P_t = K - K S_t' C_t^-1 S_t K
    v_t = a_next.T*P_t*a_next + sigma**2          # let v_t = a_next' P_t a_next + sigma^2
    S_next = block([S_t], [a_next.T])             # let S_next = [S_t; a_next']
    C_next = S_next*K*S_next.T + sigma**2*I(t + 1)  # let C_next = S_next K S_next' + sigma^2 I
    k_t = S_t*K*a_next                            # let k_t = S_t K a_next

    # assume C_next is pd
    C_next_psd = assume(C_next >= 0)
    C_next_inv = symmetric("C_next_inv", t + 1)  # stands for the inverse of C_next
    C_next_invertible = assume(C_next_inv*C_next == I(t + 1))

    # claim C_next = [C_t, k_t; k_t', a_next' K a_next + sigma^2]
    cut(t, 1)  # compare block by block
    prove(C_next == block([C_t, k_t], [k_t.T, a_next.T*K*a_next + sigma**2]))

    # claim v_t = a_next' K a_next + sigma^2 - k_t' C_t^-1 k_t
    prove(v_t == a_next.T*K*a_next + sigma**2 - k_t.T*C_t_inv*k_t)

    # claim v_t > 0
    #     [rests on: penrose]
    bottom = block([zeros(t, 1)], [I(1)])
    top = block([I(t)], [zeros(1, t)])
    prove(
        v_t >= 0,
        by=square(block([-C_t_inv*k_t], [1]), C_next_psd) - k_t.T*C_t_invertible_2*C_t_inv*k_t
    )
    v_t_inv = scalar("v_t_inv")  # stands for the inverse of v_t
    null = 1 - v_t_inv*v_t  # projects onto the null space of v_t
    line_75 = by_rule("penrose", v_t_inv*v_t**2 == v_t)
    v_t_invertible = prove(
        v_t_inv*v_t == 1,
        by=null*bottom.T*C_next_invertible*block([-C_t_inv*k_t], [1])
        + null*bottom.T*C_next_inv*top*C_t_invertible_2.T*k_t + bottom.T*C_next_inv*bottom*line_75
    )

    # ==== Step 3.1 ================================================================================

    g = block([-C_t_inv*k_t], [1])                # let g = [-C_t^-1 k_t; 1]

    # claim C_next^-1 = diag(C_t^-1, 0) + g g' / v_t
    line_79 = prove(
        C_next_inv == block([C_t_inv, 0], [0, zeros(1, 1)]) + g*g.T*v_t_inv,
        by=(block([C_t_inv, 0], [0, zeros(1, 1)]) - C_next_inv)*v_t_invertible
        + C_next_invertible*(v_t_inv*g*g.T + v_t_inv*v_t*block([C_t_inv, 0], [0, zeros(1, 1)]))
        - C_next_inv*top*C_t_invertible_2.T*(v_t_inv*v_t*top.T - v_t_inv*k_t*g.T)
    )

    # claim K S_next' g = P_t a_next
    prove(K*S_next.T*g == P_t*a_next)

    # claim mu_t + P_t a_next (y_next - a_next' mu_t) / v_t = m + K S_next' C_next^-1 ([y_t; y_next]
    #     - S_next m)
    prove(
        mu_t + P_t*a_next*(y_next - a_next.T*mu_t)*v_t_inv
        == m + K*S_next.T*C_next_inv*(block([y_t], [y_next]) - S_next*m),
        by=K*S_next.T*line_79*(-(block([y_t], [y_next]) - S_next*m))
    )

    # claim P_t - P_t a_next a_next' P_t / v_t = K - K S_next' C_next^-1 S_next K
    prove(
        P_t - P_t*a_next*a_next.T*P_t*v_t_inv == K - K*S_next.T*C_next_inv*S_next*K,
        by=K*S_next.T*line_79*S_next*K
    )

    # end of what was supposed on line 62

    # ==== Step 4.1 ================================================================================

    # claim f | history ~ Normal(mu, P)
    #     [rests on: gaussian, history, induction, moments]
    prove(E(mu + residual) == mu)
    prove(Cov(mu + residual) == P)

    # ==== The statement ===========================================================================

    # claim f | history ~ Normal(mu, P)
    #     [rests on: gaussian, history, induction, moments]
    prove(E(mu + residual) == mu)
    prove(Cov(mu + residual) == P)

    # claim P is psd
    #     [rests on: induction]
    prove(P >= 0, by=P_psd)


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
