"""Upper-confidence search over a finite list of candidates, with an explicit status."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice, repeat
from typing import Any, Literal

import numpy as np

from schur.solvers import inputs
from schur.solvers.law import Array, InputError, Posterior, PrecisionError, SingularError
from schur.solvers.precise import EPS, floats, fractions
from schur.solvers.sequential import Observation, SequentialPosterior

Status = Literal[
    "complete",
    "inadmissible-model",
    "posterior-solve-unavailable",
    "acquisition-inconclusive",
    "observation-unavailable",
]
Oracle = Callable[[Any], Any]
Selector = Callable[[Array, Posterior], tuple[int, Any] | None]


@dataclass(frozen=True)
class SearchResult:
    status: Status
    trace: tuple[Observation, ...]
    """Every observation, the initial ones first. One whose update failed is the last."""
    law: Posterior | None
    """The last valid posterior, if there was one."""
    gaps: tuple[Any, ...]
    """For each selection, how far below the best acquisition value it may be."""
    reason: str = ""


class _Stop(Exception):
    """Ends the search. Its arguments are the status and the reason."""


def search(
    K: Any,
    oracle: Oracle,
    horizon: int,
    *,
    noise: Any = 0,
    mean: Any = 0,
    coefficients: Any = 2,
    initial: Iterable[tuple[int, Any]] = (),
    selector: Selector | None = None,
    candidates: Any = None,
    exact: bool = False,
) -> SearchResult:
    """Observes the first site that maximises `mean + coefficient * sqrt(var)`, `horizon` times.

    The horizon counts the `initial` pairs of a site and a value. `oracle` gets the site, or the
    candidate if there are `candidates`, and returns a value, or None when it has none.
    `selector(acquisition, law)` may instead return a site and its gap, which is then verified.
    """
    try:
        state = SequentialPosterior(K, noise, mean=mean, candidates=candidates, exact=exact)
        trace = [state.observation(*pair) for pair in _pairs(initial)]
        weights = _coefficients(coefficients, horizon, len(trace), exact)
    except InputError as error:
        return SearchResult("inadmissible-model", (), None, (), str(error))

    gaps: list[Any] = []
    status: Status = "complete"
    started, reason = False, ""
    try:
        for observation in trace:
            _update(state, observation)
        started = True
        for weight in islice(weights, len(trace), None):
            site, gap = _select(state, weight, selector, exact)
            gaps.append(gap)
            trace.append(_ask(oracle, state, site))
            _update(state, trace[-1])
    except _Stop as stop:
        status, reason = stop.args
    try:
        law = state.law if started and status != "inadmissible-model" else None
    except InputError as error:
        status, law, reason = "inadmissible-model", None, str(error)
    return SearchResult(status, tuple(trace), law, tuple(gaps), reason)


def _pairs(initial: Iterable[tuple[int, Any]]) -> list[tuple[int, Any]]:
    try:
        return [(site, y) for site, y in initial]
    except (TypeError, ValueError):
        raise InputError("initial must be a list of pairs (site, y)") from None


def _coefficients(coefficients: Any, horizon: Any, initial: int, exact: bool) -> Iterable[Any]:
    if not hasattr(horizon, "__index__") or horizon < initial:
        raise InputError(
            f"horizon must be a whole number, at least the {initial} initial observations, "
            f"but is {horizon!r}"
        )
    if np.isscalar(coefficients):
        return repeat(inputs.nonnegative(coefficients, "coefficients", exact), horizon)
    values = inputs.vector(coefficients, "coefficients", exact, horizon)
    return [inputs.nonnegative(value, "coefficients", exact) for value in values]


def _update(state: SequentialPosterior, observation: Observation) -> None:
    try:
        state.add(observation, clip=False)
    except (SingularError, PrecisionError) as error:
        raise _Stop("posterior-solve-unavailable", str(error)) from None
    except InputError as error:
        raise _Stop("inadmissible-model", str(error)) from None


def _ask(oracle: Oracle, state: SequentialPosterior, site: int) -> Observation:
    y = oracle(site if state.candidates is None else state.candidates[site])
    if y is None:
        raise _Stop("observation-unavailable", f"the oracle has no value for site {site}")
    try:
        return state.observation(site, y)
    except InputError as error:
        raise _Stop("observation-unavailable", f"at site {site}, the oracle's {error}") from None


def _select(
    state: SequentialPosterior, weight: Any, selector: Selector | None, exact: bool
) -> tuple[int, Any]:
    acquisition = (_ExactAcquisition if exact else _Acquisition)(state, weight)
    if selector is None:
        return acquisition.first_best(), Fraction(0) if exact else 0.0
    try:
        law = state.law
    except InputError as error:
        raise _Stop("inadmissible-model", str(error)) from None
    answer = selector(acquisition.values(), law)
    try:
        site, gap = answer  # type: ignore[misc]
        site, gap = state.observation(site, 0).site, inputs.nonnegative(gap, "the gap", exact)
    except (TypeError, ValueError):
        reason = f"the selector returned {answer!r}, not a site and a gap of at least 0"
        raise _Stop("acquisition-inconclusive", reason) from None
    if not acquisition.is_within(site, gap):
        raise _Stop("acquisition-inconclusive", f"site {site} is more than {gap} below the best")
    return site, gap


class _Acquisition:
    """Values that differ by less than their estimated error are tied."""

    def __init__(self, state: SequentialPosterior, weight: float) -> None:
        self._state, self._law, self._weight = state, state.raw, weight

    def values(self) -> Array:
        try:
            with np.errstate(over="raise"):
                return floats(self._law.mean) + float(self._weight) * np.sqrt(floats(self._law.var))
        except (FloatingPointError, OverflowError):
            raise _Stop("acquisition-inconclusive", "the acquisition overflows float64") from None

    def _threshold(self, values: Array, best: int, error: float) -> float:
        mean, spread = self._law.mean.item(best), self._law.var.item(best) ** 0.5
        return values.item(best) - (error * (1 + self._weight) * spread + 4 * EPS * abs(mean))

    def first_best(self) -> int:
        values = self.values()
        best = int(values.argmax())
        # Most often a bound on the error shows that no earlier site is tied.
        if (values >= self._threshold(values, best, self._law.error)).argmax() == best:
            return best
        threshold = self._threshold(values, best, self._state.estimated_error())
        return int((values >= threshold).argmax())

    def is_within(self, site: int, gap: float) -> bool:
        values = self.values()
        threshold = self._threshold(values, int(values.argmax()), self._state.estimated_error())
        return values[site] + gap >= threshold


class _ExactAcquisition(_Acquisition):
    """Compares `mean + sqrt(bonus)` without taking a root."""

    def __init__(self, state: SequentialPosterior, weight: Any) -> None:
        super().__init__(state, weight)
        self._mean, self._bonus = fractions(state.raw.mean), weight**2 * fractions(state.raw.var)

    def first_best(self) -> int:
        best = 0
        for site in range(len(self._mean)):
            if self._exceeds(site, best, 0):
                best = site
        return best

    def is_within(self, site: int, gap: Any) -> bool:
        return not self._exceeds(self.first_best(), site, gap)

    def _exceeds(self, site: int, other: int, gap: Any) -> bool:
        lead, bonus = self._mean[site] - self._mean[other] - gap, self._bonus[site]
        squared = lead**2 + bonus - self._bonus[other]
        return _is_positive(lead, 1, bonus) and _is_positive(squared, 2 * lead, bonus)


def _is_positive(a: Fraction, b: Any, c: Fraction) -> bool:
    """Whether `a + b sqrt(c) > 0`."""
    return a * abs(a) + b * abs(b) * c > 0
