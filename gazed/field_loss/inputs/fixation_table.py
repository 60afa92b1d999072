"""Trials from a table with one row for each fixation."""

import numpy as np
import polars as pl

from gazed.analysis.events import Columns
from gazed.errors import GazedError
from gazed.field_loss.inputs.labels import conditions_in
from gazed.field_loss.trials import Integers, TrialFeatures
from gazed.formats.tables.sheet import Sheet

# Those of the saccade or blink describe the one that led to the fixation.
MEASURES = (
    "duration_ms",
    "x_deg",
    "y_deg",
    "pupil",
    "saccade_ms",
    "start_x_deg",
    "start_y_deg",
    "end_x_deg",
    "end_y_deg",
    "amplitude_deg",
    "peak_speed_deg_s",
    "blink_ms",
)
COLUMNS = ("participant", "scotoma_deg", "condition", "trial", "fixation", *MEASURES)
_SUMMARY_ROWS = ("total", "grand total", "sum", "mean", "average")
_LONGEST_FIXATION_MS = 600_000
_LEAST_TYPICAL_FIXATION_MS = 10
_LARGEST_TYPICAL_DEG = 90


def table_trials(sheet: Sheet, need_labels: bool) -> list[TrialFeatures]:
    """The trials of a table, in the order of their first rows.

    Args:
        sheet: The table.
        need_labels: Whether it must give each trial's condition.
    """
    sheet.require("participant", "trial", "duration_ms")
    if sheet.columns.keys() & {"x_deg", "y_deg"} or "amplitude_deg" not in sheet.columns:
        sheet.require("x_deg", "y_deg")
    measures = sheet.numbers(["fixation", *MEASURES])
    order = measures.pop("fixation", None)
    _check_units(sheet, measures)

    keys = pl.DataFrame(
        [
            sheet.texts("participant"),
            pl.Series("condition", conditions_in(sheet, need_labels)),
            sheet.texts("trial"),
        ]
    )
    trials = []
    for *key, rows in keys.with_row_index().group_by(keys.columns, maintain_order=True).all().iter_rows():
        if key[0].lower() in _SUMMARY_ROWS:
            raise GazedError(
                f"{sheet.where(rows[0])}: {key[0]!r} is a summary and no participant: delete the row"
            )
        paths = [np.array(rows)] if order is None else _consecutive(sheet, np.array(rows), order)
        scanpaths = [{name: values[path] for name, values in measures.items()} for path in paths]
        trials.append(TrialFeatures.of_fixations(key[0], key[1], key[2], scanpaths))
    return trials


def _consecutive(sheet: Sheet, rows: Integers, order: np.ndarray) -> list[Integers]:
    """The rows in order, split wherever a fixation was left out: no saccade joins those around it."""
    rows = rows[np.argsort(order[rows], kind="stable")]
    if np.isnan(order[rows[-1]]):
        raise GazedError(f"{sheet.where(rows[-1])}: fixation is empty")
    steps = np.diff(order[rows])
    if not steps.all():
        row = rows[1:][steps == 0][0]
        raise GazedError(
            f"{sheet.where(row)}: this trial already has a fixation {order[row]:g}; "
            "each trial of a participant and condition needs a name of its own"
        )
    return np.split(rows, np.flatnonzero(steps > 1) + 1)


def _check_units(sheet: Sheet, measures: Columns) -> None:
    duration_ms = measures["duration_ms"]
    if (wrong := ~((duration_ms > 0) & (duration_ms <= _LONGEST_FIXATION_MS))).any():
        row = int(wrong.argmax())
        raise GazedError(
            f"{sheet.where(row)}: duration_ms is {sheet.columns['duration_ms'][row]!r}, "
            f"and must be above 0 and at most {_LONGEST_FIXATION_MS}"
        )
    if np.median(duration_ms) < _LEAST_TYPICAL_FIXATION_MS:
        raise GazedError(
            f"{sheet.path}: duration_ms is typically {np.median(duration_ms):g}: is it in seconds?"
        )
    for name in ("x_deg", "y_deg"):
        if name in measures and np.isnan(measures[name]).all():
            raise GazedError(f"{sheet.path}: the column {name} is empty")
        if name in measures and np.mean(np.abs(measures[name]) > _LARGEST_TYPICAL_DEG) > 0.5:
            raise GazedError(
                f"{sheet.path}: {name} is mostly beyond {_LARGEST_TYPICAL_DEG}: is it in pixels?"
            )
