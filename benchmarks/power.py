"""How often one trial of 1e6 draws catches each small fault: `python benchmarks/power.py [RUNS]`.

The level is that of one claim among 100 in a run whose false-alarm rate is 1e-6.
"""

import sys
from pathlib import Path

from threadpoolctl import threadpool_limits

from schur.workers import no_progress, spread

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from core_models import CORE, rejects  # noqa: E402

DRAWS = 10**6
LEVEL = 1e-8


def main(runs=40):
    print(f"{'model':<14}{'fault (1% where it has a size)':<34}rejected")
    for name, model in CORE.items():
        for fault, (text, setup) in model.spoilt().items():
            jobs = [(text, setup, DRAWS, seed, LEVEL) for seed in range(runs)]
            caught = sum(spread(rejects, jobs, fault, no_progress))
            print(f"{name:<14}{fault:<34}{caught} of {runs}", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main(*map(int, sys.argv[1:]))
