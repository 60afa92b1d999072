"""In place of `import pylink`, so that an existing script runs on the daemon.

    from gazed.client import pylink

It has pylink's constants and the functions that scripts use beside the tracker. It needs no pylink installed.
"""

import os
import shutil
import time
from itertools import count
from pathlib import Path
from typing import Any

from gazed.client.client import connect
from gazed.client.tracker import TrackerError, TrackerProxy
from gazed.client.tracker_advice import missing_call
from gazed.errors import GazedError
from gazed.settings import DEFAULT_PORT
from gazed.wire import tracker_codes
from gazed.wire.calibration_display import CalibrationDisplay

_newest: "EyeLink | None" = None


class EyeLink(TrackerProxy):
    """Connects to the daemon on this PC.

    Args:
        trackeraddress: Ignored: the daemon's config has the tracker's address.
        port: The daemon's port.

    Attributes:
        gaze: The `Client`, for gaze, events and gazed's stimuli.

    Raises:
        TrackerError: No daemon answers.
    """

    def __init__(self, trackeraddress: str | None = None, *, port: int = DEFAULT_PORT) -> None:
        global _newest
        try:
            self.gaze = connect(port)
        except GazedError as error:
            raise TrackerError(str(error)) from error
        super().__init__(self.gaze)
        self.gaze.tracker = _newest = self

    def receiveDataFile(self, src: str = "", dest: "str | os.PathLike[str]" = "") -> Path | None:
        """Fetch an EDF to where pylink would put it. The daemon's data folder keeps a copy.

        Args:
            src: Its name on the tracker.
            dest: A file or a folder, counted from the script's working folder. No file is overwritten.

        Returns:
            Where it is; None without an EyeLink.
        """
        wanted = Path(dest)
        if (fetched := super().receiveDataFile(src, "" if wanted.is_dir() else wanted.name)) is None:
            return None
        wanted = wanted / fetched.name if wanted.is_dir() else wanted
        if wanted.resolve() == fetched.resolve():
            return fetched
        numbered = (wanted.with_stem(f"{wanted.stem}-{number}") for number in count(2))
        unused = next(path for path in numbered if not path.exists()) if wanted.exists() else wanted
        try:
            shutil.copy(fetched, unused)
        except OSError as error:
            raise TrackerError(f"the EDF is in {fetched}, but cannot be copied on: {error}") from error
        return unused


def getEYELINK() -> EyeLink | None:
    """The `EyeLink` made last."""
    return _newest


def openGraphicsEx(eyeCustomDisplay: CalibrationDisplay) -> None:
    """Say where the tracker's calibration and drift checks are drawn.

    Args:
        eyeCustomDisplay: Such as `gazed.stimuli.WindowCalibration(win, tracker.gaze)`.
    """
    if _newest is None:
        raise TrackerError("connect with EyeLink() before openGraphicsEx")
    _newest.openGraphicsEx(eyeCustomDisplay)


def closeGraphics() -> None:
    """Does nothing: a display needs no closing."""


def msecDelay(delay: float) -> None:
    """Wait.

    Args:
        delay: In milliseconds.
    """
    time.sleep(delay / 1e3)


pumpDelay = msecDelay


def currentTime() -> int:
    """This PC's time in milliseconds."""
    return int(time.perf_counter() * 1e3)


def beginRealTimeMode(delay: float) -> None:
    """Only waits: it is the daemon that reads the tracker, at a priority of its own.

    Args:
        delay: In milliseconds.
    """
    msecDelay(delay)


def endRealTimeMode() -> None:
    """Does nothing."""


def __getattr__(name: str) -> Any:
    if name.isupper() and hasattr(tracker_codes, name):
        return getattr(tracker_codes, name)
    raise missing_call(name)
