"""Runs a tape on fresh noise, with the replicates sorted by the path that their choices take.

On one path a loop's covariances are constants, and its means and observations are affine in the
noise. So the arithmetic is done once for each path, on coefficients, and the replicates of a path
need only one matrix product. Whatever is not affine is computed replicate by replicate.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from schur.montecarlo.arrays import Array
from schur.montecarlo.tape import PILOT_DRAWS, Node, Step

CROWDED = 32
"""With fewer replicates than this to a path, coefficients cost more than they save."""
BATCH_ENTRIES = 2**20
"""The most in one array, unless even the smallest batch needs more."""
BATCH_RANGE = (2**13, 2**16)


@dataclass(frozen=True, eq=False)
class Choice:
    """In each replicate, the option that `index` gives. Twins follow the pilot."""

    options: Array
    index: Callable[..., np.ndarray]

    def __call__(self, *values: Array) -> Array:
        return self.options.take(self.taken(*values), axis=2)

    def taken(self, *values: Array) -> np.ndarray:
        return self.index(*(value[:, :, :1] for value in values))


@dataclass(frozen=True)
class Runs:
    """A table of entries by replicates, in which column `j` stands for `lengths[j]` in a row."""

    columns: Array
    lengths: np.ndarray

    def totals(self, table: np.ndarray) -> np.ndarray:
        """The sums of another table over each run."""
        return np.add.reduceat(table, self.lengths.cumsum() - self.lengths, axis=-1)

    def compress(self, mask: np.ndarray) -> "Runs":
        lengths = self.totals(mask.astype(int))
        return Runs(self.columns[:, lengths > 0], lengths[lengths > 0])


def batch_size(steps: Sequence[Step]) -> int:
    """Large, to share each path's work among many replicates, so far as memory allows."""
    nodes = [step.node for step in steps]
    choices = [node.value.reshape(-1, PILOT_DRAWS) for node in nodes if node.kind == "choice"]
    if not choices:
        return BATCH_RANGE[0]
    # A new replicate opens a new path about as often as one in the pilot is alone on its path.
    paths_each = [*Counter(map(bytes, np.vstack(choices).T)).values()].count(1) / PILOT_DRAWS
    sizes = [math.prod(n.shape) * (1 if n.degree_on_path else paths_each) for n in nodes]
    widest = max(_noise_size(steps), *sizes)
    return int(np.clip(BATCH_ENTRIES / widest, *BATCH_RANGE))


def _noise_size(steps: Iterable[Step]) -> int:
    return sum(step.node.shape[0] for step in steps if step.node.kind == "source")


class Batch:
    """The values of a tape's steps on `count` replicates."""

    def __init__(self, steps: Sequence[Step], rng: np.random.Generator, count: int) -> None:
        self.count = count
        self._lengths = np.array([count])
        """Of each path's run of replicates."""
        self._paths: np.ndarray | None = None
        """Each replicate's path, once the paths are too many to be worth sorting."""
        self._by_path: dict[Node, Array] = {}
        """With the axes (rows, columns, coefficients, paths). The constant term comes first."""
        self._by_replicate: dict[Node, Array] = {}
        self._basis = np.empty((1 + _noise_size(steps), count))
        """What the coefficients multiply: 1, then the noise so far."""
        self._basis[0] = 1
        self._drawn = 1
        for node, spent in steps:
            self._run(node, rng)
            for given in spent:  # Its memory is reused while still in the cache.
                self._by_path.pop(given, None)
                self._by_replicate.pop(given, None)
        if self._paths is not None:  # The tallies need runs.
            order, self._lengths, _ = _group(self._paths, self._paths.max())
            self._drawn, self._paths = 1, None
            self._reorder(order)

    def tables(self, nodes: Collection[Node]) -> list[Array]:
        """Each node's entries by replicates."""
        flat = (value.reshape(-1, value.shape[3]) for value in self._values(nodes))
        return [np.broadcast_to(table, (len(table), self.count)) for table in flat]

    def runs(self, node: Node) -> Runs:
        if node.degree_on_path:
            return Runs(self.tables([node])[0], np.ones(self.count, dtype=int))
        table = self._table(node)
        return Runs(table.reshape(-1, table.shape[3]), self._lengths_for([table]))

    def _lengths_for(self, tables: Iterable[Array]) -> np.ndarray:
        """A table with one column serves every path."""
        return self._lengths if any(t.shape[3] > 1 for t in tables) else np.array([self.count])

    def _table(self, node: Node) -> Array:
        return node.value if node.constant else self._by_path[node]

    def _run(self, node: Node, rng: np.random.Generator) -> None:
        if node.operation is None:
            self._draw(node, rng)
        elif isinstance(node.operation, Choice):
            self._choose(node, node.operation)
        elif node.degree_on_path > (1 if self._paths is None else 0):
            self._by_replicate[node] = node.operation(*self._values(node.inputs))
        else:
            tables = map(self._table, node.inputs)
            if node.degree_on_path and node.kind == "linear":
                tables = map(self._with_slopes, tables)
            self._by_path[node] = node.operation(*tables)

    def _draw(self, source: Node, rng: np.random.Generator) -> None:
        size, start = source.shape[0], self._drawn
        self._drawn += size
        noise = self._basis[start : self._drawn]
        source.tape.sources[source].fill(rng, noise)
        if self._paths is None:
            self._by_path[source] = np.eye(size, len(self._basis), start)[:, None, :, None]
        else:
            self._by_replicate[source] = noise[:, None, None]

    def _with_slopes(self, table: Array) -> Array:
        if table.shape[2] > 1:
            return table
        affine = np.zeros((*table.shape[:2], len(self._basis), table.shape[3]))
        affine[:, :, :1] = table
        return affine

    def _values(self, nodes: Collection[Node]) -> list[Array]:
        known = self._by_replicate
        missing = [node for node in dict.fromkeys(nodes) if node not in known]
        if affine := [node for node in missing if node.degree_on_path]:
            known.update(zip(affine, self._evaluate(affine), strict=True))
        known.update((node, self._spread(node)) for node in missing if not node.degree_on_path)
        return [known[node] for node in nodes]

    def _spread(self, node: Node) -> Array:
        table = self._table(node)
        if table.shape[3] == 1:
            return table
        if self._paths is None:
            return table.repeat(self._lengths, axis=3)
        return table.take(self._paths, axis=3)

    def _evaluate(self, nodes: Sequence[Node]) -> list[Array]:
        """Affine values, all in one product for each path."""
        tables = [self._by_path[node][:, :, : self._drawn] for node in nodes]
        lengths = self._lengths_for(tables)
        rows = [*map(slice, *_bounds([math.prod(node.shape) for node in nodes]))]
        maps = np.empty((len(lengths), rows[-1].stop, self._drawn))
        for own, table in zip(rows, tables, strict=True):
            maps[:, own] = table.reshape(-1, *table.shape[2:]).transpose(2, 0, 1)
        basis, values = self._basis[: self._drawn], np.empty((rows[-1].stop, self.count))
        for matrix, start, stop in zip(maps, *_bounds(lengths), strict=True):
            np.matmul(matrix, basis[:, start:stop], values[:, start:stop])
        return [values[own].reshape(*n.shape, 1, -1) for own, n in zip(rows, nodes, strict=True)]

    def _choose(self, node: Node, choice: Choice) -> None:
        """Splits each path by the options that its replicates take."""
        width = choice.options.shape[2]
        taken = choice.taken(*self._values(node.inputs))[0]
        parents, options = np.divmod(self._branch(taken, width), width)
        for each, table in self._by_path.items():
            if table.shape[3] > 1:
                self._by_path[each] = table.take(parents, axis=3)
        self._by_path[node] = choice.options.take(options[None], axis=2)

    def _branch(self, taken: np.ndarray, width: int) -> np.ndarray:
        """Moves each replicate to its new path, and gives the branches that were taken."""
        if self._paths is None:
            most = len(self._lengths) * width
            firsts = np.arange(0, most, width, dtype=np.int32)
            order, lengths, branches = _group(firsts.repeat(self._lengths) + taken, most)
            if len(lengths) <= max(1, self.count // max(CROWDED, len(self._basis))):
                self._reorder(order)
                self._lengths = lengths
                return branches
            # From here on, affine values too are computed replicate by replicate.
            self._values([each for each in self._by_path if each.degree_on_path])
            self._by_path = {n: t for n, t in self._by_path.items() if not n.degree_on_path}
            self._paths = np.arange(len(self._lengths)).repeat(self._lengths)
        branches = self._paths * width + taken
        is_taken = np.bincount(branches) > 0
        self._paths = (is_taken.cumsum() - 1).take(branches)
        return np.flatnonzero(is_taken)

    def _reorder(self, order: np.ndarray) -> None:
        for row in self._basis[1 : self._drawn]:
            row[:] = row.take(order)
        self._by_replicate = {
            node: value.take(order, axis=3) if value.shape[3] > 1 else value
            for node, value in self._by_replicate.items()
            if node not in self._by_path  # Cheaper to work out again.
        }


def _group(labels: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The stable order that sorts the labels, then the length and the label of each run."""
    # A key is a label followed by a place: `sort` is much faster than `argsort`.
    bits = (len(labels) - 1).bit_length()
    keys = labels.astype(np.min_scalar_type(int(most) + 1 << bits))
    keys <<= bits
    keys |= np.arange(len(keys), dtype=keys.dtype)
    keys.sort()
    order = np.bitwise_and(keys, 2**bits - 1, dtype=np.intp, casting="unsafe")
    keys >>= bits
    stops = np.append(np.flatnonzero(keys[1:] != keys[:-1]) + 1, len(keys))
    return order, np.diff(stops, prepend=0), keys[stops - 1].astype(np.intp)


def _bounds(lengths: ArrayLike) -> tuple[list[int], list[int]]:
    stops = np.cumsum(lengths).tolist()
    return [0, *stops[:-1]], stops
