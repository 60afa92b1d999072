"""A script's messages and a file's stated gaps, on the same clock as the samples."""

import re

import numpy as np

from gazed.analysis.grid import rising_times_ms
from gazed.formats.recording import Floats, Recording
from gazed.samples import RESTART

Messages = list[tuple[float, str]]

_OFFSET = re.compile(r"([+-]?\d{1,9})\s+(.*)", re.DOTALL)
_CLOCK_RESET_MS = 1000  # messages may be a little out of order without one


def dated_messages(recording: Recording) -> Messages | None:
    """The time and text of each message, in order of time.

    As in Data Viewer, a leading integer says how many milliseconds before the message the event happened.

    Args:
        recording: Holds the messages.

    Returns:
        None where the tracker's clock went back and the messages do not show on which side they belong.
    """
    if not recording.messages:
        return []
    times_ms = _on_rising_clock(recording, np.array([t_ms for t_ms, _ in recording.messages], float))
    if times_ms is None:
        return None
    dated = []
    for t_ms, (_, text) in zip(times_ms.tolist(), recording.messages, strict=True):
        offset = _OFFSET.fullmatch(text.strip())
        dated.append((t_ms - int(offset[1]), offset[2]) if offset else (t_ms, text.strip()))
    return sorted(dated, key=lambda message: message[0])


def dated_gaps(recording: Recording) -> list[tuple[float, float, str]]:
    """The start, end and cause of each gap that a file states, on the same clock.

    Args:
        recording: Holds the gaps.
    """
    if not recording.gaps:
        return []
    shifts_ms = rising_times_ms(recording) - recording.t_ms
    # A gap is dated by the last sample before it, which is the last of a block.
    rows = np.append(np.flatnonzero(recording.flags[1:] & RESTART), len(shifts_ms) - 1)
    dated = []
    for start_ms, end_ms, cause in recording.gaps:
        shift_ms = float(shifts_ms[rows[np.abs(recording.t_ms[rows] - start_ms).argmin()]])
        dated.append((start_ms + shift_ms, end_ms + shift_ms, cause))
    return dated


def _on_rising_clock(recording: Recording, times_ms: Floats) -> Floats | None:
    sampled_ms, rising_ms = recording.t_ms, rising_times_ms(recording)
    firsts = np.append(0, np.flatnonzero(np.diff(sampled_ms) < 0) + 1)  # of each run of the tracker's clock
    shifts_ms = (rising_ms - sampled_ms)[firsts].tolist()
    runs_ms = np.split(times_ms, np.flatnonzero(np.diff(times_ms) < -_CLOCK_RESET_MS) + 1)
    if len(runs_ms) == len(firsts) + 1 and runs_ms[-1].max() < sampled_ms[firsts[-1]]:
        shifts_ms.append(rising_ms[-1])  # the tracker was restarted, and recorded nothing more
    elif len(firsts) == 1:
        return times_ms
    elif len(runs_ms) != len(firsts):
        return None
    placed_ms = [runs_ms[0]]
    for run_ms, shift_ms in zip(runs_ms[1:], shifts_ms[1:], strict=True):
        placed_ms.append(np.maximum(run_ms + shift_ms, placed_ms[-1].max()))
    return np.concatenate(placed_ms)
