"""The data behind a file's two plots, from its simulation."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from schur import tree
from schur.montecarlo import Evidence
from schur.validation.results import Calibration, Convergence
from schur.validation.simulation_route import Run

POINTS = 60
BAND = 3.29
"""However standard normal scores are correlated, their root mean square exceeds this at most once
in 1,000 times: one score alone is the worst case."""


def calibration(runs: Sequence[Run]) -> Calibration | None:
    pooled = [
        finding.scores
        for run in runs
        for finding in run.stages[-1]
        if isinstance(finding, Evidence) and not finding.one_sided
    ]
    scores = np.concatenate([np.zeros(0), *pooled])
    if not scores.size:
        return None
    count = min(POINTS, scores.size)
    chances = (np.arange(count) + 0.5) / count
    observed = np.quantile(scores, chances, method="hazen")
    return Calibration(_rounded(special.ndtri(chances)), _rounded(observed), scores.size)


def convergence(runs: Sequence[Run], claims: Sequence[tree.Claim]) -> Convergence | None:
    """Of the file's last claim that has scores at several stages."""
    curves = {}
    for run in runs:
        for place, findings in zip(run.plan.places, zip(*run.stages, strict=True), strict=True):
            stages = [f for f in findings if isinstance(f, Evidence) and f.scores.size]
            if len(stages) > 1:
                curves[place] = stages
    if not curves:
        return None
    stages = curves[max(curves)]
    draws = tuple(stage.draws for stage in stages)
    expected = 1 / np.sqrt(draws)
    errors = expected * [np.sqrt(np.mean(stage.scores**2)) for stage in stages]
    line = claims[max(curves)].line
    return Convergence(line, draws, *map(_rounded, (errors, expected, BAND * expected)))


def _rounded(values: np.ndarray) -> tuple[float, ...]:
    return tuple(float(f"{value:.4g}") for value in values)
