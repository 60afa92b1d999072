"""The CSV of `gazed predict`: what a subscriber would have known after each sample."""

import warnings
from collections.abc import Callable
from pathlib import Path

import polars as pl

from gazed.errors import GazedError
from gazed.formats.recording import Recording
from gazed.formats.session.reader import model_mismatch, pipeline_settings_for
from gazed.pipeline.offline import trace
from gazed.pipeline.pipeline import Pipeline
from gazed.settings import PipelineSettings

_FLAGS = ("in_saccade", "valid")
COLUMNS = (
    *("t_ms", "in_saccade", "landing_x_deg", "landing_y_deg", "display_x_deg", "display_y_deg"),
    *("radius_deg", "time_to_landing_ms", "valid", "x_deg", "y_deg"),
)


def write_predictions(
    read: Callable[[Path], Recording],
    settings: PipelineSettings | None,
    latency_ms: float,
    job: tuple[Path, Path],
) -> str | None:
    """Returns why the recording could not be read, so that one bad file does not stop the others.

    `job` is the recording and the CSV. Without `settings`, a session file runs with its own.
    """
    path, out = job
    try:
        recording = read(path)
    except GazedError as error:
        return str(error)
    pipeline = Pipeline(pipeline_settings_for(path, settings))
    if mismatch := model_mismatch(path, pipeline.model_sha256):
        warnings.warn(mismatch, stacklevel=1)
    traced = trace(recording.samples(), pipeline, latency_ms)
    table = pl.DataFrame({name: getattr(traced, name) for name in COLUMNS}, nan_to_null=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    # Times keep every digit, so that rows can be matched with the input's.
    table.with_columns(pl.col(_FLAGS).cast(pl.UInt8), pl.col("t_ms").cast(pl.String)).write_csv(
        out, float_precision=5
    )
    return None
