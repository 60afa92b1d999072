"""The known layouts of tables, from layouts.toml, and the words for units."""

from pathlib import Path

import msgspec

from gazed.formats.options import PositionUnit, TimeUnit

TIME_UNITS: dict[str, TimeUnit] = {
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], "s"),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], "ms"),
    **dict.fromkeys(["us", "µs", "μs", "usec", "microsecond", "microseconds"], "us"),
    **dict.fromkeys(["ns", "nanosecond", "nanoseconds"], "ns"),
}
POSITION_UNITS: dict[str, PositionUnit] = {
    **dict.fromkeys(["px", "pix", "pixel", "pixels"], "px"),
    **dict.fromkeys(["deg", "degs", "degree", "degrees", "dva", "°"], "deg"),
    **dict.fromkeys(["rad", "radian", "radians"], "rad"),
}
_Names = tuple[str, ...]


class Layout(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One maker's table. Fields that are not explained here hold the names of the column that they say.

    Attributes:
        name: What `gazed info` calls the format.
        marks: Names that must all be in the header.
        unit: The unit of `gaze`.
        unit_may_differ: Pixels are assumed only if the values are too large for anything else.
        origin: Where gaze counts from, if that is not usual for its unit.
        valid_codes: What `validity` holds for a tracked eye, by side. Without them, the data show its sense.
        row_kind: A column whose text fits the pattern `sample_kind` in each sample, and not in other rows.
        message: Columns whose texts together are a message.
        event: A column whose text is a message only in a row that is no sample.
        has_only_samples: Every row is a sample.
        message_after: What comes before a message that stands in no column of its own.
        held_message: A column that repeats each message until the next. 0 is none.
        geometry: Patterns for the screen, in the lines above the header or in "name value" of the first row.
    """

    name: str
    marks: _Names
    gaze: _Names
    time: _Names = ()
    unit: PositionUnit | None = None
    unit_may_differ: bool = False
    origin: str | None = None
    pupil: _Names = ()
    validity: _Names = ()
    valid_codes: dict[str, list[int]] = {}
    row_kind: _Names = ()
    sample_kind: str = ""
    message: _Names = ()
    event: _Names = ()
    has_only_samples: bool = False
    message_after: str = ""
    held_message: _Names = ()
    block: _Names = ()
    participant: _Names = ()
    geometry: _Names = ()


_TABLE = Path(__file__).with_suffix(".toml").read_bytes()
LAYOUTS = msgspec.toml.decode(_TABLE, type=dict[str, list[Layout]])["layout"]
ANY_TABLE = LAYOUTS[-1]
