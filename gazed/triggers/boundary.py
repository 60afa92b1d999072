"""The invisible boundary of reading research (Rayner, 1975)."""

import math
from typing import TYPE_CHECKING, Literal

from gazed.errors import GazedError
from gazed.messages import Landing, Onset, Prediction
from gazed.triggers.base import Trigger
from gazed.triggers.regions import Rectangle
from gazed.triggers.saccade import WillLand

if TYPE_CHECKING:
    from gazed.client.client import Client

_LARGEST_GLITCH_DEG = 0.6  # the pipeline marks a larger one as not valid


class Boundary(Trigger):
    """Fires when gaze, having rested before an upright line, passes it.

    Args:
        gaze: The connection to the daemon.
        x_deg: Where the line is. `GazeWindow.to_deg` converts from a window's units.
        direction: The way in which gaze must pass it.
        confidence: If given, it also fires as soon as a saccade is this likely to land beyond the line.
        bottom_deg: The line's lower end, to limit it to one line of a paragraph.
        top_deg: Its upper end.

    Attributes:
        fired_by: "crossing" or "prediction"; None until it fires.
        in_saccade: The eye was in flight when it fired. If not, the change came during a fixation.
    """

    def __init__(
        self,
        gaze: "Client",
        x_deg: float,
        direction: Literal["right", "left"] = "right",
        *,
        confidence: float | None = None,
        bottom_deg: float = -math.inf,
        top_deg: float = math.inf,
    ) -> None:
        if direction not in ("right", "left"):
            raise GazedError(f"direction must be 'right' or 'left', not {direction!r}")
        left = Rectangle(right_deg=x_deg, bottom_deg=bottom_deg, top_deg=top_deg)
        right = Rectangle(left_deg=x_deg, bottom_deg=bottom_deg, top_deg=top_deg)
        self._before, self._beyond = (left, right) if direction == "right" else (right, left)
        self._forecast = None if confidence is None else WillLand(gaze, self._beyond, confidence)
        self._message = f"BOUNDARY FIRED x_px={gaze.screen.to_px(x_deg, 0.0)[0]:.1f} direction={direction}"
        super().__init__(gaze)

    def reset(self) -> None:
        """Disarm it, as at the start of a trial."""
        super().reset()
        if self._forecast:
            self._forecast.reset()
        self.fired_by: Literal["prediction", "crossing"] | None = None
        self.in_saccade = False
        self._armed = False
        self._predictions = 0  # of the saccade in flight
        self._seen_beyond: tuple[float, float] | None = None  # at the last poll

    def poll(self) -> bool:
        """True from the moment it fires until `reset`. In a frame loop it decides just before the refresh."""
        if self.fired_by:
            return True
        self._wait_for_last_moment()
        now, crossed = self._gaze.latest(), False
        for event in self._cursor.events():
            if type(event) is Prediction:
                self._predictions += 1
            else:
                self._predictions = 0
            # Where the eye rested between polls. A glitch can pass for a saccade, but for no long one.
            if type(event) is Onset or (type(event) is Landing and event.amplitude_deg > _LARGEST_GLITCH_DEG):
                crossed |= self._armed and self._beyond.contains(event.x_deg, event.y_deg)
                self._armed |= self._before.contains(event.x_deg, event.y_deg)
        # One sample alone may be a glitch. It counts if a saccade led up to it, or if another agrees.
        in_flight = now.in_saccade and self._predictions > 1
        if now.valid:
            position = now.x_deg, now.y_deg
            is_beyond = self._armed and self._beyond.contains(*position)
            crossed |= is_beyond and (in_flight or self._seen_beyond not in (None, position))
            self._seen_beyond = position if is_beyond else None
            self._armed |= not now.in_saccade and self._before.contains(*position)
        if crossed:
            self.fired_by = "crossing"
        elif self._armed and in_flight and self._forecast and self._forecast.wait(0):
            self.fired_by = "prediction"
        if self.fired_by:
            self.in_saccade = now.valid and now.in_saccade
            self._gaze.mark(self._message)
        return bool(self.fired_by)
