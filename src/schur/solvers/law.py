"""What a solver returns, and the three ways in which it refuses."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from schur.errors import SchurError

Array = NDArray[Any]
Index = Any
"""A slice or an array of positions."""
Matrix = Any
"""A dense array or a SciPy sparse one."""
PICKLED_UP_TO = 2000
"""Above this size, a covariance is not computed just to be pickled."""


class InputError(SchurError, ValueError):
    """An argument is not finite, has the wrong shape, or is not a covariance."""


class SingularError(SchurError, ValueError):
    """The covariance of the observations is not positive definite."""


class PrecisionError(SchurError, ValueError):
    """The precision that this problem needs is too costly at its size."""


@dataclass(frozen=True, eq=False)
class Posterior:
    """A Gaussian law. Its arrays hold floats, or `Fraction`s after `exact=True`."""

    mean: Array
    var: Array
    method: str
    """The arithmetic that it took: float64, double-double, multiprecision or rational."""
    _covariance: Callable[[], Array] = field(repr=False)

    @cached_property
    def cov(self) -> Array:
        """The full covariance, computed on first use."""
        return self._covariance()

    def __getstate__(self) -> dict[str, Any]:
        """The solver's workings cannot be pickled, so the covariance goes in their place."""
        if len(self.mean) <= PICKLED_UP_TO:
            with suppress(SchurError):
                _ = self.cov
        return {**vars(self), "_covariance": _left_behind}

    def __copy__(self) -> "Posterior":
        return replace(self)

    def __deepcopy__(self, memo: Any) -> "Posterior":
        return replace(self, mean=self.mean.copy(), var=self.var.copy())


def _left_behind() -> Array:
    raise InputError("this law was pickled without its covariance: read cov before you pickle it")
