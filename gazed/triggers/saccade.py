"""Triggers that fire while the eye is in flight."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, Any

from gazed.errors import GazedError
from gazed.messages import Onset, Prediction
from gazed.triggers.base import Trigger
from gazed.triggers.drawn_regions import as_region
from gazed.triggers.regions import Region

if TYPE_CHECKING:
    from gazed.client.client import Client, Gaze


def require_confidence(confidence: float) -> float:
    """Return a confidence, or raise `GazedError` if it is no probability.

    Args:
        confidence: What was passed.
    """
    if not 0 < confidence < 1:
        raise GazedError(f"confidence must lie between 0 and 1, such as 0.9, not {confidence!r}")
    return confidence


class _InFlightTrigger(Trigger):
    """Fires only if the saccade is still under way when polled: a later change would be seen."""

    def reset(self) -> None:
        super().reset()
        self.fired = False
        self.onset: Onset | None = None  # of the saccade in flight, and then of the one that fired
        self.prediction: Prediction | None = None

    def poll(self) -> bool:
        """True from the moment it fires until `reset`. In a frame loop it decides just before the refresh."""
        if self.fired:
            return True
        self._wait_for_last_moment()
        now = self._gaze.latest()
        for event in self._cursor.events():
            if type(event) is Onset:
                self.onset, self.prediction = event, None
            elif type(event) is Prediction:
                self.prediction = event
            else:
                self.onset = self.prediction = None
        self.fired = now.valid and now.in_saccade and self._accepts(now)
        return self.fired

    @abstractmethod
    def _accepts(self, now: "Gaze") -> bool: ...


class SaccadeOnset(_InFlightTrigger):
    """Fires when a saccade of the wanted kind has begun.

    Args:
        gaze: The connection to the daemon.
        direction_deg: Where it must head, anticlockwise from rightward (90 is up); None takes any.
        tolerance_deg: How far its direction may differ from that.
        start: A region, or a PsychoPy stimulus, in which it must begin.
        min_amplitude_deg: Fire only once the eye has gone this far, or is at least 90% likely to.

    Attributes:
        fired: It has fired since the last `reset`.
        onset: The start of the saccade that fired.
    """

    def __init__(
        self,
        gaze: "Client",
        direction_deg: float | None = None,
        tolerance_deg: float = 45.0,
        start: Region | Any | None = None,
        *,
        min_amplitude_deg: float = 0.0,
    ) -> None:
        if not 0 < tolerance_deg <= 180:
            raise GazedError(f"tolerance_deg must be above 0 and at most 180, not {tolerance_deg!r}")
        if not 0 <= min_amplitude_deg < math.inf:
            raise GazedError(f"min_amplitude_deg must be 0 or more, not {min_amplitude_deg!r}")
        self.direction_deg = direction_deg
        self.tolerance_deg = tolerance_deg
        self.start = None if start is None else as_region(start, gaze.screen)
        self.min_amplitude_deg = min_amplitude_deg
        super().__init__(gaze)

    def _accepts(self, now: "Gaze") -> bool:
        onset, prediction = self.onset, self.prediction
        if onset is None or (self.start and not self.start.contains(onset.x_deg, onset.y_deg)):
            return False
        origin = onset.x_deg, onset.y_deg
        sure_deg = math.dist(origin, (now.x_deg, now.y_deg))
        if prediction:
            predicted_deg = math.dist(origin, (prediction.x_deg, prediction.y_deg))
            sure_deg = max(sure_deg, predicted_deg - prediction.radius_deg)
        if sure_deg < self.min_amplitude_deg:
            return False
        if self.direction_deg is None:
            return True
        return abs((onset.direction_deg - self.direction_deg + 180) % 360 - 180) <= self.tolerance_deg


class WillLand(_InFlightTrigger):
    """Fires once the saccade in flight is predicted to land in a region. It uses `Client.expect`'s hints.

    Args:
        gaze: The connection to the daemon.
        region: A region, or a PsychoPy stimulus.
        confidence: The least chance of landing there at which it fires.

    Attributes:
        fired: It has fired since the last `reset`.
        prediction: The one that fired.
    """

    def __init__(self, gaze: "Client", region: Region | Any, confidence: float = 0.9) -> None:
        self.region = as_region(region, gaze.screen)
        self.confidence = require_confidence(confidence)
        super().__init__(gaze)

    @property
    def chance(self) -> float:
        """The chance of landing in the region, by the prediction at the last poll; 0 without one."""
        return self.region.chance_of(self.prediction) if self.prediction else 0.0

    def _accepts(self, now: "Gaze") -> bool:
        return self.chance >= self.confidence
