"""Rules for `choose` lines. Each is a function of what the line lets it see, and no more."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from schur.montecarlo import arrays
from schur.montecarlo.algebra import column, stack, standardise
from schur.montecarlo.arrays import Array
from schur.montecarlo.features import LARGE, NEAR_ZERO
from schur.montecarlo.paths import Choice
from schur.montecarlo.relations import having
from schur.montecarlo.tape import Node, Tape, Untestable, computed_from
from schur.tree import Property

EXPLORATION = 2.0


@dataclass(frozen=True)
class Round:
    """A round of a loop, as far as it has run."""

    states: tuple[Node, ...]
    """At its start."""
    observed: list[Node]
    covariances: list[Node]
    """Of its `random` lines."""


@dataclass(frozen=True)
class Scene:
    """What a policy knows at a `choose` line."""

    tape: Tape
    shape: tuple[int, int]
    properties: tuple[Property, ...]
    history: tuple[Node, ...]
    observed: tuple[Node, ...]
    looks_at: tuple[Node, ...]
    rounds: tuple[Round, ...]
    """Of this loop; the last is the current one."""

    @property
    def menu(self) -> Array:
        return _menu(self.shape, self.properties)

    @property
    def is_site(self) -> bool:
        return self.shape[0] > 1 and self.shape[1] == 1

    def signal(self) -> Node | None:
        """What there is to react to, standardised. A choice that may look always does."""
        seen = self.looks_at or self.observed
        return standardise(stack([column(node) for node in seen])) if seen else None

    def belief(self, when: int) -> tuple[Node, Node] | None:
        """Known states of a round that have the shapes of the sites' mean and covariance."""
        states = self.rounds[when].states if self.rounds and self.is_site else ()
        known = {s.shape: s for s in reversed(states) if computed_from(s, self.history)}
        mean, covariance = known.get(self.shape), known.get((self.shape[0], self.shape[0]))
        return (mean, covariance) if mean and covariance else None


@dataclass(frozen=True)
class Policy:
    name: str
    choose: Callable[[Scene], Node]


def pick(options: Array, index: Callable[..., np.ndarray], *seen: Node) -> Node:
    return seen[0].tape.apply(Choice(options, index), *seen)


def sites(scene: Scene) -> Array:
    return np.eye(scene.shape[0])[:, None]


def constant(scene: Scene) -> Node:
    return scene.tape.constant(scene.menu[:, :, 0])


def _fixed(scene: Scene) -> Node:
    """Some option with a positive entry, as `assume` lines tend to want."""
    options = sites(scene) if scene.is_site and scene.tape.rng.random() < 0.5 else scene.menu
    usable = options[:, :, options.max(axis=(0, 1)) > 0]
    return scene.tape.constant(scene.tape.rng.choice(usable, axis=2))


def _react(scene: Scene, index: Callable[[Array], np.ndarray]) -> Node:
    signal = scene.signal()
    if signal is None:
        return _fixed(scene)
    options = scene.menu
    return pick(options, lambda values: index(values[:, 0]) % options.shape[2], signal)


def _sign(scene: Scene) -> Node:
    return _react(scene, lambda signal: signal[0] < NEAR_ZERO)


def _threshold(scene: Scene) -> Node:
    return _react(scene, lambda signal: -1 * (np.abs(signal[-1]) > LARGE))


def _random(scene: Scene) -> Node:
    """A hash of the signal: dice that are not in the history would be another experiment."""
    multiplier = scene.tape.rng.uniform(500, 1000)
    return _react(scene, lambda signal: np.floor(multiplier * signal.sum(axis=0)).astype(int))


def _best_site(scene: Scene, exploration: float) -> Node:
    if not scene.is_site:
        return _sign(scene) if scene.looks_at else constant(scene)
    if belief := not scene.looks_at and scene.belief(-1):
        mean, covariance = belief
        return pick(sites(scene), _upper_bound, mean, covariance.map(partial(_bonus, exploration)))
    signal = scene.signal()
    if signal is None:
        return _fixed(scene)
    weights = scene.tape.rng.standard_normal((scene.shape[0], signal.shape[0]))
    scores = next((node for node in scene.looks_at if node.shape == scene.shape), None)
    return pick(sites(scene), _first_largest, scores or scene.tape.constant(weights) @ signal)


def _bonus(exploration: float, covariance: Array) -> Array:
    return exploration * np.sqrt(np.abs(arrays.diagonal(covariance)))


def _upper_bound(mean: Array, bonus: Array) -> np.ndarray:
    return _first_largest(mean + bonus)


def _first_largest(scores: Array) -> np.ndarray:
    """Scores that differ only by rounding are tied. This is much faster than `argmax`."""
    best = scores[:, 0].max(axis=0)
    ranks = np.arange(len(scores), 0, -1, dtype=np.int16)[:, None, None]
    return len(scores) - (ranks * (scores[:, 0] >= best - 1e-6 * np.abs(best))).max(axis=0)


@cache
def _menu(shape: tuple[int, int], properties: tuple[Property, ...]) -> Array:
    """Values with these properties, along the last axis. The first two differ markedly."""
    tape = Tape(np.random.default_rng(0))
    unit = np.eye(*shape)
    generic = tape.rng.choice([-2.0, -1.0, 1.0, 2.0, 3.0], shape)
    candidates = [unit, -unit, 4 * unit, unit[::-1], np.ones(shape), generic, unit / 4]
    if shape[0] == shape[1]:
        candidates += [generic @ generic.T + unit, np.outer(unit[0], unit[0])]
    menu: list[Array] = []
    for candidate in [*candidates, 0 * unit]:
        conditions = [having(tape.constant(candidate), quality) for quality in properties]
        allowed = all(condition.holds(condition.matrix.value).all() for condition in conditions)
        if allowed and not any(np.array_equal(candidate, taken) for taken in menu):
            menu.append(candidate)
    if not menu:
        raise Untestable("no value on the policies' menu has the properties of a choice")
    return np.stack(menu, axis=2)


FIXED = Policy("fixed", _fixed)
POLICIES = (
    FIXED,
    Policy("UCB", partial(_best_site, exploration=EXPLORATION)),
    Policy("sign", _sign),
    Policy("random", _random),
    Policy("greedy", partial(_best_site, exploration=0.0)),
    Policy("threshold", _threshold),
)
