"""The whole config file."""

from pathlib import Path
from typing import Literal

from msgspec import field

from gazed.geometry import Screen
from gazed.settings import (
    DEFAULT_PORT,
    BudgetSettings,
    DisplaySettings,
    FieldLossSettings,
    NetworkSettings,
    PipelineSettings,
    RecordingSettings,
    ScreenSettings,
    Section,
)
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.lsl.settings import LslOutletSettings, LslSettings

__all__ = ["DEFAULT_PORT", "Config", "load_config"]


class Config(Section, frozen=True):
    """Every setting, by section. `version` is that of the file's layout."""

    version: Literal[1] = 1
    screen: ScreenSettings | None = None
    display: DisplaySettings = field(default_factory=DisplaySettings)
    pipeline: PipelineSettings = field(default_factory=PipelineSettings)
    network: NetworkSettings = field(default_factory=NetworkSettings)
    tracker: TrackerSettings = field(default_factory=TrackerSettings)
    lsl: LslSettings = field(default_factory=LslSettings)
    lsl_outlet: LslOutletSettings = field(default_factory=LslOutletSettings)
    budget: BudgetSettings = field(default_factory=BudgetSettings)
    recording: RecordingSettings = field(default_factory=RecordingSettings)
    field_loss: FieldLossSettings = field(default_factory=FieldLossSettings)

    def geometry(self) -> Screen | None:
        """The screen's pixels and degrees, or None if `[screen]` is not set."""
        return self.screen.geometry() if self.screen else None


def load_config(path: Path | None) -> Config:
    """Read a config file.

    Args:
        path: A TOML file, or None for the defaults. Relative paths in it count from its folder.

    Raises:
        GazedError: Naming the first wrong key or value, and what is allowed there.
    """
    if path is None:
        return Config()
    from gazed.config_file import read_settings

    return read_settings(path, Config)
