"""`gazed events`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption
from gazed.errors import GazedError


def refresh_option(text: str) -> Any:
    """The option `--refresh-hz`, with `text` as its help."""

    def check(refresh_hz: float | None) -> float | None:
        if refresh_hz is not None and not 20 <= refresh_hz <= 1000:  # Typer's own range lets NaN through
            raise typer.BadParameter("give a number from 20 to 1000")
        return refresh_hz

    return typer.Option(help=text, callback=check)


@with_file_options
def command(
    files: Annotated[list[Path], typer.Argument(help="Recordings, or folders of them.")],
    out: Annotated[Path, typer.Option(help="The folder for NAME.fixations.csv and the other tables.")],
    reader: Reader,
    refresh_hz: Annotated[
        float | None, refresh_option("The display's rate, to time the changes in a file that lacks it.")
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Write tables of fixations, saccades, blinks, trials, interest areas and display changes."""
    from functools import partial

    from gazed.analysis.corpus import find_recordings
    from gazed.config import load_config
    from gazed.formats.outputs import distinct_names, refuse_overwriting
    from gazed.reports.event_files import table_paths, worth_workers, write_events
    from gazed.workers import run_jobs

    paths = find_recordings(files)
    outputs = [table_paths(out, name) for name in distinct_names(paths)]
    for path in (path for tables in outputs for path in tables.values()):
        refuse_overwriting(path, paths)
    lag_ms = load_config(config).display.lag_ms if config else None
    work = partial(write_events, reader.read, lag_ms, refresh_hz)
    failures = run_jobs(work, list(zip(paths, outputs, strict=True)), worth_workers(paths), "Finding events")
    written = [tables for tables, failure in zip(outputs, failures, strict=True) if not failure]
    if len(written) == 1:
        typer.echo("\n".join(map(str, written[0].values())))
    elif written:
        typer.echo(f"Wrote the tables of {len(written)} recordings to {out}")
    if any(failures):
        raise GazedError("\ngazed: ".join(filter(None, failures)))
