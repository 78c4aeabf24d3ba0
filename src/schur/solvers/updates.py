"""Rank-one updates of a law in float64, with an estimate of their error.

The estimate follows the probes through the updates, which takes several passes over all the sites.
So it is put off for as long as a bound on it, which takes one pass, is within the tolerance.
"""

from collections.abc import Callable
from math import inf, sqrt

import numpy as np
from scipy.linalg.blas import daxpy, ddot, dgemm, dgemv, dger

from schur.solvers import blocks
from schur.solvers.conditioning import (
    PROBES,
    TINY,
    TOLERANCE,
    UNDERFLOW,
    Solution,
    probes,
    rounding,
    squares,
)
from schur.solvers.law import Array, Index
from schur.solvers.precise import EPS

MIN_RUN = 512
"""A run of updates ends after this many, or twice the candidates, so that memory is bounded."""
RESERVED = 2**20
"""Entries set aside for the steps. They cost nothing until they are used, and growing copies."""
_ONES = np.ones(PROBES)


class Run:
    """Rank-one updates since an anchor: off the diagonal, `cov = D anchor D - steps' steps`.

    Observing a site multiplies its row and column by the noise's share of the innovation's
    variance. `D` holds those products, so the largest cancellation is never computed.
    """

    def __init__(self, anchor: Solution, row: Callable[[int], Array] | None = None) -> None:
        size = len(anchor.var)
        self._anchor = self._latest = anchor
        self._anchor_row = row or (lambda site: anchor.columns([site])[:, 0])
        self._steps = np.empty((min(MIN_RUN, 16 + RESERVED // size), size))
        self._overwritten: list[tuple[int, Array]] = []
        """For each update, its site and what the earlier steps held there."""
        self._last_visit: dict[int, tuple[int, float]] = {}
        """For a site, its last update, and the multiple of that step that its column then was."""
        self._nonnegative = anchor.var.min() >= 0
        self._damping = np.ones(size)
        self._reference = abs(anchor.var)
        self._inverse_anchor = 1 / np.maximum(self._reference, UNDERFLOW)
        self._errors = np.asfortranarray(probes(size) * np.sqrt(self._reference)[:, None])
        """Less `steps' pulls` from `_settled` on: the error, were the anchor off by probes."""
        self._pulls, self._settled = np.empty((len(self._steps), PROBES)), 0
        self._longest_probe, self._squared_pulls = sqrt(squares(probes(size)).max()), 0.0
        self._data_weight = np.zeros(PROBES)
        self._largest_mean = 0.0

    def update(self, site: int, y: float, noise: float) -> Solution | None:
        """The law after the observation; or None, with nothing changed, if it is not trusted."""
        count, old = len(self._overwritten), self._latest
        old_mean, old_var, size = old.mean.item(site), old.var.item(site), len(old.var)
        spread = old_var + noise
        # The estimate of the error does not see digits lost to underflow.
        if not (old_var >= 0 and spread * EPS > TINY) or count >= max(MIN_RUN, 2 * size):
            return None
        share, innovation, scale = noise / spread, y - old_mean, sqrt(spread)
        held = self._steps[:count, site].copy()
        step = self._column(site, held)
        mean = daxpy(step, old.mean.copy(), size, innovation / spread)
        step /= scale
        var = old.var - step * step
        var[site] = old_var * share
        if share < 0.5:
            mean[site] = y - share * innovation
        else:
            mean[site] = old_mean + old_var / spread * innovation

        pending = slice(self._settled, count)
        pull = blocks.less_combination(self._errors[site], held[pending], self._pulls[pending])
        pull = pull / scale
        squared_pulls = self._squared_pulls + ddot(pull, pull)
        data_weight = daxpy(pull, self._data_weight.copy(), PROBES, innovation / scale)
        relative_mean = abs(old_mean) / sqrt(self._reference.item(site) + TINY)
        largest_mean = max(self._largest_mean, relative_mean)
        growth = self._growth_bound(var, squared_pulls)
        error = self._error(growth, data_weight, largest_mean, count)
        if error <= TOLERANCE:
            self._errors[site] *= share
        else:
            errors, reference = dger(-1.0, step, pull, a=self._settle()), self._reference.copy()
            errors[site] *= share
            reference[site] = var[site]
            error = self._error(_growth(errors, reference, var), data_weight, largest_mean, count)
            if not error <= TOLERANCE or (self._nonnegative and var[var.argmin()] < 0):
                return None
            self._errors, self._settled = errors, count + 1

        self._last_visit[site] = count, share * scale
        self._overwritten.append((site, held))
        self._steps[:count, site] = held * share
        self._steps = blocks.appended(self._steps, count, step[None])
        self._pulls = blocks.appended(self._pulls, count, pull[None])
        self._damping[site] *= share
        self._reference[site], self._squared_pulls = var[site], squared_pulls
        self._data_weight, self._largest_mean = data_weight, largest_mean
        self._latest = Solution(mean, var, old.columns, old.method, error)
        return self._latest

    def estimated_error(self) -> float:
        """Of the latest law, whose own `error` may be only the bound on this."""
        if self._latest is self._anchor:
            return self._anchor.error
        with np.errstate(all="ignore"):
            growth = _growth(self._settle(), self._reference, self._latest.var)
        count = len(self._overwritten) - 1
        return self._error(growth, self._data_weight, self._largest_mean, count)

    def _error(self, growth: float, data_weight: Array, largest_mean: float, count: int) -> float:
        slack = self._anchor.error + rounding(count)
        mean_slack = slack * sqrt(1 + ddot(data_weight, data_weight))
        mean_slack += EPS * sqrt(count + 1) * largest_mean
        return slack * growth + mean_slack * sqrt(growth)

    def _growth_bound(self, var: Array, squared_pulls: float) -> float:
        """By Cauchy-Schwarz: a site's squared steps add up to less than its anchor variance."""
        kept = var * self._inverse_anchor
        least, reach = kept.item(kept.argmin()), self._longest_probe + sqrt(squared_pulls)
        return (1 + reach * reach) / least if least > 0 else inf

    def _settle(self) -> Array:
        """The errors, with all the updates so far in them."""
        if self._settled < (count := len(self._overwritten)):
            steps, pulls = self._steps[self._settled : count], self._pulls[self._settled : count]
            self._errors = dgemm(-1.0, steps.T, pulls, 1.0, self._errors)
            self._settled = count
        return self._errors

    def _column(self, site: int, held: Array) -> Array:
        """The site's covariance with the others. A revisit takes only the steps since the last."""
        if site in self._last_visit:
            last, multiple = self._last_visit[site]
            first, start = last + 1, multiple * self._steps[last]
        else:  # The site's own damping is still 1.
            first, start = 0, self._anchor_row(site) * self._damping
        column = blocks.less_combination(start, held[first:], self._steps[first : len(held)])
        column[site] = 0.0
        return column

    def snapshot(self) -> Callable[[Index], Array]:
        """The columns of the present covariance, apart from their diagonal entries."""
        count, damping = len(self._overwritten), self._damping.copy()

        def columns(index: Index) -> Array:
            steps = self._steps[:count].copy()
            for site, earlier in reversed(self._overwritten[count:]):
                steps[:, site] = earlier[:count]
            anchored = np.outer(damping, damping[index]) * self._anchor.columns(index)
            return anchored - steps.T @ steps[:, index]

        return columns


def _growth(errors: Array, reference: Array, var: Array) -> float:
    """The largest factor by which a variance magnifies a relative error in the anchor."""
    growths = dgemv(1.0, errors * errors, _ONES, 1.0, reference) / (abs(var) + TINY)
    return growths.item(growths.argmax())
