"""One input with its exact answer, and the comparison of a function's output with that answer."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from schur.solvers.law import Array

RTOL = 1e-6
EPSILON = 2.0**-53
SAFETY = 100
"""A stable method may err by so many times what the rounding of its input alone could cause."""


@dataclass(frozen=True, eq=False)
class Expected:
    """One exact output. Its three arrays have one shape."""

    name: str
    value: Array
    scale: Array
    """What `rtol` is relative to: for a law, the posterior standard deviations."""
    sensitivity: Array
    """How far each entry moves, per unit of relative rounding in the inputs."""
    is_covariance: bool = False

    def as_returned(self, output: Any) -> "Expected":
        """A function may return variances in place of a covariance."""
        if not (self.is_covariance and np.size(output) == len(self.value) > 1):
            return self
        value, scale, sensitivity = map(np.diagonal, (self.value, self.scale, self.sensitivity))
        return replace(self, name="var", value=value, scale=scale, sensitivity=sensitivity)

    def tolerance(self, rtol: float, epsilon: float) -> Array:
        return rtol * self.scale + SAFETY * epsilon * (self.sensitivity + abs(self.value))

    def fault(self, output: Array, rtol: float, epsilon: float) -> str:
        if output.squeeze().shape != self.value.squeeze().shape:
            return f"{self.name} has shape {output.shape}, and should have {self.value.shape}"
        output, tolerance = output.reshape(self.value.shape), self.tolerance(rtol, epsilon)
        with np.errstate(all="ignore"):
            error = np.nan_to_num(abs(output - self.value), nan=np.inf)
            excess = np.where(error > tolerance, error / tolerance, 0.0)
        if not excess.any():
            return ""
        place = np.unravel_index(excess.argmax(), excess.shape)
        entry = f"{self.name}{list(map(int, place)) or ''}"
        return (
            f"{entry} is {output[place]:.10g}, and should be {self.value[place]:.10g} "
            f"within {tolerance[place]:.1g}"
        )


@dataclass(frozen=True, eq=False)
class Case:
    """Keyword arguments for a function, in floats, and the outputs that it should give."""

    arguments: Mapping[str, Any]
    expected: tuple[Expected, ...]

    def __repr__(self) -> str:
        return f"Case({', '.join(f'{name}={_literal(v)}' for name, v in self.arguments.items())})"

    def call(self, function: Callable[..., Any]) -> Any:
        """Calls the function on copies. A law's `cov` is read here, since that may raise too."""
        output = function(**deepcopy(dict(self.arguments)))
        if hasattr(output, "mean") and not callable(output.mean):
            return output.mean, output.cov if "cov" in dir(output) else output.var
        return output

    def key(self) -> bytes:
        """Equal for cases with equal arguments and answers."""
        arrays = [*self.arguments.values(), *(expected.value for expected in self.expected)]
        return b"|".join(np.asarray(array).tobytes() for array in arrays)

    def size(self) -> tuple[int, int]:
        """Fewer numbers are smaller, and then shorter ones."""
        numbers = np.concatenate([[], *map(np.ravel, self.arguments.values())])
        return len(numbers), len(repr(numbers[:200].tolist()))

    def fault(self, output: Any, rtol: float = RTOL, epsilon: float = EPSILON) -> str:
        """What is wrong with the output, or "" if nothing is."""
        try:
            pairs = self._paired(output)
        except (TypeError, ValueError):
            names = ", ".join(expected.name for expected in self.expected)
            return f"it should return {names}, as numbers, but returned {output!r:.100}"
        faults = (expected.fault(part, rtol, epsilon) for expected, part in pairs)
        return next(filter(None, faults), "")

    def check(
        self, function: Callable[..., Any], rtol: float = RTOL, epsilon: float = EPSILON
    ) -> None:
        """Raises AssertionError if the function's answer is wrong."""
        if fault := self.fault(self.call(function), rtol, epsilon):
            raise AssertionError(fault)

    def _paired(self, output: Any) -> list[tuple[Expected, Array]]:
        parts = [output] if len(self.expected) == 1 else output
        arrays = [np.asarray(part, dtype=float) for part in parts]
        return [(e.as_returned(a), a) for e, a in zip(self.expected, arrays, strict=True)]

    def code(self, name: str, output: Any, rtol: float, epsilon: float) -> str:
        """Statements for a test that calls the function `name` and asserts the exact answer."""
        try:
            wanted = [expected for expected, _ in self._paired(output)]
        except (TypeError, ValueError):
            wanted = list(self.expected)
        lines = ["result = " + name + "("]
        lines += [f"    {key}={_literal(value)}," for key, value in self.arguments.items()]
        lines.append(")")
        for place, expected in enumerate(wanted):
            part = "result" if len(wanted) == 1 else f"result[{place}]"
            tolerance = [float(f"{entry:.2g}") for entry in expected.tolerance(rtol, epsilon).flat]
            difference = f"np.ravel({part}) - {expected.value.ravel().tolist()}"
            lines.append(f"assert np.all(abs({difference}) <= {tolerance})  # {expected.name}")
        return "\n".join(lines)


def _literal(value: Any) -> str:
    if not isinstance(value, np.ndarray):
        return repr(value)
    return f"np.array({value.tolist()})" if value.size else f"np.zeros({value.shape})"


def law(
    mean: Array, cov: Array, mean_sensitivity: Array, cov_sensitivity: Array
) -> tuple[Expected, ...]:
    spread = np.sqrt(cov.diagonal())
    return (
        Expected("mean", mean, spread, mean_sensitivity),
        Expected("cov", cov, np.outer(spread, spread), cov_sensitivity, is_covariance=True),
    )
