"""The JSON sidecars of a BIDS eye-tracking recording, with the specification's inheritance."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from gazed.errors import GazedError
from gazed.geometry import Screen

_FOLDERS_TO_ROOT = 4  # datatype, session, subject, data set
_Positive = Annotated[float, msgspec.Meta(gt=0)]
_Kind = TypeVar("_Kind")


class Column(msgspec.Struct, rename="pascal"):
    """What a sidecar says of one column."""

    units: str | None = None


class Physio(msgspec.Struct, rename="pascal"):
    """The sidecar of one eye's samples."""

    columns: list[str]
    sampling_frequency: _Positive
    start_time: float | list[float] | str = 0.0
    physio_type: str = "eyetrack"
    recorded_eye: str = ""
    sample_coordinate_system: str = ""
    timestamp: Column = msgspec.field(default_factory=Column, name="timestamp")
    x_coordinate: Column = msgspec.field(default_factory=Column, name="x_coordinate")
    y_coordinate: Column = msgspec.field(default_factory=Column, name="y_coordinate")
    sample_coordinate_units: str = ""  # from drafts of the specification
    gazed_screen: Screen | None = None  # from `gazed export`


class PhysioEvents(msgspec.Struct, rename="pascal"):
    """The sidecar of one eye's events and messages."""

    columns: list[str]
    onset_source: str = ""
    foreign_index_column: str = ""  # from drafts of the specification


class Presentation(msgspec.Struct, rename="pascal"):
    """The screen. Lengths are in metres. Any of these may be "n/a"."""

    screen_origin: list[str] | str | None = None
    screen_resolution: list[float] | str | None = None
    screen_size: list[float] | str | None = None
    screen_distance: float | list[float] | str | None = None


class Events(msgspec.Struct, rename="pascal"):
    """The sidecar of the task's events."""

    stimulus_presentation: Presentation = msgspec.field(default_factory=Presentation)


def applicable(path: Path, ending: str) -> list[Path]:
    """The files of one kind that apply to a recording, from the data set's top down to the nearest.

    Args:
        path: The recording.
        ending: Their suffix and extension, such as "events.json".
    """
    folders = list(path.absolute().parents)[:_FOLDERS_TO_ROOT]
    roots = [index for index, folder in enumerate(folders) if (folder / "dataset_description.json").exists()]
    return [
        found
        for folder in reversed(folders[: roots[0] + 1 if roots else 1])
        for found in sorted(
            [*folder.glob(ending), *folder.glob(f"*_{ending}")], key=lambda one: len(one.name)
        )
        if _entities(found) <= _entities(path)
    ]


def read_sidecar(path: Path, suffix: str, kind: type[_Kind]) -> _Kind | None:
    """All sidecars of one kind that apply to a recording, merged so that the nearest wins.

    Args:
        path: The recording.
        suffix: Their suffix, such as "events".
        kind: The class that they are read as.
    """
    merged: dict[str, Any] = {}
    sidecar = None
    try:
        for sidecar in applicable(path, f"{suffix}.json"):
            merged |= msgspec.json.decode(sidecar.read_text("utf-8-sig", "replace"), type=dict[str, Any])
        stated = {key: value for key, value in merged.items() if value is not None}
        return msgspec.convert(stated, kind, strict=False) if sidecar else None
    except (msgspec.DecodeError, RecursionError) as error:
        raise GazedError(f"{sidecar}: {error}") from error


def _entities(path: Path) -> set[str]:
    """The parts of a name before its suffix, such as sub-01 and task-reading."""
    return set(path.name.split("_")[:-1])
