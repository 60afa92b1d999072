import sys
from types import SimpleNamespace

import numpy as np
import pytest
from windows import pixels

from gazed import GazedError, stimuli


@pytest.fixture
def gaze(tracker_daemon):
    with tracker_daemon.connect() as gaze:
        yield gaze


def test_calibration_is_drawn_in_the_window_and_no_mask_hides_it(make_window, gaze, operator, monkeypatch):
    win = make_window(fullscr=True)
    scotoma = stimuli.Scotoma(win, gaze, 60, color="red", autoDraw=True)
    frames, flip = [], win.flip
    monkeypatch.setattr(win, "flip", lambda: (frames.append(pixels(win)), assert_bare(), flip()))

    def assert_bare():
        assert scotoma not in win._toDraw

    operator("c", *["space"] * 5, "return", "x")
    stimuli.calibrate(win, gaze)

    height, width, _ = frames[0].shape
    lit = [np.nonzero(frame[..., 1] > 127) for frame in frames]
    rings = [(x.mean() + 0.5, y.mean() + 0.5) for y, x in lit if len(x) and np.ptp(x) < width / 40]
    targets_px = np.array([(960, 540), (960, 92), (960, 987), (115, 540), (1804, 540)])
    assert np.array(rings) == pytest.approx(targets_px * width / 1920, abs=1)

    # The fake camera's picture is blue, and grows redder downwards.
    camera = next(frame for frame in frames if frame[height // 4, width // 2 - height // 3, 2] == 255)
    upper, lower = camera[[height // 4, 3 * height // 4], width // 2 - height // 3, 0]
    assert upper < 60 < 180 < lower
    assert win._toDraw == [scotoma]


def test_a_drift_check_shows_its_target_and_no_help(make_window, gaze, operator, monkeypatch):
    win = make_window(fullscr=True)
    frames, flip = [], win.flip
    monkeypatch.setattr(win, "flip", lambda: (frames.append(pixels(win)), flip()))
    operator("space", "space", "escape", "escape", "space")
    stimuli.drift_check(win, gaze, (0.25, 0), "norm")
    ((y, x),) = [np.nonzero(frame[..., 1] > 127) for frame in frames if frame.any()]
    height, width, _ = frames[0].shape
    assert (x.mean() + 0.5, y.mean() + 0.5) == pytest.approx((0.625 * width, height / 2), abs=1)

    frames.clear()
    assert gaze.tracker.doDriftCorrect(960, 540, 0, 1) == 0 and not frames

    stimuli.drift_check(win, gaze)  # Escape leads to the menu with its help, and then to the check again
    assert [np.ptp(np.nonzero(frame)[1]) > width / 4 for frame in frames if frame.any()] == [0, 1, 0]


def test_an_earlier_key_does_not_accept_a_drift_check(make_window, gaze, operator):
    from psychopy import event

    gaze.tracker.openGraphicsEx(stimuli.WindowCalibration(make_window(fullscr=True), gaze))
    event._onPygletKey("space", 0, emulated=True)
    operator("x", "escape")
    assert gaze.tracker.doDriftCorrect(960, 540, 1, 0) == 27


def test_the_chosen_sounds_are_played(make_window, gaze, operator, monkeypatch, tmp_path):
    """There is no audio device here, so PsychoPy's `Sound` is replaced."""
    played = []

    def sound(value, secs=None):
        return SimpleNamespace(stop=list, play=lambda: played.append(value))

    monkeypatch.setitem(sys.modules, "psychopy.sound", SimpleNamespace(Sound=sound))
    display = stimuli.WindowCalibration(make_window(fullscr=True), gaze)
    with pytest.raises(GazedError, match="no sound file"):
        display.setCalibrationSounds("absent.wav", "", "")
    (done := tmp_path / "done.wav").touch()
    display.setCalibrationSounds("", str(done), "off")
    gaze.tracker.openGraphicsEx(display)
    operator("space")
    assert [gaze.tracker.doDriftCorrect(960, 540, 1, 0) for _ in range(2)] == [0, 27]
    assert played == [800, str(done), 800]


def test_a_window_that_is_not_the_trackers_screen_is_refused(make_window, gaze):
    from gazed.geometry import Screen, Viewport

    with pytest.raises(GazedError, match="fullscr=True"):
        stimuli.Scotoma(make_window(), gaze, 60)
    with pytest.raises(GazedError, match="waitBlanking"):
        stimuli.Scotoma(make_window(fullscr=True, waitBlanking=False), gaze, 60)
    win = make_window(fullscr=True)
    with pytest.raises(GazedError, match="1280x1024, another shape"):
        Viewport.of_window(win, Screen(1280, 1024, 35, 35)).require_fit_for_tracker(win)


def test_degrees_by_a_monitor_that_contradicts_the_tracker_are_refused(make_window, gaze):
    from psychopy.monitors import Monitor

    monitor = Monitor("wrong", width=10, distance=57, autoLog=False)
    monitor.setSizePix((1024, 768))
    win = make_window(fullscr=True, monitor=monitor)
    with pytest.raises(GazedError, match="monitor 'wrong'"):
        stimuli.Scotoma(win, gaze, 6, units="deg")
    assert stimuli.Scotoma(win, gaze, 60, units="pix").size == (60, 60)
