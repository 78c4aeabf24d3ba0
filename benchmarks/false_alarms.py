"""How often simulation rejects a true file at a nominal 5%, and the suite's word on the corpus.

Each run has one instance, which leaves Bonferroni's rule the least slack.
"""

from collections import Counter
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from scipy import special

from schur.language import load
from schur.validation import QUICK, Settings, validate
from schur.validation.scopes import scopes
from schur.workers import no_progress, spread

CORPUS = Path(__file__).resolve().parent.parent / "tests" / "corpus"
RUNS = 2000
ALPHA = 0.05
ONE_CASE = replace(QUICK.suite, candidates=0, cases=1, rounds=2)


def status(program, seed):
    settings = Settings(ONE_CASE, draws=4096, alpha=ALPHA, seed=seed, routes=("simulation",))
    return validate({"": program}, settings, workers=1)[0].status


def main():
    programs = {
        kind: {path.stem: load(path) for path in sorted((CORPUS / kind).glob("*.schur"))}
        for kind in ("true", "false")
    }
    for kind, files in programs.items():
        print(f"corpus/{kind}: {dict(Counter(result.status for result in validate(files)))}")

    random = [
        program
        for program in programs["true"].values()
        if any(scope.claims_anything_random for scope in scopes(program.statements))
        and status(program, 0) != "untested"
    ]
    jobs = list(zip(cycle(random), range(1, RUNS + 1)))
    counts = Counter(spread(status, jobs, "runs", no_progress, batch=20))
    rejected, judged = counts["rejected"], RUNS - counts["untested"]
    chance = special.bdtrc(rejected - 1, judged, ALPHA)
    print(f"{judged} runs on {len(random)} true files at a nominal {ALPHA:.0%}:", end=" ")
    print(f"{rejected} rejected ({rejected / judged:.1%}); P(as many by chance) = {chance:.2g}")


if __name__ == "__main__":
    main()
