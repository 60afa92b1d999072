"""Where a stimulus would be drawn after each sample: from a session's stored predictions, or made anew."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import nan
from operator import attrgetter

import numpy as np

from gazed.analysis.grid import Indices, Mask, merged_eyes
from gazed.formats.recording import Eye, Floats, Recording
from gazed.formats.session.reader import Session
from gazed.messages import Fallback, Prediction, Sample
from gazed.pipeline.offline import Trace, trace, trace_messages
from gazed.pipeline.pipeline import Pipeline
from gazed.placement import FURTHEST_PURSUIT_MS
from gazed.samples import RESTART, RawSample
from gazed.settings import PipelineSettings

_STEADY, _PURSUIT = ("steady_x_deg", "steady_y_deg"), ("pursuit_x_deg_s", "pursuit_y_deg_s")
STORED_COLUMNS = ("seq", "t_ms", "x_deg", "y_deg", "valid", "in_saccade", *_STEADY, *_PURSUIT)
MOST_SAMPLES_RUN = 800_000  # keeps the report of a long recording to seconds
STRETCHES = 20
_NO_RAW = RawSample(nan, nan, nan)


@dataclass(frozen=True)
class Predictions:
    """A row of x and y for each sample. Where nothing was predicted, the sample itself stands in."""

    gaze_deg: Floats
    display_deg: Floats
    landing_deg: Floats
    covered: Mask  # false where the pipeline was not run
    model_sha256: str
    fallbacks: list[Fallback]  # each change in whether prediction paid, in order; it pays until the first

    def take(self, rows: slice | Indices, traced: Trace) -> None:
        gaze_deg = self.gaze_deg[rows]
        for target, x_deg, y_deg in (
            (self.display_deg, traced.display_x_deg, traced.display_y_deg),
            (self.landing_deg, traced.landing_x_deg, traced.landing_y_deg),
        ):
            target[rows] = _or_else(np.column_stack([x_deg, y_deg]), gaze_deg)


def stored_predictions(session: Session, latency_ms: float) -> Predictions:
    columns = session.columns
    gaze_deg = np.column_stack([columns["x_deg"], columns["y_deg"]])
    steady_deg, pursuit_deg_s = (np.column_stack([columns[x], columns[y]]) for x, y in (_STEADY, _PURSUIT))
    steady_deg = _or_else(steady_deg + pursuit_deg_s * min(latency_ms, FURTHEST_PURSUIT_MS) / 1000, gaze_deg)
    everything = np.ones(len(gaze_deg), bool)
    predictions = Predictions(
        gaze_deg,
        steady_deg,
        gaze_deg.copy(),
        everything,
        session.header.model_sha256,
        session.messages(Fallback),
    )
    # A prediction moves the stimulus only in a saccade, and is dropped at the sample after it.
    in_saccade = columns["in_saccade"]
    rows = np.flatnonzero(in_saccade | np.append(False, in_saccade[:-1]))
    if len(rows):
        published = heapq.merge(session.messages(Prediction), _samples(session, rows), key=attrgetter("seq"))
        predictions.take(rows, trace_messages(published, latency_ms))
    return predictions


def fresh_predictions(
    recording: Recording, settings: PipelineSettings, latency_ms: float, *, whole: bool
) -> Predictions:
    pipeline = Pipeline(settings)
    gaze_deg = np.ascontiguousarray(merged_eyes(recording)[:, :2])
    count = len(gaze_deg)
    predictions = Predictions(
        gaze_deg, gaze_deg.copy(), gaze_deg.copy(), np.zeros(count, bool), pipeline.model_sha256, []
    )
    for rows in [slice(0, count)] if whole or count <= MOST_SAMPLES_RUN else _evenly_spread(count):
        traced = trace(_stretch(recording, rows).samples(), pipeline, latency_ms)
        gaze_deg[rows] = np.column_stack([traced.x_deg, traced.y_deg])
        predictions.take(rows, traced)
        predictions.covered[rows] = True
        predictions.fallbacks.extend(traced.fallbacks)
    return predictions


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


def _samples(session: Session, rows: Indices) -> Iterator[Sample]:
    for part in np.array_split(rows, len(rows) // 10_000 + 1):
        columns = [session.columns[name][part].tolist() for name in STORED_COLUMNS]
        for seq, t_ms, x, y, valid, in_saccade, steady_x, steady_y, speed_x, speed_y in zip(
            *columns, strict=True
        ):
            yield Sample(
                x,
                y,
                nan,
                valid,
                in_saccade,
                steady_x,
                steady_y,
                speed_x,
                speed_y,
                _NO_RAW,
                seq=seq,
                t_ms=t_ms,
            )


def _or_else(values: Floats, fallback: Floats) -> Floats:
    return np.where(np.isnan(values), fallback, values)
