"""`gazed cfl` and its worker processes end together."""

import subprocess
import sys

import psutil
import pytest
from daemons import is_alive, wait_for
from field_loss_data import table_text, write


@pytest.fixture
def evaluation(tmp_path):
    """A long `gazed cfl evaluate`, and its two workers."""
    table = write(tmp_path, table_text(participants=10, trials=60))
    command = [sys.executable, "-m", "gazed", "cfl", "evaluate", table, "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, encoding="utf-8") as process:
        try:
            parent = psutil.Process(process.pid)
            wait_for(lambda: len(parent.children()) == 2, 120)
            workers = parent.children()
            wait_for(lambda: all(worker.num_threads() > 1 for worker in workers), 120)
            yield process, workers
        finally:
            process.kill()


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_no_worker_outlives_the_command(evaluation, ending):
    process, workers = evaluation
    getattr(process, ending)()
    wait_for(lambda: not any(map(is_alive, workers)))


def test_a_workers_death_is_one_line(evaluation):
    process, workers = evaluation
    workers[0].kill()
    (line,) = process.communicate(timeout=120)[1].splitlines()
    assert process.returncode == 1 and "a worker process died" in line
    assert not is_alive(workers[1])
