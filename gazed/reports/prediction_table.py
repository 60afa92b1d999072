"""The CSV of `gazed predict`: what a subscriber would have known after each sample."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from gazed.analysis.hint_table import hints_by_row
from gazed.errors import GazedError
from gazed.formats.outputs import whole_file
from gazed.formats.recording import Recording, warn
from gazed.formats.session.reader import model_mismatch, pipeline_settings_for, stored_hints
from gazed.messages import Hint
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings

COLUMNS = (
    *("t_ms", "in_saccade", "landing_x_deg", "landing_y_deg", "display_x_deg", "display_y_deg"),
    *("radius_deg", "time_to_landing_ms", "valid", "x_deg", "y_deg"),
)
_HINT_COLUMNS = ("candidate", "candidate_probability")
_DECIMAL = pl.Decimal(38, 5)
_ROWS_AT_ONCE = 500_000


class Job(NamedTuple):
    """One file's work."""

    recording: Path
    out: Path
    hints: list[Hint] | None  # None for those that a session file holds


def write_predictions(
    read: Callable[[Path], Recording], settings: PipelineSettings | None, latency_ms: float, job: Job
) -> str | None:
    """Write one recording's CSV, whole or not at all.

    Args:
        read: Reads a recording.
        settings: The pipeline's; without them, a session file runs with its own.
        latency_ms: From a sample to its frame being seen.
        job: What to read and write.

    Returns:
        Why the recording could not be read, if so. One bad file does not stop the others.
    """
    path = job.recording
    try:
        recording = read(path)
    except GazedError as error:
        return str(error)
    pipeline = Pipeline(pipeline_settings_for(path, settings))
    if mismatch := model_mismatch(path, pipeline.model_sha256):
        warn(mismatch)
    hints = stored_hints(path) if job.hints is None else hints_by_row(job.hints, recording)
    traced = trace(recording.samples(), pipeline, latency_ms, hints)

    columns = {name: getattr(traced, name) for name in COLUMNS}
    if hints:
        columns |= {name: traced.of_predictions(name) for name in _HINT_COLUMNS}
    # Times keep every digit, so that rows can be matched with the input's. Decimals print faster than floats.
    types = {"t_ms": pl.String, "in_saccade": pl.UInt8, "valid": pl.UInt8, "candidate": pl.UInt16}
    table = pl.DataFrame(columns, nan_to_null=True)
    with whole_file(job.out) as file:
        for start in range(0, len(table), _ROWS_AT_ONCE):
            rows = table.slice(start, _ROWS_AT_ONCE).cast(
                {name: types.get(name, _DECIMAL) for name in columns}
            )
            rows.write_csv(text := io.BytesIO(), include_header=not start)
            file.write(text.getbuffer())
    return None
