"""A recording on one rising clock and on the grid: what every analysis starts from."""

from functools import cached_property

import numpy as np

from gazed.analysis.detection import Detected, Thresholds, detect_in_blocks
from gazed.analysis.grid import (
    BLINK_MARGIN_MS,
    LONGEST_BRIDGED_GAP_MS,
    Indices,
    Mask,
    merged_eyes,
    on_grid,
    rising_times_ms,
    runs,
    smoothed_speed,
    widen,
)
from gazed.analysis.messages import dated_messages
from gazed.analysis.reference_saccades import SACCADE_SPEED_DEG_S, reference_saccades
from gazed.analysis.trials import blocks
from gazed.formats.recording import Floats, Recording

UPDATES_MS = np.arange(10, 40, 5)  # the paper scores a prediction after this much of a saccade
_BRIDGED_PERIODS = 1.9  # a slow tracker's samples are joined up, as long as none is missing
_SHORTEST_MOVEMENT_MS = 6


class Timeline:
    """A recording's samples, and the same gaze on a grid of milliseconds in which long pauses are closed up.

    Args:
        recording: The samples.

    Attributes:
        t_ms: Each sample's time. Where the tracker's clock went back, it goes on rising.
        gaze_deg: Each sample's x and y.
        period_ms: The nominal time between samples.
        bridged_ms: The longest time between samples that is no gap.
        blocks: The first and last sample of each block of recording.
        messages: Time and text, in order of time; None if a clock reset leaves their times in doubt.
        grid_ms: The time of each row of the grid.
        grid_deg: Gaze at each row of the grid, NaN where it was lost or nothing was recorded.
        grid_pupil: The pupil's size there.
        grid_blocks: The start and exclusive stop of each block on the grid.
        newest_row: The newest sample at each row of the grid.
    """

    def __init__(self, recording: Recording) -> None:
        values = merged_eyes(recording)
        self.t_ms = rising_times_ms(recording)
        self.gaze_deg = values[:, :2]
        self.period_ms = 1000 / recording.rate_hz
        self.blocks = blocks(recording)
        self.messages = dated_messages(recording)
        self.bridged_ms = max(LONGEST_BRIDGED_GAP_MS, _BRIDGED_PERIODS * self.period_ms)
        self.grid_ms, gridded, self.newest_row = on_grid(recording, values, self.bridged_ms)
        self.grid_deg, self.grid_pupil = gridded[:, :2], gridded[:, 2]
        first_ms, last_ms = self.t_ms[self.blocks].T
        self.grid_blocks = np.column_stack(
            [self.grid_ms.searchsorted(first_ms), self.grid_ms.searchsorted(last_ms, "right")]
        )

    @cached_property
    def thresholds(self) -> Thresholds:
        """The detector's thresholds, which clear this recording's noise."""
        return Thresholds.above_noise(self.grid_deg)

    @cached_property
    def events(self) -> Detected:
        """Every fixation, saccade and blink, by the general detector."""
        return detect_in_blocks(self.grid_deg, self.grid_blocks, self.thresholds)

    @cached_property
    def saccades(self) -> Indices:
        """The grid rows of onset and landing of each reference saccade; none if samples are too far apart."""
        too_slow = self.period_ms > LONGEST_BRIDGED_GAP_MS
        return np.empty((0, 2), np.intp) if too_slow else reference_saccades(self.grid_deg)

    @cached_property
    def near_loss(self) -> Mask:
        """For each row of the grid, whether lost gaze or an end of the recording is close."""
        return widen(np.isnan(self.grid_deg[:, 0]), BLINK_MARGIN_MS)

    @cached_property
    def moving(self) -> Mask:
        """For each row of the grid, whether the eye is moving at a saccade's speed."""
        moving = np.zeros(len(self.grid_ms), bool)
        for start, stop in runs(smoothed_speed(self.grid_deg) > SACCADE_SPEED_DEG_S).tolist():
            moving[start:stop] = stop - start >= _SHORTEST_MOVEMENT_MS
        return moving

    def spans_ms(self, spans: Indices) -> Floats:
        """The start of each span, and the first moment after it.

        Args:
            spans: A start and an exclusive stop on the grid, a row each.
        """
        return np.column_stack([self.grid_ms[spans[:, 0]], self.grid_ms[spans[:, 1] - 1] + 1])

    def gaze_at(self, t_ms: float) -> tuple[float, float]:
        """Gaze at one moment; NaN if it was lost, or nothing was recorded.

        Args:
            t_ms: On the rising clock.
        """
        row = self.grid_ms.searchsorted(t_ms)
        if row == len(self.grid_ms) or self.grid_ms[row] - t_ms >= 1:
            return np.nan, np.nan
        x_deg, y_deg = self.grid_deg[row].tolist()
        return x_deg, y_deg

    def rows_at_updates(self) -> Indices:
        """The newest sample after each of UPDATES_MS: a row for each reference saccade."""
        return self.newest_row[self.saccades[:, :1] + UPDATES_MS - 1]
