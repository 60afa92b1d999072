"""When to look for the next sample, and how late it is."""

from math import inf

_POLL_S = 50e-6
_SLOW_POLL_S = 1e-3
_SHARE_OF_LATENESS = 0.2  # the later a sample is, the less often it is looked for
_MOST_DRIFT = 300e-6  # of the tracker's clock against this PC's
_EARLIER_S, _LATER_S = 6e-6, 4e-6  # how far each sample moves the time of waking


class ArrivalTimer:
    """pylink's own wait holds the GIL and spinning takes a core, so sleep until a sample is nearly due.

    A lag is a host time less the tracker time of a sample, both in seconds.

    Args:
        now_s: The host time at which the block begins.
    """

    def __init__(self, now_s: float) -> None:
        self._found_s = now_s
        self._least_lag_s = inf
        self._wake_lag_s = -inf
        self._misses = 0  # looks since the last sample that found none, though one was due

    def sleep_s(self, next_ms: float, now_s: float) -> float:
        """How long to sleep after a look that found no sample.

        Args:
            next_ms: The tracker time of the sample that is awaited.
            now_s: The host time.
        """
        if self._least_lag_s == inf:
            return _SLOW_POLL_S
        if (until_due_s := self.until_due_s(next_ms, now_s)) > 0:
            return until_due_s
        self._misses += 1
        return max(_POLL_S, min(-until_due_s * _SHARE_OF_LATENESS, _SLOW_POLL_S))

    def until_due_s(self, next_ms: float, now_s: float) -> float:
        """The time until the next look: zero or less if it is due, or if no sample has come yet.

        Args:
            next_ms: The tracker time of the sample that is awaited.
            now_s: The host time.
        """
        return next_ms * 1e-3 + self._wake_lag_s - now_s

    def found(self, newest_ms: float, now_s: float) -> None:
        """Learn from a look that found samples.

        Args:
            newest_ms: The tracker time of the newest.
            now_s: The host time.
        """
        lag_s = now_s - newest_ms * 1e-3
        self._least_lag_s = least_s = min(self._least_lag_s + (now_s - self._found_s) * _MOST_DRIFT, lag_s)
        # Wake later after a miss and earlier after a hit, which adapts to how much this system oversleeps.
        wake_s = self._wake_lag_s + (_LATER_S if self._misses else -_EARLIER_S)
        self._wake_lag_s = min(max(wake_s, least_s - _SLOW_POLL_S), least_s) if wake_s > -inf else least_s
        self._found_s, self._misses = now_s, 0

    def available_s(self, t_ms: float) -> float:
        """When a prompt link would have delivered a sample, so that time lost in the queue counts as age.

        Args:
            t_ms: The sample's tracker time.
        """
        return t_ms * 1e-3 + self._least_lag_s
