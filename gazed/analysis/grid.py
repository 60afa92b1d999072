"""A recording on a grid of whole milliseconds, and operations on such grids."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gazed.formats.recording import Floats, Recording
from gazed.pipeline.eyes import EyeMerger
from gazed.samples import RESTART, RawSample

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
LONGEST_BRIDGED_GAP_MS = 8
LONGEST_KEPT_GAP_MS = 300  # wider than any margin that an analysis keeps from lost gaze
BLINK_MARGIN_MS = 50
_LEAST_GAP_AT_CLOCK_RESET_MS = 1000
_MERGER_SETTLES_MS = 200  # this long after both eyes are back, EyeMerger gives their plain mean
_DISPARITY_STEP_MS = 20  # often enough for EyeMerger to follow how far apart the eyes look
_FILTER_OFFSETS_S = np.arange(7, -8, -1) / 1000
# The slope of a cubic fitted to 15 ms (Savitzky-Golay), without the slow import of scipy.signal.
_VELOCITY_FILTER = np.linalg.pinv(np.vander(_FILTER_OFFSETS_S, 4, increasing=True))[1]


def rising_times_ms(recording: Recording) -> Floats:
    """Each sample's tracker time, except that wherever the clock went back, it goes on after a gap.

    A tracker that is restarted counts from zero, so its new time says how long that gap was.

    Args:
        recording: The samples.
    """
    t_ms = recording.t_ms.astype(float)
    steps = np.diff(t_ms, prepend=t_ms[:1])
    if not (steps < 0).any():
        return t_ms
    return t_ms + np.cumsum(np.where(steps < 0, np.maximum(t_ms, _LEAST_GAP_AT_CLOCK_RESET_MS) - steps, 0))


def closed_times_ms(recording: Recording) -> Floats:
    """Like `rising_times_ms`, with every longer gap shortened to LONGEST_KEPT_GAP_MS.

    A grid over these times has a size that follows the number of samples, however long the pauses are.

    Args:
        recording: The samples.
    """
    t_ms = rising_times_ms(recording)
    excess_ms = np.maximum(np.diff(t_ms, prepend=t_ms[:1]) - LONGEST_KEPT_GAP_MS, 0)
    return t_ms - np.cumsum(np.floor(excess_ms))


def merged_eyes(recording: Recording) -> Floats:
    """A row of x, y and pupil for each sample, with two eyes merged as the live pipeline merges them.

    Args:
        recording: The samples.
    """
    eyes = np.array([[eye.x_deg, eye.y_deg, eye.pupil] for eye in recording.eyes.values()], float)
    seen = np.isfinite(eyes[:, :2]).all(axis=1)
    tracked = seen.any(axis=1)
    if tracked.sum() < 2:
        only = tracked.argmax()
        return np.where(seen[only], eyes[only], np.nan).T
    merged = np.where(seen.all(axis=0), eyes.mean(axis=0), np.nan).T
    if seen.any(axis=0).sum() > seen.all(axis=0).sum():
        _merge_around_dropouts(recording, eyes, seen, merged)
    return merged


def _merge_around_dropouts(recording: Recording, eyes: Floats, seen: Mask, merged: Floats) -> None:
    """EyeMerger takes one sample at a time, so it gets only those where it may differ from the mean."""
    t_ms = rising_times_ms(recording)
    last_dropout_ms = np.maximum.accumulate(np.where(seen.all(axis=0), -np.inf, t_ms))
    any_seen = seen.any(axis=0)
    # The first sample of a blink is enough to tell it that both eyes were lost.
    unsettled = (t_ms - last_dropout_ms <= _MERGER_SETTLES_MS) & (any_seen | np.roll(any_seen, 1))
    restarts = recording.flags & RESTART > 0
    paced = np.diff(t_ms // _DISPARITY_STEP_MS, prepend=np.inf) != 0
    rows = np.flatnonzero(unsettled | paced | restarts)
    steps_ms = np.minimum(np.diff(t_ms[rows], prepend=t_ms[0]), _DISPARITY_STEP_MS)
    merger, results = EyeMerger(), []
    for restart, step_ms, *both_eyes in zip(
        restarts[rows].tolist(), steps_ms.tolist(), *eyes.reshape(6, -1)[:, rows].tolist(), strict=True
    ):
        if restart:
            merger = EyeMerger()
        gaze_deg, pupil = merger.merge(RawSample(0.0, *both_eyes), step_ms)
        # The step from one eye to the other is no saccade.
        results.append((np.nan,) * 3 if merger.swapped else (gaze_deg.real, gaze_deg.imag, pupil))
    merged[unsettled] = np.array(results)[unsettled[rows]]


def on_grid(
    recording: Recording, values: Floats, bridged_ms: float = LONGEST_BRIDGED_GAP_MS
) -> tuple[Floats, Floats, Indices]:
    """Interpolate to whole milliseconds. Of a long gap, the grid keeps only LONGEST_KEPT_GAP_MS.

    Args:
        recording: Gives the samples' times.
        values: A row for each sample.
        bridged_ms: Between samples further apart than this, the values are NaN.

    Returns:
        For each row of the grid: its time on the rising clock, its values, and the newest sample by then.
    """
    closed_ms = closed_times_ms(recording)
    if not len(closed_ms):
        return np.empty(0), values, np.empty(0, np.intp)
    grid_ms = np.arange(np.ceil(closed_ms[0]), np.floor(closed_ms[-1]) + 1)
    newest = closed_ms.searchsorted(grid_ms, "right") - 1
    gridded = np.array([np.interp(grid_ms, closed_ms, column) for column in values.T]).T
    before_gap = np.diff(closed_ms, append=closed_ms[-1]) > bridged_ms
    gridded[before_gap[newest] & (grid_ms > closed_ms[newest])] = np.nan
    return grid_ms + np.round(rising_times_ms(recording) - closed_ms)[newest], gridded, newest


def millisecond_grid(recording: Recording) -> tuple[Floats, Floats, Floats]:
    """The merged eyes at whole milliseconds, NaN where they were lost or in a gap.

    Args:
        recording: The samples.

    Returns:
        The times, which are 1 ms apart except at the end of a long gap; x and y at each; and the pupil.
    """
    t_ms, values, _ = on_grid(recording, merged_eyes(recording))
    return t_ms, values[:, :2], values[:, 2]


def runs(mask: Mask) -> Indices:
    """A row of start and exclusive stop for each stretch of True.

    Args:
        mask: One value a row of the grid.
    """
    padded = np.pad(np.asarray(mask, bool), 1)
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def span_means(values: Floats, spans: Indices) -> Floats:
    """The mean of the known values in each span; NaN where there is none.

    Args:
        values: One a row of the grid.
        spans: Rows of start and exclusive stop.
    """
    known = np.isfinite(values)
    sums, counts = (
        np.diff(np.append(0, np.cumsum(each))[spans]).ravel() for each in (np.where(known, values, 0), known)
    )
    return sums / np.where(counts, counts, np.nan)


def widen(mask: Mask, margin: int) -> Mask:
    """True near a True, and near either end, beyond which nothing is known.

    Args:
        mask: One value a row of the grid.
        margin: How many rows count as near.
    """
    return ndimage.maximum_filter1d(np.asarray(mask, bool), 2 * margin + 1, mode="constant", cval=True)


def smoothed_speed(xy: Floats) -> Floats:
    """Speed in degrees a second. It means nothing within 7 ms of a NaN or an end.

    Args:
        xy: Gaze on the grid.
    """
    velocity = ndimage.convolve1d(np.nan_to_num(xy), _VELOCITY_FILTER, axis=0, mode="nearest")
    return np.hypot(velocity[:, 0], velocity[:, 1])
