import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
from recording_files import assert_same, run_gazed, write

from gazed import GazedError, read
from gazed.formats import ReadOptions
from gazed.formats.reading.loading import load
from gazed.formats.recording import RecordingWarning

pytestmark = pytest.mark.filterwarnings("error")


@pytest.fixture
def folder(shared):
    return shared / "data" / "formats"


@pytest.mark.parametrize("index", range(17))
def test_matches_the_manifest(folder, index):
    entry = json.loads((folder / "manifest.json").read_text(encoding="utf-8"))[index]
    path, truth = folder / entry["file"], entry["truth"]
    if not truth["n_samples"]:
        with pytest.raises(GazedError, match="no samples"):
            read(path)
        return
    info = json.loads(run_gazed("info", path, "--json"))
    assert (info["samples"], info["eyes"]) == (truth["n_samples"], truth["eyes"])
    assert info["lost_samples"] == truth["n_lost"]
    # The file with no header states neither; its events file gives 500 Hz and one block.
    assert (info["rate_hz"], info["blocks"]) == (truth["rate_hz"] or 500, truth["n_blocks"] or 1)
    contents = load(path, ReadOptions())
    for side, expected in truth["first_valid"].items():
        x, y, _ = contents.eyes[side]
        first = np.isfinite(x).argmax()
        np.testing.assert_allclose([contents.t_ms[first], x[first], y[first]], expected, rtol=0, atol=0.051)


def test_edf_and_asc_of_one_recording_agree(folder, tmp_path, capfd):
    (awkward := tmp_path / "实验 数据").mkdir()
    edf = read(shutil.copyfile(folder / "left_eye.edf", awkward / "左 眼.edf"))
    asc = read(folder / "left_eye.asc")
    assert_same(edf, asc)
    assert edf.screen == asc.screen
    assert [(t_ms, text.split("\n")[0].strip()) for t_ms, text in edf.messages] == asc.messages
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("name", ["mono1000", "monoRemote500", "left_eye", "bino1000"])
def test_geometry_without_end_lines_is_close_to_theirs(folder, tmp_path, name):
    lines = (folder / f"{name}.asc").read_bytes().splitlines(keepends=True)
    path = write(tmp_path / "a.asc", b"".join(line for line in lines if not line.startswith(b"END")))
    assert read(path).screen.x_px_per_deg == pytest.approx(
        read(folder / f"{name}.asc").screen.x_px_per_deg, 0.03
    )


def test_a_cut_edf_is_read_up_to_the_cut(folder, tmp_path):
    data = (folder / "ten_blocks.edf").read_bytes()
    whole = load(folder / "ten_blocks.edf", ReadOptions())
    for size in (57_713, 60_081, 101_585):  # in a position, in a time, in a pupil size
        with pytest.warns(RecordingWarning, match="cut off"):
            part = load(write(tmp_path / "a.edf", data[:size]), ReadOptions())
        count = len(part.t_ms)
        assert count > 0.8 * len(whole.t_ms) * (size - 30_000) / len(data)
        np.testing.assert_array_equal(part.t_ms, whole.t_ms[:count])
        np.testing.assert_array_equal(part.eyes["R"], np.array(whole.eyes["R"])[:, :count])


def test_a_garbled_time_in_an_edf_is_a_warning_or_an_error(folder, tmp_path):
    data = bytearray((folder / "ten_blocks.edf").read_bytes())
    time_at = 60_078
    data[time_at + 1] = 0xC1
    with pytest.warns(RecordingWarning, match="count as lost"):
        recording = read(write(tmp_path / "a.edf", data))
    assert (list(recording.eyes), recording.t_ms[0]) == (["R"], 9204577)
    data[time_at] = 0xC1  # beyond 2**31, which makes the library count all times from zero
    with pytest.raises(GazedError, match="damaged"):
        read(write(tmp_path / "a.edf", data))


def test_a_garbled_position_in_an_edf_counts_as_lost(folder, tmp_path):
    whole = load(folder / "ten_blocks.edf", ReadOptions())
    data = bytearray((folder / "ten_blocks.edf").read_bytes())
    data[57_711] ^= 0x40
    with pytest.warns(RecordingWarning, match="1 samples are missing or damaged"):
        garbled = load(write(tmp_path / "a.edf", data), ReadOptions())
    ours, true = np.array(garbled.eyes["R"]), np.array(whole.eyes["R"])
    assert np.isnan(ours[0]).sum() == np.isnan(true[0]).sum() + 1
    np.testing.assert_array_equal(ours[~np.isnan(ours)], true[~np.isnan(ours)])


def test_a_ruined_edf_is_an_error(tmp_path):
    with pytest.raises(GazedError, match=r"damaged|no samples"):
        read(write(tmp_path / "a.edf", b"SR_RESEARCH_1000FILE\n" + np.random.default_rng(0).bytes(5000)))


def test_where_the_edf_library_does_not_load_the_error_says_to_convert(tmp_path):
    write(tmp_path / "eyelinkio" / "__init__.py", "raise OSError('wrong ELF class')")
    result = subprocess.run(
        [sys.executable, "-m", "gazed", "info", write(tmp_path / "a.edf", "SR_RESEARCH_1000FILE\n")],
        env=os.environ | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "not available on this platform" in result.stderr and "edf2asc" in result.stderr


def test_validations_are_listed_in_file_order(folder):
    def listed(name):
        found = json.loads(run_gazed("info", folder / name, "--json"))["validations"]
        return [(each["eye"], each["mean_deg"], each["max_deg"]) for each in found]

    assert listed("mono1000.asc") == [("R", 0.38, 0.69)]
    assert listed("bino1000.asc") == [("L", 0.35, 0.48), ("R", 0.3, 0.91)]
    assert listed("left_eye.edf") == listed("left_eye.asc") != []
    assert "R 0.38° mean, 0.69° max" in run_gazed("info", folder / "mono1000.asc")
