"""Telling the formats apart, by what a file holds."""

import re
from pathlib import Path

from gazed.errors import GazedError
from gazed.formats.contents import Contents, Track
from gazed.formats.limits import check_size
from gazed.formats.options import ReadOptions
from gazed.formats.recording import warn
from gazed.formats.text import TextFile

_SESSION_MAGIC = b"\x89MCAP"
_LEAN_BELOW_BYTES = 100_000_000  # beyond this the samples outweigh the parser, and a child only costs time
_ASC_LINE = re.compile(
    r"^(\*\* (CONVERTED FROM|TYPE: EDF)|(MSG|START)[ \t]+\d|SAMPLES\t[A-Z]+\t[LR]|[SE](FIX|SACC) [LR] )",
    re.MULTILINE,
)
_ASC_SAMPLE = re.compile(r"\s*\d+(\.\d)?(\t +(\.|-?\d+\.\d)){2}\t")


def load(path: Path, options: ReadOptions, lean: bool = False) -> Contents:
    """What the file holds, in its own units."""
    if holds_session(path):
        return _session_contents(path)  # untouched, so that it replays exactly
    try:
        contents = _read(path, options, lean)
    except OSError as error:
        raise GazedError(f"{error.filename or path}: {error.strerror or error}") from error
    if options.screen_px and not contents.size_px:
        if min(options.screen_px) <= 0:
            raise GazedError("--screen-px: the width and height must be positive")
        contents.size_px = options.screen_px
    for text in contents.warnings:
        warn(text)
    return contents


def holds_session(path: Path) -> bool:
    return _magic(path).startswith(_SESSION_MAGIC)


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
    contents.screen, contents.messages = session.screen, session.messages
    return contents


def _read(path: Path, options: ReadOptions, lean: bool) -> Contents:
    # Each reader is imported only when needed: polars alone takes longer to load than an npz to read.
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
        from gazed.formats.child import read_in_child

        return read_in_child(_read, path, options, False)
    file = TextFile(path, options.encoding)
    contents = _read_text(file, options)
    contents.warnings += file.warnings
    return contents


def _read_text(file: TextFile, options: ReadOptions) -> Contents:
    head = file.head()
    if "\0" in head[:100]:
        raise GazedError(
            f"{file.path}: neither UTF-8 text nor an EDF, npz or gazed recording. Save a spreadsheet as "
            "CSV; for UTF-16, which Data Viewer and Excel can write, give --encoding utf-16"
        )
    if file.path.name.endswith(("_physio.tsv.gz", "_physio.tsv")):
        from gazed.formats.bids import read_bids

        return read_bids(file, options)
    headerless_asc = ".asc" in file.path.name.lower()[-7:] and head.lstrip()[:1].isdigit()
    if headerless_asc or _ASC_LINE.search(head) or _ASC_SAMPLE.match(head):
        from gazed.formats.eyelink.asc import read_asc

        return read_asc(file, options)
    from gazed.formats.table import read_table

    return read_table(file, options)
