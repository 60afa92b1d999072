"""Any stimulus, carried by gaze."""

from typing import TYPE_CHECKING, Any, Literal

from gazed.stimuli.base import GazeStim, Point, draw_owned, one_of
from gazed.stimuli.gpu import Pass

if TYPE_CHECKING:
    from gazed.client.client import Client

_FILL = "uniform vec4 colour; void main() { gl_FragColor = colour; }"


class Attached(GazeStim):
    """Moves `stim` to gaze, plus the offset `pos`, and draws it.

    When gaze stays lost, "hide" draws nothing and "cover" fills the window with its background colour,
    which is the safe choice if `stim` is a mask.
    """

    def __init__(
        self, stim: Any, gaze: "Client", *, when_lost: Literal["hide", "cover"] = "hide", **options: Any
    ) -> None:
        self.stim = stim
        self.when_lost = one_of("when_lost", when_lost, ("hide", "cover"))
        super().__init__(stim.win, gaze, **{"units": stim.units, **options})

    def _prepare(self) -> None:
        self._fill = Pass(self.win, _FILL)

    def _draw_around(self, centre_pix: Point | None) -> None:
        if centre_pix:
            viewport = self.window.viewport
            pos = viewport.to_units(*viewport.to_px(*centre_pix, "pix"), self.stim.units)
            # Dots and element arrays move as a field. A logged move would write a line every frame.
            move = getattr(self.stim, "setFieldPos", None) or self.stim.setPos
            move(pos, log=False)
            draw_owned(self.stim)
        elif self.when_lost == "cover":
            self._fill.draw(colour=(*self.window.background_rgb(), 1))
