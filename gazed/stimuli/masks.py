"""Masks of one colour that move with gaze. Each covers the whole scene when gaze stays lost."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from psychopy import visual
from psychopy.colors import Color

from gazed.errors import GazedError
from gazed.stimuli.base import Point, in_range, one_of
from gazed.stimuli.gpu import WHOLE_WINDOW
from gazed.stimuli.shapes import ShapedStim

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
        color: Any = None,
        colorSpace: str = "rgb",
        opacity: float = 1.0,
        **options: Any,
    ) -> None:
        self.colorSpace = colorSpace
        self.color = color
        self.opacity = opacity
        super().__init__(win, gaze, size, **options)

    @property
    def color(self) -> Any:
        """None is the window's own."""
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
        self.colorSpace = colorSpace or self.colorSpace
        self.color = color

    @property
    def opacity(self) -> float:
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
        self._pass.draw([self._mask], bounds, colour=(*rgb, self._opacity), **geometry)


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
    """Hides one half or quarter of the visual field, but for a central disc `sparing` across."""

    def __init__(
        self, win: visual.Window, gaze: "Client", side: str, *, sparing: float = 0.0, **options: Any
    ) -> None:
        self._beyond = _BEYOND_FIELD[one_of("side", side, _BEYOND_FIELD)]
        self._spares = in_range("sparing", sparing) > 0
        if options.keys() & {"mask", "shape"}:
            raise GazedError(
                "a hemianopia takes no mask or shape: draw other field defects with Scotoma(mask=)"
            )
        super().__init__(win, gaze, sparing or 1.0, **options)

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
