"""A recording in memory, whatever file it came from."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazed.geometry import Screen
from gazed.samples import RawSample

Floats = NDArray[np.floating]
_ROWS_AT_ONCE = 256  # few enough that converting them never delays a paced replay
_to_sample = partial(tuple.__new__, RawSample)  # RawSample._make, at half the cost


class RecordingWarning(UserWarning):
    """Part of a file was left out, or something about it was assumed."""


def warn(text: str) -> None:
    warnings.warn(text, RecordingWarning, stacklevel=2)


@dataclass(frozen=True)
class Eye:
    """NaN where the eye was lost or not tracked."""

    x_deg: Floats
    y_deg: Floats
    pupil: Floats


@dataclass(frozen=True)
class Recording:
    path: Path
    t_ms: Floats
    eyes: dict[str, Eye]  # "L", "R" or both; a lone eye of unknown side counts as "L"
    flags: NDArray[np.uint8]  # see gazed.samples; RESTART marks the first sample of each block
    rate_hz: float
    screen: Screen | None = None
    messages: list[tuple[float, str]] = field(default_factory=list)  # tracker time and text

    def samples(self) -> Iterator[RawSample]:
        for start in range(0, len(self.t_ms), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            columns = [self.t_ms[rows].tolist()]
            for side in "LR":
                if eye := self.eyes.get(side):
                    columns += [eye.x_deg[rows].tolist(), eye.y_deg[rows].tolist(), eye.pupil[rows].tolist()]
                else:
                    columns += [[np.nan] * len(columns[0])] * 3
            yield from map(_to_sample, zip(*columns, self.flags[rows].tolist(), strict=True))
