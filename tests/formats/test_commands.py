import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from recording_files import (
    T_MS,
    X_PX,
    Y_PX,
    asc_block,
    asc_rows,
    asc_text,
    assert_same,
    assert_standard,
    run_gazed,
    table_text,
    write,
)

from gazed import GazedError, read
from gazed.formats.outputs import output_paths

CONFIG = "[screen]\nwidth_px = 1280\nheight_px = 1024\nwidth_cm = 40\nheight_cm = 30\ndistance_cm = 60\n"


def test_info_needs_no_geometry_and_says_where_it_came_from(tmp_path):
    path = write(tmp_path / "a.asc", asc_text(asc_block([], end=""), asc_block(end="")))
    info = json.loads(run_gazed("info", path, "--json"))
    assert [info[key] for key in ("samples", "rate_hz", "blocks", "eyes", "duration_s")] == [
        40,
        1000,
        2,
        "L",
        0.04,
    ]
    assert (info["noise_rms"]["L"], info["noise_unit"]) == (pytest.approx(np.hypot(3.7, 1.3), 0.01), "px")
    assert info["geometry"].startswith("none")
    assert "the config's screen" in run_gazed("info", path, "--config", write(tmp_path / "lab.toml", CONFIG))
    assert "END lines" in run_gazed("info", write(path, asc_text()))


def test_file_options_reach_the_reader(tmp_path):
    path = write(tmp_path / "a.csv", table_text("when,h,v"))
    options = shlex.split("--time-column when --x-column h --y-column v --position-unit deg --eyes R")
    run_gazed("export", path, "--out", tmp_path / "b.csv", *options)
    assert_standard(read(tmp_path / "b.csv"), "R")


@pytest.mark.parametrize("to", ["csv", "bids", "asc"])
def test_inputs_of_one_name_get_outputs_of_their_own(tmp_path, to):
    names = ["one/a.asc", "two/a.asc", "two/A.txt", "deep/two/a.asc", "a_.asc"]
    inputs = [
        write(tmp_path / name, asc_text(asc_block(asc_rows(t_ms=T_MS + n)))) for n, name in enumerate(names)
    ]
    outputs = run_gazed("export", *inputs, "--out", tmp_path / "out", "--to", to).splitlines()
    assert len({output.lower() for output in outputs}) == len(inputs)
    for path, output in zip(inputs, outputs, strict=True):
        assert_same(read(output), read(path))


def test_output_names():
    inputs = [Path(name) for name in ("a.b.npz", "c.asc.gz", "d.asc", "d.edf", "x/e.asc", "y/e.asc")]
    assert [path.stem for path in output_paths(inputs, Path("out"), ".csv")] == [
        "a.b",
        "c",
        "d_asc",
        "d_edf",
        "x_e",
        "y_e",
    ]


def test_no_input_is_overwritten(tmp_path):
    path = write(tmp_path / "a.csv", table_text())
    bids = run_gazed("export", path, "--out", tmp_path, "--to", "bids").strip()
    for arguments in (
        [path, "--out", path],
        [path, "--out", tmp_path],
        [bids, "--out", tmp_path, "--to", "bids"],
    ):
        with pytest.raises(GazedError, match="is an input"):
            run_gazed("export", *arguments)
    assert path.read_text() == table_text()


def test_a_new_bids_export_leaves_no_eye_of_the_old_one(tmp_path):
    both = asc_block(asc_rows("\t  320.0\t  256.0\t  800.0\t....."), "LEFT\tRIGHT")
    for text in (asc_text(both), asc_text()):
        output = run_gazed("export", write(tmp_path / "a.asc", text), "--out", tmp_path, "--to", "bids")
    assert list(read(output.strip()).eyes) == ["L"]


@pytest.mark.parametrize(("name", "printed"), [("recordings.md", "1000.0"), ("export.md", "xpos_left")])
def test_the_examples_in_the_docs_run(tmp_path, monkeypatch, capsys, name, printed):
    page = (Path(__file__).parents[2] / "docs" / name).read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "p01.asc", asc_text())
    write(tmp_path / "gaze.csv", table_text("when,h,v", (T_MS, X_PX, Y_PX / 7)))
    write(tmp_path / "lab.toml", CONFIG)
    for command in re.findall(r"^gazed (.*)", page, re.MULTILINE):
        assert run_gazed(*shlex.split(command, comments=True))
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, {})
    assert printed in capsys.readouterr().out
