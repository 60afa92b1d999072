"""npz, limits, and what reading leaves behind."""

import gzip
import subprocess
import sys

import numpy as np
import pytest
from recording_files import T_MS, X_DEG, Y_DEG, asc_text, assert_same, assert_standard, write

from gazed import GazedError, read
from gazed.formats.reading import limits

ARRAYS = {"t_ms": T_MS, "x_deg": X_DEG, "y_deg": Y_DEG}


def test_npz_needs_only_time_and_gaze(tmp_path):
    np.savez(tmp_path / "a.npz", **ARRAYS)
    assert_standard(read(tmp_path / "a.npz"))


@pytest.mark.parametrize(
    ("arrays", "complaint"),
    [
        ({"t_ms": T_MS}, "x_deg or y_deg"),
        (ARRAYS | {"y_deg": Y_DEG[1:]}, "y_deg has shape"),
        (ARRAYS | {"t_ms": T_MS * np.nan}, "not a time"),
        (ARRAYS | {"rate_hz": 0}, "rate_hz"),
        (ARRAYS | {"pupil": T_MS.astype(object)}, "allow_pickle=False"),
    ],
)
def test_npz_refusals(tmp_path, arrays, complaint):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(GazedError, match=complaint):
        read(tmp_path / "a.npz")


def test_a_missing_file_or_a_folder_is_an_error(tmp_path):
    for path in (tmp_path / "absent.asc", tmp_path):
        with pytest.raises(GazedError, match=path.name):
            read(path)


def test_line_length_limit(tmp_path):
    with pytest.raises(GazedError, match="line 2: longer than the limit"):
        read(write(tmp_path / "a.asc", "MSG\t1 a\n" + "7" * (limits.MAX_LINE_CHARACTERS + 1)))


def test_unpacking_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "_ANY_RATIO_BELOW_BYTES", 1 << 20)
    np.savez_compressed(tmp_path / "a.npz", t_ms=np.zeros(1 << 20))
    for path in (
        tmp_path / "a.npz",
        write(tmp_path / "a.asc.gz", gzip.compress(b"MSG\t1 a" + b"\n" * (8 << 20))),
    ):
        with pytest.raises(GazedError, match="200 times its size"):
            read(path)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(GazedError, match="larger than the limit"):
        read(write(tmp_path / "b.asc.gz", gzip.compress(asc_text().encode())))


def test_lean_reading_gives_the_same_samples_warnings_and_errors(tmp_path):
    path = write(tmp_path / "a.asc", asc_text() + "SFI")
    with pytest.warns(UserWarning, match="cut off") as caught:
        assert_same(read(path, lean=True), read(path))
    assert len(caught) == 2
    with pytest.raises(GazedError, match="no samples"):
        read(write(path, "MSG\t1 a\n"), lean=True)


def test_npz_and_lean_reading_load_no_table_or_edf_library(tmp_path):
    np.savez(tmp_path / "a.npz", **ARRAYS)
    write(tmp_path / "a.asc", asc_text())
    script = (
        "import sys, gazed; gazed.read('a.npz'); gazed.read('a.asc', lean=True);"
        "print({'polars', 'eyelinkio', 'zmq'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == "set()"
