"""SR Research's pylink in dummy mode, alone or underneath the fake.

Even in dummy mode the library binds every interface and can send to 100.1.1.1. So this runs only inside a
network namespace whose one link is loopback; docs/fake-tracker.md says how to make one.
"""

import os
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from types import ModuleType
from typing import Any

from gazed.errors import GazedError
from gazed.sources.eyelink.fake import pylink as fake
from gazed.sources.eyelink.library import load_pylink
from gazed.wire.tracker_codes import ESC_KEY, SAMPLE_TYPE

# Set by whoever made the namespace. A Windows program under Wine cannot see that it is in one.
LOOPBACK_ONLY = "GAZED_LOOPBACK_ONLY"

_KEYBOARD_CALLS = ("getkey", "breakPressed", "terminalBreak")  # no Host PC takes part in these
_LEFT_FLAG, _RIGHT_FLAG = 0x8000, 0x4000


def on_real_library(library: str) -> ModuleType:
    """A copy of the real package, whose `EyeLink` never connects to a tracker.

    Args:
        library: "dummy" for the library's own answers, or "real" for the fake Host PC's.

    Raises:
        GazedError: This process could reach a network.
    """
    sees_network = sys.platform == "linux" and [name for _, name in socket.if_nameindex()] != ["lo"]
    if sees_network or not os.environ.get(LOOPBACK_ONLY):
        raise GazedError(
            "the real pylink sends to the network even in dummy mode: run this inside a network namespace "
            f"that has only loopback, and set {LOOPBACK_ONLY}=1 there"
        )
    real = load_pylink()
    module = ModuleType("pylink")
    vars(module).update(vars(real), FAKE=True, EyeLink=_dummy_class(real))
    if library == "real":
        vars(module).update(_shadowing_names(real, module.EyeLink))
    return module


def _dummy_class(real: Any) -> type:
    class DummyEyeLink(real.EyeLink):
        def __init__(self, trackeraddress: str) -> None:
            super().__init__(None)

        def isConnected(self) -> int:
            return abs(super().isConnected())  # dummy mode says -1

    return DummyEyeLink


def _shadowing_names(real: Any, dummy_class: type) -> dict[str, Any]:
    """Each call goes to the library first, which checks its arguments, and then to the fake."""

    def openGraphicsEx(display: Any) -> None:
        real.openGraphicsEx(display)
        fake.openGraphicsEx(display)

    def closeGraphics() -> None:
        real.closeGraphics()
        fake.closeGraphics()

    def connect(self: Any, trackeraddress: str) -> None:
        fake.EyeLink.__init__(self, trackeraddress)
        self.real = dummy_class(trackeraddress)

    methods = {name: _shadowed(real, name) for name in vars(fake.EyeLink) if not name.startswith("_")}
    eyelink_class = type("EyeLink", (fake.EyeLink,), {**methods, "__init__": connect})
    return {"EyeLink": eyelink_class, "openGraphicsEx": openGraphicsEx, "closeGraphics": closeGraphics}


def _shadowed(real: Any, name: str) -> Callable[..., Any]:
    def method(self: Any, *args: Any) -> Any:
        call = getattr(self.real, name)
        if name in _KEYBOARD_CALLS:
            return call(*args)
        if name in ("doTrackerSetup", "doDriftCorrect"):
            _call_unseen(real, call, args)
        elif name == "getTrackerMode":
            with suppress(RuntimeError):  # only a Host PC has a mode
                call(*args)
        else:
            call(*args)
        answer = getattr(fake.EyeLink, name)(self, *args)
        return _real_sample(real, answer) if isinstance(answer, fake.Sample) else answer

    return method


def _call_unseen(real: Any, call: Callable[..., Any], args: tuple[Any, ...]) -> None:
    """Run one of the library's screens on a display that shows nothing and soon presses Escape."""
    looks = count(1)
    callbacks: dict[str, Any] = {
        name: lambda *_: None for name in dir(real.EyeLinkCustomDisplay) if name[0] != "_"
    }
    callbacks["get_input_key"] = lambda _: [] if next(looks) % 2 else [real.KeyInput(ESC_KEY)]
    real.closeGraphics()
    real.openGraphicsEx(type("Unseen", (real.EyeLinkCustomDisplay,), callbacks)())
    try:
        with suppress(RuntimeError):  # no Host PC enters the drift check
            call(*args)
    finally:
        real.closeGraphics()
        real.openGraphicsEx(fake._display)


def _real_sample(real: Any, sample: fake.Sample) -> Any:
    eyes = [eye or fake.SampleData((0.0, 0.0), 0.0) for eye in (sample.left, sample.right)]
    x_px, y_px = zip(*(eye.gaze_px for eye in eyes), strict=True)
    flags = _LEFT_FLAG * bool(sample.left) | _RIGHT_FLAG * bool(sample.right)
    pupils, unused = [eye.pupil for eye in eyes], (0.0, 0.0)
    # Before gaze come the raw and head-referenced positions; after it, 23 values that gazed does not read.
    return real.Sample(sample.time_ms, SAMPLE_TYPE, flags, *[unused] * 4, pupils, x_px, y_px, *[unused] * 23)
