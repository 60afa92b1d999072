"""What a subscriber would have known after each sample of a recording."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import nan
from operator import attrgetter
from struct import Struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazed.messages import Event, Fallback, GazeMessage, Hint, Prediction, Sample
from gazed.pipeline.pipeline import Pipeline
from gazed.placement import Placement, led_in_pursuit_deg, on_path_deg
from gazed.samples import RawSample

Column = NDArray[np.floating]
_NUMBERS = ("t_ms", "x_deg", "y_deg", "steady_x_deg", "steady_y_deg", "pursuit_x_deg_s", "pursuit_y_deg_s")
_FLAGS = ("valid", "in_saccade")
SAMPLE_FIELDS = (*_NUMBERS, *_FLAGS)
_ROW = np.dtype([(name, "f8") for name in _NUMBERS] + [(name, "?") for name in _FLAGS])
_pack_row = Struct(f"={len(_NUMBERS)}d{len(_FLAGS)}?").pack


class Trace:
    """A pipeline's output as columns, with one value for each sample and NaN where there is none.

    Args:
        columns: Those named in SAMPLE_FIELDS.
        messages: The other messages, in order.
        rows: For each of those, the sample that caused it.
        latency_ms: From a sample to its frame being seen.

    Attributes:
        display_x_deg: What `Client.at` gives for that frame; `display_y_deg` likewise.
        landing_x_deg: The newest prediction of the saccade in flight; `landing_y_deg`, `radius_deg` and
            `time_to_landing_ms` likewise.
        events: The onsets, predictions, landings and blinks.
        fallbacks: Each change in whether prediction paid.
    """

    def __init__(
        self,
        columns: Mapping[str, Any],
        messages: Sequence[GazeMessage],
        rows: Iterable[int],
        latency_ms: float,
    ) -> None:
        self._columns, self._latency_ms = columns, latency_ms
        self.t_ms: Column = columns["t_ms"]
        self.x_deg: Column = columns["x_deg"]
        self.y_deg: Column = columns["y_deg"]
        self.valid: NDArray[np.bool_] = columns["valid"]
        self.in_saccade: NDArray[np.bool_] = columns["in_saccade"]
        self.events = [message for message in messages if isinstance(message, Event)]
        self.fallbacks = [message for message in messages if type(message) is Fallback]

        # A prediction holds from its own sample until the next prediction, or the end of its saccade.
        made = [(row, each) for row, each in zip(rows, messages, strict=True) if type(each) is Prediction]
        made_rows, flying = np.array([-1] + [row for row, _ in made]), np.flatnonzero(self.in_saccade)
        began = np.maximum.accumulate(np.where(np.diff(flying, prepend=-2) > 1, flying, 0))
        newest = made_rows.searchsorted(flying, "right") - 1
        holds = made_rows[newest] >= began
        self._predicted_rows = flying[holds]
        self._predictions = [made[index - 1][1] for index in newest[holds].tolist()]

    def placement_at(self, row: int) -> Placement:
        """What a client held after one sample, to ask where to draw at any time.

        Args:
            row: The sample's index.
        """
        placement = Placement()
        fields = {name: self._columns[name][row].item() for name in SAMPLE_FIELDS}
        placement.sample = Sample(pupil=nan, raw=RawSample(nan, nan, nan), **fields)
        index = int(self._predicted_rows.searchsorted(row))
        if index < len(self._predictions) and self._predicted_rows[index] == row:
            placement.prediction = self._predictions[index]
        return placement

    def of_predictions(self, field: str) -> Column:
        """A field of the prediction that held at each sample.

        Args:
            field: Its name in `Prediction`.
        """
        column = np.full(len(self.t_ms), nan)
        column[self._predicted_rows] = np.array(list(map(attrgetter(field), self._predictions)), float)
        return column

    @cached_property
    def _display_deg(self) -> Column:
        columns, latency_ms, rows = self._columns, self._latency_ms, self._predicted_rows
        display_deg = np.array(
            [
                led_in_pursuit_deg(
                    columns[f"steady_{axis}_deg"], columns[f"pursuit_{axis}_deg_s"], latency_ms
                )
                for axis in "xy"
            ]
        )
        seen_ms, valid = (self.t_ms[rows] + latency_ms).tolist(), self.valid[rows]
        in_flight_deg = np.array(list(map(on_path_deg, self._predictions, seen_ms))).reshape(-1, 2)
        display_deg[:, rows[valid]] = in_flight_deg[valid].T
        return display_deg

    display_x_deg = property(lambda self: self._display_deg[0])
    display_y_deg = property(lambda self: self._display_deg[1])
    landing_x_deg = cached_property(lambda self: self.of_predictions("x_deg"))
    landing_y_deg = cached_property(lambda self: self.of_predictions("y_deg"))
    radius_deg = cached_property(lambda self: self.of_predictions("radius_deg"))
    time_to_landing_ms = cached_property(
        lambda self: np.maximum(
            self.of_predictions("t_ms") + self.of_predictions("time_to_landing_ms") - self.t_ms, 0.0
        )
    )


def trace(
    samples: Iterable[RawSample],
    pipeline: Pipeline,
    latency_ms: float,
    hints: Mapping[int, Hint] | None = None,
    *,
    reads_ahead: bool = True,
) -> Trace:
    """Run the pipeline over a recording.

    Args:
        samples: The recording's samples, in order.
        pipeline: The pipeline, which goes on from the state that it is in.
        latency_ms: From a sample to its frame being seen.
        hints: Each hint, by the index of the first sample for which it holds.
        reads_ahead: False is slower and gives the same, but each sample then costs what it would live.
    """
    table, others, rows, push = bytearray(), [], [], pipeline.push
    for row, raw in enumerate(pipeline.reading_ahead(samples) if reads_ahead else samples):
        if hints and row in hints:
            pipeline.expect(hints[row])
        messages = push(raw)
        sample: Any = messages.pop()
        table += _pack_row(  # SAMPLE_FIELDS, which cost twice as much to look up by name
            sample.t_ms,
            sample.x_deg,
            sample.y_deg,
            sample.steady_x_deg,
            sample.steady_y_deg,
            sample.pursuit_x_deg_s,
            sample.pursuit_y_deg_s,
            sample.valid,
            sample.in_saccade,
        )
        if messages:
            others += messages
            rows += [row] * len(messages)
    columns = np.frombuffer(table, _ROW)
    return Trace(
        {name: np.ascontiguousarray(columns[name]) for name in SAMPLE_FIELDS}, others, rows, latency_ms
    )
