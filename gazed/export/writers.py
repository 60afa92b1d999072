"""Writing recordings as CSV or BIDS, in degrees, with every value exact."""

import csv
import gzip
import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import msgspec
import numpy as np
import polars as pl

from gazed import __version__
from gazed.formats.outputs import distinct_names, numbered_apart
from gazed.formats.recording import Floats, Recording
from gazed.samples import RESTART

_SIDES = {"L": "left", "R": "right"}
_ROWS_AT_ONCE = 1 << 18
_BIDS_ENDINGS = ("physio.tsv.gz", "physio.json", "physioevents.tsv.gz", "physioevents.json")


def write_csv(recording: Recording, path: Path) -> None:
    columns = {"t_ms": recording.t_ms}
    for side, eye in recording.eyes.items():
        name = _SIDES[side]
        columns |= {f"{name}_x_deg": eye.x_deg, f"{name}_y_deg": eye.y_deg, f"{name}_pupil": eye.pupil}
    with _replacing(path) as file:
        _write_rows(file, recording, columns, header=True)


def bids_prefixes(inputs: Sequence[Path], root: Path, task: str) -> list[Path]:
    """The path of each input's files, up to `_recording-`. A name that is BIDS already keeps its entities."""
    names = []
    for name in distinct_names(inputs):
        found = dict(re.findall(r"(?:^|_)(sub|ses|task|acq|run)-([A-Za-z0-9]+)", name))
        found = {"sub": _label(name), "task": _label(task)} | found
        names.append(
            "_".join(f"{key}-{found[key]}" for key in ("sub", "ses", "task", "acq", "run") if key in found)
        )
    prefixes = []
    for name in numbered_apart(names, "0"):
        folders = [part for part in name.split("_") if part.startswith(("sub-", "ses-"))]
        prefixes.append(root.joinpath(*folders, "beh", name))
    return prefixes


def bids_files(prefix: Path) -> list[Path]:
    """Every file that `write_bids` may replace."""
    return [_bids_path(prefix, eye, ending) for eye in (1, 2) for ending in _BIDS_ENDINGS]


def write_bids(recording: Recording, root: Path, prefix: Path) -> list[Path]:
    """Returns each eye's table."""
    if not (description := root / "dataset_description.json").exists():
        generated_by = [{"Name": "gazed", "Version": __version__}]
        name = root.resolve().name
        _write_json(description, {"Name": name, "BIDSVersion": "1.11.0", "GeneratedBy": generated_by})
    written = []
    for number, (side, eye) in enumerate(recording.eyes.items(), 1):
        table, sidecar, events_table, events_sidecar = (
            _bids_path(prefix, number, end) for end in _BIDS_ENDINGS
        )
        columns = {
            "timestamp": recording.t_ms,
            "x_coordinate": eye.x_deg,
            "y_coordinate": eye.y_deg,
            "pupil_size": eye.pupil,
        }
        with _replacing(table) as file:
            _write_rows(file, recording, columns, header=False, separator="\t", null_value="n/a")
        _write_json(sidecar, _physio_sidecar(recording, side, [*columns, "block"]))
        written += [table, sidecar]
        if recording.messages:
            _write_messages(events_table, recording.messages)
            _write_json(events_sidecar, {"Columns": ["onset", "message"], "OnsetSource": "timestamp"})
            written += [events_table, events_sidecar]
    for path in set(bids_files(prefix)) - set(written):
        path.unlink(missing_ok=True)  # an earlier export's other eye would be read as this recording's
    return [path for path in written if path.name.endswith("_physio.tsv.gz")]


def _physio_sidecar(recording: Recording, side: str, columns: list[str]) -> dict[str, Any]:
    return {
        "PhysioType": "eyetrack",
        "Columns": columns,
        "SamplingFrequency": float(recording.rate_hz),
        "StartTime": 0,
        "RecordedEye": _SIDES[side],
        # "gaze-on-screen" requires the screen's size and distance in metres, which tracker files lack.
        "SampleCoordinateSystem": "custom",
        "SampleCoordinateSystemDescription": "Gaze on the screen, in degrees of visual angle from its centre",
        "GazedScreen": recording.screen,
        "timestamp": {"Description": "Tracker time", "Units": "ms"},
        "x_coordinate": {"Description": "Gaze to the right of the screen's centre", "Units": "deg"},
        "y_coordinate": {"Description": "Gaze above the screen's centre", "Units": "deg"},
        "pupil_size": {"Description": "Pupil area or diameter, as the tracker was set", "Units": "arbitrary"},
        "block": {"Description": "Counts the unbroken stretches of recording, from 1"},
    }


def _bids_path(prefix: Path, eye: int, ending: str) -> Path:
    return prefix.with_name(f"{prefix.name}_recording-eye{eye}_{ending}")


def _label(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", text) or "unnamed"


def _write_rows(
    file: IO[bytes], recording: Recording, columns: dict[str, Floats], header: bool, **dialect: Any
) -> None:
    blocks = np.cumsum(recording.flags & RESTART, dtype=np.int32)
    blocks += 1 - blocks[:1]
    for start in range(0, len(blocks), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        table = pl.DataFrame({name: values[rows].astype(np.float64) for name, values in columns.items()})
        table = table.fill_nan(None).with_columns(block=blocks[rows])
        file.write(table.write_csv(include_header=header and not start, **dialect).encode())


def _write_messages(path: Path, messages: list[tuple[float, str]]) -> None:
    text = io.StringIO()
    rows = [(t_ms, re.sub(r"[\r\n]+", " ", message)) for t_ms, message in messages]
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    with _replacing(path) as file:
        file.write(text.getvalue().encode())


def _write_json(path: Path, content: dict[str, Any]) -> None:
    with _replacing(path) as file:
        file.write(msgspec.json.format(msgspec.json.encode(content)) + b"\n")


@contextmanager
def _replacing(path: Path) -> Iterator[Any]:
    """A file that takes its name only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            if path.suffix == ".gz":
                with gzip.GzipFile("", "wb", 3, file, mtime=0) as packed:
                    yield packed
            else:
                yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
