"""Where a run's jobs go: to this machine's cores, or to a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

from threadpoolctl import ThreadpoolController

from schur.errors import SchurError
from schur.workers import Progress, spread

CONNECT_SECONDS = 10

Spread = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]], str], Iterator[Any]]
"""Takes a function, its jobs and what to call them, and gives the results in order."""


@contextmanager
def open_pool(progress: Progress, workers: int | None, scheduler: str | None) -> Iterator[Spread]:
    if workers is not None and workers < 1:
        raise SchurError(f"workers must be at least 1, not {workers}")
    if scheduler is None:
        yield lambda function, jobs, task: spread(
            partial(_on_one_thread, function), jobs, task, progress, cores=workers
        )
        return
    try:
        from distributed import Client
    except ImportError:
        raise SchurError("a scheduler needs Dask: pip install 'schur[cluster]'") from None
    try:
        client = Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SchurError(f"cannot use the Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield partial(_on_cluster, client, progress)


def _on_cluster(
    client: Any,
    progress: Progress,
    function: Callable[..., Any],
    jobs: Sequence[tuple[Any, ...]],
    task: str,
) -> Iterator[Any]:
    """The scheduler runs a lost worker's jobs again, and a job's result depends only on the job."""
    # A bound job is opaque to Dask, which would otherwise rebuild each dataclass inside it.
    futures = [client.submit(partial(_on_one_thread, function, *job), pure=False) for job in jobs]
    futures.reverse()
    if jobs:
        progress(task, 0, len(jobs))
    while futures:
        result = futures.pop().result()
        progress(task, len(jobs) - len(futures), len(jobs))
        yield result


_libraries = cache(ThreadpoolController)


def _on_one_thread(function: Callable[..., Any], *job: Any) -> Any:
    """The cores are all in use already, and threads would change the order of a sum."""
    with _libraries().limit(limits=1):
        return function(*job)
