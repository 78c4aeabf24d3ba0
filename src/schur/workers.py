"""Spreads independent jobs over the processor's cores, and tells how far they have got."""

from __future__ import annotations

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]
"""Called with what is being done, the jobs finished, and the jobs in all."""


def no_progress(task: str, done: int, total: int) -> None:
    pass


def spread(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    task: str,
    progress: Progress,
    batch: int = 1,
) -> Iterator[Result]:
    """`function(*job)` for each job, in order. A batch is as many jobs as repay a new process."""
    if jobs:
        progress(task, 0, len(jobs))
    for done, result in enumerate(_results(function, jobs, batch), 1):
        progress(task, done, len(jobs))
        yield result


def _results(
    function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], batch: int
) -> Iterator[Result]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    workers = min(cores or 1, len(jobs) // batch)
    if workers < 2:
        yield from (function(*job) for job in jobs)
        return
    from concurrent.futures import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_prepare_worker)
    try:
        yield from pool.map(function, *zip(*jobs, strict=True), chunksize=batch)
    finally:
        pool.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    """Ctrl-C ends a worker at once and without a traceback. The cores are already all in use."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.environ.setdefault("OMP_NUM_THREADS", "1")
