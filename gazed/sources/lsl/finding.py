"""Choosing the tracker's stream among those that LSL finds."""

from collections.abc import Sequence
from typing import Any

from gazed.errors import GazedError
from gazed.sources.lsl.library import OWN_SOURCE_ID
from gazed.sources.lsl.settings import LslSettings

_GAZE_TYPES = ("gaze", "eyetracker")  # Tobii Pro's app uses the second
_SEARCH_S = 1.0  # long enough to hear from every stream, so that a second one is noticed
_SEARCHES = 5


def find_stream(pylsl: Any, settings: LslSettings) -> Any:
    """The `StreamInfo` of the named stream, or of the only one that holds gaze.

    Args:
        pylsl: The module.
        settings: The config's [lsl].

    Raises:
        GazedError: None was found within a few seconds, or several were.
    """
    for _ in range(_SEARCHES):
        streams = pylsl.resolve_streams(_SEARCH_S)
        wanted = [stream for stream in streams if _is_wanted(stream, settings.stream)]
        if len(wanted) == 1:
            return wanted[0]
        if wanted:
            raise GazedError(
                f"several LSL streams could be the tracker: {_listed(wanted)}. "
                "Choose one by its name or source id, with lsl.stream in the config"
            )
    sought = f"named {settings.stream!r}" if settings.stream else "of type Gaze"
    place = "the network" if settings.search_network else "this PC"
    advice = "Start the tracker's LSL app"
    if not settings.search_network:
        advice += "; if it runs on another PC, set lsl.search_network = true"
    if streams:
        advice += f". Or set lsl.stream to one of these: {_listed(streams)}"
    raise GazedError(f"there is no LSL stream {sought} on {place}. {advice}")


def is_successor(stream: Any, earlier: Any) -> bool:
    """Whether a stream comes from the same app as an earlier one, started again.

    Args:
        stream: The `StreamInfo` of one that has been found.
        earlier: That of the one which fell silent.
    """
    if stream.uid() == earlier.uid() or stream.hostname() != earlier.hostname():
        return False
    has_same_id = bool(earlier.source_id()) and stream.source_id() == earlier.source_id()
    return stream.type() == earlier.type() and (has_same_id or stream.name() == earlier.name())


def _is_wanted(stream: Any, name: str | None) -> bool:
    if name:
        return name in (stream.name(), stream.source_id())
    return stream.type().lower() in _GAZE_TYPES and not stream.source_id().startswith(OWN_SOURCE_ID)


def _listed(streams: Sequence[Any]) -> str:
    return ", ".join(
        sorted(
            f"{each.name()!r} (type {each.type()!r}, source id {each.source_id()!r}, on {each.hostname()})"
            for each in streams
        )
    )
