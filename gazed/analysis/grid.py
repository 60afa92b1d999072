"""A recording on a grid of whole milliseconds, and operations on such grids."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage, signal

from gazed.formats.recording import Floats, Recording

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
LONGEST_BRIDGED_GAP_MS = 8
BLINK_MARGIN_MS = 50
_VELOCITY_FILTER = signal.savgol_coeffs(15, 3, deriv=1, delta=0.001)
_GAP_AT_CLOCK_RESET_MS = 1000


def rising_times_ms(recording: Recording) -> Floats:
    """Tracker time, except that wherever the clock went back, it goes on after a gap."""
    t_ms = recording.t_ms.astype(float)
    steps = np.diff(t_ms, prepend=t_ms[:1])
    return t_ms + np.cumsum(np.where(steps < 0, _GAP_AT_CLOCK_RESET_MS - steps, 0))


def merged_eyes(recording: Recording) -> Floats:
    """A row of x, y and pupil for each sample: the mean of the eyes that were seen."""
    eyes = np.array([[eye.x_deg, eye.y_deg, eye.pupil] for eye in recording.eyes.values()], float)
    seen = np.isfinite(eyes[:, :2]).all(axis=1)
    count = seen.sum(axis=0)
    merged = np.where(seen[:, None], eyes, 0).sum(axis=0) / np.where(count, count, np.nan)
    # The mean steps when one eye drops out or returns, and that step is no saccade.
    swapped = (seen[:, 1:] != seen[:, :-1]).any(axis=0) & (count[:-1] > 0)
    merged[:, 1:][:, swapped] = np.nan
    return merged.T


def millisecond_grid(recording: Recording) -> tuple[Floats, Floats, Floats]:
    """Times 1 ms apart, with gaze (n, 2) and pupil at each; NaN where the eye was lost or in a gap."""
    sampled_ms = rising_times_ms(recording)
    if not len(sampled_ms):
        return np.empty(0), np.empty((0, 2)), np.empty(0)
    t_ms = np.arange(np.ceil(sampled_ms[0]), np.floor(sampled_ms[-1]) + 1)
    values = np.stack([np.interp(t_ms, sampled_ms, column) for column in merged_eyes(recording).T], axis=1)
    gaps = np.flatnonzero(np.diff(sampled_ms) > LONGEST_BRIDGED_GAP_MS)
    for start, stop in zip(
        t_ms.searchsorted(sampled_ms[gaps], "right"), t_ms.searchsorted(sampled_ms[gaps + 1]), strict=True
    ):
        values[start:stop] = np.nan
    return t_ms, values[:, :2], values[:, 2]


def runs(mask: Mask) -> Indices:
    """A row of start and exclusive stop for each stretch of True."""
    padded = np.pad(np.asarray(mask, bool), 1)
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


def widen(mask: Mask, margin: int) -> Mask:
    """True within `margin` of a True, or of either end, beyond which nothing is known."""
    return ndimage.maximum_filter1d(np.asarray(mask, bool), 2 * margin + 1, mode="constant", cval=True)


def smoothed_speed(xy: Floats) -> Floats:
    """Degrees a second on the millisecond grid. It means nothing within 7 ms of a NaN or an end."""
    velocity = ndimage.convolve1d(np.nan_to_num(xy), _VELOCITY_FILTER, axis=0, mode="nearest")
    return np.hypot(velocity[:, 0], velocity[:, 1])
