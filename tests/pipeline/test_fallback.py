"""Prediction must never do worse than drawing at the newest sample."""

import numpy as np
import pytest
from signals import noise, raw_samples, run, shown_deg, times_ms

from gazed.sources.simulator import Observer, simulate

T_MS = times_ms(rate_hz=2000, seconds=20)
LOOKING = np.array([complex(*each[1:3]) for each in simulate(2000, 20, observer=Observer(blinks_per_min=0))])
AHEAD = 40  # rows in 20 ms


def error_over_holds(gaze_deg, step_ms):
    """With a tracker that gives a sample every `step_ms`. Also the trace."""
    rows = np.arange(0, len(gaze_deg) - AHEAD, round(2 * step_ms))
    traced = run(raw_samples(T_MS[rows], gaze_deg[rows]))
    later_deg = gaze_deg[rows + AHEAD]
    ours, holds = (abs(drawn - later_deg).mean() for drawn in (shown_deg(traced), gaze_deg[rows]))
    return ours / holds, traced


@pytest.mark.parametrize("step_ms", [33, 16, 8, 0.5])
def test_slow_and_fast_trackers(step_ms):
    assert error_over_holds(LOOKING, step_ms)[0] <= 1


@pytest.mark.parametrize("step_ms", [33, 16, 4, 1, 0.5])
@pytest.mark.parametrize(("size_deg", "hz"), [(2, 3), (5j, 4)])
@pytest.mark.parametrize("looks_about", [False, True])
def test_pendular_nystagmus(step_ms, size_deg, hz, looks_about):
    gaze_deg = size_deg * np.sin(2 * np.pi * hz * T_MS / 1000) + (LOOKING if looks_about else noise(T_MS))
    assert error_over_holds(gaze_deg[:10_000], step_ms)[0] <= 1


@pytest.mark.parametrize("step_ms", [4, 1])
def test_a_nystagmus_is_not_taken_for_saccades(step_ms):
    _, traced = error_over_holds((4 * np.sin(2 * np.pi * 4 * T_MS / 1000) + noise(T_MS))[:8000], step_ms)
    assert not traced.in_saccade[1000 // step_ms :].any()


@pytest.mark.parametrize("seed", range(3))
def test_noise_that_cannot_be_foreseen_is_left_alone(seed):
    wandering_deg = noise(T_MS, 0.005, seed).cumsum()
    _, traced = error_over_holds(wandering_deg, 4)
    assert np.mean(shown_deg(traced) == traced.x_deg + 1j * traced.y_deg) > 0.95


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
