"""One connection to the tracker, set up as gazed needs it."""

from contextlib import suppress
from time import perf_counter
from typing import Any, NamedTuple

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.eyelink.forwarding_display import open_display
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.tracker_text import pixel_bounds

IN_RECORD_MODE = 4
IN_DISCONNECT_MODE = 16384


class Mode(NamedTuple):
    rate_hz: int
    link_filter: int
    file_filter: int

    @classmethod
    def asked_by(cls, settings: TrackerSettings) -> "Mode":
        return cls(settings.rate_hz, settings.link_filter, settings.file_filter)

    @property
    def delay_ms(self) -> float:
        """SR Research gives 2 ms at 1000 Hz, and a sample more for each level of the link filter."""
        period_ms = 1e3 / self.rate_hz
        return 1.0 + period_ms * (1 + self.link_filter)

    def __str__(self) -> str:
        return f"{self.rate_hz} Hz, link filter {self.link_filter}, file filter {self.file_filter}"


class Connection:
    """Drop it after `close`: a closed pylink object sends to the default address."""

    def __init__(self, pylink: Any, settings: TrackerSettings, screen: Screen) -> None:
        try:
            self.eyelink = pylink.EyeLink(settings.address)
        except RuntimeError as error:
            raise GazedError(
                f"no EyeLink answers at {settings.address} ({error}): check the cable, that the Host PC runs "
                "the tracker program, and that this PC's address is on its network (usually 100.1.1.2)"
            ) from error
        self._pylink = pylink
        self._screen_command = f"screen_pixel_coords = {pixel_bounds(screen)}"
        try:
            self.display = open_display(pylink, self.eyelink.exitCalibration)
            self.eyelink.setOfflineMode()
            # After connecting, because pylink's constructor overwrites settings.
            self.command(self._screen_command)
            self.command(f"heuristic_filter {settings.link_filter} {settings.file_filter}")
            self.command(f"sample_rate = {settings.rate_hz}")
        except (RuntimeError, GazedError) as error:
            self.close()
            raise GazedError(f"cannot set the tracker up: {error}; see [tracker] in the config") from error

    def command(self, text: str) -> None:
        try:
            code = self.eyelink.sendCommand(text)
        except RuntimeError as error:
            raise GazedError(f"the tracker did not take {text!r}: {error}") from error
        if code:
            raise GazedError(f"the tracker did not take {text!r}: {self.eyelink.getLastMessage() or code}")

    def read_mode(self) -> Mode | None:
        """Valid once a sample has been read; None if the tracker does not say."""
        _eye, rate_hz, _corneal, file_filter, link_filter = self.eyelink.getModeData()
        return Mode(rate_hz, link_filter, file_filter) if rate_hz > 0 and link_filter >= 0 else None

    def read_clocks(self) -> tuple[float, float]:
        """Host seconds and tracker milliseconds at one moment."""
        before_s = perf_counter()
        tracker_ms = self.eyelink.trackerTimeUsec() / 1e3
        return (before_s + perf_counter()) / 2, tracker_ms

    def is_up(self) -> bool:
        """A pulled cable may go unnoticed here; only silence shows it."""
        return self.eyelink.isConnected() == 1 and not self.eyelink.getCurrentMode() & IN_DISCONNECT_MODE

    def answers(self) -> bool:
        """Costs a round trip, or pylink's timeout."""
        try:
            self.command(self._screen_command)
        except GazedError:
            return False
        return True

    def is_recording(self) -> bool:
        """`isRecording` would block while the Host PC shows its abort menu."""
        return bool(self.eyelink.getCurrentMode() & IN_RECORD_MODE)

    def close(self) -> None:
        for step in (self._pylink.closeGraphics, self.eyelink.close):
            with suppress(RuntimeError):
                step()
