"""The surface syntax: what was written and where, before any shape is known."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple

Kind = Literal[
    "name",  # value: the name
    "number",  # value: a positive Fraction
    "zero",  # value: its Shape, or None to infer it
    "identity",  # value: its Size, or None to infer it
    "sum",
    "negative",
    "product",
    "quotient",
    "transpose",
    "power",  # value: the exponent
    "pseudo_inverse",
    "block",  # parts: rows
    "row",
    "diagonal",
    "trace",
    "determinant",
    "given",  # value: whether the history is given
    "expectation",  # parts: x, given
    "covariance",  # parts: x, perhaps y, given
    "chain",  # value: the operators between the parts
    "is",  # value: the property
    "law",  # parts: x, given, mean, covariance; value: the family
    "independent",  # parts: x, y, given
    "all",  # parts: the relations of one LaTeX formula
]
RELATIONS = ("chain", "is", "law", "independent", "all")


class Term(NamedTuple):
    """An expression or a relation. `at` is the offset in the source where a fault is shown."""

    kind: Kind
    at: int
    parts: tuple[Term, ...] = ()
    value: Any = None


NOTHING = Term("given", 0, (), False)


class Fault(Exception):
    """What is wrong at an offset. Whoever holds the text turns it into a `SourceError`."""

    def __init__(self, message: str, at: int) -> None:
        super().__init__(message, at)
        self.message = message
        self.at = at
