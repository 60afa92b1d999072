"""Fixations, each with the movement that led to it, as in section 3.2 of the field-loss paper.

A trace is a row of x, y and pupil for each millisecond, with NaN where the eye was lost.
"""

import numpy as np

from gazed.analysis.detection import SHORTEST_FIXATION_MS, Thresholds, detect
from gazed.analysis.grid import BLINK_MARGIN_MS, Indices, millisecond_grid, runs, smoothed_speed, widen
from gazed.formats.recording import Floats, Recording

Columns = dict[str, Floats]


def trace_of(recording: Recording) -> tuple[Floats, Floats]:
    """The time of each millisecond, and the trace.

    Args:
        recording: The samples.
    """
    t_ms, xy, pupil = millisecond_grid(recording)
    return t_ms, np.column_stack([xy, pupil])


def parse_fixations(trace: Floats) -> tuple[Columns, Indices]:
    """Each whole fixation with the saccade or blink that led to it, and the row at which each ends.

    Stored field-loss models rest on this definition: fixations stop BLINK_MARGIN_MS short of lost gaze, and
    the detector's thresholds do not follow the noise, so that a window gives what a whole recording does.

    Args:
        trace: Gaze and pupil on the millisecond grid.
    """
    xy = trace[:, :2]
    lost = np.isnan(xy[:, 0])
    speed = smoothed_speed(xy)
    fixating = np.zeros(len(trace), bool)
    for start, stop in detect(xy, Thresholds()).fixations.tolist():
        fixating[start:stop] = True
    spans = runs(fixating & ~widen(lost, BLINK_MARGIN_MS))
    # One that touches either end was cut short, so its duration is unknown.
    whole = (spans[:, 0] > BLINK_MARGIN_MS) & (spans[:, 1] < len(trace) - BLINK_MARGIN_MS)
    starts, stops = spans[whole & (spans[:, 1] - spans[:, 0] >= SHORTEST_FIXATION_MS)].T

    means = np.array([trace[start:stop].mean(axis=0) for start, stop in zip(starts, stops, strict=True)])
    x_deg, y_deg, pupil = means.reshape(-1, 3).T
    blink_ms = np.full(len(starts), np.nan)
    saccades = np.full((len(starts), 6), np.nan)
    for index, (onset, landing) in enumerate(zip(stops[:-1], starts[1:], strict=True), start=1):
        blink_ms[index] = lost[onset:landing].sum()
        if not blink_ms[index]:
            saccades[index] = landing - onset, *xy[onset], *xy[landing], speed[onset:landing].max()
    saccade_ms, start_x_deg, start_y_deg, end_x_deg, end_y_deg, peak_speed_deg_s = saccades.T
    return {
        "duration_ms": (stops - starts).astype(float),
        "x_deg": x_deg,
        "y_deg": y_deg,
        "pupil": pupil,
        "saccade_ms": saccade_ms,
        "start_x_deg": start_x_deg,
        "start_y_deg": start_y_deg,
        "end_x_deg": end_x_deg,
        "end_y_deg": end_y_deg,
        "amplitude_deg": np.hypot(end_x_deg - start_x_deg, end_y_deg - start_y_deg),
        "peak_speed_deg_s": peak_speed_deg_s,
        "blink_ms": blink_ms,
    }, stops
