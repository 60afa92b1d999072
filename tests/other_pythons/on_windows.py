"""Checks for Windows's Python: `python on_windows.py NAME` runs one in the working folder.

Wine gives a console program no usable file for its output, so everything here prints to pipes.
"""

import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import eyelinkio
import numpy as np
import psutil
from daemons import free_port, private_folders, run_gazed, running_daemon, wait_for
from fake_tracker import CALIBRATE, Operator, fake_daemon, write_config

import gazed
from gazed.sources.eyelink import fake
from gazed.workers import run_jobs

HERE = Path.cwd()
EDF = Path(eyelinkio.__file__).parent / "tests" / "data" / "test_raw.edf"


def output_of(*arguments):
    run = run_gazed(HERE, *arguments)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def family_of(pid):
    daemon = psutil.Process(pid)
    return [daemon, *daemon.children(recursive=True)]


def wait_until_gone(processes):
    wait_for(lambda: not {each.pid for each in processes} & set(psutil.pids()), timeout_s=60)


@contextmanager
def detached(*arguments):
    port = free_port()
    output_of("serve", "--detach", "--source", "simulate", "--port", port, *arguments)
    yield port


def check_demo():
    assert "saccades" in output_of("demo", "--seconds", 3)


def check_replay_of_an_edf_beside_a_random_py():
    replay = json.loads(output_of("replay", EDF, "--seconds", 4, "--json"))
    assert (replay["samples"], replay["samples_dropped"]) == (4000, 0)
    assert replay["predictions"] > 0
    Path("random.py").write_text("raise SystemExit('imported from the working folder')")
    assert len(gazed.read(EDF).t_ms) == 66827


def check_detach_status_record_and_stop():
    with detached("--record") as port, gazed.connect(port, 30) as gaze:
        gaze.new_participant("Zoë")
        gaze.mark("TRIALID 1")
        path = wait_for(gaze.recording_path)
        status = json.loads(output_of("status", "--json", "--port", port))
        assert status["priority"] == "raised (high)"
        family = family_of(status["pid"])
        assert len(family) >= 3
        assert "stopped" in output_of("stop", "--port", port)
    wait_until_gone(family)
    recording = gazed.read(path)
    assert len(recording.t_ms) > 100
    assert "TRIALID 1" in [text for _, text in recording.messages]
    assert run_gazed(HERE, "status", "--port", port).returncode == 1


def check_a_killed_daemon_leaves_a_readable_file_and_no_process():
    with running_daemon(HERE, "--record") as daemon, daemon.connect() as gaze:
        path = wait_for(gaze.recording_path)
        wait_for(lambda: gaze.call("status")["samples"] > 2000)
        family = family_of(daemon.pid)
        daemon.kill()
        wait_for(lambda: not gaze.latest().valid)
    wait_until_gone(family)
    assert len(gazed.read(path).t_ms) > 1000


def check_a_killed_recorder_is_replaced_and_loses_nothing():
    with running_daemon(HERE, "--record") as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        path = gaze.recording_path(30)
        psutil.Process(gaze.call("status")["sidecars"]["recorder"]).kill()
        gaze.begin_trial()  # waits for the next recorder
    assert set(np.diff(gazed.read(path).t_ms)) == {1}


def check_keys_let_in_their_holder_alone():
    output_of("keys", "keys")
    Path("keys.toml").write_text("network.keys = 'keys'")
    with detached("--config", "keys.toml") as port, gazed.connect(port, 30, keys="keys") as gaze:
        wait_for(lambda: gaze.latest().valid)
        stranger = None
        with suppress(gazed.GazedError):
            stranger = gazed.connect(port, 1)
        assert stranger is None
        family = family_of(gaze.status.pid)
        output_of("stop", "--port", port, "--config", "keys.toml")
    wait_until_gone(family)


def check_an_experiment_on_the_real_pylink():
    with fake_daemon(HERE, library="real") as daemon, daemon.connect() as gaze:
        tracker = gaze.tracker
        gaze.new_participant("P01")
        tracker.openDataFile("p01.edf")
        tracker.openGraphicsEx(operator := Operator(*CALIBRATE, "escape", "space"))
        tracker.doTrackerSetup()
        assert tracker.doDriftCorrect(960, 540, 1, 1) == 0
        assert len(operator.targets) == 6
        tracker.sendCommand("record_status_message '50% done, %s %n'")
        tracker.sendMessage("TRIALID 1")
        tracker.startRecording(1, 1, 1, 1)
        wait_for(lambda: gaze.latest().valid)
        tracker.stopRecording()
        assert "TRIALID 1" in tracker.receiveDataFile().read_text()


def check_doctor_on_the_real_pylink():
    command = [sys.executable, "-m", fake.__name__, "doctor", "--json", "--seconds", "1"]
    command += ["--config", write_config(HERE), "--port", str(free_port())]
    env = {**os.environ, **private_folders(HERE), **fake.environment(fake.Quirks(library="real"))}
    run = subprocess.run(command, env=env, capture_output=True, text=True)
    levels = {finding["check"]: finding["level"] for finding in json.loads(run.stdout)}
    assert [levels[check] for check in ("pylink", "link", "rate", "filters")] == ["ok"] * 4, run.stdout


def check_a_killed_script_lets_go_of_the_tracker():
    script = "import gazed, sys, time; gaze = gazed.connect(int(sys.argv[1]), 30); "
    script += "gaze.tracker.startRecording(); time.sleep(600)"
    with fake_daemon(HERE) as daemon, daemon.connect() as watcher:
        with subprocess.Popen([sys.executable, "-c", script, str(daemon.port)]) as child:
            try:
                wait_for(lambda: watcher.status.state == "streaming")
            finally:
                child.kill()
        wait_for(lambda: watcher.status.state == "idle")
        watcher.tracker.startRecording()


def check_text_tables_are_written_and_read_back():
    original = gazed.read(EDF)
    for kind in ("asc", "csv"):
        output_of("export", EDF, "--to", kind, "--out", "李")
        copy = gazed.read(Path("李", f"test_raw.{kind}"))
        assert len(copy.t_ms) == len(original.t_ms)
        for side, eye in original.eyes.items():
            np.testing.assert_allclose(copy.eyes[side].x_deg, eye.x_deg, atol=0.01)
    output_of("predict", "李/test_raw.asc", "--out", "predicted")
    assert len(Path("predicted", "test_raw.csv").read_text().splitlines()) == 1 + len(original.t_ms)
    output_of("events", "李/test_raw.asc", "--out", "events")
    assert len(Path("events", "test_raw.fixations.csv").read_text().splitlines()) > 10
    output_of("report", "李/test_raw.asc", "--out", "report.html")
    assert "Made by gazed" in Path("report.html").read_text(encoding="utf-8")


def check_a_pool_of_workers():
    recordings = run_jobs(gazed.read, [EDF, EDF], 2, "")
    assert [len(recording.t_ms) for recording in recordings] == [66827, 66827]


if __name__ == "__main__":
    globals()[sys.argv[1]]()
    print("passed on", sys.platform)
