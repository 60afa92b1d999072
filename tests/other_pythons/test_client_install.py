"""The manual's command puts the script's side into a lab's PsychoPy, old or new, and it works there."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from daemons import running_daemon
from isolation import skip_for_lack_of
from looking import interrupted_fixation

ROOT = Path(__file__).parents[2]
ADDED = {"gazed-client", "lazy-loader", "msgspec"}
LIST_PACKAGES = """
import importlib.metadata as metadata, json
def size(package):
    return sum(file.locate().stat().st_size for file in package.files or () if file.locate().exists())
packages = {package.name.replace("_", "-"): package for package in metadata.distributions()}
print(json.dumps({name: [package.version, size(package)] for name, package in packages.items()}))
"""


@pytest.fixture(scope="module", params=["psychopy-2024.2", "psychopy-newest"])
def lab(request, environment, tmp_path_factory):
    """A lab's Python with the client installed, and its packages before and after."""
    python, home = environment(request.param) / "bin" / "python", tmp_path_factory.mktemp("home")
    if not os.access(python.parent, os.W_OK):
        skip_for_lack_of(f"{python.parent} belongs to another user")
    env = {**os.environ, "HOME": str(home), "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(environment("wheels"))}
    env.pop("PYTHONPATH", None)

    def run(*arguments, cwd=home, before=()):
        done = subprocess.run([*before, python, *arguments], cwd=cwd, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("-m", "pip", "uninstall", "--yes", *ADDED)
    before = json.loads(run("-c", LIST_PACKAGES))
    manual = (ROOT / "docs" / "install.md").read_text(encoding="utf-8")
    run(*re.search(r"^python (-m pip install \S*client)$", manual, re.MULTILINE)[1].split(), cwd=ROOT)
    return run, before, json.loads(run("-c", LIST_PACKAGES))


def test_it_adds_under_10_mb_and_changes_no_package(lab):
    _, before, after = lab
    assert set(after) - set(before) == ADDED
    assert {name: after[name] for name in before} == before
    assert sum(after[name][1] for name in ADDED) < 10e6


def test_stimuli_triggers_and_builder_work_there(lab, tmp_path):
    if sys.platform != "linux" or not shutil.which("xvfb-run"):
        skip_for_lack_of("xvfb-run is not installed")
    run, *_ = lab
    still = interrupted_fixation(tmp_path / "still.npz", (6, 3), 0)
    with running_daemon(tmp_path, "--loop", source=still) as daemon:
        screen = ["xvfb-run", "--auto-servernum", "--server-args", "-screen 0 1280x720x24"]
        printed = run(Path(__file__).with_name("in_a_lab.py"), str(daemon.port), before=screen)
    assert "all is well" in printed
