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
    """A table of the config file. Its fields are the only keys allowed there."""


class ScreenSettings(Section, frozen=True):
    """The lit area of the participant's screen, and its distance from the eye."""

    width_px: Annotated[int, Meta(gt=0)]
    height_px: Annotated[int, Meta(gt=0)]
    width_cm: Positive
    height_cm: Positive
    distance_cm: Positive

    def geometry(self) -> Screen:
        """The converter between this screen's pixels and degrees."""
        return Screen.from_size(
            self.width_px, self.height_px, self.width_cm, self.height_cm, self.distance_cm
        )


class DisplaySettings(Section, frozen=True):
    """What software cannot see of the display.

    Attributes:
        lag_ms: From the flip to light at the screen's mid-height. If unset, it follows from the refresh rate.
    """

    lag_ms: Annotated[float, Meta(ge=0, le=100)] | None = None


class PipelineSettings(Section, frozen=True):
    """How saccades are predicted.

    Attributes:
        model: An ONNX file from `gazed train`; the shipped model if unset.
        update_ms: The time between predictions during a saccade. 0 predicts at every sample.
        adapt: Whether to learn from each participant's finished saccades.
    """

    model: PathText | None = None
    update_ms: Annotated[float, Meta(ge=0, le=20)] = 1.0
    adapt: bool = True

    def model_path(self) -> Path:
        """The model file to load."""
        return Path(self.model) if self.model else DEFAULT_MODEL


class NetworkSettings(Section, frozen=True):
    """Where the daemon serves.

    Attributes:
        host: An IPv4 address of this PC.
        port: The data socket's; 0 takes a free one.
        control_port: The control socket's; 0 takes a free one, which status messages announce.
        keys: A folder of CURVE keys, required for any host but loopback.
    """

    host: str = "127.0.0.1"
    port: Port = DEFAULT_PORT
    control_port: Port = 0
    keys: PathText | None = None

    def own_address(self) -> str:
        """Where a process on the daemon's own PC reaches it."""
        return "127.0.0.1" if self.host in ("0.0.0.0", "*") else self.host


class BudgetSettings(Section, frozen=True):
    """The longest that each stage from eye to screen may take, at its 99th percentile."""

    tracker_ms: Positive = 4.0
    wait_ms: Positive = 1.0
    detect_ms: Positive = 0.2
    infer_ms: Positive = 0.5
    publish_ms: Positive = 0.5
    delivery_ms: Positive = 1.0
    sample_to_flip_ms: Positive = 25.0


class RecordingSettings(Section, frozen=True):
    """Session files.

    Attributes:
        enabled: Whether a live tracker's gaze is recorded.
        folder: Holds them and fetched EDF files; in the user's data folder if unset.
    """

    enabled: bool = True
    folder: PathText | None = None

    def folder_path(self) -> Path:
        """The folder to write to."""
        if self.folder:
            return Path(self.folder).expanduser()
        from platformdirs import user_data_path

        return user_data_path("gazed", appauthor=False) / "recordings"


class FieldLossSettings(Section, frozen=True):
    """The field-loss monitor.

    Attributes:
        model: A file from `gazed cfl train`. The monitor runs only if this is set.
        window_ms: The stretch of gaze that it judges at a time.
    """

    model: PathText | None = None
    window_ms: Annotated[float, Meta(ge=50, le=10_000)] = 1600.0
