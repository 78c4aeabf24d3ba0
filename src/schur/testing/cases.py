"""One input with its exact answer, and the comparison of a function's output with that answer."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any, NamedTuple

import numpy as np

from schur.solvers.law import Array

RTOL = 1e-6
EPSILON = 2.0**-53
SAFETY = 100
"""A stable method may err by so many times what the rounding of its input alone could cause."""


class Fault(NamedTuple):
    excess: float
    """The error as a multiple of the tolerance."""
    message: str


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

    def fault(self, output: Array, rtol: float, epsilon: float) -> Fault | None:
        if output.squeeze().shape != self.value.squeeze().shape:
            return Fault(np.inf, f"{self.name} has shape {output.shape}, not {self.value.shape}")
        output, tolerance = output.reshape(self.value.shape), self.tolerance(rtol, epsilon)
        with np.errstate(all="ignore"):
            error = np.nan_to_num(abs(output - self.value), nan=np.inf)
            excess = np.where(error > tolerance, error / tolerance, 0.0)
        if not excess.any():
            return None
        place = np.unravel_index(excess.argmax(), excess.shape)
        return Fault(
            excess[place],
            f"{self.name}{list(map(int, place)) or ''} is {output[place]:.10g}, "
            f"and should be {self.value[place]:.10g} within {tolerance[place]:.1g}",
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
            return _Law(output.mean, output.cov if "cov" in dir(output) else output.var)
        return output

    def fault(self, output: Any, rtol: float = RTOL, epsilon: float = EPSILON) -> Fault | None:
        """The worst thing wrong with the output, if anything is."""
        if not (pairs := self._paired(output)):
            names = ", ".join(expected.name for expected in self.expected)
            return Fault(np.inf, f"it should return {names}, but returned {output!r:.100}")
        faults = (expected.fault(part, rtol, epsilon) for expected, part in pairs)
        return max(filter(None, faults), default=None)

    def check(
        self, function: Callable[..., Any], rtol: float = RTOL, epsilon: float = EPSILON
    ) -> None:
        """Raises AssertionError if the function's answer is wrong."""
        if fault := self.fault(self.call(function), rtol, epsilon):
            raise AssertionError(fault.message)

    def code(self, name: str, output: Any, rtol: float, epsilon: float) -> str:
        """Statements for a test: the call, and the exact answer in the form of this output."""
        lines = [f"    {key}={_literal(value)}," for key, value in self.arguments.items()]
        lines = [f"result = {name}(", *lines, ")"]
        if not (pairs := self._paired(output)):
            return "\n".join(lines + [f"# {e.name}: {e.value.tolist()}" for e in self.expected])
        for place, (expected, _) in enumerate(pairs):
            part = f"result[{place}]" if len(pairs) > 1 else "result"
            if isinstance(output, _Law):
                part = f"result.{'var' if expected.name == 'var' else ('mean', 'cov')[place]}"
            tolerance = [float(f"{entry:.2g}") for entry in expected.tolerance(rtol, epsilon).flat]
            difference = f"np.ravel({part}) - {expected.value.ravel().tolist()}"
            lines.append(f"assert np.all(abs({difference}) <= {tolerance})")
        return "\n".join(lines)

    def key(self) -> bytes:
        """Equal for cases with equal arguments and answers."""
        arrays = [*self.arguments.values(), *(expected.value for expected in self.expected)]
        return sha256(b"|".join(np.asarray(array).tobytes() for array in arrays)).digest()

    def size(self) -> tuple[int, int]:
        """Fewer numbers are smaller, and then shorter ones."""
        numbers = np.concatenate([[], *map(np.ravel, self.arguments.values())])
        return len(numbers), len(repr(numbers[:200].tolist()))

    def _paired(self, output: Any) -> list[tuple[Expected, Array]]:
        """Each part of the output with its answer; nothing if the output has another form."""
        try:
            parts = [output] if len(self.expected) == 1 and output is not None else output
            arrays = [np.asarray(part, dtype=float) for part in parts]
            return [(e.as_returned(a), a) for e, a in zip(self.expected, arrays, strict=True)]
        except (TypeError, ValueError):
            return []


class _Law(NamedTuple):
    """Read from an object that has these attributes."""

    mean: Any
    cov: Any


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
