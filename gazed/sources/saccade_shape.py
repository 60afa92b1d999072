"""The path of a simulated saccade. Positions are complex: x + iy, in degrees."""

import math

WOBBLE_MS = 40.0  # after this long the wobble has died away
_WOBBLE_PERIOD_MS = 22.0
_WOBBLE_DECAY_MS = 9.0
_SKEW = 0.85  # below 1, the eye speeds up faster than it slows down


class SaccadeShape:
    """A skewed minimum-jerk movement on the main sequence, with a bow and a wobble after landing.

    Args:
        start: Where it begins.
        end: Where it lands.
        curvature: The sideways bow, as a share of the amplitude.
        wobble: The overshoot, likewise.
    """

    def __init__(self, start: complex, end: complex, curvature: float = 0.0, wobble: float = 0.04) -> None:
        self.start, self.end = start, end
        amplitude_deg = abs(end - start)
        self.duration_ms = 21.0 + 2.2 * amplitude_deg
        self._bow = 4j * curvature
        self._wobble = (end - start) * wobble / (1 + amplitude_deg / 8)

    def position(self, elapsed_ms: float) -> complex:
        """Where the eye is.

        Args:
            elapsed_ms: Since the saccade began.
        """
        if elapsed_ms < self.duration_ms:
            phase = (max(elapsed_ms, 0.0) / self.duration_ms) ** _SKEW
            done = phase**3 * (10 - 15 * phase + 6 * phase * phase)
            return self.start + (self.end - self.start) * done * (1 + self._bow * (1 - done))
        after_ms = elapsed_ms - self.duration_ms
        if after_ms >= WOBBLE_MS:
            return self.end
        swing = math.sin(math.tau * after_ms / _WOBBLE_PERIOD_MS) * math.exp(-after_ms / _WOBBLE_DECAY_MS)
        return self.end + self._wobble * swing
