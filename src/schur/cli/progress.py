"""Shows progress on standard error: bars on a terminal, and elsewhere a line for each task."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from schur.workers import Progress

SECONDS_BETWEEN_FRAMES = 0.1


@contextmanager
def shown_progress() -> Iterator[Progress]:
    if not (sys.stderr and sys.stderr.isatty()):
        yield _announce
        return
    from rich import progress as rich
    from rich.console import Console

    # No thread refreshes the bars, since worker processes are forked while they are up.
    bars = rich.Progress(
        "{task.description:<11}",
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True),
        auto_refresh=False,
        transient=True,
    )
    tasks: dict[str, rich.TaskID] = {}
    drawn = 0.0

    def update(task: str, done: int, total: int) -> None:
        nonlocal drawn
        if task not in tasks:
            tasks[task] = bars.add_task(task, total=total)
        bars.update(tasks[task], completed=done, total=total)
        if done == total or time.monotonic() > drawn + SECONDS_BETWEEN_FRAMES:
            bars.refresh()
            drawn = time.monotonic()

    with bars:
        yield update


def _announce(task: str, done: int, total: int) -> None:
    if done == 0:
        print(f"{task} 0/{total}", file=sys.stderr, flush=True)
    elif done == total:
        print(f"{task} {done}/{total}", file=sys.stderr, flush=True)
