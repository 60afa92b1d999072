"""A recording as a pymovements `Gaze`, for that library's reading measures, BCEA and plots."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from gazed.analysis.grid import merged_eyes, rising_times_ms
from gazed.analysis.messages import dated_messages
from gazed.errors import GazedError, require_extra
from gazed.export.samples import trials_of
from gazed.formats.recording import Recording

if TYPE_CHECKING:
    import pymovements

_THEIR_COLUMNS = ("name", "onset", "offset", "duration", "location")


def to_pymovements(recording: Recording, eye: str | None = None) -> "pymovements.Gaze":
    """Hand a recording to pymovements. `recording.to_pymovements()` is the short way to call this.

    Args:
        recording: What `gazed.read` returned.
        eye: "L" or "R" for that eye's samples. By default two eyes are merged, as they are for the events.

    Returns:
        Samples with `time`, `trial`, `pupil`, `position` in degrees and, if the screen is known, `pixel`. In
        both, y runs down, as pymovements has it. Its events are those of `recording.events()`, with all their
        columns.
    """
    require_extra("pymovements", "pymovements")
    import pymovements

    if eye and eye not in recording.eyes:
        raise GazedError(f"{recording.path} has no eye {eye!r}, only {' and '.join(recording.eyes)}")
    x_deg, y_deg, pupil = (
        np.array([*vars(recording.eyes[eye]).values()], float) if eye else merged_eyes(recording).T
    )
    samples = {"time": rising_times_ms(recording), "trial": trials_of(recording)[1], "pupil": pupil}
    samples |= {"x_deg": x_deg, "y_deg": -y_deg}
    size_px: tuple[int | None, int | None] = None, None
    if screen := recording.screen:
        samples["x_px"], samples["y_px"] = screen.to_px(x_deg, y_deg, np)
        size_px = round(screen.width_px), round(screen.height_px)
    events = pymovements.Events(_events(recording), trial_columns=["trial"])
    events.frame = events.frame.cast({"duration": events.frame.schema["onset"]})  # as in events that it adds
    return pymovements.Gaze(
        pl.DataFrame(samples),
        pymovements.Experiment(*size_px, origin="upper left", sampling_rate=recording.rate_hz),
        events,
        messages=pl.DataFrame(
            dated_messages(recording), {"time": pl.Float64, "content": pl.String}, orient="row"
        ),
        trial_columns=["trial"],
        position_columns=["x_deg", "y_deg"],
        pixel_columns=["x_px", "y_px"] if screen else None,
    )


def _events(recording: Recording) -> pl.DataFrame:
    events = recording.events()
    named = {"fixation": events.fixations, "saccade": events.saccades, "blink": events.blinks}
    tables = [
        table.rename(
            {column: f"var_{column}" for column in _THEIR_COLUMNS if column in table.columns}
        ).with_columns(
            name=pl.lit(name),
            onset="start_ms",
            # pymovements ends an event at its last sample.
            offset=pl.max_horizontal("start_ms", pl.col("end_ms") - 1000 / recording.rate_hz),
            duration="duration_ms",
        )
        for name, table in named.items()
    ]
    if recording.screen:
        tables[0] = tables[0].with_columns(location=pl.concat_list("x_px", "y_px"))
    return pl.concat(tables, how="diagonal_relaxed").drop("start_ms", "end_ms", "duration_ms").sort("onset")
