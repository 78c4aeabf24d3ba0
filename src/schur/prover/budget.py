"""The search is bounded in steps, not seconds, so that it ends alike on every machine."""

from collections.abc import Iterator
from contextlib import contextmanager


class Exhausted(Exception):
    pass


class Budget:
    """A step is about one term handled."""

    def __init__(self, limit: int) -> None:
        self.spent = 0
        self.limit = limit

    def spend(self, steps: int) -> None:
        self.spent += steps
        if self.spent > self.limit:
            raise Exhausted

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
