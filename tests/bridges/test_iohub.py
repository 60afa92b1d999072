import json
import math
from contextlib import closing

import numpy as np
import pytest
import tables
from bridges.experiments import running
from daemons import free_port, running_daemon, wait_for

pytestmark = pytest.mark.usefixtures("loopback_only")
PIX_PER_DEG = 640 / 40 * 57 * 0.017455  # PsychoPy's own rule, for the script's monitor

OPENING = """
import json, sys, time
from psychopy import core, monitors, visual
from psychopy.iohub import launchHubServer
from psychopy.iohub.constants import EventConstants
from gazed.client.clock import local_offset_s
monitor = monitors.Monitor("desk", width=40, distance=57)
monitor.setSizePix((640, 360))
win = visual.Window((640, 360), units="deg", monitor=monitor, fullscr=True, checkTiming=False)
settings = {"name": "tracker", **json.loads(sys.argv[1])}
devices = {"eyetracker.gazed.EyeTracker": settings}
io = launchHubServer(window=win, session_code="P03", experiment_code="x", **devices)
tracker = io.devices.tracker
"""
RECORDING = """
seen = {"before": tracker.getLastGazePosition(), "events": [], "offset_s": local_offset_s(core.getTime)}
tracker.setRecordingState(True)
tracker.sendMessage("a quarter of a second ago", 0.25)
seen["sent_s"] = time.perf_counter()
def count(kind):
    return sum(event["name"] == kind for event in seen["events"])
def take():
    seen["events"] += [{**e._asdict(), "name": EventConstants.getName(e.type)} for e in tracker.getEvents()]
while count("SACCADE_END") < 4 or count("BLINK_END") < 1:
    take()
    time.sleep(1)  # many packets' worth
seen["tracker_s"], seen["last_sample"] = tracker.trackerSec(), tracker.getLastSample()
tracker.setRecordingState(False)
take()
seen["after"] = tracker.getLastGazePosition()
io.quit()
json.dump(seen, open("seen.json", "w"))
"""


def psychopy_deg(screen, x_deg, y_deg):
    x_px, y_px = screen.to_px(np.asarray(x_deg), np.asarray(y_deg), np)
    return (x_px - 960) / 3 / PIX_PER_DEG, (540 - y_px) / 3 / PIX_PER_DEG


def test_events_and_the_hdf5_file_are_measured_in_the_windows_units_on_psychopys_clock(desk, tmp_path):
    (script := tmp_path / "script.py").write_text(OPENING + RECORDING)
    with (
        running_daemon(
            tmp_path, "--binocular", "--seed", 7, "--record", config="[tracker]\nrate_hz = 250"
        ) as daemon,
        daemon.connect() as gaze,
        closing(gaze.subscribe()) as subscription,
    ):
        with running(script, desk, json.dumps({"port": daemon.port, "eyes": "both"})) as run:
            assert run.wait() == 0, run.output
        messages, screen = subscription.pending(), gaze.screen
    assert "Traceback" not in run.output
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert seen["before"] is seen["after"] is None
    assert any("P03" in path.name for path in tmp_path.rglob("*.mcap"))
    (marker,) = (message for message in messages if message.kind == "marker")
    assert marker.stamped_s < seen["sent_s"] - 0.25

    with tables.open_file(tmp_path / "P03.hdf5") as file:
        rows = file.root.data_collection.events.eyetracker.BinocularEyeSampleEvent.read()
    samples = [message for message in messages if message.kind == "sample"]
    first = next(place for place, s in enumerate(samples) if s.t_ms / 1000 == rows["device_time"][0])
    samples = samples[first : first + len(rows)]
    assert rows["device_time"].tolist() == [sample.t_ms / 1000 for sample in samples]
    assert rows["time"] + seen["offset_s"] == pytest.approx([s.captured_s for s in samples], abs=1e-3, rel=0)
    for eye, raw in (("left", slice(1, 3)), ("right", slice(4, 6))):
        expected = psychopy_deg(screen, *np.array([sample.raw[raw] for sample in samples]).T)
        stored = np.array([rows[f"{eye}_gaze_x"], rows[f"{eye}_gaze_y"]])
        assert stored == pytest.approx(np.array(expected), abs=1e-4, nan_ok=True)
    assert (rows["status"] == 22).tolist() == [not sample.valid for sample in samples]
    assert rows["device_time"][0] < seen["tracker_s"] < rows["device_time"][-1] + 0.05

    events = [event for event in seen["events"] if "SAMPLE" not in event["name"]]
    for kind in ("FIXATION", "SACCADE", "BLINK"):
        starts, ends = ([e for e in events if e["name"] == f"{kind}_{part}"] for part in ("START", "END"))
        assert [e["time"] - e["duration"] for e in ends] == pytest.approx(
            [e["time"] for e in starts], abs=1e-3
        )
    landings = {m.landed_ms / 1000: m for m in messages if m.kind == "landing"}
    for event in events:
        if event["name"] == "SACCADE_END" and not event["status"]:
            landing = landings[event["device_time"]]
            expected = psychopy_deg(screen, landing.x_deg, landing.y_deg)
            assert (event["end_gaze_x"], event["end_gaze_y"]) == pytest.approx(expected)
            amplitude_deg = math.hypot(event["amplitude_x"], event["amplitude_y"])
            assert amplitude_deg == pytest.approx(landing.amplitude_deg, abs=0.01)
        if event["name"] == "FIXATION_END" and event["duration"] > 0.1:
            during = rows[(rows["time"] > event["time"] - event["duration"]) & (rows["time"] < event["time"])]
            mean_x = np.nanmean([during["left_gaze_x"], during["right_gaze_x"]])
            assert event["average_gaze_x"] == pytest.approx(mean_x, abs=0.3)


def test_the_mouse_source_follows_the_pointer_and_the_measured_position_can_be_chosen(desk, tmp_path):
    loop = "tracker.setRecordingState(True)\nwhile True:\n    tracker.getPos()\n    time.sleep(0.01)\n"
    (script := tmp_path / "script.py").write_text(OPENING + loop)
    with (
        running_daemon(tmp_path, source="mouse") as daemon,
        running(script, desk, json.dumps({"port": daemon.port, "position": "measured"})) as run,
    ):
        wait_for(lambda: run.alive() and run.positions(), 120)
        desk.point_at(480, 90)
        expected = pytest.approx([160 / PIX_PER_DEG, 90 / PIX_PER_DEG], abs=0.05)
        wait_for(lambda: run.positions()[-1][1:] == expected)


def test_without_a_daemon_the_script_fails_and_is_told_why(desk, tmp_path):
    (script := tmp_path / "script.py").write_text(OPENING + "tracker.getPos()")
    with running(script, desk, json.dumps({"port": free_port()})) as run:
        assert run.wait() == 1
    assert "GazedError: no daemon on 127.0.0.1" in run.output
