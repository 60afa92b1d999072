"""Running functions in other processes.

multiprocessing is no use here: its children import the user's script again, and import from the working
folder. These are ordinary children of `gazed.children`, which take pickled calls on standard input.
"""

import contextlib
import os
import pickle
import sys
import tempfile
import threading
import traceback
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from queue import SimpleQueue
from typing import IO, Any, TypeVar

from gazed.children import start_child, wait_for_input
from gazed.errors import GazedError

Job = TypeVar("Job")
Result = TypeVar("Result")

_MOST_DEFAULT_WORKERS = 8  # each may hold PyTorch and a copy of the data


class WorkerDied(GazedError):
    """A worker process crashed, was killed, or ran out of time.

    Args:
        reason: What is known of why, in a few words.
    """

    def __init__(self, reason: str) -> None:
        super().__init__(f"a worker process died ({reason}); memory may have run out")
        self.reason = reason

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return WorkerDied, (self.reason,)


class Worker:
    """A process that runs one call at a time, and ends with its `with` block or with this process.

    Whatever a call loads, prints or breaks stays out of this process. Its exceptions and warnings come back.
    """

    def __init__(self) -> None:
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115 (closed on leaving the block)
        self._process = start_child(__name__, [], self._printed, replies=True)
        self._timed_out = False

    def call(
        self, function: Callable[..., Result], *arguments: Any, timeout_s: float | None = None
    ) -> Result:
        """Run a function there, and return its result.

        Args:
            function: One that the worker can import, so not one of the main script.
            *arguments: Passed on to it, by pickling.
            timeout_s: After this long the worker is killed.

        Raises:
            WorkerDied: The process ended before it answered.
        """
        process, request = self._process, pickle.dumps((function, arguments))
        assert process.stdin and process.stdout
        timer = threading.Timer(timeout_s or 0, self._give_up)
        if timeout_s:
            timer.start()
        try:
            _send(process.stdin, request)
            result, error, warned = pickle.load(process.stdout)  # the child's own, never a user's file
        except (EOFError, OSError, pickle.UnpicklingError):
            raise WorkerDied(self._cause_of_death()) from None
        finally:
            timer.cancel()
        for warning in warned:
            warnings.warn(warning, stacklevel=2)
        if error:
            raise error[0] from RuntimeError(f"in a worker process:\n{error[1]}")
        return result

    def kill(self) -> None:
        """End the process now. A call that is waiting for it raises `WorkerDied`."""
        self._process.kill()

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.kill()
        with contextlib.suppress(OSError), self._printed, self._process:  # closes the pipes, and waits
            pass

    def _give_up(self) -> None:
        self._timed_out = True
        self.kill()

    def _cause_of_death(self) -> str:
        code = self._process.wait()
        self._printed.seek(0)
        last_line = self._printed.read().decode(errors="replace").strip().rpartition("\n")[2]
        return "it never finished" if self._timed_out else f"exit code {code}: {last_line}".rstrip(": ")


def run_jobs(
    work: Callable[[Job], Result], jobs: Sequence[Job], workers: int | None, description: str
) -> list[Result]:
    """Spread independent jobs over processes, and return their results in order.

    The first job to fail ends them all, and its exception is raised here.

    Args:
        work: The function for one job. Workers must be able to import it, so it cannot be the main script's.
        jobs: One argument for each call.
        workers: How many processes to use, or None for one a core. With one, the jobs run in this process.
        description: The label of the progress bar.
    """
    count = min(workers or min(os.cpu_count() or 1, _MOST_DEFAULT_WORKERS), len(jobs))
    if count <= 1:
        return list(with_progress(map(work, jobs), description, len(jobs)))
    idle: SimpleQueue[Worker] = SimpleQueue()

    def run(job: Job) -> Result:
        worker = idle.get()
        try:
            return worker.call(work, job)
        finally:
            idle.put(worker)

    with contextlib.ExitStack() as stack:
        pool = [stack.enter_context(Worker()) for _ in range(count)]
        threads = ThreadPoolExecutor(count)
        stack.callback(threads.shutdown, cancel_futures=True)
        for worker in pool:
            idle.put(worker)
            stack.callback(worker.kill)  # first of all, so that no thread goes on waiting for an answer
        futures = [threads.submit(run, job) for job in jobs]
        for future in with_progress(as_completed(futures), description, len(jobs)):
            future.result()
        return [future.result() for future in futures]


def with_progress(items: Iterable[Job], description: str, total: int) -> Iterable[Job]:
    """The items, with a progress bar if a person is watching.

    Args:
        items: What to go through.
        description: The label of the bar.
        total: How many items there are.
    """
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, description, total, console=Console(stderr=True))


def _send(pipe: IO[bytes], message: object) -> None:
    pickle.dump(message, pipe, protocol=5)
    pipe.flush()


def _requests() -> Iterator[bytes]:
    """A thread reads them, so that the parent's end is seen in the middle of a long job too."""
    received: SimpleQueue[bytes] = SimpleQueue()

    def receive() -> None:
        try:
            while wait_for_input():
                received.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    threading.Thread(target=receive, name="parent watch", daemon=True).start()
    return iter(received.get, None)


def _serve() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not mix with the replies
    for request in _requests():
        result = failure = None
        with warnings.catch_warnings(record=True) as warned:
            try:
                function, arguments = pickle.loads(request)
                result = function(*arguments)
            except Exception as error:
                failure = error, traceback.format_exc()
        _send(replies, (result, failure, [warning.message for warning in warned]))


if __name__ == "__main__":
    try:
        _serve()
    finally:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would crash on the thread that is reading standard input
