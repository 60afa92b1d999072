import math
import os
import subprocess
import sys
import time
import warnings

import psutil
import pytest
from daemons import is_alive, wait_for

from gazed.workers import Worker, WorkerDied, run_jobs

TWO_LONG_JOBS = "import time; from gazed.workers import run_jobs; run_jobs(time.sleep, [600, 600], 2, '')"


@pytest.mark.parametrize("end", [subprocess.Popen.kill, subprocess.Popen.terminate])
def test_workers_end_when_their_command_is_ended(end):
    with subprocess.Popen([sys.executable, "-c", TWO_LONG_JOBS], stderr=subprocess.DEVNULL) as command:

        def workers():
            return [each for each in psutil.Process(command.pid).children() if each.num_threads() > 1]

        try:
            wait_for(lambda: len(workers()) == 2)
            started = workers()
        finally:
            end(command)
    wait_for(lambda: not any(map(is_alive, started)))


def test_results_come_in_the_order_of_the_jobs():
    assert run_jobs(math.isqrt, [n * n for n in range(50)], 3, "") == list(range(50))


def test_a_failed_job_ends_the_others_and_is_raised():
    before = psutil.Process().children()
    with pytest.raises(ValueError, match="non-negative"):
        run_jobs(time.sleep, [600, -1, 600], 2, "")
    assert set(psutil.Process().children()) <= set(before)


def test_a_dead_worker_is_a_plain_error():
    with pytest.raises(WorkerDied, match="exit code 7"):
        run_jobs(os._exit, [7, 7], 2, "")


def test_warnings_come_back_and_printing_spoils_nothing():
    with Worker() as worker:
        assert worker.call(os.write, 1, b"a banner") == 8
        with pytest.warns(UserWarning, match="careful"):
            worker.call(warnings.warn, "careful")
        assert worker.call(bytes, large := os.urandom(3_000_000)) == large


def test_a_call_that_never_ends_is_given_up():
    with Worker() as worker, pytest.raises(WorkerDied, match="never finished"):
        worker.call(time.sleep, 600, timeout_s=0.2)


def test_a_worker_imports_nothing_from_the_working_folder(tmp_path, monkeypatch):
    for name in ("random", "pickle", "runpy", "only_here"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    monkeypatch.chdir(tmp_path)
    with Worker() as worker, pytest.raises(ModuleNotFoundError):
        worker.call(__import__, "only_here")
