"""Each stage of the way from eye to screen, against its budget."""

import math
from collections.abc import Sequence

from gazed.latency.histogram import Histogram, is_over_budget
from gazed.settings import BudgetSettings
from gazed.wire.protocol import AnyMessage, Frame, Latency, Notice

# The hot thread notes these for every sample, in seconds, in this order.
TIMED_STAGES = ("tracker", "wait", "detect", "infer", "publish")
STAGES = (*TIMED_STAGES, "delivery", "sample_to_flip")

_SUMMARY_S = 1.0
_WINDOW_S = 5.0  # judged alone, so that a good morning cannot hide a bad afternoon
_FEWEST_JUDGED = 200  # a p99 of fewer is one stray value
_REMINDER_S = 60.0


class LatencyMonitor:
    """Collects each stage's durations, and warns when one is over its budget.

    Args:
        budget: What p99 of each stage may be.
    """

    def __init__(self, budget: BudgetSettings) -> None:
        self._stages = {name: Histogram(getattr(budget, f"{name}_ms")) for name in STAGES}
        self._judged = dict.fromkeys(STAGES, (0, 0))  # count and overruns at the start of the window
        self._warned_s: dict[str, float] = {}
        self._samples_dropped = self._dropped_and_told = self._frames_dropped = 0
        self._summarised_s = self._window_start_s = -math.inf

    def add_timings(self, timings_s: Sequence[float], samples_dropped: int) -> None:
        """Count the daemon's own stages.

        Args:
            timings_s: For each sample in turn, a duration for each of `TIMED_STAGES`.
            samples_dropped: The total so far.
        """
        self._samples_dropped = samples_dropped
        for column, name in enumerate(TIMED_STAGES):
            add = self._stages[name].add
            for duration_s in timings_s[column :: len(TIMED_STAGES)]:
                if duration_s or name != "infer":
                    add(duration_s * 1000)

    def add_delivery(self, duration_s: float) -> None:
        """Count one message's way to a subscriber.

        Args:
            duration_s: From its sending to its reading.
        """
        self._stages["delivery"].add(duration_s * 1000)

    def add_frames(self, frames: Sequence[Frame]) -> None:
        """Count how old gaze was at each flip, and the frames that were dropped.

        Args:
            frames: As scripts reported them.
        """
        for frame in frames:
            self._frames_dropped += frame.frames_dropped
            if math.isfinite(frame.sample_age_ms):
                self._stages["sample_to_flip"].add(frame.sample_age_ms)

    def summary(self) -> Latency:
        """Every stage since the start."""
        stages = {name: histogram.summary() for name, histogram in self._stages.items()}
        return Latency(stages, stages["wait"].count, self._samples_dropped, self._frames_dropped)

    def due(self, now_s: float) -> list[AnyMessage]:
        """The summary and the warnings whose time has come.

        Args:
            now_s: The `perf_counter()` time.
        """
        messages: list[AnyMessage] = []
        if now_s - self._summarised_s >= _SUMMARY_S:
            self._summarised_s = now_s
            messages.append(self.summary())
            if dropped := self._samples_dropped - self._dropped_and_told:
                self._dropped_and_told = self._samples_dropped
                messages.append(Notice("warning", "latency", f"{dropped} samples never arrived"))
        if now_s - self._window_start_s >= _WINDOW_S:
            self._window_start_s = now_s
            messages += filter(None, (self._judge(name, now_s) for name in STAGES))
        return messages

    def _judge(self, name: str, now_s: float) -> Notice | None:
        histogram = self._stages[name]
        count, overruns = histogram.count - self._judged[name][0], histogram.overruns - self._judged[name][1]
        if count < _FEWEST_JUDGED:
            return None
        self._judged[name] = histogram.count, histogram.overruns
        if not is_over_budget(count, overruns) or now_s - self._warned_s.get(name, -math.inf) < _REMINDER_S:
            return None
        self._warned_s[name] = now_s
        text = f"{name} was over its budget of {histogram.budget_ms:g} ms in {overruns} of {count} cases"
        return Notice("warning", "latency", text)


def broken_budgets(latency: Latency) -> list[str]:
    """The names of the stages whose p99 is over budget.

    Args:
        latency: A monitor's summary.
    """
    return [name for name, stage in latency.stages.items() if is_over_budget(stage.count, stage.overruns)]
