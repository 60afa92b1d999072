"""The daemon's side of a script's `tracker`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import msgspec

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Caller, Host
from gazed.sources.eyelink.edf_transfer import destination, fetch_edf
from gazed.sources.eyelink.forwarding_display import ESC_KEY
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.tracker_text import checked_command, pixel_bounds
from gazed.wire.edf_names import tracker_file_name
from gazed.wire.tracker_codes import TRIAL_ERROR, TRIAL_OK

_HEARTBEAT_S = 0.25

ARGUMENTS: dict[str, Any] = {
    "sendCommand": tuple[str],
    "startRecording": tuple[int, int],
    "stopRecording": tuple[()],
    "setOfflineMode": tuple[()],
    "isRecording": tuple[()],
    "isConnected": tuple[()],
    "getTrackerVersionString": tuple[()],
    "eyeAvailable": tuple[()],
    "openDataFile": tuple[str],
    "closeDataFile": tuple[()],
    "receiveDataFile": tuple[str, str],
    "doTrackerSetup": tuple[()],
    "doDriftCorrect": tuple[int, int, int, int],
}


class ScriptCalls:
    def __init__(self, link: Link, host: Host, screen: Screen, folder: Path) -> None:
        self._link, self._host, self._screen, self._folder = link, host, screen, folder
        self._caller: Caller
        self._open_file: str | None = None
        self._unfetched: set[str] = set()
        self._slow_state = ""
        self._heartbeat_due_s = 0.0

    def serve(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        self._caller = caller
        try:
            return getattr(self, name)(*msgspec.convert(list(args), ARGUMENTS[name]))
        except (GazedError, msgspec.ValidationError, RuntimeError, OverflowError, OSError) as error:
            self._link.check_after_failure()
            if isinstance(error, GazedError):
                raise
            raise GazedError(f"{name} failed: {error}") from error

    def sendCommand(self, text: str) -> None:
        self._link.command(checked_command(text, self._screen))

    def startRecording(self, file_samples: int, file_events: int) -> None:
        self._link.start(int(file_samples != 0), int(file_events != 0))

    def stopRecording(self) -> None:
        self._link.stop()

    def setOfflineMode(self) -> None:
        self._link.stop()
        if self._link.connection:
            self._link.connection.eyelink.setOfflineMode()

    def isRecording(self) -> int:
        if self._link.connection is None:
            return TRIAL_ERROR
        code = self._link.connection.eyelink.isRecording()
        if code != TRIAL_OK:
            self._link.stop()
        return code or (TRIAL_OK if self._link.is_recording else TRIAL_ERROR)

    def isConnected(self) -> int:
        return int(self._link.connection is not None)

    def getTrackerVersionString(self) -> str:
        return self._link.connected().eyelink.getTrackerVersionString()

    def eyeAvailable(self) -> int:
        return self._link.connected().eyelink.eyeAvailable()

    def openDataFile(self, name: str) -> None:
        name = tracker_file_name(name)
        with self._slow("transferring", "openDataFile") as eyelink:
            if name in self._unfetched:  # a script started anew; the tracker would overwrite the first run
                saved = self._fetch(name, f"unfetched/{name.lower()}")
                self._host.notify(f"{name} was opened again without being fetched; the old one is {saved}")
            if code := eyelink.openDataFile(name):
                raise GazedError(f"the tracker could not open {name} (code {code}); is its disk full?")
            self._open_file = name
            self._unfetched.add(name)
            eyelink.sendMessage(f"DISPLAY_COORDS {pixel_bounds(self._screen)}")

    def closeDataFile(self) -> None:
        with self._slow("transferring", "closeDataFile"):
            self.close_file()

    def receiveDataFile(self, name: str, dest: str) -> str:
        name = tracker_file_name(name)
        with self._slow("transferring", "receiveDataFile"):
            return str(self._fetch(name, dest))

    def doTrackerSetup(self) -> None:
        with self._calibrating("doTrackerSetup") as eyelink:
            eyelink.doTrackerSetup()

    def doDriftCorrect(self, x_px: int, y_px: int, draw: int, allow_setup: int) -> int:
        with self._calibrating("doDriftCorrect") as eyelink:
            try:
                return eyelink.doDriftCorrect(x_px, y_px, draw, allow_setup)
            except RuntimeError as error:
                if "escape" in str(error).lower():  # some versions raise in place of returning the key
                    return ESC_KEY
                raise

    def close_file(self) -> None:
        if code := self._link.connected().eyelink.closeDataFile():
            raise GazedError(f"the tracker could not close its file (code {code})")
        self._open_file = None

    def _fetch(self, name: str, dest: str) -> Path:
        path = destination(self._folder, dest)
        if name == self._open_file:
            self.close_file()
        eyelink = self._link.connected().eyelink
        eyelink.progressUpdate = self._heartbeat
        saved = fetch_edf(eyelink, name, path)
        self._unfetched.discard(name)
        return saved

    @contextmanager
    def _slow(self, state: str, call: str) -> Iterator[Any]:
        """pylink holds the GIL throughout, so clients are told first."""
        eyelink = self._link.connected().eyelink
        if self._link.is_recording:
            raise GazedError(f"{call} would stall gaze while the tracker records: call stopRecording() first")
        self._slow_state, self._heartbeat_due_s = state, 0.0
        self._heartbeat()
        try:
            yield eyelink
        finally:
            self._link.announce("idle")

    @contextmanager
    def _calibrating(self, call: str) -> Iterator[Any]:
        display = self._link.connected().display
        with self._slow("calibrating", call) as eyelink, display.shown_by(self._caller):
            yield eyelink

    def _heartbeat(self, *_progress: object) -> int:
        if perf_counter() >= self._heartbeat_due_s:
            self._link.announce(self._slow_state)
            self._heartbeat_due_s = perf_counter() + _HEARTBEAT_S
        return 0  # lets a transfer go on
