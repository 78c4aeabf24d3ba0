"""A model recorded once as a straight-line program, then replayed on batch after batch of noise.

Recording runs a small pilot sample, along with twins of it in which every operation is perturbed by
`ROUNDING`. How far the twins drift from the pilot is a value's `floor`: below it, a number cannot
be told from zero. So every tolerance follows the scale and the conditioning of what it judges.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, wraps
from operator import truediv
from typing import Literal, NamedTuple, ParamSpec, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from schur.montecarlo import arrays
from schur.montecarlo.arrays import Array
from schur.montecarlo.noise import Family

ROUNDING = 2.0**-36
CLEARLY = 1024
"""Rounding itself is at least this far below a floor."""
MAX_DISPARITY = 2.0**32
"""Past this, a sum may swallow its small terms whole, and the twins would not show it."""
LARGEST = 1e100
"""With its reciprocal, this keeps the square of any size within the range of float64."""
GLANCE = 32
PILOT_DRAWS = 512
TWINS = 3

Inputs = ParamSpec("Inputs")
Result = TypeVar("Result")
Operation = Callable[..., Array]
Kind = Literal["source", "linear", "bilinear", "solve", "nonlinear", "average", "choice"]
"""A `solve` is linear in its second input, and not in its first."""


class Untestable(Exception):
    """Simulation cannot judge this claim in this trial. The message says why."""


def to_float(number: Fraction) -> float:
    """A number that float64 cannot hold stays out of range, so that the tape refuses it."""
    limit = Fraction(10 * LARGEST)
    size = float(min(max(abs(number), 1 / limit), limit)) if number else 0.0
    return -size if number < 0 else size


def drift(twins: Array) -> Array:
    """Per entry, twice the largest distance of a twin from the pilot."""
    return 2 * np.abs(twins - twins[..., :1, :]).max(axis=(-2, -1), keepdims=True)


def recorded_once(record: Callable[Inputs, Result]) -> Callable[Inputs, Result]:
    """For a function of a node, and then of anything hashable: claims often share such work."""

    @wraps(record)
    def once(*inputs: Inputs.args, **options: Inputs.kwargs) -> Result:
        results, key = cast(Node, inputs[0]).tape.results, (record, *inputs, *options.items())
        if key not in results:
            results[key] = record(*inputs, **options)
        return cast(Result, results[key])

    return once


@dataclass(eq=False)
class Node:
    """A matrix-valued step of the program."""

    tape: Tape
    pilot: Array
    """Group 0 is the pilot sample, and the other groups are its twins."""
    operation: Operation | None = None
    inputs: tuple[Node, ...] = ()
    kind: Kind = "nonlinear"
    constant: bool = True
    degree: float = 0
    """As a polynomial in the noise; infinite if it is not one."""
    degree_on_path: float = 0
    """The same, among the replicates that make the same choices."""
    estimated: bool = False
    """Whether it rests on a sample moment."""
    disparity: float = 1
    """The largest ratio between sizes that met in one step, up to this one."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.pilot.shape[0], self.pilot.shape[1]

    @property
    def value(self) -> Array:
        return self.pilot[:, :, :1]

    @cached_property
    def floor(self) -> Array:
        spread = drift(self.pilot)
        # An entry that the pilot left exactly zero may be rounded on a path that it never took.
        return np.maximum(spread, max(spread.max(initial=0) / CLEARLY, 1e-150))

    @cached_property
    def extremes(self) -> tuple[float, float]:
        """The sizes of the smallest and the largest entry that is not zero."""
        sample = self.pilot[..., :GLANCE]
        sizes = np.abs(sample[:, :, :1]).max(axis=3, keepdims=True)
        real = sizes[sizes > drift(sample) / CLEARLY].tolist()
        return min(real, default=math.inf), max(real, default=0.0)

    def vanishes(self) -> bool:
        return bool(np.all(np.abs(self.value) <= self.floor))

    @recorded_once
    def frozen(self) -> Node:
        """The pilot's estimate as a constant: it is independent of all later draws."""
        return Node(self.tape, self.pilot, disparity=self.disparity)

    def rows(self, wanted: slice | Sequence[int]) -> Node:
        return self.map(lambda matrix: matrix[wanted], "linear")

    def map(self, operation: Operation, kind: Kind = "nonlinear") -> Node:
        return self.tape.apply(operation, self, kind=kind)

    @property
    def T(self) -> Node:
        return self.map(arrays.transpose, "linear")

    def __neg__(self) -> Node:
        return self.map(np.negative, "linear")

    def __add__(self, other: Node) -> Node:
        return self.tape.apply(np.add, self, other, kind="linear")

    def __sub__(self, other: Node) -> Node:
        return self.tape.apply(np.subtract, self, other, kind="linear")

    def __mul__(self, other: Node) -> Node:
        return self.tape.apply(np.multiply, self, other, kind="bilinear")

    def __matmul__(self, other: Node) -> Node:
        return self.tape.apply(arrays.product, self, other, kind="bilinear")


class Step(NamedTuple):
    node: Node
    spent: frozenset[Node]
    """The inputs that nothing later needs."""


class Tape:
    def __init__(self, rng: np.random.Generator) -> None:
        self.rng = rng
        self.sources: dict[Node, Family] = {}
        self.results: dict[tuple[object, ...], object] = {}
        """See `recorded_once`."""
        self._steps: dict[tuple[object, ...], Node] = {}
        self._constants: dict[tuple[object, ...], Node] = {}

    def constant(self, matrix: ArrayLike) -> Node:
        value = np.array(matrix, dtype=float, ndmin=2)[:, :, None, None]
        key = (value.shape, value.tobytes())
        if key not in self._constants:
            self._constants[key] = Node(self, value + value * self._jitter(value))
        return self._constants[key]

    def source(self, size: int, family: Family) -> Node:
        """Fresh noise with mean 0 and covariance I."""
        pilot = np.empty((size, PILOT_DRAWS))
        family.fill(self.rng, pilot)
        twins = pilot[:, None, None].repeat(TWINS + 1, axis=2)
        node = Node(self, twins, kind="source", constant=False, degree=1, degree_on_path=1)
        self.sources[node] = family
        self._steps[node,] = node
        return node

    def apply(self, operation: Operation, *inputs: Node, kind: Kind = "nonlinear") -> Node:
        """Records a step. The same step twice is one node."""
        key = (operation, *inputs)
        if key not in self._steps:
            disparity = _disparity(inputs, kind)
            if disparity > MAX_DISPARITY:
                raise Untestable("the scales of the instance are too far apart for float64")
            value = operation(*(node.pilot for node in inputs))
            if not np.isfinite(value).all():
                raise Untestable("a value is undefined or beyond the range of float64")
            scale = _spread_scale(value) if kind in ("solve", "nonlinear", "average") else value
            self._steps[key] = Node(
                self,
                value + scale * self._jitter(value),
                operation,
                inputs,
                kind,
                constant=all(node.constant for node in inputs),
                degree=_degree(kind, [node.degree for node in inputs]),
                degree_on_path=_degree_on_path(kind, inputs),
                estimated=kind == "average" or any(node.estimated for node in inputs),
                disparity=1 if kind == "choice" else disparity,  # An option is exact.
            )
        return self._steps[key]

    def _jitter(self, value: Array) -> Array:
        jitter = self.rng.normal(0, ROUNDING, (*value.shape[:2], TWINS + 1, 1))
        jitter[:, :, 0] = 0
        return jitter

    def steps(self, outputs: Iterable[Node]) -> list[Step]:
        """Only those that the outputs need, in order. Constants need none."""
        kept = set(outputs)
        needed = ancestors(kept)
        nodes = [node for node in self._steps.values() if node in needed and not node.constant]
        last_user = {given: node for node in nodes for given in node.inputs if given not in kept}
        return [
            Step(node, frozenset(given for given in node.inputs if last_user.get(given) is node))
            for node in nodes
        ]

    def replay(
        self, outputs: Collection[Node]
    ) -> Callable[[Mapping[Node, Array]], dict[Node, Array]]:
        """A function from given noise to the outputs."""
        constants = {node: node.value for node in ancestors(outputs) if node.constant}
        steps = self.steps(outputs)

        def run(noise: Mapping[Node, Array]) -> dict[Node, Array]:
            values = {**constants, **noise}
            for node, spent in steps:
                if node.operation:
                    values[node] = node.operation(*(values[given] for given in node.inputs))
                for given in spent:
                    del values[given]
            return values

        return run


def ancestors(nodes: Iterable[Node], stop: Iterable[Node] = ()) -> set[Node]:
    """The nodes and all that they are computed from, short of `stop` and of constants' inputs."""
    barrier = set(stop)
    found: set[Node] = set()
    pending = list(nodes)
    while pending:
        node = pending.pop()
        if node not in found and node not in barrier:
            found.add(node)
            pending += () if node.constant else node.inputs
    return found


def computed_from(node: Node, known: Iterable[Node]) -> bool:
    """Whether noise reaches the node only through `known`."""
    return ancestors([node], known).isdisjoint(node.tape.sources)


def _degree(kind: Kind, degrees: list[float]) -> float:
    if kind == "average" or not any(degrees):
        return 0
    if kind == "solve" and not degrees[0]:
        return degrees[1]
    return {"linear": max(degrees), "bilinear": sum(degrees)}.get(kind, math.inf)


def _degree_on_path(kind: Kind, inputs: Sequence[Node]) -> float:
    if kind == "choice" or all(node.constant for node in inputs):
        return 0
    return math.inf if kind == "average" else _degree(kind, [n.degree_on_path for n in inputs])


def _disparity(inputs: Sequence[Node], kind: Kind) -> float:
    lows, highs = zip(*(node.extremes for node in inputs), strict=True)
    if max(highs) > LARGEST or min(lows) < 1 / LARGEST:
        return math.inf
    here = max(highs) / min(lows) if kind == "linear" else max(map(truediv, highs, lows))
    return max(here, *(node.disparity for node in inputs))


def _spread_scale(value: Array) -> Array:
    """A factorisation or a long sum rounds even a zero entry, on the scale of its neighbours."""
    size = np.abs(value)
    return np.sqrt(size.max(axis=0, keepdims=True) * size.max(axis=1, keepdims=True))
