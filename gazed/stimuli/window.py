"""The tie between a PsychoPy window and the daemon: gaze for each frame one way, frame reports the other."""

import math
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from psychopy import event, logging, monitors, visual

from gazed.errors import GazedError
from gazed.geometry import Scanout, Screen, Viewport
from gazed.messages import Blink
from gazed.placement import Mode
from gazed.stimuli.flips import flip_watch
from gazed.triggers.base import Trigger, pace_triggers
from gazed.triggers.drawn_regions import drawn_ellipse, drawn_rectangle, region_of
from gazed.triggers.regions import Region

if TYPE_CHECKING:
    from gazed.client.client import Client, Gaze, Snapshot

_DESK_WIDTH_PIX = 1280
# A frame's read is kept until the flip. These two end it where a script goes on without flipping.
_LONGEST_READ_S = 0.5
_LONGEST_REPEAT_S = 0.05  # for a reader that has had it already


@dataclass
class _Read:
    """Gaze as it was known at one moment, and when the frame that it places will be seen."""

    snapshot: "Snapshot"
    read_s: float
    seen_s: float
    readers: set[int] = field(default_factory=set)


class GazeWindow:
    """What all of a window's gaze-contingent stimuli share. `gaze_window` gives it.

    Args:
        win: The window, which stands for the tracker's whole screen.
        gaze: The connection to the daemon.

    Attributes:
        win: The window.
        gaze: The connection to the daemon.
        viewport: Converts between the tracker's pixels and the window's units.
        pacer: Decides when in each frame gaze is read, and knows the refresh.
        frames_dropped: Refreshes missed between consecutive gaze-contingent frames.
        sample_age_ms: At the last flip that followed valid gaze, the age of the sample behind it.
    """

    def __init__(self, win: visual.Window, gaze: "Client") -> None:
        self.win = win
        self.gaze = gaze
        status = gaze.status
        self._live = status.traits.is_live
        self.viewport = Viewport.of_window(win, status.screen)
        if self._live:
            self.viewport.require_fit_for_tracker(win)
        self._lag_ms = status.display_lag_ms if status.display_lag_is_set else None
        # PsychoPy leaves OpenGL's depth test on until some text is drawn. In a window with a frame buffer, as
        # Builder's is, that can keep every frame from the screen, a drift check's target included.
        win.depthTest = win.depthTest
        self._flips = flip_watch(win)
        self.pacer = self._flips.pacer
        self.frames_dropped = 0
        self.sample_age_ms = math.nan
        self._unreported_drops = 0
        self._valid_s = -math.inf
        self._background, self._background_rgb = None, [0.0, 0.0, 0.0]
        self._cursor = gaze.listen()
        self._read: _Read | None = None
        self._drawn: tuple[Gaze, float] | None = None  # what placed the coming frame, and when it was read
        self._change_started = self._last_frame_followed_gaze = False
        self._mouse = event.Mouse(win=win) if status.traits.follows_pointer else None
        self._thread = threading.get_ident()
        self._flips.listeners.append(self._after_flip)
        pace_triggers(gaze, self._before_poll)

    @property
    def late_read(self) -> bool:
        """Whether to wait until just before the refresh to read gaze. Set it to False to read at once."""
        return self.pacer.enabled

    @late_read.setter
    def late_read(self, enabled: bool) -> None:
        self.pacer.enabled = bool(enabled)

    @property
    def changing(self) -> bool:
        """Whether `display_change` has marked the coming frame."""
        return self._flips.changing

    @property
    def scanout(self) -> Scanout:
        """The display's refresh period as measured so far, and its lag."""
        return Scanout.at_rate(1 / self.pacer.grid.period_s, self._lag_ms)

    def spot(self, mode: Mode | None = None, *, wait: bool = True) -> "Gaze":
        """Where gaze will be when the coming frame is seen, for drawing of your own. Draw the scene first.

        Gaze is read once a frame, just before the refresh, and that frame is reported to the daemon.

        Args:
            mode: As in `Client.at`.
            wait: If False, give what is known now, and leave the frame's own read for later.
        """
        if wait:
            return self.read_for(self, mode)
        read = self._read
        if read is None or time.perf_counter() - read.read_s > _LONGEST_REPEAT_S:
            read = self._read_now()
        return self._place(read, mode)

    def read_for(self, reader: object, mode: Mode | None) -> "Gaze":
        """`spot` for a stimulus, whose cost is then timed apart from that of other kinds.

        Args:
            reader: The stimulus.
            mode: As in `Client.at`.
        """
        self.pacer.wait(type(reader), self._rehearse)
        read = self._read
        if read is None or time.perf_counter() - read.read_s > (
            _LONGEST_REPEAT_S if id(reader) in read.readers else _LONGEST_READ_S
        ):
            read = self._read = self._read_now()
        read.readers.add(id(reader))
        return self._place(read, mode)

    def lost_ms(self) -> float:
        """While gaze is not valid: how long ago it was last known to be."""
        for happened in self._cursor.events():
            if type(happened) is Blink:
                self._valid_s = max(self._valid_s, happened.captured_s)
        return (time.perf_counter() - self._valid_s) * 1000

    def display_change(self) -> None:
        """Mark the coming frame: DISPLAY CHANGE STARTED now, and DISPLAY CHANGE COMPLETED at its flip."""
        if not self._change_started:
            self._change_started = self._flips.changing = True
            self.gaze.mark("DISPLAY CHANGE STARTED")
            if self._drawn is None:  # the report times the change by its frame
                self.spot(wait=False)

    def to_units(self, x_deg: float, y_deg: float, units: str | None = None) -> tuple[float, float]:
        """A position in gazed's degrees, as PsychoPy wants it.

        Args:
            x_deg: Rightward from the centre.
            y_deg: Upward from the centre.
            units: Those of the result; the window's by default.
        """
        return self.viewport.to_units(*self.viewport.screen.to_px(x_deg, y_deg), units or self.win.units)

    def to_deg(self, pos: Sequence[float], units: str | None = None) -> tuple[float, float]:
        """A PsychoPy position in gazed's degrees, as triggers want it.

        Args:
            pos: The position.
            units: Its units; the window's by default.
        """
        return self.viewport.to_deg(pos[0], pos[1], units or self.win.units)

    def circle(self, pos: Sequence[float], radius: float, units: str | None = None) -> Region:
        """The region that a PsychoPy circle covers.

        Args:
            pos: Its centre.
            radius: Its radius.
            units: Of both; the window's by default.
        """
        return drawn_ellipse(self.viewport, pos, (2 * radius, 2 * radius), units or self.win.units)

    def rectangle(self, pos: Sequence[float], size: Sequence[float], units: str | None = None) -> Region:
        """The region that a PsychoPy rectangle covers.

        Args:
            pos: Its centre.
            size: Its width and height.
            units: Of both; the window's by default.
        """
        return drawn_rectangle(self.viewport, pos, size, units or self.win.units)

    def region(self, stimulus: Any, margin: float = 0.0) -> Region:
        """The region that a stimulus covers now. It does not follow the stimulus if that moves.

        Args:
            stimulus: A shape, image, grating or text.
            margin: Widen it by this much on every side, in the stimulus's units.
        """
        return region_of(stimulus, self.viewport.screen, margin)

    def background_rgb(self) -> list[float]:
        """The window's colour, from 0 to 1. It is kept, since converting it is too slow for every frame."""
        if self._background is not self.win._color:
            self._background, self._background_rgb = self.win._color, self.win._color.rgb1.tolist()
        return self._background_rgb

    def require_true_degrees(self) -> None:
        """Raise `GazedError` if a tracker is live and the window's degrees are not the daemon's.

        PsychoPy's default monitor describes no real screen, and would give a mask the wrong size.
        """
        viewport = self.viewport
        ours = viewport.screen.x_px_per_deg * viewport.width_pix / viewport.screen.width_px
        theirs = viewport.pix_per_unit("deg")[0]
        if self._live and not math.isclose(ours, theirs, rel_tol=0.05):
            raise GazedError(
                f"a degree is {theirs:.1f} pixels by PsychoPy's monitor {self.win.monitor.name!r} but "
                f"{ours:.1f} by the daemon's [screen]: correct the size or distance in one of them"
            )

    def _read_now(self) -> _Read:
        flip_s, screen = self.pacer.next_flip_s(), self.viewport.screen
        snapshot, read_s = self.gaze.snapshot(), time.perf_counter()
        after_ms = self.scanout.aim_after_ms(
            lambda ms: screen.row(snapshot.at(flip_s + ms / 1000, "display").y_deg)
        )
        return _Read(snapshot, read_s, flip_s + after_ms / 1000)

    def _rehearse(self) -> None:
        """Take in the messages that came during the wait, and bring the read's code back into the caches."""
        self._read_now()

    def _place(self, read: _Read, mode: Mode | None) -> "Gaze":
        spot = read.snapshot.at(read.seen_s, mode)
        self._drawn = spot, read.read_s
        if spot.valid:
            self._valid_s = read.read_s - spot.age_ms / 1000
        return spot

    def _before_poll(self, trigger: Trigger) -> None:
        if (
            threading.get_ident() == self._thread
            and not self.win._closed
            and self.pacer.frame.late_read is None
        ):
            self.pacer.wait(type(trigger), self._rehearse, may_change=True)
            self.spot(wait=False)  # so that the frame is reported

    def _after_flip(self) -> None:
        if self.gaze.closed:  # the window may go on to a farewell screen
            self._flips.listeners.remove(self._after_flip)
            return
        pace_triggers(self.gaze, self._before_poll)  # of several windows, triggers follow the one in use
        frame, scanout = self.pacer.last_frame, self.scanout
        drawn, self._drawn, self._read = self._drawn, None, None
        if drawn and self._last_frame_followed_gaze:  # a pause between trials is no dropped frame
            self.frames_dropped += frame.missed
            self._unreported_drops += frame.missed
        self._last_frame_followed_gaze = drawn is not None
        lit_after_ms = scanout.lit_after_ms(self.viewport.screen.row(drawn[0].y_deg) if drawn else 0.5)
        if self._change_started:
            self._change_started = False
            self.gaze.mark(f"DISPLAY LAG row_ms={lit_after_ms:.1f}", frame.flip_s)
            self.gaze.mark("DISPLAY CHANGE COMPLETED", frame.flip_s)
        if drawn and drawn[0].valid:
            spot, read_s = drawn
            self.sample_age_ms = spot.age_ms + (frame.flip_s - read_s) * 1000
            self.gaze.report_frame(
                frame.flip_s,
                spot.x_deg,
                spot.y_deg,
                self.sample_age_ms,
                self._unreported_drops,
                refresh_ms=scanout.refresh_ms,
                lag_ms=scanout.lag_ms,
                lit_after_ms=lit_after_ms,
                late_read=frame.late_read or "",
            )
            self._unreported_drops = 0
        if self._mouse:
            x, y = self._mouse.getPos()
            self.gaze.move_pointer(*self.viewport.to_px(float(x), float(y), self.win.units))


def gaze_window(win: visual.Window, gaze: "Client") -> GazeWindow:
    """The object that ties a window to the daemon, made on first use. From then on, its flips are timed.

    Args:
        win: The window.
        gaze: The connection to the daemon.
    """
    ties = vars(win).setdefault("_gaze_windows", {})
    if gaze not in ties:
        ties[gaze] = GazeWindow(win, gaze)
    return ties[gaze]


def open_window(gaze: "Client", *, late_read: bool = True, **options: Any) -> visual.Window:
    """Open a window for the daemon's screen: full screen for a tracker, otherwise a scale model of it.

    Args:
        gaze: The connection to the daemon.
        late_read: If False, gaze is read at once, and not just before each refresh.
        **options: Passed on to `psychopy.visual.Window`.
    """
    screen, live = gaze.screen, gaze.status.traits.is_live
    scale = 1.0 if live else min(_DESK_WIDTH_PIX / screen.width_px, 1.0)
    size = round(screen.width_px * scale), round(screen.height_px * scale)
    monitor = _monitor(screen, size)
    defaults = {"size": size, "fullscr": live, "units": "deg", "monitor": monitor, "checkTiming": live}
    win = visual.Window(**{**defaults, **options})
    opened = Viewport.of_window(win, screen)  # a full-screen window takes the display's own resolution
    monitor.setSizePix((opened.width_pix, opened.height_pix))
    gaze_window(win, gaze).late_read = late_read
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
