"""Reading recordings. NumPy and Polars load only once a file needs them."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazed.formats.options import ReadOptions

if TYPE_CHECKING:
    from gazed.formats.recording import Eye, Recording
    from gazed.geometry import Screen

__all__ = ["SUFFIXES", "Eye", "ReadOptions", "Recording", "read"]

# What to look for in a folder. `read` itself goes by what a file holds.
SUFFIXES = (".edf", ".asc", ".asc.gz", ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".gazedata", ".npz", ".mcap")


def read(
    path: str | Path,
    screen: "Screen | None" = None,
    options: ReadOptions | None = None,
    *,
    lean: bool = False,
) -> "Recording":
    """Read an EDF, ASC, BIDS, npz or gazed recording, or a table of samples, in degrees.

    Args:
        path: The file. Its format is told by what it holds.
        screen: Turns pixels into degrees. Without it, the geometry in the file does.
        options: What the file leaves open, such as a table's unit.
        lean: Parse text in a child process, so that a daemon does not keep the parser's memory and threads.

    Returns:
        The recording. Damaged lines are left out, with a `RecordingWarning`.

    Raises:
        GazedError: The file cannot be read, or its gaze makes no sense as it was read.
    """
    from gazed.formats.reading.degrees import in_degrees
    from gazed.formats.reading.loading import holds_session, load

    if holds_session(Path(path)):
        from gazed.formats.session.reader import read_session_recording

        return read_session_recording(Path(path), screen)
    return in_degrees(load(Path(path), options or ReadOptions(), lean), screen)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("gazed.formats.recording"), name)
