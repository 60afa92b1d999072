"""Pixels per degree of an ASC file that has no END line to state them."""

import math
import re
from dataclasses import dataclass, field

import numpy as np

from gazed.formats.recording import Floats
from gazed.formats.text.cells import number

_OFFSET = re.compile(r"OFFSET\s+(\d+\.\d+) deg\.\s+(-?\d+\.\d+),\s*(-?\d+\.\d+) pix")
# The tracker rounds to 0.01° and 0.1 pixel, so these keep each ratio within 3%.
_LEAST_SACCADE_DEG = 1.0
_LEAST_OFFSET_DEG = 0.2
_LONGEST_SACCADE_MS = 100  # longer ones span a blink, and their ends are not where the eye looked

Estimate = tuple[tuple[float, float], str]


@dataclass
class Clues:
    """Lines on which the tracker gave one distance both in pixels and in degrees."""

    saccades: list[str] = field(default_factory=list)
    events_in_href: bool = False
    offsets: list[str] = field(default_factory=list)
    _resolutions: list[Floats] = field(default_factory=list)

    def add_resolution_columns(self, x_px_per_deg: Floats, y_px_per_deg: Floats) -> None:
        """Take the pixels per degree that some samples carry.

        Args:
            x_px_per_deg: Across.
            y_px_per_deg: Down.
        """
        known = (x_px_per_deg > 0) & (y_px_per_deg > 0)
        if known.any():
            self._resolutions.append(np.median([x_px_per_deg[known], y_px_per_deg[known]], axis=1))

    def px_per_deg(self) -> Estimate | None:
        """Pixels per degree, across and down, and where they came from; None if the lines disagree."""
        if self._resolutions:
            x, y = np.median(self._resolutions, axis=0).tolist()
            return (x, y), "pixels per degree in the samples' resolution columns"
        ratios = [ratio for line in self.saccades if (ratio := _saccade_ratio(line, self.events_in_href)) > 0]
        ratios += [ratio for ratio in map(_offset_ratio, self.offsets) if ratio > 0]
        if len(ratios) < 3:
            return None
        low, middle, high = np.quantile(ratios, [0.25, 0.5, 0.75]).tolist()
        if high - low > 0.2 * middle:  # pixels that are not square, or lines that are not the tracker's
            return None
        source = f"pixels per degree of {len(ratios)} saccades and validation points that give both units"
        return (middle, middle), source


def _saccade_ratio(line: str, in_href: bool) -> float:
    cells = line.split()
    # Head-referenced positions are not pixels. Where a line has both, those on the screen come second.
    cells = cells[4:5] + cells[11:17] if in_href else cells[4:11]
    values = [value for cell in cells if (value := number(cell, "," in line)) is not None]
    if len(values) < 7:
        return math.nan
    duration_ms, x_from, y_from, x_to, y_to, amplitude_deg, _ = values
    if duration_ms > _LONGEST_SACCADE_MS or not amplitude_deg >= _LEAST_SACCADE_DEG:
        return math.nan
    return math.hypot(x_to - x_from, y_to - y_from) / amplitude_deg


def _offset_ratio(line: str) -> float:
    if not (match := _OFFSET.search(line)) or float(match[1]) < _LEAST_OFFSET_DEG:
        return math.nan
    return math.hypot(float(match[2]), float(match[3])) / float(match[1])
