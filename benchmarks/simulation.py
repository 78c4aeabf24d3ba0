"""The simulation's cost beside its random numbers', its memory, and the quick suite's time.

`python benchmarks/simulation.py [memory] [models] [loops] [suite]`; all four by default.
"""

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
from schur.montecarlo import POLICIES, Simulation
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
LOOPS = ((4, 3), (10, 3), (20, 3), (4, 6), (10, 6))
"""Sites and rounds. A draw takes a normal number for each."""
MODELS = {
    "GP, 4 by 4 sites": (core_models.gp(), 12),
    "GP, 20 by 10 sites": (core_models.gp(20, 10), 50),
    "mixed model, n = 6, q = 3": (core_models.mixed(), 9),
    "mixed model, n = 40, q = 8": (core_models.mixed(40, 8), 48),
}
"""Each with the normal numbers that one draw of it takes."""


def least_time(function):
    times = []
    for _ in range(3):
        start = time.process_time()
        function()
        times.append(time.process_time() - start)
    return min(times)


def costs(text, setup, numbers):
    """The seconds that the random numbers alone take, and the whole simulation."""
    trial = core_models.trial(text, setup, DRAWS)
    rng, buffer = trial.generator(1), np.empty(DRAWS // 100)

    def draw():
        for _ in range(100 * numbers):
            rng.standard_normal(out=buffer)

    def simulate():
        simulation = Simulation(trial)
        assert simulation.judge(simulation.tally(0)[-1], 1e-6)[0].draws == DRAWS

    return least_time(draw), least_time(simulate)


@threadpool_limits.wrap(1)
def models():
    print(f"{'1e6 draws, CPU seconds':<30}{'numbers':>10}{'simulation':>14}{'ratio':>8}")
    for name, (model, numbers) in MODELS.items():
        bare, whole = costs(model.true, model.setup, numbers)
        print(f"{name:<30}{bare:>10.3f}{whole:>14.3f}{whole / bare:>8.1f}")


@threadpool_limits.wrap(1)
def loops():
    print(f"{'The ratio for a loop':<22}", *(f"{policy.name:>9}" for policy in POLICIES))
    for sites, rounds in LOOPS:
        model = core_models.sequential(sites, rounds)
        setups = [replace(model.setup, policy=policy) for policy in POLICIES]
        times = [costs(model.true, setup, sites + rounds) for setup in setups]
        ratios = (f"{whole / bare:>9.1f}" for bare, whole in times)
        print(f"{f'{sites} sites, {rounds} rounds':<22}", *ratios, flush=True)


def peak_megabytes(draws):
    one_case = replace(QUICK.suite, cases=1)
    settings = replace(QUICK, suite=one_case, draws=draws, routes=("simulation",))
    program = load(ROOT / "tests" / "corpus" / "true" / "mixed-core-cov.schur")
    (result,) = validate({"": program}, settings, workers=1)
    assert result.claims[0].outcomes[0].draws == draws
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory():
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh:
        for draws in (10**6, 10**8):
            peak = fresh.submit(peak_megabytes, draws).result()
            print(f"peak memory at {draws:.0e} draws: {peak:.1f} MB")


def suite():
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


PARTS = {part.__name__: part for part in (memory, models, loops, suite)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
        print()
