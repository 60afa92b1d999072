"""The part of pylink that gazed uses, with its return codes, delays and faults.

A test holds each public name here against the real package. The fake's EDF is text.
"""

import math
import random
import re
from pathlib import Path
from time import perf_counter, sleep
from typing import Any, cast

from gazed.sources.eyelink.fake.host_pc import HostPC

FAKE = True
__version__ = "0 (fake)"
host_pc = cast(HostPC, None)  # set by install()

SAMPLE_TYPE, LOSTDATAEVENT, STARTFIX = 200, 0x3F, 7
IN_IDLE_MODE, IN_RECORD_MODE, IN_DISCONNECT_MODE = 1, 4, 16384
TRIAL_ERROR, MISSING_DATA = -1, -32768
ESC_KEY, ENTER_KEY = 0x1B, 0x0D

_MODE_SWITCH_S = 0.015
_EVENT_EVERY = 300
_VERGENCE_PX = 8.0
_display: Any = None


class KeyInput:
    def __init__(self, key: int, mod: int = 0, state: int = 0) -> None:
        self.__key__, self.__mod__ = key, mod


class EyeLinkCustomDisplay:
    def __init__(self) -> None:
        self._ready = True

    def draw_cross_hair(self: Any) -> None:
        assert self._ready
        (x, y), _pressed = self.get_mouse_state()
        self.draw_line(x - 4, y, x + 4, y, 5)
        self.draw_lozenge(8, 4, 32, 24, 4)


def openGraphicsEx(eyeCustomDisplay: EyeLinkCustomDisplay) -> None:
    global _display
    if _display or not isinstance(eyeCustomDisplay, EyeLinkCustomDisplay):
        raise RuntimeError("Unable to use new EyeLinkCustomDisplay")
    _display = eyeCustomDisplay


def closeGraphics() -> None:
    global _display
    _display = None


class SampleData:
    def __init__(self, x_px: float, y_px: float, pupil: float) -> None:
        if x_px != x_px:
            x_px = y_px = float(host_pc.quirks.missing)
            pupil = 0.0
        self._gaze, self._pupil = (x_px, y_px), pupil

    def getGaze(self) -> tuple[float, float]:
        return self._gaze

    def getPupilSize(self) -> float:
        return self._pupil


class Sample:
    def __init__(self, time_ms: float, x_px: float, y_px: float, pupil: float) -> None:
        eyes = host_pc.eyes
        self._time_ms = time_ms // 1 if host_pc.quirks.whole_milliseconds else time_ms
        self._left = SampleData(x_px - _VERGENCE_PX, y_px, pupil) if "L" in eyes else None
        self._right = SampleData(x_px, y_px, pupil) if "R" in eyes else None

    def getTime(self) -> float:
        return self._time_ms

    def getLeftEye(self) -> SampleData | None:
        return self._left

    def getRightEye(self) -> SampleData | None:
        return self._right


class _Closed:
    def __getattribute__(self, name: str) -> Any:
        raise AssertionError(f"{name} of a closed EyeLink: the real one would send to the default address")


class EyeLink:
    """Samples are made as they are read, for the time at which the real link would have delivered them."""

    def __init__(self, trackeraddress: str = "100.1.1.1", connect_mode: int = 0) -> None:
        host_pc.connections += 1
        if host_pc.is_unplugged():
            sleep(0.05)
            raise RuntimeError(f"Could not connect to tracker at {trackeraddress}")
        host_pc.recording = False
        host_pc.obey("saccade_velocity_threshold = 30")
        self._connected_s, self._number = perf_counter(), host_pc.connections
        self._chance = random.Random(0)
        self._first_ms = self._delay_ms = 0.0
        self._next = self._arrived = self._burst_end = 0  # indices of samples in this block
        self._event_due = False
        self._item: Sample | None = None
        self._mode_known = self._leaving = False
        self._reply = ""

    def _is_cut_off(self) -> bool:
        """Once the cable has been out, this connection stays dead, and does not know it."""
        return self._connected_s <= host_pc.unplugged_s[0] <= perf_counter()

    def _require_link(self) -> None:
        if self._is_cut_off() or not self.isConnected():
            raise RuntimeError("Link terminated or tracker not connected")

    def isConnected(self) -> int:
        return int(self._number == host_pc.connections)  # a later connection evicts this one

    def close(self) -> int:
        self.__class__ = _Closed  # type: ignore[assignment]
        return 0

    def getCurrentMode(self) -> int:
        if not self.isConnected():
            return IN_DISCONNECT_MODE
        return IN_RECORD_MODE if host_pc.recording else IN_IDLE_MODE

    def getTrackerVersionString(self) -> str:
        return "EYELINK CL 0.00 (fake)"

    def trackerTimeUsec(self) -> float:
        frozen_ms = 3.0 if self._chance.random() < 0.05 else 0.0
        return (host_pc.time_ms(perf_counter()) - frozen_ms) * 1e3

    def sendCommand(self, command_text: str) -> int:
        self._require_link()
        self._reply = "" if host_pc.obey(command_text) else "Unknown command or bad value"
        return -1 if self._reply else 0

    def getLastMessage(self) -> str:
        return self._reply

    def sendMessage(self, message_text: str, offset: int = 0) -> int:
        if len(message_text) > 130 or not re.fullmatch(r"[ -~]*", message_text):
            raise RuntimeError("Message too long, or not plain text")
        if not self._is_cut_off():
            host_pc.write(f"MSG {host_pc.time_ms(perf_counter()):.3f} {message_text}")
        return 0

    def setOfflineMode(self) -> None:
        self.stopRecording()

    def resetData(self) -> int:
        self._next = self._arrived
        return 0

    def startRecording(self, file_samples: int, file_events: int, link_samples: int, link_events: int) -> int:
        if self._is_cut_off():
            return TRIAL_ERROR
        sleep(_MODE_SWITCH_S)
        host_pc.recording, host_pc.abort_code = True, 0
        host_pc.write("START")
        self._delay_ms = 1 + (1 + host_pc.link_filter) * 1e3 / host_pc.rate_hz
        self._first_ms = math.floor(host_pc.time_ms(perf_counter()) - self._delay_ms)
        if not link_samples:
            self._first_ms = math.inf
        self._next = self._arrived = self._burst_end = 0
        self._mode_known = False
        return 0

    def stopRecording(self) -> None:
        self._receive()
        if host_pc.recording and not self._is_cut_off():
            host_pc.recording = False
            host_pc.samples_sent += self._arrived
            host_pc.write(f"END {self._arrived} samples")
        sleep(_MODE_SWITCH_S)

    def isRecording(self) -> int:
        return 0 if host_pc.recording else host_pc.abort_code or TRIAL_ERROR

    def eyeAvailable(self) -> int:
        return ["L", "R", "LR"].index(host_pc.eyes) if self._mode_known else -1

    def getModeData(self) -> tuple[int, int, int, int, int]:
        if not self._mode_known:
            return -1, MISSING_DATA, MISSING_DATA, MISSING_DATA, MISSING_DATA
        return self.eyeAvailable(), host_pc.rate_hz, 1, host_pc.file_filter, host_pc.link_filter

    def _receive(self) -> None:
        if host_pc.recording and not self._is_cut_off():
            elapsed_ms = host_pc.time_ms(perf_counter()) - self._delay_ms - self._first_ms
            while self._burst_end <= elapsed_ms * host_pc.rate_hz / 1e3:
                self._arrived = self._burst_end + 1
                self._burst_end += (
                    self._chance.randint(1, host_pc.quirks.burst) if host_pc.quirks.burst > 1 else 1
                )

    def getNextData(self) -> int:
        self._receive()
        index, quirks, self._item = self._next, host_pc.quirks, None
        if index >= self._arrived:
            return 0
        if self._arrived - index > quirks.queue_s * host_pc.rate_hz:
            self._next = self._arrived - round(quirks.queue_s * host_pc.rate_hz / 2)
            return LOSTDATAEVENT
        if self._event_due:
            self._event_due = False
            return STARTFIX
        self._next, self._mode_known, self._event_due = index + 1, True, index % _EVENT_EVERY == 0
        if not (quirks.none_every and self._next % quirks.none_every == 0):
            self._item = Sample(self._first_ms + index * 1e3 / host_pc.rate_hz, *host_pc.gaze(index))
        return SAMPLE_TYPE

    def getFloatData(self) -> Sample | None:
        return self._item

    def openDataFile(self, name: str) -> int:
        self._require_link()
        if not re.fullmatch(r"\w{1,8}(\.edf)?", name, re.ASCII | re.IGNORECASE):
            raise RuntimeError("Unexpected end of line")
        sleep(_MODE_SWITCH_S)
        host_pc.open_file = name.upper()
        host_pc.files[host_pc.open_file] = []
        return 0

    def closeDataFile(self) -> int:
        self._require_link()
        host_pc.open_file = None
        return 0

    def progressUpdate(self, fileName: str, size: int, received: int) -> int:
        return 0

    def receiveDataFile(self, src: str, dest: str) -> int:
        self._require_link()
        if src.upper() not in host_pc.files or src.upper() == host_pc.open_file:
            raise RuntimeError("Cannot open file")
        text = "".join(f"{line}\n" for line in host_pc.files[src.upper()])
        sleep(0.05)
        self.progressUpdate(src, len(text), len(text))
        return Path(dest).write_text(text)

    def exitCalibration(self) -> None:
        self._leaving = True

    def _next_key(self, camera: bool = False) -> int:
        """Like the real one, this asks without pause and never gives up."""
        while not self._leaving:
            if camera:
                for line in range(1, 65):
                    _display.draw_image_line(96, line, 64, [line - 1] * 96)
            for key in _display.get_input_key() or []:
                return key.__key__
        return ESC_KEY

    def _show_target(self, x_px: int, y_px: int, beep: int) -> bool:
        _display.draw_cal_target(x_px, y_px)
        _display.play_beep(beep)
        while (key := self._next_key()) not in (ESC_KEY, ENTER_KEY, ord(" ")):
            pass
        _display.erase_cal_target()
        return key != ESC_KEY

    def doTrackerSetup(self, width: int | None = None, height: int | None = None) -> None:
        """Enter shows the camera until the next key, C and V show five targets, and Escape or O leaves."""
        self._require_link()
        self._leaving = False
        _display.setup_cal_display()
        while (key := self._next_key()) not in (ESC_KEY, ord("o")):
            if key == ENTER_KEY:
                _display.setup_image_display(48, 32)  # the frames are larger, as on newer trackers
                _display.set_image_palette(list(range(0, 240, 4)), [0] * 60, [255] * 60)
                _display.image_title("RIGHT")
                self._next_key(camera=True)
                _display.exit_image_display()
            elif key in (ord("c"), ord("v")):
                _display.clear_cal_display()
                targets = (960, 540), (960, 92), (960, 987), (115, 540), (1804, 540)
                completed = all(self._show_target(*target, beep=1) for target in targets)
                _display.play_beep(0 if completed else -1)
                host_pc.write(f"CALIBRATION {'GOOD' if completed else 'ABORTED'}")
        _display.exit_cal_display()

    def doDriftCorrect(self, x: int, y: int, draw: int, allow_setup: int) -> int:
        self._require_link()
        if not isinstance(x, int) or not isinstance(y, int):
            raise TypeError("integer argument expected")
        self._leaving = False
        _display.setup_cal_display()
        accepted = self._show_target(x, y, beep=3) if draw else self._next_key() != ESC_KEY
        _display.exit_cal_display()
        if not accepted and allow_setup and not self._leaving:
            self.doTrackerSetup()
        if not accepted and not allow_setup:
            raise RuntimeError("Escape key pressed")
        return 0 if accepted else ESC_KEY
