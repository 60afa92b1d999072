"""When a boundary's display change would be seen in a recording of reading, on a modelled display.

Lines are put at random distances ahead of each rightward saccade, and a `Boundary` is polled once a frame.
"""

from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from gazed.analysis.predictions import Predictions
from gazed.analysis.timeline import Timeline
from gazed.client.client import Gaze
from gazed.formats.recording import Floats
from gazed.geometry import NOMINAL_SCREEN, Scanout
from gazed.messages import Prediction
from gazed.triggers import Boundary

LATE_MS = 5.0  # a change that comes later into the fixation is counted as seen

_LINES_A_SACCADE = 8
_LINE_DISTANCES_DEG = (0.2, 6.0)  # ahead of where the saccade began
_LEAD_IN_MS = 25  # polls begin this long before the saccade, and end this long after it
_AT_REST_MS = 30  # the eye has stopped wobbling this long after it landed


@dataclass(frozen=True)
class BoundaryChanges:
    """What became of the lines in one frame loop.

    Attributes:
        seen_ms: For each line that the eye came to rest beyond, when the change was seen, from the landing.
        early: How many changes were made for a line that the eye came to rest short of.
    """

    seen_ms: Floats
    early: int

    @property
    def late_share(self) -> float:
        """The share of changes that were seen more than `LATE_MS` into the fixation."""
        return float(np.mean(self.seen_ms > LATE_MS))

    @property
    def early_share(self) -> float:
        """The share of all changes that came a saccade too early, which spoils a trial as well."""
        return self.early / (self.early + len(self.seen_ms))


class _ReplayedClient:
    """As much of a client as a `Boundary` uses, standing at one sample of a recording."""

    screen = NOMINAL_SCREEN

    def __init__(self, predictions: Predictions) -> None:
        self._placement_at = predictions.placement_at
        self.row = 0

    def listen(self) -> "_ReplayedClient":
        return self

    def latest(self) -> Gaze:
        sample = self._placement_at(self.row).sample
        assert sample
        return Gaze(sample.x_deg, sample.y_deg, np.nan, np.nan, sample.valid, sample.in_saccade, 0.0)

    def events(self) -> list[Prediction]:
        """The last two samples' predictions, which are all that a poll depends on."""
        before, now = (self._placement_at(row).prediction for row in (max(self.row - 1, 0), self.row))
        return [each for each in (before if before != now else None, now) if each]

    def mark(self, text: str) -> None:
        pass


def boundary_changes(
    timeline: Timeline,
    predictions: Predictions,
    scanout: Scanout,
    *,
    late_read: bool = True,
    confidence: float | None = None,
) -> BoundaryChanges:
    """Run the boundary paradigm on a recording, with the text at mid-height. Every call uses the same lines.

    Args:
        timeline: The recording, with its reference saccades.
        predictions: What the pipeline made of all its samples.
        scanout: The display.
        late_read: If False, it is the usual loop: the newest sample is compared just after each flip.
        confidence: The `Boundary`'s.
    """
    chance, client = np.random.default_rng(0), _ReplayedClient(predictions)
    age_ms = scanout.sample_ages_ms()[late_read]
    reach_ms = _LEAD_IN_MS + scanout.refresh_ms

    def change_ms(line_deg: float, polls_ms: Floats) -> float | None:
        boundary = Boundary(cast(Any, client), line_deg, confidence=confidence)
        for poll_ms, row in zip(polls_ms, timeline.t_ms.searchsorted(polls_ms, "right") - 1, strict=True):
            client.row = max(row, 0)
            if boundary.poll() if late_read else timeline.gaze_deg[row, 0] >= line_deg:
                return poll_ms + age_ms + scanout.lit_after_ms(0.5)
        return None

    seen_ms, early = [], 0
    for onset, landing in timeline.saccades:
        from_deg, rest_deg = timeline.grid_deg[[onset, landing + _AT_REST_MS], 0]
        if not rest_deg > from_deg:
            continue
        for line_deg in from_deg + chance.uniform(*_LINE_DISTANCES_DEG, _LINES_A_SACCADE):
            first_ms = timeline.grid_ms[onset] - reach_ms + chance.uniform(0, scanout.refresh_ms)
            landed_ms = timeline.grid_ms[landing]
            changed_ms = change_ms(line_deg, np.arange(first_ms, landed_ms + reach_ms, scanout.refresh_ms))
            if rest_deg >= line_deg:
                seen_ms.append(np.inf if changed_ms is None else changed_ms - landed_ms)
            else:
                early += changed_ms is not None
    return BoundaryChanges(np.array(seen_ms), early)
