"""Where a stimulus would be drawn after each sample: from a session's stored predictions, or made anew."""

from bisect import bisect
from dataclasses import dataclass, field, replace

import numpy as np

from gazed.analysis.grid import Mask, merged_eyes
from gazed.formats.recording import Eye, Floats, Recording
from gazed.formats.session.reader import Session
from gazed.messages import Fallback, GazeMessage, Prediction
from gazed.pipeline.offline import SAMPLE_FIELDS, Trace, trace
from gazed.pipeline.pipeline import Pipeline
from gazed.placement import Placement
from gazed.samples import RESTART
from gazed.settings import PipelineSettings

STORED_COLUMNS = ("seq", *SAMPLE_FIELDS)
MOST_SAMPLES_RUN = 800_000  # keeps the report of a long recording to seconds
STRETCHES = 20


@dataclass(frozen=True)
class Predictions:
    """A row of x and y for each sample. Where nothing was predicted, the sample itself stands in.

    Attributes:
        gaze_deg: The sample.
        display_deg: Where a stimulus would be drawn.
        landing_deg: The predicted landing point.
        covered: False where the pipeline was not run.
        model_sha256: The checksum of the model that predicted.
        fallbacks: Each change in whether prediction paid, in order; it pays until the first.
    """

    gaze_deg: Floats
    display_deg: Floats
    landing_deg: Floats
    covered: Mask
    model_sha256: str
    fallbacks: list[Fallback] = field(default_factory=list)
    _first_rows: list[int] = field(default_factory=list)
    _traces: list[Trace] = field(default_factory=list)

    def placement_at(self, row: int) -> Placement:
        """What a client held after one sample, to ask where to draw at any time.

        Args:
            row: The index of a sample that is `covered`.
        """
        index = bisect(self._first_rows, row) - 1
        return self._traces[index].placement_at(row - self._first_rows[index])

    def _take(self, first_row: int, traced: Trace) -> None:
        rows = slice(first_row, first_row + len(traced.t_ms))
        for axis, name in enumerate("xy"):
            self.gaze_deg[rows, axis] = gaze_deg = getattr(traced, f"{name}_deg")
            for target, values in (
                (self.display_deg, getattr(traced, f"display_{name}_deg")),
                (self.landing_deg, traced.of_predictions(f"{name}_deg")),
            ):
                target[rows, axis] = np.where(np.isnan(values), gaze_deg, values)
        self.covered[rows] = True
        self.fallbacks.extend(traced.fallbacks)
        self._first_rows.append(first_row)
        self._traces.append(traced)


def stored_predictions(session: Session, latency_ms: float) -> Predictions:
    """What the daemon published while it recorded.

    Args:
        session: A session file, read with at least STORED_COLUMNS.
        latency_ms: From a sample to its frame being seen.
    """
    columns = session.columns
    messages: list[GazeMessage] = [*session.messages(Prediction), *session.messages(Fallback)]
    rows = columns["seq"].searchsorted(np.array([message.seq for message in messages], columns["seq"].dtype))
    predictions = _held(np.column_stack([columns["x_deg"], columns["y_deg"]]), session.header.model_sha256)
    predictions._take(0, Trace(columns, messages, rows.tolist(), latency_ms))
    return predictions


def fresh_predictions(
    recording: Recording, settings: PipelineSettings, latency_ms: float, *, whole: bool
) -> Predictions:
    """What the daemon would publish for a recording.

    Args:
        recording: The samples.
        settings: The pipeline's.
        latency_ms: From a sample to its frame being seen.
        whole: Run all of a long recording, and not just STRETCHES spread over it.
    """
    pipeline = Pipeline(settings)
    predictions = _held(np.ascontiguousarray(merged_eyes(recording)[:, :2]), pipeline.model_sha256)
    count = len(recording.t_ms)
    for rows in [slice(0, count)] if whole or count <= MOST_SAMPLES_RUN else _evenly_spread(count):
        predictions._take(rows.start, trace(_stretch(recording, rows).samples(), pipeline, latency_ms))
    return predictions


def _held(gaze_deg: Floats, model_sha256: str) -> Predictions:
    return Predictions(
        gaze_deg, gaze_deg.copy(), gaze_deg.copy(), np.zeros(len(gaze_deg), bool), model_sha256
    )


def _evenly_spread(count: int) -> list[slice]:
    length = MOST_SAMPLES_RUN // STRETCHES
    return [slice(start, start + length) for start in np.linspace(0, count - length, STRETCHES, dtype=int)]


def _stretch(recording: Recording, rows: slice) -> Recording:
    flags = recording.flags[rows].copy()
    flags[0] |= RESTART
    eyes = {
        side: Eye(eye.x_deg[rows], eye.y_deg[rows], eye.pupil[rows]) for side, eye in recording.eyes.items()
    }
    return replace(recording, t_ms=recording.t_ms[rows], eyes=eyes, flags=flags)
