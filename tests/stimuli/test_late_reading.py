"""Late reading in a real window. Its refresh and the pacer's clock are simulated, so load changes nothing."""

import math
import time
from types import SimpleNamespace

import pytest
from looking import look_at, messages_until

from gazed import stimuli
from gazed.stimuli.display_check import judge_window
from gazed.stimuli.pacer import Pacer
from gazed.triggers import Boundary, Circle, FixationCheck, SaccadeOnset, WillLand

PERIOD_S = 0.01


class Clock:
    def __init__(self):
        self.now_s = math.floor(time.perf_counter())

    def perf_counter(self):
        self.now_s += 1e-5
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds

    def swap_at_refresh(self, *_):
        self.now_s = math.ceil(self.now_s / PERIOD_S) * PERIOD_S

    def swap_at_once(self, *_):
        self.now_s += 1e-4

    @property
    def to_refresh_ms(self):
        return -self.now_s % PERIOD_S * 1000


@pytest.fixture
def tie(make_window, gaze, monkeypatch):
    def tie(swap="swap_at_refresh"):
        clock, win = Clock(), make_window(size=(64, 36))
        monkeypatch.setattr("gazed.stimuli.flips.time", clock)
        monkeypatch.setattr("gazed.stimuli.flips.Pacer", lambda *arguments: Pacer(*arguments, clock))
        win.backend.swapBuffers = getattr(clock, swap)
        look_at(gaze, 960, 540)
        return SimpleNamespace(clock=clock, win=win, window=stimuli.gaze_window(win, gaze))

    return tie


def reported(gaze, win, frames=40):
    """The last of these frames, as the daemon heard of it."""
    stream = gaze.stream()
    for _ in range(frames):
        win.flip()
    return [message for message in messages_until(gaze, stream) if message.kind == "frame"][-1]


def test_a_stimulus_reads_late_by_default_and_a_script_can_turn_that_off(tie, gaze):
    tied = tie()
    stimuli.Scotoma(tied.win, gaze, 6, autoDraw=True)
    frame = reported(gaze, tied.win)
    assert (frame.late_read, frame.frames_dropped) == ("late", 0)
    assert (frame.refresh_ms, frame.lag_ms) == pytest.approx((10, 8), abs=0.01)
    assert tied.window.pacer.last_frame.waited_s > PERIOD_S - 0.002
    tied.window.late_read = False
    assert reported(gaze, tied.win, 1).late_read == "off"
    assert tied.window.pacer.last_frame.waited_s == 0


def test_frames_say_when_flips_are_not_tied_to_a_refresh(tie, gaze):
    tied = tie("swap_at_once")
    stimuli.Scotoma(tied.win, gaze, 6, autoDraw=True)
    assert reported(gaze, tied.win).late_read == "unlocked"


@pytest.mark.parametrize(
    ("make_reader", "is_late"),
    [
        (lambda window: window.spot, True),
        (lambda window: Boundary(window.gaze, 70, confidence=0.9).poll, True),
        (lambda window: WillLand(window.gaze, Circle(70, 0, 1)).poll, True),
        (lambda window: SaccadeOnset(window.gaze, min_amplitude_deg=90).poll, True),
        (lambda window: FixationCheck(window.gaze, Circle(0, 0, 1)).poll, False),
        (lambda window: lambda: window.spot(wait=False), False),
        (lambda window: lambda: SaccadeOnset(window.gaze).wait(0), False),
    ],
)
def test_what_decides_at_the_last_moment_and_that_it_waits_only_once(tie, make_reader, is_late):
    tied = tie()
    read = make_reader(tied.window)
    for _ in range(40):
        tied.win.flip()
        read()
        first_ms = tied.clock.to_refresh_ms
        read()
    assert (first_ms < 2) == is_late
    assert tied.clock.to_refresh_ms == pytest.approx(first_ms, abs=0.1)


@pytest.mark.parametrize(("swap", "locked"), [("swap_at_refresh", "ok"), ("swap_at_once", "fail")])
def test_the_doctor_says_what_the_display_achieves(tie, swap, locked):
    verdicts = {verdict.check: verdict for verdict in judge_window(tie(swap).window, 0)}
    assert list(verdicts) == ["renderer", "refresh", "locked", "margin", "dropped", "sample age", "lag"]
    assert verdicts["locked"].level == locked
    if locked == "ok":
        assert verdicts["refresh"].found == "100.00 Hz"
        assert verdicts["dropped"].found.startswith("0 of 20")
        assert verdicts["margin"].level == "ok"
    else:
        assert "vertical sync" in verdicts["locked"].advice
