"""The dependency graph: what each result rests on, and what rests on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

_BITS_A_PASS = 4096


class Graph:
    """`deps` gives each result's direct dependencies, and has a key for every one of those."""

    def __init__(self, deps: Mapping[str, Sequence[str]]) -> None:
        self.deps = deps
        self.users: dict[str, list[str]] = {name: [] for name in deps}
        for dependency, user in self.edges():
            self.users[dependency].append(user)

    def edges(self) -> Iterator[tuple[str, str]]:
        return ((dependency, user) for user, deps in self.deps.items() for dependency in deps)

    def beneath(self, name: str, depth: int | None = None) -> list[list[str]]:
        """Level k holds the dependencies whose shortest distance is k + 1."""
        return _levels(self.deps, name, depth)

    def above(self, name: str, depth: int | None = None) -> list[list[str]]:
        """What a change to a result would affect, by shortest distance."""
        return _levels(self.users, name, depth)

    def rests_on(self, name: str, others: Iterable[str]) -> bool:
        return set().union(*self.beneath(name)).issuperset(others)

    @cached_property
    def components(self) -> list[list[str]]:
        """The strongly connected components, each after those it depends on (Kosaraju)."""
        finished = _finishing_order(self.users, self.users, set())
        seen: set[str] = set()
        found = (_finishing_order(self.deps, [name], seen) for name in reversed(finished))
        return [component for component in found if component]

    def cycles(self) -> list[list[str]]:
        """One cycle in each knot of the graph: every result in it depends on the next."""
        knots = (set(c) for c in self.components if len(c) > 1 or c[0] in self.deps[c[0]])
        return [self._cycle_within(knot) for knot in knots]

    def _cycle_within(self, knot: set[str]) -> list[str]:
        name = min(knot)
        place: dict[str, int] = {}
        while name not in place:
            place[name] = len(place)
            name = min(knot.intersection(self.deps[name]))
        return [*list(place)[place[name] :], name]

    def solid(self, sound: Iterable[str]) -> set[str]:
        """Those of the `sound` results that have only such results beneath them, and no cycle."""
        candidates = set(sound)
        found: set[str] = set()
        for name, *_ in self.components:
            if name in candidates and found.issuperset(self.deps[name]):
                found.add(name)
        return found

    @cached_property
    def held_up(self) -> dict[str, int]:
        """How many other results rest on each one, directly or not.

        Sets of results are bit masks, taken a slice at a time so that memory stays linear.
        """
        order = [name for component in self.components for name in component]
        counts = dict.fromkeys(order, -1)
        for start in range(0, len(order), _BITS_A_PASS):
            masks = {name: 1 << i for i, name in enumerate(order[start : start + _BITS_A_PASS])}
            for component in reversed(self.components):
                mask = 0
                for name in component:
                    mask |= masks.get(name, 0)
                if not mask:
                    continue
                size = mask.bit_count()
                for name in component:
                    counts[name] += size
                    for dependency in self.deps[name]:
                        masks[dependency] = masks.get(dependency, 0) | mask
        return counts


def _levels(links: Mapping[str, Sequence[str]], start: str, depth: int | None) -> list[list[str]]:
    seen, level = {start}, [start]
    levels: list[list[str]] = []
    while len(levels) != depth:
        level = sorted(set().union(*(links[name] for name in level)) - seen)
        if not level:
            break
        seen.update(level)
        levels.append(level)
    return levels


def _finishing_order(
    links: Mapping[str, Sequence[str]], starts: Iterable[str], seen: set[str]
) -> list[str]:
    """A depth-first search without recursion, since a chain of lemmas may be thousands long."""
    order = []
    path = [("", iter(starts))]
    while path:
        for name in path[-1][1]:
            if name not in seen:
                seen.add(name)
                path.append((name, iter(links[name])))
                break
        else:
            order.append(path.pop()[0])
    return order[:-1]
