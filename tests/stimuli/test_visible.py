"""The model of what is seen, on which the report, the demo and the benchmark rest."""

import math
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from daemons import run_gazed

import gazed
from gazed.analysis.predictions import fresh_predictions
from gazed.analysis.timeline import Timeline
from gazed.analysis.visible import SCORED_MS, VisibleErrors, errors_of_frames_deg, visible_errors
from gazed.analysis.visible_changes import boundary_changes
from gazed.bench.npz_file import save_npz
from gazed.geometry import NOMINAL_SCREEN, Scanout
from gazed.settings import PipelineSettings
from gazed.sources.simulator import simulate


def analysed(path, seconds):
    recording = gazed.read(save_npz(path, simulate(seconds=seconds)))
    return Timeline(recording), fresh_predictions(recording, PipelineSettings(), 20, whole=True)


@pytest.fixture(scope="module")
def observer(tmp_path_factory):
    return analysed(tmp_path_factory.mktemp("visible") / "a.npz", 15)


def test_the_loops_that_hold_match_a_display_stepped_through_by_hand(observer):
    timeline, predictions = observer
    errors = visible_errors(timeline, predictions, NOMINAL_SCREEN, Scanout.at_rate(100, lag_ms=9))
    for age_ms, modelled_deg in ((3 + 9, errors.usual_deg), (3 + 2, errors.late_deg)):
        by_hand_deg = []
        for landing in timeline.saccades[:, 1]:
            lit_after_ms = 4 + 10 * NOMINAL_SCREEN.to_px(*timeline.grid_deg[landing])[1] / 1080
            for phase_ms in np.arange(0.25, 10, 0.5):
                for now in range(landing, landing + SCORED_MS):
                    flip = (now - lit_after_ms - phase_ms) // 10 * 10 + phase_ms
                    by_hand_deg.append(math.dist(*timeline.grid_deg[[int(flip - age_ms), now]]))
        assert modelled_deg.mean() == pytest.approx(np.mean(by_hand_deg), rel=0.04)


def test_late_reading_and_prediction_each_help_and_a_faster_display_leaves_less_to_gain(observer):
    slow, fast = (visible_errors(*observer, None, Scanout.at_rate(hz)) for hz in (60, 240))
    assert slow.gain > max(slow.late_gain, slow.predicted_gain)
    assert min(slow.late_gain, slow.predicted_gain) > 1.1
    assert fast.usual_deg.mean() < slow.usual_deg.mean()
    assert 1 < fast.late_gain < slow.late_gain


@pytest.mark.parametrize(
    ("errors_deg", "share"),
    [((8, 4, 8, 4), 1), ((8, 8, 4, 4), 0), ((8, 2, 4, 1), 2 / 3), ((8, 8, 9, 9), math.nan)],
)
def test_the_gain_is_shared_out_by_its_factors(errors_deg, share):
    assert VisibleErrors(*np.array(errors_deg)[:, None]).late_share == pytest.approx(share, nan_ok=True)


def test_frames_that_knew_the_future_have_no_error(observer):
    timeline, _ = observer
    flips_ms, drawn_deg = timeline.grid_ms[:-8], timeline.grid_deg[8:]
    assert errors_of_frames_deg(timeline, flips_ms, drawn_deg, None, Scanout(1, 8)).max() == 0
    assert errors_of_frames_deg(timeline, flips_ms, drawn_deg, None, Scanout(1, 20)).mean() > 0.01


def test_a_recording_without_a_saccade_has_no_figure(tmp_path):
    assert visible_errors(*analysed(tmp_path / "a.npz", 0.05), None, Scanout.at_rate()) is None


def test_a_boundarys_change_is_seen_a_frame_sooner_when_read_late_and_sooner_still_when_predicted(observer):
    usual, late, predicted = (
        np.median(boundary_changes(*observer, Scanout.at_rate(60), **options).seen_ms)
        for options in ({"late_read": False}, {}, {"confidence": 0.9})
    )
    assert usual - late == pytest.approx(1000 / 60 - 3, abs=1.5)
    assert predicted < late


def test_the_demo_ends_with_the_same_figure(tmp_path):
    run = run_gazed(tmp_path, "demo", "--seconds", 2, "--refresh-hz", 144)
    assert run.returncode == 0, run.stderr
    assert "On a modelled 144 Hz display" in run.stdout
    assert "gazed: both" in run.stdout


def test_the_script_pools_recordings(observer, tmp_path, monkeypatch, capsys):
    path = str(save_npz(tmp_path / "a.npz", simulate(seconds=15)))
    monkeypatch.setattr(sys, "argv", ["visible_gain.py", path, path, "--refresh-hz", "60"])
    runpy.run_path(str(Path(__file__).parents[2] / "scripts" / "visible_gain.py"))
    heading, *_, both = capsys.readouterr().out.splitlines()
    errors = visible_errors(*observer, None, Scanout.at_rate(60))
    assert heading.startswith(f"60 Hz, {2 * len(errors.usual_deg)} saccades")
    assert both.endswith(f"{errors.gain:.2f} times smaller")
