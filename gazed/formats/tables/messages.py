"""A table's messages, and the rows that are no samples."""

import re

import numpy as np
import polars as pl

from gazed.formats.tables.columns import Columns


def with_messages(rows: pl.DataFrame, columns: Columns) -> pl.DataFrame:
    """The rows with two more columns: `message`, which may be empty, and `is_sample`.

    Args:
        rows: A piece of the table, parsed.
        columns: Which column is which.
    """
    layout, time, message = columns.layout, pl.col("time"), pl.col("message")
    parts = [pl.col(name).replace("", None) for name in columns.texts if name.startswith("message")]
    if layout.message_after:
        parts = [pl.col("text").str.extract(layout.message_after + r"(.*?)[\s,;]*$")]
    rows = rows.with_columns(
        message=pl.concat_str(parts, separator=" ", ignore_nulls=True) if parts else pl.lit("")
    )
    no_gaze = pl.all_horizontal(pl.col(f"{side} x").fill_null(np.nan).is_nan() for side in columns.sides)
    note = pl.when(message != "").then(message).otherwise("event") if "event" in columns.texts else message
    if "row_kind" in columns.texts:
        kinds = [kind for kind in rows["row_kind"].unique() if re.fullmatch(layout.sample_kind, kind, re.I)]
        is_event = ~pl.col("row_kind").is_in(kinds) & (no_gaze | (message != ""))
    elif (parts or "event" in columns.texts) and not layout.has_only_samples:
        # A text may also stand in a sample of a lost eye. That one has its own place in the rhythm.
        step = time.diff().filter(time.diff() > 0).median()
        before, after = ((gap / step).fill_null(np.inf) for gap in (time.diff(), -time.diff(-1)))
        in_rhythm = (before + after > 1.5) & (before.is_between(0.6, 1.5) | after.is_between(0.6, 1.5))
        is_event = no_gaze & (note != "") & ~in_rhythm
    else:
        return rows.with_columns(is_sample=True)
    rows = rows.with_columns(is_sample=~(is_event & time.is_finite().fill_null(False)))
    return rows.with_columns(message=pl.when("is_sample").then(message).otherwise(note))
