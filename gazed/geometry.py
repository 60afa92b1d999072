"""Where things are on the screen (tracker pixels, degrees, PsychoPy units), and when each row is lit."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import msgspec

from gazed.errors import GazedError

# PsychoPy's own rounding of tan(1°), which its 'deg' units apply evenly over the screen.
_PSYCHOPY_CM_PER_DEG_AT_1_CM = 0.017455
_FLAT_UNITS = ("degFlat", "degFlatPos")

PANEL_LAG_MS = 3.0  # from a row being sent to its light, in a quick LCD; assumed until it is measured
USUAL_REFRESH_HZ = 60.0
# What the report and the demo assume when they model a frame loop.
TRACKER_DELAY_MS = 3.0  # from the eye to the sample's arrival, in an EyeLink with its default filter
READ_MARGIN_MS = 2.0  # a late read comes this long before the flip
USUAL_READ_MS = 1.0  # the usual read comes this long after the flip before


class Screen(msgspec.Struct, frozen=True):
    """Converts between tracker pixels (from the top left, y down) and degrees (from the centre, y up).

    Attributes:
        width_px: The width in the tracker's pixels.
        height_px: The height in the same.
        x_px_per_deg: Pixels in a degree, across.
        y_px_per_deg: Pixels in a degree, up.
        measured: The screen's size and distance are known, so it is treated as flat: its pixels per degree
            hold at the centre and grow with the tangent. A file gives only an average, applied evenly.
    """

    width_px: float
    height_px: float
    x_px_per_deg: float
    y_px_per_deg: float
    measured: bool = False

    @classmethod
    def from_size(
        cls, width_px: float, height_px: float, width_cm: float, height_cm: float, distance_cm: float
    ) -> "Screen":
        """A flat screen whose centre is straight ahead of the eye.

        Args:
            width_px: The width in pixels.
            height_px: The height in pixels.
            width_cm: The width of the picture.
            height_cm: The height of the picture.
            distance_cm: From the eye to the centre.
        """
        cm_per_deg = math.radians(distance_cm)
        return cls(
            width_px, height_px, cm_per_deg * width_px / width_cm, cm_per_deg * height_px / height_cm, True
        )

    def to_deg(self, x_px: Any, y_px: Any, xp: Any = math) -> tuple[Any, Any]:
        """Tracker pixels as degrees.

        Args:
            x_px: From the left edge.
            y_px: From the top edge.
            xp: Pass `numpy` if the coordinates are arrays.
        """
        x_deg = (x_px - self.width_px / 2) / self.x_px_per_deg
        y_deg = (self.height_px / 2 - y_px) / self.y_px_per_deg
        if self.measured:
            return xp.degrees(xp.atan(xp.radians(x_deg))), xp.degrees(xp.atan(xp.radians(y_deg)))
        return x_deg, y_deg

    def to_px(self, x_deg: Any, y_deg: Any, xp: Any = math) -> tuple[Any, Any]:
        """Degrees as tracker pixels.

        Args:
            x_deg: Rightward from the centre.
            y_deg: Upward from the centre.
            xp: Pass `numpy` if the coordinates are arrays.
        """
        if self.measured:
            x_deg, y_deg = xp.degrees(xp.tan(xp.radians(x_deg))), xp.degrees(xp.tan(xp.radians(y_deg)))
        return self.width_px / 2 + x_deg * self.x_px_per_deg, self.height_px / 2 - y_deg * self.y_px_per_deg

    def row(self, y_deg: float) -> float:
        """How far down the screen a height lies, from 0 at the top to 1 at the bottom; 0.5 for NaN.

        Args:
            y_deg: Upward from the centre.
        """
        row = self.to_px(0.0, y_deg)[1] / self.height_px
        return 0.5 if math.isnan(row) else min(max(row, 0.0), 1.0)


class Scanout(msgspec.Struct, frozen=True):
    """When a frame is seen: its rows light up from the top over one refresh, and stay until the next frame.

    Attributes:
        refresh_ms: The time from one refresh to the next.
        lag_ms: From the flip to light at mid-height.
    """

    refresh_ms: float
    lag_ms: float

    @classmethod
    def at_rate(cls, refresh_hz: float = USUAL_REFRESH_HZ, lag_ms: float | None = None) -> "Scanout":
        """The timing of a display with this refresh rate.

        Args:
            refresh_hz: Refreshes a second.
            lag_ms: The setting `display.lag_ms`. None means half a refresh, which the scan takes to reach
                mid-height, plus `PANEL_LAG_MS`.
        """
        refresh_ms = 1000 / refresh_hz
        return cls(refresh_ms, refresh_ms / 2 + PANEL_LAG_MS if lag_ms is None else lag_ms)

    def lit_after_ms(self, row: float) -> float:
        """The time from the flip until a row lights up.

        Args:
            row: From 0 at the top to 1 at the bottom, as `Screen.row` gives it.
        """
        return max(self.lag_ms + (row - 0.5) * self.refresh_ms, 0.0)

    def seen_after_ms(self, row: float) -> float:
        """The time from the flip to the middle of the stretch for which a row shows that frame.

        Args:
            row: From 0 at the top to 1 at the bottom.
        """
        return self.lit_after_ms(row) + self.refresh_ms / 2

    def sample_ages_ms(self) -> tuple[float, float]:
        """A model of how old the newest sample is at the flip: in the usual loop, and when read late."""
        usual_ms = max(self.refresh_ms - USUAL_READ_MS, 0.0)
        return usual_ms + TRACKER_DELAY_MS, min(READ_MARGIN_MS, usual_ms) + TRACKER_DELAY_MS

    def aim_after_ms(self, row_after: Callable[[float], float]) -> float:
        """`seen_after_ms` for the row that gaze will be on by then: the time to place a stimulus for.

        Args:
            row_after: Gives the row that gaze is predicted to be on, so many milliseconds after the flip.
        """
        return self.seen_after_ms(row_after(self.seen_after_ms(0.5)))


class Viewport(msgspec.Struct, frozen=True):
    """A PsychoPy window that spans the tracker's whole screen, at any resolution.

    `pix` is PsychoPy's unit (from the centre, y up); `px` is the tracker's.

    Attributes:
        screen: The tracker's screen.
        width_pix: The window's width.
        height_pix: The window's height.
        pix_per_cm: By the window's monitor. Without one, centimetres are unknown.
        distance_cm: By the window's monitor. Without one, degrees are the tracker's.
    """

    screen: Screen
    width_pix: float
    height_pix: float
    pix_per_cm: float | None = None
    distance_cm: float | None = None

    @classmethod
    def of_window(cls, win: Any, screen: Screen) -> "Viewport":
        """Read the size and the monitor of a window.

        Args:
            win: A PsychoPy window.
            screen: The tracker's screen, which the window stands for.

        Raises:
            GazedError: The window moves, scales or turns what is drawn in it.
        """
        moved = win.viewPos is not None and any(win.viewPos)
        scaled = win.viewScale is not None and any(factor != 1 for factor in win.viewScale)
        if moved or scaled or win.viewOri:
            raise GazedError("gaze cannot be placed in a window that has viewPos, viewScale or viewOri")
        width_cm, monitor_pix = win.monitor.getWidth(), win.monitor.getSizePix()
        pix_per_cm = float(monitor_pix[0] / width_cm) if width_cm and monitor_pix is not None else None
        width_pix, height_pix = (float(size) / (2 if win.useRetina else 1) for size in win.size)
        return cls(screen, width_pix, height_pix, pix_per_cm, win.monitor.getDistance())

    def require_fit_for_tracker(self, win: Any) -> None:
        """Raise `GazedError` if a real tracker's gaze cannot be placed or timed in a window.

        Args:
            win: The window that this viewport describes.
        """
        screen = self.screen
        if not win.fullscr:
            raise GazedError(
                "the tracker measures gaze on the whole screen: open the window with fullscr=True"
            )
        if not win.waitBlanking:
            raise GazedError("flips cannot be timed in a window with waitBlanking=False")
        if not math.isclose(
            self.width_pix / self.height_pix, screen.width_px / screen.height_px, rel_tol=0.005
        ):
            raise GazedError(
                f"the window is {self.width_pix:.0f}x{self.height_pix:.0f} but the tracker's screen is "
                f"{screen.width_px:.0f}x{screen.height_px:.0f}, another shape: correct the config's [screen]"
            )

    def pix_per_unit(self, units: str) -> tuple[float, float]:
        """The pixels in one unit, across and up, at the centre of the screen.

        Args:
            units: One of PsychoPy's, such as "deg" or "height".
        """
        if units == "pix":
            return 1.0, 1.0
        if units == "height":
            return self.height_pix, self.height_pix
        if units == "norm":
            return self.width_pix / 2, self.height_pix / 2
        if units == "cm":
            if not self.pix_per_cm:
                raise GazedError("'cm' units need a window whose monitor has a width")
            return self.pix_per_cm, self.pix_per_cm
        if units not in ("deg", "degs", *_FLAT_UNITS):
            raise GazedError(
                f"unknown units {units!r}: use pix, height, norm, cm, deg, degFlat or degFlatPos"
            )
        if self.pix_per_cm and self.distance_cm:
            pix_per_deg = self.pix_per_cm * self.distance_cm * _PSYCHOPY_CM_PER_DEG_AT_1_CM
        else:
            pix_per_deg = self.screen.x_px_per_deg * self.width_pix / self.screen.width_px
        return pix_per_deg, pix_per_deg

    def to_units(self, x_px: float, y_px: float, units: str) -> tuple[float, float]:
        """Tracker pixels as a PsychoPy position.

        Args:
            x_px: From the left edge.
            y_px: From the top edge.
            units: Those of the result.
        """
        x_pix = (x_px / self.screen.width_px - 0.5) * self.width_pix
        y_pix = (0.5 - y_px / self.screen.height_px) * self.height_pix
        across, up = self.pix_per_unit(units)
        if units in _FLAT_UNITS:
            distance_pix = across / _PSYCHOPY_CM_PER_DEG_AT_1_CM
            x, y = x_pix / distance_pix, y_pix / distance_pix
            return _flat_angle_deg(x, y), _flat_angle_deg(y, x)
        return x_pix / across, y_pix / up

    def to_deg(self, x: float, y: float, units: str) -> tuple[float, float]:
        """A PsychoPy position as gazed's degrees, which differ from PsychoPy's away from the centre.

        Args:
            x: Rightward from the centre.
            y: Upward from the centre.
            units: Those of `x` and `y`.
        """
        return self.screen.to_deg(*self.to_px(float(x), float(y), units))

    def to_px(self, x: float, y: float, units: str) -> tuple[float, float]:
        """A PsychoPy position as tracker pixels.

        Args:
            x: Rightward from the centre.
            y: Upward from the centre.
            units: Those of `x` and `y`.
        """
        across, up = self.pix_per_unit(units)
        if units in _FLAT_UNITS:
            tan_x, tan_y = math.tan(math.radians(x)), math.tan(math.radians(y))
            x = tan_x * math.hypot(1, tan_y) / _PSYCHOPY_CM_PER_DEG_AT_1_CM
            y = tan_y * math.hypot(1, tan_x) / _PSYCHOPY_CM_PER_DEG_AT_1_CM
        return (
            (0.5 + x * across / self.width_pix) * self.screen.width_px,
            (0.5 - y * up / self.height_pix) * self.screen.height_px,
        )


def stimulus_positions_deg(stimulus: Any, screen: Screen) -> list[tuple[float, float]]:
    """Where a PsychoPy stimulus is drawn, in gazed's degrees: its centre, or each element of an array.

    Args:
        stimulus: Any visual stimulus, in any units.
        screen: The tracker's screen.
    """
    viewport = Viewport.of_window(stimulus.win, screen)
    units = stimulus.units or stimulus.win.units
    if hasattr(stimulus, "xys"):  # an ElementArrayStim
        return [viewport.to_deg(x, y, units) for x, y in stimulus.xys + stimulus.fieldPos]
    if hasattr(stimulus, "fieldPos"):  # a DotStim
        return [viewport.to_deg(stimulus.fieldPos[0], stimulus.fieldPos[1], units)]
    xs, ys = zip(*stimulus_outline_pix(stimulus), strict=True)  # since `pos` may be a corner or an edge
    return [viewport.to_deg((min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2, "pix")]


def stimulus_outline_pix(stimulus: Any) -> list[tuple[float, float]]:
    """The corners of what a PsychoPy stimulus covers, in order, in the window's pixels.

    Args:
        stimulus: A shape, image, grating or text.

    Raises:
        GazedError: It has no outline.
    """
    if hasattr(stimulus, "wrapWidth"):
        return _text_outline_pix(stimulus)
    if hasattr(stimulus, "box"):  # a TextBox2, whose own vertices are its letters'
        stimulus._updateVertices()  # which moves the box, as a draw would
        stimulus = stimulus.box
    # A ShapeStim's own vertices are the triangles that fill it.
    corners = stimulus._borderPix if hasattr(stimulus, "border") else getattr(stimulus, "verticesPix", None)
    if corners is None or corners.ndim != 2:
        raise GazedError(f"expected a PsychoPy shape, image or text, not a {type(stimulus).__name__}")
    return [(x, y) for x, y in corners[:, :2].tolist()]


def _text_outline_pix(text: Any) -> list[tuple[float, float]]:
    """A TextStim's vertices say nothing of its letters, which are aligned in a box of the wrap width."""
    width, height = text.boundingBox
    shares = {"left": 0.0, "bottom": 0.0, "right": 1.0, "top": 1.0}
    box_width = text._wrapWidthPix
    left = (
        shares.get(text.alignText, 0.5) * (box_width - width) - shares.get(text.anchorHoriz, 0.5) * box_width
    )
    bottom = -shares.get(text.anchorVert, 0.5) * height
    across, up = (-1 if text.flipHoriz else 1), (-1 if text.flipVert else 1)
    turn = cmath.rect(1, -math.radians(text.ori))
    corners = (
        (left, bottom),
        (left + width, bottom),
        (left + width, bottom + height),
        (left, bottom + height),
    )
    points = [complex(*text.posPix) + complex(x * across, y * up) * turn for x, y in corners]
    return [(point.real, point.imag) for point in points]


def _flat_angle_deg(along: float, other: float) -> float:
    """Solves degFlat's `along = tan(a) * hypot(1, tan(b))`, and its twin for `other`, for a."""
    middle = 1 + other**2 - along**2
    return math.degrees(math.atan(along * math.sqrt(2 / (middle + math.hypot(middle, 2 * along)))))


# Gives pixels to sources that are in degrees from the start, such as the simulator. Never gives degrees.
NOMINAL_SCREEN = Screen.from_size(1920, 1080, 53.1, 29.9, 60.0)
