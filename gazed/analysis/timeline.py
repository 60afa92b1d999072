"""A recording on one rising clock, with its reference saccades."""

from dataclasses import replace

import numpy as np

from gazed.analysis.grid import (
    BLINK_MARGIN_MS,
    Indices,
    millisecond_grid,
    rising_times_ms,
    runs,
    smoothed_speed,
    widen,
)
from gazed.analysis.reference_saccades import SACCADE_SPEED_DEG_S, reference_saccades
from gazed.formats.recording import Eye, Floats, Recording
from gazed.samples import RESTART

_LONGEST_KEPT_GAP_MS = 300
_CLOCK_RESET_MS = 1000  # messages may be a little out of order without one
_SHORTEST_MOVEMENT_MS = 6


class Timeline:
    """Has samples, which `rows` index, and a grid of milliseconds in which long pauses are closed up."""

    def __init__(self, recording: Recording, gaze_deg: Floats) -> None:
        self.t_ms = rising_times_ms(recording)
        self.gaze_deg = gaze_deg
        self.period_ms = 1000 / recording.rate_hz
        self.block_rows = np.union1d([0], np.flatnonzero(recording.flags & RESTART)).astype(np.intp)
        self.messages = _on_rising_clock(recording, self.t_ms)

        steps_ms = np.diff(self.t_ms, prepend=self.t_ms[0])
        closed_ms = self.t_ms - np.cumsum(np.floor(np.maximum(steps_ms - _LONGEST_KEPT_GAP_MS, 0)))
        eye = Eye(gaze_deg[:, 0], gaze_deg[:, 1], np.zeros(len(closed_ms)))
        grid_ms, self.grid_deg, _ = millisecond_grid(replace(recording, t_ms=closed_ms, eyes={"L": eye}))
        self.newest_row = closed_ms.searchsorted(grid_ms, "right") - 1
        self.grid_ms = grid_ms + (self.t_ms - closed_ms)[self.newest_row]
        self.saccades = reference_saccades(self.grid_deg)

        self.near_loss = widen(np.isnan(self.grid_deg[:, 0]), BLINK_MARGIN_MS)
        self.moving = np.zeros(len(grid_ms), bool)
        fast = smoothed_speed(self.grid_deg) > SACCADE_SPEED_DEG_S
        for start, stop in runs(fast).tolist():
            self.moving[start:stop] = stop - start >= _SHORTEST_MOVEMENT_MS

    @property
    def blocks(self) -> Indices:
        """The first and last row of each."""
        return np.column_stack([self.block_rows, np.append(self.block_rows[1:], len(self.t_ms)) - 1])


def _on_rising_clock(recording: Recording, rising_ms: Floats) -> list[tuple[float, str]] | None:
    """None where the tracker's clock went back and the messages do not show on which side they belong."""
    resets = np.flatnonzero(np.diff(recording.t_ms) < 0) + 1
    if not len(resets) or not recording.messages:
        return recording.messages
    times_ms = np.array([t_ms for t_ms, _ in recording.messages])
    epochs = np.cumsum(np.diff(times_ms, prepend=times_ms[0]) < -_CLOCK_RESET_MS)
    if epochs[-1] != len(resets):
        return None
    shifts_ms = np.append(0, rising_ms[resets] - recording.t_ms[resets])
    return list(
        zip((times_ms + shifts_ms[epochs]).tolist(), (text for _, text in recording.messages), strict=True)
    )
