"""The part of pylink that gazed uses, with its return codes, delays and faults.

The contract tests run against this and against the real package. The fake's EDF is text.
"""

import math
import operator
import os
import random
import re
import shutil
import sys
from collections import deque
from pathlib import Path
from time import perf_counter, sleep
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

from gazed.sources.eyelink.fake.host_pc import HostPC
from gazed.sources.eyelink.fake.setup_screens import SetupScreens
from gazed.wire import tracker_codes as codes

FAKE = True
__version__ = "0 (fake)"
host_pc = cast(HostPC, None)

_MODE_SWITCH_S = 0.015
_EVENT_EVERY = 300  # samples, between two of the tracker's own events
_VERGENCE_PX = 8.0
_NO_REPLY = 1000
_CTRL = 0xC0
_ERRORS = {
    codes.ESC_KEY: "Escape key pressed",
    codes.TERMINATE_KEY: "Terminate key pressed",
    -1: "Invalid tracker mode",
}
_display: Any = None
_terminated = False  # by Ctrl+C; it outlives the connection


def power_on(tracker: HostPC) -> None:
    """Start afresh.

    Args:
        tracker: What the library is to talk to.
    """
    global host_pc, _display, _terminated
    host_pc, _display, _terminated = tracker, None, False


class KeyInput:
    """A key press.

    Args:
        key: Its code.
        mod: Its modifiers.
    """

    def __init__(self, key: int, mod: int = 0) -> None:
        self.__key__, self.__mod__ = key, mod


class EyeLinkCustomDisplay:
    """The base of a calibration display."""

    def __updateimgsize__(self, width: int, height: int) -> None:
        self._image_px = width, height

    def draw_cross_hair(self: Any) -> None:
        """Call back with a mouse cursor and the search limits, in the pixels of the camera's frame."""
        (x, y), _pressed = self.get_mouse_state()
        width, height = self._image_px
        self.draw_line(x - 4, y, x + 4, y, 5)
        self.draw_lozenge(width // 4, height // 4, width // 2, height // 2, 4)


def openGraphicsEx(eyeCustomDisplay: Any) -> None:
    """Register the one display.

    Args:
        eyeCustomDisplay: An `EyeLinkCustomDisplay`.
    """
    global _display
    if _display or not hasattr(eyeCustomDisplay, "__updateimgsize__"):
        raise RuntimeError("Unable to use new EyeLinkCustomDisplay")
    _display = eyeCustomDisplay


def closeGraphics() -> None:
    """Forget the display."""
    global _display
    _display = None


def _alert(text: str) -> None:
    if _display:
        _display.alert_printf(text)
    else:
        print(text, file=sys.stderr)  # on Windows, a dialog that waits for a click


def _require_integers(*numbers: Any) -> None:
    for number in numbers:
        operator.index(number)


class SampleData(NamedTuple):
    """One eye in one sample."""

    gaze_px: tuple[float, float]
    pupil: float

    def getGaze(self) -> tuple[float, float]:
        """In tracker pixels."""
        return self.gaze_px

    def getPupilSize(self) -> float:
        """0 while the eye is lost."""
        return self.pupil


class Sample(NamedTuple):
    """Both eyes at one time."""

    time_ms: float
    left: SampleData | None
    right: SampleData | None

    def getTime(self) -> float:
        """In tracker milliseconds."""
        return self.time_ms

    def getLeftEye(self) -> SampleData | None:
        """None if it is not tracked."""
        return self.left

    def getRightEye(self) -> SampleData | None:
        """None if it is not tracked."""
        return self.right


def _eye(side: str, x_px: float, y_px: float, pupil: float) -> SampleData | None:
    if side not in host_pc.eyes:
        return None
    if math.isnan(x_px):
        return SampleData((float(host_pc.quirks.missing),) * 2, 0.0)
    return SampleData((x_px, y_px), pupil)


class _Closed:
    def __getattribute__(self, name: str) -> Any:
        raise AssertionError(f"{name} of a closed EyeLink: the real one would send to the default address")


class EyeLink:
    """Samples are made as they are read, for the time at which the real link would have delivered them.

    Args:
        trackeraddress: Only for the error message.
    """

    def __init__(self, trackeraddress: str = "100.1.1.1") -> None:
        os.write(1, b"displayAPI: Connecting\n")
        host_pc.connections += 1
        if host_pc.is_unplugged():
            sleep(0.05)
            _alert("Connection timed out")
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        host_pc.recording = False
        host_pc.obey("saccade_velocity_threshold = 30")
        host_pc.obey("link_event_filter = LEFT,RIGHT,FIXATION,FIXUPDATE,SACCADE,BLINK,BUTTON,INPUT")
        if host_pc.quirks.closes_file:
            host_pc.begin_file(None)
        self._connected_s, self._number = perf_counter(), host_pc.connections
        self._chance = random.Random(0)
        self._first_ms = self._delay_ms = 0.0
        self._next = self._arrived = self._burst_end = 0  # indices of samples in this block
        self._event_due = self._mode_known = self._takes_events = False
        self._item: Any = None
        self._echoes: deque[str] = deque()
        self._screens: SetupScreens | None = None
        self._reply = self._calibration_message = ""

    def _is_cut_off(self) -> bool:
        """Once the cable has been out, this connection stays dead, and does not know it."""
        return self._connected_s <= host_pc.unplugged_s[0] <= perf_counter()

    def _require_link(self) -> None:
        if self._is_cut_off() or not self.isConnected():
            raise RuntimeError("Link terminated or tracker not connected")

    def isConnected(self) -> int:
        """0 once a later connection has taken the tracker."""
        return int(self._number == host_pc.connections)

    def close(self) -> int:
        """After this, any use fails the test."""
        self.__class__ = _Closed  # type: ignore[assignment]
        return 0

    def getCurrentMode(self) -> int:
        """The `IN_..._MODE` flags."""
        if not self.isConnected():
            return codes.IN_DISCONNECT_MODE
        return codes.IN_RECORD_MODE if host_pc.recording else codes.IN_IDLE_MODE

    def getTrackerMode(self) -> int:
        """One of the `EL_..._MODE` codes."""
        return self._screens.mode if self._screens else codes.EL_IDLE_MODE

    def getTrackerVersion(self) -> int:
        """That of an EyeLink 1000."""
        return 3

    def getTrackerVersionString(self) -> str:
        """It ends with a number, which scripts parse."""
        return "EYELINK CL (fake) 5.00"

    def getTrackerInfo(self) -> Any:
        """Only its `getLinkFlags` is faked."""
        return SimpleNamespace(getLinkFlags=lambda: codes.DFILE_IS_OPEN if host_pc.open_file else 0)

    def trackerTimeUsec(self) -> float:
        """Now and then it is 3 ms old."""
        frozen_ms = 3.0 if self._chance.random() < 0.05 else 0.0
        return max(host_pc.time_ms(perf_counter()) - frozen_ms, 0.0) * 1e3

    def sendCommand(self, command_text: str) -> int:
        """Raises if the tracker refuses.

        Args:
            command_text: A printf format.
        """
        if "%" in str.replace(command_text, "%%", ""):
            raise AssertionError("the real library may crash on a % that is not doubled")
        self._require_link()
        if not host_pc.obey(command_text.replace("%%", "%")):
            raise RuntimeError("Unknown Command")
        return 0

    def readRequest(self, text: str) -> int:
        """Ask for a setting's value.

        Args:
            text: Its name.
        """
        self._reply = "" if self._is_cut_off() else host_pc.memory.settings.get(text, "Unknown variable name")
        return 0

    def readReply(self) -> str:
        """The answer to `readRequest`; empty if none came."""
        return self._reply

    def sendMessage(self, message_text: str) -> int:
        """On a dead link it is lost without a word.

        Args:
            message_text: The tracker keeps 130 characters.
        """
        if not self._is_cut_off():
            host_pc.write(f"MSG {host_pc.time_ms(perf_counter()):.3f} {message_text[:130]}")
        return 0

    def setOfflineMode(self) -> None:
        """End any recording."""
        self.stopRecording()

    def resetData(self) -> None:
        """Empty the queue."""
        self._next = self._arrived
        self._echoes.clear()

    def dataSwitch(self, flags: int) -> int:
        """Choose what is queued outside a recording.

        Args:
            flags: `RECORD_LINK_EVENTS` for messages.
        """
        self._takes_events = bool(flags & codes.RECORD_LINK_EVENTS)
        return 0

    def startRecording(self, file_samples: int, file_events: int, link_samples: int, link_events: int) -> int:
        """Returns an error code, and does not raise.

        Args:
            file_samples: Unused.
            file_events: Unused.
            link_samples: Without it no samples come.
            link_events: Whether messages are queued.
        """
        _require_integers(file_samples, file_events, link_samples, link_events)
        if self._is_cut_off():
            return codes.TRIAL_ERROR
        sleep(_MODE_SWITCH_S)
        host_pc.recording, host_pc.abort_code = True, 0
        host_pc.write("START")
        self._delay_ms = 1 + (1 + host_pc.link_filter) * 1e3 / host_pc.rate_hz
        now_ms = host_pc.time_ms(perf_counter())
        self._first_ms = math.floor(now_ms - self._delay_ms) if link_samples else math.inf
        self._next = self._arrived = self._burst_end = 0
        self._mode_known, self._takes_events = False, bool(link_events)
        return 0

    def stopRecording(self) -> None:
        """Samples that have arrived stay in the queue."""
        self._receive()
        if host_pc.recording and not self._is_cut_off():
            host_pc.recording = False
            host_pc.samples_sent += self._arrived
            host_pc.write(f"END {self._arrived} samples")
        sleep(_MODE_SWITCH_S)

    def isRecording(self) -> int:
        """0 while recording."""
        return 0 if host_pc.recording else host_pc.abort_code or codes.TRIAL_ERROR

    def eyeAvailable(self) -> int:
        """-1 until a sample has been read."""
        return ["L", "R", "LR"].index(host_pc.eyes) if self._mode_known else -1

    def getModeData(self) -> tuple[int, ...]:
        """Eye, rate, corneal mode, file filter and link filter, once a sample has been read."""
        if not self._mode_known:
            return -1, *[codes.MISSING_DATA] * 4
        return self.eyeAvailable(), host_pc.rate_hz, 1, host_pc.file_filter, host_pc.link_filter

    def _receive(self) -> None:
        if host_pc.recording and not self._is_cut_off():
            elapsed_ms = host_pc.time_ms(perf_counter()) - self._delay_ms - self._first_ms
            burst = host_pc.quirks.burst
            while self._burst_end <= elapsed_ms * host_pc.rate_hz / 1e3:
                self._arrived = self._burst_end + 1
                self._burst_end += self._chance.randint(1, burst) if burst > 1 else 1

    def getNextData(self) -> int:
        """The type of the next item in the queue, or 0."""
        if self._echoes:
            self._item = SimpleNamespace(getText=self._echoes.popleft().__str__)
            return codes.MESSAGEEVENT
        self._receive()
        index, quirks, self._item = self._next, host_pc.quirks, None
        if index >= self._arrived:
            return 0
        if self._arrived - index > quirks.queue_s * host_pc.rate_hz:
            self._next = self._arrived - round(quirks.queue_s * host_pc.rate_hz / 2)
            return codes.LOSTDATAEVENT
        if self._event_due:
            self._event_due = False
            return codes.STARTFIX
        self._next, self._mode_known, self._event_due = index + 1, True, index % _EVENT_EVERY == 0
        if not (quirks.none_every and self._next % quirks.none_every == 0):
            time_ms, (x_px, y_px, pupil) = self._first_ms + index * 1e3 / host_pc.rate_hz, host_pc.gaze(index)
            self._item = Sample(
                time_ms // 1 if quirks.whole_milliseconds else time_ms,
                _eye("L", x_px - _VERGENCE_PX, y_px, pupil),
                _eye("R", x_px, y_px, pupil),
            )
        return codes.SAMPLE_TYPE

    def getFloatData(self) -> Any:
        """The item that `getNextData` announced."""
        return self._item

    def getLastButtonPress(self) -> tuple[int, int]:
        """The button and its time, or zeros if none was pressed since the last call."""
        press = host_pc.buttons.pop() if host_pc.buttons else (0, 0)
        host_pc.buttons.clear()
        return press

    def getButtonStates(self) -> int:
        """A button stays down until it is read."""
        return sum({1 << (button - 1) for button, _ in host_pc.buttons})

    def readKeyButton(self) -> tuple[int, ...]:
        """The oldest press, or zeros."""
        if not host_pc.buttons:
            return 0, 0, 0, 0, 0
        button, time_ms = host_pc.buttons.popleft()
        return codes.KB_BUTTON, button, codes.KB_PRESS, 0, time_ms

    def flushKeybuttons(self, enable_buttons: int) -> int:
        """Forget earlier presses.

        Args:
            enable_buttons: Unused.
        """
        host_pc.buttons.clear()
        return 0

    def sendKeybutton(self, code: int, mods: int, state: int) -> int:
        """Press a button. Keys have no effect.

        Args:
            code: `KB_BUTTON` for a button.
            mods: Its number.
            state: `KB_PRESS` for a press.
        """
        if (code, state) == (codes.KB_BUTTON, codes.KB_PRESS) and mods > 0:
            host_pc.obey(f"fake_button {mods}")
        return 0

    def bitmapBackdrop(self, iwidth: int, iheight: int, pixels: Any, *place_and_options: int) -> None:
        """Keep the picture.

        Args:
            iwidth: Its width.
            iheight: Its height.
            pixels: A list of rows.
            *place_and_options: Seven numbers.
        """
        if len(place_and_options) != 7:
            raise TypeError("function takes exactly 10 arguments")
        _require_integers(iwidth, iheight, *place_and_options)
        if not isinstance(pixels, list) or [len(row) for row in pixels] != [iwidth] * iheight:
            raise AssertionError("the real library crashes on pixels of another shape")
        self._require_link()
        host_pc.backdrop = pixels

    def openDataFile(self, name: str) -> int:
        """Overwrites a file of that name.

        Args:
            name: Up to eight characters, and an ending.
        """
        if not re.fullmatch(r"[a-z0-9]\w{0,7}(\.edf)?", name, re.ASCII | re.IGNORECASE):
            _alert("The EDF file name is not valid.\n")
            raise RuntimeError("Unexpected EOL")
        self._require_link()
        sleep(_MODE_SWITCH_S)
        host_pc.begin_file(name.upper())
        return 0

    def closeDataFile(self) -> int:
        """Harmless if none is open."""
        self._require_link()
        host_pc.begin_file(None)
        return 0

    def progressUpdate(self, *progress: Any) -> int:
        """Replaced by whoever wants to follow a transfer.

        Args:
            *progress: The file's name, its size, and the bytes received.
        """
        return 0

    def receiveDataFile(self, src: str, dest: str) -> int:
        """Returns the size. A file that is still open is not sent.

        Args:
            src: Its name on the tracker.
            dest: Where to write it.
        """
        self._require_link()
        file = host_pc.folder / src.upper()
        if not file.is_file() or file.name == host_pc.open_file:
            raise RuntimeError("File size is negative")
        sleep(0.05)
        size = file.stat().st_size
        self.progressUpdate(src, size, size)
        try:
            shutil.copyfile(file, dest)
        except OSError:
            raise RuntimeError("Error writing file") from None
        return Path(dest).stat().st_size

    def getkey(self) -> int:
        """Of the keys that the display gives at once, only the last counts."""
        global _terminated
        for key in (_display.get_input_key() or [])[-1:]:
            if key.__key__ == ord("c") and key.__mod__ & _CTRL:
                _terminated = True
                return codes.TERMINATE_KEY
            return key.__key__
        return 0

    def breakPressed(self) -> int:
        """1 from Ctrl+C until `terminalBreak(0)`."""
        return int(_terminated)

    def terminalBreak(self, is_set: int) -> None:
        """Set or clear the break.

        Args:
            is_set: 1 or 0.
        """
        global _terminated
        _terminated = bool(is_set)

    def exitCalibration(self) -> None:
        """Make the running call return."""
        if self._screens:
            self._screens.leaving = True

    def doTrackerSetup(self) -> None:
        """Raises when told to leave, and at once while a break is set."""
        screens = self._begin_screens()
        if self.breakPressed():
            _display.setup_cal_display()
            _display.exit_cal_display()
            raise RuntimeError(_ERRORS[codes.ESC_KEY])
        if code := screens.setup():
            raise RuntimeError(_ERRORS[code])

    def doDriftCorrect(self, x: int, y: int, draw: int, allow_setup: int) -> int:
        """Raises for Escape. While a break is set, it passes without being made.

        Args:
            x: The target's place, as an integer.
            y: The same.
            draw: Whether the display is asked to draw it.
            allow_setup: Whether Escape leads to the setup menu.
        """
        _require_integers(x, y, draw, allow_setup)
        if not self.breakPressed() and (code := self._begin_screens().drift_check(x, y, draw, allow_setup)):
            raise RuntimeError(_ERRORS[code])
        return 0

    def applyDriftCorrect(self) -> int:
        """Send the command that the library sends."""
        self._require_link()
        host_pc.obey("apply_last_drift_correction 1.0")
        return 0

    def getCalibrationResult(self) -> int:
        """Always "no reply": the library's own calls have used the code up."""
        return _NO_REPLY

    def getCalibrationMessage(self) -> str:
        """The tracker's text about its last result."""
        return self._calibration_message

    def _begin_screens(self) -> SetupScreens:
        self._require_link()
        self._screens = SetupScreens(host_pc, _display, self.getkey, self._report)
        return self._screens

    def _report(self, message: str, lines: list[str]) -> None:
        self._calibration_message = message
        for line in lines:
            host_pc.write(f"MSG {host_pc.time_ms(perf_counter()):.3f} {line}")
        is_asked_for = self._takes_events and "MESSAGE" in host_pc.memory.settings["link_event_filter"]
        if is_asked_for and host_pc.quirks.echoes_messages:
            self._echoes += lines
