"""A few exact instances of a file's hypotheses. A goal that fails on one is not worth trying."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, reduce
from itertools import islice
from operator import mul

from flint import fmpq_mat

from schur import exact, tree
from schur.errors import SchurError
from schur.exact import linalg
from schur.kernel.ledger import Ledger
from schur.kernel.ring import Poly, Ring
from schur.kernel.rules import Fact

ASSUMED = ("hypothesis", "invariant")
COUNTS = {"ordinary": 5, "singular": 2}
DRAWING_STEPS = 30_000
MAX_ROWS = 24
MAX_BITS = 20_000
Values = tuple[Mapping[str, int], Mapping[str, fmpq_mat]]


class _Unvalued(Exception):
    """Noise has no one value, a square root no rational one, and a long chain no small one."""


class Examples:
    def __init__(self, program: tree.Program | None, ledger: Ledger) -> None:
        """Without a program there are none: a quick search is over before they would pay."""
        self._program, self._ledger = program, ledger

    @cached_property
    def _examples(self) -> list[_Example]:
        drawn = _drawn(self._program) if self._program else ()
        return [_Example(self._ledger.ring, *values) for values in drawn]

    def refute(self, goal: Fact) -> bool:
        return next(self._finding(goal, False), None) is not None

    def support(self, goal: Fact) -> bool:
        return not self.refute(goal) and next(self._finding(goal, True), None) is not None

    def _finding(self, goal: Fact, truth: bool) -> Iterator[_Example]:
        """An example counts only where it meets the hypotheses in sight."""
        for example in self._examples:
            assumed = (entry.fact for entry in self._ledger.entries if entry.reason in ASSUMED)
            if example.holds(goal) is truth and False not in map(example.holds, assumed):
                yield example


@lru_cache(maxsize=16)
def _drawn(program: tree.Program) -> list[Values]:
    return [
        (instance.dims, dict(_symbols(program, instance)))
        for regime, count in COUNTS.items()
        for instance in islice(
            exact.instances(program, None, regime, rounds=2, max_dim=3, steps=DRAWING_STEPS), count
        )
    ]


def _symbols(program: tree.Program, instance: exact.Instance) -> Iterator[tuple[str, fmpq_mat]]:
    """A lone loop stands in its second round."""
    yield from instance.values.items()
    if len(instance.rounds) != 1:
        return
    yield from ((label[:-2], v) for label, v in instance.values.items() if label.endswith("@2"))
    midway = exact.Evaluation(program, None, replace(instance, rounds=(1,)))
    for state in (s for s in program.statements if isinstance(s, tree.State)):
        with suppress(SchurError):
            if isinstance(value := midway.value(state.name), fmpq_mat):
                yield state.name, value


class _Example:
    def __init__(self, ring: Ring, dims: Mapping[str, int], symbols: Mapping[str, fmpq_mat]):
        self._ring, self._dims, self._symbols = ring, dims, symbols
        self._letters: dict[str, fmpq_mat] = {}
        self._truths: dict[Fact, bool | None] = {}

    def holds(self, fact: Fact) -> bool | None:
        if fact not in self._truths:
            self._truths[fact] = None
            with suppress(_Unvalued):
                value = self._value(fact.poly)
                self._truths[fact] = not value if fact.kind == "zero" else linalg.is_psd(value)
        return self._truths[fact]

    def _value(self, poly: Poly) -> fmpq_mat:
        rows, columns = (size.value(self._dims) for size in poly.shape)
        if max(rows, columns) > MAX_ROWS:
            raise _Unvalued
        total, identity = fmpq_mat(rows, columns), linalg.identity(rows)
        for (scalars, word), coefficient in poly.terms.items():
            numbers = (self._letter(char)[0, 0] for char in scalars)
            weight = reduce(mul, numbers, linalg.rational(coefficient))
            total += reduce(mul, map(self._letter, word), identity) * weight
        return total

    def _letter(self, char: str) -> fmpq_mat:
        if char not in self._letters:
            value = self._compute(char)
            if linalg.height(value) > MAX_BITS:
                raise _Unvalued
            self._letters[char] = value
        return self._letters[char]

    def _compute(self, char: str) -> fmpq_mat:
        letter = self._ring.letters[char]
        if letter.flipped:
            return self._letter(self._ring.flip(char)).transpose()
        match letter.kind:
            case "symbol" if letter.argument in self._symbols:
                return self._symbols[letter.argument]
            case "dimension":
                return linalg.scalar(self._dims[letter.argument])
            case "embedding":
                before, width, after = (size.value(self._dims) for size in letter.argument)
                if len(whole := range(before + width + after)) > MAX_ROWS:
                    raise _Unvalued
                return linalg.submatrix(linalg.identity(len(whole)), whole, whole[before:][:width])
            case "name":
                return self._value(letter.argument)
            case "pinv":
                return linalg.pseudo_inverse(self._value(letter.argument))
            case "trace":
                return linalg.trace(self._value(letter.argument))
            case "det":
                return linalg.scalar(self._value(letter.argument).det())
        raise _Unvalued
