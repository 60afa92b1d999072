"""Two versions of a scene, mixed around gaze on the GPU. Any PsychoPy stimulus can be part of either."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from psychopy import visual

from gazed.errors import GazedError
from gazed.stimuli.base import Point, draw_owned, in_range, one_of
from gazed.stimuli.gpu import Pass, WindowCopy
from gazed.stimuli.shapes import ShapedStim

if TYPE_CHECKING:
    from gazed.client.client import Client

_RESTORE = "void main() { gl_FragColor = vec4(texture2D(image0, 0.5 + 0.5 * norm).rgb, 1.0); }"


class Blend(ShapedStim):
    """Shows `inside` within `size` around gaze and `outside` elsewhere; each is a stimulus or a list of them.

    When gaze stays lost, the side named by `when_lost` fills the window: name the degraded one.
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
        **options: Any,
    ) -> None:
        self.inside = inside
        self.outside = outside
        self.when_lost = one_of("when_lost", when_lost, ("outside", "inside"))
        super().__init__(win, gaze, size, **options)

    def _prepare(self) -> None:
        super()._prepare()
        self._restore = Pass(self.win, _RESTORE)
        self._inside_copy, self._outside_copy = WindowCopy(self.win), WindowCopy(self.win)

    def _draw_scene(self) -> None:
        # Both sides are drawn over what was there, so that text and other see-through stimuli blend too.
        self._outside_copy.capture()
        _draw_all(self.inside)
        self._inside_copy.capture()
        self._restore.draw([self._outside_copy])
        _draw_all(self.outside)
        self._outside_copy.capture()

    def _draw_around(self, centre_pix: Point | None) -> None:
        textures = self._mask, self._inside_copy, self._outside_copy
        self._pass.draw(textures, lost_weight=[self.when_lost == "inside"], **self._geometry(centre_pix))


def _draw_all(stimuli: Any) -> None:
    for stimulus in stimuli if isinstance(stimuli, list | tuple) else [stimuli]:
        draw_owned(stimulus)


class FoveatedBlur(ShapedStim):
    """Blurs whatever was drawn before it, movies included, more the further it lies from gaze.

    The scene is sharp within `size`. Beyond, the blur's standard deviation is `slope` times the distance from
    that region, taken from an image pyramid as in Geisler and Perry (1998). When gaze stays lost, the whole
    scene gets the blur of half a window's width.
    """

    _main = """
    uniform vec4 blur;  // sigma in pixels for each pix of distance, the top level, and the copy's size

    vec3 read(float x, float y, float level) { return texture2DLod(image1, vec2(x, y), level).rgb; }

    // A cubic B-spline from four bilinear reads, which hides the coarse levels' pixel grid.
    vec3 smooth_level(vec2 uv, float level) {
        vec2 texels = max(floor(blur.zw / exp2(level)), 1.0);
        vec2 at = uv * texels - 0.5, f = fract(at), g = 1.0 - f;
        vec2 w1 = (4.0 + f * f * (3.0 * f - 6.0)) / 6.0, w3 = f * f * f / 6.0;
        vec2 near = g * g * g / 6.0 + w1;
        vec2 a = (floor(at) - 0.5 + w1 / near) / texels, b = (floor(at) + 1.5 + w3 / (1.0 - near)) / texels;
        vec3 low = mix(read(b.x, a.y, level), read(a.x, a.y, level), near.x);
        vec3 high = mix(read(b.x, b.y, level), read(a.x, b.y, level), near.x);
        return mix(high, low, near.y);
    }

    void main() {
        vec2 uv = 0.5 + 0.5 * norm;
        float sigma = blur.x * mix(place.z, max(beyond_ellipse(offset()), 0.0), extent.w);
        // Level n has a variance of 4^n (1/3 + 1/12) - 1/12: the spline's and the averaging box's.
        float scale = (12.0 * sigma * sigma + 1.0) / 5.0;
        float level = clamp(floor(0.5 * log2(scale)), -1.0, blur.y - 1.0);
        vec3 fine = level < 0.0 ? read(uv.x, uv.y, 0.0) : smooth_level(uv, level);
        float share = level < 0.0 ? 3.0 * sigma * sigma : (scale / exp2(2.0 * level) - 1.0) / 3.0;
        gl_FragColor = vec4(mix(fine, smooth_level(uv, max(level + 1.0, 0.0)), min(share, 1.0)), 1.0);
    }
    """

    def __init__(
        self,
        win: visual.Window,
        gaze: "Client",
        size: float | Sequence[float],
        *,
        slope: float = 0.03,
        **options: Any,
    ) -> None:
        if options.keys() & {"edge", "shape", "mask"}:
            raise GazedError("a foveated blur takes no edge, shape or mask: use Blend for those")
        self.slope = slope
        super().__init__(win, gaze, size, **options)

    @property
    def slope(self) -> float:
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
        width, height = self._scene.width, self._scene.height
        sigma_per_pix = self._slope * width / self.window.viewport.width_pix
        blur = sigma_per_pix, max(width, height).bit_length() - 1, width, height
        self._pass.draw([None, self._scene], blur=blur, **self._geometry(centre_pix))
