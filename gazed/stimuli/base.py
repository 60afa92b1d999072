"""What every gaze-contingent stimulus shares."""

import math
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from psychopy import visual
from psychopy.visual.basevisual import MinimalStim

from gazed.errors import GazedError
from gazed.placement import Mode
from gazed.stimuli.window import gaze_window
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client

ON_TOP = -1000.0  # a depth; otherwise a stimulus set to autoDraw later would show through a mask

Point = tuple[float, float]


def one_of(name: str, value: Any, allowed: Collection[Any]) -> Any:
    """Return an argument, or raise `GazedError` if it is not among its choices.

    Args:
        name: The argument's name, for the error.
        value: What was passed.
        allowed: The choices.
    """
    if value not in allowed:
        raise GazedError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}")
    return value


def as_pair(name: str, value: Any, *, above: float = -math.inf) -> Point:
    """An argument as two finite numbers. One number stands for both directions, as in PsychoPy.

    Args:
        name: The argument's name, for the error.
        value: What was passed.
        above: Both numbers must be greater than this.
    """
    try:
        x, y = np.broadcast_to(np.asarray(value, float), 2).tolist()
    except (TypeError, ValueError):
        x = y = math.nan
    if isinstance(value, str) or not (above < x < math.inf and above < y < math.inf):
        limit = "" if above == -math.inf else f" above {above:g}"
        raise GazedError(f"{name} must be a number{limit} or a pair of them, not {value!r}")
    return x, y


def in_range(name: str, value: Any, highest: float = math.inf) -> float:
    """An argument as a number of 0 or more.

    Args:
        name: The argument's name, for the error.
        value: What was passed.
        highest: The most that it may be.
    """
    if isinstance(value, str | Sequence | None) or not 0 <= value <= highest:
        limit = "of 0 or more" if highest == math.inf else f"from 0 to {highest:g}"
        raise GazedError(f"{name} must be a number {limit}, not {value!r}")
    return float(value)


def draw_owned(stimulus: Any) -> None:
    """Draw a user's stimulus that one of ours shows, moves or hides.

    Args:
        stimulus: A PsychoPy stimulus that is not set to autoDraw.
    """
    if not hasattr(stimulus, "draw"):
        raise GazedError(
            f"expected a PsychoPy stimulus such as an ImageStim, not a {type(stimulus).__name__}"
        )
    if getattr(stimulus, "autoDraw", False) is True:
        raise GazedError(
            f"{stimulus.name} would show wherever gaze is: set autoDraw on what holds it instead"
        )
    stimulus.draw()


class GazeStim(MinimalStim):
    """A stimulus that follows gaze. When gaze is lost it holds still for a blink, then does what is safe.

    A subclass overrides `_prepare`, `_draw_scene` and `_draw_around`.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        pos: The offset from gaze.
        units: Of `pos` and of sizes; the window's by default.
        mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
        blink_ms: The longest loss of gaze to hold still through.
        depth: As in PsychoPy. The default stays above other stimuli.
        name: As in PsychoPy.
        autoDraw: Draw it at every flip.
        autoLog: As in PsychoPy.

    Attributes:
        window: What the window's gaze-contingent stimuli share.
        lost: The last draw did what is safe, since gaze was lost.
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        *,
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        super().__init__(name=name, autoLog=False)
        self.win = win
        self.window = gaze_window(win, gaze)
        self.units = units or win.units
        self.window.viewport.pix_per_unit(self.units)  # refuses unknown units
        self.pos = pos
        self.mode = one_of("mode", mode, (None, "display", "landing", "hold"))
        self.blink_ms = in_range("blink_ms", blink_ms)
        self.depth = depth
        self.lost = True
        win._setCurrent()
        self._prepare()
        self.autoDraw = autoDraw
        self.autoLog = autoLog

    @property
    def pos(self) -> Point:
        """The offset from gaze, in `units`."""
        return self._pos

    @pos.setter
    def pos(self, value: Sequence[float]) -> None:
        self._pos = as_pair("pos", value)

    def draw(self, win: visual.Window | None = None) -> None:
        """Draw it where gaze will be. The first to be drawn in a frame waits until just before the refresh.

        Args:
            win: If given, the window that it was made for.
        """
        if win not in (None, self.win):
            raise GazedError("a gaze-contingent stimulus can be drawn only in the window it was made for")
        self.win._setCurrent()
        self._draw_scene()  # first, so that gaze is read as late as possible
        spot = self.window.read_for(self, self.mode)
        self.lost = not spot.valid and (self.window.lost_ms() > self.blink_ms or math.isnan(spot.x_px))
        gaze_pix = self.window.viewport.to_units(spot.x_px, spot.y_px, "pix")
        self._draw_around(None if self.lost else self._offset(gaze_pix))

    def draw_at(self, gaze_pix: Point) -> None:
        """Draw as if gaze were here, to replay a trial or make a figure.

        Args:
            gaze_pix: In the window's pixels, from its centre.
        """
        self.win._setCurrent()
        self._draw_scene()
        self._draw_around(self._offset(gaze_pix))

    def _offset(self, gaze_pix: Point) -> Point:
        x_pix, y_pix = self._to_pix(self._pos)
        return gaze_pix[0] + x_pix, gaze_pix[1] + y_pix

    def _to_pix(self, extent: Point) -> Point:
        across, up = self.window.viewport.pix_per_unit(self.units)
        return extent[0] * across, extent[1] * up

    def _prepare(self) -> None:
        """Make what needs the window, before the first draw."""

    def _draw_scene(self) -> None:
        """Draw whatever does not depend on gaze."""

    def _draw_around(self, centre_pix: Point | None) -> None:
        """Draw what follows gaze, quickly, since the refresh is near. None means that gaze is lost."""
        raise NotImplementedError
