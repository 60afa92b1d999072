"""Whether gaze has stayed in a region."""

import math
import time
from typing import TYPE_CHECKING, Any

from gazed.errors import GazedError
from gazed.messages import Blink, Landing
from gazed.triggers.base import Trigger
from gazed.triggers.drawn_regions import as_region
from gazed.triggers.regions import Region

if TYPE_CHECKING:
    from gazed.client.client import Client

BLINK_MS = 300.0  # a longer loss of gaze is not taken for a blink


class FixationCheck(Trigger):
    """Met while gaze has stayed in a region for a time, and no longer once it leaves.

    Args:
        gaze: The connection to the daemon.
        region: A region, or a PsychoPy stimulus.
        dwell_ms: How long gaze must have been there.
        blink_ms: A loss of gaze up to this long neither breaks the fixation nor counts towards the dwell.

    Attributes:
        breaks: How often a met check was broken, between polls too.
    """

    def __init__(
        self, gaze: "Client", region: Region | Any, dwell_ms: float = 300.0, blink_ms: float = BLINK_MS
    ) -> None:
        if not (dwell_ms >= 0 and blink_ms >= 0):
            raise GazedError(f"dwell_ms and blink_ms must be 0 or more, not {dwell_ms!r} and {blink_ms!r}")
        self.region = as_region(region, gaze.screen)
        self.dwell_ms = dwell_ms
        self.blink_ms = blink_ms
        super().__init__(gaze)

    def reset(self) -> None:
        """Start the dwell and the count of breaks again."""
        super().reset()
        self.breaks = 0
        self._met = False
        self._entered_s = math.inf  # moved forward by each blink
        self._seen_s = -math.inf  # when gaze was last known to be valid

    def poll(self) -> bool:
        """Whether gaze has been in the region for the dwell. It never waits."""
        now_s = time.perf_counter()
        now = self._gaze.at(now_s, "display")  # which has the noise smoothed away
        for event in self._cursor.events():
            if type(event) is Landing and not self.region.contains(event.x_deg, event.y_deg):
                self._break()
            elif type(event) is Blink:
                self._on_blink(event)
        if not now.valid:
            if (now_s - self._seen_s) * 1000 > self.blink_ms:
                self._break()
            return self._met
        self._seen_s = now_s - now.age_ms / 1000
        # A closing lid looks like a saccade, so the eye is judged only where it comes to rest.
        if now.in_saccade:
            return self._met
        if self.region.contains(now.x_deg, now.y_deg):
            self._entered_s = min(self._entered_s, self._seen_s)
            self._met |= (self._seen_s - self._entered_s) * 1000 >= self.dwell_ms
        else:
            self._break()
        return self._met

    def _on_blink(self, blink: Blink) -> None:
        lost_ms = blink.t_ms - blink.began_ms
        if lost_ms > self.blink_ms:
            self._break()
        if blink.ended:
            self._entered_s += lost_ms / 1000
        self._seen_s = blink.captured_s

    def _break(self) -> None:
        self.breaks += self._met
        self._met = False
        self._entered_s = math.inf
