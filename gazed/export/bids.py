"""A recording as BIDS eye tracking (version 1.11), in degrees, with every value exact."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from gazed import __version__
from gazed.export.bids_names import bids_path, source_id
from gazed.export.samples import SIDES, block_numbers, table_pieces, write_pieces
from gazed.formats.outputs import whole_files
from gazed.formats.recording import Recording

_ENDINGS = ("physio.tsv.gz", "physio.json", "physioevents.tsv.gz", "physioevents.json")
_COLUMNS = {
    "timestamp": {"Description": "Tracker time", "Units": "ms"},
    "x_coordinate": {"Description": "Gaze to the right of the screen's centre", "Units": "deg"},
    "y_coordinate": {"Description": "Gaze above the screen's centre", "Units": "deg"},
    "pupil_size": {"Description": "Pupil area or diameter, as the tracker was set", "Units": "arbitrary"},
    "block": {"Description": "Counts the unbroken stretches of recording, from 1"},
}
_EVENTS_SIDECAR = {
    "Columns": ["onset", "message"],
    "OnsetSource": "timestamp",
    "Description": "The messages that were logged with the samples",
}


def bids_files(prefix: Path) -> list[Path]:
    """Every file that `write_bids` may replace.

    Args:
        prefix: From `bids_prefixes`.
    """
    return [bids_path(prefix, eye, ending) for eye in (1, 2) for ending in _ENDINGS]


def write_bids(recording: Recording, root: Path, prefix: Path) -> list[Path]:
    """Add a recording to a data set, which is made if need be.

    Args:
        recording: What `gazed.read` returned.
        root: The data set's folder.
        prefix: From `bids_prefixes`.

    Returns:
        Each eye's table of samples.
    """
    files: dict[Path, Iterable[str]] = {}
    if not (description := root / "dataset_description.json").exists():
        generated_by = [{"Name": "gazed", "Version": __version__}]
        about = {"Name": root.resolve().name, "BIDSVersion": "1.11.0", "DatasetType": "raw"}
        files[description] = _json(about | {"GeneratedBy": generated_by})
    block, messages = block_numbers(recording), _messages_text(recording)
    for number, (side, eye) in enumerate(recording.eyes.items(), 1):
        table, sidecar, events_table, events_sidecar = (bids_path(prefix, number, end) for end in _ENDINGS)
        columns: dict[str, Any] = dict(
            zip(_COLUMNS, (recording.t_ms, eye.x_deg, eye.y_deg, eye.pupil, block), strict=True)
        )
        files[table] = map(_tsv, table_pieces(columns))
        files[sidecar] = _json(_physio_sidecar(recording, side))
        if messages:
            files |= {events_table: [messages], events_sidecar: _json(_EVENTS_SIDECAR)}
    with whole_files() as create:
        for path, texts in files.items():
            with create(path) as file:
                write_pieces(file, path, texts)
    for path in set(bids_files(prefix)) - files.keys():
        path.unlink(missing_ok=True)  # an earlier export's other eye would be read as this recording's
    return [path for path in files if path.name.endswith("_physio.tsv.gz")]


def _physio_sidecar(recording: Recording, side: str) -> dict[str, Any]:
    sidecar = {
        "PhysioType": "eyetrack",
        "Columns": list(_COLUMNS),
        "SamplingFrequency": float(recording.rate_hz),
        "StartTime": 0,
        "RecordedEye": SIDES[side],
        # "gaze-on-screen" requires the screen's size and distance in metres, which tracker files lack.
        "SampleCoordinateSystem": "custom",
        "SampleCoordinateSystemDescription": "Gaze on the screen, in degrees of visual angle from its centre",
        "GazedScreen": recording.screen,
        "GazedSource": source_id(recording.path),
    }
    if validations := [each for each in recording.validations if each.eye == side]:
        last = validations[-1]  # the specification has room for one
        sidecar |= {
            "CalibrationCount": len(validations),
            "CalibrationType": last.pattern,
            "AverageCalibrationError": last.mean_deg,
            "MaximalCalibrationError": last.max_deg,
        }
    return sidecar | _COLUMNS


def _messages_text(recording: Recording) -> str:
    # The validator takes a tab for a new column even inside quotes.
    rows = [(t_ms, re.sub(r"[\t\r\n]+", " ", text)) for t_ms, text in recording.messages if text.strip()]
    return _tsv(pl.DataFrame(rows, {"onset": pl.Float64, "message": pl.String}, orient="row"))


def _tsv(table: pl.DataFrame) -> str:
    return table.write_csv(include_header=False, separator="\t", null_value="n/a")


def _json(content: dict[str, Any]) -> list[str]:
    return [msgspec.json.format(msgspec.json.encode(content)).decode(), "\n"]
