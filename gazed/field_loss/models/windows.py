"""What the LSTM sees: windows of a trace, as in section 3.3 of the paper, but keeping those with a blink."""

import numpy as np

from gazed.analysis.grid import BLINK_MARGIN_MS, widen
from gazed.formats.recording import Floats

CHANNELS = ("x_deg", "y_deg", "lost", "pupil")
LEAST_SHARE_SEEN = 0.5


def window_starts(length: int, window: int) -> range:
    """Where each whole window starts. Windows overlap by half.

    Args:
        length: The number of rows.
        window: The rows in a window.
    """
    return range(0, length - window + 1, window // 2)


def normalised(window: Floats, step_ms: int = 1) -> Floats | None:
    """A window moved to the origin and turned so that its first movement points up.

    Args:
        window: Rows of x, y and pupil, with NaN where the eye was lost.
        step_ms: The time between rows.

    Returns:
        CHANNELS for each row, or None if too little of the window was seen.
    """
    margin = BLINK_MARGIN_MS // step_ms
    lost = widen(np.pad(np.isnan(window[:, 0]), margin), margin)[margin:-margin]
    seen = np.flatnonzero(~lost)
    if len(seen) < LEAST_SHARE_SEEN * len(window):
        return None
    x_deg, y_deg, pupil = (np.interp(np.arange(len(window)), seen, column) for column in window[seen].T)
    path = (x_deg - x_deg[0]) + 1j * (y_deg - y_deg[0])
    first_step = path[np.argmax(path != 0)]
    if first_step:
        path *= 1j * abs(first_step) / first_step
    return np.column_stack([path.real, path.imag, lost, pupil]).astype(np.float32)
