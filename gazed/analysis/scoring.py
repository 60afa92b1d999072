"""The error with and without prediction. "Hold" is drawing at the newest sample."""

from dataclasses import dataclass

import numpy as np

from gazed.analysis.grid import Indices, widen
from gazed.analysis.predictions import Predictions
from gazed.analysis.timeline import Timeline
from gazed.formats.recording import Floats

UPDATES_MS = np.arange(10, 40, 5)
_STILL_MARGIN_MS = 20


@dataclass(frozen=True)
class Errors:
    """Distances in degrees, a row for each saccade or moment."""

    hold_deg: Floats
    predicted_deg: Floats

    def summary(self, name: str, statistic: str = "mean") -> "ErrorRow":
        hold_deg, predicted_deg = (
            float(np.mean(values) if statistic == "mean" else np.percentile(values, 95))
            for values in (self.hold_deg, self.predicted_deg)
        )
        return ErrorRow(name, hold_deg, predicted_deg)


@dataclass(frozen=True)
class ErrorRow:
    name: str
    hold_deg: float
    predicted_deg: float

    @property
    def gain(self) -> float | None:
        return self.hold_deg / self.predicted_deg if self.predicted_deg else None


@dataclass(frozen=True)
class Accuracy:
    saccades: Indices  # those scored
    amplitude_deg: Floats
    after_landing: Errors  # the mean over the first `latency_ms`
    around_landing: Errors  # at each of `around_ms`
    around_ms: Indices
    landing: Errors  # at each of UPDATES_MS
    still: Errors

    @property
    def rows(self) -> list[ErrorRow]:
        rows = [
            self.after_landing.summary("Stimulus to gaze just after landing, mean"),
            self.after_landing.summary("Stimulus to gaze just after landing, 95th percentile", "p95"),
            self.landing.summary("Distance to the landing point, 10 to 35 ms into the saccade, mean"),
        ]
        if len(self.still.hold_deg):
            rows.append(self.still.summary("Stimulus to gaze while the eye is still, mean"))
        return rows


def measure_accuracy(timeline: Timeline, predictions: Predictions, latency_ms: int) -> Accuracy | None:
    """None if there is no saccade to score."""
    newest_row, grid_deg = timeline.newest_row, timeline.grid_deg
    around_ms = np.arange(-20, latency_ms + 20)

    def errors(drawn_deg: Floats, known_at: Indices, true_at: Indices) -> Errors:
        rows, true_deg = newest_row[known_at], grid_deg[true_at]
        return Errors(_distance(predictions.gaze_deg[rows], true_deg), _distance(drawn_deg[rows], true_deg))

    def seen_errors(seen: Indices) -> Errors:
        seen = np.clip(seen, latency_ms, len(grid_deg) - 1)
        return errors(predictions.display_deg, seen - latency_ms, seen)

    onsets, landings = timeline.saccades.T
    first, last = onsets - latency_ms, landings + max(latency_ms, UPDATES_MS[-1])
    inside = (first >= 0) & (last < len(grid_deg))
    covered = predictions.covered[newest_row]
    scored = timeline.saccades[inside][covered[first[inside]] & covered[last[inside]]]
    if not len(scored):
        return None
    # A long latency can reach past the margin that reference saccades keep from lost gaze.
    after = seen_errors(scored[:, 1:] + np.arange(latency_ms))
    known = np.isfinite(after.hold_deg).all(axis=1)
    if not known.any():
        return None
    scored = scored[known]
    onsets, landings = scored[:, :1], scored[:, 1:]

    restless = widen(timeline.moving | ~covered, _STILL_MARGIN_MS + latency_ms) | timeline.near_loss
    still = seen_errors(np.flatnonzero(~restless))
    seen_still = np.isfinite(still.hold_deg)
    return Accuracy(
        saccades=scored,
        amplitude_deg=_distance(grid_deg[onsets[:, 0]], grid_deg[landings[:, 0]]),
        after_landing=Errors(after.hold_deg[known].mean(axis=1), after.predicted_deg[known].mean(axis=1)),
        around_landing=seen_errors(landings + around_ms),
        around_ms=around_ms,
        landing=errors(predictions.landing_deg, onsets + UPDATES_MS - 1, landings),
        still=Errors(still.hold_deg[seen_still], still.predicted_deg[seen_still]),
    )


def shown_errors_deg(timeline: Timeline, seen_ms: Floats, drawn_deg: Floats, latency_ms: int) -> Floats:
    """Stimulus to gaze, on the frames really shown in the first `latency_ms` after a landing."""
    if not len(timeline.saccades):
        return np.empty(0)
    landings = timeline.saccades[:, 1]
    previous = timeline.grid_ms[landings].searchsorted(seen_ms, "right") - 1
    since_ms = seen_ms - timeline.grid_ms[landings[previous]]
    chosen = (previous >= 0) & (since_ms < latency_ms)
    seen = np.minimum(landings[previous[chosen]] + since_ms[chosen].astype(int), len(timeline.grid_deg) - 1)
    errors_deg = _distance(drawn_deg[chosen], timeline.grid_deg[seen])
    return errors_deg[np.isfinite(errors_deg)]


def _distance(a_deg: Floats, b_deg: Floats) -> Floats:
    difference = a_deg - b_deg
    return np.hypot(difference[..., 0], difference[..., 1])
