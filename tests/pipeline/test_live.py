"""Hints, bursts and fallback through a real daemon, its session file and its report."""

import numpy as np
import pandas as pd
from daemons import run_gazed, running_daemon, wait_for
from fake_tracker import fake_daemon
from signals import noise, raw_samples, times_ms

from gazed.bench.npz_file import save_npz
from gazed.formats.session.reader import read_session
from gazed.messages import Prediction
from gazed.samples import SUPERSEDED

GRID_DEG = [(x, y) for x in range(-12, 13, 6) for y in range(-8, 9, 4)]


def test_a_session_with_hints_and_bursts_replays_exactly(tmp_path):
    with fake_daemon(tmp_path, burst=10) as daemon, daemon.connect() as gaze:
        gaze.new_participant("P01")
        gaze.tracker.startRecording()
        for points in (GRID_DEG, GRID_DEG[::2]):
            gaze.expect(points)
            candidate = wait_for(gaze.heading_for, 60)
            assert candidate.item == points[candidate.index]
            assert 0 < candidate.probability <= 1
        path = gaze.recording_path(30)
        gaze.tracker.stopRecording()
    session = read_session(path)
    assert (session.columns["flags"] & SUPERSEDED).any()
    stored = session.messages(Prediction)

    assert run_gazed(tmp_path, "predict", path, "--out", tmp_path / "out").returncode == 0
    rows = pd.read_csv(tmp_path / "out" / f"{path.stem}.csv", index_col="t_ms").loc[[p.t_ms for p in stored]]
    np.testing.assert_allclose(
        rows[["landing_x_deg", "landing_y_deg", "radius_deg", "candidate_probability"]],
        [(p.x_deg, p.y_deg, p.radius_deg, p.candidate_probability) for p in stored],
        atol=1e-5,
    )
    with running_daemon(tmp_path, "--wait", "--speed", 4, source=path) as daemon, daemon.connect() as gaze:
        replayed = [message for message in gaze.stream() if message.kind == "prediction"]
    assert [(p.t_ms, p.path_deg, p.hint, p.candidate) for p in replayed] == [
        (p.t_ms, p.path_deg, p.hint, p.candidate) for p in stored
    ]


def test_the_status_and_the_report_say_when_prediction_does_not_pay(tmp_path):
    t_ms = times_ms(250, seconds=5)
    nystagmus = raw_samples(t_ms, 4 * np.sin(2 * np.pi * 4 * t_ms / 1000) + noise(t_ms))
    path = save_npz(tmp_path / "a.npz", nystagmus, 250)
    with running_daemon(tmp_path, "--loop", source=path) as daemon, daemon.connect() as gaze:
        wait_for(lambda: gaze.status.fallback_between_saccades)
        assert "not paying between saccades" in run_gazed(tmp_path, "status", "--port", daemon.port).stdout
    assert run_gazed(tmp_path, "report", path, "--out", tmp_path / "a.html").returncode == 0
    assert "was turned down, between saccades" in " ".join((tmp_path / "a.html").read_text("utf-8").split())
