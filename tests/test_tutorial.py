"""The tutorial's own script and commands, from the daemon's start to the report."""

import re
import subprocess
import sys
from pathlib import Path

from daemons import free_port, private_folders, run_gazed
from windows import psychopy_environment

PAGE = (Path(__file__).parents[1] / "docs" / "tutorial.md").read_text(encoding="utf-8")


def test_the_tutorial_leads_to_tables_and_a_report(tmp_path, monkeypatch):
    env = {**psychopy_environment(), **private_folders(tmp_path)}
    monkeypatch.chdir(tmp_path)
    port = free_port()
    _install, start, finish = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)
    (script,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)

    def follow(commands):
        for _, *arguments in map(str.split, commands.splitlines()):
            takes_port = arguments[0] in ("serve", "status", "stop")
            run = run_gazed(tmp_path, *arguments, *(["--port", port] if takes_port else []))
            assert run.returncode == 0, run.stderr

    try:
        follow(start)
        Path("first.py").write_text(script.replace("connect()", f"connect({port})"), encoding="utf-8")
        printed = subprocess.check_output([sys.executable, "first.py"], env=env, text=True)
        follow(finish.replace("FILE", re.search("Recorded to (.*)", printed)[1]))
    finally:
        run_gazed(tmp_path, "stop", "--port", port)
    (trials,) = Path("tables").glob("P01*.trials.csv")
    assert re.findall("saccade(?=,)|fixation(?=,)|pursuit(?=,)", trials.read_text().partition("\n")[2]) == [
        "saccade",
        "fixation",
        "pursuit",
    ]
    assert "pursuit" in Path("report.html").read_text(encoding="utf-8")
