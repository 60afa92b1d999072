"""The eye-tracking demos that PsychoPy ships, on a real recording, with only the tracker changed."""

import shutil
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import tables
from bridges.desk import HEIGHT
from bridges.experiments import TRACKER, choose_gazed, compiled, experiment, running
from daemons import running_daemon, wait_for

from gazed.messages import Sample

DEMOS = Path(find_spec("psychopy").origin).parent / "demos"
# The demos name this monitor, which a user describes in Monitor Center.
DESCRIBE_MONITOR = """
from psychopy import monitors
monitor = monitors.Monitor("55w_60dist", width=55, distance=60)
monitor.setSizePix((640, 360))
monitor.save()
"""
pytestmark = pytest.mark.usefixtures("loopback_only")


@pytest.fixture(scope="module")
def daemon(shared, tmp_path_factory):
    """On the default port, which a demo does not name."""
    recording = shared / "data" / "test" / "pictures" / "p01__pictures.npz"
    with running_daemon(tmp_path_factory.mktemp("replay"), "--loop", source=recording, port=5570) as daemon:
        yield daemon


@pytest.fixture
def follows_gaze(daemon):
    """Checks that positions which a demo was given are the recording's, in a window of this height."""
    with daemon.connect() as gaze, closing(gaze.subscribe([Sample])) as subscription:

        def check(positions, height):
            samples = [sample for sample in subscription.pending() if sample.valid]
            time_s, x_deg, y_deg = np.array([(s.acquired_s, s.x_deg, s.y_deg) for s in samples]).T
            x_px, y_px = gaze.screen.to_px(x_deg, y_deg, np)
            asked_s, x, y = np.array(positions).T
            across = np.interp(asked_s, time_s, (x_px / gaze.screen.width_px - 0.5) * 16 / 9) - x / height
            up = np.interp(asked_s, time_s, 0.5 - y_px / gaze.screen.height_px) - y / height
            assert np.median(np.hypot(across, up)) < 0.01

        yield check


def stored(folder, table):
    (path,) = folder.rglob("*.hdf5")
    with tables.open_file(path) as file:
        return file.get_node(f"/data_collection/events/eyetracker/{table}").read()


@pytest.mark.parametrize("name", ["Eyetracking_visual_search", "eyetracking", "eyetracking_custom_cal"])
def test_a_builder_demo(name, daemon, desk, follows_gaze, tmp_path):
    shutil.copytree(DEMOS / "builder" / "Hardware" / name, tmp_path, dirs_exist_ok=True)
    exp = experiment(next(tmp_path.glob("*.psyexp")))
    choose_gazed(exp, daemon.port)
    with running(compiled(exp, tmp_path), desk) as run:
        desk.press_until("space", lambda: run.alive() and len(run.positions()) > 100)
        desk.press_until("Escape", run.has_ended)
        assert run.wait() == 0, run.output
    assert "Traceback" not in run.output
    follows_gaze(run.positions(), height=1)
    if exp.settings.params["Save hdf5 file"]:
        assert len(stored(tmp_path, "MonocularEyeSampleEvent")) > 100


def test_an_experiment_compiled_from_the_command_line_has_gazeds_settings(desk, tmp_path):
    exp = experiment(DEMOS / "builder" / "Hardware" / "Eyetracking_visual_search" / "visualSearch.psyexp")
    choose_gazed(exp, 5599)
    in_builder = compiled(exp, tmp_path).read_text(encoding="utf-8-sig")
    command = [sys.executable, "-m", "psychopy.scripts.psyexpCompile", "study.psyexp", "-o", "study.py"]
    subprocess.run(command, cwd=tmp_path, env=desk.environment, check=True, capture_output=True)
    script = (tmp_path / "study.py").read_text(encoding="utf-8-sig")
    assert "'port': 5599" in script
    assert script.partition("def setupDevices")[2] == in_builder.partition("def setupDevices")[2]


@pytest.mark.parametrize(("name", "height"), [("simple", HEIGHT), ("validation", 1), ("gcCursor/run", 1)])
def test_a_coder_demo(name, height, desk, follows_gaze, tmp_path):
    shutil.copytree(DEMOS / "coder" / "iohub" / "eyetracking", tmp_path, dirs_exist_ok=True)
    script = tmp_path / f"{name}.py"
    script.write_text(script.read_text("utf-8").replace("eyetracker.hw.mouse.EyeTracker", TRACKER), "utf-8")
    subprocess.run([sys.executable, "-c", DESCRIBE_MONITOR], env=desk.environment, check=True)
    with running(script, desk) as run:
        desk.press_until("space", lambda: run.alive() and run.positions())
        wait_for(lambda: run.alive() and (len(run.positions()) > 30 or name != "simple"))
        desk.press_until("space", run.has_ended)
        assert run.wait() == 0, run.output
    assert "Traceback" not in run.output
    assert ("mean_error:" in run.output) == (name == "validation")
    follows_gaze(run.positions(), height)
