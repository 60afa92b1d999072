"""Durations in constant memory."""

import math
from bisect import bisect_left
from itertools import accumulate

from gazed.wire.protocol import StageLatency

_GROWTH = 1.02
_EDGES_MS = [0.001 * _GROWTH**index for index in range(math.ceil(math.log(1e8, _GROWTH)))]  # 1 µs to 100 s


class Histogram:
    """Counts durations. Its percentiles are never too low, and at most 2% too high.

    Args:
        budget_ms: A longer duration counts as an overrun.
    """

    def __init__(self, budget_ms: float) -> None:
        self.budget_ms = budget_ms
        self.count = self.overruns = 0
        self._max_ms = 0.0
        self._bins = [0] * (len(_EDGES_MS) + 1)

    def add(self, duration_ms: float) -> None:
        """Count one.

        Args:
            duration_ms: How long it took.
        """
        self._bins[bisect_left(_EDGES_MS, duration_ms)] += 1
        self.count += 1
        if duration_ms > self._max_ms:
            self._max_ms = duration_ms
        if duration_ms > self.budget_ms:
            self.overruns += 1

    def summary(self) -> StageLatency:
        """All that were counted so far."""
        totals = list(accumulate(self._bins))

        def percentile_ms(share: float) -> float:
            index = bisect_left(totals, share * self.count)
            return min(_EDGES_MS[index], self._max_ms) if index < len(_EDGES_MS) else self._max_ms

        return StageLatency(
            self.count, percentile_ms(0.5), percentile_ms(0.99), self._max_ms, self.budget_ms, self.overruns
        )


def is_over_budget(count: int, overruns: int) -> bool:
    """Whether p99 is over: counted exactly, and not read from the bins.

    Args:
        count: How many cases there were.
        overruns: How many of them were over the budget.
    """
    return overruns * 100 > count
