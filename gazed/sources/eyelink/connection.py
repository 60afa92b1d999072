"""One connection to the tracker, set up as gazed needs it."""

import re
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter, sleep
from typing import Any, NamedTuple

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.eyelink.forwarding_display import open_display
from gazed.sources.eyelink.settings import TrackerSettings
from gazed.sources.eyelink.tracker_text import pixel_bounds
from gazed.wire.tracker_codes import IN_DISCONNECT_MODE, IN_RECORD_MODE

_REPLY_S = 0.1
_LAYOUTS, _USUAL_LAYOUT = ("H3", "HV3", "HV5", "HV9", "HV13"), "HV9"
# What a tracker replies in place of a value
_NO_VALUE = re.compile("unknown|not supported|error", re.IGNORECASE)


class Mode(NamedTuple):
    """The tracker's sampling rate and the levels of its two filters."""

    rate_hz: int
    link_filter: int
    file_filter: int

    @classmethod
    def asked_by(cls, settings: TrackerSettings) -> "Mode":
        """The mode that the config asks for.

        Args:
            settings: The config's [tracker] section.
        """
        return cls(settings.rate_hz, settings.link_filter, settings.file_filter)

    @property
    def delay_ms(self) -> float:
        """SR Research gives 2 ms at 1000 Hz, and a sample more for each level of the link filter."""
        period_ms = 1e3 / self.rate_hz
        return 1.0 + period_ms * (1 + self.link_filter)

    def __str__(self) -> str:
        return f"{self.rate_hz} Hz, link filter {self.link_filter}, file filter {self.file_filter}"


class Connection:
    """Connects when made. Drop it after `close`: a closed pylink object sends to the default address.

    Args:
        pylink: The library.
        settings: The tracker's address, rate and filters.
        screen: The screen whose pixels gaze is to be in.
        on_alert: Gets each of the library's error messages.

    Raises:
        GazedError: No tracker answers, or it refuses the settings.
    """

    def __init__(
        self, pylink: Any, settings: TrackerSettings, screen: Screen, on_alert: Callable[[str], None]
    ) -> None:
        self._pylink, self._settings = pylink, settings
        self._screen_command = f"screen_pixel_coords = {pixel_bounds(screen)}"
        # First, because on Windows an alert with no display to take it opens a dialog and waits for a click.
        self.display = open_display(pylink, on_alert)
        try:
            self.eyelink = pylink.EyeLink(settings.address)
        except RuntimeError as error:
            pylink.closeGraphics()
            raise GazedError(
                f"no EyeLink answers at {settings.address} ({error}): check the cable, that the Host PC runs "
                "the tracker program, and that this PC's address is on its network (usually 100.1.1.2)"
            ) from error
        try:
            self.eyelink.setOfflineMode()
            self.configure()  # only now, because pylink's constructor overwrites settings
        except (RuntimeError, GazedError) as error:
            self.close()
            raise GazedError(f"cannot set the tracker up: {error}; see [tracker] in the config") from error

    def configure(self) -> None:
        """Send the config's screen, filters and rate."""
        self.command(self._screen_command)
        # The tracker places its targets when it gets this, so they would stay where an older screen had them.
        layout = self.read_setting("calibration_type")
        self.command(f"calibration_type = {layout if layout in _LAYOUTS else _USUAL_LAYOUT}")
        self.command(f"heuristic_filter {self._settings.link_filter} {self._settings.file_filter}")
        self.command(f"sample_rate = {self._settings.rate_hz}")

    def command(self, text: str) -> None:
        """Send a command and wait for the tracker to take it.

        Args:
            text: One ASCII line.

        Raises:
            GazedError: The tracker refused it or did not answer.
        """
        try:
            # The library uses the text as a printf format.
            if code := self.eyelink.sendCommand(text.replace("%", "%%")):
                raise RuntimeError(f"code {code}")
        except RuntimeError as error:
            raise GazedError(f"the tracker did not take {text!r}: {error}") from error

    def read_setting(self, name: str) -> str | None:
        """The value of one of the tracker's settings, or None if it does not tell.

        Args:
            name: As in the command that sets it.
        """
        deadline_s = perf_counter() + _REPLY_S
        with suppress(RuntimeError):
            self.eyelink.readRequest(name)
            while not (reply := self.eyelink.readReply()) and perf_counter() < deadline_s:
                sleep(0.001)
            if reply and not _NO_VALUE.search(reply):
                return reply.strip()
        return None

    def read_mode(self) -> Mode | None:
        """The mode in force, known once a sample has been read; None if the tracker does not say."""
        _eye, rate_hz, _corneal, file_filter, link_filter = self.eyelink.getModeData()
        return Mode(rate_hz, link_filter, file_filter) if rate_hz > 0 and link_filter >= 0 else None

    def is_up(self) -> bool:
        """Whether the library thinks so. It may not notice a pulled cable, which only silence shows."""
        return self.eyelink.isConnected() == 1 and not self.eyelink.getCurrentMode() & IN_DISCONNECT_MODE

    def answers(self) -> bool:
        """Whether the tracker takes a command. This costs a round trip, or the library's timeout."""
        try:
            self.command(self._screen_command)
        except GazedError:
            return False
        return True

    def is_recording(self) -> bool:
        """Whether the tracker records. Unlike `isRecording`, this does not block on its abort menu."""
        return bool(self.eyelink.getCurrentMode() & IN_RECORD_MODE)

    def close(self) -> None:
        """Let go of the tracker, and then of the display, which takes any last alert."""
        for step in (self.eyelink.close, self._pylink.closeGraphics):
            with suppress(RuntimeError):
                step()
