"""The two plots of a simulation, as inline SVG that takes its colours from the page."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from schur.report.html import Content, Html, tag

if TYPE_CHECKING:
    from schur.validation.results import Calibration, Convergence

WIDTH, HEIGHT = 340, 250
LEFT, RIGHT, TOP, BOTTOM = 52, 328, 10, 208
Points = Iterable[tuple[float, float]]
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


@dataclass(frozen=True)
class _Axis:
    """Runs between whole numbers. On a logarithmic axis those are powers of ten."""

    title: str
    low: int
    high: int
    logarithmic: bool = False

    def share(self, value: float) -> float:
        """How far along a value lies. One that is off the axis is drawn at its end."""
        if self.logarithmic:
            value = math.log10(value) if value > 0 else self.low
        return min(1, max(0, (value - self.low) / (self.high - self.low)))

    def ticks(self) -> Iterable[tuple[float, str]]:
        for tick in range(self.low, self.high + 1, math.ceil((self.high - self.low) / 8)):
            if self.logarithmic:
                yield 10.0**tick, "10" + str(tick).translate(_SUPERSCRIPTS)
            else:
                yield tick, str(tick).replace("-", "−")


@dataclass(frozen=True)
class _Plot:
    across: _Axis
    up: _Axis

    def x(self, value: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * self.across.share(value), 1)

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * self.up.share(value), 1)

    def shape(self, selector: str, points: Points) -> Html:
        return tag(selector, points=" ".join(f"{self.x(x)},{self.y(y)}" for x, y in points))

    def dots(self, points: Points, radius: float) -> Content:
        return [tag("circle", cx=self.x(x), cy=self.y(y), r=radius) for x, y in points]

    def figure(self, title: str, caption: str, *marks: Content) -> Html:
        grid: list[Content] = []
        for value, label in self.across.ticks():
            x = self.x(value)
            grid += [
                tag("path.grid", d=f"M{x} {TOP}V{BOTTOM}"),
                tag("text", label, x=x, y=BOTTOM + 16),
            ]
        for value, label in self.up.ticks():
            y = self.y(value)
            grid += [
                tag("path.grid", d=f"M{LEFT} {y}H{RIGHT}"),
                tag("text.up", label, x=LEFT - 6, y=y + 4),
            ]
        titles = (
            tag("text", self.across.title, x=(LEFT + RIGHT) / 2, y=HEIGHT - 6),
            tag("text", self.up.title, transform=f"translate(12 {(TOP + BOTTOM) / 2}) rotate(-90)"),
        )
        box = f"0 0 {WIDTH} {HEIGHT}"
        drawing = tag("svg.plot", grid, titles, marks, viewBox=box, role="img", aria_label=title)
        return tag("figure", drawing, tag("figcaption", tag("b", title, "."), " ", caption))


def calibration_plot(data: Calibration) -> Html:
    reach = math.ceil(max(map(abs, data.null)))
    spread = math.ceil(min(3 * reach, max(reach, *map(abs, data.observed))))
    plot = _Plot(_Axis("null law", -reach, reach), _Axis("observed", -spread, spread))
    return plot.figure(
        "Calibration",
        f"Quantiles of {data.scores:,} test scores. If the claims hold, they lie near the line.",
        plot.shape("polyline.expected", [(-reach, -reach), (reach, reach)]),
        plot.dots(zip(data.null, data.observed, strict=True), radius=2),
    )


def convergence_plot(data: Convergence) -> Html:
    errors = (*data.errors, *data.expected, *data.upper)
    plot = _Plot(
        _logarithmic("draws", data.draws), _logarithmic("error, in standard deviations", errors)
    )
    band = [(data.draws[0], 0), *zip(data.draws, data.upper, strict=True), (data.draws[-1], 0)]
    return plot.figure(
        "Error against draws",
        f"For the claim at line {data.line}. If it holds, the error follows the line, and stays in "
        "the band 999 times in 1,000.",
        plot.shape("polygon.band", band),
        plot.shape("polyline.expected", zip(data.draws, data.expected, strict=True)),
        plot.dots(zip(data.draws, data.errors, strict=True), radius=3),
    )


def _logarithmic(title: str, values: Sequence[float]) -> _Axis:
    powers = [math.log10(value) for value in values if 0 < value < math.inf]
    low = math.floor(min(powers))
    return _Axis(title, low, max(low + 1, math.ceil(max(powers))), logarithmic=True)
