"""One gaze from two eyes, without a step when either drops out or returns."""

from math import nan

import msgspec

from gazed.samples import RawSample

_LARGEST_DEG = 180.0  # beyond this lie trackers' codes for missing data, such as -32768 and 1e8
_REOPENING_MS = 60.0  # an eye that has just returned is still distorted by its lid
_BLEND_MS = 100.0
_DISPARITY_MS = 300.0
_LOST = complex(nan, nan)


class EyeMerger(msgspec.Struct, gc=False):  # which is quick to copy
    """Gives the mean of both eyes, and while one is lost, the other moved by half the distance between them.

    Attributes:
        swapped: The newest sample is of the other eye, and nothing yet says how far apart the two look.
    """

    swapped: bool = False
    _half_disparity_deg: complex | None = None
    _right_share: float | None = None
    _both_for_ms: float = 0.0
    _left_alone: bool = False  # in the last sample, and never yet with the right eye

    def merge(self, raw: RawSample, step_ms: float) -> tuple[complex, float]:
        """Gaze as x + iy, NaN if both eyes are lost, and the pupil's size.

        Args:
            raw: The sample.
            step_ms: The time since the one before.
        """
        _, left_x, left_y, left_pupil, right_x, right_y, right_pupil, _ = raw
        has_left = abs(left_x) + abs(left_y) < _LARGEST_DEG
        if has_left and self._left_alone and right_x != right_x:  # most recordings, so it is kept short
            return complex(left_x, left_y), left_pupil
        self._left_alone = False
        has_right = abs(right_x) + abs(right_y) < _LARGEST_DEG
        if has_left and has_right:
            self.swapped = False
            left, right = complex(left_x, left_y), complex(right_x, right_y)
            share, half = self._blend((right - left) / 2, step_ms)
            return (1 - share) * (left + half) + share * (right - half), left_pupil + share * (
                right_pupil - left_pupil
            )
        self._both_for_ms = 0.0
        if not (has_left or has_right):
            self.swapped = False
            return _LOST, nan
        self.swapped = self._right_share == has_left and self._half_disparity_deg is None
        self._right_share = float(has_right)
        if has_left:
            self._left_alone = self._half_disparity_deg is None and not self.swapped
            return complex(left_x, left_y) + (self._half_disparity_deg or 0), left_pupil
        return complex(right_x, right_y) - (self._half_disparity_deg or 0), right_pupil

    def _blend(self, half_disparity_deg: complex, step_ms: float) -> tuple[float, complex]:
        self._both_for_ms += step_ms
        share, half = self._right_share, self._half_disparity_deg or 0j
        if share is None:
            share, half = 0.5, half_disparity_deg
        elif self._both_for_ms > _REOPENING_MS:
            limit = 0.5 * step_ms / _BLEND_MS
            share += min(max(0.5 - share, -limit), limit)
            # Capped, so that a closing lid cannot drag the estimate along.
            change = half_disparity_deg - half
            half += change / max(abs(change), 1.0) * step_ms / _DISPARITY_MS
        self._right_share, self._half_disparity_deg = share, half
        return share, half
