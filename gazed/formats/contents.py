"""What a file holds, in the file's own units. Every reader returns this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gazed.errors import GazedError
from gazed.formats.options import PositionUnit
from gazed.formats.recording import Floats
from gazed.geometry import Screen
from gazed.samples import RESTART

_LOST_FROM = 32767  # trackers write -32768 or 1e8 for a lost eye


class Track(NamedTuple):
    """One eye's samples. Pixels count from the top left, y down; degrees from the centre, y up."""

    x: Floats
    y: Floats
    pupil: Floats


@dataclass
class Contents:
    path: Path
    format: str
    t_ms: Floats
    eyes: dict[str, Track]
    flags: NDArray[np.uint8]
    rate_hz: float
    unit: PositionUnit | None  # None where the file does not say
    size_px: tuple[float, float] | None = None
    px_per_deg: tuple[float, float] | None = None
    screen: Screen | None = None  # where the file gives the whole geometry
    geometry_source: str = ""  # where in the file `px_per_deg` or `screen` stands
    messages: list[tuple[float, str]] = field(default_factory=list)
    participant: str = ""
    empty_blocks: int = 0
    warnings: list[str] = field(default_factory=list)


class Samples:
    """Collects samples piece by piece. A bytearray grows in place, so a long file is never held twice."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.count = 0
        self._dtype = dtype
        self._t_ms = bytearray()
        self._eyes: dict[str, list[bytearray]] = {}

    def add(self, t_ms: Floats, eyes: dict[str, Track]) -> None:
        for side in eyes.keys() - self._eyes.keys():
            self._eyes[side] = [bytearray(self._untracked(self.count).data) for _ in Track._fields]
        for side, columns in self._eyes.items():
            track = eyes.get(side) or [self._untracked(len(t_ms))] * len(columns)
            for column, values in zip(columns, track, strict=True):
                with np.errstate(over="ignore"):
                    column += np.ascontiguousarray(values, self._dtype).data
        self._t_ms += np.ascontiguousarray(t_ms, np.float64).data
        self.count += len(t_ms)

    def arrays(self) -> tuple[Floats, dict[str, Track]]:
        eyes = {
            side: Track(*(np.frombuffer(column, self._dtype) for column in self._eyes[side]))
            for side in sorted(self._eyes)
        }
        return np.frombuffer(self._t_ms, np.float64), eyes

    def _untracked(self, count: int) -> Floats:
        return np.full(count, np.nan, self._dtype)


def block_flags(count: int, starts: list[int] | NDArray[np.integer]) -> NDArray[np.uint8]:
    flags = np.zeros(count, np.uint8)
    flags[0] = flags[starts] = RESTART
    return flags


def mark_lost(track: Track) -> None:
    """Put NaN in place of each way in which files write a lost eye."""
    x, y, pupil = track
    lost = ~((x > -_LOST_FROM) & (x < _LOST_FROM) & (y > -_LOST_FROM) & (y < _LOST_FROM))
    no_pupil = (pupil <= 0) | (pupil >= 1e8)
    if (pupil > 0).any():  # old trackers give pupil 0 throughout, with good gaze
        lost |= no_pupil & (x == y)  # a stand-in such as 0, 0, or that of edf2asc -miss
    x[lost] = y[lost] = np.nan
    pupil[lost | no_pupil] = np.nan


def split_repeated_times(t_ms: Floats, flags: NDArray[np.uint8]) -> None:
    """At 2000 Hz, whole-millisecond exports give each time twice: the second is half a millisecond later."""
    if not (t_ms[1:] == t_ms[:-1]).any():
        return
    for block in np.split(t_ms, np.flatnonzero(flags & RESTART)[1:]):
        repeats, steps = block[1:] == block[:-1], block[1:] == block[:-1] + 1
        in_pairs = not (repeats[1:] & repeats[:-1]).any()
        if in_pairs and repeats.sum() > 0.3 * len(block) and (repeats | steps).mean() > 0.7:
            block[0] += 0.5 * steps[0]  # the block began on a half millisecond
            block[1:] += 0.5 * repeats


def measured_rate_hz(path: Path, t_ms: Floats) -> float:
    """The rate of the usual step between samples, which gaps and dropped samples leave alone."""
    steps = np.diff(t_ms[:1_000_000])
    if not (steps > 0).any():
        raise GazedError(f"{path}: the sample times never advance, so the rate is unknown")
    usual = np.quantile(steps[steps > 0], 0.25, method="lower")
    # The mean, since times that were rounded (3, 3, 4 ms at 300 Hz) have no one step.
    return float(f"{1000 / steps[(steps >= 0) & (steps < 1.75 * usual)].mean():.4g}")
