"""The recorder in its own process, beside a real daemon."""

import re
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from daemons import running_daemon, wait_for

import gazed
from gazed.formats.session.reader import read_session
from gazed.messages import Prediction
from gazed.samples import NO_ADAPTATION
from gazed.wire.protocol import Marker

DOCS = Path(__file__).parents[2] / "docs" / "session-files.md"


def predictions(path):
    fields = ("t_ms", "saccade", "x_deg", "y_deg", "radius_deg", "time_to_landing_ms", "path_deg")
    return [[getattr(each, name) for name in fields] for each in read_session(path).messages(Prediction)]


def await_saccades(gaze, count):
    landings = (message for message in gaze.stream() if message.kind == "landing")
    return [next(landings) for _ in range(count)][-1]


def recorder_of(gaze):
    return psutil.Process(gaze.call("status")["sidecars"]["recorder"])


def test_a_replay_of_the_second_participant_gives_the_same_predictions(tmp_path):
    config = "[pipeline]\nupdate_ms = 3"
    with running_daemon(tmp_path, "--record", config=config) as daemon, daemon.connect() as gaze:
        first = gaze.recording_path(timeout_s=30)
        await_saccades(gaze, 2)
        script = {"port": daemon.port}
        exec(re.findall(r"```python\n(.*?)```", DOCS.read_text(encoding="utf-8"), re.DOTALL)[0], script)
        await_saccades(gaze, 6)
        gaze.set_adaptation(False)
        await_saccades(gaze, 3)
    session = read_session(script["path"])
    assert session.path != first
    assert (session.header.participant, session.faults) == ("P01", [])
    assert [marker.text for marker in session.messages(Marker)] == ["TRIALID 1"]
    assert session.columns["t_ms"][0] == read_session(first).columns["t_ms"][-1] + 1
    assert session.columns["flags"][-1] == NO_ADAPTATION

    (tmp_path / "again").mkdir()
    with running_daemon(tmp_path / "again", "--record", source=session.path) as daemon:
        daemon.process.wait(60)
    (replayed,) = (tmp_path / "again").rglob("*.mcap")
    assert len(predictions(session.path)) > 20
    assert predictions(replayed) == predictions(session.path)


def test_killing_the_daemon_and_the_recorder_loses_less_than_a_second(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        path, recorder = gaze.recording_path(timeout_s=30), recorder_of(gaze)
        newest_ms = await_saccades(gaze, 5).t_ms
        # Tracker time is the measure, so a loaded machine may take its time; nothing more is sent meanwhile.
        psutil.Process(daemon.pid).suspend()
        wait_for(lambda: read_session(path).columns["t_ms"].max(initial=0) > newest_ms - 1000)
        recorder.kill()
        daemon.kill()
    with pytest.warns(UserWarning, match="cut off"):
        t_ms = gazed.read(path).t_ms
    assert np.array_equal(t_ms, np.arange(len(t_ms)))


def test_the_recorder_closes_the_file_of_a_killed_daemon(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        path = gaze.recording_path(timeout_s=30)
        newest_ms = await_saccades(gaze, 4).t_ms
        daemon.kill()
        wait_for(lambda: not read_session(path).faults)
    assert gazed.read(path).t_ms[-1] > newest_ms - 1000


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_disk_without_room_is_loud_and_prediction_goes_on(tmp_path):
    with running_daemon(tmp_path, "--record") as daemon, daemon.connect() as gaze:
        path, recorder = gaze.recording_path(timeout_s=30), recorder_of(gaze)
        unlimited = psutil.RLIM_INFINITY
        messages = gaze.stream()
        recorder.rlimit(psutil.RLIMIT_FSIZE, (path.stat().st_size + 30_000, unlimited))
        alarm = next(m for m in messages if m.kind == "notice" and m.origin == "recorder")
        assert alarm.level == "error"
        assert any("cannot write" in error for error in gaze.call("status")["errors"])
        later = next(m for m in messages if m.kind == "prediction")
        assert read_session(path).faults
        recorder.rlimit(psutil.RLIMIT_FSIZE, (unlimited, unlimited))
    t_ms = gazed.read(path).t_ms
    assert t_ms[-1] >= later.t_ms
    assert np.array_equal(t_ms, np.arange(len(t_ms)))
