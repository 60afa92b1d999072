"""The daemon's side of a script's `tracker`: one method for each call, under pylink's name."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Annotated, Any

import msgspec

from gazed.errors import GazedError
from gazed.geometry import Screen
from gazed.sources.base import Caller, Host
from gazed.sources.eyelink.calibration_results import ResultWatcher
from gazed.sources.eyelink.edf_files import EdfFiles
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.script_settings import ScriptSettings
from gazed.sources.eyelink.tracker_text import checked_command
from gazed.wire import tracker_codes as codes
from gazed.wire.calibration import Calibration, Procedure
from gazed.wire.edf_names import tracker_file_name
from gazed.wire.protocol import Marker

_NO_REPLY = 1000
_RESULT_CODES = {"good": 0, "fair": 1, "poor": 1, "unknown": 1, "failed": -1, "aborted": codes.ESC_KEY}
# pylink's own list, and MESSAGE, by which the tracker's lines about a calibration come over the link
_ECHO_MESSAGES = "link_event_filter = LEFT,RIGHT,FIXATION,FIXUPDATE,SACCADE,BLINK,BUTTON,INPUT,MESSAGE"
_PICTURE_PART_S = 10.0

_Short = Annotated[int, msgspec.Meta(ge=-0x8000, le=0xFFFF)]
_Side = Annotated[int, msgspec.Meta(ge=1, le=4096)]
_NOTHING = tuple[()]

# These change the tracker or use up its answer, so only the script that holds the tracker may make them.
DRIVING_CALLS: dict[str, Any] = {
    "sendCommand": tuple[str],
    "startRecording": tuple[int, int],
    "stopRecording": _NOTHING,
    "setOfflineMode": _NOTHING,
    "openDataFile": tuple[str],
    "closeDataFile": _NOTHING,
    "receiveDataFile": tuple[str, str],
    "doTrackerSetup": _NOTHING,
    "doDriftCorrect": tuple[_Short, _Short, _Short, _Short],
    "applyDriftCorrect": _NOTHING,
    "bitmapBackdrop": tuple[_Side, _Side, _Short, _Short, _Short],
    "getLastButtonPress": _NOTHING,
    "flushKeybuttons": tuple[_Short],
    "readKeyButton": _NOTHING,
    "sendKeybutton": tuple[_Short, _Short, _Short],
}
ARGUMENTS: dict[str, Any] = {
    **DRIVING_CALLS,
    "isRecording": _NOTHING,
    "isConnected": _NOTHING,
    "getTrackerVersion": _NOTHING,
    "getTrackerVersionString": _NOTHING,
    "getCurrentMode": _NOTHING,
    "eyeAvailable": _NOTHING,
    "getButtonStates": _NOTHING,
    "getCalibrationResult": _NOTHING,
    "getCalibrationMessage": _NOTHING,
    "last_result": tuple[Procedure | None],
}
_NEED_NO_LINK = ("stopRecording", "setOfflineMode", "isRecording", "last_result")
_CALIBRATIONS = ("doTrackerSetup", "doDriftCorrect")
_FAILURES = (GazedError, RuntimeError, OSError)


class ScriptCalls:
    """Serves each name in `ARGUMENTS` by its method here, or else by pylink's method as it is.

    Args:
        link: The link to the tracker.
        host: The daemon.
        screen: The daemon's screen.
        files: The tracker's EDF files.
        settings: What the script has set.
    """

    def __init__(
        self, link: Link, host: Host, screen: Screen, files: EdfFiles, settings: ScriptSettings
    ) -> None:
        self._link, self._host, self._screen = link, host, screen
        self._files, self._settings = files, settings
        self._caller: Caller
        self.results: list[Calibration] = []  # the script's newest of each procedure, oldest first
        self._result_code = _NO_REPLY

    def serve(self, name: str, args: Sequence[Any], caller: Caller) -> Any:
        """Make one call.

        Args:
            name: A key of `ARGUMENTS`.
            args: As the script sent them.
            caller: The script.
        """
        self._caller = caller
        try:
            arguments = msgspec.convert(list(args), ARGUMENTS[name])
        except msgspec.ValidationError as error:
            raise GazedError(f"wrong arguments for {name}: {error}") from error

        def call() -> Any:
            method = getattr(self, f"_{name}", None) or getattr(self._link.connected().eyelink, name)
            return method(*arguments)

        if name in _CALIBRATIONS:  # these would wait for ever on a dead link, and must not run twice
            self._link.turns_out_dead()
        return self.attempt(name, call, name not in _NEED_NO_LINK, may_repeat=name not in _CALIBRATIONS)

    def attempt(self, name: str, call: Callable[[], Any], waits: bool = True, may_repeat: bool = True) -> Any:
        """Run something that uses the link, so that a short outage between trials does not fail it.

        Args:
            name: For the error message.
            call: What to run.
            waits: Wait first for a link that is down.
            may_repeat: Run it once more if it failed because the link had died unnoticed.
        """
        if waits:
            self._link.wait_until_up()
        try:
            return call()
        except _FAILURES as error:
            if self._link.turns_out_dead() and may_repeat:
                return self.attempt(name, call, waits, may_repeat=False)
            if isinstance(error, GazedError):
                raise
            raise GazedError(f"{name} failed: {error}") from error

    def forget_results(self) -> None:
        """Keep one script's calibrations from the next."""
        self.results, self._result_code = [], _NO_REPLY

    @contextmanager
    def slow(self, state: str, call: str) -> Iterator[Any]:
        """Tell the clients of a call that holds the GIL, and so stops the heartbeats. Gives the `EyeLink`.

        Args:
            state: What to announce.
            call: For the error message, if the tracker is recording.
        """
        connection = self._link.connected()
        if self._link.recording and connection.is_recording():
            raise GazedError(f"{call} would stall gaze while the tracker records: call stopRecording() first")
        self._link.stop()
        self._link.announce(state)
        try:
            yield connection.eyelink
        finally:
            self._link.announce("idle")

    def _sendCommand(self, text: str) -> None:
        command = checked_command(text, self._screen)
        self._settings.send(self._link.connected(), command, is_recording=bool(self._link.recording))
        if command.startswith("start_drift_correction"):  # its script then polls for the new result
            self._result_code = _NO_REPLY

    def _startRecording(self, file_samples: int, file_events: int) -> None:
        self._link.start(int(file_samples != 0), int(file_events != 0))

    def _stopRecording(self) -> None:
        self._link.stop()

    def _setOfflineMode(self) -> None:
        self._link.stop()
        if self._link.connection:
            self._link.connection.eyelink.setOfflineMode()

    def _isRecording(self) -> int:
        if self._link.connection is None:
            return codes.TRIAL_ERROR
        code = self._link.connection.eyelink.isRecording()
        return code or (codes.TRIAL_OK if self._link.recording else codes.TRIAL_ERROR)

    def _isConnected(self) -> int:
        return int(self._link.connection is not None)

    def _openDataFile(self, name: str) -> None:
        name = tracker_file_name(name)
        with self.slow("transferring", "openDataFile"):
            self._files.open(name)

    def _closeDataFile(self) -> None:
        with self.slow("transferring", "closeDataFile"):
            self._files.close()

    def _receiveDataFile(self, name: str, dest: str) -> str:
        name = tracker_file_name(name)
        with self.slow("transferring", "receiveDataFile"):
            return str(self._files.fetch(name, dest))

    def _bitmapBackdrop(self, width: int, height: int, x_px: int, y_px: int, options: int) -> None:
        with self.slow("transferring", "bitmapBackdrop") as eyelink:
            # A picture is larger than a request may be, so the script is asked for it in parts.
            rgb = bytearray()
            while len(rgb) < 3 * width * height:
                part = self._caller.ask("picture_part", len(rgb), timeout_s=_PICTURE_PART_S)
                if not part or not isinstance(part, bytes):
                    raise GazedError(f"the backdrop has fewer pixels than {width} x {height}")
                rgb += part
            # The library crashes on pixels of any other shape.
            colours = iter(rgb)
            pixels = list(zip(colours, colours, colours, strict=False))
            rows = [pixels[row * width : (row + 1) * width] for row in range(height)]
            eyelink.bitmapBackdrop(width, height, rows, 0, 0, width, height, x_px, y_px, options)

    def _doTrackerSetup(self) -> int:
        return self._calibrate("doTrackerSetup", lambda eyelink: eyelink.doTrackerSetup())

    def _doDriftCorrect(self, x_px: int, y_px: int, draw: int, allow_setup: int) -> int:
        return self._calibrate(
            "doDriftCorrect", lambda eyelink: eyelink.doDriftCorrect(x_px, y_px, draw, allow_setup)
        )

    def _calibrate(self, name: str, run: Callable[[Any], int | None]) -> int:
        """Returns 0, ESC_KEY, or TERMINATE_KEY if the script's side interrupted it."""
        connection = self._link.connected()
        display = connection.display
        with self.slow("calibrating", name) as eyelink:
            connection.command(_ECHO_MESSAGES)
            eyelink.resetData()
            eyelink.dataSwitch(codes.RECORD_LINK_EVENTS)
            eyelink.terminalBreak(0)  # while a break is set, a drift check passes without being made
            watcher = ResultWatcher(eyelink, self._now_ms, self._report)
            with display.shown_by(self._caller, eyelink.exitCalibration, watcher.hear):
                try:
                    code = run(eyelink) or 0
                except RuntimeError as error:
                    # The library raises for Escape too, and for a call that it was told to leave.
                    if "escape" not in str(error).lower() and not display.is_leaving:
                        raise
                    code = codes.ESC_KEY
                finally:
                    watcher.finish()
                    if display.is_leaving:
                        eyelink.setOfflineMode()
            return codes.TERMINATE_KEY if display.is_leaving else code

    def _now_ms(self) -> float:
        return self._link.clock.tracker_ms(perf_counter())

    def _report(self, result: Calibration, tracker_lines: list[str]) -> None:
        self.results = [*(other for other in self.results if other.procedure != result.procedure), result]
        self._result_code = _RESULT_CODES[result.outcome]
        if result.procedure == "calibration" and result.outcome not in ("failed", "aborted"):
            self._link.needs_calibration = False
        # As markers too, so that a session reads like an EDF to whatever looks for these lines.
        ended_s = perf_counter() - (self._now_ms() - result.ended_ms) / 1e3
        for line in tracker_lines:
            self._host.publish(Marker(line, ended_s, result.ended_ms))
        self._host.publish(result)

    def _last_result(self, procedure: Procedure | None) -> Calibration | None:
        return next((result for result in self.results[::-1] if procedure in (None, result.procedure)), None)

    def _getCalibrationResult(self) -> int:
        """The library has used up the code of whatever ran inside its own calls."""
        if (code := self._link.connected().eyelink.getCalibrationResult()) != _NO_REPLY:
            self._result_code = code
        return self._result_code
