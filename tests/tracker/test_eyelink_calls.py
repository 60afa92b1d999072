import os
import re
import time
from pathlib import Path

import numpy as np
import pytest
from fake_tracker import Operator
from hypothesis import given, settings
from hypothesis import strategies as st

from gazed.client.tracker_backdrop import Backdrop
from gazed.errors import GazedError
from gazed.sources.eyelink.edf_files import destination
from gazed.sources.eyelink.tracker_text import edf_message

SLOW_CALLS = [
    ("openDataFile", "p01"),
    ("closeDataFile",),
    ("receiveDataFile", "p01", "p01.edf"),
    ("doTrackerSetup",),
    ("doDriftCorrect", 960, 540, 1, 1),
]


def test_slow_calls_are_refused_while_recording(rig):
    lab = rig()
    lab.call("startRecording", 1, 1)
    for call in SLOW_CALLS:
        with pytest.raises(GazedError, match="stopRecording"):
            lab.call(*call)
    assert lab.read_until(len) and lab.states == ["idle", "streaming"]


def test_slow_calls_are_announced_before_they_begin(rig):
    lab = rig()
    announced = []
    lab.source.link.connection.eyelink.openDataFile = lambda name: announced.append(lab.states[-1])
    lab.call("openDataFile", "p01")
    assert announced == ["transferring"] and lab.states[-1] == "idle"


def test_a_fetched_file_is_private_and_overwrites_nothing(rig):
    lab = rig()
    lab.call("openDataFile", "p01.edf")
    lab.source.mark("mine", time.perf_counter())
    wanted = lab.data / "研究 一" / "p01.edf"
    wanted.parent.mkdir(parents=True)
    wanted.write_text("yesterday's")
    saved = Path(lab.call("receiveDataFile", "p01.edf", "研究 一/p01.edf"))
    assert sorted(wanted.parent.iterdir()) == [saved, wanted] and saved.name == "p01-2.edf"
    assert wanted.read_text() == "yesterday's"
    assert "DISPLAY_COORDS 0 0 1919 1079" in saved.read_text() and "mine" in saved.read_text()
    assert os.name == "nt" or saved.stat().st_mode & 0o777 == 0o600


def test_a_failed_fetch_leaves_nothing_behind(rig):
    lab, folder = rig(), Path.cwd()
    with pytest.raises(GazedError, match="did not send ABSENT"):
        lab.call("receiveDataFile", "absent", "absent.edf")
    assert list(lab.data.iterdir()) == [] and Path.cwd() == folder


def test_opening_a_name_again_first_saves_what_was_never_fetched(rig):
    lab = rig()
    lab.call("openDataFile", "p01")
    lab.source.mark("first run", time.perf_counter())
    lab.call("openDataFile", "P01.edf")
    assert "first run" in (lab.data / "unfetched" / "p01.edf").read_text()
    assert "unfetched" in lab.notices[0]


def test_names_cannot_leave_the_data_folder(rig, tmp_path):
    lab = rig()
    lab.call("openDataFile", "p01")
    outside = tmp_path / "outside"
    names = [
        "../a.edf",
        "x/../../a.edf",
        "..\\a.edf",
        str(outside / "a.edf"),
        "C:a.edf",
        "a.edf:x",
        "NUL",
        "study/com1 .edf",
        ".",
    ]
    if os.name != "nt":
        outside.mkdir()
        (lab.data / "link").symlink_to(outside)
        names.append("link/a.edf")
    for name in names:
        with pytest.raises(GazedError, match="data folder"):
            lab.call("receiveDataFile", "p01", name)
    assert not list(tmp_path.rglob("a.edf"))


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "é", " ", "C:", "\0"])).map("".join))
def test_any_accepted_name_is_inside_the_folder(name):
    folder = Path("data").absolute()
    try:
        path = destination(folder, name)
    except GazedError:
        return
    assert folder in Path(os.path.normpath(path)).parents


@pytest.mark.parametrize("name", ["participant1", "p 01", "../p01", "müller", "p01.txt", "p01\n", "", "_p01"])
def test_names_that_the_tracker_cannot_take_are_refused(rig, name):
    with pytest.raises(GazedError, match="eight letters"):
        rig().call("openDataFile", name)


def test_commands_that_would_spoil_gaze_are_refused(rig):
    lab = rig()
    for harmless in ("screen_pixel_coords = 0 0 1919 1079", "screen_pixel_coords 0.0, 0.0, 1920.0, 1080.0"):
        lab.call("sendCommand", harmless)
        assert lab.host_pc.commands[-1] == "screen_pixel_coords = 0 0 1919 1079"
    for command, cause in [
        ("screen_pixel_coords = 0 0 3839 2159", "1920 x 1080"),
        ("link_sample_data = LEFT,RIGHT,GAZERES,HREF", "GAZE"),
        ("x" * 300, "240 characters"),
        ("no_such_command", "Unknown Command"),
    ]:
        with pytest.raises(GazedError, match=cause):
            lab.call("sendCommand", command)
    assert lab.record(1) and lab.host_pc.connections == 1


@pytest.mark.parametrize("call", [("sendCommand", 3), ("startRecording",), ("close",), ("close_file",)])
def test_malformed_calls_get_an_error(rig, call):
    with pytest.raises(GazedError, match=call[0]):
        rig().call(*call)


@pytest.mark.parametrize(
    ("text", "late_ms", "sent"),
    [
        ("TRIALID 1", 0.3, "TRIALID 1"),
        ("TRIALID 1", 7.2, "7 TRIALID 1"),
        ("42", 2, "2 42"),
        ("-16 DISPLAY_ON", 2, "-16 DISPLAY_ON"),
        ("Größe\n100%", 0, "Gr\\xf6\\xdfe 100%"),
    ],
)
def test_messages_carry_their_lateness(text, late_ms, sent):
    assert edf_message(text, late_ms) == sent


@settings(derandomize=True, deadline=None)
@given(st.text(max_size=300), st.floats(-1e4, 1e7))
def test_any_message_fits_the_tracker(text, late_ms):
    sent = edf_message(text, late_ms)
    assert len(sent) <= 130 and sent.isascii() and sent.isprintable()


def test_a_burst_of_messages_is_paced_and_keeps_its_order_and_times(rig):
    lab = rig()
    lab.call("openDataFile", "p01")
    stamped_s = time.perf_counter()
    for number in range(100):
        lab.source.mark(f"WORD {number}", stamped_s)
    text = Path(lab.call("receiveDataFile", "p01", "p01.edf")).read_text()
    written_ms, numbers = np.array(re.findall(r"MSG (\S+) (?:\d+ )?WORD (\d+)", text), float).T
    assert list(numbers) == list(range(100)) and written_ms[-1] - written_ms[0] > 30
    assert int(re.search(r"(\d+) WORD 99", text)[1]) >= 40


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, np.uint8, lambda rgb: rgb @ [1 << 16, 1 << 8, 1] + 0xFF000000]
)
def test_the_host_pc_gets_the_chosen_part_of_a_backdrop(rig, form):
    lab, rgb = rig(), np.random.default_rng(0).integers(256, size=(6, 8, 3))
    (script := Operator()).picture_part = Backdrop(form(rgb), 2, 1, 5, 3).picture_part
    lab.call("bitmapBackdrop", 5, 3, 0, 0, 4, caller=script)
    assert np.array_equal(lab.host_pc.backdrop, rgb[1:4, 2:7])
