"""Printed formulas: coverage, and the cost of checking them beside that of the companion alone."""

import sys
import time
from collections import Counter
from pathlib import Path

from schur.checking import check
from schur.library.page import read_page
from schur.printed import STATUSES, check_printed
from schur.printed.formulas import occurrences
from schur.printed.pages import paired
from schur.printed.places import Places
from schur.printed.reading import read_links

ROOT = Path(__file__).resolve().parent.parent
THEOREMS = ROOT / "theorems"


def measure(folder):
    coverage, seconds = Counter(), Counter()

    def timed(name, function, *arguments):
        start = time.process_time()
        result = function(*arguments)
        seconds[name] += time.process_time() - start
        return result

    pairs = list(paired(sorted(folder.glob("*.md")), THEOREMS))
    for path, companion in pairs:
        page, result = read_page(path), timed("companion", check, companion)
        timed("reading", read_links, occurrences(page), Places(result.program))
        coverage.update(timed("formulas", check_printed, page, result).coverage)
    print(f"{folder.name}: {len(pairs)} pages")
    print("  " + ", ".join(f"{coverage[status]} {status}" for status in STATUSES))
    for name, spent in seconds.items():
        print(f"  {name:<10}{1000 * spent / len(pairs):8.1f} ms a page")


if __name__ == "__main__":
    for folder in map(Path, sys.argv[1:] or [THEOREMS, ROOT.parent / "shared" / "data" / "pages"]):
        if folder.is_dir():
            measure(folder)
