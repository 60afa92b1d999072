"""Telling the formats apart, by what a file holds.

Each reader is imported only when it is needed: Polars takes longer to load than an npz to read, and does not
load everywhere.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gazed.errors import GazedError
from gazed.formats.options import ReadOptions
from gazed.formats.reading.contents import Contents, Track
from gazed.formats.reading.limits import check_size
from gazed.formats.recording import warn

_SESSION_MAGIC = b"\x89MCAP"
_LEAN_BELOW_BYTES = 100_000_000  # beyond this the samples outweigh the parser, and a child only costs time
_CHILD_TIMEOUT_S, _CHILD_TIMEOUT_S_PER_MB = 60, 5
_ASC_LINE = re.compile(
    r"^(\*\* (CONVERTED FROM|TYPE: EDF)|(MSG|START)[ \t]+\d|SAMPLES\t[A-Z]+\t[LR]|[SE](FIX|SACC) [LR] )",
    re.MULTILINE,
)
_ASC_SAMPLE = re.compile(r"\s*\d+(\.\d)?(\t +(\.|-?\d+\.\d)){2}\t")


def load(path: Path, options: ReadOptions, lean: bool = False) -> Contents:
    """What a file holds, in its own units.

    Args:
        path: A recording in any format.
        options: What the user said of it.
        lean: Parse text in a child process.
    """
    if holds_session(path):
        return _session_contents(path)
    try:
        contents = _read(path, options, lean)
    except OSError as error:
        raise GazedError(f"{error.filename or path}: {error.strerror or error}") from error
    if options.screen_px and not contents.size_px:
        if min(options.screen_px) <= 0:
            raise GazedError("--screen-px: the width and height must be positive")
        contents.size_px = options.screen_px
    contents.origin, contents.as_is = options.origin or contents.origin, options.as_is
    for text in contents.warnings:
        warn(text)
    return contents


def holds_session(path: Path) -> bool:
    """Whether a file is one of gazed's own session files.

    Args:
        path: Any file.
    """
    return _magic(path).startswith(_SESSION_MAGIC)


def read_in_child(reader: Callable[..., Contents], path: Path, *arguments: Any, advice: str = "") -> Contents:
    """Run a reader in a child process, so that whatever it loads, prints or breaks stays out of this one.

    Args:
        reader: The function.
        path: The file, which is its first argument.
        *arguments: Its other arguments.
        advice: The end of the error's message if it crashes or hangs.
    """
    from gazed.workers import Worker, WorkerDied

    timeout_s = _CHILD_TIMEOUT_S + _CHILD_TIMEOUT_S_PER_MB * path.stat().st_size / 1e6
    try:
        with Worker() as worker:
            return worker.call(reader, path, *arguments, timeout_s=timeout_s)
    except WorkerDied as error:
        raise GazedError(f"{path}: its reader failed ({error.reason}){advice}") from error


def _magic(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(16)
    except OSError as error:
        raise GazedError(f"{path}: {error.strerror}") from error


def _session_contents(path: Path) -> Contents:
    from gazed.formats.session.reader import read_session_recording

    session = read_session_recording(path)
    eyes = {side: Track(eye.x_deg, eye.y_deg, eye.pupil) for side, eye in session.eyes.items()}
    contents = Contents(path, "gazed recording", session.t_ms, eyes, session.flags, session.rate_hz, "deg")
    contents.screen, contents.messages, contents.as_is = session.screen, session.messages, True
    return contents


def _read(path: Path, options: ReadOptions, lean: bool) -> Contents:
    magic = _magic(path)
    check_size(path, path.stat().st_size, path.stat().st_size)
    if not magic:
        raise GazedError(f"{path}: the file is empty")
    if magic.startswith(b"PK") and path.suffix.lower() not in (".xlsx", ".ods", ".zip", ".dvz"):
        from gazed.formats.npz import read_npz

        return read_npz(path, options)
    if magic.startswith(b"SR_RESEARCH"):
        from gazed.formats.eyelink.edf import read_edf

        return read_edf(path)
    if path.suffix.lower() in (".edf", ".npz", ".mcap"):
        kind = {".edf": "an EyeLink EDF file", ".npz": "an npz file", ".mcap": "a gazed recording"}
        raise GazedError(f"{path}: does not begin as {kind[path.suffix.lower()]} does")
    if path.name.endswith("_physio.json"):
        path = path.with_suffix(".tsv.gz")
    if lean and path.stat().st_size < _LEAN_BELOW_BYTES:
        return read_in_child(_read_text, path, options)
    return _read_text(path, options)


def _read_text(path: Path, options: ReadOptions) -> Contents:
    from gazed.formats.text.file import TextFile

    file = TextFile(path, options.encoding)
    if "\0" in file.head[:100]:
        raise GazedError(
            f"{path}: neither text nor an EDF, npz or gazed recording. Save a spreadsheet as CSV; "
            "for UTF-16 without a byte-order mark, give --encoding utf-16-le"
        )
    headerless_asc = ".asc" in path.name.lower()[-7:] and file.head.lstrip()[:1].isdigit()
    if path.name.endswith(("_physio.tsv.gz", "_physio.tsv")):
        from gazed.formats.bids.reader import read_bids as reader
    elif headerless_asc or _ASC_LINE.search(file.head) or _ASC_SAMPLE.match(file.head):
        from gazed.formats.eyelink.asc import read_asc as reader
    else:
        from gazed.formats.tables.samples import read_table as reader
    contents = reader(file, options)
    contents.warnings += file.warnings.values()
    return contents
