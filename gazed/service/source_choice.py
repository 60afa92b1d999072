"""Making the source that `--source` names. A new kind of source is one entry in `_NAMED_SOURCES`."""

import math
import pkgutil
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats import read
from gazed.settings import PipelineSettings
from gazed.sources.base import Source

if TYPE_CHECKING:
    from gazed.formats import Recording


class _Entry(NamedTuple):
    class_name: str  # "module:Class", imported only when it is chosen
    arguments: Callable[["SourceChoice", Config], tuple[Any, ...]]  # for that class
    is_played: bool = False  # it takes --speed, --seconds and --loop


def _simulator_arguments(choice: "SourceChoice", config: Config) -> tuple[Any, ...]:
    from gazed.sources.simulator import Observer

    observer = Observer(binocular=choice.binocular)
    return config.geometry(), config.tracker.rate_hz, choice.seed, observer, choice.speed, choice.seconds


_NAMED_SOURCES = {
    "eyelink": _Entry(
        "gazed.sources.eyelink.source:EyeLinkSource",
        lambda _, config: (config.tracker, config.geometry(), config.recording.folder_path()),
    ),
    "lsl": _Entry("gazed.sources.lsl.source:LslSource", lambda _, config: (config.lsl, config.geometry())),
    "simulate": _Entry("gazed.sources.simulator:SimulatorSource", _simulator_arguments, is_played=True),
    "mouse": _Entry("gazed.sources.mouse:MouseSource", lambda _, config: (config.geometry(),)),
}
_FILE = _Entry(
    "gazed.sources.replay:ReplaySource",
    lambda choice, _: (choice.read(Path(choice.name)), choice.speed, choice.seconds, choice.loop),
    is_played=True,
)


@dataclass(frozen=True)
class SourceChoice:
    """The source that the user asked for, checked but not yet made.

    Attributes:
        name: One of the named sources, or a file.
        read: Opens a file.
        speed: How many times as fast as real time a file or the simulator plays.
        seconds: After how much gaze it ends.
        loop: Whether a file plays again and again.
        seed: Which observer to simulate.
        binocular: Whether to simulate both eyes.
        has_own_settings: The user gave a config, which outranks the one in a session file.
    """

    name: str
    read: Callable[[Path], "Recording"] = read
    speed: float = 1.0
    seconds: float | None = None
    loop: bool = False
    seed: int = 0
    binocular: bool = False
    has_own_settings: bool = False

    def __post_init__(self) -> None:
        if self._entry is _FILE and not Path(self.name).exists():
            raise GazedError(
                f"{self.name}: no such file, and not one of the sources {', '.join(_NAMED_SOURCES)}"
            )
        if not 0 < self.speed < math.inf:
            raise GazedError(f"--speed must be a number above 0, not {self.speed:g}")
        if self.seconds is not None and not self.seconds > 0:
            raise GazedError(f"--seconds must be above 0, not {self.seconds:g}")
        if not self._entry.is_played and (self.speed != 1 or self.seconds or self.loop):
            raise GazedError(f"--speed, --seconds and --loop do not apply to the {self.name} source")

    @property
    def is_live(self) -> bool:
        """Whether the source says that it gives a participant's own gaze."""
        return self._source_class.traits.is_live

    def make(self, config: Config) -> Source:
        """The source, not yet opened.

        Args:
            config: The daemon's settings.
        """
        return self._source_class(*self._entry.arguments(self, config))

    def pipeline_settings(self, config: Config) -> PipelineSettings:
        """The pipeline's settings: for a session file those it was recorded with, unless a config was given.

        Args:
            config: The daemon's settings.
        """
        if self._entry is not _FILE:
            return config.pipeline
        from gazed.formats.session.reader import pipeline_settings_for

        return pipeline_settings_for(Path(self.name), config.pipeline if self.has_own_settings else None)

    def warn_of_other_model(self, model_sha256: str) -> None:
        """Warn if a session file was recorded with another model, so that its predictions will differ.

        Args:
            model_sha256: Of the model that will be served.
        """
        if self._entry is _FILE:
            from gazed.formats.session.reader import model_mismatch

            if warning := model_mismatch(Path(self.name), model_sha256):
                warnings.warn(warning, stacklevel=1)

    @property
    def _entry(self) -> _Entry:
        return _NAMED_SOURCES.get(self.name, _FILE)

    @property
    def _source_class(self) -> type[Source]:
        return pkgutil.resolve_name(self._entry.class_name)
