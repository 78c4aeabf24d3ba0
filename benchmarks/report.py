"""`schur report`: against markdown-it-py parsing, after an edit, and at ten times the size.

It uses the real library in ../shared if that is there, and a generated one of its size if not.
Every figure is of a whole process, start-up included. Memory is the peak of the largest process.
"""

import contextlib
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from schur.library.archive import as_folder
from schur.survey.standing import surveyed

ARCHIVE = Path(__file__).resolve().parents[2] / "shared" / "data" / "library.tar.xz"
REAL_SIZE = 2859
PARSE_ONLY = """
import pathlib, sys
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.front_matter import front_matter_plugin
parser = MarkdownIt().use(dollarmath_plugin, double_inline=True).use(front_matter_plugin)
for path in pathlib.Path(sys.argv[1]).rglob("*.md"):
    parser.parse(path.read_text(encoding="utf-8"))
"""


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def cost(*arguments: object) -> Cost:
    start = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    )


def report(library: Path) -> Cost:
    return cost("-m", "schur", "report", library, "--out", library.with_suffix(".site"))


def generate(folder: Path, size: int) -> Path:
    """Pages with as many dependencies, facts and steps as the real ones, and shorter prose."""
    folder.mkdir()
    choose = random.Random(0)
    for n in range(size):
        earlier = range(max(0, n - 500), n)
        deps = [f"thm-{k}" for k in choose.sample(earlier, min(n, 8))]
        facts = [f"[L{i}] For $x_{i} < {n}$, by [[{dep}]]." for i, dep in enumerate(deps[:4])]
        steps = [rf"{i + 1}.1 So $\sum_k a_k^{i} \le {n}$. [L{i}]" for i in range(len(facts))]
        front = f"---\ntitle: A bound on $a_{{{n}}}$\ndeps: [{', '.join(deps)}]\n---"
        parts = [front, "## Statement", "It is *bounded*.", "## Facts", *facts, "## Proof", *steps]
        (folder / f"thm-{n}.md").write_text("\n\n".join(parts), encoding="utf-8")
    return folder


def rebuild(library: Path, page: Path, old: str, new: str) -> Cost:
    text = page.read_text(encoding="utf-8")
    page.write_text(text.replace(old, new, 1), encoding="utf-8")
    return report(library)


def show(name: str, found: Cost, against: Cost | None = None, target: str = "") -> None:
    own = f"{found.seconds:8.2f}{found.cpu_seconds:8.2f}{found.megabytes:7.0f}"
    ratios = "".join(f"{a / b:8.2f}" for a, b in zip(found, against or (), strict=False))
    print(f"{name:<42}{own}{ratios}  {target}")


def main(scratch: Path) -> None:
    library = scratch / "library"
    if ARCHIVE.is_file():
        with as_folder(ARCHIVE) as folder:
            shutil.copytree(folder, library)
    else:
        generate(library, REAL_SIZE)
    print(f"{'real' if ARCHIVE.is_file() else 'generated'} library".ljust(42), end="")
    print("  wall s   CPU s     MB  x wall   x CPU    x MB")
    parse, full = cost("-c", PARSE_ONLY, library), report(library)
    show("markdown-it-py, parsing only", parse)
    show("full build", full, parse, "of parsing; target 5")
    once, tenfold = (report(generate(scratch / f"x{k}", k * REAL_SIZE)) for k in (1, 10))
    with surveyed(library) as survey:
        by_use = sorted(survey.entries.values(), key=lambda e: len(survey.graph.users[e.id]))
    typical, most_used = (library / by_use[place].page for place in (len(by_use) // 2, -1))
    edits = {
        "rebuild: a page's text edited": (typical, "\n## ", "\nEdited.\n\n## "),
        "rebuild: a typical page retitled": (typical, "title: ", "title: Edited\nformer_title: "),
        "rebuild: the most used page retitled": (
            most_used,
            "title: ",
            "title: Edited\nformer_title: ",
        ),
    }
    for name, edit in edits.items():
        show(name, rebuild(library, *edit), full, "of a full build; target 0.1")
    show(f"generated, {REAL_SIZE:,} pages", once)
    show(f"generated, {10 * REAL_SIZE:,} pages", tenfold, once, "of the line above; linear is 10")
    with contextlib.chdir(scratch):
        show("schur build, the shipped library", cost("-m", "schur", "build"), target="target 60 s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
