"""Checks what was predicted against where the eye then went, and leans on prediction only as far as it pays.

Every few milliseconds it notes what would be drawn for a frame seen 20 ms later: by prediction, at the newest
sample, and in some ways between the two. When that time comes it scores them all. It reads no clock, so a
recording always gives the same scores.
"""

from collections import deque
from math import inf

from gazed.pipeline.contest import Contest
from gazed.pipeline.features import PATH_LENGTH, PATH_STEP_MS
from gazed.pipeline.motion import Motion

_LOOK_AHEAD_MS = 20.0
_UPDATE_EVERY_MS = 9.9

# In flight, a way is the share of the distance from the newest sample to the prediction.
_SHARES = (1.0, 0.6, 0.3, 0.0)
# The path is made for the frames just after a landing, and all frames are scored here. So a smaller share
# takes over only if it does far better.
_USUAL_START = (0.75, 1.0, 1.0, 1.0), (0.0, 8.0, 8.0, 8.0)  # handicaps, and errors to begin with
_SLOW_START = (1.0, 1.0, 1.0, 1.0), (1.0, 0.6, 0.3, 0.0)
_FLIGHT_MEMORY = 200
# Until the eye has gone this far it may be noise, and such starts are scored apart from real flights.
_UNDER_WAY_DEG = 1.0

# At rest, a way is a share of the smoothing, of the pursuit, and of the speed since the last update.
# That speed is noisy, but it keeps up with a nystagmus, which the pursuit's slow filter trails.
_REST_WAYS = ((1.0, 1.0, 0.0), (0.5, 0.0, 0.0), (0.0, 0.0, 0.8), (0.0, 0.0, 0.3), (0.0, 0.0, 0.0))
# Each way must beat the newest sample by a margin. One that leads by luck goes on to do worse than that.
_REST_HANDICAPS = (1.01, 1.007, 1.1, 1.05, 1.0)
_REST_MEMORY = 250
_REST_START_DEG = (3.0,) * len(_REST_WAYS)  # so that there is a margin from the first round


class Scorekeeper:
    """Scores prediction in flight and at rest.

    Args:
        slowest_step_ms: With samples further apart, prediction in flight starts with no trust.

    Attributes:
        due_ms: `update` has nothing to do before this tracker time.
        rest_way: How to draw between saccades, as the shares of smoothing, pursuit and recent speed; None
            while the usual way is the best.
        recent_deg_ms: That recent speed.
    """

    def __init__(self, slowest_step_ms: float) -> None:
        self.due_ms = -inf
        self._slowest_step_ms = slowest_step_ms
        self.rest_way: tuple[float, float, float] | None = None
        self.recent_deg_ms = 0j
        self._at_rest = Contest(_REST_HANDICAPS, _REST_START_DEG, _REST_MEMORY)
        self._in_flight: list[Contest] = []  # for starts, and for flights that are under way
        self._last_rest: tuple[float, complex] | None = None
        # Each note begins with its time and gaze, and goes on with what the ways are made of.
        self._rest_note: tuple[float, complex, complex, complex, complex] | None = None
        self._flight_notes: deque[tuple[float, complex, list[float], Contest]] = deque()

    @property
    def verdict(self) -> tuple[bool, bool]:
        """Whether prediction has stopped paying in saccades, and between them."""
        return bool(self._in_flight) and not self._in_flight[-1].pays, not self._at_rest.pays

    def forget_notes(self) -> None:
        """A blink or a gap has come, so nothing will tell whether the newest predictions were right."""
        self._rest_note = self._last_rest = None
        self._flight_notes.clear()
        self.due_ms, self.recent_deg_ms = -inf, 0j

    def share_in_flight(self, motion: Motion, origin_deg: complex, path_deg: list[float]) -> float:
        """Note a prediction, and return how far to lean on it, from 0 to 1.

        Args:
            motion: The eye, at the sample that the prediction was made from.
            origin_deg: Where the saccade began.
            path_deg: The prediction's path.
        """
        if not self._in_flight:
            start = _SLOW_START if motion.step_ms > self._slowest_step_ms else _USUAL_START
            self._in_flight = [Contest(*start, _FLIGHT_MEMORY) for _ in range(2)]
        is_under_way = abs(motion.gaze_deg - origin_deg) > _UNDER_WAY_DEG + motion.scatter_deg
        contest = self._in_flight[1 if is_under_way else 0]
        notes = self._flight_notes
        if not notes or motion.t_ms - notes[-1][0] > _UPDATE_EVERY_MS:
            notes.append((motion.t_ms, motion.gaze_deg, path_deg, contest))
        return _SHARES[contest.leader]

    def update(self, motion: Motion, at_rest: bool) -> bool:
        """Score the notes whose time has come, and make a new one if the eye is at rest.

        Args:
            motion: The eye, at a valid sample.
            at_rest: Whether no saccade is in flight.

        Returns:
            Whether anything was scored, so that `verdict` may have changed.
        """
        t_ms, gaze_deg, scored = motion.t_ms, motion.gaze_deg, False
        self.due_ms = t_ms + _UPDATE_EVERY_MS
        ripe_ms = t_ms - _LOOK_AHEAD_MS
        while self._flight_notes and self._flight_notes[0][0] <= ripe_ms + _UPDATE_EVERY_MS / 2:
            noted_ms, then_deg, path_deg, contest = self._flight_notes.popleft()
            point = 2 * min(round((t_ms - noted_ms) / PATH_STEP_MS), PATH_LENGTH - 1)
            lead_deg, moved_deg = complex(*path_deg[point : point + 2]) - then_deg, gaze_deg - then_deg
            contest.add([abs(moved_deg - share * lead_deg) for share in _SHARES])
            scored = True
        if not at_rest:  # no way of drawing at rest could have foreseen the saccade
            self._rest_note, self._last_rest, self.recent_deg_ms = None, None, 0j
            return scored

        if self._last_rest:
            self.recent_deg_ms = (gaze_deg - self._last_rest[1]) / (t_ms - self._last_rest[0])
        self._last_rest = (t_ms, gaze_deg)
        if note := self._rest_note:
            if note[0] > ripe_ms + _UPDATE_EVERY_MS / 2:
                return scored
            noted_ms, then_deg, smoothing, pursuit_deg_ms, recent_deg_ms = note
            moved, ahead_ms = gaze_deg - then_deg, t_ms - noted_ms
            pursuit, recent = pursuit_deg_ms * ahead_ms, recent_deg_ms * ahead_ms
            self._at_rest.add(
                [abs(moved - a * smoothing - b * pursuit - c * recent) for a, b, c in _REST_WAYS]
            )
            self.rest_way = _REST_WAYS[self._at_rest.leader] if self._at_rest.leader else None
        self._rest_note = (
            t_ms,
            gaze_deg,
            motion.steady_deg - gaze_deg,
            motion.pursuit_deg_ms,
            self.recent_deg_ms,
        )
        return True
