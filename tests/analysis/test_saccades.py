from pathlib import Path

import numpy as np
import pytest
from made_saccades import gaze_with_saccades

from gazed.analysis.grid import merged_eyes, millisecond_grid, runs, widen
from gazed.analysis.reference_saccades import reference_saccades
from gazed.formats import Eye, Recording, read
from gazed.pipeline.eyes import EyeMerger


def recording_of(t_ms, **eyes):
    eyes = {side: Eye(xy[:, 0], xy[:, 1], np.ones(len(xy))) for side, xy in eyes.items()}
    return Recording(Path("made"), np.asarray(t_ms, float), eyes, np.zeros(len(t_ms), np.uint8), 1000)


@pytest.mark.parametrize("test_set", ["video", "mixed", "reading", "noisy", "targets-250hz"])
def test_saccades_are_those_of_the_independent_scorer(shared, scorer, test_set):
    for path in sorted((shared / "data" / "test" / test_set).glob("*.npz"))[:3]:
        expected = scorer["reference_saccades"](scorer["on_millisecond_grid"](np.load(path))[1])
        assert len(expected)
        np.testing.assert_array_equal(reference_saccades(millisecond_grid(read(path))[1]), expected)


@pytest.mark.parametrize("step_ms", [1, 2, 4])
def test_every_saccade_is_found_at_any_rate(step_ms):
    xy, fixations = gaze_with_saccades(30, seed=step_ms)
    _, on_grid, _ = millisecond_grid(recording_of(np.arange(len(xy))[::step_ms], L=xy[::step_ms]))
    onset, landing = reference_saccades(on_grid).T
    np.testing.assert_allclose(onset, 150 + 200 * np.arange(30), atol=4)
    np.testing.assert_allclose(on_grid[landing], fixations[1:], atol=0.1)


def test_a_saccade_beside_a_blink_is_left_out():
    xy, _ = gaze_with_saccades(3, seed=0)
    xy[320:330] = np.nan
    assert (reference_saccades(xy)[:, 0] // 200).tolist() == [0, 2]


def test_only_short_gaps_are_bridged():
    t_ms = np.array([0, 8, 17, 18])
    _, xy, pupil = millisecond_grid(recording_of(t_ms, L=np.c_[t_ms, t_ms]))
    np.testing.assert_allclose(xy[:9, 0], np.arange(9))
    assert runs(np.isnan(xy[:, 0])).tolist() == runs(np.isnan(pupil)).tolist() == [[9, 17]]


def test_eyes_are_averaged_and_losing_one_is_no_saccade():
    left, right = np.full((600, 2), -3.0), np.full((600, 2), 5.0)
    right[300:] = np.nan
    _, xy, _ = millisecond_grid(recording_of(np.arange(600) * 4, L=left, R=right))
    assert xy[[0, -1], 0].tolist() == [1, 1]
    assert not len(reference_saccades(xy))


def test_blocks_after_a_clock_reset_are_kept():
    xy, _ = gaze_with_saccades(5, seed=0)
    _, on_grid, _ = millisecond_grid(recording_of(np.tile(np.arange(len(xy)), 2), L=np.r_[xy, xy]))
    assert len(reference_saccades(on_grid)) == 10


@pytest.mark.parametrize("samples", [0, 1, 14, 500])
@pytest.mark.parametrize("value", [0.0, np.nan])
def test_short_still_or_lost_recordings_have_no_saccades(samples, value):
    _, xy, _ = millisecond_grid(recording_of(np.arange(samples), L=np.full((samples, 2), value)))
    assert reference_saccades(xy).shape == (0, 2)


def test_widening_includes_both_ends():
    assert runs(widen(np.arange(20) == 10, 2)).tolist() == [[0, 2], [8, 13], [18, 20]]


def test_the_grid_follows_the_samples_and_not_the_span():
    xy, _ = gaze_with_saccades(10, seed=0)
    t_ms = np.arange(len(xy), dtype=float)
    t_ms[1100:] += 7 * 86_400_000
    grid_ms, on_grid, _ = millisecond_grid(recording_of(t_ms, L=xy))
    assert len(grid_ms) < len(xy) + 300
    np.testing.assert_array_equal(grid_ms[np.isfinite(on_grid[:, 0])], t_ms)
    assert len(reference_saccades(on_grid)) == 10


@pytest.mark.parametrize("seed", range(3))
def test_eyes_are_merged_as_the_pipeline_merges_them(seed):
    rng = np.random.default_rng(seed)
    left = gaze_with_saccades(40, seed)[0]
    right = left + np.array([1, -0.5]) + rng.normal(0, 0.01, left.shape)
    for eye in (left, right):
        for start in rng.integers(100, len(left), 6):
            eye[start : start + rng.integers(1, 300)] = np.nan
    recording = recording_of(np.arange(len(left)), L=left, R=right)
    merger = EyeMerger()
    live = np.array([merger.merge(sample, 1.0)[0] for sample in recording.samples()])
    np.testing.assert_allclose(merged_eyes(recording)[:, :2], np.c_[live.real, live.imag], atol=0.01)
