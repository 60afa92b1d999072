"""The display's refresh, worked out from when flips were asked for and when they returned.

A flip that is tied to the refresh returns on an even grid of times, whenever it was asked for. One return
says little, since the script may get the processor back late, so the grid is fitted to many.
Times are `time.perf_counter()` seconds, which the caller passes in: nothing here reads a clock.
"""

import math
from collections import deque

import numpy as np

SHORTEST_TEST_S = 0.0005  # a shorter wait cannot show whether flips stay on the grid

_FLIPS_TO_LOCK = 16
_FLIPS_FITTED = 256
_FLIPS_BETWEEN_FITS = 16
_PERIOD_RANGE_S = (1 / 1100, 1 / 20)
_MOST_REFRESHES_A_FRAME = 4  # in the quickest of the frames from which the period is first found
_TOLERANCE_S, _TOLERANCE_SHARE = 0.001, 0.12  # a return within both, of the period, is on the grid
_SHARE_ON_GRID = 0.75
_PROMPT_RETURNS = 0.1  # the grid runs through this quantile of the returns, since none can be early
_LEAST_BLOCK_S = 0.0003  # a flip that never takes this long is waiting for nothing
_WAITS_TO_CONFIRM = 4
_MOST_STRAYS, _MOST_STRAYS_ONCE_CONFIRMED = 8, 14  # among the last `_FLIPS_TO_LOCK`; a busy PC makes many
_PROOF_FLIPS = 600  # the display's mode can change, so what a flip proved is forgotten after this many
_LONGEST_REST_FLIPS = 4096
_LONGEST_PAUSE_S = 10.0  # over a longer one, the grid may have drifted


class RefreshGrid:
    """Follows the period and the phase of the refresh, and whether flips are tied to it at all.

    Attributes:
        period_s: The refresh period; the nominal one until a grid is found.
        locked: Flips return on a grid.
        confirmed: They have also stayed on it when the script waited before them. A loop that merely runs
            at an even pace makes a grid too, but waiting shifts that one.
        searched: Enough flips have been seen for `locked` being false to mean something.
    """

    def __init__(self, nominal_period_s: float) -> None:
        """Start with no flips seen.

        Args:
            nominal_period_s: What PsychoPy measured, or assumes. It is only a hint.
        """
        self.period_s = self._nominal_period_s = nominal_period_s
        self.locked = self.confirmed = self.searched = False
        self._flips = 0
        self._flip_s = -math.inf
        self._unplaced: deque[tuple[float, float]] = deque(maxlen=_FLIPS_TO_LOCK)  # return and time blocked
        self._search_at_flip, self._rest_flips = _FLIPS_TO_LOCK, _FLIPS_TO_LOCK
        self._origin_s = 0.0  # the time of refresh number 0
        self._refresh = 0  # the number of the one that showed the last frame
        self._on_grid: deque[tuple[int, float]] = deque(maxlen=_FLIPS_FITTED)  # refresh number and return
        self._strays: deque[bool] = deque(maxlen=_FLIPS_TO_LOCK)  # for each flip, whether it was off the grid
        self._waits_on_grid = 0
        self._has_waited = False
        self._clear_s, self._clear_at_flip = 0.0, 0  # the longest that a recent flip has blocked

    @property
    def on_time(self) -> bool:
        """Whether the last flip returned on the grid."""
        return self.locked and not self._strays[-1]

    def next_refresh_s(self, after_s: float) -> float:
        """The first refresh after a time that can show a new frame. It needs `locked`.

        Args:
            after_s: When the frame is ready.
        """
        number = max(math.floor((after_s - self._origin_s) / self.period_s), self._refresh) + 1
        return self._origin_s + number * self.period_s

    def is_safe_to_wait(self, spare_s: float) -> bool:
        """Whether no earlier refresh could show a frame that is ready this long before the next one.

        A script that has always missed every other refresh gives a grid of twice the true period, and would
        stay on it for ever if it waited. A flip that blocked shows that no refresh lay in that stretch.

        Args:
            spare_s: From the frame being ready to the refresh.
        """
        if not self.locked or (self._strays[-1] and self._strays[-2]):
            return False
        tolerance_s = _tolerance_s(self.period_s)
        return self._clear_s > self.period_s / 2 + tolerance_s or spare_s < self._clear_s + tolerance_s

    def flipped(self, asked_s: float, flip_s: float, waited_s: float = 0.0) -> int:
        """Take in a flip.

        Args:
            asked_s: When the frame was ready and the flip was asked for.
            flip_s: When it returned.
            waited_s: How long the script had waited on purpose during this frame.

        Returns:
            How many refreshes have gone by with no new frame since the flip before.
        """
        interval_s, self._flip_s = flip_s - self._flip_s, flip_s
        self._flips += 1
        if self.locked:
            return self._follow(asked_s, flip_s, waited_s, interval_s)
        self._unplaced.append((flip_s, flip_s - asked_s))
        if self._flips >= self._search_at_flip:
            self._search()
        return max(round(interval_s / self.period_s) - 1, 0) if self._flips > 1 else 0

    def _follow(self, asked_s: float, flip_s: float, waited_s: float, interval_s: float) -> int:
        period_s, tolerance_s = self.period_s, _tolerance_s(self.period_s)
        number = math.floor((flip_s - self._origin_s + 2 * tolerance_s) / period_s)
        late_s = flip_s - self._origin_s - number * period_s
        if waited_s:  # a flip that is tied to nothing comes later by the whole wait
            self._has_waited = True
            tolerance_s = min(tolerance_s, max(waited_s, SHORTEST_TEST_S) / 2)
        # A flip that lets a refresh pass when its frame was long ready belongs to a slower grid.
        is_stray = abs(late_s) > tolerance_s or number == self._refresh or flip_s - asked_s > 1.7 * period_s
        missed, self._refresh = max(number - self._refresh - 1, 0), number
        self._strays.append(is_stray)
        if self._flips - self._clear_at_flip > _PROOF_FLIPS:
            self._clear_s = 0.0
        if not is_stray:
            self._on_grid.append((number, flip_s))
            self._waits_on_grid += waited_s >= SHORTEST_TEST_S
            self.confirmed = self._waits_on_grid >= _WAITS_TO_CONFIRM
            if (blocked_s := flip_s - asked_s) > min(self._clear_s, period_s / 2 + tolerance_s):
                self._clear_s, self._clear_at_flip = blocked_s, self._flips
        # A late return is mere delay. One that comes well before the next refresh belongs to another grid.
        is_early = not self._strays[-2] and interval_s < 0.7 * period_s
        is_lost = sum(self._strays) > (_MOST_STRAYS_ONCE_CONFIRMED if self.confirmed else _MOST_STRAYS)
        if is_lost or (is_stray and (is_early or interval_s > _LONGEST_PAUSE_S)):
            self._unlock()
        elif self._flips % _FLIPS_BETWEEN_FITS == 0:
            self._fit()
        return missed

    def _search(self) -> None:
        self._search_at_flip = self._flips + _FLIPS_TO_LOCK // 2
        flips_s, blocks_s = np.array(self._unplaced).T
        intervals_s = np.diff(flips_s)
        self.searched = True
        # A refresh absorbs the script's uneven pace, so that the time blocked varies more than the intervals.
        if np.median(blocks_s) < _LEAST_BLOCK_S or _spread(blocks_s) < _spread(intervals_s) / 2:
            return
        short_s = float(np.quantile(intervals_s, 0.3, method="lower"))
        periods_s = [short_s / refreshes for refreshes in range(1, _MOST_REFRESHES_A_FRAME + 1)]
        if np.median(blocks_s) < self._nominal_period_s < short_s * 0.6:  # as when every frame is slow
            multiple = short_s / self._nominal_period_s
            if abs(multiple - round(multiple)) < 0.05:
                periods_s.insert(0, short_s / round(multiple))
        for period_s in periods_s:
            is_possible = _PERIOD_RANGE_S[0] < period_s < _PERIOD_RANGE_S[1]
            if is_possible and np.median(blocks_s) < period_s * 1.1 and self._lock(flips_s, period_s):
                return

    def _lock(self, flips_s: np.ndarray, rough_period_s: float) -> bool:
        """Adopt a grid of about this period, if most of the flips lie on one."""
        intervals_s = np.diff(flips_s)
        period_s = float(np.median(intervals_s / np.maximum(np.round(intervals_s / rough_period_s), 1)))
        tolerance_s = _tolerance_s(period_s)
        steps = (flips_s - flips_s[:, None]) / period_s  # a row for each flip that the grid could run through
        fits = np.abs(steps - np.round(steps)) * period_s < tolerance_s / 2
        best = int(fits.sum(axis=1).argmax())
        numbers = np.round(steps[best][fits[best]]).astype(int).tolist()
        if len(set(numbers)) < _SHARE_ON_GRID * len(flips_s):
            return False
        self._on_grid.clear()
        self._on_grid.extend(zip(numbers, flips_s[fits[best]].tolist(), strict=True))
        self._fit()
        self._refresh = math.floor((flips_s[-1] - self._origin_s + 2 * tolerance_s) / self.period_s)
        self._strays.extend([False] * _FLIPS_TO_LOCK)
        self._waits_on_grid, self._has_waited = 0, False
        self._clear_s = 0.0
        self.locked = True
        return True

    def _fit(self) -> None:
        numbers, flips_s = np.array(self._on_grid).T
        from_mean = numbers - numbers.mean()
        self.period_s = float(from_mean @ (flips_s - flips_s[0]) / (from_mean @ from_mean))
        origins_s = np.sort((flips_s - numbers * self.period_s)[-4 * _FLIPS_BETWEEN_FITS :])
        self._origin_s = float(origins_s[int(_PROMPT_RETURNS * len(origins_s))])

    def _unlock(self) -> None:
        # Each false grid costs a few waits, so the search rests for longer each time that one is lost.
        was_false = self._has_waited and not self.confirmed
        self._rest_flips = min(4 * self._rest_flips, _LONGEST_REST_FLIPS) if was_false else _FLIPS_TO_LOCK
        self._search_at_flip = self._flips + self._rest_flips
        if not self.confirmed:
            self.period_s = self._nominal_period_s
        self.locked = self.confirmed = False
        self.searched = was_false


def _tolerance_s(period_s: float) -> float:
    return min(_TOLERANCE_S, _TOLERANCE_SHARE * period_s)


def _spread(values: np.ndarray) -> float:
    """The median distance from the median."""
    return float(np.median(np.abs(values - np.median(values))))
