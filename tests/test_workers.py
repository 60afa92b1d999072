import subprocess
import sys

import psutil
from daemons import is_alive, wait_for

TWO_LONG_JOBS = "import time; from gazed.workers import run_jobs; run_jobs(time.sleep, [60, 60], 2, '')"


def test_workers_end_when_their_command_is_killed():
    with subprocess.Popen([sys.executable, "-c", TWO_LONG_JOBS], stderr=subprocess.DEVNULL) as command:

        def workers():
            return [each for each in psutil.Process(command.pid).children() if each.num_threads() > 1]

        try:
            wait_for(lambda: len(workers()) == 2)
            started = workers()
        finally:
            command.kill()
    wait_for(lambda: not any(map(is_alive, started)))
