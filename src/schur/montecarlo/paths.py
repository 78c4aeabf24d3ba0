"""A batch's values, with those that depend only on the choices kept once for each path.

A loop's covariance is such a value, and most of its arithmetic. Few paths serve many replicates.
"""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from schur.montecarlo.arrays import Array


@dataclass(frozen=True, eq=False)
class Choice:
    """In each replicate, the option that `index` gives. Twins follow the pilot."""

    options: Array
    index: Callable[..., np.ndarray]

    def __call__(self, *values: Array) -> Array:
        return self.options.take(self.taken(*values), axis=2)

    def taken(self, *values: Array) -> np.ndarray:
        return self.index(*(value[:, :, :1] for value in values))


class Batch(dict[Any, Array]):
    """Values by replicate. One that is known `by_path` is spread out when it is asked for."""

    def __init__(self, constants: Mapping[Any, Array], noise: Mapping[Any, Array]) -> None:
        super().__init__({**constants, **noise})
        self.by_path = dict(constants)
        self._paths = np.zeros(1, dtype=np.intp)

    def __missing__(self, key: Hashable) -> Array:
        # Clipping lets a table with one entry serve every path.
        self[key] = self.by_path[key].take(self._paths, axis=3, mode="clip")
        return self[key]

    def choose(self, key: Hashable, choice: Choice, seen: list[Array]) -> None:
        """Splits each path by the options that its replicates take."""
        width = choice.options.shape[2]
        branches = self._paths * width + choice.taken(*seen)[0]
        is_taken = np.bincount(branches) > 0
        parents, options = np.divmod(np.flatnonzero(is_taken), width)
        self._paths = (is_taken.cumsum() - 1).take(branches)
        for earlier, table in self.by_path.items():
            if table.shape[3] > 1:
                self.by_path[earlier] = table.take(parents, axis=3)
        self.by_path[key] = choice.options.take(options[None], axis=2)

    def forget(self, key: Hashable) -> None:
        self.pop(key, None)
        self.by_path.pop(key, None)
