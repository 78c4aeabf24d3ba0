"""The soundness campaign: random and mutated files, and forged certificates, against the kernel.

`python benchmarks/soundness_campaign.py [FILES] [SEED]` tries that many files of each kind,
and exits 1 if the kernel accepts anything that is false on an exact instance.
"""

import sys
from pathlib import Path
from random import Random

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))

from soundness.campaign import KINDS, Tally, trial

from schur.prover.knowledge import NORMAL, QUICK

EFFORT = 4_000
COLUMNS = ("files", "claims", "proved", "forgeries", "refused")
SHARE = {"loops": 4, "theorem mutants": 8}
"""These files are slow, and get that fraction of the count."""


def main(files: int = 400, seed: int = 0) -> int:
    print(f"{'kind':<16}", *(f"{column:>10}" for column in (*COLUMNS, "false")))
    holes = []
    for kind in KINDS:
        tally = Tally()
        for number in range(files // SHARE.get(kind, 1)):
            proving = QUICK if number % 10 else NORMAL
            trial(kind, Random(f"{seed} {kind} {number}"), EFFORT, tally, proving=proving)
        row = (*(tally.counts[column] for column in COLUMNS), len(tally.holes))
        print(f"{kind:<16}", *(f"{count:>10,}" for count in row), flush=True)
        holes += tally.holes
    for hole in holes:
        print(f"\n{hole}")
    return int(bool(holes))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
