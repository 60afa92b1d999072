"""An EyeLink's set-up and calibration, in a window of ioHub's process, as ioHub's other trackers do it."""

from collections.abc import Sequence
from time import perf_counter, sleep
from typing import Any

from psychopy import visual
from psychopy.iohub.constants import EventConstants
from psychopy.iohub.devices.keyboard import KeyboardPressEvent
from psychopy.iohub.util import createCustomCalibrationStim, win32MessagePump

from gazed.client.client import Client
from gazed.stimuli.calibration import WindowCalibration
from gazed.wire.calibration_display import ALT, CTRL, SHIFT, key_code

_KEY_RELEASE_S = 1.0
_TYPES = {"THREE_POINTS": "HV3", "FIVE_POINTS": "HV5", "NINE_POINTS": "HV9", "THIRTEEN_POINTS": "HV13"}
_SWITCHES = {"auto_pace": "enable_automatic_calibration", "randomize": "randomize_calibration_order"}
_MODIFIERS = {"shift": SHIFT, "ctrl": CTRL, "alt": ALT}
_KEY_NAMES = {"page_up": "pageup", "page_down": "pagedown"}  # ioHub's on Linux, and PsychoPy's
# ioHub's name for each part of a round target, and TargetStim's.
_TARGET_PARTS = {
    "outer_stroke_width": "lineWidth",
    "outer_fill_color": "fillColor",
    "outer_line_color": "borderColor",
    "inner_stroke_width": "innerLineWidth",
    "inner_fill_color": "innerFillColor",
    "inner_line_color": "innerBorderColor",
}


def run_setup(gaze: Client, server: Any, settings: dict[str, Any]) -> None:
    """Open a full-screen window and run the tracker's set-up in it, until the operator leaves.

    Args:
        gaze: The connection to the daemon.
        server: ioHub's server, which has the display and the keyboard.
        settings: ioHub's calibration settings.
    """
    _send_settings(gaze, settings)
    display = server.deviceDict["Display"]
    background = settings.get("screen_background_color")
    colour_space = settings.get("color_type") or display.getColorSpace()
    win = visual.Window(
        display.getPixelResolution(),
        monitor=display.getPsychopyMonitorName(),
        units=settings.get("unit_type") or display.getCoordinateType(),
        fullscr=True,
        allowGUI=False,
        checkTiming=False,
        screen=display.getIndex(),
        **({} if background is None else {"color": background, "colorSpace": colour_space}),
    )
    try:
        gaze.tracker.openGraphicsEx(_HubCalibration(win, gaze, _target(win, settings, colour_space), server))
        gaze.tracker.doTrackerSetup()
    finally:
        win.winHandle.set_visible(False)  # on X11, closing alone leaves it over the experiment
        win.close()
        _discard_operators_keys(server)


def _discard_operators_keys(server: Any) -> None:
    """The release of the Escape that ended the set-up would end a validation that follows it."""
    keyboard, deadline_s = server.deviceDict["Keyboard"], perf_counter() + _KEY_RELEASE_S
    while keyboard._key_states and perf_counter() < deadline_s:
        sleep(0.01)
        _collect_events(server)
    server.clearEventBuffer()
    keyboard.clearEvents()


def _collect_events(server: Any) -> None:
    """Do the work of ioHub's own loop, which waits for the set-up to end."""
    win32MessagePump()
    for monitor in server.deviceMonitors:
        monitor.device._poll()
    server.processDeviceEvents()


class _HubCalibration(WindowCalibration):
    """Takes keys from ioHub, since a window that a background process opens may not get the focus."""

    def __init__(self, win: visual.Window, gaze: Client, target: Any, server: Any) -> None:
        super().__init__(win, gaze, target)
        self._server = server

    def prepare(self, is_drift_check: bool) -> None:
        super().prepare(is_drift_check)
        self._server.deviceDict["Keyboard"].clearEvents()

    def get_input_key(self) -> Sequence[tuple[int, int]]:
        self.win.backend.dispatchEvents()
        _collect_events(self._server)
        presses = self._server.deviceDict["Keyboard"].getEvents(EventConstants.KEYBOARD_PRESS)
        keys = []
        for press in (KeyboardPressEvent.createEventAsNamedTuple(list(each)) for each in presses):
            name = press.key.decode() if isinstance(press.key, bytes) else press.key
            held = " ".join(press.modifiers)
            if (code := key_code(_KEY_NAMES.get(name, name))) is not None:
                keys.append((code, sum(bit for modifier, bit in _MODIFIERS.items() if modifier in held)))
        return keys


def _send_settings(gaze: Client, settings: dict[str, Any]) -> None:
    """What the script leaves unsaid stays as the Host PC has it."""
    if layout := settings.get("type"):
        gaze.tracker.setCalibrationType(_TYPES.get(layout, layout))
    for setting, command in _SWITCHES.items():
        if setting in settings:
            gaze.tracker.sendCommand(f"{command} = {'YES' if settings[setting] else 'NO'}")
    if pace_s := settings.get("pacing_speed") or settings.get("target_duration"):
        gaze.tracker.sendCommand(f"automatic_calibration_pacing = {round(pace_s * 1000)}")


def _target(win: visual.Window, settings: dict[str, Any], colour_space: str) -> Any:
    """The stimulus that the settings describe, in any of ioHub's three ways; None for gazed's own."""
    described = {**(settings.get("target_attributes") or {})}
    described.pop("animate", None)
    if settings.get("target_type") == "CUSTOM":
        return createCustomCalibrationStim(win, settings)
    if "__class__" in described:
        from psychopy.tools.stimulustools import actualize  # not in PsychoPy 2024.2

        return actualize({**described, "win": win})
    if "outer_diameter" not in described:
        return None
    diameter = described["outer_diameter"]
    return visual.TargetStim(
        win,
        radius=diameter / 2,
        innerRadius=described.get("inner_diameter", diameter / 3) / 2,
        colorSpace=colour_space,
        **{ours: described[theirs] for theirs, ours in _TARGET_PARTS.items() if theirs in described},
    )
