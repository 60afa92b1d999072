"""What happens to each sample: read, detect, predict, publish."""

import math
from array import array
from collections.abc import Sequence
from time import perf_counter

from gazed.messages import Event, Prediction
from gazed.pipeline.pipeline import Pipeline
from gazed.samples import NEW_PARTICIPANT, SUPERSEDED, RawSample
from gazed.service.announcer import Announcer
from gazed.service.priority import yield_core
from gazed.service.publisher import Publisher
from gazed.sources.base import Arrival, Source

READ_S = 0.004  # the longest that a call waits while no samples come
# Time to wake and to rehearse a prediction, just before a sample is due. It takes longer after a long sleep.
_REHEARSAL_S, _REHEARSAL_PERIODS = 0.0002, 0.2
# A sample that waited this long shows a busy machine, where giving way would cost milliseconds.
_LATE_S = 0.0004
_BUSY_S = 0.2  # for how long the machine then counts as busy


class HotPath:
    """Moves samples from the source through the pipeline to the subscribers.

    Args:
        source: Where they come from.
        pipeline: Detects and predicts.
        publisher: Sends its messages.
        announcer: Is told the newest sample's time.

    Attributes:
        is_open: The source has been opened, and may be read.
        flags: Added to each sample from the next on; `NEW_PARTICIPANT` is added once.
        in_saccade: By the newest sample.
        samples: How many so far.
        events_sent: How many onsets, predictions, landings and blinks so far.
        timings_s: For the latency monitor, which empties it; see `gazed.latency.monitor.TIMED_STAGES`.
    """

    def __init__(
        self, source: Source, pipeline: Pipeline, publisher: Publisher, announcer: Announcer
    ) -> None:
        self.pipeline = pipeline
        self.flags = self.samples = self.events_sent = 0
        self.is_open = self.in_saccade = False
        self.timings_s = array("d")
        self._source, self._publisher, self._announcer = source, publisher, announcer
        self._busy_until_s = -math.inf

    def step(self, timeout_s: float) -> None:
        """Handle the samples that are ready.

        Args:
            timeout_s: How long to wait for the first.
        """
        if arrivals := self._source.read(timeout_s):
            self._handle(arrivals)
            if self.in_saccade and perf_counter() > self._busy_until_s:
                self._make_way(arrivals[-1][1], 1 / self._source.rate_hz)

    def _handle(self, arrivals: Sequence[Arrival]) -> None:
        acquired_s = began_s = perf_counter()
        source, pipeline, publish = self._source, self.pipeline, self._publisher.publish
        delay_s = source.delay_ms / 1000
        if acquired_s - arrivals[0][1] > _LATE_S:
            self._busy_until_s = acquired_s + _BUSY_S
        # A file carries the flags that it was recorded with, so that it replays to the same predictions.
        superseded = len(arrivals) - 1 if source.traits.is_live else 0
        for raw, available_s in arrivals:
            if self.flags or superseded > 0:
                raw = RawSample(*raw[:-1], raw.flags | self.flags | SUPERSEDED * (superseded > 0))
                self.flags &= ~NEW_PARTICIPANT
                superseded -= 1
            messages = pipeline.push(raw)
            pushed_s = perf_counter()
            for message in messages:
                message.captured_s = available_s - delay_s
                message.acquired_s = acquired_s
                publish(message)
                if type(message) is Prediction and acquired_s > self._busy_until_s:
                    yield_core()  # ZeroMQ's thread often waits for this very core
            published_s, infer_s = perf_counter(), pipeline.infer_s
            self.timings_s.extend(
                (
                    delay_s,
                    began_s - available_s,
                    pushed_s - began_s - infer_s,
                    infer_s,
                    published_s - pushed_s,
                )
            )
            if len(messages) > 1:
                self.events_sent += len([each for each in messages if isinstance(each, Event)])
            began_s = published_s
        self.samples += len(arrivals)
        self._announcer.t_ms, self.in_saccade = message.t_ms, message.in_saccade  # type: ignore[union-attr]

    def _make_way(self, sample_s: float, period_s: float) -> None:
        """Sleep so that ZeroMQ and the script can run, then warm the model's caches before the next sample.

        This is only for saccades. Between them it would cost a fifth of the CPU, and the detector warms the
        caches itself whenever the eye begins to move.
        """
        spare_s = sample_s + period_s - max(_REHEARSAL_S, _REHEARSAL_PERIODS * period_s) - perf_counter()
        if spare_s <= 0:
            return
        if arrivals := self._source.read(min(spare_s, READ_S)):
            self._handle(arrivals)
        else:
            self.pipeline.keep_warm()
