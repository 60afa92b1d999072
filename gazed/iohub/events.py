"""The daemon's messages as ioHub's events."""

import math
from functools import cache
from typing import Any, NamedTuple

from psychopy.iohub.constants import EyeTrackerConstants
from psychopy.iohub.devices import Device
from psychopy.iohub.devices import eyetracker as kinds

from gazed.geometry import Viewport
from gazed.messages import Blink, Landing, Message, Onset, Sample

Event = list[Any]  # ioHub's form: one value for each of its class's attribute names

_RIGHT_MISSING, _LEFT_MISSING = 2, 20  # ioHub's status codes, which add up; a lone eye uses the first


class _Point(NamedTuple):
    """Where gaze was when an event began or ended."""

    t_ms: float
    x_deg: float
    y_deg: float


class EventMaker:
    """Turns one recording's messages into events. Each start event gets its end, even if gaze is lost.

    Attributes:
        last_sample: The newest sample event.
    """

    def __init__(self, viewport: Viewport, units: str, each_eye: bool) -> None:
        """Start a recording.

        Args:
            viewport: The script's window.
            units: That window's units, in which positions are given.
            each_eye: Make binocular samples, and not monocular ones of the eyes merged.
        """
        self.last_sample: Event | None = None
        self._viewport, self._units, self._each_eye = viewport, units, each_eye
        self._events: list[Event] = []
        self._fixation: _Point | None = None
        self._saccade: _Point | None = None
        self._blink_ms: float | None = None
        self._newest = _Point(math.nan, math.nan, math.nan)
        self._sums = [0, 0.0, 0.0, 0.0]  # of the fixation's samples: 1, x_deg, y_deg and pupil
        self._logged_s = self._tracker_to_hub_s = 0.0

    def convert(self, message: Message, happened_s: float, now_s: float) -> list[Event]:
        """The events that a message gives.

        Args:
            message: A sample, onset, landing or blink.
            happened_s: Its `captured_s`, on ioHub's clock.
            now_s: The present, on ioHub's clock.
        """
        self._events = []
        self._logged_s, self._tracker_to_hub_s = now_s, happened_s - message.t_ms / 1000
        if isinstance(message, Sample):
            self._take_sample(message)
        elif isinstance(message, Onset):
            start = _Point(message.began_ms, message.x_deg, message.y_deg)
            self._end_all(start)
            self._saccade = start
            self._add(kinds.SaccadeStartEvent, start.t_ms, self._place("", start))
        elif isinstance(message, Landing):
            end = _Point(message.landed_ms, message.x_deg, message.y_deg)
            self._end_all(end, has_landed=True)
            self._start_fixation(end)
        elif isinstance(message, Blink) and message.ended:
            self._end_blink(message.t_ms)
        elif isinstance(message, Blink):
            self._end_all(self._newest._replace(t_ms=message.began_ms))
            self._blink_ms = message.began_ms
            self._add(kinds.BlinkStartEvent, message.began_ms, {})
        return self._events

    def finish(self) -> list[Event]:
        """The end of whatever is under way, at the newest sample."""
        self._events = []
        self._end_all(self._newest)
        return self._events

    def _take_sample(self, sample: Sample) -> None:
        if self._each_eye:
            raw = sample.raw
            fields = self._eye("left_", raw.left_x_deg, raw.left_y_deg, raw.left_pupil)
            fields |= self._eye("right_", raw.right_x_deg, raw.right_y_deg, raw.right_pupil)
            fields["status"] = _LEFT_MISSING * (not sample.valid or math.isnan(raw.left_x_deg))
            fields["status"] += _RIGHT_MISSING * (not sample.valid or math.isnan(raw.right_x_deg))
        else:
            fields = self._eye("", sample.x_deg, sample.y_deg, sample.pupil)
            fields["status"] = _RIGHT_MISSING * (not sample.valid)
        kind = kinds.BinocularEyeSampleEvent if self._each_eye else kinds.MonocularEyeSampleEvent
        self.last_sample = self._add(kind, sample.t_ms, fields)

        self._newest = _Point(sample.t_ms, sample.steady_x_deg, sample.steady_y_deg)
        if sample.valid and not sample.in_saccade:
            if self._fixation is None:
                self._end_all(self._newest)
                self._start_fixation(self._newest)
            for place, value in enumerate((1, sample.x_deg, sample.y_deg, sample.pupil)):
                self._sums[place] += value

    def _start_fixation(self, start: _Point) -> None:
        self._fixation, self._sums = start, [0, 0.0, 0.0, 0.0]
        self._add(kinds.FixationStartEvent, start.t_ms, self._place("", start))

    def _end_all(self, end: _Point, has_landed: bool = False) -> None:
        if start := self._fixation:
            count, *sums = self._sums
            mean = [total / count for total in sums] if count else [start.x_deg, start.y_deg, math.nan]
            self._add_end(kinds.FixationEndEvent, start, end, self._eye("average_", *mean))
        if start := self._saccade:
            landing = end if has_landed else _Point(end.t_ms, math.nan, math.nan)
            across_deg, up_deg = landing.x_deg - start.x_deg, landing.y_deg - start.y_deg
            fields = {
                "amplitude_x": across_deg,
                "amplitude_y": up_deg,
                "angle": math.degrees(math.atan2(up_deg, across_deg)),
                "status": _RIGHT_MISSING * (not has_landed),
            }
            self._add_end(kinds.SaccadeEndEvent, start, landing, fields)
        self._fixation = self._saccade = None
        self._end_blink(end.t_ms)

    def _end_blink(self, t_ms: float) -> None:
        if self._blink_ms is not None:
            self._add(kinds.BlinkEndEvent, t_ms, {"duration": (t_ms - self._blink_ms) / 1000})
            self._blink_ms = None

    def _add_end(self, kind: Any, start: _Point, end: _Point, fields: dict[str, float]) -> None:
        end_ms = max(end.t_ms, start.t_ms)  # the next event may be dated to just before this one began
        fields |= self._place("start_", start) | self._place("end_", end)
        self._add(kind, end_ms, fields | {"duration": (end_ms - start.t_ms) / 1000})

    def _place(self, prefix: str, point: _Point) -> dict[str, float]:
        return self._eye(prefix, point.x_deg, point.y_deg, math.nan)

    def _eye(self, prefix: str, x_deg: float, y_deg: float, pupil: float) -> dict[str, float]:
        x, y = self._viewport.to_units(*self._viewport.screen.to_px(x_deg, y_deg), self._units)
        return dict(zip(_eye_fields(prefix), (x, y, x_deg, y_deg, pupil), strict=True))

    def _add(self, kind: Any, t_ms: float, fields: dict[str, float]) -> Event:
        blank, places = _blank_event(kind)
        event, time_s = blank.copy(), t_ms / 1000 + self._tracker_to_hub_s
        event[kind.EVENT_ID_INDEX] = Device._getNextEventID()
        times = {"device_time": t_ms / 1000, "logged_time": self._logged_s, "time": time_s}
        for name, value in (fields | times | {"delay": self._logged_s - time_s}).items():
            event[places[name]] = value
        self._events.append(event)
        return event


@cache
def _eye_fields(prefix: str) -> list[str]:
    return [prefix + name for name in ("gaze_x", "gaze_y", "angle_x", "angle_y", "pupil_measure1")]


@cache
def _blank_event(kind: Any) -> tuple[Event, dict[str, int]]:
    """An event of this class with nothing measured, and the place of each field."""
    names = kind.CLASS_ATTRIBUTE_NAMES
    known = {"type": kind.EVENT_TYPE_ID, "eye": EyeTrackerConstants.MONOCULAR}
    blank = [known.get(name, EyeTrackerConstants.UNDEFINED) for name in names]
    return blank, {name: place for place, name in enumerate(names)}
