"""The offline detector of fixations, saccades and blinks. Tables, reports and field loss all use it."""

import math
from dataclasses import dataclass

import numpy as np

from gazed.analysis.grid import BLINK_MARGIN_MS, Indices, Mask, runs, smoothed_speed, widen
from gazed.analysis.reference_saccades import SACCADE_SPEED_DEG_S
from gazed.formats.recording import Floats

SHORTEST_FIXATION_MS = 40  # a briefer pause is the eye's wobble on landing, and so part of the saccade
_LONGEST_WOBBLE_MS = 100
_SMALLEST_FLIGHT_DEG = 0.3  # a smaller movement hides nothing from the participant
# Gaussian noise reaches these multiples of its median less than once a minute.
_NOISE_SPEED_FACTOR = 4
_NOISE_ACCELERATION_FACTOR = 7


@dataclass(frozen=True)
class Thresholds:
    """What counts as a saccade. The defaults are those of the EyeLink's own parser, at "cognitive".

    Attributes:
        speed_deg_s: The eye is moving while it is faster than this,
        acceleration_deg_s2: or its speed changes faster than this,
        motion_deg: provided that it gets at least this far.
    """

    speed_deg_s: float = SACCADE_SPEED_DEG_S
    acceleration_deg_s2: float = 8000
    motion_deg: float = 0.1

    @classmethod
    def above_noise(cls, xy: Floats) -> "Thresholds":
        """The defaults, raised where a noisy tracker would cross them with the eye at rest.

        Args:
            xy: A recording's gaze on the millisecond grid.
        """
        speed, clear = smoothed_speed(xy), ~widen(np.isnan(xy[:, 0]), BLINK_MARGIN_MS)
        if not clear.any():
            return cls()
        speed_deg_s = max(cls.speed_deg_s, _NOISE_SPEED_FACTOR * float(np.median(speed[clear])))
        noise_deg_s2 = _NOISE_ACCELERATION_FACTOR * float(np.median(_acceleration(speed)[clear]))
        motion_deg = cls.motion_deg * speed_deg_s / cls.speed_deg_s
        return cls(speed_deg_s, max(cls.acceleration_deg_s2, noise_deg_s2), motion_deg)


@dataclass(frozen=True)
class Detected:
    """Events as rows of the grid: a start and an exclusive stop for each.

    Attributes:
        fixations: Those that touch an end of the gaze were cut short by it.
        saccades: Each with the wobble that follows its landing. Those cut short are left out.
        landings: The row at which each saccade first slowed down, before that wobble.
        peak_speeds_deg_s: Of each saccade.
        flights: Each fast movement from its onset to its landing, without the wobble. Most saccades hold
            one; in noise, or beside a blink, flights that follow closely are still told apart.
        blinks: Lost gaze, with the fast movement of the lid on either side.
        losses: The part of each blink from its first lost row to its last.
    """

    fixations: Indices
    saccades: Indices
    landings: Indices
    peak_speeds_deg_s: Floats
    flights: Indices
    blinks: Indices
    losses: Indices


def detect_in_blocks(xy: Floats, blocks: Indices, thresholds: Thresholds) -> Detected:
    """Divide a whole recording into events, none of which reaches from one block into the next.

    Args:
        xy: Gaze on the millisecond grid, NaN where it was lost.
        blocks: The start and exclusive stop of each block of recording.
        thresholds: What counts as a saccade.
    """
    parts = [(start, vars(detect(xy[start:stop], thresholds))) for start, stop in blocks.tolist()]
    return Detected(
        **{
            name: np.concatenate(
                [part[name] + (start if name != "peak_speeds_deg_s" else 0) for start, part in parts]
            )
            for name in parts[0][1]
        }
    )


def detect(xy: Floats, thresholds: Thresholds) -> Detected:
    """Divide one unbroken block of recording into events.

    Args:
        xy: Gaze on the millisecond grid, NaN where it was lost.
        thresholds: What counts as a saccade.
    """
    lost = np.isnan(xy[:, 0])
    filled = _bridged(xy, lost)
    speed = smoothed_speed(filled)
    moving = _in_fast_movement(filled, speed, thresholds)
    pauses = runs(~(moving | lost))
    fixations = pauses[pauses[:, 1] - pauses[:, 0] >= SHORTEST_FIXATION_MS]
    between = np.concatenate([[0], fixations.ravel(), [len(xy)]]).reshape(-1, 2)

    lost_rows = np.flatnonzero(lost)
    first_lost, stop_lost = lost_rows.searchsorted(between).T
    is_blink = stop_lost > first_lost
    losses = np.column_stack([lost_rows[first_lost[is_blink]], lost_rows[stop_lost[is_blink] - 1] + 1])

    saccades = between[1:-1][~is_blink[1:-1]]
    peaks = np.array([start + speed[start:stop].argmax() for start, stop in saccades.tolist()], np.intp)
    slow_rows = np.append(np.flatnonzero(speed <= thresholds.speed_deg_s), len(xy))
    landings = np.minimum(slow_rows[slow_rows.searchsorted(peaks, "right")], saccades[:, 1])
    flights = _flights(xy, speed, runs(moving & (speed > thresholds.speed_deg_s)))
    return Detected(fixations, saccades, landings, speed[peaks], flights, between[is_blink], losses)


def _flights(xy: Floats, speed: Floats, fast: Indices) -> Indices:
    """Those of the fast runs that are clear of lost gaze, far enough, and no wobble after a faster one."""
    flights = []
    flight_peak_deg_s, landing, previous_stop = 0.0, 0, 0
    for start, stop in fast.tolist():
        peak_deg_s = speed[start:stop].max()
        follows = start - previous_stop < SHORTEST_FIXATION_MS and start - landing < _LONGEST_WOBBLE_MS
        previous_stop = stop
        if follows and peak_deg_s < flight_peak_deg_s:
            continue
        path_deg = xy[max(start - 1, 0) : stop + 1]
        if (
            stop < len(xy)
            and not np.isnan(path_deg).any()
            and math.dist(*path_deg[[0, -1]]) >= _SMALLEST_FLIGHT_DEG
        ):
            flights.append((start, stop))
            flight_peak_deg_s, landing = float(peak_deg_s), stop
    return np.array(flights, np.intp).reshape(-1, 2)


def _bridged(xy: Floats, lost: Mask) -> Floats:
    """Straight lines across lost gaze, so that speed keeps its meaning up to the edge of each loss."""
    if lost.all() or not lost.any():
        return xy
    filled, seen_rows, lost_rows = xy.copy(), np.flatnonzero(~lost), np.flatnonzero(lost)
    for axis in filled.T:
        axis[lost_rows] = np.interp(lost_rows, seen_rows, axis[seen_rows])
    return filled


def _acceleration(speed: Floats) -> Floats:
    return np.abs(np.diff(speed, prepend=speed[:1])) * 1000


def _in_fast_movement(xy: Floats, speed: Floats, thresholds: Thresholds) -> Mask:
    fast = (speed > thresholds.speed_deg_s) | (_acceleration(speed) > thresholds.acceleration_deg_s2)
    spans = runs(fast)
    moved_deg = np.hypot(*(xy[np.minimum(spans[:, 1], len(xy) - 1)] - xy[spans[:, 0]]).T)
    fast[fast] = np.repeat(moved_deg >= thresholds.motion_deg, spans[:, 1] - spans[:, 0])
    return fast
