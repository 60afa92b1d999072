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
_LEAST_SCREEN_PX = 600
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
        # Tobii writes -1, -1 as a fraction of the screen, which becomes -1920, -1080 in pixels.
        is_outside = value in _USUAL_STAND_INS or max(value) <= -_LEAST_SCREEN_PX
        if (from_corner and is_outside) or _is_set_apart(track, value, there):
            lost |= there
    return lost


def _is_set_apart(track: Track, value: tuple[float, float], there: Mask) -> bool:
    """Real gaze is noisy, so it does not jump to one exact value, stay there and jump back."""
    if np.count_nonzero(there) < 3:
        return False
    x, y, _ = track
    rows = np.flatnonzero(~there & np.isfinite(x))
    edges = np.flatnonzero(there[1:] != there[:-1])
    jumps = np.hypot(x[edges + 1] - x[edges], y[edges + 1] - y[edges])
    if len(rows) < 2 or np.isnan(jumps).all():
        return False
    steps = np.hypot(np.diff(x[rows[:_SAMPLES_TO_JUDGE]]), np.diff(y[rows[:_SAMPLES_TO_JUDGE]]))
    # Rounded gaze can stand still too, but not at a value such as 9999, 9999, or far from all the rest.
    some = rows[:: len(rows) // _SAMPLES_TO_JUDGE + 1]
    low, high = np.quantile([x[some], y[some]], [0.01, 0.99], axis=1)
    is_far = ((value < low - (high - low) / 2) | (value > high + (high - low) / 2)).all()
    noise = np.median(steps) or np.inf
    return bool((is_far or value[0] == value[1]) and np.nanmedian(jumps) > _LEAST_JUMP_IN_STEPS * noise)
