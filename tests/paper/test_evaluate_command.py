import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_saccades import write_recording
from typer.testing import CliRunner

from gazed.cli.main import build_app
from gazed.errors import GazedError
from gazed.training.paper.approaches import APPROACHES
from gazed.training.paper.train import train_approach


def gazed(*arguments):
    arguments = list(map(str, arguments))
    result = CliRunner().invoke(build_app(arguments), arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def evaluate(*arguments):
    return gazed("evaluate", *arguments, "--workers", 1)


def test_all_approaches_give_the_table_and_figures(corpus, tmp_path):
    printed = evaluate(corpus, "--approach", "all", "--repeats", 1, "--epochs", 1, "--out", tmp_path).stdout
    rows = json.loads((tmp_path / "table.json").read_text())["rows"]
    assert [row["name"] for row in rows] == ["hold", *APPROACHES]
    for row, line in zip(rows, printed.splitlines()[-len(rows) :], strict=True):
        assert line.split()[0] == row["name"]
        assert f"{row['all']['mean_deg']:.2f} " in line
        assert row["under_5"]["mean_deg"] < row["over_15"]["mean_deg"] < row["over_15"]["p95_deg"]
    assert all(row["execution_ms"] > 0 for row in rows[1:])
    assert len(list(tmp_path.glob("by-*.png"))) == 4


def test_scoring_a_model_on_those_it_learned_from_is_pointed_out(corpus, tmp_path):
    model = tmp_path / "model.npz"
    train_approach("polynomial", list(corpus.glob("sim[01]*")), model, workers=1)
    assert "same ids as 2 of these 5" in evaluate(corpus, "--model", model).stderr
    assert not evaluate(*corpus.glob("sim[34]*"), "--model", model).stderr


def test_the_shipped_model_is_scored_as_by_the_independent_scorer(shared, scorer, tmp_path):
    recordings = tmp_path / "recordings"
    recordings.mkdir()
    for path in sorted((shared / "data" / "test" / "video").glob("*.npz"))[::11]:
        # Renamed, since other people in the training sets have the same ids.
        (recordings / f"new-{path.name}").write_bytes(path.read_bytes())
    gazed("predict", *recordings.iterdir(), "--out", tmp_path / "rows")
    expected = scorer["score"](recordings, tmp_path / "rows")

    report = json.loads(evaluate(recordings, "--json").stdout)
    hold, shipped = report["rows"]
    assert hold["all"]["mean_deg"] == pytest.approx(expected["landing_hold_deg"], abs=0.002)
    assert shipped["under_5"]["mean_deg"] == pytest.approx(expected["landing_under_5_deg"], abs=0.002)
    by_update_deg = [error["mean_deg"] for error in shipped["by_update"]]
    assert by_update_deg == pytest.approx(expected["landing_by_update_deg"], abs=0.002)
    assert shipped["parameters"] > 0 < shipped["execution_ms"]
    assert report["warnings"] == []


def test_the_shipped_model_knows_whom_it_learned_from(shared):
    recording = min((shared / "data" / "train" / "video").glob("*.npz"))
    assert "same ids as 1 of these 1" in evaluate(recording).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--approach", "Z", "--out", "{out}"], "no approach 'Z': choose from polynomial, A"),
        (["--approach", "F"], "needs --out"),
        (["--approach", "F", "--model", "shipped"], "run them apart"),
        (["--approach", "F", "--out", "{corpus}/results"], "among the recordings"),
        (["--model", "{out}/absent.onnx"], "absent.onnx"),
    ],
)
def test_mistakes_are_named(corpus, tmp_path, arguments, message):
    with pytest.raises(GazedError, match=message):
        evaluate(corpus, *(argument.format(corpus=corpus, out=tmp_path) for argument in arguments))


def test_recordings_without_saccades_are_refused(tmp_path):
    with pytest.raises(GazedError, match="no saccades"):
        evaluate(write_recording(tmp_path / "still.npz", count=0))


def test_the_shipped_model_needs_no_pytorch(corpus):
    command = [sys.executable, "-Ximporttime", "-m", "gazed", "evaluate", corpus / "sim0__run0.npz", "--json"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr.split()
    assert "onnxruntime" in imports
    assert "torch" not in imports


def test_the_commands_in_the_manual_run(corpus, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "paper.md").read_text(encoding="utf-8")
    commands = re.findall(r"^gazed (.+)", manual, re.MULTILINE)
    shutil.copytree(corpus, tmp_path / "data" / "train")
    (tmp_path / "data" / "test" / "video").mkdir(parents=True)
    write_recording(tmp_path / "data" / "test" / "video" / "new__1.npz", count=5, seed=99)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.cpu_count", lambda: 1)  # each further process takes seconds to start
    for command in commands:
        gazed(*re.sub(r"(--epochs|--repeats) \d+", r"\1 1", command).split())
    rows = json.loads(Path("video", "table.json").read_text())["rows"]
    assert [row["name"] for row in rows] == ["hold", "F", "shipped"]
