"""pylink's queue of one recording block, as samples in degrees."""

from collections.abc import Sequence
from math import isnan, nan
from time import perf_counter, sleep
from typing import Any

from gazed.geometry import Screen
from gazed.samples import RESTART, RawSample, true_time_ms
from gazed.sources.base import Arrival
from gazed.sources.eyelink.arrival_timer import ArrivalTimer
from gazed.wire.tracker_codes import LOSTDATAEVENT, SAMPLE_TYPE

_MISSING_PX = 32_000  # lost gaze comes as -32768, 1e8 or NaN
_LOST = nan, nan, nan
_CLOCK_JUMP_MS = 500.0
_GAP_PERIODS = 1.5  # a longer step between samples means that some were lost


class LinkQueue:
    """Reads the samples of one block, and notices gaps and jumps in their time.

    Args:
        eyelink: The connected `pylink.EyeLink`.
        screen: Turns its pixels into degrees.
        rate_hz: The tracker's sampling rate.

    Attributes:
        heard_s: When a sample last came, or else when the block began.
        last_ms: The tracker time of the newest sample; NaN before any.
    """

    def __init__(self, eyelink: Any, screen: Screen, rate_hz: float) -> None:
        self.rate_hz = rate_hz
        self.heard_s = perf_counter()
        self._eyelink = eyelink
        self._to_deg = screen.to_deg
        self._timer = ArrivalTimer(self.heard_s)
        self._first_ms = self.last_ms = self._last_stamp_ms = nan
        self._eyes: tuple[bool, bool] | None = None
        self._flags = RESTART
        self._gaps: list[tuple[float, float]] = []

    def read(self, timeout_s: float) -> list[Arrival]:
        """Every sample that has come, oldest first.

        Args:
            timeout_s: How long to wait for the first.
        """
        now_s, next_ms = perf_counter(), self.last_ms + 1e3 / self.rate_hz
        deadline_s = now_s + timeout_s
        if (early_s := min(self._timer.until_due_s(next_ms, now_s), timeout_s)) > 0:
            sleep(early_s)
        while not (arrivals := self.drain()):
            now_s = perf_counter()
            if now_s >= deadline_s:
                break
            sleep(min(self._timer.sleep_s(next_ms, now_s), deadline_s - now_s))
        return arrivals

    def drain(self) -> list[Arrival]:
        """Everything queued: `getNewestSample` would skip the samples in between."""
        eyelink, samples = self._eyelink, []
        while kind := eyelink.getNextData():
            if kind == SAMPLE_TYPE:
                if (sample := eyelink.getFloatData()) is not None:
                    samples.append((sample, self._flags))
                    self._flags = 0
            elif kind == LOSTDATAEVENT:
                self._flags = RESTART
        if not samples:
            return []
        now_s = perf_counter()
        converted = [self._convert(sample, flags, now_s) for sample, flags in samples]
        self._timer.found(self.last_ms, now_s)
        self.heard_s = now_s
        return [(raw, min(self._timer.available_s(raw.t_ms), now_s)) for raw in converted]

    def take_gaps(self) -> Sequence[tuple[float, float]]:
        """For each gap since the last call, the time of the sample before it and the step to the next."""
        if not self._gaps:
            return ()
        gaps, self._gaps = self._gaps, []
        return gaps

    def _convert(self, sample: Any, flags: int, now_s: float) -> RawSample:
        stamp_ms, left, right = float(sample.getTime()), sample.getLeftEye(), sample.getRightEye()
        t_ms, self._last_stamp_ms = true_time_ms(stamp_ms, self._last_stamp_ms), stamp_ms
        step_ms = t_ms - self.last_ms
        if isnan(step_ms):
            self._first_ms = t_ms
        elif step_ms < 0 or step_ms > (now_s - self.heard_s) * 1e3 + _CLOCK_JUMP_MS:
            flags = RESTART
            self._timer = ArrivalTimer(self.heard_s)
        # A block may begin on the second half of a millisecond, which is no gap.
        elif step_ms * self.rate_hz > _GAP_PERIODS * 1e3 and (step_ms > 1 or self.last_ms != self._first_ms):
            self._gaps.append((self.last_ms, step_ms))
        self.last_ms = t_ms
        eyes = left is None, right is None
        if eyes != self._eyes:
            self._eyes, flags = eyes, RESTART
        return RawSample(t_ms, *self._eye(left), *self._eye(right), flags)

    def _eye(self, eye: Any) -> tuple[float, float, float]:
        if eye is None:
            return _LOST
        x_px, y_px = eye.getGaze()
        if not (abs(x_px) < _MISSING_PX and abs(y_px) < _MISSING_PX):
            return _LOST
        x_deg, y_deg = self._to_deg(x_px, y_px)
        pupil = eye.getPupilSize()
        return x_deg, y_deg, float(pupil) if pupil > 0 else nan
