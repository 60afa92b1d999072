"""When each sample was taken, from the stamps that an LSL app gave them.

Some apps pass on the tracker's own times, which are evenly spaced and are kept as they are. Others stamp a
sample as they send it, so that samples come in clumps microseconds apart, and the eye would seem to leap.
Such a stamp is never early, so those samples are spaced evenly along the earliest stamps. liblsl's own
smoothing is of no use here, since it assumes that no sample is ever missing and that the stated rate is true.
"""

from collections.abc import Sequence
from itertools import pairwise
from math import nan
from statistics import median

_BREAK_S = 0.1  # stamps further apart than this have a break between them, and are believed
_JUDGED_S = 0.5  # the rate, and whether stamps are even, are judged anew on each stretch of this length
_FEWEST_STEPS = 8
_EVEN_STEP = 0.1  # a step within this share of the usual one is even
_EVEN_SHARE = 0.8  # of the steps, for the stamps to be kept
_RATE_TOLERANCE = 0.1
# Of the way from an evenly spaced time to its stamp, how much is followed.
_FOLLOW_EARLY, _FOLLOW_LATE = 0.25, 0.02


class SampleTimes:
    """Follows one stream's stamps.

    Attributes:
        rate_hz: The stated rate, or the measured one where they differ by more than a tenth.
        dropped: Samples missing between even stamps, since the caller last set this to 0.
    """

    def __init__(self, rate_hz: float) -> None:
        """Start from the stated rate.

        Args:
            rate_hz: What the stream or the config says, or a guess.
        """
        self.rate_hz, self.dropped = rate_hz, 0
        self._period_s, self._is_even = 1 / rate_hz, True
        self._stamp_s = self._time_s = nan
        self._stamps_s: list[float] = []

    def time_s(self, stamp_s: float) -> float:
        """When the next sample was taken, on the clock of the stamps.

        Args:
            stamp_s: Its stamp.
        """
        if not abs(stamp_s - self._stamp_s) < _BREAK_S:
            if stamp_s > self._stamp_s:
                self.dropped += round((stamp_s - self._stamp_s) / self._period_s) - 1
            time_s, self._stamps_s = stamp_s, []
        else:
            time_s, due_s = stamp_s, self._time_s + self._period_s
            if not self._is_even:
                time_s = due_s + (stamp_s - due_s) * (_FOLLOW_EARLY if stamp_s < due_s else _FOLLOW_LATE)
            time_s = max(time_s, self._time_s + self._period_s * 0.5)
        self._stamp_s, self._time_s = stamp_s, time_s
        self._stamps_s.append(stamp_s)
        if stamp_s - self._stamps_s[0] >= _JUDGED_S:
            self.dropped += self.judge(self._stamps_s)
            self._stamps_s = [stamp_s]
        return time_s

    def restart(self) -> None:
        """Take the next stamp as it is, and count nothing before it as dropped."""
        self._stamp_s = nan

    def judge(self, stamps_s: Sequence[float]) -> int:
        """Learn the rate and whether stamps are even.

        Args:
            stamps_s: A stretch of stamps.

        Returns:
            How many samples are missing from it.
        """
        steps_s = [after - before for before, after in pairwise(stamps_s) if abs(after - before) < _BREAK_S]
        if len(steps_s) < _FEWEST_STEPS or sum(steps_s) <= 0:
            return 0
        usual_s, mean_s = median(steps_s), sum(steps_s) / len(steps_s)
        even = sum(abs(step_s - usual_s) <= _EVEN_STEP * usual_s for step_s in steps_s)
        # Within a long clump, steps are even too, but far shorter than the mean.
        self._is_even = even >= _EVEN_SHARE * len(steps_s) and usual_s > mean_s / 2
        self._period_s = usual_s if self._is_even else mean_s
        if abs(self._period_s * self.rate_hz - 1) > _RATE_TOLERANCE:
            self.rate_hz = float(round(1 / self._period_s))
        return max(sum(round(step_s / usual_s) - 1 for step_s in steps_s), 0) if self._is_even else 0
