"""The region around gaze, as a shader function: `inside()` is 1 within it and falls to 0 across its edge."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image
from psychopy import visual
from psychopy.visual.filters import makeMask
from pyglet import gl

from gazed.errors import GazedError
from gazed.placement import Mode
from gazed.stimuli.base import ON_TOP, GazeStim, Point, as_pair, in_range, one_of
from gazed.stimuli.gpu import Pass, Texture
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client

Mask = str | PathLike[str] | np.ndarray

_HEAD = """
uniform vec4 place;  // the centre, and half the window, in pix
uniform vec4 extent;  // half the size, the edge's width, and 0 while gaze is lost
vec2 offset() { return norm * place.zw - place.xy; }
float fade(float beyond) { return 1.0 - smoothstep(-0.5, extent.z + 0.5, beyond); }
float beyond_ellipse(vec2 p) {
    float k = length(p / extent.xy);
    return k < 1e-3 ? -min(extent.x, extent.y) : k * (k - 1.0) / length(p / (extent.xy * extent.xy));
}
float beyond_corner(vec2 q) { return length(max(q, 0.0)) + min(max(q.x, q.y), 0.0); }
"""
_SHAPES = {
    "ellipse": "fade(beyond_ellipse(p))",
    "rectangle": "fade(beyond_corner(abs(p) - extent.xy))",
}
_IMAGE = "texture2D(image0, 0.5 + 0.5 * p / extent.xy).r * float(all(lessThanEqual(abs(p), extent.xy)))"
_NAMED_MASKS = {"circle": "circle", "gauss": "gauss", "raisedCos": "raisedCosine"}


def shader(inside: str, main: str) -> str:
    """The source of a fragment shader that has `inside()`.

    Args:
        inside: Its value, as an expression in `p`, the offset from the centre in pix.
        main: The rest of the shader.
    """
    return f"{_HEAD}float inside() {{ vec2 p = offset(); return {inside}; }}\n{main}"


def read_mask(mask: Mask) -> np.ndarray:
    """A mask's weights, from 0 (outside) to 1 (inside), bottom row first.

    Args:
        mask: An image file, an array from -1 to 1, or the name of one of PsychoPy's masks.
    """
    if isinstance(mask, np.ndarray):
        if mask.ndim != 2 or not np.all(np.abs(mask) <= 1):
            raise GazedError("a mask array must be two-dimensional, with values from -1 to 1 as in PsychoPy")
        weights = mask.astype(float) if mask.dtype == bool else (mask + 1) / 2
    elif mask in _NAMED_MASKS:
        weights = makeMask(256, _NAMED_MASKS[str(mask)], range=(0, 1))
    else:
        weights = _read_mask_image(mask)[::-1]
    if not weights.any():
        raise GazedError("the mask is empty: its shape must be white on black, or opaque on transparent")
    return weights


def _read_mask_image(path: str | PathLike[str]) -> np.ndarray:
    try:
        with Image.open(path) as image:
            if image.mode.startswith("I"):  # 16 bits, which convert() would clip
                return np.asarray(image) / 65535
            grey, alpha = np.moveaxis(np.asarray(image.convert("RGBA").convert("LA")) / 255, 2, 0)
    except OSError as error:
        raise GazedError(f"cannot read the mask {path}: {error.strerror or error}") from error
    return alpha if alpha.min() < 1 else grey


class ShapedStim(GazeStim):
    """A stimulus with a region around gaze, which its shader reads as `inside()`.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        size: The diameter, or width and height, of the region around gaze.
        edge: The width of a smooth fade, outwards from `size`.
        shape: "ellipse" or "rectangle".
        mask: Any other shape, which replaces `shape` and `edge`: an image file, an array from -1 to 1 with
            its bottom row first, "gauss" or "raisedCos".
        pos: The offset from gaze.
        units: Of `pos` and of sizes; the window's by default.
        mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
        blink_ms: The longest loss of gaze to hold still through.
        depth: As in PsychoPy. The default stays above other stimuli.
        name: As in PsychoPy.
        autoDraw: Draw it at every flip.
        autoLog: As in PsychoPy.
    """

    _main: str  # the rest of the shader

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        size: float | Sequence[float],
        *,
        edge: float = 0.0,
        shape: str = "ellipse",
        mask: Mask | None = None,
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        self.size = size
        self.edge = edge
        self._shape = one_of("shape", shape, _SHAPES)
        self._weights = None if mask is None else read_mask(mask)
        super().__init__(
            win, gaze, pos=pos, units=units, mode=mode,
            blink_ms=blink_ms, depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    @property
    def size(self) -> Point:
        """The region's width and height, in `units`."""
        return self._size

    @size.setter
    def size(self, value: float | Sequence[float]) -> None:
        self._size = as_pair("size", value, above=0)

    @property
    def edge(self) -> float:
        """The width of the fade outside `size`, in `units`."""
        return self._edge

    @edge.setter
    def edge(self, value: float) -> None:
        self._edge = in_range("edge", value)

    def _inside(self) -> str:
        return _SHAPES[self._shape] if self._weights is None else _IMAGE

    def _prepare(self) -> None:
        if self.units.startswith("deg"):
            self.window.require_true_degrees()
        self._pass = Pass(self.win, shader(self._inside(), self._main))
        self._mask = None
        if self._weights is not None:
            height, width = self._weights.shape
            self._mask = Texture(gl.GL_LUMINANCE16, width, height, self._weights)

    def _geometry(self, centre_pix: Point | None) -> dict[str, Sequence[float]]:
        """The uniforms of `_HEAD`; None for lost gaze."""
        viewport = self.window.viewport
        across, up = viewport.pix_per_unit(self.units)
        width, height = self._size
        return {
            "place": (*(centre_pix or (0, 0)), viewport.width_pix / 2, viewport.height_pix / 2),
            "extent": (width * across / 2, height * up / 2, self._edge * up, centre_pix is not None),
        }
