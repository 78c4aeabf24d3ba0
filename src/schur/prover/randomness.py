"""Equations that hold almost surely. They stay out of the rules until a goal calls for them."""

from __future__ import annotations

from collections.abc import Container, Sequence
from functools import partial

from schur.kernel.ledger import Entry
from schur.kernel.ring import Poly
from schur.prover.knowledge import Knowledge
from schur.prover.lemma import Lemma, by, combine


def is_noise(poly: Poly) -> bool:
    """Whether it depends on a noise letter."""
    return any("~" in poly.ring.letters[char].argument for char in poly.depends)


def carry_law(known: Knowledge, equation: Lemma, residual: Poly, hidden: Container[str]) -> None:
    """From a loop's `x = mean + residual`: replaces old noise and hidden states by the residual."""
    letters = known.ring.letters

    def is_hidden(char: str) -> bool:
        names = (letters[symbol].argument for symbol in letters[char].depends - residual.depends)
        return any("~" in name or name.rstrip("#") in hidden for name in names)

    known.ideal.add(equation, is_hidden)


def prove_almost_surely(
    known: Knowledge, goal: Poly, facts: Sequence[tuple[Entry, Lemma]], effort: int
) -> Lemma | None:
    """With each observation spelt out, and all noise put in the range of its covariance.

    Each fact is about the symbol that is its entry's first argument.
    """
    if not any(entry.arguments[0].depends <= goal.depends for entry, _ in facts):
        return None
    local, ring = known.fork(), known.ring
    local.failed.clear()
    for entry, equation in facts:
        symbol, *rest = entry.arguments
        for covariance in rest:
            coordinates = by("definition", ring.apply("pinv", covariance) @ symbol)
            equation = combine((covariance, coordinates, 1), (1, equation, 1))
        local.ideal.add(equation, partial(_is_part_of, symbol))
    return local.prove_zero(goal, effort)


def _is_part_of(symbol: Poly, char: str) -> bool:
    return symbol.ring.letters[char].depends == symbol.depends
