"""`gazed predict`"""

import gc
import math
from pathlib import Path
from typing import Annotated

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption
from gazed.errors import GazedError


@with_file_options
def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings.")],
    out: Annotated[Path, typer.Option(help="The folder for NAME.csv, one row for each sample.")],
    reader: Reader,
    latency_ms: Annotated[
        float, typer.Option(min=0, max=50, help="From a sample to its frame being seen.")
    ] = 20,
    expect: Annotated[
        Path | None,
        typer.Option(help="A table of the likely targets: recording, t_ms, x_deg, y_deg, weight."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Run the daemon's pipeline over recordings, offline, starting afresh for each."""
    gc.disable()  # searching the libraries for garbage would be an eighth of the start-up
    from functools import partial

    from gazed.analysis.hint_table import read_hint_table
    from gazed.config import load_config
    from gazed.formats.outputs import output_paths, refuse_overwriting
    from gazed.reports.prediction_table import Job, write_predictions
    from gazed.workers import run_jobs

    gc.freeze()
    gc.enable()
    if math.isnan(latency_ms):
        raise GazedError("--latency-ms must be a number from 0 to 50")
    settings = load_config(config).pipeline if config else None
    outputs = output_paths(files, out, ".csv")
    jobs = [Job(path, output, None) for path, output in zip(files, outputs, strict=True)]
    if expect:
        for output in outputs:
            refuse_overwriting(output, [expect])
        hints = read_hint_table(expect, files, reader.options.encoding)
        jobs = [job._replace(hints=own) for job, own in zip(jobs, hints, strict=True)]
    work = partial(write_predictions, reader.read, settings, latency_ms)
    failures = [text for text in run_jobs(work, jobs, None, "Predicting") if text]
    if failures:
        raise GazedError("\ngazed: ".join(failures))
    print(f"Wrote {outputs[0]}" if len(outputs) == 1 else f"Wrote {len(outputs)} files to {out}")
