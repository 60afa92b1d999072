import json
import re
import runpy
import sys
from pathlib import Path

import pytest
from daemons import running_daemon, wait_for
from field_loss_data import QuickForest, QuickSvm, table_text, write

from gazed.cli.main import build_app
from gazed.errors import GazedError
from gazed.field_loss import DISCLAIMER
from gazed.field_loss.models import classifiers
from gazed.formats.session.reader import read_session
from gazed.wire.protocol import FieldLoss

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def small_grids(monkeypatch):
    monkeypatch.setattr(classifiers.Forest, "candidates", QuickForest.candidates)
    monkeypatch.setattr(classifiers.Svm, "candidates", QuickSvm.candidates)


def gazed(*arguments):
    arguments = list(map(str, arguments))
    build_app(arguments)(arguments, standalone_mode=False)


def example(language):
    page = (ROOT / "docs" / "field-loss.md").read_text(encoding="utf-8")
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_docs_from_training_to_the_live_stream_and_its_report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for program, *arguments in map(str.split, example("sh").splitlines()):
        if program == "python":
            monkeypatch.setattr(sys, "argv", arguments)
            runpy.run_path(str(ROOT / arguments[0]))
        else:
            gazed(*arguments)
    printed = capsys.readouterr().out
    assert printed.count(DISCLAIMER) == 3
    assert re.search(r"each participant +6 ", printed)
    assert Path("evaluation.png").read_bytes().startswith(b"\x89PNG")

    with running_daemon(tmp_path, "--record", config=example("toml")) as daemon, daemon.connect() as gaze:
        path = gaze.recording_path(30)
        exec(example("python"), {"gaze": gaze})
        estimate = wait_for(lambda: gaze.field_loss)
        wait_for(lambda: gaze.field_loss.windows > estimate.windows)
    assert re.fullmatch(r"\S+ \(\S+ to \S+\) \n", capsys.readouterr().out)
    assert estimate.likelihood in [each.likelihood for each in read_session(path).messages(FieldLoss)]
    gazed("report", path, "--out", "report.html")
    assert DISCLAIMER in Path("report.html").read_text(encoding="utf-8")


def test_evaluate_prints_json_and_progress(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    table = write(tmp_path, table_text(3, sizes=(0, 2, 5)))
    gazed("cfl", "evaluate", table, "--model", "svm", "--sizes", 5, "--json", "--jobs", 1)
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert result["accuracy"] == result["trial"]["accuracy"] > 0.8
    assert (result["trial"]["count"], result["trial"]["chance"]["accuracy"]) == (48, 0.5)
    assert result["disclaimer"] == DISCLAIMER
    assert "Leaving out each participant" in printed.err


def test_score_gives_each_trial_in_json(cohort_list, forest_path, capsys):
    gazed("cfl", "score", cohort_list, "--model", forest_path, "--json")
    scores = json.loads(capsys.readouterr().out)["scores"]
    assert [score["likelihood"] > 0.5 for score in scores] == [False, True] * 4
    assert scores[0]["trials"][0]["trial"] == "S01__0deg.npz: block 1"


@pytest.mark.parametrize(
    ("command", "option", "value", "message"),
    [
        ("train", "--out", "table.csv", "ends in .onnx"),
        ("evaluate", "--figure", "table.csv", "ends in .png"),
        ("evaluate", "--sizes", "big", "--sizes takes numbers"),
        ("evaluate", "--curve-ms", "1.6", "from 50 to 10000 ms"),
        ("score", "--model", "table.csv", "not a usable ONNX model"),
    ],
)
def test_bad_options_are_refused_and_the_table_is_kept(
    tmp_path, monkeypatch, command, option, value, message
):
    monkeypatch.chdir(tmp_path)
    table = write(tmp_path, table_text())
    with pytest.raises(GazedError, match=message):
        gazed("cfl", command, table, option, value)
    assert table.read_text() == table_text()
