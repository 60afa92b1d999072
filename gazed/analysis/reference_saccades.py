"""Reference saccades, found offline by the rule of Morales, Costela & Woods (2021), section II.B."""

import numpy as np

from gazed.analysis.grid import BLINK_MARGIN_MS, Indices, runs, smoothed_speed, widen
from gazed.formats.recording import Floats

SACCADE_SPEED_DEG_S = 30
_FASTEST_EYE_DEG_S = 1000
_DURATION_MS = (15, 200)
_AMPLITUDE_DEG = (1, 40)
_LEAST_EARLY_SHARE_OF_PEAK = 0.15  # a slower first quarter suggests pursuit


def reference_saccades(xy: Floats) -> Indices:
    """A row of onset and landing, as rows of the grid, for each saccade that is clear of blinks.

    Args:
        xy: Gaze on the millisecond grid.
    """
    speed = smoothed_speed(xy)
    unreliable = widen(np.isnan(xy[:, 0]), BLINK_MARGIN_MS)

    def is_saccade(onset: int, landing: int) -> bool:
        if unreliable[onset : landing + 1].any():
            return False
        profile = speed[onset:landing]
        peak = profile.max()
        return bool(
            _AMPLITUDE_DEG[0] < np.hypot(*(xy[landing] - xy[onset])) < _AMPLITUDE_DEG[1]
            and peak < _FASTEST_EYE_DEG_S
            and profile[len(profile) // 4] >= _LEAST_EARLY_SHARE_OF_PEAK * peak
        )

    fast = runs(speed > SACCADE_SPEED_DEG_S)
    duration_ms = fast[:, 1] - fast[:, 0]
    fast = fast[(duration_ms > _DURATION_MS[0]) & (duration_ms <= _DURATION_MS[1])]
    return fast[np.array([is_saccade(*span) for span in fast], bool)]
