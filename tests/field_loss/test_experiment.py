"""The shipped experiment, which collects recordings to train on."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from daemons import running_daemon
from field_loss_data import QuickForest, load
from windows import psychopy_environment

from gazed.field_loss.evaluation import study
from gazed.formats.recording import RecordingWarning

SCRIPT = Path(__file__).parents[2] / "scripts" / "field_loss_dots.py"


def test_the_experiment_saves_recordings_that_train_as_they_are(tmp_path, cohort_trials):
    with running_daemon(tmp_path, "--record") as daemon:
        command = [
            sys.executable,
            SCRIPT,
            "P1",
            "--port",
            str(daemon.port),
            "--trials",
            "1",
            "--seconds",
            "1.5",
        ]
        printed = subprocess.check_output(command, env=psychopy_environment(), encoding="utf-8", timeout=120)
    saved = Path(printed.rpartition("saved ")[2].splitlines()[0])
    shutil.copy(saved, saved.with_name("copy.mcap"))
    with pytest.warns(RecordingWarning, match="left out"):
        trials = load(saved.parent)
    assert sorted(trial.viewer for trial in trials) == [("P1", "6°"), ("P1", "control")]
    assert all(len(trial.history) and len(trial.trace) >= 1400 for trial in trials)
    validator = study.Validator(QuickForest, jobs=1)
    card, _ = study.train([*trials, *cohort_trials], validator, 1600, True, tmp_path / "model.onnx")
    assert "P1" in card.participants
