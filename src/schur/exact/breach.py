"""What shows that a relation does not hold."""

from __future__ import annotations

from dataclasses import dataclass

from schur.exact.outcome import Outcome
from schur.exact.variables import Value
from schur.tree import Expr


@dataclass(frozen=True)
class Breach:
    reason: str
    """It may name the things shown as {0}, {1}."""
    shown: tuple[tuple[Expr | str, Value], ...] = ()
    outcome: Outcome | None = None
    """Where to look, if the relation fails for some results of the draws and holds for others."""
