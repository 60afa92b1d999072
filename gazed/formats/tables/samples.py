"""A table of samples, from its header to its contents."""

import math
import re
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions
from gazed.formats.reading.contents import (
    Contents,
    Track,
    block_flags,
    mark_lost,
    measured_rate_hz,
    split_repeated_times,
)
from gazed.formats.reading.sense import is_too_small_for_px
from gazed.formats.reading.units import DEG_PER_UNIT, usual_origin
from gazed.formats.tables.clock import time_unit, to_ms
from gazed.formats.tables.columns import Columns, count_known
from gazed.formats.tables.header import Header, find_header
from gazed.formats.tables.lost import invalid, stand_ins
from gazed.formats.tables.messages import with_messages
from gazed.formats.text.cells import has_decimal_comma
from gazed.formats.text.file import TextFile
from gazed.formats.text.rows import RowFormat, drop_damaged
from gazed.geometry import Screen
from gazed.samples import NEW_PARTICIPANT

_Rows = dict[str, Any]  # by the names of `Columns`: an array of numbers, or a Polars series of text
_ROWS_TO_JUDGE = 100_000
_EYE_SIDES = {"l": "L", "r": "R", "21": "L", "22": "R"}  # the numbers are ioHub's


def read_table(file: TextFile, options: ReadOptions) -> Contents:
    """Read a CSV or TSV file of samples.

    Args:
        file: The table.
        options: What the user said of it.
    """
    if not (header := find_header(file, partial(count_known, options))):
        raise GazedError(
            f"{file.path}: no samples found; gazed reads EDF, ASC, BIDS, npz, its own recordings, "
            "and CSV or TSV with columns for time, x and y"
        )
    return read_samples(file, header, Columns(file.path, header.names, options), options)


def read_samples(file: TextFile, header: Header, columns: Columns, options: ReadOptions) -> Contents:
    """Read the rows under a header.

    Args:
        file: The table.
        header: Its first lines.
        columns: Which column is which. Its `time_unit` is set, if that was still open.
        options: What the user said of it.
    """
    rows, messages = _read_rows(file, header, columns)
    lone_side = "R" if options.eyes == "R" else "L"
    if "eye" in rows and columns.sides == [""]:
        rows, lone_side = _one_eye(file, rows, options.eyes, lone_side)
    if len(rows["time"]) > 10 and math.isclose(rows["time"][-1], rows["time"][:-1].sum(), rel_tol=1e-5):
        file.warnings["total"] = f"{file.path}: the last row is the total of those above, and was left out"
        rows = {name: column[:-1] for name, column in rows.items()}

    columns.time_unit = time_unit(file.path, rows["time"][:_ROWS_TO_JUDGE], columns, options)
    t_ms, new_participants = to_ms(rows["time"], columns.time_unit), _changes(rows, "participant")
    flags = block_flags(len(t_ms), _changes(rows, "block") + new_participants)
    flags[new_participants] |= NEW_PARTICIPANT
    split_repeated_times(t_ms, flags)
    rate_hz, origin = columns.rate_hz or measured_rate_hz(file.path, t_ms), options.origin or columns.origin
    contents = Contents(file.path, columns.layout.name, t_ms, {}, flags, rate_hz, columns.unit, origin, True)
    eyes = {side or lone_side: _track(rows, side, columns, contents) for side in columns.sides}
    # A report on one eye still has the other's columns.
    contents.eyes = {side: track for side, track in eyes.items() if not np.isnan(track.x).all()} or eyes
    if columns.layout.unit_may_differ and not options.position_unit and is_too_small_for_px(contents):
        contents.unit = None
    message_ms = to_ms(messages["time"].to_numpy(), columns.time_unit)
    contents.messages = list(zip(message_ms.tolist(), messages["message"], strict=True))
    if "held_message" in rows:
        held = rows["held_message"]
        starts = (held.ne_missing(held.shift()) & ~held.is_in(["", "0"])).arg_true()
        contents.messages += zip(t_ms[starts.to_numpy()].tolist(), held.gather(starts), strict=True)
    if "participant" in rows and not new_participants:
        contents.participant = rows["participant"][0]
    _add_geometry(contents, rows, header, columns)
    return contents


def _read_rows(file: TextFile, header: Header, columns: Columns) -> tuple[_Rows, pl.DataFrame]:
    """The samples, and the messages."""
    if sum(any(row[len(header.names) :]) for row in header.rows) > len(header.rows) / 2:
        raise header.too_wide(f"{file.path}, under line {len(header.above)}")
    form = RowFormat(header.separator, columns.numbers, columns.texts, _decimal_comma(file, header, columns))
    numbers = {name: bytearray() for name in form.numbers}  # they grow in place, so nothing is held twice
    wanted = [name for name in form.texts if not name.startswith(("message", "event", "row_kind"))]
    texts, messages = [], []
    for lines in header.body(file.lines(form.is_whole)):
        rows = with_messages(form.parse(lines), columns)
        messages.append(rows.filter(pl.col("time").is_finite(), pl.col("message") != "")["time", "message"])
        rows = drop_damaged(file, rows.filter("is_sample"), form, len(header.names))
        texts.append(rows.select(wanted))
        for name, column in numbers.items():
            column += rows[name].to_numpy().data
    arrays = {name: np.frombuffer(column) for name, column in numbers.items()}
    count = len(arrays["time"])
    file.judge_damage(count, "; --time-column, --x-column and --y-column must be columns of plain numbers")
    if not count:
        raise GazedError(f"{file.path}: holds no samples")
    return arrays | pl.concat(texts).to_dict(), pl.concat(messages)


def _decimal_comma(file: TextFile, header: Header, columns: Columns) -> bool:
    cells = [(name, row[at]) for row in header.rows for name, at in columns.numbers.items() if at < len(row)]
    # Tobii writes whole pixels, and pupils such as 2,989 mm, which look as if they had a thousands mark.
    if {name[-5:] for name, cell in cells if "," in cell} == {"pupil"} and "Tobii" in columns.layout.name:
        return True
    others = [cell for row in header.rows[:50] for cell in row]
    return has_decimal_comma(file.path, [cell for _, cell in cells], others)


def _changes(rows: _Rows, name: str) -> list[int]:
    """The rows in which a column takes a new value. An empty cell carries on the one above."""
    if name not in rows:
        return []
    values = rows[name].replace("", None).forward_fill()
    return (values != values.shift()).arg_true().to_list()


def _one_eye(file: TextFile, rows: _Rows, wanted: str | None, default: str) -> tuple[_Rows, str]:
    """The rows and the side of one eye, where a column says which eye each row is of."""
    sides = rows["eye"].str.extract("(?i)^(l|r|21$|22$)").str.to_lowercase().replace(_EYE_SIDES)
    if len(named := sides.drop_nulls().unique()) < 2:
        return rows, named[0] if len(named) else default
    if wanted in ("L", "R"):
        own = (sides == wanted).arg_true().to_numpy()
        return {name: column[own] for name, column in rows.items()}, wanted
    if (sides != sides.shift()).sum() > len(sides) / 2:
        raise GazedError(
            f"{file.path}: the eyes take turns, but gazed needs one row a sample: give --eyes L or R"
        )
    return rows, default


def _track(rows: _Rows, side: str, columns: Columns, contents: Contents) -> Track:
    if f"{side} pupil" not in rows:
        rows[f"{side} pupil"] = np.full(len(rows["time"]), np.nan)
    mark_lost(track := Track(*(rows[f"{side} {name}"] for name in Track._fields)))
    origin = "centre" if contents.unit in DEG_PER_UNIT else contents.origin or usual_origin(contents.unit)
    track.lose(stand_ins(track, from_corner="cent" not in origin))
    if f"{side} validity" in rows:
        codes = columns.layout.valid_codes.get(side, columns.layout.valid_codes.get("any"))
        track.lose(invalid(rows[f"{side} validity"], codes, track, same_block=contents.flags[1:] == 0))
    return track


def _add_geometry(contents: Contents, rows: _Rows, header: Header, columns: Columns) -> None:
    if {"x_resolution", "y_resolution"} <= rows.keys():
        scales = np.array([rows["x_resolution"], rows["y_resolution"]])
        known = scales[:, (scales > 0).all(axis=0)]
        contents.px_per_deg = tuple(np.median(known, axis=1).tolist()) if known.size else None
        contents.geometry_source = "pixels per degree in the RESOLUTION columns"
    pairs = (pair for row in header.rows[:1] for pair in zip(header.names, row, strict=False) if pair[1])
    facts = "\n".join([*header.above[:-1], *map(" ".join, pairs)])
    matches = filter(None, (re.search(pattern, facts, re.IGNORECASE) for pattern in columns.layout.geometry))
    sizes = {name: float(size) for match in matches for name, size in match.groupdict().items() if int(size)}
    if {"width_px", "height_px"} <= sizes.keys():
        contents.size_px = sizes["width_px"], sizes["height_px"]
        if {"width_mm", "height_mm", "distance_mm"} <= sizes.keys():
            sizes_cm = (sizes[name] / 10 for name in ("width_mm", "height_mm", "distance_mm"))
            contents.screen = Screen.from_size(*contents.size_px, *sizes_cm)
            contents.geometry_source = "the screen in the lines above the header"
