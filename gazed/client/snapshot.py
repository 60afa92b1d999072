"""Gaze at one moment, and where to draw by it."""

import math
from time import perf_counter
from typing import NamedTuple, get_args

from gazed.errors import GazedError
from gazed.placement import Mode, Placement
from gazed.wire.protocol import Status

_MODES = get_args(Mode)
_FURTHEST_S = 60.0  # a time further from now than this must be from another clock


class Gaze(NamedTuple):
    """A position of gaze. While not `valid`, it is the last good one, or NaN before any.

    Attributes:
        x_deg: To the right of the screen's centre.
        y_deg: Above the screen's centre.
        x_px: In tracker pixels, from the left.
        y_px: In tracker pixels, from the top.
        valid: False in a blink, between trials, and when the newest sample is stale.
        in_saccade: The eye is in flight.
        age_ms: Since the eye was where the newest sample says.
    """

    x_deg: float
    y_deg: float
    x_px: float
    y_px: float
    valid: bool
    in_saccade: bool
    age_ms: float


_NO_GAZE = Gaze(math.nan, math.nan, math.nan, math.nan, False, False, math.inf)


class Snapshot:
    """What a client knew at one moment, so that all stimuli of a frame agree. `Client.snapshot` makes one.

    Args:
        placement: The newest sample and prediction, which are copied.
        status: The newest heartbeat.
        clock_offset_s: The daemon's clock minus this PC's.
        stale_ms: Gaze older than this is not valid.
        mode: The default of `at`.

    Attributes:
        is_current: The newest sample is fresh, and the source is still streaming.
    """

    __slots__ = ("_age_ms", "_captured_s", "_mode", "_placement", "_screen", "is_current")

    def __init__(
        self, placement: Placement, status: Status, clock_offset_s: float, stale_ms: float, mode: Mode
    ) -> None:
        self._placement, self._screen, self._mode = Placement(), status.screen, mode
        sample = self._placement.sample = placement.sample
        self._placement.prediction = placement.prediction
        self.is_current = False
        if sample is not None:
            self._captured_s = sample.captured_s - clock_offset_s
            self._age_ms = (perf_counter() - self._captured_s) * 1000
            paused = status.state != "streaming" and status.sent_s > sample.sent_s
            self.is_current = abs(self._age_ms) <= stale_ms and not paused

    def latest(self) -> Gaze:
        """The newest sample."""
        return self._gaze(0.0, "hold")

    def at(self, photon_time: float, mode: Mode | None = None) -> Gaze:
        """Where to draw for a frame.

        Args:
            photon_time: The `time.perf_counter()` time at which it will be seen.
            mode: "display", "landing" or "hold"; by default the client's.
        """
        if not abs(photon_time - perf_counter()) < _FURTHEST_S:
            raise GazedError(
                f"at() takes a time.perf_counter() time, now {perf_counter():.3f}, not {photon_time}; "
                "in PsychoPy, add win.getFutureFlipTime(clock='now') to time.perf_counter()"
            )
        return self._gaze(photon_time, checked_mode(mode or self._mode))

    def _gaze(self, photon_s: float, mode: Mode) -> Gaze:
        sample, current = self._placement.sample, self.is_current
        if sample is None:
            return _NO_GAZE
        seen_ms = sample.t_ms + (photon_s - self._captured_s) * 1000
        x_deg, y_deg = self._placement.position_deg(seen_ms, mode if current else "hold")
        x_px, y_px = self._screen.to_px(x_deg, y_deg)
        valid, in_saccade = current and sample.valid, current and sample.in_saccade
        return Gaze(x_deg, y_deg, x_px, y_px, valid, in_saccade, self._age_ms)


def checked_mode(mode: Mode) -> Mode:
    """Return a mode of placement, or raise `GazedError` if there is none of that name.

    Args:
        mode: As the user gave it.
    """
    if mode not in _MODES:
        raise GazedError(f"mode must be one of {', '.join(_MODES)}, not {mode!r}")
    return mode
