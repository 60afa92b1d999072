"""Writing a recording's tables of events."""

from collections.abc import Callable
from dataclasses import fields
from pathlib import Path

from gazed.analysis.tables import Events, csv_text, find_events
from gazed.errors import GazedError
from gazed.formats.outputs import write_whole
from gazed.formats.recording import Recording

_BYTES_WORTH_WORKERS = 50 * 2**20  # less is done before a worker has started


def worth_workers(paths: list[Path]) -> int | None:
    """The `workers` to give `run_jobs` for these files.

    Args:
        paths: Recordings.
    """
    return None if sum(path.stat().st_size for path in paths) > _BYTES_WORTH_WORKERS else 1


def table_paths(folder: Path, name: str) -> dict[str, Path]:
    """The file for each table of `Events`.

    Args:
        folder: Where they go.
        name: What their names begin with.
    """
    return {table.name: folder / f"{name}.{table.name}.csv" for table in fields(Events)}


def write_events(
    read: Callable[[Path], Recording],
    display_lag_ms: float | None,
    refresh_hz: float | None,
    job: tuple[Path, dict[str, Path]],
) -> str | None:
    """Write all of a recording's tables, or none.

    Args:
        read: Reads the recording.
        display_lag_ms: As for `find_events`.
        refresh_hz: As for `find_events`.
        job: The recording, and the file for each table.

    Returns:
        Why it failed, if it did, so that one bad file does not stop the others.
    """
    path, outputs = job
    try:
        events = find_events(read(path), display_lag_ms, refresh_hz)
        write_whole(
            {output: csv_text(getattr(events, table)) for table, output in outputs.items()}, private=True
        )
    except GazedError as error:
        return str(error)
    return None
