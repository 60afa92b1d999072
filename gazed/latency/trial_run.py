"""What a subscriber finds when it follows a daemon: counts, latency and landing error."""

import math
from collections.abc import Callable, Iterable, Iterator
from time import perf_counter

import msgspec

from gazed.client.client import Client
from gazed.latency.histogram import Histogram
from gazed.latency.monitor import broken_budgets
from gazed.messages import Landing, Onset, Prediction, Sample
from gazed.settings import BudgetSettings
from gazed.wire.protocol import BACKLOG, AnyMessage, Latency, StageLatency, Status


class Percentiles(msgspec.Struct):
    """In milliseconds; each is None if nothing was measured."""

    p50: float | None
    p99: float | None
    max: float | None


class Outcome(msgspec.Struct):
    """What `gazed replay --json` prints.

    Attributes:
        latency_ms: From a sample coming in to its prediction being read here.
        sample_latency_ms: The same for the samples themselves.
        landing_error_deg: The mean distance of a prediction from where the detector then saw the eye land.
        hold_error_deg: The same for the newest sample, at the same moments.
        stages: Those that were measured, by name.
        over_budget: The names of those whose p99 is over budget.
    """

    samples: int
    samples_dropped: int
    saccades: int
    predictions: int
    latency_ms: Percentiles
    sample_latency_ms: Percentiles
    landing_error_deg: float | None
    hold_error_deg: float | None
    stages: dict[str, StageLatency]
    over_budget: list[str]


def lead(daemon: Client) -> Iterator[AnyMessage]:
    """Start a waiting daemon and yield its messages, never letting it get further ahead than we can hold.

    Args:
        daemon: A client of one that was started with `--wait --private`.
    """
    stride = BACKLOG // 4
    allowed_seq = 0
    for message in daemon.stream():
        if allowed_seq - message.seq < 2 * stride:
            allowed_seq = message.seq + 3 * stride
            daemon.send("allow", allowed_seq)
        yield message


def follow(
    messages: Iterable[AnyMessage],
    budget: BudgetSettings,
    on_landing: Callable[[Landing, float, float], None] | None = None,
) -> Outcome:
    """Read a daemon's messages to their end or Ctrl-C, and sum them up.

    Args:
        messages: As `Client.stream` gives them.
        budget: What p99 of each stage may be.
        on_landing: Gets each landing, with the saccade's mean errors for prediction and for holding.
    """
    of_predictions, of_samples, delivery = (
        Histogram(math.inf),
        Histogram(math.inf),
        Histogram(budget.delivery_ms),
    )
    errors = _LandingErrors(on_landing)
    latency = Latency({}, 0, 0, 0)
    saccades = missed = seq = 0
    try:
        for message, read_s in _stamped(messages):
            missed += message.seq - seq - 1 if seq else 0
            seq = message.seq
            if isinstance(message, (Sample, Prediction)):
                histogram = of_samples if type(message) is Sample else of_predictions
                histogram.add((read_s - message.acquired_s) * 1000)
                delivery.add((read_s - message.sent_s) * 1000)
            elif isinstance(message, Latency):
                latency = message
            elif isinstance(message, Status) and message.state == "stopping":
                break
            saccades += type(message) is Onset
            errors.observe(message)
    except KeyboardInterrupt:
        pass
    latency.stages["delivery"] = delivery.summary()
    return Outcome(
        samples=of_samples.count,
        samples_dropped=latency.samples_dropped + missed,  # any missed message may have been a sample
        saccades=saccades,
        predictions=of_predictions.count,
        latency_ms=_percentiles(of_predictions),
        sample_latency_ms=_percentiles(of_samples),
        landing_error_deg=errors.ours_deg / errors.count if errors.count else None,
        hold_error_deg=errors.hold_deg / errors.count if errors.count else None,
        stages={name: stage for name, stage in latency.stages.items() if stage.count},
        over_budget=broken_budgets(latency),
    )


def _stamped(messages: Iterable[AnyMessage]) -> Iterator[tuple[AnyMessage, float]]:
    """Each with when it was read. They are held until a heartbeat, since counting in bulk costs far less."""
    held = []
    for message in messages:
        held.append((message, perf_counter()))
        if type(message) is Status:
            yield from held
            held.clear()
    yield from held


def _percentiles(histogram: Histogram) -> Percentiles:
    stage = histogram.summary()
    return (
        Percentiles(stage.p50_ms, stage.p99_ms, stage.max_ms)
        if stage.count
        else Percentiles(None, None, None)
    )


class _LandingErrors:
    def __init__(self, on_landing: Callable[[Landing, float, float], None] | None) -> None:
        self.count, self.ours_deg, self.hold_deg = 0, 0.0, 0.0  # sums
        self._on_landing = on_landing
        self._prediction: Prediction | None = None
        self._guesses: list[tuple[complex, complex]] = []

    def observe(self, message: AnyMessage) -> None:
        if isinstance(message, Sample):
            if self._prediction and message.valid:
                predicted = complex(self._prediction.x_deg, self._prediction.y_deg)
                self._guesses.append((predicted, complex(message.x_deg, message.y_deg)))
            self._prediction = None
        elif isinstance(message, Prediction):
            self._prediction = message
        elif isinstance(message, Onset):
            self._guesses = []
        elif isinstance(message, Landing) and (count := len(self._guesses)):
            landed = complex(message.x_deg, message.y_deg)
            ours_deg = sum(abs(predicted - landed) for predicted, _ in self._guesses)
            hold_deg = sum(abs(held - landed) for _, held in self._guesses)
            self.count += count
            self.ours_deg += ours_deg
            self.hold_deg += hold_deg
            if self._on_landing:
                self._on_landing(message, ours_deg / count, hold_deg / count)
