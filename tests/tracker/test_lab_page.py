"""The scripts of docs/lab.md and docs/tracker-calls.md, each in a PsychoPy window on a real daemon."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from daemons import running_daemon
from fake_tracker import CALIBRATE, VALIDATE, fake_daemon
from windows import psychopy_environment

import gazed
from gazed.formats.session.reader import read_session

PAGE = (Path(__file__).parents[2] / "docs" / "lab.md").read_text(encoding="utf-8")
WITH_PYLINK, WITH_GAZED = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
KEYS = " ".join([*CALIBRATE, *VALIDATE, "escape", "space", "space"])

# Runs the script once for each argument "PORT KEY KEY ...", with an operator who presses those keys.
HARNESS = """
import functools, sys, gazed
from psychopy import event
event.getKeys = lambda **_: [(keys.pop(0), dict(shift=0, ctrl=0, alt=0))] if keys else []
connect, script = gazed.connect, sys.stdin.read()
for argument in sys.argv[1:]:
    port, *keys = argument.split()
    gazed.connect = functools.partial(connect, int(port), timeout_s=30, stale_ms=5000)
    exec(script, names := {"PORT": int(port)})
    print("ran on", names["gaze"].status.source, "to", names["gaze"].recording_path(0))
"""

# The calls and their order are those of the PsychoPy examples in SR Research's Developers Kit.
PORTED = """
import os
from gazed.client import pylink
from gazed.stimuli import WindowCalibration
from psychopy import visual

el_tracker = pylink.EyeLink("100.1.1.1", port=PORT)
el_tracker.openDataFile("p01.EDF")
el_tracker.sendCommand("add_file_preamble_text 'RECORDED BY 100% gazed'")
el_tracker.setOfflineMode()
version = int(el_tracker.getTrackerVersionString().split()[-1].split(".")[0])
el_tracker.sendCommand("link_sample_data = LEFT,RIGHT,GAZE,GAZERES,AREA,HTARGET,STATUS,INPUT")
el_tracker.sendCommand("button_function 5 'accept_target_fixation'")
win = visual.Window(fullscr=True, units="pix", checkTiming=False)
genv = WindowCalibration(win, el_tracker.gaze)
genv.setCalibrationColors((-1, -1, -1), win.color)
genv.setTargetType("circle")
genv.setTargetSize(24)
genv.setCalibrationSounds("", "", "")
pylink.openGraphicsEx(genv)
try:
    el_tracker.doTrackerSetup()
except RuntimeError:
    el_tracker.exitCalibration()
assert el_tracker.getCalibrationResult() == 0

tracker = pylink.getEYELINK()
tracker.bitmapBackdrop(64, 48, [[(1, 2, 3)] * 64] * 48, 0, 0, 64, 48, 0, 0, pylink.BX_MAXCONTRAST)
assert tracker.isConnected() and not tracker.breakPressed()
assert tracker.doDriftCorrect(960, 540, 1, 1) is not pylink.ESC_KEY
tracker.applyDriftCorrect()
tracker.flushKeybuttons(0)
tracker.startRecording(1, 1, 1, 1)
began_ms = tracker.trackerTime()
pylink.pumpDelay(100)
assert tracker.isRecording() is pylink.TRIAL_OK and tracker.trackerTime() - began_ms >= 90
assert tracker.getLastButtonPress()[0] == 0
tracker.stopRecording()
tracker.sendMessage("TRIAL_RESULT %d" % pylink.TRIAL_OK)
tracker.closeDataFile()
os.makedirs("results", exist_ok=True)
tracker.receiveDataFile("p01.EDF", os.path.join("results", "p01_today.EDF"))
tracker.close()
win.close()
gaze = tracker.gaze
"""


def run(script, folder, *arguments):
    """The sources that it ran on, their session files, and all that it printed."""
    command, env = [sys.executable, "-c", HARNESS, *arguments], psychopy_environment()
    done = subprocess.run(command, input=script, env=env, cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    sources, sessions = zip(*re.findall("ran on (.*) to (.*)", done.stdout), strict=True)
    return sources, sessions, done.stdout


def check_whole_experiment(folder, session):
    edf = (folder / "data" / "p01.edf").read_text()
    steps = re.findall("!CAL CALIBRATION|!CAL VALIDATION|DRIFTCORRECT|TRIALID|START|END|TRIAL_RESULT", edf)
    trial = ["DRIFTCORRECT", "TRIALID", "START", "END", "TRIAL_RESULT"]
    assert steps == ["!CAL CALIBRATION", "!CAL VALIDATION", *trial * 2]
    results = read_session(Path(session)).calibrations
    assert [result.procedure for result in results] == ["calibration", "validation", *["drift_check"] * 2]
    assert {result.outcome for result in results} == {"good"}
    assert [(found.eye, found.mean_deg) for found in gazed.read(session).validations] == [("R", 0.35)]


def test_the_gazed_script_runs_unchanged_on_every_source(tmp_path):
    (recording := tmp_path / "gaze.csv").write_text(
        "t_ms,x_deg,y_deg\n" + "".join(f"{t},1,2\n" for t in range(500))
    )
    with ExitStack() as stack:
        daemons = [
            stack.enter_context(fake_daemon(tmp_path)),
            stack.enter_context(running_daemon(tmp_path)),
            stack.enter_context(running_daemon(tmp_path, source="mouse")),
            stack.enter_context(running_daemon(tmp_path, "--loop", source=recording)),
        ]
        sources, sessions, _ = run(WITH_GAZED, tmp_path, *(f"{daemon.port} {KEYS}" for daemon in daemons))
    assert sources == ("eyelink", "simulate", "mouse", "gaze.csv")
    check_whole_experiment(tmp_path, sessions[0])


def test_the_gazed_script_runs_on_the_real_pylink(loopback_only, tmp_path):
    """Once on dummy mode's own answers, and once with the Host PC's faked."""
    pytest.importorskip("pylink")
    (alone := tmp_path / "alone").mkdir()
    with fake_daemon(alone, library="dummy") as dummy, fake_daemon(tmp_path, library="real") as real:
        _, sessions, printed = run(WITH_GAZED, tmp_path, f"{dummy.port} c escape", f"{real.port} {KEYS}")
    assert re.findall("(No drift check|The EDF was not fetched): (.*)", printed) == [
        *[("No drift check", "doDriftCorrect failed: Invalid tracker mode")] * 2,
        ("The EDF was not fetched", "the tracker did not send P01.EDF; is that its name?"),
    ]
    check_whole_experiment(tmp_path, sessions[1])


def test_a_pylink_script_ports_by_its_connection_and_graphics_lines(tmp_path):
    with fake_daemon(tmp_path) as lab, running_daemon(tmp_path) as desk:
        sources, *_ = run(PORTED, tmp_path, f"{lab.port} {KEYS}", str(desk.port))
    assert sources == ("eyelink", "simulate")
    assert "TRIAL_RESULT 0" in (tmp_path / "results" / "p01_today.EDF").read_text()


def test_the_pylink_script_uses_real_names():
    """It cannot be run: it would connect."""
    pylink = pytest.importorskip("pylink")
    for variable, owner in {"pylink": pylink, "tracker": pylink.EyeLink, "sample": pylink.Sample}.items():
        names = re.findall(rf"\b{variable}\.(\w+)", WITH_PYLINK)
        assert names and all(hasattr(owner, name) for name in names)
