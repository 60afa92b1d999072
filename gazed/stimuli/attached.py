"""Any stimulus, carried by gaze."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from gazed.placement import Mode
from gazed.stimuli.base import ON_TOP, GazeStim, Point, draw_owned, one_of
from gazed.stimuli.gpu import Pass
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client

_FILL = "uniform vec4 colour; void main() { gl_FragColor = colour; }"


class Attached(GazeStim):
    """Moves a stimulus of your own to gaze, and draws it.

    Args:
        stim: Any PsychoPy stimulus.
        gaze: The connection to the daemon.
        when_lost: When gaze stays lost, "hide" draws nothing, and "cover" fills the window with its
            background colour, which is the safe choice if `stim` is a mask.
        pos: The offset from gaze.
        units: Of `pos`; those of `stim` by default.
        mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
        blink_ms: The longest loss of gaze to hold still through.
        depth: As in PsychoPy. The default stays above other stimuli.
        name: As in PsychoPy.
        autoDraw: Draw it at every flip.
        autoLog: As in PsychoPy.
    """

    def __init__(
        self,
        stim: Any,
        gaze: "Client",
        *,
        when_lost: Literal["hide", "cover"] = "hide",
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        self.stim = stim
        self.when_lost = one_of("when_lost", when_lost, ("hide", "cover"))
        super().__init__(
            stim.win, gaze, pos=pos, units=units or stim.units, mode=mode,
            blink_ms=blink_ms, depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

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
            self._fill.draw({"colour": (*self.window.background_rgb(), 1)})
