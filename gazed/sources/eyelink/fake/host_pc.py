"""The fake tracker itself: its clock, settings, disk, buttons and cable."""

import math
import re
from array import array
from collections import deque
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Literal

import msgspec
import numpy as np

from gazed.geometry import Screen
from gazed.sources.simulator import Observer, simulate

_SIMULATED_S = 20.0
_UP_FOR_S = 1234.5  # when it is first met
_SETTINGS_AT_BOOT = {
    "screen_pixel_coords": "0 0 1023 767",
    "calibration_type": "HV5",
    "saccade_velocity_threshold": "30",
    "automatic_calibration_pacing": "1000",
    "enable_automatic_calibration": "NO",
}
_TARGET_SPAN = 0.88, 0.83  # of the screen's width and height


class Quirks(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How the fake behaves.

    Attributes:
        recording: A file whose gaze is played in a loop; a simulated observer if unset.
        eyes: Which are tracked.
        noise_deg: Of the simulated observer.
        missing: The value that stands for lost gaze.
        burst: Samples come in groups of 1 to this many.
        queue_s: Beyond this, the oldest unread samples are overwritten.
        none_every: `getFloatData` gives None for every such sample.
        whole_milliseconds: At 2000 Hz, each timestamp comes twice.
        drift_ppm: Of its clock against this PC's.
        fastest_hz: A higher rate is refused.
        swaps_filters: `heuristic_filter` takes the file's level first.
        error_deg: The mean error that a validation reports, and a drift check's offset.
        echoes_messages: Its lines about a calibration come over the link, if asked for.
        closes_file: It closes its EDF when a new connection is made.
        library: With "real", every call also goes to SR Research's pylink in dummy mode. With "dummy",
            that library alone answers, and no samples come.
    """

    recording: str | None = None
    eyes: Literal["L", "R", "LR"] = "R"
    noise_deg: float = 0.01
    missing: Literal["-32768", "1e8", "nan"] = "-32768"
    burst: int = 1
    queue_s: float = 4.0
    none_every: int = 0
    whole_milliseconds: bool = False
    drift_ppm: float = 80.0
    fastest_hz: int = 2000
    swaps_filters: bool = False
    error_deg: float = 0.35
    echoes_messages: bool = True
    closes_file: bool = False
    library: Literal["fake", "real", "dummy"] = "fake"


class _Memory(msgspec.Struct):
    """What a Host PC still has after the other PC's program has died."""

    booted_s: float
    open_file: str | None = None
    settings: dict[str, str] = msgspec.field(default_factory=_SETTINGS_AT_BOOT.copy)


class HostPC:
    """Besides a tracker's commands it takes four of its own.

    They are `fake_unplug SECONDS`, `fake_restart`, `fake_abort CODE` and `fake_button NUMBER`.

    Args:
        quirks: How it behaves.
        screen: The screen that its observer looks at.
        folder: Where it keeps its files and its memory; a temporary one if None.
    """

    def __init__(self, quirks: Quirks, screen: Screen, folder: Path | None) -> None:
        if folder is None:
            self._scratch = TemporaryDirectory(prefix="fake-tracker-")
            folder = Path(self._scratch.name)
        self.quirks, self.folder = quirks, folder
        self.eyes: str = quirks.eyes
        self.rate_hz, self.link_filter, self.file_filter = 500, 1, 2
        self.commands: deque[str] = deque(maxlen=1000)
        self.buttons: deque[tuple[int, int]] = deque()  # each press, with its time
        self.backdrop: list[list[tuple[int, int, int]]] = []
        self.connections = 0  # attempted
        self.recording = False
        self.abort_code = 0
        self.unplugged_s = (math.inf, math.inf)  # from, until
        self.samples_sent = 0
        self.memory = self._recall()
        self._place_targets()
        self._ms_per_s = 1e3 * (1 + quirks.drift_ppm / 1e6)
        self._played_hz, self._gaze = _load_gaze(quirks, screen)

    @property
    def open_file(self) -> str | None:
        """The name of the EDF that it is writing."""
        return self.memory.open_file

    def time_ms(self, host_s: float) -> float:
        """Its clock at a moment.

        Args:
            host_s: The moment, by `time.perf_counter()`.
        """
        return (host_s - self.memory.booted_s) * self._ms_per_s

    def is_unplugged(self) -> bool:
        """Whether its cable is out now."""
        return self.unplugged_s[0] <= perf_counter() < self.unplugged_s[1]

    def gaze(self, index: int) -> tuple[float, float, float]:
        """Pixels and pupil size; NaN while the eye is lost.

        Args:
            index: The sample's number in its block.
        """
        x_px, y_px, pupil = self._gaze
        before, share = divmod(index * self._played_hz / self.rate_hz % (len(x_px) - 1), 1)
        row = int(before)
        if not share:
            return x_px[row], y_px[row], pupil[row]
        return (
            x_px[row] + (x_px[row + 1] - x_px[row]) * share,
            y_px[row] + (y_px[row + 1] - y_px[row]) * share,
            pupil[row],
        )

    def begin_file(self, name: str | None) -> None:
        """Close the open file, and begin another, which overwrites any of its name.

        Args:
            name: None for no other.
        """
        self.memory.open_file = name
        self._remember()
        if name:
            (self.folder / name).write_bytes(b"")

    def write(self, line: str) -> None:
        """Add to the open file, if there is one.

        Args:
            line: Without its end.
        """
        if self.open_file:
            with suppress(OSError), (self.folder / self.open_file).open("ab") as file:
                file.write(f"{line}\n".encode())

    def obey(self, command: str) -> bool:
        """Carry a command out, and return whether it was known. Only those named `no_such...` are not.

        Args:
            command: As it came over the link.
        """
        name, *values = re.split(r"[\s=,]+", command.strip())
        self.commands.append(command)
        if name.startswith("no_such") or (name == "sample_rate" and int(values[0]) > self.quirks.fastest_hz):
            return False
        if "=" in command:
            self.memory.settings[name] = " ".join(values)
        if name == "sample_rate":
            self.rate_hz = int(values[0])
        elif name == "heuristic_filter":
            levels = [int(value) for value in values]
            self.link_filter, self.file_filter = levels[::-1] if self.quirks.swaps_filters else levels
        elif name == "calibration_type":
            self._place_targets()
        elif name == "active_eye":
            self.eyes = values[0][0].upper()
        elif name == "fake_unplug":
            self.unplugged_s = perf_counter(), perf_counter() + float(values[0])
        elif name == "fake_restart":
            self.unplugged_s = perf_counter(), perf_counter()
            self.memory, self.recording = _Memory(perf_counter()), False
            self._place_targets()
        elif name == "fake_abort":
            self.recording, self.abort_code = False, int(values[0])
        elif name == "fake_button":
            self.buttons.append((int(values[0]), int(self.time_ms(perf_counter()))))
        if not self.recording:  # no disk access while gaze flows
            self._remember()
        return True

    def _place_targets(self) -> None:
        """There are always five. They stay where they are when the screen's size changes."""
        *_, right, bottom = map(float, self.memory.settings["screen_pixel_coords"].split())
        self.targets = [
            (
                round(right * (1 + across * _TARGET_SPAN[0]) / 2),
                round(bottom * (1 + down * _TARGET_SPAN[1]) / 2),
            )
            for across, down in ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0))
        ]

    def _recall(self) -> _Memory:
        with suppress(OSError, msgspec.MsgspecError):
            memory = msgspec.json.decode((self.folder / "memory.json").read_bytes(), type=_Memory)
            if memory.booted_s < perf_counter():  # else this PC was restarted since
                return memory
        return _Memory(perf_counter() - _UP_FOR_S)

    def _remember(self) -> None:
        with suppress(OSError):
            self.folder.mkdir(parents=True, exist_ok=True)
            (draft := self.folder / "memory.draft").write_bytes(msgspec.json.encode(self.memory))
            draft.replace(self.folder / "memory.json")


def _load_gaze(quirks: Quirks, screen: Screen) -> "tuple[float, list[array[float]]]":
    if quirks.recording:
        from gazed.formats import read

        recording = read(Path(quirks.recording))
        eye = next(iter(recording.eyes.values()))
        rate_hz, x_deg, y_deg, pupil = recording.rate_hz, eye.x_deg, eye.y_deg, eye.pupil
    else:
        rate_hz = 1000.0
        samples = simulate(rate_hz, _SIMULATED_S, observer=Observer(noise_deg=quirks.noise_deg))
        x_deg, y_deg, pupil = np.array([sample[1:4] for sample in samples]).T
        # On a small screen the observer looks at a smaller field.
        right_deg, top_deg = screen.to_deg(0.98 * screen.width_px, 0.02 * screen.height_px)
        scale = min(1.0, right_deg / np.nanmax(np.abs(x_deg)), top_deg / np.nanmax(np.abs(y_deg)))
        x_deg, y_deg = x_deg * scale, y_deg * scale
    columns = (*screen.to_px(x_deg, y_deg, np), np.nan_to_num(pupil))
    return rate_hz, [array("d", column.astype(float).tobytes()) for column in columns]
