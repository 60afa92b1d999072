"""A script's messages, on the same clock as the samples."""

import re

import numpy as np

from gazed.analysis.grid import rising_times_ms
from gazed.formats.recording import Recording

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
    times_ms = np.array([t_ms for t_ms, _ in recording.messages])
    resets = np.flatnonzero(np.diff(recording.t_ms) < 0) + 1
    if len(resets):
        resets_before = np.cumsum(np.diff(times_ms, prepend=times_ms[0]) < -_CLOCK_RESET_MS)
        if resets_before[-1] != len(resets):
            return None
        times_ms = (
            times_ms + np.append(0, (rising_times_ms(recording) - recording.t_ms)[resets])[resets_before]
        )
    dated = []
    for t_ms, (_, text) in zip(times_ms.tolist(), recording.messages, strict=True):
        offset = _OFFSET.fullmatch(text.strip())
        dated.append((t_ms - int(offset[1]), offset[2]) if offset else (t_ms, text.strip()))
    return sorted(dated, key=lambda message: message[0])
