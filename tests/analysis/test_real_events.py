"""The detector and `gazed events` on real recordings."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gazed
from gazed.analysis.display_changes import COMPLETED, STARTED
from gazed.analysis.tables import find_events
from gazed.analysis.timeline import Timeline

DOCS = Path(__file__).parents[2] / "docs" / "events.md"
pytestmark = pytest.mark.filterwarnings("ignore::gazed.formats.recording.RecordingWarning")


@pytest.mark.parametrize(
    "name",
    ["monoRemote500", "left_eye", "reading_eyetrack", "bino1000", "binoRemote250", "mono250", "mono2000"],
)
def test_the_trackers_own_fixations_end_where_ours_do(shared, name):
    path = shared / "data" / "formats" / f"{name}.asc"
    lines = path.read_text(errors="replace").splitlines()
    theirs_ms = np.array([float(line.split()[3]) for line in lines if line.startswith("EFIX")])
    recording = gazed.read(path)
    theirs_ms = theirs_ms[
        np.isin(theirs_ms, recording.t_ms)
    ]  # one file has events for trials without samples
    ours_ms = find_events(recording).fixations["end_ms"].to_numpy()
    assert (np.abs(ours_ms[:, None] - theirs_ms) <= 10).any(axis=0).mean() >= 0.85
    assert len(ours_ms) < 1.5 * len(theirs_ms)


def test_changes_on_small_reading_saccades_are_timed(shared):
    """A change is put wherever gaze steps 1° to 2.5° between two rests, found without the detector."""
    verdicts = []
    for path in sorted((shared / "data" / "train" / "reading").glob("*.npz"))[::24]:
        recording = gazed.read(path)
        timeline = Timeline(recording)
        x_deg = timeline.grid_deg[:, 0]
        rows = np.arange(100, len(x_deg) - 100)
        before, after = x_deg[rows - 40], x_deg[rows + 40]
        middle = (before + after) / 2
        crosses = (
            (x_deg[rows - 1] < middle) & (x_deg[rows] >= middle) & (x_deg[rows + 5] - x_deg[rows - 5] > 0.4)
        )
        clean = ~timeline.near_loss[rows - 40] & ~timeline.near_loss[rows + 40]
        for t_ms in timeline.grid_ms[rows[crosses & clean & (after - before > 1) & (after - before < 2.5)]]:
            recording.messages.extend([(t_ms, STARTED), (t_ms + 15, COMPLETED)])
        verdicts += find_events(recording).changes["verdict"].to_list()
    assert len(verdicts) > 300
    assert np.isin(verdicts, ["on time", "late"]).mean() >= 0.99


def test_the_command_on_a_labs_folder(shared, tmp_path):
    (tmp_path / "results" / "js").mkdir(parents=True)
    (areas := tmp_path / "runtime" / "dataviewer" / "js" / "aoi").mkdir(parents=True)
    shutil.copy(shared / "data" / "formats" / "mono1000.asc", tmp_path / "results" / "js" / "js.asc")
    (tmp_path / "results" / "broken.asc").write_text("no gaze here")
    (areas / "IA_1.ias").write_text("RECTANGLE\t1\t112\t284\t312\t484\tleft\n")
    command = [sys.executable, "-m", "gazed", "events", "results", "--out", "tables"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 1
    assert "broken.asc" in result.stderr and "IA_2.ias" in result.stderr and "Traceback" not in result.stderr
    tables = {path.name: pl.read_csv(path) for path in (tmp_path / "tables").iterdir()}
    first_trial = tables["js.fixations.csv"].filter(trial=1)
    assert first_trial.select("participant", "direction", "area").rows() == [
        ("js", "Left", None),
        ("js", "Left", None),
        ("js", "Left", "left"),
    ]
    assert tables["js.trials.csv"]["var_trial"].to_list() == [1, 2, 5, 6]
    assert len(tables) == 6

    text = DOCS.read_text(encoding="utf-8")
    variables = {"var_trial", "direction", "gap_duration", "t_x", "t_y"}
    assert (
        not {name for table in tables.values() for name in table.columns if f"`{name}`" not in text}
        - variables
    )
