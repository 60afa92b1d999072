"""What a subscriber would have known after each sample of a recording."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from math import nan

import numpy as np
from numpy.typing import NDArray

from gazed.messages import Blink, Event, Fallback, Hint, Landing, Message, Onset, Prediction, Sample
from gazed.pipeline.pipeline import Pipeline
from gazed.placement import Placement
from gazed.samples import RawSample

Column = NDArray[np.float64]


@dataclass(frozen=True)
class Trace:
    """One value for each sample, NaN where there is none, and the events."""

    t_ms: Column
    x_deg: Column
    y_deg: Column
    landing_x_deg: Column
    landing_y_deg: Column
    radius_deg: Column
    time_to_landing_ms: Column
    display_x_deg: Column
    display_y_deg: Column
    in_saccade: NDArray[np.bool_]
    valid: NDArray[np.bool_]
    events: list[Event]
    fallbacks: list[Fallback]


_NO_PREDICTION = (nan, nan, nan, nan)


def trace(
    samples: Iterable[RawSample],
    pipeline: Pipeline,
    latency_ms: float,
    hints: Mapping[int, Hint] | None = None,
) -> Trace:
    """Run the pipeline over a recording.

    Args:
        samples: The recording's samples, in order.
        pipeline: The pipeline, which goes on from the state that it is in.
        latency_ms: From a sample to its frame being seen.
        hints: Each hint, by the index of the first sample for which it holds.
    """
    if hints:
        samples = _with_hints(samples, pipeline, hints)
    return trace_messages(chain.from_iterable(map(pipeline.push, samples)), latency_ms)


def _with_hints(
    samples: Iterable[RawSample], pipeline: Pipeline, hints: Mapping[int, Hint]
) -> Iterator[RawSample]:
    for row, sample in enumerate(samples):
        if row in hints:
            pipeline.expect(hints[row])
        yield sample


def trace_messages(messages: Iterable[Message], latency_ms: float) -> Trace:
    """The same from messages that a pipeline gave earlier."""
    placement = Placement()
    values = array("d")
    events: list[Event] = []
    fallbacks: list[Fallback] = []
    for message in messages:
        placement.observe(message)
        if type(message) is Sample:
            t_ms, landing = message.t_ms, _NO_PREDICTION
            if newest := placement.prediction:
                to_landing_ms = max(newest.t_ms + newest.time_to_landing_ms - t_ms, 0.0)
                landing = (newest.x_deg, newest.y_deg, newest.radius_deg, to_landing_ms)
            display = placement.position_deg(t_ms + latency_ms)
            values.fromlist(
                [t_ms, message.x_deg, message.y_deg, *landing, *display, message.in_saccade, message.valid]
            )
        elif isinstance(message, Onset | Prediction | Landing | Blink):
            events.append(message)
        elif type(message) is Fallback:
            fallbacks.append(message)
    *numbers, in_saccade, valid = np.frombuffer(values).reshape(-1, 11).T
    return Trace(*numbers, in_saccade > 0, valid > 0, events, fallbacks)  # type: ignore[call-arg, arg-type]
