"""The EyeLink as the daemon's source."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from time import perf_counter
from typing import Any

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Arrival, Caller, Host, Source
from gazed.sources.eyelink.connection import Mode
from gazed.sources.eyelink.library import import_pylink
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.script_calls import ARGUMENTS, ScriptCalls
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.tracker_text import edf_message
from gazed.wire.protocol import SourceTraits


class EyeLinkSource(Source):
    """Idle until a script starts recording."""

    name = "eyelink"
    traits = SourceTraits(is_live=True, has_tracker_calls=True, description="an EyeLink tracker")

    def __init__(self, settings: TrackerSettings, screen: Screen | None, folder: Path) -> None:
        if screen is None:
            raise GazedError(
                "an EyeLink needs the screen's size and distance, or degrees would be wrong: "
                "write a config with `gazed init` and pass it with --config"
            )
        self.screen = screen
        self._settings, self._folder = settings, folder
        self._pylink = import_pylink()
        self._link: Link | None = None
        self._take_mode(Mode.asked_by(settings))

    @property
    def link(self) -> Link:
        assert self._link, "the source is not open"
        return self._link

    def open(self, host: Host) -> None:
        self._host = host
        self._link = Link(self._pylink, self._settings, self.screen, host, self._take_mode)
        self._calls = ScriptCalls(self._link, host, self.screen, self._folder)
        self._link.announce("idle")

    def read(self, timeout_s: float) -> Sequence[Arrival]:
        return self.link.read(timeout_s)

    def tracker_time_ms(self, host_s: float) -> float:
        return self.link.clock.tracker_ms(host_s)

    def mark(self, text: str, stamped_s: float) -> None:
        if connection := self.link.connection:
            try:
                connection.eyelink.sendMessage(edf_message(text, (perf_counter() - stamped_s) * 1e3))
            except RuntimeError as error:
                self._host.notify(f"a message did not reach the tracker's EDF: {error}")

    def call(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        if name not in ARGUMENTS:
            return super().call(name, args, caller)
        return self._calls.serve(name, args, caller)

    def close(self) -> None:
        if self._link:
            for step in (self._link.stop, self._calls.close_file, self._link.close):
                with suppress(RuntimeError, GazedError):  # the link may be down
                    step()

    def _take_mode(self, mode: Mode) -> None:
        self.rate_hz, self.delay_ms = float(mode.rate_hz), mode.delay_ms
