"""Making the source that `--source` names."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats import read
from gazed.settings import PipelineSettings
from gazed.sources.base import Source

if TYPE_CHECKING:
    from gazed.formats import Recording

NAMED_SOURCES = ("eyelink", "simulate", "mouse")


@dataclass(frozen=True)
class SourceChoice:
    name: str  # one of NAMED_SOURCES, or a file
    read: Callable[[Path], "Recording"] = read
    speed: float = 1.0
    seconds: float | None = None
    loop: bool = False
    seed: int = 0
    binocular: bool = False
    has_own_settings: bool = False  # the user gave a config, which outranks the one in a session file

    def __post_init__(self) -> None:
        if self._is_file and not Path(self.name).exists():
            raise GazedError(
                f"{self.name}: no such file, and not one of the sources {', '.join(NAMED_SOURCES)}"
            )
        if not 0 < self.speed < float("inf"):
            raise GazedError(f"--speed must be a number above 0, not {self.speed:g}")
        if self.seconds is not None and not self.seconds > 0:
            raise GazedError(f"--seconds must be above 0, not {self.seconds:g}")
        if self.name in ("eyelink", "mouse") and (self.speed != 1 or self.seconds or self.loop):
            raise GazedError(f"--speed, --seconds and --loop do not apply to the {self.name} source")

    @property
    def is_live(self) -> bool:
        return self.name == "eyelink"

    def make(self, config: Config) -> Source:
        if self.name == "eyelink":
            from gazed.sources.eyelink.source import EyeLinkSource

            return EyeLinkSource(config.tracker, config.geometry(), config.recording.folder_path())
        if self.name == "mouse":
            from gazed.sources.mouse import MouseSource

            return MouseSource(config.geometry())
        if self.name == "simulate":
            from gazed.sources.simulator import Observer, SimulatorSource

            observer = Observer(binocular=self.binocular)
            return SimulatorSource(
                config.geometry(), config.tracker.rate_hz, self.seed, observer, self.speed, self.seconds
            )
        from gazed.sources.replay import ReplaySource

        return ReplaySource(self.read(Path(self.name)), self.speed, self.seconds, self.loop)

    def pipeline_settings(self, config: Config) -> PipelineSettings:
        if not self._is_file:
            return config.pipeline
        from gazed.formats.session.reader import pipeline_settings_for

        return pipeline_settings_for(Path(self.name), config.pipeline if self.has_own_settings else None)

    def warn_of_other_model(self, model_sha256: str) -> None:
        if self._is_file:
            from gazed.formats.session.reader import model_mismatch

            if warning := model_mismatch(Path(self.name), model_sha256):
                warnings.warn(warning, stacklevel=1)

    @property
    def _is_file(self) -> bool:
        return self.name not in NAMED_SOURCES
