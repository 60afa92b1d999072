"""The sections of the config file. A source keeps its own section beside its code."""

from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta

from gazed.bundled_files import DEFAULT_MODEL
from gazed.geometry import Screen

DEFAULT_PORT = 5570
Positive = Annotated[float, Meta(gt=0, le=1_000_000)]
PathText = Annotated[str, Meta(extra={"path": True})]
Port = Annotated[int, Meta(ge=0, le=65535)]


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class ScreenSettings(Section, frozen=True):
    width_px: Annotated[int, Meta(gt=0)]
    height_px: Annotated[int, Meta(gt=0)]
    width_cm: Positive
    height_cm: Positive
    distance_cm: Positive

    def geometry(self) -> Screen:
        return Screen.from_size(
            self.width_px, self.height_px, self.width_cm, self.height_cm, self.distance_cm
        )


class DisplaySettings(Section, frozen=True):
    lag_ms: Annotated[float, Meta(ge=0, le=100)] = 5.0  # from the flip to light on the panel


class PipelineSettings(Section, frozen=True):
    model: PathText | None = None  # the shipped model if unset
    update_ms: Annotated[float, Meta(ge=0, le=20)] = 1.0  # 0 predicts at every sample
    adapt: bool = True

    def model_path(self) -> Path:
        return Path(self.model) if self.model else DEFAULT_MODEL


class NetworkSettings(Section, frozen=True):
    host: str = "127.0.0.1"
    port: Port = DEFAULT_PORT
    control_port: Port = 0  # 0 takes a free one, which status messages announce
    keys: PathText | None = None  # folder of CURVE keys, required for any host but loopback

    def own_address(self) -> str:
        """Where a process on the daemon's own PC reaches it."""
        return "127.0.0.1" if self.host in ("0.0.0.0", "*") else self.host


class BudgetSettings(Section, frozen=True):
    """What p99 of each stage may be."""

    tracker_ms: Positive = 4.0
    wait_ms: Positive = 1.0
    detect_ms: Positive = 0.2
    infer_ms: Positive = 0.5
    publish_ms: Positive = 0.5
    delivery_ms: Positive = 1.0
    sample_to_flip_ms: Positive = 25.0


class RecordingSettings(Section, frozen=True):
    enabled: bool = True
    folder: PathText | None = None  # the user's data folder if unset; also holds fetched EDF files

    def folder_path(self) -> Path:
        if self.folder:
            return Path(self.folder).expanduser()
        from platformdirs import user_data_path

        return user_data_path("gazed", appauthor=False) / "recordings"


class FieldLossSettings(Section, frozen=True):
    model: PathText | None = None  # the monitor runs only if this is set
    window_ms: Annotated[float, Meta(ge=50, le=10_000)] = 1600.0
