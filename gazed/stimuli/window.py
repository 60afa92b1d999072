"""The tie between a PsychoPy window and the daemon: coordinates one way, frame reports the other."""

import math
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from psychopy import event, logging, monitors, visual

from gazed.errors import GazedError
from gazed.geometry import Screen, Viewport
from gazed.messages import Blink
from gazed.placement import Mode
from gazed.stimuli.frame_clock import FrameClock

if TYPE_CHECKING:
    from gazed.client.client import Client, Gaze

_DESK_WIDTH_PIX = 1280


class GazeWindow:
    """Shared by all of a window's gaze-contingent stimuli; `gaze_window` gives it."""

    def __init__(self, win: visual.Window, gaze: "Client") -> None:
        self.win = win
        self.gaze = gaze
        status = gaze.status
        self._live = status.traits.is_live
        self.viewport = _viewport(win, status.screen, self._live)
        self._lag_s = status.display_lag_ms / 1000
        self.clock = FrameClock(win.monitorFramePeriod)
        self.changing = False  # the coming frame carries a display change
        self.frames_dropped = 0
        self._unreported_drops = 0
        self._valid_s = -math.inf
        self._background, self._background_rgb = None, [0.0, 0.0, 0.0]
        self._cursor = gaze.listen()
        self._drawn: tuple[Gaze, float] | None = None  # what placed the coming frame, and when it was read
        self._last_frame_followed_gaze = False
        self._mouse = event.Mouse(win=win) if status.traits.follows_pointer else None
        win.callOnFlip(self._after_flip)

    def spot(self, mode: Mode | None = None) -> "Gaze":
        """Gaze at the moment when the coming frame will be seen. That frame is reported to the daemon."""
        now_s = time.perf_counter()
        spot = self.gaze.at(self.clock.next_flip_s(now_s) + self._lag_s, mode)
        self._drawn = spot, now_s
        if spot.valid:
            self._valid_s = now_s - spot.age_ms / 1000
        return spot

    def lost_ms(self) -> float:
        """While gaze is not valid: how long ago it was last known to be."""
        for happened in self._cursor.events():
            if type(happened) is Blink:
                self._valid_s = max(self._valid_s, happened.captured_s)
        return (time.perf_counter() - self._valid_s) * 1000

    def to_units(self, x_deg: float, y_deg: float, units: str | None = None) -> tuple[float, float]:
        """A position in gazed's degrees, as PsychoPy wants it."""
        return self.viewport.to_units(*self.viewport.screen.to_px(x_deg, y_deg), units or self.win.units)

    def to_deg(self, pos: Sequence[float], units: str | None = None) -> tuple[float, float]:
        """A PsychoPy position in gazed's degrees, as triggers want it."""
        return self.viewport.screen.to_deg(*self.viewport.to_px(pos[0], pos[1], units or self.win.units))

    def background_rgb(self) -> list[float]:
        """The window's colour, from 0 to 1. Converting it costs too much for every frame."""
        if self._background is not self.win._color:
            self._background, self._background_rgb = self.win._color, self.win._color.rgb1.tolist()
        return self._background_rgb

    def require_true_degrees(self) -> None:
        """PsychoPy's default monitor describes no real screen, and would give a mask the wrong size."""
        viewport = self.viewport
        ours = viewport.screen.x_px_per_deg * viewport.width_pix / viewport.screen.width_px
        theirs = viewport.pix_per_unit("deg")[0]
        if self._live and not math.isclose(ours, theirs, rel_tol=0.05):
            raise GazedError(
                f"a degree is {theirs:.1f} pixels by PsychoPy's monitor {self.win.monitor.name!r} but "
                f"{ours:.1f} by the daemon's [screen]: correct the size or distance in one of them"
            )

    def display_change(self) -> None:
        """Mark the coming frame: DISPLAY CHANGE STARTED now, and DISPLAY CHANGE COMPLETED at its flip."""
        if not self.changing:
            self.changing = True
            self.gaze.mark("DISPLAY CHANGE STARTED")

    def _after_flip(self) -> None:
        flip_s = time.perf_counter()
        if self.gaze.closed:  # the window may go on to a farewell screen
            return
        self.win.callOnFlip(self._after_flip)
        if self.changing:
            self.changing = False
            self.gaze.mark("DISPLAY CHANGE COMPLETED")
        missed = self.clock.flipped(flip_s)
        drawn, self._drawn = self._drawn, None
        if drawn and self._last_frame_followed_gaze:  # a pause between trials is no dropped frame
            self.frames_dropped += missed
            self._unreported_drops += missed
        self._last_frame_followed_gaze = drawn is not None
        if drawn and drawn[0].valid:
            spot, read_s = drawn
            age_ms = spot.age_ms + (flip_s - read_s) * 1000
            self.gaze.report_frame(flip_s, spot.x_deg, spot.y_deg, age_ms, self._unreported_drops)
            self._unreported_drops = 0
        if self._mouse:
            x, y = self._mouse.getPos()
            self.gaze.move_pointer(*self.viewport.to_px(float(x), float(y), self.win.units))


def gaze_window(win: visual.Window, gaze: "Client") -> GazeWindow:
    ties = vars(win).setdefault("_gaze_windows", {})
    if gaze not in ties:
        ties[gaze] = GazeWindow(win, gaze)
    return ties[gaze]


def open_window(gaze: "Client", **options: Any) -> visual.Window:
    """A window in the daemon's degrees: full screen for a tracker, otherwise a scale model of the screen.

    `options` go to `psychopy.visual.Window`.
    """
    screen, live = gaze.screen, gaze.status.traits.is_live
    scale = 1.0 if live else min(_DESK_WIDTH_PIX / screen.width_px, 1.0)
    size = round(screen.width_px * scale), round(screen.height_px * scale)
    monitor = _monitor(screen, size)
    defaults = {"size": size, "fullscr": live, "units": "deg", "monitor": monitor, "checkTiming": live}
    win = visual.Window(**{**defaults, **options})
    monitor.setSizePix(_size_pix(win))  # a full-screen window takes the display's own resolution
    gaze_window(win, gaze)
    return win


def _monitor(screen: Screen, size_pix: tuple[int, int]) -> monitors.Monitor:
    """The daemon knows angles only, so any distance serves, with the width that goes with it."""
    distance_cm = 60.0
    width_cm = math.radians(screen.width_px / screen.x_px_per_deg) * distance_cm
    level = logging.console.level
    logging.console.setLevel(logging.ERROR)  # PsychoPy warns of each monitor that it has not saved
    monitor = monitors.Monitor("gazed", width=width_cm, distance=distance_cm, autoLog=False)
    logging.console.setLevel(level)
    monitor.setSizePix(size_pix)
    return monitor


def _size_pix(win: visual.Window) -> tuple[float, float]:
    pixels_per_pix = 2 if win.useRetina else 1
    return float(win.size[0]) / pixels_per_pix, float(win.size[1]) / pixels_per_pix


def _viewport(win: visual.Window, screen: Screen, live: bool) -> Viewport:
    moved = win.viewPos is not None and any(win.viewPos)
    scaled = win.viewScale is not None and any(factor != 1 for factor in win.viewScale)
    if moved or scaled or win.viewOri:
        raise GazedError("gaze cannot be placed in a window that has viewPos, viewScale or viewOri")
    width_pix, height_pix = _size_pix(win)
    if live and not win.fullscr:
        raise GazedError("the tracker measures gaze on the whole screen: open the window with fullscr=True")
    if live and not win.waitBlanking:
        raise GazedError("flips cannot be timed in a window with waitBlanking=False")
    if live and not math.isclose(width_pix / height_pix, screen.width_px / screen.height_px, rel_tol=0.005):
        raise GazedError(
            f"the window is {width_pix:.0f}x{height_pix:.0f} but the tracker's screen is "
            f"{screen.width_px:.0f}x{screen.height_px:.0f}, another shape: correct the config's [screen]"
        )
    monitor = win.monitor
    width_cm, monitor_pix = monitor.getWidth(), monitor.getSizePix()
    pix_per_cm = float(monitor_pix[0] / width_cm) if width_cm and monitor_pix is not None else None
    return Viewport(screen, width_pix, height_pix, pix_per_cm, monitor.getDistance())
