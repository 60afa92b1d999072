"""A stand-in for pylink and its tracker, for tests, benchmarks and trying things at a desk.

`python -m gazed.sources.eyelink.fake ...` is `gazed ...` with the fake in place. By default it opens no
socket; `Quirks.library` puts SR Research's library underneath it.
"""

import os
import sys
from pathlib import Path

import msgspec

from gazed.geometry import NOMINAL_SCREEN, Screen
from gazed.sources.eyelink.fake import pylink
from gazed.sources.eyelink.fake.host_pc import HostPC, Quirks
from gazed.sources.eyelink.fake.real_library import on_real_library
from gazed.sources.eyelink.library import NO_REAL_TRACKER

QUIRKS_VARIABLE = "GAZED_FAKE_TRACKER"

# Settings for a daemon on the fake. Even the address stays on this machine.
CONFIG = """
[screen]
width_px = 1920
height_px = 1080
width_cm = 53.1
height_cm = 29.9
distance_cm = 60.0

[tracker]
address = "127.0.0.1"
"""


def install(quirks: Quirks, screen: Screen = NOMINAL_SCREEN, folder: Path | None = None) -> HostPC:
    """From now on, this process gets the fake and its children get no tracker at all.

    Args:
        quirks: How the fake behaves.
        screen: The screen that its observer looks at.
        folder: Holds the Host PC's disk, clock and settings, so that they outlive this process.
    """
    os.environ[NO_REAL_TRACKER] = "1"
    sys.modules["pylink"] = pylink if quirks.library == "fake" else on_real_library(quirks.library)
    pylink.power_on(host_pc := HostPC(quirks, screen, folder))
    return host_pc


def environment(quirks: Quirks) -> dict[str, str]:
    """What to add to the environment of `python -m gazed.sources.eyelink.fake`.

    Args:
        quirks: How the fake is to behave.
    """
    return {NO_REAL_TRACKER: "1", QUIRKS_VARIABLE: msgspec.json.encode(quirks).decode()}
