"""Masks of one colour that move with gaze. Each covers the whole scene when gaze stays lost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from psychopy import visual
from psychopy.colors import Color

from gazed.errors import GazedError
from gazed.placement import Mode
from gazed.stimuli.base import ON_TOP, Point, in_range, one_of
from gazed.stimuli.gpu import WHOLE_WINDOW
from gazed.stimuli.shapes import Mask, ShapedStim
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client


def _painting(covered: str) -> str:
    return f"""
    uniform vec4 colour;
    void main() {{ gl_FragColor = vec4(colour.rgb, colour.a * mix(1.0, {covered}, extent.w)); }}
    """


class _ColourMask(ShapedStim):
    _main = _painting("inside()")

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        size: float | Sequence[float],
        *,
        edge: float = 0.0,
        shape: str = "ellipse",
        mask: Mask | None = None,
        color: Any = None,
        colorSpace: str = "rgb",
        opacity: float = 1.0,
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        """Make the mask.

        Args:
            win: The window.
            gaze: The connection to the daemon.
            size: The diameter, or width and height, of the region around gaze.
            edge: The width of a smooth fade, outwards from `size`.
            shape: "ellipse" or "rectangle".
            mask: Any other shape, which replaces `shape` and `edge`: an image file, an array from -1 to 1
                with its bottom row first, "gauss" or "raisedCos".
            color: Any PsychoPy colour; the window's by default.
            colorSpace: That of `color`.
            opacity: From 0 to 1.
            pos: The offset from gaze.
            units: Of `pos` and of sizes; the window's by default.
            mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
            blink_ms: The longest loss of gaze to hold still through.
            depth: As in PsychoPy. The default stays above other stimuli.
            name: As in PsychoPy.
            autoDraw: Draw it at every flip.
            autoLog: As in PsychoPy.
        """
        self.colorSpace = colorSpace
        self.color = color
        self.opacity = opacity
        super().__init__(
            win, gaze, size, edge=edge, shape=shape, mask=mask, pos=pos, units=units, mode=mode,
            blink_ms=blink_ms, depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    @property
    def color(self) -> Any:
        """The mask's colour; None is the window's own."""
        return self._color

    @color.setter
    def color(self, value: Any) -> None:
        self._rgb = None
        if value is not None:
            try:
                colour = Color(value, self.colorSpace)
            except (ValueError, TypeError, KeyError) as error:
                raise GazedError(f"{value!r} is no colour in the {self.colorSpace!r} space") from error
            if not colour.valid or not colour.alpha:
                raise GazedError(f"{value!r} is no colour in the {self.colorSpace!r} space")
            self._rgb = colour.rgb1.tolist()
        self._color = value

    def setColor(self, color: Any, colorSpace: str | None = None, log: bool | None = None) -> None:
        """Set the colour, as Builder does.

        Args:
            color: Any PsychoPy colour.
            colorSpace: Its space, if that changes too.
            log: Not used.
        """
        self.colorSpace = colorSpace or self.colorSpace
        self.color = color

    @property
    def opacity(self) -> float:
        """From 0 (unseen) to 1."""
        return self._opacity

    @opacity.setter
    def opacity(self, value: float | None) -> None:
        self._opacity = in_range("opacity", 1 if value is None else value, 1)

    def _bounds(self, place: Sequence[float], extent: Sequence[float]) -> Sequence[float]:
        return WHOLE_WINDOW

    def _draw_around(self, centre_pix: Point | None) -> None:
        geometry = self._geometry(centre_pix)
        bounds = self._bounds(**geometry) if centre_pix else WHOLE_WINDOW
        rgb = self._rgb or self.window.background_rgb()
        self._pass.draw({"colour": (*rgb, self._opacity), **geometry}, [self._mask], bounds)


class Scotoma(_ColourMask):
    """Hides what lies within `size` (a diameter, or width and height) around gaze."""

    def _bounds(self, place: Sequence[float], extent: Sequence[float]) -> Sequence[float]:
        x, y, half_width, half_height = place
        # The distance to a long ellipse is an underestimate, so its edge needs the spare room.
        across, up = (radius + 2 * extent[2] + 1 for radius in extent[:2])
        return (
            (x - across) / half_width,
            (y - up) / half_height,
            (x + across) / half_width,
            (y + up) / half_height,
        )


class MovingWindow(_ColourMask):
    """Hides everything but `size` around gaze (McConkie and Rayner, 1975)."""

    _main = _painting("1.0 - inside()")


class Hemianopia(_ColourMask):
    """Hides one half or quarter of the visual field.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        side: "left", "right", "upper" or "lower", or a quadrant such as "upper-left".
        sparing: The diameter of a central disc that stays visible.
        edge: The width of a smooth fade into the seeing field.
        color: Any PsychoPy colour; the window's by default.
        colorSpace: That of `color`.
        opacity: From 0 to 1.
        pos: The offset from gaze.
        units: Of `pos` and of sizes; the window's by default.
        mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
        blink_ms: The longest loss of gaze to hold still through.
        depth: As in PsychoPy. The default stays above other stimuli.
        name: As in PsychoPy.
        autoDraw: Draw it at every flip.
        autoLog: As in PsychoPy.
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        side: str,
        *,
        sparing: float = 0.0,
        edge: float = 0.0,
        color: Any = None,
        colorSpace: str = "rgb",
        opacity: float = 1.0,
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        self._beyond = _BEYOND_FIELD[one_of("side", side, _BEYOND_FIELD)]
        self._spares = in_range("sparing", sparing) > 0
        super().__init__(
            win, gaze, sparing or 1.0, edge=edge, color=color, colorSpace=colorSpace, opacity=opacity,
            pos=pos, units=units, mode=mode, blink_ms=blink_ms,
            depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    def _inside(self) -> str:
        return f"fade({self._beyond})" + (" * fade(-beyond_ellipse(p))" if self._spares else "")


_BEYOND_FIELD = {
    "left": "p.x",
    "right": "-p.x",
    "upper": "-p.y",
    "lower": "p.y",
    "upper-left": "beyond_corner(vec2(p.x, -p.y))",
    "upper-right": "beyond_corner(-p)",
    "lower-left": "beyond_corner(p)",
    "lower-right": "beyond_corner(vec2(-p.x, p.y))",
}
