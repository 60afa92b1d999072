import math
import random
import time
from pathlib import Path

import numpy as np
import pytest

import gazed
from gazed.errors import GazedError
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import RESTART
from gazed.settings import PipelineSettings
from gazed.sources.eyelink import fake
from gazed.sources.eyelink.arrival_timer import ArrivalTimer
from gazed.sources.eyelink.clock import TrackerClock
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.sources.saccade_shape import SaccadeShape


def saved(tmp_path, gaze):
    """A recording at 1000 Hz for the fake to play, from complex degrees."""
    path, gaze = tmp_path / "gaze.csv", np.array(gaze)
    rows = "".join(f"{t},{z.real},{z.imag},900\n" for t, z in enumerate(gaze))
    path.write_text(f"t_ms,x_deg,y_deg,pupil\n{rows}")
    return str(path)


def events(samples):
    pipeline = Pipeline(PipelineSettings())
    return [message for sample in samples for message in pipeline.push(sample) if message.kind != "sample"]


def restarts(samples):
    return [index for index, sample in enumerate(samples) if sample.flags & RESTART]


def test_no_start_without_the_screens_size():
    with pytest.raises(GazedError, match="gazed init"):
        EyeLinkSource(TrackerSettings(), None, Path())


@pytest.mark.parametrize("rate_hz", [250, 500, 1000, 2000])
def test_every_sample_is_read_at_each_rate(rig, rate_hz):
    lab = rig(f"rate_hz = {rate_hz}", burst=10)
    samples = lab.record(rate_hz // 10)
    assert len(samples) == lab.host_pc.samples_sent
    assert set(np.diff([sample.t_ms for sample in samples])) == {1000 / rate_hz}
    assert (restarts(samples), lab.dropped, lab.notices) == ([0], 0, [])
    assert lab.states == ["idle", "streaming", "idle"]


@pytest.mark.parametrize("eyes", ["L", "R", "LR"])
def test_each_eye_comes_in_its_own_place_and_in_degrees(rig, tmp_path, eyes):
    sample = rig(eyes=eyes, recording=saved(tmp_path, [12 - 7j] * 50)).record(1)[0]
    left = (11.81, -7, 900) if "L" in eyes else (math.nan,) * 3
    right = (12, -7, 900) if "R" in eyes else (math.nan,) * 3
    assert sample[1:7] == pytest.approx(left + right, abs=0.02, nan_ok=True)


@pytest.mark.parametrize("missing", ["-32768", "1e8", "nan"])
def test_missing_gaze_is_invalid_and_no_saccade(rig, tmp_path, missing):
    gaze = [3 + 2j] * 60 + [complex(math.nan, math.nan)] * 40 + [3 + 2j] * 5000
    samples = rig(missing=missing, recording=saved(tmp_path, gaze)).record(150)
    assert [math.isnan(sample.right_x_deg) for sample in samples[:150]] == [60 <= i < 100 for i in range(150)]
    assert {event.kind for event in events(samples)} == {"blink"}


def test_bursts_give_the_same_events_as_even_delivery(rig, tmp_path):
    recording = saved(tmp_path, [SaccadeShape(0j, 10 + 2j).position(t - 150) for t in range(400)])
    seen = []
    for burst in (1, 10):
        lab = rig(burst=burst, recording=recording)
        samples = lab.record(300)[:300]
        lab.source.close()
        seen.append(events([sample._replace(t_ms=sample.t_ms - samples[0].t_ms) for sample in samples]))
    assert seen[0] == seen[1]
    assert {"onset", "prediction", "landing"} == {event.kind for event in seen[0]}


def test_a_real_recording_comes_through_the_fake_unchanged(rig, shared):
    path = shared / "data" / "formats" / "mono1000.asc"
    samples = rig(recording=str(path)).record(200)[:200]
    (eye,) = gazed.read(path).eyes.values()
    np.testing.assert_allclose([sample.right_x_deg for sample in samples], eye.x_deg[:200], atol=1e-4)
    np.testing.assert_allclose([sample.right_y_deg for sample in samples], eye.y_deg[:200], atol=1e-4)


def test_timestamps_that_come_twice_are_half_milliseconds(rig):
    lab = rig("rate_hz = 2000", whole_milliseconds=True)
    samples = lab.record(100)
    assert set(np.diff([sample.t_ms for sample in samples])) == {0.5}
    assert (restarts(samples), lab.dropped) == ([0], 0)


def test_another_eye_in_the_next_block_is_no_saccade(rig, tmp_path):
    lab = rig(recording=saved(tmp_path, [0j] * 50))
    first = lab.record(100)
    lab.call("sendCommand", "active_eye = LEFT")
    second = lab.record(100)
    assert math.isnan(first[-1].left_x_deg) and math.isnan(second[0].right_x_deg)
    assert restarts(first + second) == [0, len(first)]
    assert not [event for event in events(first + second) if event.kind == "onset"]
    assert lab.dropped == 0  # the pause between trials is no loss


def test_an_overflowing_queue_is_counted_and_restarts_the_pipeline(rig):
    lab = rig(queue_s=0.1)
    lab.call("startRecording", 1, 1)
    before = lab.read_until(len)
    time.sleep(0.25)
    after = lab.read_until(len)
    assert after[0].flags & RESTART
    assert lab.dropped == after[-1].t_ms - before[0].t_ms + 1 - len(before + after) > 100


def test_a_queued_sample_without_data_is_counted(rig):
    lab = rig(none_every=20)
    lab.call("startRecording", 1, 1)
    samples = lab.read_until(lambda samples: len(samples) > 100)
    assert lab.dropped == samples[-1].t_ms - samples[0].t_ms + 1 - len(samples) >= 5


@pytest.mark.parametrize("jump_ms", [-300, 60_000])
def test_a_jump_of_the_trackers_time_restarts_and_is_no_loss(rig, jump_ms):
    lab = rig()
    lab.call("startRecording", 1, 1)
    before = lab.read_until(lambda samples: len(samples) > 20)
    lab.source.link.connection.eyelink._first_ms += jump_ms
    lab.host_pc.memory.booted_s -= jump_ms / 1000
    after = lab.read_until(lambda samples: len(samples) > 20)
    assert after[0].t_ms - before[-1].t_ms == jump_ms + 1
    assert (restarts(after), lab.dropped) == ([0], 0)


@pytest.mark.parametrize(("link_filter", "delay_ms"), [(0, 2), (1, 3), (2, 4)])
def test_the_link_filter_sets_the_delay(rig, link_filter, delay_ms):
    lab = rig(f"link_filter = {link_filter}")
    lab.record(1)
    assert (lab.host_pc.link_filter, lab.host_pc.file_filter) == (link_filter, 2)
    assert lab.source.delay_ms == delay_ms


def test_the_mode_that_is_read_back_wins_and_is_reported_once(rig):
    lab = rig(swaps_filters=True)
    lab.call("sendCommand", "sample_rate 500")
    lab.record(20)
    lab.record(20)
    assert (lab.source.rate_hz, lab.source.delay_ms, lab.dropped) == (500, 7, 0)
    assert len(lab.notices) == 1 and "500 Hz, link filter 2" in lab.notices[0]


def test_a_rate_that_the_tracker_refuses_stops_the_start(rig):
    with pytest.raises(GazedError, match="sample_rate = 2000"):
        rig("rate_hz = 2000", fastest_hz=1000)


def test_time_spent_in_the_queue_counts_as_waiting(rig):
    lab = rig()
    lab.call("startRecording", 1, 1)
    lab.read_until(lambda samples: len(samples) > 200)
    time.sleep(0.05)
    (sample, available_s), *_ = lab.source.read(0.01)
    assert time.perf_counter() - available_s > 0.04
    assert available_s >= lab.host_pc.memory.booted_s + (sample.t_ms + 3) / 1000.08 - 1e-6


@pytest.mark.parametrize("oversleep_s", [60e-6, 500e-6])
def test_polling_finds_samples_promptly_in_few_sleeps(oversleep_s):
    chance, now_s, waits_s, sleeps = random.Random(1), 0.0107, [], 0
    timer = ArrivalTimer(now_s)
    for t_ms in range(8, 3008):
        arrives_s = (t_ms + 3) * 1.0002e-3
        while now_s < arrives_s:
            now_s += timer.sleep_s(t_ms, now_s) + oversleep_s * chance.uniform(0.8, 1.2)
            sleeps += 1
        timer.found(t_ms, now_s)
        waits_s.append(now_s - arrives_s)
        now_s += 100e-6
    assert np.median(waits_s) < oversleep_s + 50e-6
    assert sleeps / len(waits_s) < 2


@pytest.mark.parametrize("drift_ppm", [-200, 0, 150])
def test_the_clock_follows_drift_through_freezes_and_a_restart(drift_ppm):
    chance, clock = random.Random(drift_ppm), TrackerClock()
    for start_ms, first_s in ((5e6, 100), (0, 700)):
        for host_s in np.arange(first_s, first_s + 600, 0.25):
            true_ms = start_ms + (host_s - first_s) * (1e3 + drift_ppm / 1e3)
            clock.observe(host_s, true_ms + chance.gauss(0, 0.03) - (3 if chance.random() < 0.1 else 0))
            if host_s > first_s + 30:
                assert clock.tracker_ms(host_s) == pytest.approx(true_ms, abs=0.1)
        assert clock.drift_ppm == pytest.approx(drift_ppm, abs=5)


def test_the_clock_is_right_at_once_after_a_long_calibration():
    clock = TrackerClock()
    for host_s in np.arange(0, 30, 0.25):
        clock.observe(host_s, host_s * 1e3)
    clock.observe(330, 330_010)
    assert clock.tracker_ms(330.1) == pytest.approx(330_110, abs=0.01)


@pytest.mark.parametrize("width_cm", [53.1, 20])
def test_the_fake_keeps_its_gaze_and_targets_on_the_configs_screen(rig, monkeypatch, width_cm):
    sizes = f"width_px = 1280\nheight_px = 720\nwidth_cm = {width_cm}\nheight_cm = {width_cm * 9 / 16}\n"
    monkeypatch.setattr(fake, "CONFIG", f"[screen]\n{sizes}distance_cm = 60\n[tracker]\n")
    lab = rig()
    gaze_px = np.array([lab.host_pc.gaze(index)[:2] for index in range(20_000)])
    assert (np.nanmin(gaze_px, 0) > 0).all() and (np.nanmax(gaze_px, 0) < (1280, 720)).all()
    assert np.nanmax(gaze_px[:, 0]) - np.nanmin(gaze_px[:, 0]) > 400
    assert lab.host_pc.targets[0] == (640, 360)
