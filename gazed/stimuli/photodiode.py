"""A patch for a photodiode, which sees what software cannot: when the panel lights up."""

from typing import TYPE_CHECKING

from psychopy import visual
from psychopy.visual.rect import Rect  # visual.Rect is a lazy stand-in, which cannot be subclassed

from gazed.stimuli.base import ON_TOP, one_of
from gazed.stimuli.window import gaze_window

if TYPE_CHECKING:
    from gazed.client.client import Client

_PLACES = {
    "top-left": (-1, 1),
    "top-right": (1, 1),
    "left": (-1, 0),
    "right": (1, 0),
    "bottom-left": (-1, -1),
    "bottom-right": (1, -1),
}


class PhotodiodePatch(Rect):
    """A black square at the window's edge that is white on each frame marked by `display_change()`.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        place: "left" or "right" at mid-height, or a corner such as "top-left".
        size_pix: The length of its side.
        autoDraw: Draw it at every flip.
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        place: str = "left",
        size_pix: float = 60,
        autoDraw: bool = False,
    ) -> None:
        self._window = gaze_window(win, gaze)
        across, up = _PLACES[one_of("place", place, _PLACES)]
        viewport = self._window.viewport
        pos = across * (viewport.width_pix - size_pix) / 2, up * (viewport.height_pix - size_pix) / 2
        self._lit = False
        super().__init__(
            win, units="pix", size=size_pix, pos=pos, fillColor="black", lineColor=None, autoLog=False
        )
        self.depth = 2 * ON_TOP
        self.autoDraw = autoDraw

    def draw(self, win: visual.Window | None = None, keepMatrix: bool = False) -> None:
        """Draw it, after `display_change()` has been called for the frame.

        Args:
            win: As in PsychoPy.
            keepMatrix: As in PsychoPy.
        """
        if self._lit != self._window.changing:
            self._lit = self._window.changing
            self.fillColor = "white" if self._lit else "black"
        super().draw(win, keepMatrix)
