from pathlib import Path

import pandas as pd
import pytest
from daemons import run_gazed
from signals import noise, raw_samples, saccade, times_ms

from gazed.analysis.hint_table import read_hint_table
from gazed.bench.npz_file import save_npz
from gazed.errors import GazedError
from gazed.formats.recording import RecordingWarning

HEADER = "recording,t_ms,x_deg,y_deg,weight\n"


def hints_in(tmp_path, text, names=("a.npz",)):
    (tmp_path / "hints.csv").write_text(text, "utf-8")
    found = read_hint_table(tmp_path / "hints.csv", list(map(Path, names)), "utf-8")
    return [[(hint.t_ms, hint.points_deg, hint.weights) for hint in own] for own in found]


def test_rows_of_one_recording_and_time_are_one_set(tmp_path):
    text = HEADER + "a,900,,,\na,100,1,2,3\nb,100,7,7,\nother,0,0,0,\na.npz,100,4,5,1\n"
    assert hints_in(tmp_path, text, ["x/a.npz", "b.asc"]) == [
        [(100, [(1, 2), (4, 5)], [3, 1]), (900, [], [])],
        [(100, [(7, 7)], [])],
    ]


def test_a_spreadsheets_export_reads_the_same(tmp_path):
    text = "\ufeffRecording;T_ms;X_deg;Y_deg\r\na;100;1,5;-2\r\n"
    assert hints_in(tmp_path, text) == [[(100, [(1.5, -2)], [])]]


def test_a_recording_without_rows_is_named(tmp_path):
    with pytest.warns(RecordingWarning, match="such as b"):
        assert hints_in(tmp_path, HEADER + "a,0,1,1,\n", ["a.npz", "b.npz"])[1] == []


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("recording,t_ms,x_deg\na,0,1\n", "y_deg is missing"),
        (HEADER + "z,0,1,1,\n", "no row for a; it names recordings such as z"),
        (HEADER + "a,,1,1,\n", "line 2: t_ms is empty"),
        (HEADER + "a,0,1,1,\na,5,960,540,\n", "line 3.*not a place in degrees"),
        (HEADER + "a,0,1,,\n", "line 2.*not a place in degrees"),
        (HEADER + "a,0,1,1,2\na,0,2,2,\n", "weights must be finite"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(GazedError, match=cause):
        hints_in(tmp_path, text)


def test_predict_names_the_candidate(tmp_path):
    t_ms = times_ms()
    path = save_npz(tmp_path / "a.npz", raw_samples(t_ms, saccade(t_ms, 500, 9) + noise(t_ms)))
    (tmp_path / "hints.csv").write_text(HEADER + "a,200,0,9,\na,200,9.5,0,\n")
    result = run_gazed(
        tmp_path, "predict", path, "--expect", tmp_path / "hints.csv", "--out", tmp_path / "out"
    )
    assert result.returncode == 0, result.stderr
    rows = pd.read_csv(tmp_path / "out" / "a.csv", index_col="t_ms")
    assert rows.loc[525, "candidate"] == 1
    assert rows.loc[525, "candidate_probability"] > 0.8
    assert rows.loc[:499, "candidate"].isna().all()
