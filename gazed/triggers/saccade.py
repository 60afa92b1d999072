"""Triggers that fire while the eye is in flight."""

from abc import abstractmethod
from typing import TYPE_CHECKING

from gazed.errors import GazedError
from gazed.messages import Onset, Prediction
from gazed.triggers.base import Trigger, require_confidence
from gazed.triggers.regions import Region

if TYPE_CHECKING:
    from gazed.client.client import Client


class _InFlightTrigger(Trigger):
    """Fires only if the saccade is still under way when polled: a later change would be seen."""

    def reset(self) -> None:
        super().reset()
        self.fired = False
        self.onset: Onset | None = None  # of the saccade in flight, and then of the one that fired
        self.prediction: Prediction | None = None

    def poll(self) -> bool:
        """True from the moment it fires until `reset`."""
        if self.fired:
            return True
        now = self._gaze.latest()
        for event in self._cursor.events():
            if type(event) is Onset:
                self.onset, self.prediction = event, None
            elif type(event) is Prediction:
                self.prediction = event
            else:
                self.onset = self.prediction = None
        self.fired = now.valid and now.in_saccade and self._accepts()
        return self.fired

    @abstractmethod
    def _accepts(self) -> bool: ...


class SaccadeOnset(_InFlightTrigger):
    """Fires when a saccade begins, if it heads within `tolerance_deg` of `direction_deg`.

    Directions run anticlockwise from rightward (90 is up); None takes any. With `start`, the saccade must
    begin in that region.
    """

    def __init__(
        self,
        gaze: "Client",
        direction_deg: float | None = None,
        tolerance_deg: float = 45.0,
        start: Region | None = None,
    ) -> None:
        if not 0 < tolerance_deg <= 180:
            raise GazedError(f"tolerance_deg must be above 0 and at most 180, not {tolerance_deg!r}")
        self.direction_deg = direction_deg
        self.tolerance_deg = tolerance_deg
        self.start = start
        super().__init__(gaze)

    def _accepts(self) -> bool:
        onset = self.onset
        if onset is None or (self.start and not self.start.contains(onset.x_deg, onset.y_deg)):
            return False
        if self.direction_deg is None:
            return True
        return abs((onset.direction_deg - self.direction_deg + 180) % 360 - 180) <= self.tolerance_deg


class WillLand(_InFlightTrigger):
    """Fires once the saccade in flight is predicted to land in `region` with at least this `confidence`."""

    def __init__(self, gaze: "Client", region: Region, confidence: float = 0.9) -> None:
        self.region = region
        self.confidence = require_confidence(confidence)
        super().__init__(gaze)

    @property
    def chance(self) -> float:
        """That of landing in the region, by the prediction at the last poll; 0 without one."""
        return self.region.chance_of(self.prediction) if self.prediction else 0.0

    def _accepts(self) -> bool:
        return self.chance >= self.confidence
