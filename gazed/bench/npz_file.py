"""Samples as a recording, for benchmarks and tests to run commands on."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from gazed.samples import RawSample


def save_npz(path: Path, samples: Iterable[RawSample], rate_hz: float = 1000.0) -> Path:
    """Write the left eye as an npz recording, and return its path.

    Args:
        path: The file.
        samples: In order.
        rate_hz: Their rate.
    """
    t_ms, x_deg, y_deg, pupil = np.fromiter((sample[:4] for sample in samples), (float, 4)).T
    path.parent.mkdir(exist_ok=True)
    np.savez(path, t_ms=t_ms, x_deg=x_deg, y_deg=y_deg, pupil=pupil, rate_hz=rate_hz)
    return path
