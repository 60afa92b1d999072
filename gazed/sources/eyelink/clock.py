"""Tracker time against host time."""

from collections import deque
from statistics import median
from time import perf_counter, time

_PAIRS = 120
_PAIRS_FOR_DRIFT = 20
_MOST_DRIFT_PPM = 500.0  # SR Research allows for 200
_RESET_MS = 50.0
_RESTART_SLACK_MS = 500.0  # pylink's reading may be a little old
_PAUSE_S = 5.0  # after a calibration, older pairs would outvote the new ones


class TrackerClock:
    """A line through paired readings of the two clocks.

    pylink's reading may freeze or leap for a few milliseconds, so the line joins two medians: those of the
    older and the newer half of the pairs.
    """

    def __init__(self) -> None:
        self.drift_ppm = 0.0
        self._pairs: deque[tuple[float, float]] = deque(maxlen=_PAIRS)  # host time, offset in ms
        self._anchor_s = 0.0
        self._offset_ms = 0.0
        self._last_reading: tuple[float, float] | None = None

    @property
    def booted_at_s(self) -> float | None:
        """When the tracker's clock began, by `time.time()`; None if the tracker has not told its time."""
        return time() - self.tracker_ms(perf_counter()) / 1e3 if self._last_reading else None

    @property
    def knows_drift(self) -> bool:
        """Whether there are enough readings for `drift_ppm` to mean something."""
        return len(self._pairs) >= _PAIRS_FOR_DRIFT

    def tracker_ms(self, host_s: float) -> float:
        """The tracker's time at a moment.

        Args:
            host_s: The moment, by `time.perf_counter()`.
        """
        return host_s * 1e3 + self._offset_ms + (host_s - self._anchor_s) * self.drift_ppm * 1e-3

    def shows_restart(self, before_s: float, tracker_ms: float, after_s: float) -> bool:
        """Whether a reading is earlier than the one before allows. A stall of this PC cannot make it so.

        Args:
            before_s: This PC's time just before the reading.
            tracker_ms: The reading.
            after_s: This PC's time just after it.
        """
        last, self._last_reading = self._last_reading, (after_s, tracker_ms)
        if last is None:
            return False
        least_ms = last[1] + (before_s - last[0]) * 1e3 * (1 - _MOST_DRIFT_PPM / 1e6)
        return tracker_ms < least_ms - _RESTART_SLACK_MS

    def observe(self, host_s: float, tracker_ms: float) -> None:
        """Take in a reading of both clocks. After a jump or a long pause, older readings are dropped.

        Args:
            host_s: This PC's time.
            tracker_ms: The tracker's time at the same moment.
        """
        paused = self._pairs and host_s - self._pairs[-1][0] > _PAUSE_S
        if paused or abs(tracker_ms - self.tracker_ms(host_s)) > _RESET_MS:
            self._pairs.clear()
        self._pairs.append((host_s, tracker_ms - host_s * 1e3))
        pairs = list(self._pairs)
        if not self.knows_drift:
            self._anchor_s, self._offset_ms = self._middle(pairs)
            return
        old_s, old_ms = self._middle(pairs[: len(pairs) // 2])
        self._anchor_s, self._offset_ms = self._middle(pairs[len(pairs) // 2 :])
        drift_ppm = (self._offset_ms - old_ms) / (self._anchor_s - old_s) * 1e3
        self.drift_ppm = max(-_MOST_DRIFT_PPM, min(drift_ppm, _MOST_DRIFT_PPM))

    def _middle(self, pairs: list[tuple[float, float]]) -> tuple[float, float]:
        middle_s, ms_per_s = pairs[len(pairs) // 2][0], self.drift_ppm * 1e-3
        return middle_s, median([offset_ms - (host_s - middle_s) * ms_per_s for host_s, offset_ms in pairs])
