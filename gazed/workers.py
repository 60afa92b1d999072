"""Independent jobs, spread over processes."""

import multiprocessing
import os
import sys
import threading
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import TypeVar

from gazed.errors import GazedError, print_warnings_plainly

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_DEFAULT_WORKERS = 8  # each may hold PyTorch and a copy of the data


def with_progress(items: Iterable[Job], description: str, total: int) -> Iterable[Job]:
    """The items, with a progress bar if a person is watching."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True))


def worker_pool(workers: int) -> ProcessPoolExecutor:
    """Its processes end with this one, even if it is killed."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _begin_work)


def _begin_work() -> None:
    print_warnings_plainly()
    threading.Thread(target=_end_with_parent, name="parent watch", daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None, description: str
) -> list[Result]:
    """The result of each job, in order. `workers` defaults to one a core."""
    workers = min(workers or min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS), len(jobs))
    if workers <= 1:
        return list(with_progress(map(work, jobs), description, len(jobs)))
    pool = worker_pool(workers)
    try:
        return list(with_progress(pool.map(work, jobs), description, len(jobs)))
    except BrokenProcessPool as error:
        raise GazedError("a worker process died; memory may have run out") from error
    finally:
        pool.shutdown(cancel_futures=True)
