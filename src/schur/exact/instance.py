"""An instance: everything that a claim quantifies over, fixed at exact values."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from flint import fmpq_mat


@dataclass(frozen=True)
class Switch:
    """An adaptive policy: `choice` takes `value`, in place of its usual one, whenever the first
    entry of a quantity that it may see is above its mean. `watched` is that quantity's name."""

    choice: str
    watched: str
    value: fmpq_mat


@dataclass(frozen=True)
class Instance:
    dims: Mapping[str, int]
    values: Mapping[str, fmpq_mat]
    """Declared names, and choices: the choice `a` of round 2 is under "a@2"."""
    rounds: tuple[int, ...] = ()
    """The completed rounds of each loop. Their numbering runs on from one loop to the next."""
    noise: Mapping[str, str] = field(default_factory=dict)
    """A finite law for the `Moments` draws so named. The others are Gaussian."""
    switch: Switch | None = None
