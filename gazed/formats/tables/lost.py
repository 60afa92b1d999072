"""How tables say that an eye was lost: by a code in a validity column, or by a stand-in for its position."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazed.formats.reading.contents import Track
from gazed.formats.text.cells import number

_WORDS = {"valid": 1, "true": 1, "yes": 1, "invalid": -1, "false": -1, "no": -1}
_USUAL_STAND_INS = {(0.0, 0.0), (-1.0, -1.0)}
_LEAST_JUMP_IN_STEPS = 10
_SAMPLES_TO_JUDGE = 10_000
Mask = NDArray[np.bool_]


def invalid(cells: pl.Series, valid_codes: list[int] | None, track: Track, same_block: Mask) -> Mask:
    """The samples that a validity column calls lost.

    Args:
        cells: The column, as text.
        valid_codes: Its values for a tracked eye, or None if its sense is not known.
        track: The eye, with its stand-ins already lost.
        same_block: For each sample but the first, whether it carries on a block.
    """
    meanings = {cell: _WORDS.get(cell.lower()) or number(cell, "," in cell) for cell in cells.unique()}
    codes = cells.replace_strict(meanings, return_dtype=pl.Float64).to_numpy()
    if valid_codes:
        return np.isfinite(codes) & ~np.isin(codes, valid_codes)
    if not (same_block & (np.abs(np.diff(codes)) > 0)).any():
        return np.zeros(len(codes), bool)  # it says nothing, or is a trial's condition, as in a cueing task
    # Tobii's codes run from 0, good, to 4, lost. A flag is 1 if good, unless gaze is absent just there.
    lost = (codes < 0) | (codes >= 2) if (codes >= 2).any() else codes <= 0
    absent = np.isnan(track.x)
    return lost & (lost.any() and not lost.all() and absent[lost].mean() >= absent[~lost].mean())


def stand_ins(track: Track, from_corner: bool) -> Mask:
    """The samples whose position is a fixed value that stands for a lost eye, such as 0, 0 or -1, -1.

    Args:
        track: The eye.
        from_corner: Whether positions count from a corner of the screen. If not, 0, 0 may be real gaze.
    """
    x, y, _ = track
    lost = np.zeros(len(x), bool)
    repeats = np.flatnonzero((x[1:] == x[:-1]) & (y[1:] == y[:-1]))[:_SAMPLES_TO_JUDGE]
    commonest = Counter(zip(x[repeats].tolist(), y[repeats].tolist(), strict=True)).most_common(1)
    for value in _USUAL_STAND_INS.union(value for value, _ in commonest):
        there = (x == value[0]) & (y == value[1])
        if from_corner and value in _USUAL_STAND_INS:
            lost |= there
        elif np.count_nonzero(there) > 2:
            # Real gaze is noisy, so it does not jump to one exact value, stay there and jump back.
            others = np.flatnonzero(~there & np.isfinite(x))[:_SAMPLES_TO_JUDGE]
            steps = np.hypot(np.diff(x[others]), np.diff(y[others]))
            edges = np.flatnonzero(there[1:] != there[:-1])
            jumps = np.hypot(x[edges + 1] - x[edges], y[edges + 1] - y[edges])
            if len(steps) and np.isfinite(jumps).any():
                noise = 0 if from_corner and max(value) < 0 else np.median(steps) or np.inf
                lost |= there & (np.nanmedian(jumps) > _LEAST_JUMP_IN_STEPS * noise)
    return lost
