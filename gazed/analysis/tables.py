"""A recording's fixations, saccades, blinks and trials as tables, ready for statistics."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl

from gazed.analysis.areas import InterestArea, area_at, read_areas
from gazed.analysis.corpus import participant_of
from gazed.analysis.display_changes import ChangeCounts, DisplayChange, find_changes
from gazed.analysis.grid import Indices, span_means
from gazed.analysis.loss import Loss
from gazed.analysis.messages import dated_gaps
from gazed.analysis.script_pixels import NUMBER, ScriptPixels
from gazed.analysis.targets import target_px
from gazed.analysis.timeline import Timeline
from gazed.analysis.trials import trials_in
from gazed.formats.recording import Floats, Recording, warn
from gazed.geometry import Scanout

_COUNT, _NUMBER, _TEXT = pl.Int64, pl.Float64, pl.String
_CHANGE_COUNTS = {
    field.name: _NUMBER if field.name.endswith(("_ms", "_share")) else _COUNT
    for field in fields(ChangeCounts)
}


@dataclass(frozen=True)
class Events:
    """What happened in a recording, as Polars tables.

    Every table begins with `participant`, `trial` and `trial_label`, and ends with a column of text for
    each `!V TRIAL_VAR`. Times are the tracker's, and what is unknown is null.

    Attributes:
        fixations: Each with its mean position, its interest area, and the target's position.
        saccades: Each with its two ends, their interest areas, its amplitude and its peak speed.
        blinks: Each loss of gaze, with the movement of the lid around it.
        trials: Each with its counts of events, its lost share, and its late changes and hooks.
        areas: Each interest area of each trial, whether or not it was fixated.
        changes: Each display change, timed from the start of the fixation.
    """

    fixations: pl.DataFrame
    saccades: pl.DataFrame
    blinks: pl.DataFrame
    trials: pl.DataFrame
    areas: pl.DataFrame
    changes: pl.DataFrame


def find_events(
    recording: Recording, display_lag_ms: float | None = None, refresh_hz: float | None = None
) -> Events:
    """Detect a recording's events, and place each in its trial and interest area.

    `recording.events()` is the short way to call this.

    Args:
        recording: What `gazed.read` returned.
        display_lag_ms: From a flip to light at mid-height, for timing the display changes of a file that
            does not say. The default is what `refresh_hz` implies, or else no lag.
        refresh_hz: The display's refresh rate, likewise. With it, changes are timed by the row at gaze.
    """
    return Tabulator(
        recording, Timeline(recording), display_of(recording, display_lag_ms, refresh_hz)
    ).events()


def display_of(recording: Recording, lag_ms: float | None, refresh_hz: float | None) -> Scanout | float:
    """How a recording's display lit its rows; or only its lag in milliseconds, if its rate is unknown.

    Args:
        recording: A session's own lag comes first.
        lag_ms: From a flip to light at mid-height, if the user knows it.
        refresh_hz: The refresh rate, if the user knows it.
    """
    lag_ms = lag_ms if recording.display_lag_ms is None else recording.display_lag_ms
    return Scanout.at_rate(refresh_hz, lag_ms) if refresh_hz else lag_ms or 0.0


def csv_text(table: pl.DataFrame) -> str:
    """A table as CSV for spreadsheets and statistics programs.

    Args:
        table: Text in it that a spreadsheet would run as a formula gets a leading apostrophe.
    """

    def defused(text: pl.Expr) -> pl.Expr:
        runs_as_formula = text.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~text.str.contains(f"^{NUMBER}$")
        return pl.when(runs_as_formula).then("'" + text).otherwise(text)

    names = pl.DataFrame({"name": table.columns}).select(defused(pl.col("name"))).to_series()
    table = table.select(
        (defused(pl.nth(i)) if kind == _TEXT else pl.nth(i).round(4) if kind.is_float() else pl.nth(i)).alias(
            name
        )
        for i, (name, kind) in enumerate(zip(names, table.dtypes, strict=True))
    )
    # Excel takes a file for UTF-8 only with the byte-order mark, which other readers may trip over.
    text = table.write_csv(float_scientific=False)
    return text if text.isascii() else "\ufeff" + text


class Tabulator:
    """Works out the tables of `Events`, and keeps what the report needs beside them.

    Args:
        recording: The samples and messages.
        timeline: The same recording on the grid.
        display: How the display lights its rows, or its lag in milliseconds.

    Attributes:
        participant: From the trial variable of that name, else a session's header, else the file's name.
        trials: In order.
        areas: The interest areas of each trial.
        changes: The display changes, in order.
        loss: What gaze is missing.
    """

    def __init__(self, recording: Recording, timeline: Timeline, display: Scanout | float) -> None:
        if timeline.messages is None:
            warn(
                f"{recording.path}: the tracker's clock went back, and the messages cannot be placed on "
                "either side of that: trials and display changes are left out"
            )
        messages = timeline.messages or []
        self.timeline, self._screen = timeline, recording.screen
        self._pixels = ScriptPixels(messages, recording.screen)
        self._logs_targets = any("TARGET_POS" in text for _, text in messages)
        self.trials = trials_in(recording, messages)
        logged = {trial.variables.get("participant", "") for trial in self.trials} - {""}
        named = logged.pop() if len(logged) == 1 else recording.participant
        self.participant = named or participant_of(recording.path)
        self._trial_spans_ms = np.array([(trial.start_ms, trial.end_ms) for trial in self.trials])
        self.areas = read_areas(recording.path, self.trials, messages, self._pixels)
        self.changes = find_changes(timeline, recording.screen, display)
        self.loss = Loss(timeline, self.trials, dated_gaps(recording))
        if any(self.areas) and not recording.screen:
            warn(f"{recording.path}: interest areas need the screen's pixels: give --config with a [screen]")

    def target_deg(self, index: int, t_ms: Floats) -> Floats:
        """A row of x and y for each time, NaN where no target was shown or the screen is unknown.

        Args:
            index: The trial's place in `trials`.
            t_ms: Times in that trial.
        """
        # Where a script logs targets, a trial without one is a search in which the target was never found.
        areas = [] if self._logs_targets else self.areas[index]
        x_px, y_px = target_px(self.trials[index], areas, self._pixels, t_ms).T
        return np.column_stack(self._screen.to_deg(x_px, y_px, np) if self._screen else [x_px * np.nan] * 2)

    def events(self, reserved: Iterable[str] = ()) -> Events:
        """All the tables.

        Args:
            reserved: More names that a trial variable's column must not take.
        """
        fixations, saccades, blinks = self._fixations(), self._saccades(), self._blinks()
        # A blink has no position of its own, so it takes the area of the fixation that it ended.
        ended = fixations.select("trial", "area_id", "area", start_ms="end_ms")
        blinks = blinks.join(ended, on=["trial", "start_ms"], how="left", maintain_order="left")
        counted = {"fixations": fixations, "saccades": saccades, "blinks": blinks}
        tables = [
            fixations,
            saccades,
            blinks,
            self._trial_table(counted),
            self._area_table(),
            self._changes(),
        ]
        labels = self._labels({name for table in tables for name in table.columns} | set(reserved))
        labelled = []
        for table in tables:
            own = labels[table["trial"].fill_null(0)].get_columns()
            labelled.append(pl.DataFrame(own[:3] + table.drop("trial").get_columns() + own[3:]))
        return Events(*labelled)

    def _labels(self, taken: set[str]) -> pl.DataFrame:
        """What every table says of a trial. Row 0 is for what lies outside trials."""
        variables = [{}, *(trial.variables for trial in self.trials)]
        names = dict.fromkeys(name for own in variables for name in own)
        columns = {
            "participant": pl.Series(
                [own.get("participant") or self.participant for own in variables], dtype=_TEXT
            ),
            "trial": pl.Series([None, *(trial.number for trial in self.trials)], dtype=_COUNT),
            "trial_label": pl.Series([None, *(trial.label for trial in self.trials)], dtype=_TEXT),
        }
        for name in names:
            column = name
            while column in taken or column in columns:
                column = f"var_{column}"
            if name != "participant":
                columns[column] = pl.Series([own.get(name) for own in variables], dtype=_TEXT)
        return pl.DataFrame(columns)

    def _fixations(self) -> pl.DataFrame:
        timeline, rows = self.timeline, self.timeline.events.fixations
        spans_ms = timeline.spans_ms(rows)
        trial, t_ms = self._place(spans_ms)
        x_deg, y_deg, pupil = (
            span_means(values, rows) for values in (*timeline.grid_deg.T, timeline.grid_pupil)
        )
        x_px, y_px = self._px(x_deg, y_deg)
        target_deg = np.full((len(rows), 2), np.nan)
        for index, own in _grouped(trial):
            target_deg[own] = self.target_deg(index, t_ms[own])
        return _table(
            trial,
            spans_ms,
            {"x_deg": x_deg, "y_deg": y_deg, "x_px": x_px, "y_px": y_px, "pupil": pupil}
            | {"complete": ~np.isin(rows, timeline.grid_blocks).any(axis=1)}
            | self._area_columns("", trial, x_px, y_px, t_ms)
            | {"target_x_deg": target_deg[:, 0], "target_y_deg": target_deg[:, 1]},
        )

    def _saccades(self) -> pl.DataFrame:
        timeline, events = self.timeline, self.timeline.events
        spans_ms = timeline.spans_ms(events.saccades)
        trial, t_ms = self._place(spans_ms)
        start_deg, end_deg = (timeline.grid_deg[rows].T for rows in events.saccades.T)
        start_px, end_px = self._px(*start_deg), self._px(*end_deg)
        ends = {
            f"{end}_{axis}_{unit}": values
            for unit, both in (("deg", (start_deg, end_deg)), ("px", (start_px, end_px)))
            for end, point in zip(("start", "end"), both, strict=True)
            for axis, values in zip("xy", point, strict=True)
        }
        return _table(
            trial,
            spans_ms,
            {"landing_ms": timeline.grid_ms[events.landings]}
            | ends
            | {
                "amplitude_deg": np.hypot(*(end_deg - start_deg)),
                "peak_speed_deg_s": events.peak_speeds_deg_s,
            }
            | self._area_columns("start_", trial, *start_px, t_ms)
            | self._area_columns("", trial, *end_px, t_ms),
        )

    def _blinks(self) -> pl.DataFrame:
        timeline = self.timeline
        spans_ms = timeline.spans_ms(timeline.events.blinks)
        start_ms, end_ms = timeline.spans_ms(timeline.events.losses).T
        return _table(self._place(spans_ms)[0], spans_ms, {"lost_start_ms": start_ms, "lost_end_ms": end_ms})

    def _changes(self) -> pl.DataFrame:
        schema = {
            "start_ms": _NUMBER,
            "end_ms": _NUMBER,
            "verdict": _TEXT,
            "after_fixation_start_ms": _NUMBER,
        }
        table = pl.DataFrame([vars(change) for change in self.changes], {**schema, "hook": pl.Boolean})
        return table.with_columns(_numbers(self._trial_at(table["start_ms"].to_numpy())))

    def _trial_table(self, counted: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
        trials = self.trials
        changes: list[list[DisplayChange]] = [[] for _ in trials]
        for index, own in _grouped(self._trial_at(np.array([change.start_ms for change in self.changes]))):
            changes[index] = [self.changes[place] for place in own]
        columns = {
            "result": pl.Series([trial.result for trial in trials], dtype=_TEXT),
            "samples": [trial.rows.stop - trial.rows.start for trial in trials],
            **{
                name: np.bincount(table["trial"].fill_null(0), minlength=len(trials) + 1)[1:]
                for name, table in counted.items()
            },
            "lost_share": pl.Series([self.loss.share_of(trial) for trial in trials], dtype=_NUMBER),
        }
        counts = pl.DataFrame([vars(ChangeCounts.of(own)) for own in changes], _CHANGE_COUNTS)
        return _table(np.arange(len(trials)), self._trial_spans_ms, columns).hstack(counts)

    def _area_table(self) -> pl.DataFrame:
        rows = [
            (
                trial.number,
                area.id,
                area.label,
                area.shape,
                *area.box_px,
                max(area.start_ms, trial.start_ms),
                min(area.end_ms, trial.end_ms),
            )
            for trial, areas in zip(self.trials, self.areas, strict=True)
            for area in areas
        ]
        numbers = dict.fromkeys(("left_px", "top_px", "right_px", "bottom_px", "start_ms", "end_ms"), _NUMBER)
        schema = {"trial": _COUNT, "area_id": _COUNT, "area": _TEXT, "shape": _TEXT, **numbers}
        return pl.DataFrame(rows, schema, orient="row")

    def _area_columns(
        self, prefix: str, trial: Indices, x_px: Floats, y_px: Floats, t_ms: Floats
    ) -> dict[str, Any]:
        found: list[InterestArea | None] = [None] * len(trial)
        for index, own in _grouped(trial):
            if areas := self.areas[index]:
                for row, place in zip(own, area_at(areas, x_px[own], y_px[own], t_ms[own]), strict=True):
                    found[row] = areas[place] if place >= 0 else None
        return {
            f"{prefix}area_id": pl.Series([area and area.id for area in found], dtype=_COUNT),
            f"{prefix}area": pl.Series([area and area.label for area in found], dtype=_TEXT),
        }

    def _px(self, x_deg: Floats, y_deg: Floats) -> tuple[Floats, Floats]:
        return self._screen.to_px(x_deg, y_deg, np) if self._screen else (x_deg * np.nan, y_deg * np.nan)

    def _trial_at(self, t_ms: Floats) -> Indices:
        """The index of the trial at each time, or -1."""
        starts_ms, ends_ms = self._trial_spans_ms.T
        index = starts_ms.searchsorted(t_ms, "right") - 1
        return np.where(t_ms < ends_ms[index], index, -1)

    def _place(self, spans_ms: Floats) -> tuple[Indices, Floats]:
        """Each event's trial, which holds its middle or else one of its ends, and its middle within that."""
        trial = self._trial_at(spans_ms.mean(axis=1))
        for t_ms in (spans_ms[:, 0], spans_ms[:, 1] - 1):
            trial = np.where(trial < 0, self._trial_at(t_ms), trial)
        limits_ms = self._trial_spans_ms[trial]
        return trial, np.clip(spans_ms, limits_ms[:, :1], limits_ms[:, 1:]).mean(axis=1)


def _grouped(trial: Indices) -> list[tuple[int, Indices]]:
    """Each trial's index, with the places at which it stands in `trial`."""
    order = np.argsort(trial, kind="stable")
    indices, firsts = np.unique(trial[order], return_index=True)
    return [
        (int(index), own)
        for index, own in zip(indices, np.split(order, firsts[1:]), strict=False)
        if index >= 0
    ]


def _numbers(trial: Indices) -> pl.Series:
    return pl.Series("trial", trial + 1, _COUNT).replace(0, None)


def _table(trial: Indices, spans_ms: Floats, columns: Mapping[str, Any]) -> pl.DataFrame:
    start_ms, end_ms = spans_ms.T
    times = {"start_ms": start_ms, "end_ms": end_ms, "duration_ms": end_ms - start_ms}
    return pl.DataFrame({"trial": _numbers(trial), **times, **columns}, nan_to_null=True)
