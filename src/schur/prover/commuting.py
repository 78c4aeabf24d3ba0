"""Factoring and division of scalar polynomials, whose letters commute."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce
from operator import mul

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from schur.exact import linalg
from schur.kernel.ring import Coefficient, Poly, Ring
from schur.prover.knowledge import Knowledge
from schur.prover.linear import ratio
from schur.tree import SCALAR

MAX_TERMS = 120
MAX_DEGREE = 24


def factored(poly: Poly) -> tuple[Coefficient, list[Poly]]:
    """A rational, and the irreducible factors with their repeats. A large one is left whole."""
    if len(poly.terms) > MAX_TERMS or any(len(scalars) > MAX_DEGREE for scalars, _ in poly.terms):
        return 1, [poly]
    letters = poly.letters
    unit, powers = _to_flint(poly, letters).factor()
    factors = [_from_flint(poly.ring, f, letters) for f, power in powers for _ in range(power)]
    return _rational(unit), factors


def long_division(poly: Poly, divisor: Poly, letter: str) -> tuple[Poly, Poly]:
    """The quotient, and a remainder in which `letter` is the first to go."""
    letters = list(dict.fromkeys([letter, *poly.letters, *divisor.letters]))
    quotient, remainder = divmod(_to_flint(poly, letters), _to_flint(divisor, letters))
    return _from_flint(poly.ring, quotient, letters), _from_flint(poly.ring, remainder, letters)


def product_of(ring: Ring, factors: Sequence[Poly], unit: Coefficient = 1) -> Poly:
    return reduce(mul, factors, ring.number(unit))


def halved(factors: Sequence[Poly]) -> tuple[list[Poly], list[Poly]]:
    """The product as `odd root^2`."""
    distinct = dict.fromkeys(factors)
    odd = [f for f in distinct if factors.count(f) % 2]
    return odd, [f for f in distinct for _ in range(factors.count(f) // 2)]


def _rational(value: fmpq) -> Coefficient:
    return ratio(int(value.p), int(value.q))


def _to_flint(poly: Poly, letters: Sequence[str]) -> fmpq_mpoly:
    context = fmpq_mpoly_ctx.get(("x", len(letters) or 1), "lex")
    return context.from_dict(
        {
            tuple(map(scalars.count, letters)) or (0,): linalg.rational(c)
            for (scalars, _), c in poly.terms.items()
        }
    )


def _from_flint(ring: Ring, poly: fmpq_mpoly, letters: Sequence[str]) -> Poly:
    def spelt(powers: Sequence[int]) -> str:
        return "".join(sorted(char * int(k) for char, k in zip(letters, powers, strict=False)))

    return Poly(ring, SCALAR, {(spelt(powers), ""): _rational(c) for powers, c in poly.terms()})


def without_divisors(known: Knowledge, goal: Poly) -> Iterator[tuple[Poly, Poly]]:
    """Pairs whose product is the goal: with every divisor multiplied out, and as it stands."""
    cleared, scale = goal, known.ring.number(1)
    while char := max((c for c in cleared.letters if c in known.inverses), default=""):
        cleared, scale = known.inverses[char].cancel(cleared)[0], scale * known.ring.letter(char)
        if len(cleared.terms) > MAX_TERMS:
            break
    else:
        yield cleared, scale
    if cleared != goal and len(goal.terms) <= MAX_TERMS:
        yield goal, known.ring.number(1)
