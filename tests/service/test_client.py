import math
import subprocess
import sys
import threading
import time
from itertools import islice, pairwise
from time import perf_counter

import numpy as np
import pytest
from daemons import free_port, run_gazed, wait_for

import gazed
from gazed.client import feed


def test_the_client_is_light(daemon):
    script = (
        f"import sys, gazed; gazed.connect({daemon.port}, 30).latest();"
        "print({'numpy', 'onnxruntime', 'torch', 'psychopy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_first_read_already_has_gaze_in_both_units(gaze):
    now = gaze.latest()
    assert 0 < now.age_ms < math.inf
    assert (now.x_px, now.y_px) == gaze.screen.to_px(now.x_deg, now.y_deg)


def test_stream_has_every_message_in_order_with_its_times(gaze):
    began_s = perf_counter()
    messages = list(islice(gaze.stream(), 1500))
    assert {"status", "sample", "onset", "prediction", "landing", "latency"} <= {
        each.kind for each in messages
    }
    assert all(later.seq == earlier.seq + 1 for earlier, later in pairwise(messages))
    assert all(each.captured_s <= each.acquired_s <= each.sent_s < perf_counter() for each in messages)
    assert messages[-1].acquired_s > began_s


def test_a_client_that_only_streams_is_sent_gaze_once_and_refuses_other_reads(daemon):
    with daemon.connect(stream_only=True) as logger:
        kinds = {each.kind for each in islice(logger.stream(), 1500)}
        assert {"sample", "prediction"} <= kinds
        assert logger.status.state == logger.call("status")["state"] == "streaming"
        assert logger._feed.events_received == 0
        for read in (logger.latest, lambda: logger.at(perf_counter()), logger.events, logger.listen().events):
            with pytest.raises(gazed.GazedError, match="stream_only"):
                read()


def test_each_listener_gets_each_event_once(gaze):
    other = gaze.listen()
    ours = []
    wait_for(lambda: ours.extend(gaze.events()) or sum(event.kind == "landing" for event in ours) >= 2)
    theirs = other.events()
    ours += gaze.events()
    assert len({event.seq for event in ours}) == len(ours)
    assert theirs
    assert all(event in ours for event in theirs)
    assert gaze.missed_events == other.missed_events == 0


def test_a_client_learns_of_events_that_overflowed(daemon, monkeypatch):
    monkeypatch.setattr(feed, "EVENTS_KEPT", 5)
    with daemon.connect() as gaze:
        first = gaze.status.events_sent
        wait_for(lambda: gaze.status.events_sent > first + 12)
        assert len(gaze.events()) == 5
        assert gaze.missed_events > 7


def test_a_client_that_is_dropped_closes_itself_and_a_closed_one_says_so(daemon):
    before = set(threading.enumerate())
    listener = daemon.connect().listen()
    assert wait_for(listener.events)
    del listener
    wait_for(lambda: set(threading.enumerate()) <= before)
    with daemon.connect() as gaze:
        assert not gaze.closed
    assert gaze.closed
    for use in (gaze.latest, gaze.events, lambda: gaze.mark("late")):
        with pytest.raises(gazed.GazedError, match="closed"):
            use()


def test_a_wrong_clock_or_mode_is_refused(gaze):
    with pytest.raises(gazed.GazedError, match="perf_counter"):
        gaze.at(time.time())
    with pytest.raises(gazed.GazedError, match="display, landing, hold"):
        gaze.at(perf_counter(), "predicted")


def test_no_daemon_is_a_timeout_that_says_how_to_start_one():
    with pytest.raises(gazed.GazedError, match=r"no daemon on .*gazed serve"):
        gazed.connect(port=free_port(), timeout_s=0.1)


def test_the_wrong_port_of_the_right_daemon_says_so_too(gaze):
    with pytest.raises(gazed.GazedError, match=r"no answer from .*gazed serve"):
        gazed.connect(port=gaze.status.control_port, timeout_s=0.2)


def test_a_marker_comes_back_whole_and_stamped_when_it_was_sent(gaze):
    messages, text, before_s = gaze.stream(), "Übung 眼 " * 100, perf_counter()
    gaze.mark(text)
    after_s = perf_counter()
    marker = next(message for message in messages if message.kind == "marker")
    sample = next(message for message in messages if message.kind == "sample")
    assert marker.text == text
    assert before_s <= marker.stamped_s <= after_s
    assert marker.stamped_ms == pytest.approx(sample.t_ms + (marker.stamped_s - sample.captured_s) * 1000)


def test_a_script_that_never_closes_still_delivers_its_last_marker(daemon, gaze):
    messages = gaze.stream()
    subprocess.run(
        [sys.executable, "-c", f"import gazed; gazed.connect({daemon.port}, 30).mark('bye')"], check=True
    )
    assert next(message for message in islice(messages, 60_000) if message.kind == "marker").text == "bye"


def test_participant_and_adaptation_ride_on_the_samples(gaze):
    messages = gaze.stream()
    gaze.set_adaptation(False)
    gaze.new_participant("P01")
    assert next(message for message in messages if message.kind == "participant").name == "P01"
    samples = (message for message in messages if message.kind == "sample")
    assert [sample.raw.flags for sample in islice(samples, 3)] == [6, 4, 4]
    gaze.set_adaptation(True)
    assert any(sample.raw.flags == 0 for sample in islice(samples, 30_000))
    assert gaze.recording_path() is None


def test_frames_reach_the_monitor(tmp_path, daemon, gaze):
    for age_ms in (8, 9, 40):
        gaze.report_frame(perf_counter(), np.float32(1), np.float64(2), age_ms, np.int64(1))
    wait_for(lambda: (gaze.call("status")["latency"] or {}).get("frames_dropped") == 3)
    stage = gaze.call("status")["latency"]["stages"]["sample_to_flip"]
    assert (stage["count"], stage["max_ms"], stage["overruns"]) == (3, 40, 1)
    shown = run_gazed(tmp_path, "monitor", "--port", daemon.port, "--seconds", 0).stdout
    for words in ("3, 3 dropped", "sample to flip", "OVER", "delivery", "streaming"):
        assert words in shown
