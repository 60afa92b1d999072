import time

import numpy as np
import pytest
from bridges.lsl_apps import CONFIG, GAZEPOINT, SCREEN, TOBII, XDF_PIXELS, RunningApp
from daemons import run_gazed, running_daemon, wait_for

import gazed
from gazed.client.clock import local_offset_s
from gazed.errors import GazedError
from gazed.sources.lsl import finding
from gazed.sources.lsl.library import import_pylsl
from gazed.sources.lsl.settings import LslSettings
from gazed.sources.lsl.source import LslSource
from gazed.sources.saccade_shape import SaccadeShape
from gazed.wire.protocol import Gap

pytestmark = pytest.mark.usefixtures("loopback_only")
THERE, BACK = SaccadeShape(-5 + 2j, 5 + 2j, curvature=0.02), SaccadeShape(5 + 2j, -5 + 2j, curvature=0.02)


def to_and_fro(number):
    """At 600 Hz, a saccade of 10 degrees every 400 ms."""
    saccade, t_ms = divmod(number / 0.6, 400)
    gaze = (BACK if saccade % 2 else THERE).position(t_ms)
    return gaze.real, gaze.imag


def test_a_trackers_stream_is_predicted_dated_and_recorded(tmp_path):
    with (
        RunningApp(TOBII, to_and_fro) as app,
        running_daemon(tmp_path, source="lsl", config=CONFIG) as daemon,
        daemon.connect() as gaze,
    ):
        status, samples, landings, predicted = gaze.status, [], [], set()
        gaze.new_participant("P01")
        marked_s = time.perf_counter()
        gaze.mark("TRIALID 1")
        marked_by_s = time.perf_counter()
        for message in gaze.stream():
            samples += [message] * (message.kind == "sample")
            landings += [message] * (message.kind == "landing")
            predicted |= {message.saccade} if message.kind == "prediction" else set()
            if len(landings) == 4:
                break
        path = gaze.recording_path(30)
    assert (status.source, status.rate_hz, status.traits.is_live) == ("lsl", 600, True)
    for landing in landings[1:]:
        assert (abs(landing.x_deg), landing.y_deg) == pytest.approx((5, 2), abs=0.7)
        assert landing.saccade in predicted

    to_host_s = local_offset_s(import_pylsl(use_network=False).local_clock)
    t_s = np.array([sample.t_ms for sample in samples]) / 1000
    first = np.searchsorted(app.stamps_s, t_s[0] - 1e-6)
    assert t_s == pytest.approx(app.stamps_s[first : first + len(t_s)], abs=1e-6, rel=0)
    assert [sample.captured_s for sample in samples] == pytest.approx(t_s + to_host_s, abs=0.001, rel=0)

    recording = gazed.read(path)
    assert set(np.round(t_s * 1000, 3)) <= set(np.round(recording.t_ms, 3))
    (marked_ms,) = [t_ms for t_ms, text in recording.messages if text == "TRIALID 1"]
    assert marked_s - 0.001 < marked_ms / 1000 + to_host_s < marked_by_s + 0.001


def test_a_silent_or_restarted_app_is_reported_and_picked_up_again(tmp_path):
    def looks_at(x_deg):
        return (now := gaze.latest()).valid and abs(now.x_deg - x_deg) < 0.01

    first = RunningApp(GAZEPOINT, lambda _: (3, 0))
    with first:
        daemon = running_daemon(tmp_path, source="lsl", config=CONFIG)
        gaze = daemon.connect()
        wait_for(lambda: looks_at(3))
        first.paused = True
        wait_for(lambda: gaze.status.state == "reconnecting")
        assert not gaze.latest().valid
        wait_for(lambda: any("has fallen silent" in notice.text for notice in gaze.notices))
        assert run_gazed(tmp_path, "status", "--port", daemon.port).returncode == 1
        gaps = gaze.subscribe([Gap])
        first.paused = False
        wait_for(lambda: looks_at(3))
        (gap,) = wait_for(gaps.pending)
        gaps.close()
        assert gap.duration_ms == pytest.approx(1000 * np.diff(first.stamps_s).max(), abs=1)
    with daemon, gaze:
        wait_for(lambda: gaze.status.state == "reconnecting")
        # The same name with another layout, and stamped with the time of day.
        again = XDF_PIXELS._replace(name=GAZEPOINT.name, type=GAZEPOINT.type)
        with RunningApp(again, lambda _: (-4, 0), clock_offset_s=time.time()):
            wait_for(lambda: looks_at(-4) and gaze.status.rate_hz == 500)
            wait_for(lambda: any("not stamped on LSL's clock" in notice.text for notice in gaze.notices))


def test_several_streams_or_none_get_a_message_that_names_the_choice(monkeypatch):
    monkeypatch.setattr(finding, "_SEARCHES", 1)
    eeg = XDF_PIXELS._replace(name="BrainAmp", type="EEG")
    with RunningApp(eeg, lambda _: None):
        with pytest.raises(GazedError, match=r"no LSL stream of type Gaze on this PC.*'BrainAmp'"):
            LslSource(LslSettings(), SCREEN)
        with RunningApp(TOBII, lambda _: None), RunningApp(GAZEPOINT, lambda _: None, source_id="gp3"):
            with pytest.raises(GazedError, match=r"several.*'GazepointEyeTracker'.*'Tobii-P0'.*lsl\.stream"):
                LslSource(LslSettings(), SCREEN)
            assert LslSource(LslSettings(stream="gp3"), SCREEN).rate_hz == 150


def test_the_doctor_checks_a_stream(tmp_path):
    (config := tmp_path / "lab.toml").write_text(CONFIG)
    with RunningApp(TOBII, to_and_fro):
        run = run_gazed(tmp_path, "doctor", "--source", "lsl", "--config", config, "--seconds", 1)
    print(run.stdout)
    assert "(stream 'Tobii-P0')" in run.stdout
    assert "the stream says 600 Hz, its timestamps 600" in run.stdout


def test_without_a_screen_it_asks_for_one(tmp_path):
    run = run_gazed(tmp_path, "serve", "--source", "lsl", "--port", 0)
    assert run.returncode == 1
    assert "gazed init" in run.stderr
