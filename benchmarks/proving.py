"""The time for a statement, from its text to its verdict, against the SymPy script in `peer`.

Our time covers parsing, search, the certificate, its replay and a witness. SymPy's covers building
the expressions and deciding. It is given each moment's formula, and takes each inverse on trust.
Each side has its best of several runs; SymPy's cache is cleared before each, as for a new file.
"""

import signal
import statistics
import subprocess
import sys
import time
import warnings
from pathlib import Path

from peer import moments, script
from sympy.core.cache import clear_cache

import schur
from schur import views
from schur.kernel import replay
from schur.language import parse

CORPUS = Path(__file__).parent.parent / "tests" / "corpus"
HELD_OUT = Path(__file__).parent / "held_out"
"""Written when the tuning was over. Tune on one of these, and the folder needs replacing."""
PEER_SECONDS = 2


class OutOfTime(BaseException):
    """Not an `Exception`, which SymPy would catch."""


def best_time(job, runs=3):
    times = []
    for _ in range(runs):
        clear_cache()
        start = time.perf_counter()
        outcome = job()
        times.append(time.perf_counter() - start)
    return min(times), outcome


def peer_time(text):
    """None unless SymPy proves it. Whatever it raises counts as not proving."""
    signal.alarm(PEER_SECONDS)
    try:
        problem = moments.matrix_problem(parse(text))
        if not script.proves(*problem):
            return None
        signal.alarm(0)
        return best_time(lambda: script.proves(*problem))[0]
    except (Exception, OutOfTime):
        return None
    finally:
        signal.alarm(0)


def floor_time(text, certificate):
    """What is left of our time if the search costs nothing."""
    return best_time(lambda: replay(parse(text), certificate))[0]


def compare(pairs):
    ours, theirs = (statistics.median(side) * 1e3 for side in zip(*pairs, strict=True))
    ratio = statistics.median(peer / own for own, peer in pairs)
    total = sum(peer for _, peer in pairs) / sum(own for own, _ in pairs)
    print(f"SymPy proves {len(pairs)} of these: median {theirs:.1f} ms against our {ours:.1f} ms")
    print(f"its time over ours: {ratio:.1f} at the median, {total:.1f} in total")


def cold(*arguments):
    command = [sys.executable, *arguments]
    return best_time(lambda: subprocess.run(command, capture_output=True, check=True), runs=10)[0]


def give_up(*_):
    raise OutOfTime


def main():
    signal.signal(signal.SIGALRM, give_up)
    warnings.simplefilter("ignore", DeprecationWarning)
    pairs, floors = [], []
    for folder in (*sorted(CORPUS.iterdir()), HELD_OUT):
        times, verdicts = {}, []
        for path in sorted(folder.glob("*.schur")):
            text = path.read_text()
            times[path.stem], result = best_time(lambda text=text: schur.check(text))
            verdicts.append(result.verdict)
            if result.verdict == "proved" and (peer := peer_time(text)):
                pairs.append((times[path.stem], peer))
                floors.append(peer / floor_time(text, result.certificate))
        worst = max(times, key=times.get)
        print(
            f"{folder.name:9}{views.tally(verdicts):24}"
            f"median {statistics.median(times.values()) * 1e3:6.1f} ms   "
            f"worst {times[worst] * 1e3:5.0f} ms ({worst})"
        )
    compare(pairs)
    print(f"over our parsing and replay alone: {statistics.median(floors):.1f} at the median")
    check = cold("-m", "schur", "check", str(CORPUS / "true" / "mixed-core-mean.schur"))
    print(f"cold `schur check`: {check:.3f} s; `import sympy`: {cold('-c', 'import sympy'):.3f} s")


if __name__ == "__main__":
    main()
