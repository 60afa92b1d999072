import math
import re
import runpy
import sys
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from daemons import run_gazed
from looking import marks, messages_until
from PIL import Image
from windows import psychopy_environment

import gazed
from gazed.stimuli import demo
from gazed.stimuli.demo.delayed import USUAL_DELAY_MS, DelayedDisplay

ROOT = Path(__file__).parents[2]
PARADIGMS = {
    "scotoma_search.py": ["--trials", "1"],
    "moving_window_reading.py": ["--trials", "1"],
    "boundary_reading.py": ["--trials", "1"],
    "target_step.py": ["--trials", "1"],
    "foveated_video.py": [],
}


def run_script(name, daemon, monkeypatch, *arguments):
    """The messages that the script sent."""
    monkeypatch.setenv("SDL_AUDIODRIVER", "dummy")
    monkeypatch.setattr(sys, "argv", [name, "--port", str(daemon.port), *arguments])
    with daemon.connect() as gaze:
        stream = gaze.stream()
        runpy.run_path(str(ROOT / "scripts" / name), run_name="__main__")
        return marks(messages_until(gaze, stream))


@pytest.mark.parametrize(
    ("name", "source"),
    [*zip(PARADIGMS, cycle(["tracker"])), *zip(PARADIGMS, cycle(["simulator", "blinking", "mouse"]))],
)
def test_each_example_runs_unchanged_with_and_without_a_tracker(name, source, request, operator, monkeypatch):
    operator()
    daemon = request.getfixturevalue(f"{source}_daemon")
    sent = run_script(name, daemon, monkeypatch, "--seconds", "0.05", *PARADIGMS[name])
    assert [text for text in sent if text.startswith(("TRIALID", "TRIAL_RESULT"))] == [
        "TRIALID 1",
        "TRIAL_RESULT 0",
    ]
    assert any(text.startswith("EDF ") for text in sent) == (source == "tracker")


def test_the_photodiode_script_marks_each_flash(visual, mouse_daemon, monkeypatch):
    sent = run_script("photodiode.py", mouse_daemon, monkeypatch, "--flashes", "2")
    assert sent.count("DISPLAY CHANGE COMPLETED") == 2


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


def test_the_docs_show_the_examples_as_they_are():
    scripts = [(ROOT / "scripts" / name).read_text(encoding="utf-8") for name in PARADIGMS]
    assert python_blocks("paradigms.md") == scripts


@pytest.mark.parametrize("page", ["stimuli.md", "../README.md"])
def test_the_docs_code_runs(page, visual, gaze, monkeypatch):
    monkeypatch.setattr(gazed, "connect", lambda: gaze, raising=False)
    stream = gaze.stream()
    with gazed.stimuli.open_window(gaze, size=(640, 360)) as win:
        exec("\n".join(python_blocks(page)), {"win": win})
        for _ in range(12):
            win.flip()
    assert sum(message.kind == "frame" for message in messages_until(gaze, stream)) > 10


def test_the_triggers_page_runs_its_trial(visual, gaze, monkeypatch):
    monkeypatch.setattr(gazed, "connect", lambda: gaze, raising=False)
    stream = gaze.stream()
    with gazed.stimuli.open_window(gaze, size=(640, 360)) as win:
        exec("\n".join(python_blocks("triggers.md")), {"win": win})
    assert marks(messages_until(gaze, stream))[-1] == "TRIAL_RESULT 0"


def pixels_near(path, colour):
    scene = np.asarray(Image.open(path))[:-60].astype(int)  # without the legend
    return np.count_nonzero(np.abs(scene - colour).max(axis=2) < 45)


@pytest.mark.parametrize("paradigm", demo.PARADIGMS[1:])
def test_each_demo_draws_its_predicted_stimulus(visual, blinking_daemon, paradigm, tmp_path):
    demo.run(paradigm, blinking_daemon.port, 0.3, tmp_path / "demo.png")
    assert pixels_near(tmp_path / "demo.png", (50, 110, 170)) > 100


def test_the_demo_lags_by_its_delay_and_prediction_brings_the_stimulus_closer(simulator_daemon):
    display, moments = DelayedDisplay(), {}
    with simulator_daemon.connect() as gaze:
        landings = 0
        for message in gaze.stream():
            display.observe(message)
            if display.now:
                moments[display.now.t_ms] = display.now
            if (landings := landings + (message.kind == "landing")) == 6:
                break
    moving = [now for now in moments.values() if math.dist(now.true, now.lagging) > 1]
    moving = [now for now in moving if now.t_ms - USUAL_DELAY_MS in moments]
    assert moving
    assert all(now.lagging == moments[now.t_ms - USUAL_DELAY_MS].true for now in moving)
    predicted_deg = sum(math.dist(now.true, now.predicted) for now in moving)
    assert predicted_deg < sum(math.dist(now.true, now.lagging) for now in moving)


def test_the_demo_command_takes_a_screenshot(tmp_path, monkeypatch):
    for name, value in psychopy_environment().items():
        monkeypatch.setenv(name, value)
    run = run_gazed(
        tmp_path, "demo", "--paradigm", "scotoma", "--seconds", 1, "--screenshot", tmp_path / "a.png"
    )
    assert run.returncode == 0, run.stderr
    assert pixels_near(tmp_path / "a.png", (46, 114, 178)) > 8000


def test_the_demo_refuses_bad_arguments_before_opening_a_window(tmp_path):
    for paradigm, screenshot, cause in [
        ("tunnel", None, "choose from scotoma"),
        ("scotoma", tmp_path / "a.txt", "png"),
        ("scotoma", tmp_path / "nowhere" / "a.png", "no folder"),
    ]:
        with pytest.raises(gazed.GazedError, match=cause):
            demo.run(paradigm, 1, 1, screenshot)
