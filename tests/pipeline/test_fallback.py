"""Prediction must never do worse than drawing at the newest sample."""

import numpy as np
import pytest
from signals import noise, raw_samples, run, shown_deg, times_ms

from gazed.sources.simulator import Observer, simulate

T_MS = times_ms(seconds=20)
LOOKING = np.array(
    [complex(*each[1:3]) for each in simulate(seconds=20, observer=Observer(blinks_per_min=0))]
)


def error_over_holds(gaze_deg, every):
    """With a tracker that gives one sample in `every` milliseconds. Also the trace."""
    rows = np.arange(0, len(gaze_deg) - 20, every)
    traced = run(raw_samples(T_MS[rows], gaze_deg[rows]))
    ours, holds = (abs(drawn - gaze_deg[rows + 20]).mean() for drawn in (shown_deg(traced), gaze_deg[rows]))
    return ours / holds, traced


@pytest.mark.parametrize("every", [33, 16, 8])
def test_slow_trackers(every):
    assert error_over_holds(LOOKING, every)[0] <= 1


@pytest.mark.parametrize("every", [33, 16, 4, 1])
@pytest.mark.parametrize(("size_deg", "hz"), [(2, 3), (5j, 4)])
@pytest.mark.parametrize("looks_about", [False, True])
def test_pendular_nystagmus(every, size_deg, hz, looks_about):
    gaze_deg = size_deg * np.sin(2 * np.pi * hz * T_MS / 1000) + (LOOKING if looks_about else noise(T_MS))
    assert error_over_holds(gaze_deg[:5000], every)[0] <= 1


@pytest.mark.parametrize("every", [4, 1])
def test_a_nystagmus_is_not_taken_for_saccades(every):
    _, traced = error_over_holds((4 * np.sin(2 * np.pi * 4 * T_MS / 1000) + noise(T_MS))[:4000], every)
    assert not traced.in_saccade[1000 // every :].any()


def test_it_says_when_prediction_stops_paying_and_when_it_pays_again():
    shaking = 4 * np.sin(2 * np.pi * 4 * T_MS / 1000) * (T_MS < 1000)
    _, traced = error_over_holds(shaking + 0.008 * abs(T_MS % 4000 - 2000) + noise(T_MS), 4)
    stopped, resumed = traced.fallbacks
    assert stopped.between_saccades
    assert stopped.t_ms < 1000 < resumed.t_ms
    assert not resumed.between_saccades


def test_a_good_tracker_never_falls_back_in_saccades():
    ratio, traced = error_over_holds(LOOKING, 2)
    assert ratio < 0.8
    assert not any(each.in_saccades for each in traced.fallbacks)
