"""An ordinary client, which the MATLAB class `Gazed` runs as a child process and asks through a pipe.

A request is one line: the time on MATLAB's clock in microseconds, a name, and a JSON list of arguments. Each
line that comes back has a sign, that time and a space before its content:

    #  gaze, as seven numbers        =  any other result, as JSON        !  an error, as JSON
    ~  a warning, as JSON            ?  something to draw or ask during calibration, which needs an "answer"

The process ends when its input does, so MATLAB holds the tracker for as long as its object lives.
"""

import json
import logging
import logging.handlers
import queue
from collections import deque
from collections.abc import Sequence
from time import perf_counter
from typing import IO, Any

from gazed.bridges.event_time import happened_s
from gazed.client.client import Client, Gaze, connect
from gazed.errors import GazedError
from gazed.geometry import Scanout
from gazed.messages import Blink, Event
from gazed.placement import Mode
from gazed.wire.calibration_display import CalibrationDisplay, key_code

_CLOCK_MEMORY_S = 1.0
_CLOCK_READINGS = 16
_EVENT_FIELDS = (
    "saccade",
    "x_deg",
    "y_deg",
    "direction_deg",
    "amplitude_deg",
    "radius_deg",
    "time_to_landing_ms",
    "ended",
)
_TRACKER_CALLS = ("startRecording", "stopRecording", "isRecording", "sendCommand")


class Bridge:
    """Serves one `Gazed` object. The request NAME is served by the method `_serve_NAME`."""

    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        """Take the two ends of the pipe.

        Args:
            requests: What MATLAB writes.
            replies: What MATLAB reads.
        """
        self._requests, self._replies = requests, replies
        self._unread = b""  # a request that came in place of an answer
        self._asked_us = "0"
        self._offsets_s: deque[tuple[float, float]] = deque(maxlen=_CLOCK_READINGS)  # offset, and when
        self._gaze: Client
        self._warnings: queue.SimpleQueue[logging.LogRecord] = queue.SimpleQueue()
        logging.getLogger("gazed").addHandler(logging.handlers.QueueHandler(self._warnings))

    def run(self) -> None:
        """Answer requests until MATLAB closes the object or ends."""
        while line := self._unread or self._requests.readline():
            self._unread = b""
            self._asked_us, name, arguments = line.decode(errors="replace").split(" ", 2)
            if name == "close":
                break
            now_s = perf_counter()
            self._offsets_s.append((now_s - int(self._asked_us) / 1e6, now_s))
            try:
                result = getattr(self, f"_serve_{name}")(*json.loads(arguments))
            except (GazedError, TypeError, ValueError) as error:
                self._reply("!", json.dumps(str(error)))
                continue
            if isinstance(result, Gaze):
                numbers = " ".join(f"{value:f}" for value in result)
                self._reply("#", numbers.replace("nan", "NaN").replace("inf", "Inf"))
            else:
                self._reply("=", json.dumps(result))

    def ask(self, name: str, *arguments: object) -> Any:
        """Have MATLAB draw something or read keys, in the middle of a calibration.

        Args:
            name: What to do.
            *arguments: Its arguments.
        """
        self._reply("?", json.dumps({"name": name, "values": arguments}))
        line = self._requests.readline()
        if line.split(b" ", 2)[1:2] != [b"answer"]:
            self._unread = line
            raise GazedError("MATLAB has left the calibration")
        return json.loads(line.split(b" ", 2)[2])

    @property
    def _offset_s(self) -> float:
        """Our clock minus MATLAB's. The pipe only ever adds to it, so the smallest recent one is right."""
        since_s = self._offsets_s[-1][1] - _CLOCK_MEMORY_S
        return min(offset_s for offset_s, read_s in self._offsets_s if read_s > since_s)

    def _reply(self, sign: str, content: str) -> None:
        lines = f"{sign}{self._asked_us} {content}\n"
        while not self._warnings.empty():
            lines = f"~{self._asked_us} {json.dumps(self._warnings.get().getMessage())}\n{lines}"
        self._replies.write(lines.encode("ascii"))
        self._replies.flush()

    def _serve_connect(self, options: dict[str, Any]) -> dict[str, float]:
        options["keys"] = options["keys"] or None
        self._gaze = connect(**options)
        screen = self._gaze.screen
        return {name: getattr(screen, name) for name in screen.__struct_fields__}

    def _serve_latest(self) -> Gaze:
        return self._gaze.latest()

    def _serve_at(self, photon_s: float, mode: Mode | None = None) -> Gaze:
        return self._gaze.at(self._local_s(photon_s), mode)

    def _serve_atFlip(self, flip_s: float, refresh_s: float) -> Gaze:
        gaze, flip_s = self._gaze, self._local_s(flip_s)
        if not 0 < refresh_s < 1:
            raise GazedError(f"the flip interval is in seconds, and cannot be {refresh_s}")
        status = gaze.status
        scanout = Scanout.at_rate(1 / refresh_s, status.display_lag_ms if status.display_lag_is_set else None)
        now = gaze.snapshot()
        aim_ms = scanout.aim_after_ms(
            lambda after_ms: status.screen.row(now.at(flip_s + after_ms / 1000).y_deg)
        )
        return now.at(flip_s + aim_ms / 1000)

    def _serve_events(self) -> list[dict[str, Any]]:
        return [self._flat(event) for event in self._gaze.events()]

    def _serve_mark(self, text: str, stamped_s: float) -> None:
        self._gaze.mark(text, self._local_s(stamped_s))

    def _serve_reportFrame(self, flip_s: float, x_deg: float, y_deg: float, age_ms: float, lost: int) -> None:
        self._gaze.report_frame(self._local_s(flip_s), x_deg, y_deg, age_ms, int(lost))

    def _serve_newParticipant(self, name: str) -> None:
        self._gaze.new_participant(name, edf=True)

    def _serve_tracker(self, name: str, *arguments: object) -> Any:
        if name not in _TRACKER_CALLS:
            raise GazedError(f"the tracker has no call named {name!r}")
        return getattr(self._gaze.tracker, name)(*arguments)

    def _serve_calibrate(self) -> None:
        self._gaze.tracker.openGraphicsEx(_MatlabCalibration(self))
        self._gaze.tracker.doTrackerSetup()

    def _serve_driftCheck(self, x_px: float, y_px: float) -> bool:
        self._gaze.tracker.openGraphicsEx(_MatlabCalibration(self))
        return self._gaze.tracker.doDriftCorrect(x_px, y_px) == 0

    def _local_s(self, matlab_s: float) -> float:
        if not isinstance(matlab_s, (int, float)) or not abs(matlab_s + self._offset_s - perf_counter()) < 60:
            now_s = perf_counter() - self._offset_s
            raise GazedError(f"a time must be on the clock of gaze.now(), now {now_s:.3f}, not {matlab_s}")
        return matlab_s + self._offset_s

    def _flat(self, event: Event) -> dict[str, Any]:
        """Every kind gets the same fields, so that MATLAB makes one struct array of them."""
        time_s = happened_s(event) - self._offset_s
        place = [None] * 2 if isinstance(event, Blink) else self._gaze.screen.to_px(event.x_deg, event.y_deg)
        fields = {name: getattr(event, name, None) for name in _EVENT_FIELDS}
        return {"kind": event.kind, "time_s": time_s, "x_px": place[0], "y_px": place[1], **fields}


class _MatlabCalibration(CalibrationDisplay):
    """Targets and text go to MATLAB's window. The camera's image stays on the Host PC."""

    def __init__(self, bridge: Bridge) -> None:
        self._ask = bridge.ask

    def setup_cal_display(self) -> None:
        self.alert_printf("C: calibrate     V: validate     Escape: done")

    def clear_cal_display(self) -> None:
        self.alert_printf("")

    exit_cal_display = erase_cal_target = clear_cal_display
    exit_image_display = setup_cal_display

    def alert_printf(self, text: str) -> None:
        self._ask("text", text)

    def draw_cal_target(self, x_px: float, y_px: float) -> None:
        self._ask("target", x_px, y_px)

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        names = (name.lower().removesuffix("arrow") for name in self._ask("keys"))
        return [(code, 0) for name in names if (code := key_code(name)) is not None]
