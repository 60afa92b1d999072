"""Real daemons for tests.

with running_daemon(tmp_path) as daemon, daemon.connect() as gaze: ...
with running_daemon(tmp_path, "--record", "--wait", source=path, config=toml_text) as daemon: ...
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import time

import psutil

import gazed
from gazed.service.launch import DaemonProcess


class Daemon(DaemonProcess):
    """Has `port`, `pid`, `process` and `stop()`."""

    def connect(self, **options):
        # A loaded test machine can hold a process up for longer than the default allows.
        return gazed.connect(self.port, **{"timeout_s": 30, "stale_ms": 500, **options})

    def kill(self):
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(gazed.GazedError):
            self.stop()


_SCRIPT = """
import json, os, sys, time, gazed
gaze = gazed.connect(int(sys.argv[1]), 60, stale_ms=500, **json.loads(sys.argv[2]))
tracker = gaze.tracker
for line in sys.stdin:
    result = error = None
    try:
        exec(json.loads(line))
    except Exception as failure:
        error = str(failure) or repr(failure)
    print(json.dumps([result, error], default=str), flush=True)
"""


class Script:
    """An experiment in a process of its own, with the names `gaze` and `tracker`. It ends with its block."""

    def __init__(self, port, **options):
        command = [sys.executable, "-c", _SCRIPT, str(port), json.dumps(options)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)
        self.pid = self.process.pid

    def begin(self, code):
        self.process.stdin.write(json.dumps(code).encode() + b"\n")

    def run(self, code):
        """Runs statements, and returns what they put into `result`. Their exception becomes a GazedError."""
        self.begin(code)
        result, error = json.loads(self.process.stdout.readline())
        if error:
            raise gazed.GazedError(error)
        return result

    def get(self, expression):
        return self.run(f"result = {expression}")

    def see_gaze(self):
        self.run("while not gaze.latest().valid: time.sleep(0.005)")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        if exception[0]:
            self.process.kill()
        self.process.__exit__(None, None, None)


def private_folders(folder):
    """Variables that keep logs and recordings under `folder`: state/gazed/log and data/gazed/recordings."""
    data = str(folder / "data")
    return {
        "XDG_STATE_HOME": str(folder / "state"),
        "XDG_DATA_HOME": data,
        "WIN_PD_OVERRIDE_LOCAL_APPDATA": data,
    }


def running_daemon(folder, *arguments, source="simulate", config=None, port=0, module="gazed", env=None):
    """A daemon on a free port, as a context manager. `config` is TOML text or a file."""
    if isinstance(config, str):
        (folder / "daemon.toml").write_text(config, encoding="utf-8")
        config = folder / "daemon.toml"
    arguments = ["--source", source, "--port", port, *(["--config", config] if config else []), *arguments]
    return Daemon(list(map(str, arguments)), module=module, env={**private_folders(folder), **(env or {})})


def run_gazed(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "gazed", *map(str, arguments)],
        env={**os.environ, **private_folders(folder)},
        capture_output=True,
        encoding="utf-8",
        timeout=360,  # against a hang alone
    )


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_for(condition, timeout_s=30):
    """The first true value of `condition()`."""
    deadline_s = time.perf_counter() + timeout_s
    while not (value := condition()):
        assert time.perf_counter() < deadline_s, "the condition never came true"
        time.sleep(0.005)
    return value
