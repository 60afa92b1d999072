import math
import re
import time

import pytest
from daemons import wait_for
from looking import look_at, marks, messages_until
from windows import flipped_pixels

from gazed import stimuli
from gazed.client.snapshot import Snapshot
from gazed.geometry import Scanout


@pytest.fixture
def asked_s(monkeypatch):
    """The times for which stimuli have asked where gaze will be."""
    asked_s, at = [], Snapshot.at
    monkeypatch.setattr(Snapshot, "at", lambda self, *asked: asked_s.append(asked[0]) or at(self, *asked))
    return asked_s


@pytest.mark.parametrize("y_px", [108, 540, 972])
def test_gaze_is_asked_for_at_the_middle_of_the_time_for_which_its_row_is_lit(win, gaze, asked_s, y_px):
    look_at(gaze, 960, y_px)
    scotoma, stream, flip_s = stimuli.Scotoma(win, gaze, 60), gaze.stream(), time.perf_counter()
    scotoma.window.pacer.next_flip_s = lambda: flip_s
    scotoma.draw()
    lit_after_ms = y_px / 1080 * 1000 / 60 + 3
    assert (asked_s[-1] - flip_s) * 1000 == pytest.approx(lit_after_ms + 500 / 60, abs=0.05)
    win.flip()
    (frame,) = (message for message in messages_until(gaze, stream) if message.kind == "frame")
    assert (frame.lit_after_ms, frame.lag_ms) == pytest.approx((lit_after_ms, 500 / 60 + 3), abs=0.05)


def test_a_lag_that_is_set_keeps_its_meaning_at_any_refresh_rate():
    for hz in (60, 144):
        scanout = Scanout.at_rate(hz, lag_ms=12)
        assert [scanout.lit_after_ms(row) for row in (0, 0.5, 1)] == [12 - 500 / hz, 12, 12 + 500 / hz]


def test_the_stimuli_of_a_frame_share_one_read(win, gaze, monkeypatch):
    monkeypatch.setattr("gazed.stimuli.window._LONGEST_READ_S", 60)  # look_at takes far longer than a frame
    first, second = (stimuli.Scotoma(win, gaze, 30, pos=(0, y), color="white") for y in (50, -50))
    look_at(gaze, 480, 540)
    first.draw()
    look_at(gaze, 1440, 540)
    second.draw()
    assert first.window.spot("hold").x_px == pytest.approx(480, abs=1)
    assert list(flipped_pixels(win)[[130, 230], 160, 0]) == [255, 255]
    assert first.window.spot().x_px == pytest.approx(1440, abs=1)


def test_a_script_that_does_not_flip_is_not_left_with_an_old_read(win, gaze):
    window = stimuli.gaze_window(win, gaze)
    look_at(gaze, 480, 540)
    window.spot()
    look_at(gaze, 1440, 540)
    wait_for(lambda: window.spot().x_px > 1400)


def test_each_frame_is_reported_once_with_its_flip_position_and_age(win, gaze):
    stimuli.Scotoma(win, gaze, 60, autoDraw=True)
    stimuli.Hemianopia(win, gaze, "left", autoDraw=True)
    look_at(gaze, 1290, 330)
    stream, spans = gaze.stream(), []
    for _ in range(5):
        before_s = time.perf_counter()
        win.flip()
        spans.append((before_s, time.perf_counter()))
    frames = [message for message in messages_until(gaze, stream) if message.kind == "frame"]
    for frame, (before_s, after_s) in zip(frames, spans, strict=True):
        assert before_s < frame.flip_s < after_s
        assert 0 < frame.sample_age_ms < 5000
    assert (frames[0].x_deg, frames[0].y_deg) == pytest.approx(gaze.screen.to_deg(1290, 330), abs=0.02)


def test_a_late_frame_is_dropped_but_a_pause_between_trials_is_not(win, gaze):
    scotoma, stream = stimuli.Scotoma(win, gaze, 60), gaze.stream()
    for follows_gaze, late_s in [(True, 0), (False, 0), (True, 0.1), (True, 0.1)]:
        if follows_gaze:
            scotoma.draw()
        time.sleep(late_s)
        win.flip()
    first, after_pause, late = (m for m in messages_until(gaze, stream) if m.kind == "frame")
    assert first.frames_dropped == after_pause.frames_dropped == 0
    assert late.frames_dropped == scotoma.window.frames_dropped >= 5
    assert late.sample_age_ms > 100


def test_a_display_change_is_marked_around_its_flip_and_lights_the_patch(win, gaze):
    stimuli.Scotoma(win, gaze, 5000, color="grey", autoDraw=True)
    stimuli.PhotodiodePatch(win, gaze, "bottom-right", autoDraw=True)
    stream = gaze.stream()
    assert flipped_pixels(win)[-5, -5, 0] == 0
    stimuli.gaze_window(win, gaze).display_change()
    flipping_s = time.perf_counter()
    assert flipped_pixels(win)[-5, -5, 0] == 255
    assert flipped_pixels(win)[-5, -5, 0] == 0
    messages = messages_until(gaze, stream)
    assert marks(messages)[::2] == ["DISPLAY CHANGE STARTED", "DISPLAY CHANGE COMPLETED"]
    assert re.fullmatch(r"DISPLAY LAG row_ms=\d+\.\d", marks(messages)[1])
    started, _, completed = (message.stamped_s for message in messages if message.kind == "marker")
    _, changed, following = (message.flip_s for message in messages if message.kind == "frame")
    assert started < flipping_s < changed == completed < following


def test_the_pointer_drives_the_mouse_source(make_window, gaze):
    win = make_window(units="norm")
    stimuli.gaze_window(win, gaze)

    def arrived():
        win.winHandle.set_mouse_position(160, 270)
        win.flip()
        return math.dist(gaze.latest()[2:4], (480, 270)) < 5

    wait_for(arrived)


def test_the_window_goes_on_after_the_client_is_closed(win, gaze):
    stimuli.Scotoma(win, gaze, 60).draw()
    gaze.close()
    win.flip()
    assert not win._toCall


def test_the_flip_leaves_no_callback_behind(win, gaze):
    """PsychoPy 2024.2 runs any that are added during a flip in that same flip, without end."""
    stimuli.Scotoma(win, gaze, 60, autoDraw=True)
    win.flip()
    assert not win._toCall
