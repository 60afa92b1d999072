"""Seeded: what is written reads back, and damage never gives a wrong value or a traceback."""

import gzip
import io
import warnings

import numpy as np
import pandas as pd
import pytest
from recording_files import T_MS, X_DEG, Y_DEG, asc_text, assert_same, table_text, write

from gazed import GazedError, read
from gazed.export.bids import write_bids
from gazed.export.csv import write_csv
from gazed.formats import Eye, Recording
from gazed.geometry import Screen

SCREEN = Screen(1280, 1024, 40, 50)


def random_recording(seed, path):
    random = np.random.default_rng(seed)
    count, rate_hz = random.integers(50, 400), random.choice([250.0, 500.0, 1000.0, 2000.0])
    flags = (random.random(count) < 0.02).astype(np.uint8)
    flags[0] = 1
    t_ms = random.integers(10**8) + np.cumsum(1000 / rate_hz + 700.0 * flags)
    eyes = {}
    for side in random.choice(["L", "R", "LR"]):
        values = random.normal([[0], [0], [900]], 8, (3, count)).astype(random.choice(["f4", "f8"]))
        values[:, random.random(count) < 0.1] = np.nan
        eyes[side] = Eye(*values)
    messages = [(t_ms[3], '"Größe" 7'), (t_ms[9], "=1+1")]
    return Recording(path, t_ms, eyes, flags, rate_hz, SCREEN, messages)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_exports_read_back_unchanged(tmp_path, seed):
    recording = random_recording(seed, tmp_path)
    write_csv(recording, tmp_path / "a.csv")
    tables = write_bids(recording, tmp_path, tmp_path / "sub-1" / "beh" / "sub-1_task-a")
    for path in (tmp_path / "a.csv", *tables):
        assert_same(again := read(path), recording)
        assert again.rate_hz == recording.rate_hz
    assert (again.messages, again.screen) == (recording.messages, SCREEN)
    eye = next(iter(recording.eyes.values()))
    for path, dialect in ((tmp_path / "a.csv", {}), (tables[0], {"sep": "\t", "header": None})):
        table = pd.read_csv(path, **dialect)
        expected = [recording.t_ms, eye.x_deg, eye.y_deg, eye.pupil]
        np.testing.assert_allclose(table.iloc[:, :4].T, expected, rtol=1e-12)


def npz_bytes():
    np.savez_compressed(file := io.BytesIO(), t_ms=T_MS, x_deg=X_DEG, y_deg=Y_DEG)
    return file.getvalue()


FILES = {
    "a.asc": asc_text().encode(),
    "a.asc.gz": gzip.compress(asc_text().encode(), mtime=0),
    "a.csv": table_text().encode(),
    "a.npz": npz_bytes(),
}


def read_damaged(path, data):
    """The samples, which are checked, and whether there was a warning; None after an error."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            recording = read(write(path, data), SCREEN)
        except GazedError as error:
            assert path.name in str(error)
            return None
    assert np.isin(recording.t_ms, T_MS).all()
    rows, (eye,) = T_MS.searchsorted(recording.t_ms), recording.eyes.values()
    np.testing.assert_allclose([eye.x_deg, eye.y_deg], [X_DEG[rows], Y_DEG[rows]], atol=1e-4)
    return len(rows), bool(caught)


@pytest.mark.parametrize("name", FILES)
def test_a_cut_file_gives_the_good_part(tmp_path, name):
    data = FILES[name]
    for size in np.random.default_rng(1).integers(len(data), size=120):
        result = read_damaged(tmp_path / name, data[:size])
        if name in ("a.asc", "a.csv") and size > 400:
            count, warned = result
            rows = data[:size].count(b"\n10")
            assert rows - 1 <= count <= rows + 1
            assert warned or b"\n" in data[size - 1 : size + 1] or data[size - 1 : size + 1] == b".."


@pytest.mark.parametrize("name", FILES)
def test_a_garbled_file_gives_no_wrong_value(tmp_path, name):
    """A digit that becomes another digit leaves a well-formed file, so text is garbled with anything else."""
    random = np.random.default_rng(2)
    for _ in range(150):
        data = bytearray(FILES[name])
        at, length = random.integers(len(data)), random.integers(1, 30)
        data[at : at + length] = random.choice(list(b'\0\xff\xc3"#zQ%'), length).astype(np.uint8).tobytes()
        if result := read_damaged(tmp_path / name, bytes(data)):
            count, warned = result
            assert warned or count == len(T_MS), data[at - 60 : at + 60]
