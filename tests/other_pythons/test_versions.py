"""The daemon on the oldest and the newest Python that it supports."""

import json
import os
import subprocess
from pathlib import Path

import eyelinkio
import pytest
from daemons import private_folders

ROOT = Path(__file__).parents[2]
EDF = Path(eyelinkio.__file__).parent / "tests" / "data" / "test_raw.edf"
# As the installed `gazed` command does, this keeps the working folder off its own import path.
GAZED = "import sys; sys.path.remove(''); from gazed.cli.main import main; main()"


@pytest.mark.parametrize("version", ["3.10", "3.14"])
def test_an_edf_is_replayed_and_reported_from_a_folder_that_shadows_the_standard_library(
    version, environment, tmp_path
):
    for name in ("random", "pickle", "socket"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the working folder')")
    env = {**os.environ, **private_folders(tmp_path), "PYTHONPATH": str(ROOT)}
    env.pop("PYTHONSAFEPATH", None)

    def gazed(*arguments):
        command = [environment(f"python-{version}") / "bin" / "python", "-c", GAZED, *arguments]
        run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return run.stdout

    replay = json.loads(gazed("replay", EDF, "--seconds", "3", "--json"))
    assert (replay["samples"], replay["samples_dropped"]) == (3000, 0)
    assert replay["predictions"] > 0
    gazed("report", ROOT / "tests" / "recorder" / "version-1.mcap", "--out", "report.html")
    assert "Made by gazed" in (tmp_path / "report.html").read_text(encoding="utf-8")
