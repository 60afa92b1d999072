"""The chaos run, with each kind of fault once; and that its checks can fail."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from sessions import Taping, marker, published

from gazed.sources.simulator import simulate
from gazed.wire.protocol import Participant

SCRIPTS = Path(__file__).parents[2] / "scripts"


@pytest.fixture
def chaos(monkeypatch):
    monkeypatch.syspath_prepend(SCRIPTS)
    return runpy.run_path(str(SCRIPTS / "chaos.py"))


def test_no_fault_loses_gaze_silently_mixes_people_or_leaves_a_process(tmp_path, chaos):
    checks = chaos["chaos"](tmp_path, seed=0, minutes=0)
    assert [text for passed, text in checks if not passed] == []


def test_the_checks_find_a_silent_loss_and_a_shared_file(tmp_path, chaos):
    taping = Taping(tmp_path / "data")
    taping.feed([Participant("A"), marker("TRIALID A", 0), *published(simulate(seconds=0.1))])
    taping.close()
    people = [chaos["Person"](name, True, tmp_path / name) for name in "AB"]
    (1j * np.arange(103)).tofile(people[0].seen_path)
    (1j * np.arange(99, 100)).tofile(people[1].seen_path)
    loss, mixing, _ = chaos["check_files"](people, tmp_path / "data")
    assert not loss[0]
    assert "3 of those lie outside" in loss[1]
    assert not mixing[0]
    assert "holds A, B" in mixing[1]
