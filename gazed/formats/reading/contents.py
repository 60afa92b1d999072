"""What a file holds, in the file's own units. Every reader returns this."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazed.errors import GazedError
from gazed.formats.options import PositionUnit
from gazed.formats.recording import Floats
from gazed.geometry import Screen
from gazed.samples import RESTART, true_time_ms

GAP_FROM_PERIODS = 2.5  # a shorter step between samples is jitter, or one dropped sample
_LOST_FROM = 32767  # trackers write -32768 or 1e8 for a lost eye


class Track(NamedTuple):
    """One eye's samples, in the file's own unit."""

    x: Floats
    y: Floats
    pupil: Floats

    def lose(self, samples: NDArray[np.bool_] | NDArray[np.intp]) -> None:
        """Put NaN in some samples.

        Args:
            samples: A mask, or indices.
        """
        for column in self:
            column[samples] = np.nan


@dataclass
class Contents:
    """A file as read. Fields that are not explained here are those of `Recording`.

    Attributes:
        format: What `gazed info` calls the format.
        unit: The unit of gaze; None if nothing says.
        origin: Where gaze counts from, if the file or the user says.
        unit_is_open: Whether options can set the unit, the origin and the columns, as for a table.
        as_is: Whether to skip the check that the file makes sense.
        size_px: The screen's width and height, if the file gives them.
        px_per_deg: The same for pixels per degree, across and down.
        screen: The whole geometry, if the file gives it.
        geometry_source: Where in the file `px_per_deg` or `screen` stands.
        empty_blocks: How many recording blocks hold no samples.
        warnings: What was left out or assumed.
    """

    path: Path
    format: str
    t_ms: Floats
    eyes: dict[str, Track]
    flags: NDArray[np.uint8]
    rate_hz: float
    unit: PositionUnit | None
    origin: str | None = None
    unit_is_open: bool = False
    as_is: bool = False
    size_px: tuple[float, float] | None = None
    px_per_deg: tuple[float, float] | None = None
    screen: Screen | None = None
    geometry_source: str = ""
    messages: list[tuple[float, str]] = field(default_factory=list)
    participant: str = ""
    empty_blocks: int = 0
    warnings: list[str] = field(default_factory=list)


def block_flags(count: int, starts: list[int] | NDArray[np.integer]) -> NDArray[np.uint8]:
    """Flags that mark the first sample of each block.

    Args:
        count: How many samples there are.
        starts: The first sample of each later block.
    """
    flags = np.zeros(count, np.uint8)
    flags[0] = flags[starts] = RESTART
    return flags


def mark_lost(track: Track) -> None:
    """Put NaN in place of each way in which files write a lost eye.

    Args:
        track: Changed in place.
    """
    x, y, pupil = track
    lost = ~((x > -_LOST_FROM) & (x < _LOST_FROM) & (y > -_LOST_FROM) & (y < _LOST_FROM))
    no_pupil = (pupil <= 0) | (pupil >= 1e8)
    if (pupil > 0).any():  # old trackers give pupil 0 throughout, with good gaze
        lost |= no_pupil & (x == y)  # a stand-in such as 0, 0, or that of edf2asc -miss
    track.lose(lost)
    pupil[no_pupil] = np.nan


def split_repeated_times(t_ms: Floats, flags: NDArray[np.uint8]) -> None:
    """Repair the blocks that were recorded at 2000 Hz and stamped in whole milliseconds.

    Args:
        t_ms: Changed in place.
        flags: They mark the blocks.
    """
    if not (t_ms[1:] == t_ms[:-1]).any():
        return
    for block in np.split(t_ms, np.flatnonzero(flags & RESTART)[1:]):
        repeats, steps = block[1:] == block[:-1], block[1:] == block[:-1] + 1
        in_pairs = not (repeats[1:] & repeats[:-1]).any()
        if in_pairs and repeats.sum() > 0.3 * len(block) and (repeats | steps).mean() > 0.7:
            block[1:] = true_time_ms(block[1:], block[:-1])
            block[0] += 0.5 * steps[0]  # the block began on a half millisecond


def measured_rate_hz(path: Path, t_ms: Floats) -> float:
    """The rate of the usual step between samples, which gaps and dropped samples leave alone.

    Args:
        path: The file, for errors.
        t_ms: Its times.
    """
    steps = np.diff(t_ms[:1_000_000])
    if not (steps > 0).any():
        advice = "for a table, choose the samples' clock with --time-column"
        raise GazedError(f"{path}: the sample times never advance, so they are no clock; {advice}")
    short, usual = np.quantile(steps[steps > 0], [0.1, 0.5], method="lower")
    # Where short steps make up for them, long ones are jitter or rounding (1, 2, 2 ms at 600 Hz), not drops.
    longest = usual * (4 if short < 0.8 * usual else 1.75)
    return float(f"{1000 / steps[(steps >= 0) & (steps < longest)].mean():.4g}")


def size_from_last_px(width: float, height: float) -> tuple[float, float]:
    """A screen's size, where files give that (1280) or the last pixel (1279). Sizes are even numbers.

    Args:
        width: Either figure, across.
        height: Either figure, down.
    """
    return float(width + width % 2), float(height + height % 2)
