"""Rules for `choose` lines. Each is a function of what the line lets it see, and no more."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from operator import itemgetter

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
    mild: bool

    @property
    def menu(self) -> Array:
        return _menu(self.shape, self.properties, self.mild)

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
    return seen[0].tape.apply(Choice(options, index), *seen, kind="choice")


def sites(scene: Scene) -> Array:
    return np.eye(scene.shape[0])[:, None]


def constant(scene: Scene) -> Node:
    return scene.tape.constant(scene.menu[:, :, 0])


def _fixed(scene: Scene) -> Node:
    """Some option with a positive entry, as `assume` lines tend to want."""
    options = sites(scene) if scene.is_site and scene.tape.rng.random() < 0.5 else scene.menu
    usable = options[:, :, options.max(axis=(0, 1)) > 0]
    return scene.tape.constant(scene.tape.rng.choice(usable, axis=2))


def _react(
    scene: Scene, part: Callable[[Array], Array], index: Callable[[Array], np.ndarray]
) -> Node:
    """Takes the option at `index` of one linear `part` of the signal."""
    signal = scene.signal()
    if signal is None:
        return _fixed(scene)
    number = signal.map(lambda matrix: part(matrix)[None], "linear")
    return pick(scene.menu, lambda values: index(values[0, 0]), number)


def _sign(scene: Scene) -> Node:
    second = np.uint8(scene.menu.shape[2] > 1)
    return _react(scene, itemgetter(0), lambda first: second * (first < NEAR_ZERO))


def _threshold(scene: Scene) -> Node:
    final = np.uint8(scene.menu.shape[2] - 1)
    return _react(scene, itemgetter(-1), lambda last: final * (np.abs(last) > LARGE))


def _random(scene: Scene) -> Node:
    """A hash of the signal: dice that are not in the history would be another experiment."""
    multiplier, width = scene.tape.rng.uniform(500, 1000), scene.menu.shape[2]

    def index(total: Array) -> np.ndarray:
        cells = (multiplier * total).astype(np.int32)
        return cells - cells // width * width  # Much faster than `%`.

    return _react(scene, partial(np.sum, axis=0), index)


def _best_site(scene: Scene, exploration: float) -> Node:
    if not scene.is_site:
        return _sign(scene) if scene.looks_at else constant(scene)
    if belief := not scene.looks_at and scene.belief(-1):
        mean, covariance = belief
        return _best(scene, mean + covariance.map(partial(_bonus, exploration)))
    signal = scene.signal()
    if signal is None:
        return _fixed(scene)
    weights = scene.tape.rng.standard_normal((scene.shape[0], signal.shape[0]))
    scores = next((node for node in scene.looks_at if node.shape == scene.shape), None)
    return _best(scene, scores or scene.tape.constant(weights) @ signal)


def _bonus(exploration: float, covariance: Array) -> Array:
    return exploration * np.sqrt(np.abs(arrays.diagonal(covariance)))


def _best(scene: Scene, scores: Node) -> Node:
    return pick(sites(scene), partial(_first_largest, float(scores.floor.max())), scores)


def _first_largest(floor: float, scores: Array) -> np.ndarray:
    """Rounding, which may know `f`, never breaks a tie. This is much faster than `argmax`."""
    size = len(scores)
    ranks = np.arange(size, 0, -1, dtype=np.min_scalar_type(size))[:, None, None]
    tied = scores[:, 0] >= scores[:, 0].max(axis=0) - floor
    return size - (ranks * tied.view(np.uint8)).max(axis=0, initial=1)


@cache
def _menu(shape: tuple[int, int], properties: tuple[Property, ...], mild: bool) -> Array:
    """Values with these properties, along the last axis. The first two differ markedly."""
    tape = Tape(np.random.default_rng(0))
    unit = np.eye(*shape)
    generic = tape.rng.choice([-2.0, -1.0, 1.0, 2.0, 3.0], shape)
    candidates = [unit, -unit, 4 * unit, unit[::-1], np.ones(shape), generic, unit / 4]
    if shape[0] == shape[1]:
        candidates += [generic @ generic.T + unit, np.outer(unit[0], unit[0])]
    candidates.append(0 * unit)
    if mild:
        candidates = [
            c / 2 ** np.round(np.log2(np.linalg.norm(c, 2))) for c in candidates if c.max() > 0
        ]
    menu: list[Array] = []
    for candidate in candidates:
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
