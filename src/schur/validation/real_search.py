"""A policy that asks `schur.solvers.search` itself for each site, one replicate at a time.

The search is shown the observations so far and nothing else, so it is a function of the history.
"""

import numpy as np

from schur import solvers, tree
from schur.montecarlo.algebra import stack
from schur.montecarlo.arrays import Array
from schur.montecarlo.policies import EXPLORATION, Policy, Scene, constant, pick, sites
from schur.montecarlo.tape import Node, Untestable
from schur.validation.scopes import Scope

SLOWER = 32
"""Its trials have this many times fewer draws."""


def has_search(scope: Scope) -> bool:
    """Whether a loop chooses one vector, and observes one number, in each round."""
    for loop in (line for line in scope.lines if isinstance(line, tree.Loop)):
        vectors = [s for s in loop.body if isinstance(s, tree.Choose) and s.shape != tree.SCALAR]
        observed = [s.value.shape for s in loop.body if isinstance(s, tree.Observe)]
        if len(vectors) == 1 and not vectors[0].looks_at and observed == [tree.SCALAR]:
            return True
    return False


def _choose(scene: Scene) -> Node:
    if not scene.is_site:
        return constant(scene)
    prior, earlier = scene.belief(0), scene.rounds[:-1]
    variances = [node for past in earlier[:1] for node in past.covariances if node.shape == (1, 1)]
    if not prior or not all(node.constant for node in (prior[1], *variances)):
        raise Untestable("the loop's states are not a prior that the search can start from")
    kernel = prior[1].value[:, :, 0, 0]
    noise = sum(node.value.item() for node in variances)
    seen = stack([prior[0], *(node for past in earlier for node in past.observed)])

    def next_sites(values: Array) -> np.ndarray:
        columns = values[:, 0, 0].T
        return np.array([[_next_site(kernel, noise, column) for column in columns]])

    return pick(sites(scene), next_sites, seen)


def _next_site(kernel: Array, noise: float, seen: Array) -> int:
    """Replays the search with an oracle that has no answer to its last question."""
    mean, answers = seen[: len(kernel)], list(seen[len(kernel) :])
    asked: list[int] = []

    def oracle(site: int) -> float | None:
        asked.append(site)
        return answers.pop(0) if answers else None

    horizon = len(answers) + 1
    result = solvers.search(
        kernel, oracle, horizon, noise=noise, mean=mean, coefficients=EXPLORATION
    )
    if len(asked) < horizon:
        raise Untestable(f"the search ended as {result.status}")
    return asked[-1]


REAL_SEARCH = Policy("real search", _choose)
