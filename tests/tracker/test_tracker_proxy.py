"""A script's `tracker`, over real sockets to a real daemon."""

import re
import subprocess
import sys
import time

import numpy as np
import pytest
from daemons import running_daemon, wait_for
from fake_tracker import Operator, fake_daemon
from PIL import Image

import gazed
from gazed import GazedError


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    with fake_daemon(tmp_path_factory.mktemp("fake"), eyes="LR", burst=4) as daemon:
        yield daemon


@pytest.fixture
def gaze(daemon):
    with daemon.connect(stale_ms=5000) as gaze:
        gaze.tracker.setOfflineMode()
        yield gaze


def states_until_idle(messages):
    states = []
    for message in messages:
        if message.kind == "status" and message.state not in (states or ["idle"])[-1:]:
            states.append(message.state)
            if message.state == "idle":
                break
    return states


def test_gaze_flows_only_while_recording(gaze):
    tracker = gaze.tracker
    assert (tracker.isConnected(), tracker.isRecording(), gaze.latest().valid) == (1, -1, False)
    assert tracker.startRecording(1, 1, 0, 0) == 0
    wait_for(lambda: gaze.latest().valid)
    assert (tracker.isRecording(), tracker.eyeAvailable()) == (0, 2)
    assert "fake" in tracker.getTrackerVersionString()
    with pytest.raises(GazedError, match="stopRecording"):
        tracker.openDataFile("p01")
    tracker.close()
    wait_for(lambda: gaze.status.state == "idle")
    assert not gaze.latest().valid


def test_long_and_foreign_messages_reach_the_edf_cut_and_our_recording_whole(gaze):
    tracker, texts = gaze.tracker, ["Größe 100%", "x" * 500]
    gaze.new_participant("p02")
    tracker.openDataFile("p02")
    tracker.startRecording()
    for text in texts:
        tracker.sendMessage(text)
    gaze.send("mark", "sent a second ago", time.perf_counter() - 1)
    wait_for(lambda: gaze.latest().valid)
    tracker.stopRecording()
    path, edf = wait_for(gaze.recording_path), tracker.receiveDataFile()
    assert edf == path.parent / "p02.edf"

    gaze.new_participant("p03")  # ends the file
    wait_for(lambda: path.read_bytes().endswith(b"MCAP0\r\n") and path.stat().st_size > 100)
    ours = {text: t_ms for t_ms, text in gazed.read(path).messages}
    assert list(ours) == [*texts, "sent a second ago"]
    assert "Gr\\xf6\\xdfe 100%" in edf.read_text() and "x" * 120 in edf.read_text()
    written_ms, offset_ms = re.search(r"MSG (\S+) (\d+) sent a second ago", edf.read_text()).groups()
    assert float(written_ms) - int(offset_ms) == pytest.approx(ours["sent a second ago"], abs=100)


def test_calibration_is_drawn_by_the_script_and_announced_to_others(gaze, daemon):
    operator = Operator("return", "left", "c", *["space"] * 5, "escape")
    gaze.tracker.openGraphicsEx(operator)
    with daemon.connect() as other:
        messages = other.stream()
        gaze.tracker.doTrackerSetup()
        assert states_until_idle(messages) == ["calibrating", "idle"]
    assert operator.targets == [(960, 540), (960, 92), (960, 987), (115, 540), (1804, 540)]
    assert operator.beeps == [1] * 5 + [0, 0]
    width_px, height_px, rgb, lines, lozenges = operator.images[0]
    image = np.frombuffer(rgb, np.uint8).reshape(height_px, width_px, 3)
    assert image[[0, 10, 63], 5].tolist() == [[0, 0, 255], [40, 0, 255], [236, 0, 255]]
    assert (lines, lozenges) == ([[36, 20, 44, 20, 5]], [[24, 16, 48, 32, 4]])  # the cursor is at the mouse


@pytest.mark.parametrize(
    ("keys", "allow_setup", "code"), [(["space"], 1, 0), (["escape"], 0, 27), (["escape", "o"], 1, 27)]
)
def test_drift_check(gaze, keys, allow_setup, code):
    gaze.tracker.openGraphicsEx(operator := Operator(*keys))
    assert gaze.tracker.doDriftCorrect(np.float64(960.2), 1080 / 2, 1, allow_setup) == code
    assert operator.targets == [(960, 540)]


def test_a_script_that_dies_in_mid_calibration_does_not_hang_the_daemon(daemon):
    script = f"""
import os, gazed
from gazed.wire.calibration_display import CalibrationDisplay
class Dying(CalibrationDisplay):
    def draw_cal_target(self, x_px, y_px):
        os._exit(9)
tracker = gazed.connect({daemon.port}, timeout_s=30).tracker
tracker.openGraphicsEx(Dying())
tracker.doDriftCorrect(960, 540)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 9
    with daemon.connect() as gaze:
        gaze.tracker.startRecording()
        wait_for(lambda: gaze.latest().valid)


def test_ctrl_c_is_a_break_of_that_script_alone(daemon):
    with daemon.connect() as gaze:
        gaze.tracker.openGraphicsEx(Operator("ctrl+c"))
        with pytest.raises(RuntimeError, match="Ctrl"):
            gaze.tracker.doTrackerSetup()
        assert gaze.tracker.breakPressed() == 1
    with daemon.connect() as gaze:
        gaze.tracker.openGraphicsEx(operator := Operator("space"))
        assert (gaze.tracker.breakPressed(), gaze.tracker.last_result()) == (0, None)
        assert gaze.tracker.doDriftCorrect(960, 540) == 0 and operator.targets
        assert [eye.offset_deg for eye in gaze.tracker.last_result("drift_check").eyes] == [0.35, 0.35]


def test_a_display_can_end_its_calibration(gaze):
    gaze.tracker.openGraphicsEx(display := Operator("c"))
    display.draw_cal_target = lambda *_: gaze.tracker.exitCalibration()
    gaze.tracker.doTrackerSetup()
    assert (gaze.tracker.last_result().outcome, gaze.tracker.breakPressed()) == ("aborted", 0)


def test_buttons_carry_the_trackers_time(gaze):
    tracker = gaze.tracker
    tracker.sendCommand("fake_button 1")
    tracker.flushKeybuttons(0)
    before_ms = tracker.trackerTime()
    tracker.sendCommand("fake_button 3")
    assert tracker.getButtonStates() == 4
    button, pressed_ms = tracker.getLastButtonPress()
    assert button == 3 and before_ms - 50 < pressed_ms < tracker.trackerTime() + 50
    assert tracker.getLastButtonPress() == (0, 0)


def test_a_backdrop_may_be_larger_than_a_request_and_bad_pixels_harm_nothing(gaze, tmp_path):
    Image.new("P", (800, 600)).save(tmp_path / "scene.png")
    gaze.tracker.imageBackdrop(tmp_path / "scene.png", 0, 0, 0, 0, 0, 0, 4)
    for pixels in (b"abc", [[(1, 2)]], [[(1, 2, 300)]], [[0, 0], [0]], []):
        with pytest.raises(RuntimeError, match="pixels"):
            gaze.tracker.bitmapBackdrop(2, 2, pixels, 0, 0, 2, 2, 0, 0, 4)
    with pytest.raises(GazedError, match="picture_part"):
        gaze.call("bitmapBackdrop", 2, 2, 0, 0, 4, timeout_s=30)
    assert gaze.tracker.startRecording() == 0


@pytest.mark.parametrize(
    ("name", "advice"),
    [("getNewestSample", "gaze.latest"), ("clearScreen", "clear_screen"), ("quietMode", "tracker-calls.md")],
)
def test_a_call_that_gazed_lacks_names_what_to_use(gaze, name, advice):
    with pytest.raises(AttributeError, match=f"{name}: use .*{advice}") as caught:
        getattr(gaze.tracker, name)
    assert not isinstance(caught.value, RuntimeError)


@pytest.mark.parametrize(
    ("callback", "fault", "raised"),
    [
        ("get_input_key", lambda: 1 / 0, ZeroDivisionError),
        ("get_input_key", lambda: "c", RuntimeError),
        ("setup_cal_display", lambda: 1 / 0, ZeroDivisionError),
        ("setup_cal_display", lambda: time.sleep(6), RuntimeError),
    ],
)
def test_a_faulty_display_ends_calibration_with_its_error(gaze, callback, fault, raised):
    setattr(display := Operator(), callback, fault)
    gaze.tracker.openGraphicsEx(display)
    with pytest.raises(raised):
        gaze.tracker.doTrackerSetup()
    assert gaze.tracker.startRecording() == 0


def test_a_lost_link_turns_gaze_invalid_tells_the_script_and_heals(gaze):
    gaze.tracker.startRecording()
    wait_for(lambda: gaze.latest().valid)
    messages = gaze.stream()
    gaze.tracker.sendCommand("fake_unplug 1")
    next(message for message in messages if getattr(message, "state", "") == "reconnecting")
    wait_for(lambda: gaze.status.state == "reconnecting")
    assert not gaze.latest().valid
    wait_for(lambda: gaze.latest().valid)
    assert any("lost the link" in notice.text for notice in gaze.notices)


def test_the_daemon_can_be_stopped_in_mid_calibration(tmp_path):
    with fake_daemon(tmp_path) as daemon, daemon.connect() as gaze, daemon.connect() as other:
        display = Operator()
        display.setup_cal_display = lambda: other.call("stop", timeout_s=30)
        gaze.tracker.openGraphicsEx(display)
        with pytest.raises(GazedError, match="stopping"):
            gaze.tracker.doTrackerSetup()
        assert daemon.process.wait(30) == 0


def test_without_a_tracker_calls_are_harmless_but_mistakes_still_show(tmp_path):
    with running_daemon(tmp_path) as daemon, daemon.connect() as gaze:
        tracker = gaze.tracker
        for mistake in (
            lambda: tracker.openDataFile("participant_1"),
            lambda: tracker.receiveDataFile("p01", "../p01.edf"),
            tracker.receiveDataFile,
            tracker.doTrackerSetup,
        ):
            with pytest.raises(GazedError):
                mistake()
        assert (tracker.isConnected(), tracker.isRecording()) == (-1, -1)
        assert (tracker.startRecording(), tracker.isRecording()) == (0, 0)
        tracker.stopRecording()
        assert tracker.receiveDataFile("p01.edf", "p01.edf") is None
        assert (tracker.isRecording(), gaze.status.state) == (-1, "streaming")
