"""Scripts that pause, and processes that stall or die."""

import json
import subprocess
import sys
from itertools import islice, pairwise
from time import perf_counter

import numpy as np
import psutil
import pytest
import zmq
from daemons import free_port, is_alive, run_gazed, running_daemon, wait_for

import gazed
from gazed.wire.sockets import open_socket

READER = """
import json, sys, gazed
gaze = gazed.connect({port}, 30, stale_ms=1000)
for line in sys.stdin:
    print(json.dumps([*gaze.latest()[4:], gaze._feed.placement.sample.t_ms]), flush=True)
"""


def test_a_paused_or_suspended_script_gets_no_old_gaze_and_holds_nobody_up(tmp_path):
    with (
        running_daemon(tmp_path, "--speed", 12) as daemon,
        daemon.connect() as paused,
        daemon.connect() as watcher,
        open_socket(zmq.Context.instance(), zmq.SUB, {zmq.SUBSCRIBE: b"", zmq.RCVHWM: 1}) as never_read,
        subprocess.Popen(
            [sys.executable, "-c", READER.format(port=daemon.port)], stdin=-1, stdout=-1, bufsize=0
        ) as script,
    ):

        def read():
            script.stdin.write(b"\n")
            return json.loads(script.stdout.readline())

        never_read.connect(f"tcp://127.0.0.1:{daemon.port}")
        *_, suspended_ms = read()
        psutil.Process(script.pid).suspend()
        try:
            seqs = [message.seq for message in islice(watcher.stream(), 50_000)]  # more than any buffer holds
        finally:
            psutil.Process(script.pid).resume()
        assert seqs == list(range(seqs[0], seqs[0] + 50_000))

        # By tracker time: at this speed a busy machine leaves the daemon itself behind, and all gaze old.
        paused.latest()
        assert paused._feed.placement.sample.t_ms > suspended_ms + 30_000
        valid, _, age_ms, t_ms = read()
        assert t_ms > suspended_ms + 30_000 or (not valid and age_ms > 1000)
        wait_for(lambda: read()[-1] > suspended_ms + 30_000)


def test_gaze_turns_invalid_when_the_daemon_dies_and_comes_back_with_it(tmp_path):
    port = free_port()
    with running_daemon(tmp_path, "--record", port=port) as first, first.connect() as gaze:
        children = psutil.Process(first.pid).children(recursive=True)
        path, messages = gaze.recording_path(), gaze.stream(timeout_s=60)
        impatient = gaze.stream(timeout_s=0.2)
        wait_for(lambda: gaze.call("status")["samples"] > 300)
        first.kill()
        with pytest.raises(gazed.GazedError, match="silent"):
            list(impatient)
        wait_for(lambda: gaze.latest().age_ms > 500)
        assert not gaze.at(perf_counter()).valid
        with pytest.raises(gazed.GazedError, match="gazed serve"):
            gaze.call("status", timeout_s=0.1)
        gaze.mark("sent while it was down")

        assert len(children) == 2
        wait_for(lambda: not any(map(is_alive, children)))
        assert len(gazed.read(path).t_ms) > 100

        with running_daemon(tmp_path, port=port) as second:
            next(message for message in messages if message.kind == "status" and message.pid == second.pid)
            assert gaze.call("status", timeout_s=30)["pid"] == second.pid
            assert next(each for each in messages if each.kind == "marker").text == "sent while it was down"
            wait_for(lambda: gaze.latest().valid)


def test_a_stalled_recorder_loses_nothing_and_a_dead_monitor_is_replaced_aloud(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        path, sidecars = gaze.recording_path(), gaze.call("status")["sidecars"]
        recorder = psutil.Process(sidecars["recorder"])
        recorder.suspend()
        try:
            assert all(
                later.seq == earlier.seq + 1 for earlier, later in pairwise(islice(gaze.stream(), 500))
            )
        finally:
            recorder.resume()

        psutil.Process(sidecars["latency"]).kill()
        wait_for(lambda: any("latency process has stopped" in notice.text for notice in gaze.notices))
        wait_for(lambda: gaze.call("status")["sidecars"]["latency"] not in (None, sidecars["latency"]))
        status = run_gazed(tmp_path, "status", "--port", daemon.port)
        assert (status.returncode, "ERROR" in status.stdout) == (0, True)
        samples = gaze.call("status")["samples"]
    t_ms = gazed.read(path).t_ms
    assert len(t_ms) >= samples
    np.testing.assert_array_equal(t_ms, np.arange(len(t_ms)))
    assert "latency process has stopped" in next(tmp_path.rglob("*.log")).read_text(encoding="utf-8")


def test_a_daemon_is_found_ready_after_output_that_left_its_line_unfinished(tmp_path):
    (tmp_path / "chatty.py").write_text(
        "from gazed.cli.main import main\nprint('a library', end='')\nmain()\n"
    )
    with running_daemon(tmp_path, module="chatty", env={"PYTHONPATH": str(tmp_path)}) as daemon:
        assert daemon.ready_line.startswith("serving simulate")


def test_a_dead_thread_is_told_to_every_client_and_fails_the_status(tmp_path):
    (tmp_path / "faulty.py").write_text(
        "from gazed.cli.main import main\n"
        "from gazed.service.logs import Log\n"
        "Log._write = lambda self: 1 / 0\n"
        "main()\n"
    )
    with running_daemon(tmp_path, module="faulty", env={"PYTHONPATH": str(tmp_path)}) as daemon:
        status = run_gazed(tmp_path, "status", "--port", daemon.port)
        assert status.returncode == 1
        assert "the log thread has died: ZeroDivisionError" in status.stderr
        with daemon.connect() as latecomer:
            wait_for(lambda: any("log thread has died" in each.text for each in latecomer.notices))
