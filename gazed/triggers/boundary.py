"""The invisible boundary of reading research (Rayner, 1975)."""

import math
from typing import TYPE_CHECKING, Literal

from gazed.errors import GazedError
from gazed.messages import Landing, Onset
from gazed.triggers.base import Trigger
from gazed.triggers.regions import Rectangle
from gazed.triggers.saccade import WillLand

if TYPE_CHECKING:
    from gazed.client.client import Client


class Boundary(Trigger):
    """Fires when gaze, having rested before the upright line at `x_deg`, passes it in `direction`.

    With a `confidence` it also fires as soon as a saccade is that likely to land beyond the line.
    `bottom_deg` and `top_deg` limit it to one line of a paragraph.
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
        super().__init__(gaze)

    def reset(self) -> None:
        super().reset()
        if self._forecast:
            self._forecast.reset()
        self.fired_by: Literal["prediction", "crossing"] | None = None
        self.in_saccade = False  # when it fired; if not, the change came during a fixation
        self._armed = False

    def poll(self) -> bool:
        """True from the moment it fires until `reset`."""
        if self.fired_by:
            return True
        crossed = False
        for event in self._cursor.events():  # where the eye rested between polls
            if isinstance(event, Onset | Landing):
                crossed |= self._armed and self._beyond.contains(event.x_deg, event.y_deg)
                self._armed |= self._before.contains(event.x_deg, event.y_deg)
        now = self._gaze.latest()
        if now.valid:
            crossed |= self._armed and self._beyond.contains(now.x_deg, now.y_deg)
            self._armed |= not now.in_saccade and self._before.contains(now.x_deg, now.y_deg)
        if crossed:
            self.fired_by = "crossing"
        elif self._armed and self._forecast and self._forecast.poll():
            self.fired_by = "prediction"
        self.in_saccade = bool(self.fired_by) and now.valid and now.in_saccade
        return bool(self.fired_by)
