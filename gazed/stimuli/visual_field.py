"""A patient's visual field, laid over the scene and carried by gaze."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

import numpy as np
from psychopy import visual
from pyglet import gl

from gazed.errors import GazedError
from gazed.placement import Mode
from gazed.stimuli.base import ON_TOP, GazeStim, Point, in_range, one_of
from gazed.stimuli.blends import PYRAMID_BLUR
from gazed.stimuli.gpu import Pass, Texture, WindowCopy
from gazed.stimuli.interest_areas import log_variables
from gazed.stimuli.perimetry import MOST_DB, Perimetry
from gazed.triggers.fixation import BLINK_MS

if TYPE_CHECKING:
    from gazed.client.client import Client

_MAP_TEXELS = 384
_MAP_REACH = 1.5  # times that of the farthest point; further out, the map's edge goes on

_LOSS = f"""
uniform vec4 view;  // gaze, and half the window, in degrees at the scale of the screen's centre
uniform vec4 field;  // the map's reach in degrees, the worst loss, 1 on a flat screen, 0 if gaze is lost

// The line of sight to a place on the screen, which lies at z = 1.
vec3 ray(vec2 place) {{ return vec3(radians(place), 1.0); }}

// Where a place on the screen lies in the visual field, as a perimeter charts it.
vec2 in_field_deg(vec2 place) {{
    if (field.z == 0.0) return place - view.xy;
    vec3 eye = normalize(ray(view.xy)), seen = normalize(ray(place));
    // Undo the eye's turn, which by Listing's law is the shortest from straight ahead.
    float ahead = dot(eye, seen);
    vec2 aside = seen.xy - eye.xy * (seen.z + ahead) / (1.0 + eye.z);
    return degrees(atan(length(aside), ahead)) * aside / max(length(aside), 1e-9);
}}

float loss_db() {{
    vec2 on_map = 0.5 + 0.5 * in_field_deg(norm * view.zw) / field.x;
    return mix(field.y, {MOST_DB:.1f} * texture2D(image0, on_map).r, field.w);
}}
"""
_EFFECTS = {
    "dim": f"""{_LOSS}
    uniform vec4 colour;
    void main() {{ gl_FragColor = vec4(colour.rgb, 1.0 - pow(10.0, -0.1 * loss_db())); }}
    """,
    "blur": f"""{_LOSS}{PYRAMID_BLUR}
    uniform float sigma_per_db;  // in the copy's pixels, at the screen's centre
    void main() {{
        // Further out on a flat screen, a degree takes more pixels.
        float stretch = pow(length(ray(norm * view.zw)), 1.5 * field.z);
        gl_FragColor = vec4(blurred(0.5 + 0.5 * norm, sigma_per_db * stretch * loss_db()), 1.0);
    }}
    """,
}


class VisualField(GazeStim):
    """Dims or blurs whatever was drawn before it, by the loss at each place of a visual field.

    Places are true visual angles from the line of sight, whatever the window's units. When gaze stays lost,
    the whole scene gets the field's worst loss. Each trial in which it is drawn gets the trial variable
    `visual_field`.

    Args:
        win: The window.
        gaze: The connection to the daemon.
        field: The visual field, as from `read_perimetry`.
        effect: "dim" cuts the contrast against the window's colour to a tenth for each 10 dB of loss.
            "blur" blurs in proportion to the loss.
        blur_deg_per_db: The blur's standard deviation for each decibel.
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
        field: Perimetry,
        effect: Literal["dim", "blur"] = "dim",
        *,
        blur_deg_per_db: float = 0.03,
        mode: Mode | None = None,
        blink_ms: float = BLINK_MS,
        depth: float = ON_TOP,
        name: str | None = None,
        autoDraw: bool = False,
        autoLog: bool = False,
    ) -> None:
        if not isinstance(field, Perimetry):
            raise GazedError(f"field must be a Perimetry, as from read_perimetry(FILE), not {field!r}")
        self._gaze, self._field = gaze, field
        self._effect = one_of("effect", effect, _EFFECTS)
        self._blur_deg_per_db = in_range("blur_deg_per_db", blur_deg_per_db, 1)
        self._logged_trial: int | None = None
        super().__init__(
            win, gaze, units="pix", mode=mode, blink_ms=blink_ms,
            depth=depth, name=name, autoDraw=autoDraw, autoLog=autoLog,
        )  # fmt: skip

    def _prepare(self) -> None:
        field, viewport = self._field, self.window.viewport
        screen = viewport.screen
        self._pix_per_deg = (
            screen.x_px_per_deg * viewport.width_pix / screen.width_px,
            screen.y_px_per_deg * viewport.height_pix / screen.height_px,
        )
        self._half_window_deg = self._in_deg((viewport.width_pix / 2, viewport.height_pix / 2))
        reach_deg = _MAP_REACH * max(map(math.hypot, field.x_deg, field.y_deg))
        texels_deg = reach_deg * ((2 * np.arange(_MAP_TEXELS) + 1) / _MAP_TEXELS - 1)
        loss_db = field.loss_db_at(texels_deg[None, :], texels_deg[:, None])
        self._map = Texture(gl.GL_LUMINANCE16, _MAP_TEXELS, _MAP_TEXELS, loss_db / MOST_DB)
        self._constants = reach_deg, max(field.loss_db), float(screen.measured)
        self._pass = Pass(self.win, _EFFECTS[self._effect])
        self._scene = WindowCopy(self.win, pyramid=True) if self._effect == "blur" else None

    def _in_deg(self, point_pix: Point) -> Point:
        return point_pix[0] / self._pix_per_deg[0], point_pix[1] / self._pix_per_deg[1]

    def _draw_scene(self) -> None:
        if self._gaze.open_trial not in (None, self._logged_trial):
            self._logged_trial = self._gaze.open_trial
            log_variables(self._gaze, {"visual_field": self._field.name})
        if self._scene:
            self._scene.capture()

    def _draw_around(self, centre_pix: Point | None) -> None:
        uniforms: dict[str, Sequence[float]] = {
            "view": (*self._in_deg(centre_pix or (0, 0)), *self._half_window_deg),
            "field": (*self._constants, centre_pix is not None),
        }
        if self._scene:
            copy_px_per_deg = self._scene.width / (2 * self._half_window_deg[0])
            uniforms["pyramid"] = self._scene.pyramid_uniform
            uniforms["sigma_per_db"] = [self._blur_deg_per_db * copy_px_per_deg]
        else:
            uniforms["colour"] = (*self.window.background_rgb(), 1)
        self._pass.draw(uniforms, [self._map, self._scene])
