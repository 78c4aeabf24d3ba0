"""The rules of matrix algebra. Each makes a new fact from polynomials and earlier facts.

A fact says that a polynomial is zero, or that it is symmetric positive semidefinite. Everything
else is put in those terms: `A` is invertible when `A^+ A - I` is zero, and definite when it is
semidefinite too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations, permutations
from typing import Literal

from schur.kernel.faults import Rejected
from schur.kernel.ring import Coefficient, Poly
from schur.tree import ONE, SCALAR

MAX_LEIBNIZ_SIZE = 6


@dataclass(frozen=True, slots=True)
class Fact:
    kind: Literal["zero", "psd"]
    poly: Poly


def zero(poly: Poly) -> Fact:
    return Fact("zero", poly)


def psd(poly: Poly) -> Fact:
    return Fact("psd", poly)


def left_invertible(a: Poly) -> Fact:
    """`A^+ A = I`: full column rank, and for a square matrix invertibility."""
    a = a.ring.as_scalar(a) if a.shape == SCALAR else a
    return zero(a.ring.apply("pinv", a) @ a - a.ring.identity(a.shape[1]))


def _zero(premise: Fact) -> Poly:
    if premise.kind != "zero":
        raise Rejected("a premise is not an equation")
    return premise.poly


def _psd(premise: Fact) -> Poly:
    if premise.kind != "psd":
        raise Rejected("a premise does not say that a matrix is semidefinite")
    return premise.poly


def _expect(premise: Fact, needed: Fact) -> None:
    if premise != needed:
        raise Rejected("a premise is not the fact that the rule needs")


def _det(a: Poly) -> Poly:
    return a.ring.apply("det", a)


def combination(*parts: tuple[Poly, Fact, Poly]) -> Fact:
    """If each `F = 0`, then `sum L F R = 0`. A scalar `F` multiplies `L R`, whatever its shape."""
    products = [
        (left @ right) * f.poly if _zero(f).is_scalar else left @ f.poly @ right
        for left, f, right in parts
    ]
    return zero(products[0].ring.total(products[0].shape, products))


def transpose(equation: Fact) -> Fact:
    """If `F = 0`, then `F' = 0`."""
    return zero(_zero(equation).T)


def definition(a: Poly) -> Fact:
    """A letter that names an expression equals it."""
    return zero(a.ring.apply("name", a) - a)


def blocks(*parts: Poly) -> Fact:
    """The block columns of an identity matrix satisfy `sum E E' = I`."""
    ring = parts[0].ring
    embeddings = ring.partition([part.side for part in parts])
    whole = ring.identity(embeddings[0].shape[0])
    return zero(ring.total(whole.shape, (e @ e.T for e in embeddings)) - whole)


def one_by_one(a: Poly) -> Fact:
    """A 1 x 1 matrix equals its trace, so it commutes and is its own transpose."""
    return zero(a - a.ring.as_scalar(a))


def identity_multiple(equation: Fact) -> Fact:
    """If `c I = 0`, then `c = 0`, since no dimension is zero."""
    poly = _zero(equation)
    if any(word for _, word in poly.terms):
        raise Rejected("the equation is not about a multiple of the identity")
    return zero(Poly(poly.ring, SCALAR, poly.terms))


def penrose(a: Poly, which: int) -> Fact:
    """`X = A^+` satisfies `A X A = A` and `X A X = X`, and `A X` and `X A` are symmetric."""
    x = a.ring.apply("pinv", a)
    if which < 2:
        return zero(a @ x @ a - a if which == 0 else x @ a @ x - x)
    projector = a @ x if which == 2 else x @ a
    return zero(projector.T - projector)


def square_inverse(left: Poly, right: Poly, equation: Fact) -> Fact:
    """For square matrices, `L R = I` gives `R L = I`."""
    identity = left.ring.identity(left.side)
    _expect(equation, zero(left @ right - identity))
    return zero(right @ left - identity)


def equal_arguments(function: str, a: Poly, equation: Fact) -> Fact:
    """Equal matrices have equal pseudo-inverses and equal determinants."""
    if function not in ("pinv", "det"):
        raise Rejected(f"{function!r} is not one of the two functions")
    apply = _det if function == "det" else lambda poly: a.ring.apply("pinv", poly)
    return zero(apply(a) - apply(a - _zero(equation)))


def squares(*parts: tuple[Coefficient, Sequence[Fact], Fact | None, Poly]) -> Fact:
    """`sum c W' P W` is semidefinite, if each `P` is and each `c` is a product of nonnegatives."""
    products = []
    for weight, factors, middle, w in parts:
        if isinstance(weight, Poly) or weight < 0:
            raise Rejected("a weight is not a nonnegative number")
        product = (w.T @ w if middle is None else w.T @ _psd(middle) @ w) * weight
        for factor in factors:
            product = product * _psd(factor)
        products.append(product)
    return psd(products[0].ring.total(products[0].shape, products))


def rewrite(semidefinite: Fact, equation: Fact) -> Fact:
    """If `P` is semidefinite and `F = 0`, then `P + F` is semidefinite."""
    return psd(_psd(semidefinite) + _zero(equation))


def symmetry(semidefinite: Fact) -> Fact:
    """A semidefinite matrix is symmetric."""
    return zero(_psd(semidefinite).T - semidefinite.poly)


def vanishing(semidefinite: Fact, w: Poly, opposite: Fact) -> Fact:
    """If `P` and `-W' P W` are both semidefinite, then `P W = 0`."""
    p = _psd(semidefinite)
    _expect(opposite, psd(-(w.T @ p @ w)))
    return zero(p @ w)


def square_root(semidefinite: Fact) -> Fact:
    """A semidefinite matrix is the square of a symmetric one."""
    root = semidefinite.poly.ring.apply("root", _psd(semidefinite))
    return zero(root @ root - semidefinite.poly)


def lyapunov(c: Poly, weight: Fact, product: Fact, symmetric: Fact, in_range: Fact) -> Fact:
    """A symmetric `C` is semidefinite if `S` and `S C + C S` are, and `C S^+ S = C`.

    An eigenvector `v` of `C` with a negative eigenvalue would have `S v = 0`, and so `C v = 0`.
    """
    s = _psd(weight)
    _expect(product, psd(s @ c + c @ s))
    _expect(symmetric, zero(c.T - c))
    _expect(in_range, zero(c @ c.ring.apply("pinv", s) @ s - c))
    return psd(c)


def trace_of_zero(equation: Fact) -> Fact:
    """If `F = 0`, then `tr(F) = 0`. That the trace is linear and cyclic is in the normal form."""
    return zero(equation.poly.ring.trace(_zero(equation)))


def trace_sign(semidefinite: Fact) -> Fact:
    """The trace of a semidefinite matrix is nonnegative."""
    return psd(semidefinite.poly.ring.trace(_psd(semidefinite)))


def trace_bound(semidefinite: Fact) -> Fact:
    """A semidefinite `P` satisfies `P <= tr(P) I`."""
    p = _psd(semidefinite)
    return psd(p.ring.identity(p.side) * p.ring.trace(p) - p)


def dimension(a: Poly) -> Fact:
    """Every dimension is at least 1."""
    return psd(a.ring.trace(a.ring.identity(a.side)) - a.ring.identity(ONE))


def det_product(a: Poly, b: Poly) -> Fact:
    """For square matrices, `det(A B) = det(A) det(B)`. Also `det(A') = det(A)` and `det(I) = 1`."""
    return zero(_det(a @ b) - _det(a) @ _det(b))


def det_triangular(a: Poly, b: Poly, d: Poly) -> Fact:
    """`det([A, B; 0, D]) = det(A) det(D)`."""
    whole = a.ring.block([[a, b], [a.ring.zero((d.side, a.side)), d]])
    return zero(_det(whole) - _det(a) @ _det(d))


def det_sylvester(a: Poly, b: Poly) -> Fact:
    """`det(I + A B) = det(I + B A)`."""
    tall, wide = a.ring.identity(a.shape[0]), a.ring.identity(a.shape[1])
    return zero(_det(tall + a @ b) - _det(wide + b @ a))


def det_leibniz(a: Poly) -> Fact:
    """The determinant of a matrix of a small literal size is the signed sum over permutations."""
    ring, size = a.ring, a.side
    if size.dims or size.constant > MAX_LEIBNIZ_SIZE:
        raise Rejected("the size is not a small number")
    units = ring.partition([ONE] * size.constant)
    difference = _det(a)
    for order in permutations(range(size.constant)):
        term = ring.number((-1) ** sum(i > j for i, j in combinations(order, 2)))
        for row, column in enumerate(order):
            term = term * (units[row].T @ a @ units[column])
        difference = difference - term
    return zero(difference)


def det_nonzero(a: Poly, nonzero: Fact) -> Fact:
    """A matrix whose determinant is not zero is invertible."""
    _expect(nonzero, left_invertible(_det(a)))
    return left_invertible(a)


def det_sign(semidefinite: Fact) -> Fact:
    """The determinant of a semidefinite matrix is nonnegative."""
    return psd(_det(_psd(semidefinite)))


def det_monotone(smaller: Fact, gap: Fact) -> Fact:
    """If `B` and `D` are semidefinite, then `det(B + D) >= det(B) + det(D)`."""
    return psd(_det(_psd(smaller) + _psd(gap)) - _det(smaller.poly) - _det(gap.poly))


def det_tangent(base: Fact, added: Fact) -> Fact:
    """If `B` and `D` are semidefinite, then `det(B + D) >= det(B) (1 + tr(B^+ D))`."""
    b, d = _psd(base), _psd(added)
    growth = b.ring.trace(b.ring.apply("pinv", b) @ d)
    return psd(_det(b + d) - _det(b) - _det(b) @ growth)


ALGEBRA: dict[str, Callable[..., Fact]] = {
    rule.__name__: rule
    for rule in (
        *(combination, transpose, definition, blocks, one_by_one, identity_multiple),
        *(penrose, square_inverse, equal_arguments),
        *(squares, rewrite, symmetry, vanishing, square_root, lyapunov),
        *(trace_of_zero, trace_sign, trace_bound, dimension),
        *(det_product, det_triangular, det_sylvester, det_leibniz, det_nonzero),
        *(det_sign, det_monotone, det_tangent),
    )
}
