"""What a user can tell the reader about a file. Light enough for `--help` to import."""

from dataclasses import dataclass
from typing import Literal

TimeUnit = Literal["s", "ms", "us", "ns"]
PositionUnit = Literal["px", "deg", "rad", "fraction", "height", "norm"]
Origin = Literal["top-left", "bottom-left", "centre", "center"]
Eyes = Literal["L", "R", "LR"]


@dataclass(frozen=True)
class ReadOptions:
    """What a file leaves open. An error names the option that is needed.

    Attributes:
        time_column: A table's column of times, by its name or its number from 1.
        x_column: Its column of horizontal gaze.
        y_column: Its column of vertical gaze.
        pupil_column: Its column of pupil sizes.
        time_unit: The unit of its times.
        position_unit: The unit of its gaze: "px"; "fraction" of the screen; "deg" or "rad" from the centre,
            y up; or PsychoPy's "height" or "norm".
        eyes: The eyes of a file that does not name them; or one eye of a table or BIDS pair.
        screen_px: The screen's width and height, for a file that lacks them.
        encoding: A text file's encoding, if it is not UTF-8, UTF-16 or Western European.
        origin: Where a table's pixels or fractions count from. From "top-left" y runs down; otherwise up.
        as_is: Read gaze even if it makes no sense, as when a participant mostly looked past the screen.
    """

    time_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
    pupil_column: str | None = None
    time_unit: TimeUnit | None = None
    position_unit: PositionUnit | None = None
    eyes: Eyes | None = None
    screen_px: tuple[int, int] | None = None
    encoding: str | None = None
    origin: Origin | None = None
    as_is: bool = False
