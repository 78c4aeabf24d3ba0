"""Facts with their derivations. Only those that a goal rests on are handed to the kernel."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from operator import attrgetter
from typing import Any

from schur.kernel.ledger import Cite
from schur.kernel.ring import Coefficient, Poly, Ring, Terms, accumulate
from schur.kernel.rules import ALGEBRA, Fact
from schur.tree import SCALAR, Shape

_FACT = attrgetter("fact")


class Lemma:
    """`fact`, by a rule of the kernel from `arguments`. One that the kernel gave has no rule."""

    __slots__ = ("_arguments", "fact", "poly", "rule")

    def __init__(self, fact: Fact, rule: str = "", arguments: Any = ()) -> None:
        self.fact, self.poly, self.rule, self._arguments = fact, fact.poly, rule, arguments

    @property
    def arguments(self) -> tuple[Any, ...]:
        return self._arguments

    @property
    def T(self) -> Lemma:
        return Lemma(Fact("zero", self.poly.T), "transpose", (self,))


Square = tuple[Coefficient, tuple[Lemma, ...], Lemma | None, Poly]
"""`c W' P W`: a weight, nonnegative scalars, a semidefinite middle or the identity, and `W`."""
Rewrite = tuple[Coefficient, str, str, Lemma, str]
"""A multiple of an equation: a rational, scalars, the word to its left, itself, the other word."""


class Rewritten(Lemma):
    """A sum of rewrites. Most are never needed, so the cofactors are collected on demand."""

    __slots__ = ()

    def __init__(self, poly: Poly, rewrites: list[Rewrite]) -> None:
        super().__init__(Fact("zero", poly), "combination", rewrites)

    @property
    def arguments(self) -> tuple[Any, ...]:
        ring, (rows, columns) = self.poly.ring, self.poly.shape
        lefts: dict[tuple[Lemma, str], Terms] = {}
        for coefficient, scalars, left, lemma, right in self._arguments:
            accumulate(lefts.setdefault((lemma, right), {}), (scalars, left), coefficient)
        parts = []
        for (lemma, right), terms in lefts.items():
            after = ring.word(right, columns)
            inner = after.shape[0] if lemma.poly.is_scalar else lemma.poly.shape[0]
            if terms:
                parts.append((Poly(ring, (rows, inner), terms), lemma, after))
        return tuple(parts) or trivial(ring, self.poly.shape).arguments


def by(rule: str, *arguments: Any) -> Lemma:
    return Lemma(ALGEBRA[rule](*_replace(arguments, _FACT)), rule, arguments)


def trivial(ring: Ring, shape: Shape) -> Lemma:
    nothing = by("one_by_one", ring.zero(SCALAR))
    return by("combination", (ring.zero(shape), nothing, ring.identity(shape[1])))


def combine(*parts: tuple[Poly | Coefficient, Lemma, Poly | Coefficient]) -> Lemma:
    """`sum L F R`, where a number stands for that multiple of the identity."""
    full = []
    for left, lemma, right in parts:
        ring, scalar = lemma.poly.ring, lemma.poly.is_scalar
        if not isinstance(left, Poly):
            beside = right.shape[0] if scalar and isinstance(right, Poly) else lemma.poly.shape[0]
            left = ring.identity(beside) * left
        if not isinstance(right, Poly):
            right = ring.identity(left.shape[1] if scalar else lemma.poly.shape[1]) * right
        full.append((left, lemma, right))
    needed = [part for part in full if part[0].terms and part[1].poly.terms and part[2].terms]
    if not needed:
        return trivial(ring, (full[0][0].shape[0], full[0][2].shape[1]))
    return by("combination", *needed)


def add(*equations: Lemma) -> Lemma:
    needed = [equation for equation in equations if equation.poly.terms] or equations[:1]
    return needed[0] if len(needed) == 1 else combine(*((1, e, 1) for e in needed))


def negate(equation: Lemma) -> Lemma:
    return combine((-1, equation, 1))


def shift(semidefinite: Lemma, equation: Lemma) -> Lemma:
    """From `P >= 0` and `F = 0`, that `P + F >= 0`."""
    return by("rewrite", semidefinite, equation) if equation.poly.terms else semidefinite


def as_scalar(semidefinite: Lemma) -> Lemma:
    """The same fact, in commuting letters if it is 1 x 1."""
    if semidefinite.poly.shape != SCALAR:
        return semidefinite
    return shift(semidefinite, negate(by("one_by_one", semidefinite.poly)))


def congruence(middle: Lemma | None, w: Poly, *factors: Lemma) -> Lemma:
    """That `c W' P W >= 0`."""
    if middle and not factors and w.terms == {("", ""): 1}:
        return middle
    return by("squares", (1, factors, middle, w))


def sum_psd(*lemmas: Lemma) -> Lemma:
    identity = lemmas[0].poly.ring.identity(lemmas[0].poly.side)
    return by("squares", *((1, (), lemma, identity) for lemma in lemmas))


def _replace(arguments: tuple[Any, ...], value: Callable[[Lemma], Any]) -> tuple[Any, ...]:
    replaced = list(arguments)
    for place, item in enumerate(arguments):
        if type(item) is tuple:
            replaced[place] = _replace(item, value)
        elif isinstance(item, Lemma):
            replaced[place] = value(item)
    return tuple(replaced)


def _premises(arguments: tuple[Any, ...]) -> list[Lemma]:
    found: list[Lemma] = []
    _replace(arguments, found.append)
    return found


def write_out(conclusion: Lemma, cited: dict[Lemma, int], first_free: int) -> tuple[Any, ...]:
    """The steps that the ledger lacks for `conclusion`. `cited` learns where each will stand."""
    steps: list[Any] = []

    def write(lemma: Lemma) -> Iterator[Lemma]:
        """Pauses at each premise that must be written first."""
        arguments = lemma.arguments
        yield from (premise for premise in _premises(arguments) if premise not in cited)
        cited[lemma] = first_free + len(steps)
        steps.append((lemma.rule, *_replace(arguments, lambda premise: Cite(cited[premise]))))

    pending = [write(conclusion)] if conclusion not in cited else []
    while pending:
        if missing := next(pending[-1], None):
            pending.append(write(missing))
        else:
            pending.pop()
    return (*steps, Cite(cited[conclusion]))
