"""Typesets an exact counterexample: the dimensions, the values, and the two sides."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from schur.language.typeset import latex_name, to_latex
from schur.report.html import Content, Html, tag
from schur.report.maths import formula

if TYPE_CHECKING:
    from schur.exact import Counterexample

Table = Sequence[Sequence[Fraction]]


def counterexample_html(example: Counterexample) -> Html:
    sizes = [formula(f"{latex_name(name)} = {size}") for name, size in example.dims.items()]
    sides = [
        formula(f"{to_latex(side.expr)} = {_matrix(side.value)}")
        if side.expr
        else tag("span", side.label, ": ", formula(_matrix(side.value)))
        for side in example.sides
    ]
    rows: list[tuple[str, Sequence[Content]]] = [
        ("Dimensions", sizes),
        ("Values", _values(example.values)),
        ("Rounds", example.rounds),
        ("Choices", _values(example.choices)),
        ("Policy", [example.policy] if example.policy else []),
        *((f"Noise of {name}", _law(atoms)) for name, atoms in example.noise.items()),
        ("Outcome", _values(example.outcome)),
        ("Then", sides),
    ]
    return tag(
        "dl.counterexample",
        (
            (tag("dt", heading), tag("dd", (tag("span", item) for item in items)))
            for heading, items in rows
            if items
        ),
    )


def _values(values: Mapping[str, Table]) -> list[Html]:
    return [formula(f"{_name(name)} = {_matrix(value)}") for name, value in values.items()]


def _name(name: str) -> str:
    """`a@2` is the `a` of round 2."""
    plain, _, number = name.partition("@")
    return f"{{{latex_name(plain)}}}^{{({number})}}" if number else latex_name(name)


def _law(atoms: Sequence[tuple[Fraction, Table]]) -> list[Html]:
    return [
        formula(rf"{_matrix(value)} \text{{ with probability }} {_number(chance)}")
        for chance, value in atoms
    ]


def _matrix(table: Table) -> str:
    body = r" \\ ".join(" & ".join(map(_number, row)) for row in table)
    return body if len(table) == len(table[0]) == 1 else rf"\begin{{bmatrix}}{body}\end{{bmatrix}}"


def _number(value: Fraction) -> str:
    if value.denominator == 1:
        return str(value)
    return rf"{'-' * (value < 0)}\tfrac{{{abs(value.numerator)}}}{{{value.denominator}}}"
