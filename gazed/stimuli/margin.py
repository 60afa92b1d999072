"""How long before the refresh gaze has to be read, for the frame still to be in time.

The margin is the sum of three parts, each learned in its own way:

- the cost of what is drawn after the read, which is timed on every frame;
- a reserve for the rare frames that take much longer than those before them;
- a guard for the driver's own deadline, which cannot be timed and shows only as missed refreshes.
"""

import heapq
import math
from collections import deque

LEAST_GUARD_S = 0.0005

_COSTS_NEEDED, _COSTS_KEPT = 3, 8
_STALE_FRAMES = 4  # after this many frames without a reader, it may be drawing something else
_SURPRISES_KEPT = 2000
_FIRST_SURPRISES_S = [0.0007] * 6  # assumed, until enough frames have been seen to push them out
_MOST_UNCOVERED_SHARE = 0.002  # of frames
_PRICE_OF_DROPS_S = 0.4  # dropping one frame in a thousand is as bad as reading 0.4 ms earlier on all of them
_FEWEST_FRAMES_PRICED = 600  # one stall among the first frames does not show that stalls are common
_FRAMES_BETWEEN_RESERVES = 64
_FIRST_CHANGE_S = 0.001  # what a display change is assumed to add to its frame, until some have been timed
_GUARD_STEP, _GUARD_LEAP = 1.25, 2.0  # after one miss, and after another within `_SOON_FRAMES`
_SOON_FRAMES = 30
_GUARD_FADE = 1 - 1 / 5000  # each frame; undoing one step takes about a thousand, which bounds the misses

# On an overloaded PC, waiting can lose the processor for longer than any margin. Waits then stop for a time.
_WAITS_JUDGED, _MOST_OVERRUNS, _REST_FRAMES = 50, 2, 600


class Margin:
    """Learns the margin from the frames that it is told of.

    A reader is whatever first asks for gaze in a frame, such as a kind of stimulus or a trigger. Each has its
    own cost, since what is drawn after it differs.
    """

    def __init__(self) -> None:
        self._frames = 0
        self._costs: dict[object, tuple[int, deque[float]]] = {}  # the frame last timed, and the costs
        self._surprises_s = deque(_FIRST_SURPRISES_S, maxlen=_SURPRISES_KEPT)  # a cost less that expected
        self._changes_s = deque([_FIRST_CHANGE_S], maxlen=4)  # the same, for frames with a display change
        self._reserve_s = self._best_reserve_s()
        self._guard_s = LEAST_GUARD_S
        self._missed_at_frame = -_SOON_FRAMES
        self._overruns: deque[bool] = deque(maxlen=_WAITS_JUDGED)
        self._rest_until_frame = 0

    def cost_s(self, reader: object) -> float | None:
        """The longest recent time from a reader's read to the frame being ready; None until it is known.

        Args:
            reader: What asks for gaze.
        """
        timed_at_frame, costs_s = self._costs.get(reader, (0, ()))
        is_known = len(costs_s) >= _COSTS_NEEDED and self._frames - timed_at_frame <= _STALE_FRAMES
        return max(costs_s) if is_known else None

    def spare_s(self, may_change: bool) -> float:
        """What the margin has on top of the cost.

        Args:
            may_change: The read may set off a display change, which can make its frame slower.

        Returns:
            Infinity while no margin is enough.
        """
        if self._frames < self._rest_until_frame:
            return math.inf
        return self._guard_s + max(self._reserve_s, *(self._changes_s if may_change else [0.0]))

    def timed(self, reader: object, cost_s: float, period_s: float, changed: bool) -> None:
        """Take in what this frame cost.

        Args:
            reader: What first asked for gaze.
            cost_s: From when the read was due to the frame being ready.
            period_s: The refresh period. No margin covers a longer cost, so none is reserved for it.
            changed: The frame carried a display change.
        """
        expected_s = self.cost_s(reader)
        if expected_s is not None and cost_s < period_s:
            surprise_s = cost_s - expected_s
            (self._changes_s if changed else self._surprises_s).append(surprise_s)
            if surprise_s > self._reserve_s or self._frames % _FRAMES_BETWEEN_RESERVES == 0:
                self._reserve_s = self._best_reserve_s()
        timed_at_frame, costs_s = self._costs.get(reader, (0, None))
        if costs_s is None or self._frames - timed_at_frame > _STALE_FRAMES:
            costs_s = deque(maxlen=_COSTS_KEPT)
        costs_s.append(cost_s)
        self._costs[reader] = self._frames, costs_s

    def waited(self, overran: bool, missed_though_ready: bool) -> None:
        """Take in how a frame that waited has fared.

        Args:
            overran: It was ready over a whole period after the read was due.
            missed_though_ready: It was ready before the refresh, and still not shown by it.
        """
        self._overruns.append(overran)
        if overran and sum(self._overruns) > _MOST_OVERRUNS:
            self._rest_until_frame = self._frames + _REST_FRAMES
        if missed_though_ready:
            is_soon = self._frames - self._missed_at_frame < _SOON_FRAMES
            self._guard_s *= _GUARD_LEAP if is_soon else _GUARD_STEP
            self._missed_at_frame = self._frames

    def end_frame(self) -> None:
        """Count a frame, whether or not it read gaze."""
        self._frames += 1
        self._guard_s = max(self._guard_s * _GUARD_FADE, LEAST_GUARD_S)

    def _best_reserve_s(self) -> float:
        """Cover every surprise but for a very few, and leave those only if covering them costs too much."""
        count = max(len(self._surprises_s), _FEWEST_FRAMES_PRICED)
        largest_s = heapq.nlargest(2 + int(_MOST_UNCOVERED_SHARE * count), self._surprises_s)
        prices_s = [size_s + _PRICE_OF_DROPS_S * left / count for left, size_s in enumerate(largest_s)]
        return max(largest_s[prices_s.index(min(prices_s))], 0.0)
