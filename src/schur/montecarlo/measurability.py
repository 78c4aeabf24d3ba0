"""Whether a value is a function of what is given, as a conditional mean or covariance must be.

Without this, `x | y ~ Normal(x, 0)` would pass every test of its residual.
"""

from itertools import combinations, islice

import numpy as np

from schur.montecarlo.algebra import column, pilot_regression, stack, standardise
from schur.montecarlo.model import Model
from schur.montecarlo.noise import GAUSSIAN
from schur.montecarlo.tape import CLEARLY, Node, Untestable, computed_from
from schur.tree import Given

MIRRORS = 64
WITNESSES = 16


def is_determined(model: Model, value: Node, given: Given) -> bool:
    if computed_from(value, model.known(given)):
        return True
    known, value = model.known_column(given), column(value)
    if (value - pilot_regression(value, known and standardise(known, complete=True))).vanishes():
        return True
    if known is None or model.is_linear_gaussian(value, known) or _has_mirror(model, value, known):
        return False
    raise Untestable("simulation cannot tell whether a value is a function of what is given")


def _has_mirror(model: Model, value: Node, known: Node) -> bool:
    """Whether negating some Gaussian noise, which keeps its law, can change the value alone."""
    sources = model.tape.sources
    symmetric = [source for source, family in sources.items() if family == GAUSSIAN]
    subsets = (c for size in range(len(symmetric)) for c in combinations(symmetric, size + 1))
    kept = stack([known, model.kept])
    run = model.tape.replay([value, kept])
    for negated in islice(subsets, MIRRORS):
        mirrored = run({node: -node.value if node in negated else node.value for node in sources})
        same = np.all(np.abs(mirrored[kept] - kept.value) <= kept.floor / CLEARLY, axis=0)
        changed = np.any(np.abs(mirrored[value] - value.value) > value.floor * CLEARLY, axis=0)
        if np.count_nonzero(same * changed * model.kept.value) >= WITNESSES:
            return True
    return False
