"""Hypothesis strategies for the three solver interfaces, one regime at a time.

Each covariance is drawn as a rational root times its transpose, so it is exactly semidefinite and
of a known rank. The function under test gets the nearest floats.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fractions import Fraction
from random import Random
from typing import Any, Literal

import numpy as np
from hypothesis import assume
from hypothesis import strategies as st

from schur.errors import SchurError
from schur.solvers.law import Array
from schur.solvers.precise import floats, rationals
from schur.testing.answers import Answer, Inputs, LinearModel, answer
from schur.testing.cases import Case, law

REGIMES = ("ordinary", "singular", "repeated sites", "zero noise", "extreme scale", "long runs")
NOISE_FORMS = ("matrix", "vector", "scalar")
NoiseForm = Literal["matrix", "vector", "scalar"]

ENTRIES = (1, 0, -1, 2, -2, 3, -3, 5)
SPREADS = (1, 2, 3, Fraction(1, 2))
UNITS = (1, Fraction(1, 10), 10)
EXPONENTS = (5, -5, 7, -7, 4, -4, 6)
EXTREMES = (
    "large prior",
    "small noise",
    "small unit",
    "large unit",
    "mixed units",
    "far from the origin",
)
LONGEST_RUN: dict[Inputs, int] = {
    "kernel matrices": 200,
    "prior and design": 500,
    "prior and sites": 2000,
}


def require_one_of(value: str, choices: Sequence[str], what: str) -> None:
    if value not in choices:
        raise SchurError(f"{value!r} is not a {what}: choose from {', '.join(map(repr, choices))}")


@dataclass
class _Drawing:
    """The choices that make one model."""

    draw: Any
    regime: str
    noise: str
    inputs: Inputs

    def __post_init__(self) -> None:
        require_one_of(self.regime, REGIMES, "regime")
        require_one_of(self.noise, NOISE_FORMS, "form of noise")
        self.extreme = self.pick(EXTREMES) if self.regime == "extreme scale" else ""
        self.power = Fraction(10) ** self.pick(EXPONENTS) if self.extreme else Fraction(1)
        self.large = max(self.power, 1 / self.power)
        # A change of unit costs no digits, so it can go far past any absolute tolerance.
        units = {"small unit": self.large**-2, "large unit": self.large**2}
        self.unit = units.get(self.extreme) or self.pick(UNITS)
        self.is_long = self.regime == "long runs"
        self._bulk = Random(self.draw(st.integers(0, 999)) if self.is_long else 0)

    def pick(self, choices: Sequence[Any]) -> Any:
        return self.draw(st.sampled_from(choices))

    def several(self, choices: Sequence[Any], count: int) -> list[Any]:
        """One draw each, so that they shrink, unless there are more than Hypothesis can hold."""
        if count > 40:
            return self._bulk.choices(choices, k=count)
        return [self.pick(choices) for _ in range(count)]

    def matrix(self, rows: int, columns: int) -> Any:
        return rationals(self.several(ENTRIES, rows * columns)).reshape(rows, columns)

    def model(self, with_mean: bool, with_fixed: bool = False) -> LinearModel:
        effects = self.pick(range(2 if self.regime == "singular" else 1, 5))
        root, design = self._prior_root(effects), self._design(effects)
        size = len(design)
        noise_root = self._noise_root(size)
        mean = self.matrix(effects, 1) * self._number(self.unit * with_mean)
        X, beta = self.matrix(size, 1), self.matrix(1, 1) * self._number(self.unit * with_fixed)
        y = X @ beta + design @ (mean + root @ self.matrix(root.shape[1], 1))
        if self.is_long:
            y, R = y + noise_root[:, None] * self.matrix(size, 1), noise_root * noise_root
        else:
            y, R = y + noise_root @ self.matrix(noise_root.shape[1], 1), noise_root @ noise_root.T
        return LinearModel(root @ root.T, design, R, y, mean, X, beta)

    def answer(self, model: LinearModel, jitter: float) -> Answer:
        found = answer(model, self.inputs, jitter)
        assume(found)
        assert found
        return found

    def as_noise(self, R: Any) -> Any:
        variances = floats(R if R.ndim == 1 else R.diagonal())
        if self.noise == "matrix":
            return np.diag(variances) if R.ndim == 1 else floats(R)
        return variances if self.noise == "vector" else float(variances[0])

    def covariance(self, size: int) -> Any:
        root = self._noise_root(size)
        return root * root if root.ndim == 1 else root @ root.T

    @staticmethod
    def _number(value: Any) -> Any:
        return rationals([value])

    def _prior_root(self, effects: int) -> Any:
        if self.regime == "singular":
            # Tenths round, and a matrix that is singular only up to rounding fools most checks.
            rows = rationals(self.several((1, Fraction(3, 10), Fraction(7, 10)), effects))[:, None]
            root = rows * self.matrix(effects, self.pick(range(1, effects)))
        else:
            root = rationals(np.hstack([self.matrix(effects, effects - 1), np.eye(effects)]))
        if self.extreme == "far from the origin" and self.inputs != "prior and design":
            root[:, 0] += self._number(min(self.large, 10**4))
        if self.extreme == "mixed units":
            root = root * rationals(self.several((1, self.power, 1 / self.power), effects))[:, None]
        return root * self._number(self.large if self.extreme == "large prior" else self.unit)

    def _design(self, effects: int) -> Any:
        by_sites = self.inputs != "prior and design"
        if self.is_long:
            longest = LONGEST_RUN[self.inputs]
            size = self.pick((6, longest // 8, longest // 2, longest, longest, longest))
        else:
            size = self.pick(
                range(1, 1 + (effects if by_sites or self.regime == "zero noise" else 5))
            )
        if not by_sites:
            design = self.matrix(size, effects)
        elif self.is_long:
            design = rationals(np.eye(effects))[self.several(range(effects), size)]
        else:
            design = rationals(np.eye(effects))[self.draw(st.permutations(range(effects)))[:size]]
        if self.extreme == "far from the origin" and not by_sites:
            design[:, -1] += self._number(self.large)
        if self.regime == "repeated sites":
            design = design[[*range(size), *self.several(range(size), self.pick((1, 2, 3)))]]
        return design

    def _noise_root(self, size: int) -> Any:
        """A matrix, or for a long run the standard deviations."""
        spreads = (
            self.several(SPREADS, 1) * size
            if self.noise == "scalar"
            else self.several(SPREADS, size)
        )
        if self.regime == "zero noise":
            silent = size if self.noise == "scalar" else self.pick(range(size, 0, -1))
            spreads[:silent] = [0] * silent
        unit = 1 / self.large if self.extreme == "small noise" else self.unit
        if self.is_long:
            return rationals(spreads) * self._number(unit * self.pick((1, Fraction(1, 1024))))
        root = rationals(np.diag(np.array(spreads, dtype=object)))
        if self.noise == "matrix" and self.regime != "zero noise" and self.pick((False, True)):
            shared = self.matrix(size, 1)
            root = shared if self.regime == "singular" else rationals(np.hstack([root, shared]))
        return root * self._number(unit)


def _sites(model: LinearModel) -> Array:
    return floats(model.Z).argmax(axis=1)


def _case(
    arguments: dict[str, Any], optional: Collection[str], found: Answer, **extra: Any
) -> Case:
    arguments |= {name: value for name, value in extra.items() if name in optional}
    return Case(
        arguments, law(found.mean, found.cov, found.mean_sensitivity, found.cov_sensitivity)
    )


@st.composite
def gp_cases(
    draw: Any,
    regime: str = "ordinary",
    noise: NoiseForm = "matrix",
    jitter: float = 0.0,
    optional: Collection[str] = (),
) -> Case:
    """For `f(K_xx, K_sx, K_ss, y, noise)`. `optional` may add `mean_x`, `mean_s`, `test_noise`."""
    drawing = _Drawing(draw, regime, noise, "kernel matrices")
    model = drawing.model(with_mean="mean_x" in optional and "mean_s" in optional)
    found, sites, K = drawing.answer(model, jitter), _sites(model), floats(model.G)
    tests = drawing.several(range(len(K)), drawing.pick((1, 2, 3)))
    test_noise = (
        drawing.covariance(len(tests)) if "test_noise" in optional else np.zeros(len(tests))
    )
    added = floats(np.diag(test_noise) if test_noise.ndim == 1 else test_noise)
    pairs, mean = np.ix_(tests, tests), floats(model.mean)[:, 0]
    at_tests = Answer(
        found.mean[tests],
        found.cov[pairs] + added,
        found.mean_sensitivity[tests],
        found.cov_sensitivity[pairs],
    )
    arguments = {
        "K_xx": K[np.ix_(sites, sites)],
        "K_sx": K[np.ix_(tests, sites)],
        "K_ss": K[pairs],
        "y": floats(model.y)[:, 0],
        "noise": drawing.as_noise(model.R),
    }
    extra = {
        "mean_x": mean[sites],
        "mean_s": mean[tests],
        "test_noise": drawing.as_noise(test_noise),
    }
    return _case(arguments, optional, at_tests, **extra)


@st.composite
def random_effects_cases(
    draw: Any,
    regime: str = "ordinary",
    noise: NoiseForm = "matrix",
    jitter: float = 0.0,
    optional: Collection[str] = ("X", "beta"),
) -> Case:
    """For `f(y, X, beta, Z, G, R)`, or without `X` and `beta` if `optional` is empty."""
    drawing = _Drawing(draw, regime, noise, "prior and design")
    model = drawing.model(with_mean=False, with_fixed="X" in optional and "beta" in optional)
    arguments = {
        "y": floats(model.y)[:, 0],
        "Z": floats(model.Z),
        "G": floats(model.G),
        "R": drawing.as_noise(model.R),
    }
    found = drawing.answer(model, jitter)
    return _case(arguments, optional, found, X=floats(model.X), beta=floats(model.beta)[:, 0])


@st.composite
def sequential_cases(
    draw: Any,
    regime: str = "ordinary",
    noise: NoiseForm = "vector",
    jitter: float = 0.0,
    optional: Collection[str] = (),
) -> Case:
    """For `f(K, sites, y, noise)`, the law at every site. `optional` may add `mean`."""
    require_one_of(noise, ("vector", "scalar"), "form of noise for one observation at a time")
    drawing = _Drawing(draw, regime, noise, "prior and sites")
    model = drawing.model(with_mean="mean" in optional)
    arguments = {
        "K": floats(model.G),
        "sites": _sites(model),
        "y": floats(model.y)[:, 0],
        "noise": drawing.as_noise(model.R),
    }
    return _case(arguments, optional, drawing.answer(model, jitter), mean=floats(model.mean)[:, 0])
