"""The manual's two studies, from the first trial to a table and a figure.

The scripts run unchanged in a real window. A scripted participant moves the mouse, which the daemon turns
into eye movements, and presses the keys.
"""

import math
import re
import runpy
import shutil
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from daemons import running_daemon, wait_for
from windows import import_visual

import gazed
from gazed.geometry import Viewport
from gazed.sources.eyelink import fake

ROOT = Path(__file__).parents[2]
STUDIES = ROOT / "scripts" / "studies"


class Participant:
    """Acts out `behave(self)` in each trial: a generator that yields once a frame."""

    def __init__(self, monkeypatch, behave):
        import_visual()
        from psychopy import event

        self._event, self._behave, self._steps = event, behave, iter(())
        self._at_px, self.said, self.gaze = (960, 540), [], None
        mark = gazed.Client.mark

        def overhear(gaze, text, *rest):
            if text.startswith("TRIALID"):
                self.gaze, self.said, self._steps = gaze, [], behave(self)
            self.said.append(text)
            mark(gaze, text, *rest)

        monkeypatch.setattr(gazed.Client, "mark", overhear)
        monkeypatch.setattr(event.Mouse, "getPos", lambda mouse: self._pointer(mouse.win))

    def _pointer(self, win):
        if not self.gaze or self.gaze.closed:
            return 0, 0
        next(self._steps, None)
        return Viewport.of_window(win, self.gaze.screen).to_units(*self._at_px, win.units)

    def variable(self, name):
        return next((text.split()[3] for text in self.said if text.startswith(f"!V TRIAL_VAR {name} ")), None)

    def boxes_px(self):
        return np.array([text.split()[4:8] for text in self.said if "IAREA" in text], float).reshape(-1, 2, 2)

    def look(self, at_px, seconds):
        self._at_px = tuple(at_px)
        while math.dist(self.gaze.latest()[2:4], at_px) > 3:
            yield
        until_s = time.perf_counter() + seconds
        while time.perf_counter() < until_s:
            yield

    def press_space(self):
        self._event._onPygletKey("space", 0, emulated=True)


def run(monkeypatch, script, *arguments):
    monkeypatch.setattr(sys, "argv", [script, *map(str, arguments)])
    runpy.run_path(str(STUDIES / script), run_name="__main__")


def collect(capsys, folder):
    """Copy the session that a script says it has saved."""
    folder.mkdir(exist_ok=True)
    saved = Path(re.findall("saved (.*)", capsys.readouterr().out)[-1])
    wait_for(lambda: saved.read_bytes().endswith(b"MCAP0\r\n"))  # the end of a closed file
    return Path(shutil.copy(saved, folder))


def some_items(folder, count):
    lines = (STUDIES / "reading" / "items.csv").read_text(encoding="utf-8").splitlines()
    (folder / "items.csv").write_text("\n".join(lines[: count + 1]), encoding="utf-8")
    return folder / "items.csv"


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with running_daemon(tmp_path_factory.mktemp("mouse"), "--record", source="mouse") as daemon:
        yield daemon.port


def test_the_reading_study(port, tmp_path, monkeypatch, capsys):
    def read(self):
        """Refixates the target only after a masked preview, and skips that of item 4."""
        yield
        words = self.boxes_px().mean(axis=1)
        yield from self.look(words[0], 0)
        while not self.variable("text_on_ms"):
            yield
        target = int(self.variable("target_id")) - 1
        yield from self.look(words[words[:, 1] == words[target, 1]][0], 0.2)
        if self.variable("item") != "4":
            yield from self.look(words[target] - (30, 0), 0.2)
            if self.variable("condition") == "masked":
                yield from self.look(words[target] + (40, 0), 0.2)
        yield from self.look(words[target + 2], 0.2)
        self.press_space()

    reader = Participant(monkeypatch, read)
    from gazed.stimuli.window import GazeWindow

    change = GazeWindow.display_change

    def change_item_3_late(window):
        change(window)
        time.sleep(0.5 * (reader.variable("item") == "3"))

    monkeypatch.setattr(GazeWindow, "display_change", change_item_3_late)

    # Without a real display nearly every change is a little late, so this keeps those within 300 ms.
    # A busy machine can miss even that, so people are added until each condition has a trial.
    for number in range(1, 9):
        run(monkeypatch, "reading/run.py", number, "--items", some_items(tmp_path, 4), "--port", port)
        events = gazed.read(collect(capsys, tmp_path / "data")).events()
        run(monkeypatch, "reading/analyse.py", tmp_path / "data", "--out", tmp_path, "--allow-ms", 300)
        summary = pl.read_csv(tmp_path / "summary.csv")
        if number >= 2 and len(summary) == 2:
            break

    trials = pl.read_csv(tmp_path / "trials.csv").sort("item")
    assert trials["word"].unique(maintain_order=True).to_list() == ["roses", "ferry", "piano", "bread"]
    first_two = trials.filter(pl.col("participant").is_in(["P01", "P02"]))
    assert first_two.select("item", "condition").n_unique() == len(first_two) == 8
    assert not trials.filter(item=3)["in_time"].any()
    assert trials["fixated"].to_list() == (trials["item"] != 4).to_list()
    assert events.areas["top_px"].n_unique() == 3

    on_target = events.fixations.filter(pl.col("area_id") == pl.col("target_id").cast(int))
    expected = on_target.group_by("trial").agg(first=pl.first("duration_ms"), all=pl.sum("duration_ms"))
    measured = trials.filter("fixated", participant=f"P{number:02}")
    assert sorted(measured.select("trial", "first_fixation_ms", "gaze_duration_ms").rows()) == sorted(
        expected.rows()
    )

    identical, masked = summary.rows(named=True)
    assert identical["trials"] + masked["trials"] == len(trials.filter("in_time", "fixated"))
    assert identical["gaze_duration_ms"] == identical["first_fixation_ms"] >= 150
    assert masked["gaze_duration_ms"] >= masked["first_fixation_ms"] + 150
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")

    run(monkeypatch, "reading/analyse.py", tmp_path / "data", "--out", tmp_path)
    strict = pl.read_csv(tmp_path / "trials.csv").filter(participant=f"P{number:02}").sort("trial")
    assert strict["in_time"].to_list() == (events.trials["good_changes"] == 1).to_list()


def test_the_low_vision_study(port, tmp_path, monkeypatch, capsys):
    loci_deg, wander_deg = {"1": (-2, 1), "2": (-1, -4)}, {"1": 1.6, "2": 0.7}

    def search(self):
        """Holds the T near a locus, more steadily in the second block."""
        yield
        screen, block = self.gaze.screen, self.said[0].split()[1]
        target_deg = np.array(screen.to_deg(*self.boxes_px()[0].mean(axis=0)))
        corners = (
            target_deg - loci_deg[block] + wander_deg[block] * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])
        )
        yield from self.look(screen.to_px(*corners[0]), 0.1)
        self.press_space()
        while True:
            for corner in corners:
                yield from self.look(screen.to_px(*corner), 0.1)

    Participant(monkeypatch, search)
    run(monkeypatch, "low_vision/run.py", "P01", "--blocks", 2, "--trials", 1, "--port", port)
    session = collect(capsys, tmp_path / "data")
    run(monkeypatch, "low_vision/analyse.py", tmp_path / "data", "--out", tmp_path)

    first, second = blocks = pl.read_csv(tmp_path / "blocks.csv").rows(named=True)
    for block in blocks:
        name = str(block["block"])
        assert math.dist((block["locus_x_deg"], block["locus_y_deg"]), loci_deg[name]) < wander_deg[name]
        # Equal time at each corner would give this area.
        assert 0.3 < block["bcea_deg2"] / (2.296 * math.pi * wander_deg[name] ** 2 / 2) < 1.2
    assert first["bcea_deg2"] > second["bcea_deg2"]
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
    assert gazed.read(session).events().trials["visual_field"].to_list() == ["field"] * 2


def test_both_run_on_a_tracker_with_a_drift_check_before_each_trial(tmp_path, monkeypatch, capsys):
    import_visual()
    from psychopy import event

    from gazed.stimuli.calibration import WindowCalibration

    checks = []

    def operate(display, is_drift_check):
        """Leave the tracker's setup, and accept each drift check."""
        prepare(display, is_drift_check)
        checks.append(is_drift_check)
        event._onPygletKey("space" if is_drift_check else "escape", 0, emulated=True)

    prepare = WindowCalibration.prepare
    monkeypatch.setattr(WindowCalibration, "prepare", operate)
    with running_daemon(tmp_path, source="eyelink", config=fake.CONFIG, module=fake.__name__) as daemon:
        brief = "--seconds", 0.2, "--port", daemon.port
        run(monkeypatch, "reading/run.py", 1, "--items", some_items(tmp_path, 2), *brief)
        reading = collect(capsys, tmp_path / "copies")
        run(monkeypatch, "low_vision/run.py", "P02", "--blocks", 1, "--trials", 1, *brief)
        search = collect(capsys, tmp_path / "copies")
        with daemon.connect() as gaze:
            gaze.new_participant("P03")  # who goes home before the first trial
            folder = gaze.recording_path(30).parent
        wait_for(lambda: {path.name for path in tmp_path.rglob("*.edf")} == {"P01.edf", "P02.edf"})
    assert checks == [False, True, True, False, True]
    assert sorted(gazed.read(reading).events().trials["condition"]) == ["identical", "masked"]
    assert gazed.read(search).events().trials.select("participant", "found").rows() == [("P02", "False")]

    run(monkeypatch, "reading/analyse.py", folder, "--out", tmp_path)
    assert pl.read_csv(tmp_path / "trials.csv")["participant"].to_list() == ["P01"] * 2
    with pytest.raises(SystemExit):
        run(monkeypatch, "low_vision/analyse.py", folder, "--out", tmp_path)
    assert "no session in which a target was found" in capsys.readouterr().err


@pytest.mark.parametrize("study", ["reading", "low_vision"])
def test_the_manual_shows_the_scripts_as_they_are(study):
    page = (ROOT / "docs" / f"study-{study.replace('_', '-')}.md").read_text(encoding="utf-8")
    scripts = [(STUDIES / study / name).read_text(encoding="utf-8") for name in ("run.py", "analyse.py")]
    assert re.findall(r"```python\n(.*?)```", page, re.DOTALL) == scripts
