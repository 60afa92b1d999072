"""Successful EDF reads, on the recordings that eyelinkio ships."""

import json
import subprocess
import sys

import numpy as np
import pytest
from recording_files import EYELINKIO_FILES, write

from gazed import read
from gazed.samples import RESTART
from gazed.workers import Worker


def read_with_eyelinkio(path):
    from eyelinkio import read_edf

    with Worker() as worker:  # the library prints
        return worker.call(read_edf, path)


@pytest.mark.filterwarnings("ignore:.*count as lost")
@pytest.mark.parametrize(
    ("name", "eyes", "rate_hz"), [("test_raw", "L", 1000), ("test_raw_binocular", "LR", 500)]
)
def test_gaze_is_what_eyelinkio_reads(name, eyes, rate_hz):
    path = EYELINKIO_FILES / f"{name}.edf"
    recording, theirs = read(path), read_with_eyelinkio(path)
    assert ("".join(recording.eyes), recording.rate_hz) == (eyes, rate_hz)
    rows = theirs["info"]["sample_fields"]
    for side, eye in recording.eyes.items():
        ending = {"L": "_left", "R": "_right"}[side] * (len(eyes) == 2)
        expected = theirs["samples"][[rows.index(f"xpos{ending}"), rows.index(f"ypos{ending}")]]
        ours = np.array(recording.screen.to_px(eye.x_deg, eye.y_deg, np))
        tracked = np.isfinite(ours[0])
        assert tracked.sum() >= np.isfinite(expected[0]).sum() - 4  # lone leaps count as lost
        np.testing.assert_allclose(ours[:, tracked], expected[:, tracked], atol=0.01)


def test_times_and_blocks_are_the_trackers():
    recording = read(EYELINKIO_FILES / "test_raw.edf")
    assert (len(recording.t_ms), np.count_nonzero(recording.flags & RESTART)) == (66_827, 2)
    assert round((recording.t_ms[-1] - recording.t_ms[0]) / 1000, 1) == 115.2


def test_the_reader_runs_nothing_from_the_working_folder(tmp_path):
    for module in ("random", "pickle", "numpy"):
        write(tmp_path / f"{module}.py", f"open({str(tmp_path / 'ran')!r}, 'w'); raise SystemExit(3)")
    script = write(tmp_path / "elsewhere" / "run.py", "from gazed.cli.main import main; main()")
    command = [sys.executable, script, "info", EYELINKIO_FILES / "test_raw.edf", "--json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path))["samples"] == 66_827
    assert not (tmp_path / "ran").exists()


def test_edf_npz_and_session_files_are_read_without_polars(tmp_path):
    write(tmp_path / "polars" / "__init__.py", "raise ImportError('not on this platform')")
    np.savez(tmp_path / "a.npz", t_ms=np.arange(20), x_deg=np.ones(20), y_deg=np.ones(20))
    script = (
        "import gazed, gazed.formats.session.reader, gazed.formats.reading.summary, sys;"
        "print([len(gazed.read(path).t_ms) for path in sys.argv[1:]])"
    )
    command = [sys.executable, "-c", script, "a.npz", EYELINKIO_FILES / "test_raw.edf"]
    assert subprocess.check_output(command, cwd=tmp_path, text=True).strip() == "[20, 66827]"
