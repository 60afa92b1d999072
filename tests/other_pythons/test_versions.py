"""The daemon on the oldest Python that it supports, and the script's side on the newest."""

import json
import os
import subprocess
from pathlib import Path

import eyelinkio
import pytest
from daemons import private_folders
from fake_tracker import fake_daemon

ROOT = Path(__file__).parents[2]
EDF = Path(eyelinkio.__file__).parent / "tests" / "data" / "test_raw.edf"
# As the installed `gazed` command does, this keeps the working folder off its own import path.
GAZED = "import sys; sys.path.remove(''); from gazed.cli.main import main; main()"
SCRIPT = """
import sys, gazed
from gazed.triggers import Circle, FixationCheck
with gazed.connect(int(sys.argv[1]), 30, stale_ms=5000) as gaze:
    gaze.new_participant("P01")
    gaze.tracker.openDataFile("p01")
    gaze.tracker.sendMessage("TRIALID 1")
    gaze.tracker.startRecording()
    assert FixationCheck(gaze, Circle(0, 0, 90), 20).wait(60)
    gaze.tracker.stopRecording()
    print(gaze.tracker.receiveDataFile("p01", "study/p01.edf"))
"""


@pytest.mark.parametrize("version", ["3.10", "3.15"])
def test_a_script_on_another_python_records_a_trial(version, environment, tmp_path):
    with fake_daemon(tmp_path) as daemon:
        command = [
            environment(f"python-{version}") / "bin" / "python",
            "-Werror",
            "-c",
            SCRIPT,
            str(daemon.port),
        ]
        run = subprocess.run(
            command, env={**os.environ, "PYTHONPATH": str(ROOT)}, capture_output=True, text=True
        )
    assert run.returncode == 0, run.stderr
    assert "TRIALID 1" in Path(run.stdout.strip()).read_text()


def test_an_edf_is_replayed_and_reported_from_a_folder_that_shadows_the_standard_library(
    environment, tmp_path
):
    for name in ("random", "pickle", "socket"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    env = {**os.environ, **private_folders(tmp_path), "PYTHONPATH": str(ROOT)}
    env.pop("PYTHONSAFEPATH", None)

    def gazed(*arguments):
        command = [environment("python-3.10") / "bin" / "python", "-c", GAZED, *arguments]
        run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    replay = json.loads(gazed("replay", EDF, "--seconds", "3", "--json"))
    assert (replay["samples"], replay["samples_dropped"]) == (3000, 0)
    assert replay["predictions"] > 0
    gazed("report", ROOT / "tests" / "recorder" / "version-1.mcap", "--out", "report.html")
    assert "Made by gazed" in (tmp_path / "report.html").read_text(encoding="utf-8")
