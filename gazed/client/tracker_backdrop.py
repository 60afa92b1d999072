"""A picture for the Host PC's screen, as the bytes that the daemon asks for."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

from gazed.wire.calls import MAX_REQUEST_BYTES

_PART_BYTES = MAX_REQUEST_BYTES // 2


class Backdrop:
    """A part of a picture, three bytes a pixel.

    Args:
        pixels: Rows of (red, green, blue), or of 0xAARRGGBB numbers.
        left: The first column to take.
        top: The first row to take.
        width: How many columns, at most.
        height: How many rows, at most.

    Raises:
        ValueError: The part is empty, its rows differ in length, or a colour is not from 0 to 255.
        TypeError: A pixel has another form.
    """

    def __init__(self, pixels: Sequence[Sequence[Any]], left: int, top: int, width: int, height: int) -> None:
        rows = [_row_bytes(row[left : left + width]) for row in pixels[top : top + height]]
        if min(left, top) < 0 or len(set(map(len, rows))) != 1 or not rows[0]:
            raise ValueError("the part to show must lie in the picture, and its rows be of one length")
        self.width, self.height = len(rows[0]) // 3, len(rows)
        self._rgb = b"".join(rows)

    def picture_part(self, offset: int) -> bytes:
        """As much as fits into one answer.

        Args:
            offset: How many bytes the daemon has.
        """
        return self._rgb[offset : offset + _PART_BYTES]


def _row_bytes(row: Any) -> bytes:
    if getattr(row, "dtype", None) == "uint8" and row.ndim == 2 and row.shape[1] >= 3:  # an image from numpy
        return row[:, :3].tobytes()
    row = row.tolist() if hasattr(row, "tolist") else row
    if row and isinstance(row[0], int):
        return b"".join((pixel & 0xFFFFFF).to_bytes(3, "big") for pixel in row)
    rgb = bytes(chain.from_iterable(pixel[:3] for pixel in row))
    if len(rgb) != 3 * len(row):
        raise TypeError("a pixel must be (red, green, blue) or 0xAARRGGBB")
    return rgb
