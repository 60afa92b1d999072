"""The options of every command that takes a recording."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from gazed.cli.options import ConfigOption
from gazed.formats import ReadOptions, read
from gazed.formats.options import Eyes, Origin, PositionUnit, TimeUnit

if TYPE_CHECKING:
    from gazed.formats import Recording
    from gazed.geometry import Screen

_OPTIONS: dict[str, tuple[Any, str]] = {
    "time_column": (str | None, "A table's column of times."),
    "x_column": (str | None, "A table's column of horizontal gaze."),
    "y_column": (str | None, "A table's column of vertical gaze."),
    "pupil_column": (str | None, "A table's column of pupil sizes."),
    "time_unit": (TimeUnit | None, "The unit of a table's times."),
    "position_unit": (
        PositionUnit | None,
        "The unit of a table's gaze: px; fraction of the screen; deg or rad from the centre; "
        "PsychoPy's height or norm.",
    ),
    "origin": (
        Origin | None,
        "Where a table's pixels or fractions count from. Only from top-left is y down.",
    ),
    "eyes": (Eyes | None, "The eyes in a file that does not name them."),
    "screen_px": (tuple[int, int] | None, "Screen width and height, for a file that lacks them."),
    "encoding": (str | None, "The encoding of a text file, if not UTF-8, UTF-16 or Western European."),
    "as_is": (bool, "Read gaze even if it makes no sense, such as mostly off the screen."),
}


@dataclass(frozen=True)
class Reader:
    """Reads recordings as the command line asked."""

    screen: "Screen | None" = None
    options: ReadOptions = field(default_factory=ReadOptions)

    def read(self, path: str | Path, lean: bool = False) -> "Recording":
        """Read one recording.

        Args:
            path: The file.
            lean: Parse text in a child process.
        """
        return read(path, self.screen, self.options, lean=lean)


def with_file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Turn the command's `reader: Reader` parameter into the column and unit options, and --config.

    A command that needs the settings too declares its own `ConfigOption` parameter, which is then shared.

    Args:
        command: The command's function.
    """
    own = inspect.signature(command, eval_str=True).parameters
    own_config = next((name for name in own if own[name].annotation == ConfigOption), None)
    keyword = functools.partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    parameters = [own[name].replace(kind=inspect.Parameter.KEYWORD_ONLY) for name in own if name != "reader"]
    if own_config is None:
        parameters.append(keyword("config", default=None, annotation=ConfigOption))
    for name, (kind, text) in _OPTIONS.items():
        option = typer.Option(f"--{name.replace('_', '-')}", help=text, rich_help_panel="Reading files")
        annotation = Annotated[kind, option]  # type: ignore[valid-type]
        parameters.append(keyword(name, default=getattr(ReadOptions, name), annotation=annotation))

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        from gazed.config import load_config

        options = ReadOptions(**{name: arguments.pop(name) for name in _OPTIONS})
        config = arguments[own_config] if own_config else arguments.pop("config")
        command(**arguments, reader=Reader(load_config(config).geometry(), options))

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
