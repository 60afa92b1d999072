"""When in each frame to read gaze: as late as the refresh allows, and at once where waiting is not safe."""

import math
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

from gazed.stimuli.margin import LEAST_GUARD_S, Margin
from gazed.stimuli.refresh import SHORTEST_TEST_S, RefreshGrid

# "late" if gaze was read at the last moment, and otherwise why it was not.
LateRead = Literal["late", "off", "measuring", "unlocked", "no spare time"]

_SHORTEST_WAIT_S = 0.0003
_LONGEST_IDLE_PERIODS = 4  # after longer without a flip, the script is in no frame loop
_OVERSLEEPS_KEPT = 256
_LONGEST_LOOP_S = 0.002  # where sleep is usually exact; a longer loop would crowd the daemon out
_REHEARSAL_S = 0.0004  # before the read
_NAP_S = 0.0002


class Clock(Protocol):
    """The part of the `time` module that the pacer uses, so that a simulated one can stand in."""

    def perf_counter(self) -> float:
        """The time in seconds."""

    def sleep(self, seconds: float, /) -> None:
        """Sleep for at least a time.

        Args:
            seconds: How long.
        """


@dataclass
class FrameTiming:
    """What happened in one frame. Times are `time.perf_counter()` seconds.

    Attributes:
        late_read: "late", or why gaze was not read late; None if nothing asked for gaze.
        reader: What first asked for gaze.
        due_s: When gaze was to be read.
        waited_s: How long the script was held for that.
        refresh_s: The refresh that it waited for.
        is_timed: The scene was finished before the read, so the rest of the frame is the read's own cost.
        ready_s: When everything was drawn, and the flip was asked for.
        flip_s: When the flip returned.
        missed: How many refreshes had no new frame before this one.
    """

    late_read: LateRead | None = None
    reader: object = None
    due_s: float = math.nan
    waited_s: float = 0.0
    refresh_s: float = math.nan
    is_timed: bool = False
    ready_s: float = math.nan
    flip_s: float = -math.inf
    missed: int = 0


class Pacer:
    """Holds the first reader of each frame until just before the refresh.

    Attributes:
        enabled: Whether it ever waits.
        grid: What is known of the refresh.
        frame: The frame that is being drawn.
        last_frame: The one that was flipped last.
    """

    def __init__(self, nominal_period_s: float, finish: Callable[[], object], clock: Clock = time) -> None:
        """Start with nothing known but the clock's sleep.

        Args:
            nominal_period_s: The refresh period that PsychoPy measured, or assumes.
            finish: Returns once the graphics card has drawn all that it was given.
            clock: The source of time.
        """
        self.enabled = True
        self.grid = RefreshGrid(nominal_period_s)
        self.frame, self.last_frame = FrameTiming(), FrameTiming()
        self._margin = Margin()
        self._finish, self._clock = finish, clock
        self._oversleeps_s: deque[float] = deque(maxlen=_OVERSLEEPS_KEPT)
        for _ in range(3):  # on Windows before Python 3.11, the shortest sleep can last 15 ms
            self._sleep(_NAP_S)

    def wait(self, reader: object, rehearse: Callable[[], object], *, may_change: bool = False) -> None:
        """Return when gaze should be read for this frame. Only a frame's first call can wait.

        Args:
            reader: What asks, such as a stimulus's class.
            rehearse: Called shortly before the time, to do what it can of the read's work beforehand.
            may_change: The read may set off a display change.
        """
        frame = self.frame
        if frame.late_read is None:
            frame.reader, frame.due_s = reader, self._clock.perf_counter()
            frame.late_read = self._plan(frame, may_change)
            if frame.waited_s:
                self._hold_until(frame.due_s, rehearse)

    def next_flip_s(self) -> float:
        """When the frame that is being drawn will probably be flipped."""
        if self.frame.waited_s:
            return self.frame.refresh_s
        now_s, last = self._clock.perf_counter(), self.last_frame
        period_s = self.grid.period_s
        if self.grid.locked:
            rest_s = last.ready_s - last.due_s if last.reader is self.frame.reader else math.nan
            return self.grid.next_refresh_s(
                max(now_s, self.frame.due_s + rest_s) if rest_s < period_s else now_s
            )
        rest_s = last.flip_s - last.due_s
        return now_s + (rest_s if rest_s < period_s else period_s / 2)

    def drawn(self) -> None:
        """Call when the frame is complete, just before the buffers are swapped."""
        self._finish()
        self.frame.ready_s = self._clock.perf_counter()

    def flipped(self, flip_s: float, changed: bool = False) -> None:
        """End the frame.

        Args:
            flip_s: When the flip returned.
            changed: The frame carried a display change.
        """
        frame, grid = self.frame, self.grid
        frame.flip_s = flip_s
        period_s = grid.period_s
        frame.missed = grid.flipped(frame.ready_s, flip_s, frame.waited_s)
        if not math.isclose(period_s, grid.period_s, rel_tol=0.05):  # its misses were those of a wrong period
            self._margin = Margin()
        if frame.is_timed:
            self._margin.timed(frame.reader, frame.ready_s - frame.due_s, grid.period_s, changed)
        if frame.waited_s:
            # A flip that returns off the grid was held up on its way back, which says nothing of a deadline.
            missed = grid.on_time and flip_s > frame.refresh_s + period_s / 2
            overran = frame.ready_s - frame.due_s > period_s
            self._margin.waited(overran, missed_though_ready=missed and frame.ready_s < frame.refresh_s)
        self._margin.end_frame()
        self.frame, self.last_frame = FrameTiming(), frame

    def _plan(self, frame: FrameTiming, may_change: bool) -> LateRead:
        """Set when the read is due."""
        grid, last = self.grid, self.last_frame
        if not self.enabled:
            return "off"
        if not grid.locked:
            return "unlocked" if grid.searched else "measuring"
        if frame.due_s - last.flip_s > _LONGEST_IDLE_PERIODS * grid.period_s:
            return "measuring"
        refresh_s = grid.next_refresh_s(frame.due_s)
        cost_s = self._margin.cost_s(frame.reader)
        latest_s = refresh_s - self._margin.spare_s(may_change) - (cost_s or 0.0)
        # Finishing the scene takes a little time of its own, which a tight frame cannot give.
        was_spare_s = 0.0 if last.missed else last.waited_s + last.flip_s - last.ready_s
        had_time = was_spare_s > 2 * (LEAST_GUARD_S + _SHORTEST_WAIT_S)
        if not had_time and (cost_s is None or latest_s - frame.due_s < _SHORTEST_WAIT_S):
            return "no spare time"
        self._finish()
        frame.is_timed, frame.due_s = True, self._clock.perf_counter()
        wait_s = latest_s - frame.due_s
        if wait_s < (_SHORTEST_WAIT_S if grid.confirmed else 2 * SHORTEST_TEST_S):
            return "no spare time"
        if cost_s is None or not grid.is_safe_to_wait(refresh_s - frame.due_s - cost_s):
            return "measuring"
        # Until the grid has been seen to hold, half the wait tests it with no risk to the frame.
        frame.waited_s = wait_s if grid.confirmed else wait_s / 2
        frame.due_s, frame.refresh_s = frame.due_s + frame.waited_s, refresh_s
        return "late" if grid.confirmed else "measuring"

    def _hold_until(self, due_s: float, rehearse: Callable[[], object]) -> None:
        """A sleep can overrun, so it ends early by as much as it lately has, and a loop does the rest."""
        now = self._clock.perf_counter
        oversleeps_s = sorted(self._oversleeps_s)
        usual_s = oversleeps_s[len(oversleeps_s) // 2]
        early_s = min(oversleeps_s[-1], 2.5 * usual_s + _LONGEST_LOOP_S)
        if (asleep_s := due_s - _REHEARSAL_S - early_s - now()) > 0:
            self._sleep(asleep_s)
        else:  # so that a long overrun is forgotten even so
            self._oversleeps_s.append(usual_s)
        while now() < due_s - _REHEARSAL_S:
            pass
        if now() < due_s - _REHEARSAL_S / 2:
            rehearse()
        while now() < due_s:
            pass

    def _sleep(self, seconds: float) -> None:
        end_s = self._clock.perf_counter() + seconds
        self._clock.sleep(seconds)
        self._oversleeps_s.append(self._clock.perf_counter() - end_s)
