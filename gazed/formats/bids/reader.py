"""BIDS eye tracking (version 1.11): one `_physio.tsv.gz` an eye, with no header, and its sidecars."""

import math
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from gazed.errors import GazedError
from gazed.formats.bids.sidecars import Events, Physio, PhysioEvents, Presentation, applicable, read_sidecar
from gazed.formats.options import ReadOptions, TimeUnit
from gazed.formats.reading.contents import Contents, size_from_last_px
from gazed.formats.recording import Floats
from gazed.formats.tables.clock import to_ms
from gazed.formats.tables.columns import Columns
from gazed.formats.tables.header import Header, plain
from gazed.formats.tables.layouts import POSITION_UNITS, TIME_UNITS
from gazed.formats.tables.samples import read_samples
from gazed.formats.text.cells import number, split_cells
from gazed.formats.text.file import TextFile
from gazed.geometry import Screen

_CELL = re.compile(r'("(?:[^"]|"")*"|[^\t]*)\t')  # some converters quote their texts, some leave stray quotes
_METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
_WIDTHS_PER_DISTANCE = (0.05, 10)  # outside these, one of the two is not in metres


def read_bids(file: TextFile, options: ReadOptions) -> Contents:
    """Read one eye's table, and the other's too unless `options.eyes` asks for one.

    Args:
        file: Either eye's table.
        options: What the user said of it.
    """
    contents = _read_eye(file, options)
    other_name = re.sub(r"(?<=_recording-eye)[12](?=_)", lambda eye: str(3 - int(eye[0])), file.path.name)
    other_path = file.path.with_name(other_name)
    if other_path == file.path or options.eyes in contents.eyes or not other_path.exists():
        return contents
    other_file = TextFile(other_path, options.encoding)
    other = _read_eye(other_file, options)
    other.warnings += other_file.warnings.values()
    if options.eyes in other.eyes:
        return other
    if other.eyes.keys() == contents.eyes.keys() or other.unit != contents.unit:
        return contents
    if not np.array_equal(other.t_ms, contents.t_ms):
        contents.warnings.append(f"{other_path}: its times differ from this file's, so that eye is left out")
        return contents
    contents.eyes = dict(sorted((contents.eyes | other.eyes).items()))
    contents.messages = max(contents.messages, other.messages, key=len)
    contents.warnings += [text for text in other.warnings if text not in contents.warnings]
    return contents


def _read_eye(file: TextFile, options: ReadOptions) -> Contents:
    path = file.path
    physio = read_sidecar(path, "physio", Physio)
    if physio is None:
        raise GazedError(
            f"{path}: its sidecar {path.name.partition('.tsv')[0]}.json, which names the columns, is missing"
        )
    if physio.physio_type != "eyetrack":
        raise GazedError(f"{path}: its PhysioType is {physio.physio_type!r}, not 'eyetrack'")
    if physio.sample_coordinate_system in ("eye-in-head", "gaze-in-world") and not options.position_unit:
        raise GazedError(
            f"{path}: its SampleCoordinateSystem is {physio.sample_coordinate_system}, not gaze-on-screen; "
            "if the values are angles from the screen's centre all the same, give --position-unit deg or rad"
        )
    units = (physio.x_coordinate.units or physio.sample_coordinate_units).lower()
    if (physio.y_coordinate.units or units).lower() != units and not options.position_unit:
        raise GazedError(f"{path}: its sidecar gives x and y different Units: give --position-unit")
    presentation = (read_sidecar(path, "events", Events) or Events()).stimulus_presentation
    if physio.recorded_eye.lower() in ("left", "right"):
        options = replace(options, eyes="L" if physio.recorded_eye.lower() == "left" else "R")
    if "timestamp" in physio.columns and not options.time_column:
        options = replace(options, time_column="timestamp")

    row = split_cells(file.head.lstrip("\n").partition("\n")[0], "\t")
    if len(row) < len(physio.columns) or any(row[len(physio.columns) :]):
        raise GazedError(f"{path}, line 1: {len(row)} columns, but its sidecar names {len(physio.columns)}")
    columns = Columns(path, physio.columns, options)
    columns.time_unit = columns.time_unit or TIME_UNITS.get((physio.timestamp.units or "").lower())
    columns.unit, columns.rate_hz = columns.unit or POSITION_UNITS.get(units), physio.sampling_frequency
    if isinstance(presentation.screen_origin, list):
        columns.origin = "-".join(presentation.screen_origin).lower().replace("center-center", "centre")
    header = Header(physio.columns, "\t", [], [row])
    contents = read_samples(file, header, columns, options)
    contents.format = "BIDS"
    contents.participant = "".join(re.findall(r"^sub-([^_]+)", path.name))
    _add_geometry(contents, physio, presentation, units)
    contents.messages += _logged_messages(contents, columns.time_unit or "ms")
    if task_events := _task_events(contents, physio):
        contents.messages = sorted(contents.messages + task_events, key=lambda message: message[0])
    return contents


def _add_geometry(contents: Contents, physio: Physio, presentation: Presentation, units: str) -> None:
    if resolution := _pair(presentation.screen_resolution):
        contents.size_px = size_from_last_px(*resolution)
    size_m = _pair(presentation.screen_size)
    contents.screen = physio.gazed_screen or _measured_screen(contents, presentation)
    contents.geometry_source = "the screen in the events sidecar"
    scales = [1.0, 1.0]
    if not contents.unit and units in _METRES_PER_UNIT and size_m:
        contents.unit, scales = "fraction", [_METRES_PER_UNIT[units] / length_m for length_m in size_m]
    elif contents.unit == "rad" and "top" in (contents.origin or "top"):
        scales[1] = -1  # MNE counts radians from the centre, but keeps the direction of the pixels
    for x, y, _ in contents.eyes.values():
        x *= scales[0]
        y *= scales[1]


def _measured_screen(contents: Contents, presentation: Presentation) -> Screen | None:
    size_m, distance = _pair(presentation.screen_size), presentation.screen_distance
    distance_m = math.hypot(*distance) if isinstance(distance, list) else number(str(distance), False)
    if not (contents.size_px and size_m and distance_m and distance_m > 0):
        return None
    if not _WIDTHS_PER_DISTANCE[0] < size_m[0] / distance_m < _WIDTHS_PER_DISTANCE[1]:
        contents.warnings.append(
            f"{contents.path}: ScreenSize {list(size_m)} and ScreenDistance {distance_m:g} "
            "cannot both be in metres, so they are not used"
        )
        return None
    return Screen.from_size(*contents.size_px, 100 * size_m[0], 100 * size_m[1], 100 * distance_m)


def _pair(values: list[float] | str | None) -> tuple[float, float] | None:
    return (
        (values[0], values[1]) if isinstance(values, list) and len(values) == 2 and min(values) > 0 else None
    )


def _logged_messages(contents: Contents, unit: TimeUnit) -> list[tuple[float, str]]:
    """Those of `_physioevents.tsv.gz`, on the tracker's clock."""
    path = Path(str(contents.path).replace("_physio.tsv", "_physioevents.tsv"))
    sidecar = read_sidecar(path, "physioevents", PhysioEvents) if path.exists() else None
    if not sidecar or "message" not in sidecar.columns:
        return []
    if (sidecar.onset_source or sidecar.foreign_index_column) != "timestamp":
        contents.warnings.append(f"{path}: its OnsetSource is not 'timestamp', so its messages are left out")
        return []
    onsets, texts = _read_events(contents, path, sidecar.columns, ["message"])
    return list(zip(to_ms(onsets, unit).tolist(), texts, strict=True))


def _task_events(contents: Contents, physio: Physio) -> list[tuple[float, str]]:
    """Those of `_events.tsv`. They count seconds from the task's start, as does the sidecar's StartTime."""
    if not (paths := applicable(contents.path, "events.tsv")):
        return []
    onsets_s, texts = _read_events(contents, paths[-1], None, ["message", "trial_type", "value"])
    first_ms, start_s = contents.t_ms[0], physio.start_time if isinstance(physio.start_time, float) else 0
    if abs(start_s - first_ms) < 1000 < start_s:  # eye2bids writes the tracker's time there, in ms
        start_s = 0
    return list(zip((first_ms + to_ms(onsets_s - start_s, "s")).tolist(), texts, strict=True))


def _read_events(
    contents: Contents, path: Path, names: list[str] | None, text_columns: list[str]
) -> tuple[Floats, list[str]]:
    """The onset and the first filled text of each row that has both. No line is too long here."""
    lines = TextFile(path, None).read().strip("\n").split("\n")
    rows = [[_unquoted(cell) for cell in _CELL.findall(f"{line}\t")] for line in lines if line.strip()]
    names = names or [plain(name) for name in (rows.pop(0) if rows else [])]
    onsets, texts, unreadable = [], [], 0
    for row in (dict(zip(names, cells, strict=False)) for cells in rows):
        onset = number(row.get("onset", "?"), decimal_comma=False)
        text = next((row[name] for name in text_columns if row.get(name, "") not in ("", "n/a")), "")
        unreadable += onset is None and row.get("onset") != "onset"
        if text and onset is not None and math.isfinite(onset):
            onsets.append(onset)
            texts.append(text)
    if unreadable:
        contents.warnings.append(f"{path}: rows without a number under 'onset' are left out: {unreadable}")
    return np.array(onsets), texts


def _unquoted(cell: str) -> str:
    quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if quoted else cell.strip()
