"""What EDF and ASC files share: blocks, the screen's coordinates and pixels per degree."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats.reading.contents import (
    Contents,
    Track,
    block_flags,
    mark_lost,
    measured_rate_hz,
    size_from_last_px,
    split_repeated_times,
)
from gazed.formats.recording import Floats

_COORDS = re.compile(
    r"(?:-?\d+\s+)?(GAZE|DISPLAY)_COORDS[\s=]+" + r",?\s+".join([r"(-?\d+)(?:[.,]\d+)?"] * 4)
)
_OTHER_SAMPLE_TYPES = {"HREF": "HREF (head-referenced)", "PUPIL": "raw PUPIL (camera)"}

Coords = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass
class Block:
    """One stretch of recording, from its start to its end."""

    coords: Coords | None
    start: int = 0  # the index of its first sample
    count: int = 0
    eyes: str = ""
    rate_hz: float | None = None
    px_per_deg: tuple[float, float] | None = None


def require_gaze(place: str, sample_type: str) -> None:
    """Raise `GazedError` unless the samples are gaze on the screen.

    Args:
        place: The file and line, for the error.
        sample_type: The tracker's word for them.
    """
    if sample_type != "GAZE":
        raise GazedError(
            f"{place}: the samples are {_OTHER_SAMPLE_TYPES.get(sample_type, repr(sample_type))} positions, "
            "not GAZE on the screen: record with GAZE in file_sample_data, and convert with edf2asc -sg"
        )


def coords_in(text: str) -> tuple[str, Coords] | None:
    """The word GAZE or DISPLAY, and the screen's edges, if a message gives them.

    Args:
        text: Any message.
    """
    if "_COORDS" not in text or not (match := _COORDS.match(text)):
        return None
    left, top, right, bottom = map(int, match.groups()[1:])
    return (match[1], (left, top, right, bottom)) if left != right and top != bottom else None


def size_px(coords: Coords) -> tuple[float, float]:
    """The width and height of a screen.

    Args:
        coords: Its edges, as a script gave them.
    """
    return size_from_last_px(abs(coords[2] - coords[0]), abs(coords[3] - coords[1]))


class _Samples:
    """Collects samples piece by piece. A bytearray grows in place, so a long file is never held twice."""

    def __init__(self) -> None:
        self.count = 0
        self._t_ms = bytearray()
        self._eyes: dict[str, list[bytearray]] = {}

    def add(self, t_ms: Floats, eyes: dict[str, Track]) -> None:
        for side in eyes.keys() - self._eyes.keys():
            self._eyes[side] = [bytearray(self._untracked(self.count).data) for _ in Track._fields]
        for side, columns in self._eyes.items():
            track = eyes.get(side) or [self._untracked(len(t_ms))] * len(columns)
            for column, values in zip(columns, track, strict=True):
                with np.errstate(over="ignore"):
                    column += np.ascontiguousarray(values, np.float32).data
        self._t_ms += np.ascontiguousarray(t_ms, np.float64).data
        self.count += len(t_ms)

    def arrays(self) -> tuple[Floats, dict[str, Track]]:
        eyes = {
            side: Track(*(np.frombuffer(column, np.float32) for column in self._eyes[side]))
            for side in sorted(self._eyes)
        }
        return np.frombuffer(self._t_ms, np.float64), eyes

    def _untracked(self, count: int) -> Floats:
        return np.full(count, np.nan, np.float32)


class EyeLinkFile:
    """Gathers blocks, samples and messages in the order in which a reader meets them.

    Args:
        path: The file.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.blocks: list[Block] = []
        self.messages: list[tuple[float, str]] = []
        self.samples = _Samples()
        self._coords: dict[str, Coords] = {}

    def start_block(self) -> Block:
        """Begin a block, with the screen's coordinates as they now stand."""
        self.blocks.append(Block(self._current_coords()))
        return self.blocks[-1]

    def add_samples(self, block: Block, t_ms: Floats, eyes: dict[str, Track]) -> None:
        """Append samples.

        Args:
            block: The block that they belong to.
            t_ms: Their times.
            eyes: The eyes that were tracked then, in the script's pixels.
        """
        if not block.count:
            block.start = self.samples.count
        block.count += len(t_ms)
        self.samples.add(t_ms, eyes)

    def add_message(self, t_ms: float, text: str) -> None:
        """Append a message, and take the screen's coordinates from it if it gives them.

        Args:
            t_ms: Its time.
            text: Its text.
        """
        self.messages.append((t_ms, text))
        if found := coords_in(text):
            self._coords[found[0]] = found[1]

    def contents(self, format_name: str, geometry_source: str) -> Contents:
        """All that was gathered, in pixels from the top left.

        Args:
            format_name: What `gazed info` calls the format.
            geometry_source: Where the blocks' pixels per degree came from, in words.
        """
        blocks = [block for block in self.blocks if block.count]
        t_ms, eyes = self.samples.arrays()
        flags = block_flags(len(t_ms), [block.start for block in blocks])
        split_repeated_times(t_ms, flags)
        rates: Counter[float | None] = Counter()
        for block in blocks:
            rates[block.rate_hz] += block.count
        rate_hz = rates.most_common(1)[0][0] or measured_rate_hz(self.path, t_ms)
        contents = Contents(self.path, format_name, t_ms, eyes, flags, rate_hz, "px", messages=self.messages)
        contents.empty_blocks = len(self.blocks) - len(blocks)
        for track in eyes.values():
            mark_lost(track)
        coords = next((block.coords for block in blocks if block.coords), self._current_coords())
        if coords:
            contents.size_px = size_px(coords)
            for block in blocks:
                _to_common_pixels(block, eyes, block.coords or coords, contents.size_px)
        # Each block's figure is an average over where the eye went; a glance off screen inflates it.
        if resolutions := [block.px_per_deg for block in blocks if block.px_per_deg]:
            x_px_per_deg, y_px_per_deg = np.median(resolutions, axis=0).tolist()
            contents.px_per_deg, contents.geometry_source = (x_px_per_deg, y_px_per_deg), geometry_source
        return contents

    def _current_coords(self) -> Coords | None:
        # The tracker writes GAZE_COORDS itself; DISPLAY_COORDS is only what a script told Data Viewer.
        return self._coords.get("GAZE") or self._coords.get("DISPLAY")


def _to_common_pixels(
    block: Block, eyes: dict[str, Track], coords: Coords, common_px: tuple[float, float]
) -> None:
    """Scripts may put the origin anywhere, turn y upwards, and change the resolution between blocks."""
    scales = [common / own for common, own in zip(common_px, size_px(coords), strict=True)]
    for axis, scale in enumerate(scales):
        origin, direction = coords[axis], 1 if coords[axis + 2] > coords[axis] else -1
        if origin or scale * direction != 1:
            for track in eyes.values():
                values = track[axis][block.start : block.start + block.count]
                values -= origin
                values *= scale * direction
    if block.px_per_deg:
        block.px_per_deg = block.px_per_deg[0] * scales[0], block.px_per_deg[1] * scales[1]
