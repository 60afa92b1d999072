"""The error with and without prediction. "Hold" is drawing at the newest sample."""

from dataclasses import dataclass

import numpy as np

from gazed.analysis.grid import Indices, Mask, widen
from gazed.analysis.predictions import Predictions
from gazed.analysis.timeline import UPDATES_MS, Timeline
from gazed.formats.recording import Floats
from gazed.pipeline.offline import Trace

_STILL_MARGIN_MS = 20


@dataclass(frozen=True)
class Errors:
    """Distances in degrees, a row for each saccade or moment."""

    hold_deg: Floats
    predicted_deg: Floats

    def summary(self, name: str, statistic: str = "mean") -> "ErrorRow":
        """One figure for each of the two ways of drawing.

        Args:
            name: What the figure is, in words.
            statistic: "mean" or "p95".
        """
        hold_deg, predicted_deg = (
            float(np.mean(values) if statistic == "mean" else np.percentile(values, 95))
            for values in (self.hold_deg, self.predicted_deg)
        )
        return ErrorRow(name, hold_deg, predicted_deg)


@dataclass(frozen=True)
class ErrorRow:
    """One line of the report's table of errors."""

    name: str
    hold_deg: float
    predicted_deg: float

    @property
    def gain(self) -> float | None:
        """Hold's error divided by the prediction's."""
        return self.hold_deg / self.predicted_deg if self.predicted_deg else None


@dataclass(frozen=True)
class LandingScores:
    """How well a pipeline foresaw the landings of a recording's reference saccades.

    Attributes:
        errors: The distance to the landing point, with a column for each of UPDATES_MS.
        within_radius: For each prediction made in flight, whether the eye landed within its radius.
        time_error_ms: For each of those, how far off its time of landing was.
    """

    errors: Errors
    within_radius: Mask
    time_error_ms: Floats


@dataclass(frozen=True)
class Accuracy:
    """The errors of a stimulus that follows gaze, at one latency."""

    saccades: Indices  # those scored
    amplitude_deg: Floats
    after_landing: Errors  # the mean over the first `latency_ms`
    around_landing: Errors  # at each of `around_ms`
    around_ms: Indices
    landing: Errors  # at each of UPDATES_MS
    still: Errors

    @property
    def rows(self) -> list[ErrorRow]:
        """The report's table of errors."""
        rows = [
            self.after_landing.summary("Stimulus to gaze just after landing, mean"),
            self.after_landing.summary("Stimulus to gaze just after landing, 95th percentile", "p95"),
            self.landing.summary("Distance to the landing point, 10 to 35 ms into the saccade, mean"),
        ]
        if len(self.still.hold_deg):
            rows.append(self.still.summary("Stimulus to gaze while the eye is still, mean"))
        return rows


def landing_errors_deg(guess_deg: Floats, landing_deg: Floats) -> Floats:
    """The distance from each guess to its saccade's landing point.

    Args:
        guess_deg: Indexed by saccade, update and axis.
        landing_deg: Indexed by saccade and axis.
    """
    return _distance(guess_deg, landing_deg[:, None])


def score_landings(timeline: Timeline, traced: Trace) -> LandingScores:
    """The measure of Morales, Costela & Woods (2021), for a pipeline that finds each onset for itself.

    Args:
        timeline: The recording.
        traced: What the pipeline said after each of its samples.
    """
    guess_deg = np.column_stack([traced.landing_x_deg, traced.landing_y_deg])
    onsets_ms, landings_ms = timeline.grid_ms[timeline.saccades.T]
    saccade = landings_ms.searchsorted(timeline.t_ms, "right")  # the next to land, at each sample
    flying = (timeline.t_ms >= np.append(onsets_ms, np.inf)[saccade]) & np.isfinite(guess_deg[:, 0])
    saccade = saccade[flying]
    miss_deg = _distance(guess_deg[flying], timeline.grid_deg[timeline.saccades[saccade, 1]])
    late_ms = timeline.t_ms[flying] + traced.time_to_landing_ms[flying] - landings_ms[saccade]
    return LandingScores(
        _landing_errors(timeline, guess_deg), miss_deg <= traced.radius_deg[flying], np.abs(late_ms)
    )


def _landing_errors(timeline: Timeline, guess_deg: Floats, chosen: Mask | slice = slice(None)) -> Errors:
    rows = timeline.rows_at_updates()[chosen]
    landing_deg = timeline.grid_deg[timeline.saccades[chosen, 1]]
    held_deg, guess_deg = timeline.gaze_deg[rows], guess_deg[rows]
    # Before the detector fires, and once it has seen the landing, the newest sample is the best guess.
    guess_deg = np.where(np.isnan(guess_deg), held_deg, guess_deg)
    return Errors(landing_errors_deg(held_deg, landing_deg), landing_errors_deg(guess_deg, landing_deg))


def measure_accuracy(timeline: Timeline, predictions: Predictions, latency_ms: int) -> Accuracy | None:
    """Score a stimulus drawn with and without prediction; None if there is no saccade to score.

    Args:
        timeline: The recording.
        predictions: Where the stimulus would be drawn after each of its samples.
        latency_ms: From a sample to the moment when the frame drawn from it is seen.
    """
    newest_row, grid_deg = timeline.newest_row, timeline.grid_deg
    around_ms = np.arange(-20, latency_ms + 20)

    def seen_errors(seen: Indices) -> Errors:
        seen = np.clip(seen, latency_ms, len(grid_deg) - 1)
        rows, true_deg = newest_row[seen - latency_ms], grid_deg[seen]
        return Errors(
            _distance(predictions.gaze_deg[rows], true_deg),
            _distance(predictions.display_deg[rows], true_deg),
        )

    onsets, landings = timeline.saccades.T
    first, last = onsets - latency_ms, landings + max(latency_ms, UPDATES_MS[-1])
    chosen = (first >= 0) & (last < len(grid_deg))
    covered = predictions.covered[newest_row]
    chosen[chosen] = covered[first[chosen]] & covered[last[chosen]]
    # A long latency can reach past the margin that reference saccades keep from lost gaze.
    after = seen_errors(landings[chosen, None] + np.arange(latency_ms))
    known = np.isfinite(after.hold_deg).all(axis=1)
    if not known.any():
        return None
    chosen[chosen] = known
    scored = timeline.saccades[chosen]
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
        landing=_landing_errors(timeline, predictions.landing_deg, chosen),
        still=Errors(still.hold_deg[seen_still], still.predicted_deg[seen_still]),
    )


def shown_errors_deg(timeline: Timeline, seen_ms: Floats, drawn_deg: Floats, latency_ms: int) -> Floats:
    """The distance from stimulus to gaze, on the frames really shown just after a landing.

    Args:
        timeline: The recording.
        seen_ms: When each frame was seen.
        drawn_deg: Where the stimulus was in each.
        latency_ms: How long after a landing a frame counts.
    """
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
