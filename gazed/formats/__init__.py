"""Reading and writing recordings. numpy and polars load only once a file needs them."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazed.formats.options import ReadOptions

if TYPE_CHECKING:
    from gazed.formats.recording import Eye, Recording
    from gazed.geometry import Screen

__all__ = ["SUFFIXES", "Eye", "ReadOptions", "Recording", "read"]

# What to look for in a folder. `read` itself goes by what a file holds.
SUFFIXES = (".edf", ".asc", ".asc.gz", ".csv", ".csv.gz", ".tsv", ".tsv.gz", ".npz", ".mcap")


def read(
    path: str | Path,
    screen: "Screen | None" = None,
    options: ReadOptions | None = None,
    *,
    lean: bool = False,
) -> "Recording":
    """The EDF, ASC, BIDS, CSV, TSV, npz or gazed recording at `path`, in degrees.

    Pixels become degrees by `screen` if it is given, else by the pixels per degree in the file.
    Damaged lines are left out, with a warning; a file that cannot be read raises GazedError.
    `lean` parses text in a child process, so that a daemon is not left with the parser's memory and threads.
    """
    from gazed.formats.degrees import in_degrees
    from gazed.formats.loading import holds_session, load

    if holds_session(Path(path)):
        from gazed.formats.session.reader import read_session_recording

        return read_session_recording(Path(path), screen)
    return in_degrees(load(Path(path), options or ReadOptions(), lean), screen)


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("gazed.formats.recording"), name)
