"""The search is bounded in steps, not seconds, so that it ends alike on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager

from schur.kernel.ring import Ring


class Exhausted(Exception):
    pass


class Budget:
    """A step is about one term rewritten, or a few multiplied."""

    def __init__(self, ring: Ring, limit: int) -> None:
        self.ring, self.limit, self._steps = ring, limit, 0

    @property
    def spent(self) -> int:
        return self._steps + self.ring.work // 4

    def charge(self, steps: int) -> None:
        """For work that must not be broken off."""
        self._steps += steps

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self.spent > self.limit:
            raise Exhausted

    @property
    def left(self) -> int:
        return self.limit - self.spent

    @contextmanager
    def at_most(self, steps: int) -> Iterator[None]:
        """Abandons the block once it has taken that many steps."""
        outer = self.limit
        self.limit = min(outer, self.spent + steps)
        try:
            yield
        except Exhausted:
            if self.spent > outer:
                raise
        finally:
            self.limit = outer
