"""Two versions of a scene, mixed around gaze on the GPU. Any PsychoPy stimulus can be part of either."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from psychopy import visual

from gazed.placement import Mode
from gazed.stimuli.base import ON_TOP, Point, draw_owned, in_range, one_of
from gazed.stimuli.gpu import Pass, WindowCopy
from gazed.stimuli.shapes import Mask, ShapedStim
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client

_RESTORE = "void main() { gl_FragColor = vec4(texture2D(image0, 0.5 + 0.5 * norm).rgb, 1.0); }"

# Defines `blurred(uv, sigma)`: image1, a `WindowCopy` with a pyramid, under a Gaussian of `sigma` pixels.
PYRAMID_BLUR = """
uniform vec4 pyramid;  // the copy's size, and its top level

vec3 read(float x, float y, float level) { return texture2DLod(image1, vec2(x, y), level).rgb; }

// A cubic B-spline from four bilinear reads, which hides the coarse levels' pixel grid.
vec3 smooth_level(vec2 uv, float level) {
    vec2 texels = max(floor(pyramid.xy / exp2(level)), 1.0);
    vec2 at = uv * texels - 0.5, f = fract(at), g = 1.0 - f;
    vec2 w1 = (4.0 + f * f * (3.0 * f - 6.0)) / 6.0, w3 = f * f * f / 6.0;
    vec2 near = g * g * g / 6.0 + w1;
    vec2 a = (floor(at) - 0.5 + w1 / near) / texels, b = (floor(at) + 1.5 + w3 / (1.0 - near)) / texels;
    vec3 low = mix(read(b.x, a.y, level), read(a.x, a.y, level), near.x);
    vec3 high = mix(read(b.x, b.y, level), read(a.x, b.y, level), near.x);
    return mix(high, low, near.y);
}

vec3 blurred(vec2 uv, float sigma) {
    // Level n has a variance of 4^n (1/3 + 1/12) - 1/12: the spline's and the averaging box's.
    float scale = (12.0 * sigma * sigma + 1.0) / 5.0;
    float level = clamp(floor(0.5 * log2(scale)), -1.0, pyramid.z - 1.0);
    vec3 fine = level < 0.0 ? read(uv.x, uv.y, 0.0) : smooth_level(uv, level);
    float share = level < 0.0 ? 3.0 * sigma * sigma : (scale / exp2(2.0 * level) - 1.0) / 3.0;
    return mix(fine, smooth_level(uv, max(level + 1.0, 0.0)), min(share, 1.0));
}
"""


class Blend(ShapedStim):
    """Shows one version of a scene around gaze, and another elsewhere.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        size: The diameter, or width and height, of the region around gaze.
        inside: The stimulus, or list of them, to show around gaze.
        outside: What to show elsewhere.
        when_lost: The side that fills the window when gaze stays lost: name the degraded one.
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

    _main = """
    uniform float lost_weight;
    void main() {
        vec2 uv = 0.5 + 0.5 * norm;
        float weight = mix(lost_weight, inside(), extent.w);
        gl_FragColor = vec4(mix(texture2D(image2, uv).rgb, texture2D(image1, uv).rgb, weight), 1.0);
    }
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        size: float | Sequence[float],
        *,
        inside: Any,
        outside: Any,
        when_lost: Literal["outside", "inside"] = "outside",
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
        self.inside = inside
        self.outside = outside
        self.when_lost = one_of("when_lost", when_lost, ("outside", "inside"))
        super().__init__(
            win, gaze, size, edge=edge, shape=shape, mask=mask, pos=pos, units=units, mode=mode,
            blink_ms=blink_ms, depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    def _prepare(self) -> None:
        super()._prepare()
        self._restore = Pass(self.win, _RESTORE)
        self._inside_copy, self._outside_copy = WindowCopy(self.win), WindowCopy(self.win)

    def _draw_scene(self) -> None:
        # Both sides are drawn over what was there, so that text and other see-through stimuli blend too.
        self._outside_copy.capture()
        _draw_all(self.inside)
        self._inside_copy.capture()
        self._restore.draw({}, [self._outside_copy])
        _draw_all(self.outside)
        self._outside_copy.capture()

    def _draw_around(self, centre_pix: Point | None) -> None:
        textures = self._mask, self._inside_copy, self._outside_copy
        self._pass.draw({"lost_weight": [self.when_lost == "inside"], **self._geometry(centre_pix)}, textures)


def _draw_all(stimuli: Any) -> None:
    for stimulus in stimuli if isinstance(stimuli, list | tuple) else [stimuli]:
        draw_owned(stimulus)


class FoveatedBlur(ShapedStim):
    """Blurs whatever was drawn before it, movies included, more the further it lies from gaze.

    The blur is taken from an image pyramid, as in Geisler and Perry (1998). When gaze stays lost, the whole
    scene gets the blur of half a window's width.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        size: The diameter, or width and height, of the region that stays sharp.
        slope: The blur's standard deviation, as a share of the distance from that region.
        pos: The offset from gaze.
        units: Of `pos` and of sizes; the window's by default.
        mode: "display", "landing" or "hold", as in `Client.at`; the client's by default.
        blink_ms: The longest loss of gaze to hold still through.
        depth: As in PsychoPy. The default stays above other stimuli.
        name: As in PsychoPy.
        autoDraw: Draw it at every flip.
        autoLog: As in PsychoPy.
    """

    _main = f"""
    {PYRAMID_BLUR}
    uniform float slope;  // sigma in the copy's pixels for each pix of distance
    void main() {{
        float sigma = slope * mix(place.z, max(beyond_ellipse(offset()), 0.0), extent.w);
        gl_FragColor = vec4(blurred(0.5 + 0.5 * norm, sigma), 1.0);
    }}
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        size: float | Sequence[float],
        *,
        slope: float = 0.03,
        pos: Sequence[float] = (0, 0),
        units: str | None = None,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        self.slope = slope
        super().__init__(
            win, gaze, size, pos=pos, units=units, mode=mode,
            blink_ms=blink_ms, depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    @property
    def slope(self) -> float:
        """The blur's standard deviation, as a share of the distance from the sharp region."""
        return self._slope

    @slope.setter
    def slope(self, value: float) -> None:
        self._slope = in_range("slope", value, 1)

    def _prepare(self) -> None:
        super()._prepare()
        self._scene = WindowCopy(self.win, pyramid=True)

    def _draw_scene(self) -> None:
        self._scene.capture()

    def _draw_around(self, centre_pix: Point | None) -> None:
        slope = self._slope * self._scene.width / self.window.viewport.width_pix
        uniforms = {"pyramid": self._scene.pyramid_uniform, "slope": [slope], **self._geometry(centre_pix)}
        self._pass.draw(uniforms, [None, self._scene])
