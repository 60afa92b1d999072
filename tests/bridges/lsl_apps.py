"""Real LSL outlets, laid out as the makers' apps lay theirs out (read from their sources)."""

import threading
import time
from math import nan
from typing import NamedTuple

from gazed.geometry import Screen
from gazed.sources.lsl.library import import_pylsl

CONFIG = (
    "[screen]\nwidth_px = 1920\nheight_px = 1080\nwidth_cm = 53.1\nheight_cm = 29.9\ndistance_cm = 60.0\n"
)
SCREEN = Screen.from_size(1920, 1080, 53.1, 29.9, 60.0)


class App(NamedTuple):
    name: str
    type: str
    rate_hz: float
    channels: list  # label, eye, type, unit, coordinate system
    sample: object  # from gaze as a share of the screen, or None for a lost eye
    manufacturer: tuple = ()  # the path to it, and its name


def _tobii_eye(eye):
    return [
        (f"{eye}_x", eye, "ScreenX", "screencoords"),
        (f"{eye}_y", eye, "ScreenY", "screencoords"),
        (f"{eye}_pupil", eye, "pupilsize"),
    ]


TOBII = App(
    "Tobii-P0",
    "Eyetracker",
    600,
    [
        *[(label, "", "timestamp", "milliseconds") for label in ("device_ts", "system_ts")],
        *_tobii_eye("left"),
        *_tobii_eye("right"),
    ],
    lambda at: [1e9, 1e9, *((*at, 3.5) if at else (nan, nan, nan)) * 2],
    ("acquisition", "TobiiPro"),
)

_GAZEPOINT_LABELS = (
    "CNT TIME TIMETICK FPOGX FPOGY FPOGS FPOGD FPOGID FPOGV LPOGX LPOGY LPOGV RPOGX RPOGY RPOGV BPOGX BPOGY "
    "BPOGV LPCX LPCY LPD LPS LPV RPCX RPCY RPD RPS RPV BKID BKDUR BKPMIN CX CY CS USER"
)


def _gazepoint_sample(at):
    x, y = at or (0.4, 0.4)  # a lost eye keeps a position, and only its flag tells
    eye = {"POGX": x, "POGY": y, "POGV": float(bool(at)), "PD": 20.0}
    return [eye.get(label[1:], 0.0) if label[0] in "LR" else 0.9 for label in _GAZEPOINT_LABELS.split()]


GAZEPOINT = App(
    "GazepointEyeTracker",
    "gaze",
    150,
    [(label, "", "gaze", "percent" if label[-1] in "XY" else "") for label in _GAZEPOINT_LABELS.split()],
    _gazepoint_sample,
    ("Gazepoint",),
)

PUPIL_CORE = App(
    "pupil_capture",
    "Gaze",
    0,
    [
        ("confidence", "both", "Confidence", "normalized"),
        ("norm_pos_x", "both", "ScreenX", "normalized", "world"),
        ("norm_pos_y", "both", "ScreenY", "normalized", "world"),
        ("diameter0_2d", "right", "Diameter", "pixels", "eye0"),
        ("diameter1_2d", "left", "Diameter", "pixels", "eye1"),
    ],
    lambda at: [1.0, at[0], 1 - at[1], 30.0, 30.0] if at else [0.1, 0.4, 0.4, 0.0, 0.0],
)

XDF_PIXELS = App(
    "Tracker",
    "Gaze",
    500,
    [
        ("x", "both", "ScreenX", "pixels"),
        ("y", "both", "ScreenY", "pixels"),
        ("c", "both", "Confidence", "normalized"),
    ],
    lambda at: [at[0] * 1920, at[1] * 1080, 1.0] if at else [700.0, 700.0, 0.0],
)


def stream_info(app, source_id=""):
    info = import_pylsl(use_network=False).StreamInfo(
        app.name, app.type, len(app.channels), app.rate_hz, "float32", source_id or app.name
    )
    if app.manufacturer:
        parent = info.desc().append_child(app.manufacturer[0]) if app.manufacturer[1:] else info.desc()
        parent.append_child_value("manufacturer", app.manufacturer[-1])
    channels = info.desc().append_child("channels")
    for values in app.channels:
        channel = channels.append_child("channel")
        for key, value in zip(("label", "eye", "type", "unit", "coordinate_system"), values, strict=False):
            if value:
                channel.append_child_value(key, value)
    return info


class RunningApp:
    """Streams `gaze_deg(sample number)`, stamped `delay_s` before it is sent, until `paused` or closed."""

    def __init__(self, app, gaze_deg, delay_s=0.004, clock_offset_s=0.0, source_id=""):
        self.paused = self._closed = False
        self.stamps_s = []
        self._pylsl = import_pylsl(use_network=False)
        self._outlet = self._pylsl.StreamOutlet(stream_info(app, source_id))
        self._thread = threading.Thread(target=self._run, args=(app, gaze_deg, delay_s, clock_offset_s))
        self._thread.start()

    def _run(self, app, gaze_deg, delay_s, clock_offset_s):
        due_s = self._pylsl.local_clock()
        while not self._closed:
            due_s += 1 / app.rate_hz
            time.sleep(max(due_s - self._pylsl.local_clock(), 0))
            if not self.paused:
                at_deg = gaze_deg(len(self.stamps_s))
                x_px, y_px = SCREEN.to_px(*at_deg) if at_deg else (nan, nan)
                self.stamps_s.append(due_s - delay_s + clock_offset_s)
                self._outlet.push_sample(app.sample(at_deg and (x_px / 1920, y_px / 1080)), self.stamps_s[-1])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._closed = True
        self._thread.join()
        del self._outlet
