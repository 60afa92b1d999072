"""A table of samples, from its header to its contents."""

import re
from functools import partial

import numpy as np
import polars as pl

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions, TimeUnit
from gazed.formats.reading.contents import (
    Contents,
    Track,
    block_flags,
    mark_lost,
    measured_rate_hz,
    split_repeated_times,
)
from gazed.formats.reading.sense import LARGEST_DEG, POSSIBLE_RATES_HZ
from gazed.formats.reading.units import DEG_PER_UNIT, usual_origin
from gazed.formats.recording import Floats
from gazed.formats.tables.columns import FIXATIONS_ADVICE, Columns, count_known
from gazed.formats.tables.header import Header, find_header
from gazed.formats.tables.lost import invalid, stand_ins
from gazed.formats.text.cells import has_decimal_comma
from gazed.formats.text.file import TextFile
from gazed.formats.text.rows import RowFormat, drop_damaged
from gazed.geometry import Screen
from gazed.samples import NEW_PARTICIPANT

MS_PER_UNIT: dict[TimeUnit, float] = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
_TRACKER_RATES_HZ = (20, 2500)  # the units are 1000 times apart, so at most one gives such a rate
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


def read_samples(
    file: TextFile, header: Header, columns: Columns, options: ReadOptions, rate_hz: float | None = None
) -> Contents:
    """Read the rows under a header.

    Args:
        file: The table.
        header: Its first lines.
        columns: Which column is which. Its `time_unit` is set, if that was still open.
        options: What the user said of it.
        rate_hz: The sampling rate, if a sidecar states it.
    """
    rows, messages = _read_rows(file, header, columns)
    named = rows["eye"].unique() if "eye" in rows.columns and columns.sides == [""] else []
    sides = {name: _EYE_SIDES.get(name) or _EYE_SIDES.get(name[:1].lower()) for name in named}
    if {"L", "R"} <= {*sides.values()} and options.eyes in ("L", "R"):
        rows = rows.filter(pl.col("eye").is_in([name for name in sides if sides[name] == options.eyes]))
    elif {"L", "R"} <= {*sides.values()} and (rows["eye"] != rows["eye"].shift()).sum() > len(rows) / 2:
        raise GazedError(
            f"{file.path}: the eyes take turns, and gazed needs one row a sample: give --eyes L or R"
        )
    if len(rows) > 10 and np.isclose(rows["time"][-1], rows["time"][:-1].sum()):
        file.warnings["total"] = f"{file.path}: the last row is the total of those above, and was left out"
        rows = rows[:-1]

    t_ms = rows["time"].to_numpy(writable=True)
    columns.time_unit = _time_unit(file, t_ms, header, columns, options, rate_hz)
    t_ms = to_ms(t_ms, columns.time_unit)
    new_participants = _changes(rows, "participant")
    flags = block_flags(len(t_ms), _changes(rows, "block") + new_participants)
    flags[new_participants] |= NEW_PARTICIPANT
    split_repeated_times(t_ms, flags)
    contents = Contents(
        file.path,
        columns.layout.name,
        t_ms,
        {},
        flags,
        rate_hz or measured_rate_hz(file.path, t_ms),
        columns.unit,
    )
    contents.origin, contents.unit_is_open = options.origin or columns.origin, True
    lone_side = "R" if options.eyes == "R" or {*sides.values()} - {None} == {"R"} else "L"
    eyes = {side or lone_side: _track(rows, side, columns, contents) for side in columns.sides}
    # A report on one eye still has the other's columns.
    contents.eyes = {side: track for side, track in eyes.items() if not np.isnan(track.x).all()} or eyes
    if columns.layout.unit_may_differ and contents.unit == "px" and not options.position_unit:
        largest = np.fmax.reduce(np.abs([np.fmax.reduce(np.abs(track[:2]), None) for track in eyes.values()]))
        contents.unit = None if largest < LARGEST_DEG else "px"
    times = to_ms(messages["time"].to_numpy(), columns.time_unit)
    contents.messages = list(zip(times.tolist(), messages["message"], strict=True))
    if "participant" in rows.columns and not new_participants:
        contents.participant = rows["participant"][0]
    _add_geometry(contents, rows, header, columns)
    return contents


def to_ms(times: Floats, unit: TimeUnit) -> Floats:
    """Times in milliseconds, rounded so that 1.001 s is exactly 1001 ms.

    Args:
        times: As a file has them.
        unit: Their unit.
    """
    return times if unit == "ms" else np.round(times * MS_PER_UNIT[unit], 6)


def _read_rows(file: TextFile, header: Header, columns: Columns) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The samples, and the messages."""
    if sum(any(row[len(header.names) :]) for row in header.rows) > len(header.rows) / 2:
        raise header.too_wide(f"{file.path}, under line {len(header.above)}")
    cells = [row[place] for row in header.rows for place in columns.numbers.values() if place < len(row)]
    others = [cell for row in header.rows[:50] for cell in row]
    form = RowFormat(
        header.separator, columns.numbers, columns.texts, has_decimal_comma(file.path, cells, others)
    )
    wanted = [name for name in form.numbers | form.texts if not name.startswith(("message", "row_kind"))]
    samples, messages = [], []
    for lines in header.body(file.lines(form.is_whole)):
        rows, is_event = _tell_events_apart(form.parse(lines), columns)
        messages.append(rows.filter(pl.col("time").is_finite(), pl.col("message") != "")["time", "message"])
        samples.append(drop_damaged(file, rows.filter(~is_event), form, len(header.names))[wanted])
    count = sum(map(len, samples))
    file.judge_damage(count, "; --time-column, --x-column and --y-column must be columns of plain numbers")
    if not count:
        raise GazedError(f"{file.path}: holds no samples")
    return pl.concat(samples), pl.concat(messages)


def _tell_events_apart(rows: pl.DataFrame, columns: Columns) -> tuple[pl.DataFrame, pl.Series]:
    """The rows with their `message`, and which of them are no samples."""
    layout, time, message = columns.layout, pl.col("time"), pl.col("message")
    parts = [pl.col(name) for name in columns.texts if name.startswith("message")]
    if layout.message_after:
        parts = [pl.col("text").str.extract(layout.message_after + r"(.*?)[\s,;]*$").fill_null("")]
    text = (
        pl.concat_str(parts, separator="  ").str.replace_all(" {2,}", " ").str.strip_chars()
        if parts[1:]
        else None
    )
    rows = rows.with_columns(message=parts[0] if len(parts) == 1 else pl.lit("") if text is None else text)
    if layout.message_is_held:
        is_new = (message != "0") & message.ne_missing(message.shift())
        rows = rows.with_columns(message=pl.when(is_new).then(message).otherwise(pl.lit("")))

    no_gaze = pl.all_horizontal(pl.col(f"{side} x").fill_null(np.nan).is_nan() for side in columns.sides)
    validities = [pl.col(name) == "" for name in columns.texts if name.endswith("validity")]
    if "row_kind" in columns.texts:
        kind = pl.col("row_kind").str.to_lowercase().str.replace_all(" ", "", literal=True)
        is_event = (kind != layout.sample_kind) & (no_gaze | (kind == "msg"))
    elif validities and layout.valid_codes:
        is_event = no_gaze & pl.all_horizontal(validities)
    elif parts:
        # A message may also stand in a sample of a lost eye. That one has its own place in the rhythm.
        step = time.diff().filter(time.diff() > 0).median()
        before, after = ((gap / step).fill_null(np.inf) for gap in (time.diff(), -time.diff(-1)))
        in_rhythm = (before + after > 1.5) & (before.is_between(0.6, 1.5) | after.is_between(0.6, 1.5))
        is_event = no_gaze & (message != "") & ~in_rhythm
    else:
        return rows, pl.zeros(len(rows), pl.Boolean, eager=True)
    return rows, rows.select(is_event & time.is_finite().fill_null(False)).to_series()


def _changes(rows: pl.DataFrame, name: str) -> list[int]:
    """The rows in which a column takes a new value. An empty cell carries on the one above."""
    if name not in rows.columns:
        return []
    runs = rows[name].rle().struct.unnest().with_columns(start=pl.col("len").cum_sum() - pl.col("len"))
    runs = runs.filter(pl.col("value") != "")
    return runs.filter(pl.col("value") != pl.col("value").shift())["start"].to_list()


def _track(rows: pl.DataFrame, side: str, columns: Columns, contents: Contents) -> Track:
    absent = pl.repeat(np.nan, len(rows), eager=True)
    track = Track(
        *(rows.get_column(f"{side} {name}", default=absent).to_numpy(writable=True) for name in Track._fields)
    )
    mark_lost(track)
    from_corner = (
        "cent" not in (contents.origin or usual_origin(contents.unit)) and contents.unit not in DEG_PER_UNIT
    )
    track.lose(stand_ins(track, from_corner))
    if f"{side} validity" in rows.columns:
        codes = columns.layout.valid_codes
        track.lose(
            invalid(
                rows[f"{side} validity"], codes.get(side, codes.get("any")), track, contents.flags[1:] == 0
            )
        )
    return track


def _time_unit(
    file: TextFile,
    times: Floats,
    header: Header,
    columns: Columns,
    options: ReadOptions,
    rate_hz: float | None,
) -> TimeUnit:
    stated = columns.time_unit
    if stated and ((rate_hz and len(times) == 1) or options.as_is):
        return stated
    rate_if_ms = measured_rate_hz(file.path, times[:100_000])
    rates_hz = {unit: rate_if_ms / ms for unit, ms in MS_PER_UNIT.items()}
    low_hz, high_hz = (rate_hz / 3, rate_hz * 3) if rate_hz else _TRACKER_RATES_HZ
    fitting = next((unit for unit in MS_PER_UNIT if low_hz <= rates_hz[unit] <= high_hz), None)
    if columns.names_events:  # fixations are few a second, and differ in length
        short, long = np.quantile(np.diff(times[:100_000]), [0.25, 0.75])
        if (
            rates_hz[stated or fitting or "ms"] < low_hz
            or not fitting
            or (fitting == "us" and long > 1.2 * short)
        ):
            raise GazedError(f"{file.path}: {FIXATIONS_ADVICE}")
    possible = stated and POSSIBLE_RATES_HZ[0] <= rates_hz[stated] <= POSSIBLE_RATES_HZ[1]
    if stated and (stated == fitting or (possible and (options.time_unit or not rate_hz))):
        return stated
    if fitting and not stated:
        return fitting
    meaning = (
        f"in {stated} would mean {rates_hz[stated]:g} Hz" if stated else "is no tracker's rate in any unit"
    )
    fitting = fitting or next(
        (unit for unit, rate in rates_hz.items() if POSSIBLE_RATES_HZ[0] <= rate <= POSSIBLE_RATES_HZ[1]),
        None,
    )
    advice = f"for {rates_hz[fitting]:g} Hz, give --time-unit {fitting}; otherwise " if fitting else ""
    raise GazedError(
        f"{file.path}: column {header.names[columns.numbers['time']]!r} steps by {1000 / rate_if_ms:g}, "
        f"which {meaning}: {advice}choose the samples' clock with --time-column"
    )


def _add_geometry(contents: Contents, rows: pl.DataFrame, header: Header, columns: Columns) -> None:
    if {"x_resolution", "y_resolution"} <= {*rows.columns}:
        known = rows["x_resolution", "y_resolution"].fill_nan(None).filter(pl.all_horizontal(pl.all() > 0))
        contents.px_per_deg = known.median().row(0) if len(known) else None
        contents.geometry_source = "pixels per degree in the RESOLUTION columns"
    first_row = (" ".join(pair) for pair in zip(header.names, header.rows[0], strict=False) if pair[1])
    facts = "\n".join([*header.above[:-1], *first_row])
    matches = filter(None, (re.search(pattern, facts, re.IGNORECASE) for pattern in columns.layout.geometry))
    sizes = {
        name: float(value) for match in matches for name, value in match.groupdict().items() if int(value)
    }
    if {"width_px", "height_px"} <= sizes.keys():
        contents.size_px = sizes["width_px"], sizes["height_px"]
        if {"width_mm", "height_mm", "distance_mm"} <= sizes.keys():
            sizes_cm = (sizes[name] / 10 for name in ("width_mm", "height_mm", "distance_mm"))
            contents.screen = Screen.from_size(*contents.size_px, *sizes_cm)
            contents.geometry_source = "the screen in the lines above the header"
