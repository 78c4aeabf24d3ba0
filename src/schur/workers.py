"""Spreads independent jobs over the processor's cores, and tells how far they have got."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

from schur.errors import SchurError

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
    cores: int | None = None,
) -> Iterator[Result]:
    """`function(*job)` for each job, in order. A batch is as many jobs as repay a new process."""
    workers = min(cores or _all_cores(), len(jobs) // batch)
    if workers > 1:
        results = _in_processes(function, jobs, workers, batch)
    else:
        results = (function(*job) for job in jobs)
    if jobs:
        progress(task, 0, len(jobs))
    for done, result in enumerate(results, 1):
        progress(task, done, len(jobs))
        yield result


def _all_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _in_processes(
    function: Callable[..., Result], jobs: Sequence[tuple[Any, ...]], workers: int, batch: int
) -> Iterator[Result]:
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=_prepare_worker)
    try:
        with _interrupts_deferred():
            results = pool.map(function, *zip(*jobs, strict=True), chunksize=batch)
        yield from results
    except BrokenExecutor:
        raise SchurError("a worker process was killed, perhaps for want of memory") from None
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Python swallows a KeyboardInterrupt that is raised while it forks."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    received: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)


def _prepare_worker() -> None:
    """A worker ends at once on Ctrl-C, without a traceback, and never outlives its parent."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
