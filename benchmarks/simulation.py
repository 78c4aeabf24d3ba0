"""The simulation's cost beside its random numbers', its memory, and the quick suite's time."""

import os
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from schur.language import load
from schur.montecarlo import Simulation
from schur.validation import QUICK, validate

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
import core_models  # noqa: E402

DRAWS = 10**6
CORE_THEOREMS = (
    "cor-gp-regression-posterior-predictive-law",
    "thm-gaussian-conditional-law-of-random-effects",
    "thm-adaptive-finite-candidate-gp-search-posterior-correct",
)
MODELS = {
    "GP, 4 by 4 sites": (core_models.gp(), 12),
    "GP, 20 by 10 sites": (core_models.gp(20, 10), 50),
    "mixed model, n = 6, q = 3": (core_models.mixed(), 9),
    "mixed model, n = 40, q = 8": (core_models.mixed(40, 8), 48),
    "UCB loop, 4 sites, 3 rounds": (core_models.sequential(), 7),
}
"""Each with the normal numbers that one draw of it takes."""


def least_time(function):
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def compare(name, model, numbers):
    trial = core_models.trial(model.true, model.setup, DRAWS)
    rng, buffer = trial.generator(1), np.empty(DRAWS // 100)

    def draw():
        for _ in range(100 * numbers):
            rng.standard_normal(out=buffer)

    def simulate():
        simulation = Simulation(trial)
        assert simulation.judge(simulation.tally(0)[-1], 1e-6)[0].draws == DRAWS

    bare, whole = least_time(draw), least_time(simulate)
    print(f"{name:<30}{bare:>10.3f}{whole:>14.3f}{whole / bare:>8.1f}")


def peak_megabytes(draws):
    suite = replace(QUICK.suite, cases=1)
    settings = replace(QUICK, suite=suite, draws=draws, routes=("simulation",))
    program = load(ROOT / "tests" / "corpus" / "true" / "mixed-core-cov.schur")
    (result,) = validate({"": program}, settings, workers=1)
    assert result.claims[0].outcomes[0].draws == draws
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for draws in (10**6, 10**8):
            peak = fresh.submit(peak_megabytes, draws).result()
            print(f"peak memory at {draws:.0e} draws: {peak:.1f} MB")

    print(f"\n{'1e6 draws, CPU seconds':<30}{'numbers':>10}{'simulation':>14}{'ratio':>8}")
    with threadpool_limits(1):
        for name, (model, numbers) in MODELS.items():
            compare(name, model, numbers)

    print()
    library = {path.stem: load(path) for path in sorted((ROOT / "theorems").glob("*.schur"))}
    core = {name: library[name] for name in CORE_THEOREMS}
    for title, programs, settings in (
        ("the three core theorems", core, QUICK),
        (f"all {len(library)}, with hypothesis tables", library, replace(QUICK, hypotheses=True)),
    ):
        start, used = time.perf_counter(), sum(os.times()[:4])
        assert all(result.status == "passed" for result in validate(programs, settings))
        wall, used = time.perf_counter() - start, sum(os.times()[:4]) - used
        print(f"quick suite on {title}: {wall:.1f} s, {used:.1f} CPU seconds")


if __name__ == "__main__":
    main()
