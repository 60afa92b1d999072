"""pylink's familiar calls, served by the daemon, which owns the tracker's one connection."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter, sleep
from typing import TYPE_CHECKING, Any, Protocol

import msgspec

from gazed.client.tracker_advice import missing_call
from gazed.client.tracker_backdrop import Backdrop
from gazed.errors import GazedError
from gazed.wire.calibration import Calibration, Procedure
from gazed.wire.calibration_display import CalibrationDisplay
from gazed.wire.edf_names import path_in_data_folder, tracker_file_name
from gazed.wire.protocol import Status
from gazed.wire.tracker_codes import (
    ESC_KEY,
    IN_IDLE_MODE,
    IN_RECORD_MODE,
    KB_PRESS,
    TERMINATE_KEY,
    TRIAL_ERROR,
    TRIAL_OK,
)

_QUICK_S = 15.0  # outlasts the wait for a lost link
_TRANSFER_S = 1800.0
_OPERATOR_S = 4 * 3600.0  # the call ends when a person says so


class TrackerError(GazedError, RuntimeError):
    """A call of `gaze.tracker` failed. It is a `RuntimeError` too, which is what pylink raises."""


class _Client(Protocol):
    @property
    def status(self) -> Status: ...

    def call(self, name: str, *args: Any, timeout_s: float | None = ..., callbacks: object = ...) -> Any: ...

    def mark(self, text: str) -> None: ...

    def begin_trial(self) -> None: ...


@contextmanager
def _as_tracker_error() -> Iterator[None]:
    try:
        yield
    except GazedError as error:
        raise TrackerError(str(error)) from error


class _Callbacks:
    """The script's display, except that after `exitCalibration` its next key ends the call."""

    def __init__(self, display: CalibrationDisplay) -> None:
        self._display = display
        self.wants_exit = False

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        keys = self._display.get_input_key()
        return [(TERMINATE_KEY, 0)] if self.wants_exit else keys

    def __getattr__(self, name: str) -> Any:
        return getattr(self._display, name)


class TrackerProxy:
    """The EyeLink, as `gaze.tracker`. A call that fails raises `TrackerError`.

    On any source but an EyeLink the calls succeed and do nothing, so a script also runs at a desk.

    Args:
        client: The connection to the daemon.
    """

    def __init__(self, client: _Client) -> None:
        self._client = client
        self._callbacks: _Callbacks | None = None
        self._file_name = ""
        self._pretends_to_record = self._break_pressed = False

    if not TYPE_CHECKING:  # so that a type checker still reports a wrong name

        def __getattr__(self, name: str) -> Any:
            raise missing_call(name)

    def sendMessage(self, message_text: str) -> int:
        """Write a message, stamped now, into the EDF and the session file. It never blocks.

        Args:
            message_text: The EDF gets its first 130 characters.
        """
        with _as_tracker_error():
            self._client.mark(str(message_text))
        return 0

    def sendCommand(self, command_text: str) -> int:
        """Send a command, and wait until the tracker has taken it.

        Args:
            command_text: Such as "calibration_type = HV9". A setting lasts until the script ends.
        """
        self._call("sendCommand", command_text)
        return 0

    def setCalibrationType(self, calibration_type: str) -> None:
        """Choose the calibration's targets.

        Args:
            calibration_type: H3, HV3, HV5, HV9 or HV13.
        """
        self.sendCommand(f"calibration_type = {calibration_type}")

    def startRecording(
        self, file_samples: int = 1, file_events: int = 1, link_samples: int = 1, link_events: int = 1
    ) -> int:
        """Start a trial's recording. Gaze flows from here to `stopRecording`.

        Args:
            file_samples: Whether samples go into the EDF.
            file_events: Whether the tracker's own events do.
            link_samples: Ignored: samples always come over the link.
            link_events: Ignored: gazed detects events itself.
        """
        if self._has_tracker:
            self._call("startRecording", int(file_samples), int(file_events))
        else:
            with _as_tracker_error():
                self._client.begin_trial()
        self._pretends_to_record = True
        return TRIAL_OK

    def stopRecording(self) -> None:
        """End the recording."""
        self._call("stopRecording")
        self._pretends_to_record = False

    def setOfflineMode(self) -> None:
        """End any recording, and leave the Host PC idle."""
        self._call("setOfflineMode")
        self._pretends_to_record = False

    def isRecording(self) -> int:
        """As in pylink, 0 *while* recording; else -1, or the operator's 1 (repeat), 2 (skip) or 3 (abort)."""
        pretended = TRIAL_OK if self._pretends_to_record else TRIAL_ERROR
        return self._call("isRecording", timeout_s=_OPERATOR_S, without_tracker=pretended)

    def waitForBlockStart(self, maxwait: float, samples: int = 1, events: int = 0) -> int:
        """Wait until gaze flows. Returns 1 if it does, and 0 if the time ran out.

        Args:
            maxwait: In milliseconds.
            samples: Ignored.
            events: Ignored.
        """
        deadline_s = perf_counter() + maxwait / 1e3
        while self._client.status.state != "streaming" and perf_counter() < deadline_s:
            sleep(0.001)
        return int(self._client.status.state == "streaming")

    def isConnected(self) -> int:
        """1, or 0 while the link is down; -1, as in pylink's dummy mode, without an EyeLink."""
        return self._call("isConnected", without_tracker=-1)

    def getCurrentMode(self) -> int:
        """pylink's flags for what the tracker is doing, such as 4 while it records."""
        pretended = IN_RECORD_MODE if self._pretends_to_record else IN_IDLE_MODE
        return self._call("getCurrentMode", without_tracker=pretended)

    def getTrackerVersion(self) -> int:
        """3 for an EyeLink 1000 or later; 0 without an EyeLink."""
        return self._call("getTrackerVersion", without_tracker=0)

    def getTrackerVersionString(self) -> str:
        """Such as "EYELINK CL 5.15". It ends with a number even without an EyeLink, for scripts to parse."""
        return self._call("getTrackerVersionString", without_tracker="NO EYELINK 0.00")

    def eyeAvailable(self) -> int:
        """While recording: 0 left, 1 right, 2 both."""
        return self._call("eyeAvailable", without_tracker=2)

    def trackerTime(self) -> float:
        """The time now in milliseconds, on the clock of the samples and events, whatever the source."""
        with _as_tracker_error():
            return self._client.call("tracker_time", timeout_s=_QUICK_S)

    def trackerTimeUsec(self) -> float:
        """`trackerTime` in microseconds."""
        return self.trackerTime() * 1e3

    def getLastButtonPress(self) -> tuple[int, float]:
        """The button last pressed on the Host PC's box, and its tracker time; 0 if none since last asked."""
        return tuple(self._call("getLastButtonPress", without_tracker=(0, 0)))

    def getButtonStates(self) -> int:
        """A bit for each button that is down, the lowest for button 1."""
        return self._call("getButtonStates", without_tracker=0)

    def flushKeybuttons(self, enable_buttons: int = 0) -> int:
        """Forget the Host PC's earlier keys and buttons.

        Args:
            enable_buttons: With 1, later presses are also queued for `readKeyButton`.
        """
        return self._call("flushKeybuttons", int(enable_buttons), without_tracker=0)

    def readKeyButton(self) -> tuple[int, int, int, int, float]:
        """The Host PC's next key or button: key, button or modifiers, change, scan code and time; or 0s."""
        return tuple(self._call("readKeyButton", without_tracker=(0, 0, 0, 0, 0)))

    def sendKeybutton(self, code: int, mods: int = 0, state: int = KB_PRESS) -> int:
        """Act as if a key or button were pressed on the Host PC.

        Args:
            code: The key, or 0xFF00 for a button.
            mods: Its modifiers, or the button's number.
            state: 10 for a press, -1 for a release.
        """
        return self._call("sendKeybutton", int(code), int(mods), int(state), without_tracker=0)

    def bitmapBackdrop(
        self,
        iwidth: int,
        iheight: int,
        pixels: Sequence[Sequence[Any]],
        xs: int,
        ys: int,
        width: int,
        height: int,
        xd: int,
        yd: int,
        xferoptions: int,
    ) -> None:
        """Show a picture behind the gaze cursor on the Host PC. Call it between trials.

        Args:
            iwidth: The picture's width.
            iheight: Its height.
            pixels: Its rows, of (red, green, blue) or of 0xAARRGGBB. A numpy array will do.
            xs: The left of the part to show.
            ys: The top of that part.
            width: Its width; 0 for all.
            height: Its height; 0 for all.
            xd: Where its left goes, in tracker pixels.
            yd: Where its top goes.
            xferoptions: pylink's `BX_...` flags.
        """
        try:
            picture = Backdrop(pixels, int(xs), int(ys), int(width or iwidth), int(height or iheight))
        except (TypeError, ValueError) as error:
            raise TrackerError(f"bitmapBackdrop cannot use these pixels: {error}") from error
        arguments = picture.width, picture.height, int(xd), int(yd), int(xferoptions)
        self._call("bitmapBackdrop", *arguments, timeout_s=_TRANSFER_S, callbacks=picture)

    def imageBackdrop(
        self,
        filename: "str | os.PathLike[str]",
        Xs: int,
        Ys: int,
        width: int,
        height: int,
        Xd: int,
        Yd: int,
        xferoptions: int,
    ) -> None:
        """Like `bitmapBackdrop`, from an image file on the script's PC.

        Args:
            filename: Any image that Pillow reads.
            Xs: The left of the part to show.
            Ys: The top of that part.
            width: Its width; 0 for all.
            height: Its height; 0 for all.
            Xd: Where its left goes, in tracker pixels.
            Yd: Where its top goes.
            xferoptions: pylink's `BX_...` flags.
        """
        from PIL import Image

        with Image.open(filename) as image:
            (across, down), colours = image.size, iter(image.convert("RGB").tobytes())
        pixels = list(zip(colours, colours, colours, strict=True))
        rows = [pixels[row * across : (row + 1) * across] for row in range(down)]
        self.bitmapBackdrop(across, down, rows, Xs, Ys, width, height, Xd, Yd, xferoptions)

    def openDataFile(self, name: str) -> int:
        """Begin an EDF on the tracker. An older one of that name is first saved under `unfetched/`.

        Args:
            name: Up to eight letters, digits or underscores, with or without ".edf".
        """
        with _as_tracker_error():
            tracker_file_name(name)
        self._call("openDataFile", name, timeout_s=_TRANSFER_S)
        self._file_name = name
        return 0

    def closeDataFile(self) -> int:
        """End the EDF."""
        self._call("closeDataFile", timeout_s=_TRANSFER_S)
        return 0

    def receiveDataFile(self, src: str = "", dest: "str | os.PathLike[str]" = "") -> Path | None:
        """Fetch an EDF into the daemon's data folder.

        Args:
            src: Its name on the tracker; by default the last one that this script opened.
            dest: A path inside that folder; by default the same name.

        Returns:
            Where it is, which is under a numbered name if `dest` exists; None without an EyeLink.
        """
        src = src or self._file_name
        if not src:
            raise TrackerError("this script opened no EDF: give receiveDataFile the name of one")
        dest = os.fspath(dest) or f"{Path(src).stem}.edf"
        with _as_tracker_error():
            tracker_file_name(src)
            path_in_data_folder(dest)
        saved = self._call("receiveDataFile", src, dest, timeout_s=_TRANSFER_S)
        return Path(saved) if saved else None

    def openGraphicsEx(self, display: CalibrationDisplay) -> None:
        """Say where calibration and drift checks are drawn.

        Args:
            display: Such as a `gazed.stimuli.WindowCalibration`.
        """
        self._callbacks = _Callbacks(display)

    @property
    def display(self) -> CalibrationDisplay | None:
        """What `openGraphicsEx` was last given."""
        return self._callbacks._display if self._callbacks else None

    def doTrackerSetup(self, width: int | None = None, height: int | None = None) -> None:
        """Camera set-up, calibration and validation, until the operator leaves with Escape or O.

        Args:
            width: The screen's width in pixels, which must be the daemon's; it may be left out.
            height: The same for its height.

        Raises:
            TrackerError: Among other causes, the operator pressed Ctrl+C.
        """
        if width and height:
            self.sendCommand(f"screen_pixel_coords = 0 0 {width} {height}")
        self._calibrate("doTrackerSetup")

    def doDriftCorrect(self, x_px: float, y_px: float, draw: int = 1, allow_setup: int = 1) -> int:
        """Check that gaze is where the participant looks, once they or the operator press Space.

        Args:
            x_px: The target's place in tracker pixels, from the left.
            y_px: The same from the top.
            draw: With 0 the screen is left as it is, for a target that the script has drawn.
            allow_setup: Whether Escape leads to `doTrackerSetup`.

        Returns:
            0, or 27 if the check failed or the operator pressed Escape.

        Raises:
            TrackerError: Among other causes, the operator pressed Ctrl+C.
        """
        return self._calibrate("doDriftCorrect", round(x_px), round(y_px), int(draw), int(allow_setup))

    def applyDriftCorrect(self) -> int:
        """Shift gaze by the last drift check's offset, where the Host PC is set to allow that."""
        return self._call("applyDriftCorrect", without_tracker=0)

    def exitCalibration(self) -> None:
        """Make a running `doTrackerSetup` or `doDriftCorrect` return, from its display or another thread."""
        if self._callbacks:
            self._callbacks.wants_exit = True

    def breakPressed(self) -> int:
        """1 if the operator left this script's last calibration or drift check with Ctrl+C, else 0."""
        return int(self._break_pressed)

    def terminalBreak(self, is_set: int) -> None:
        """Set what `breakPressed` gives.

        Args:
            is_set: 1 or 0.
        """
        self._break_pressed = bool(is_set)

    def getCalibrationResult(self) -> int:
        """Of the last calibration, validation or drift check: 0 good, 1 poor, -1 failed, 27 aborted.

        It is 1000 while there is none, and 0 without an EyeLink.
        """
        return self._call("getCalibrationResult", without_tracker=0)

    def getCalibrationMessage(self) -> str:
        """The tracker's text about the last calibration, validation or drift check."""
        return self._call("getCalibrationMessage", without_tracker="")

    def last_result(self, procedure: Procedure | None = None) -> Calibration | None:
        """How this script's last calibration, validation or drift check came out; None if it made none.

        Args:
            procedure: "calibration", "validation" or "drift_check"; by default whichever came last.
        """
        return msgspec.convert(self._call("last_result", procedure), Calibration | None)

    def close(self) -> None:
        """Leave the tracker idle. The daemon keeps its connection for the next script."""
        self.stopRecording()

    @property
    def _has_tracker(self) -> bool:
        return self._client.status.traits.has_tracker_calls

    def _calibrate(self, name: str, *args: int) -> int:
        if (callbacks := self._callbacks) is None:
            raise TrackerError("calibration needs a window: call tracker.openGraphicsEx(display) first")
        callbacks.wants_exit = self._break_pressed = False
        if self._has_tracker and hasattr(callbacks, "prepare"):
            callbacks.prepare(name == "doDriftCorrect")
        code = self._call(name, *args, timeout_s=_OPERATOR_S, callbacks=callbacks, without_tracker=0)
        if code == TERMINATE_KEY and not callbacks.wants_exit:
            self._break_pressed = True
            raise TrackerError(f"{name} was ended with Ctrl+C")
        return ESC_KEY if code == TERMINATE_KEY else code

    def _call(
        self,
        name: str,
        *args: Any,
        timeout_s: float = _QUICK_S,
        callbacks: object = None,
        without_tracker: Any = None,
    ) -> Any:
        if not self._has_tracker:
            return without_tracker
        with _as_tracker_error():
            return self._client.call(name, *args, timeout_s=timeout_s, callbacks=callbacks)
