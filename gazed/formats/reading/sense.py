"""The last check of every format: times and gaze must make sense as they were read."""

import numpy as np

from gazed.errors import GazedError
from gazed.formats.options import PositionUnit
from gazed.formats.reading.contents import Contents
from gazed.formats.reading.units import DEG_PER_UNIT, to_tracker_px, usual_origin
from gazed.samples import RESTART

POSSIBLE_RATES_HZ = (5, 10_000)
_LARGEST_DEG = 90
_SAMPLES_TO_JUDGE = 20_000
_LARGEST_SCREEN_PX = (7680.0, 4320.0)
_NEAR_ORIGIN_PX = 2
_MARGIN_IN_SCREENS = 0.5
_READINGS: dict[tuple[PositionUnit, str], str] = {
    ("px", "top-left"): "pixels from the top left",
    ("px", "centre"): "pixels from the centre with y up",
    ("fraction", "top-left"): "fractions of the screen from the top left",
    ("deg", "centre"): "degrees",
    ("height", "centre"): "PsychoPy's height units",
    ("norm", "centre"): "PsychoPy's norm units",
    ("rad", "centre"): "radians",
}


def check_sense(contents: Contents, screen_px: tuple[float, float] | None) -> None:
    """Raise `GazedError`, with the likely cause and the option that settles it, if a file was misread.

    Args:
        contents: As read, in the file's own units.
        screen_px: The size of the user's screen, which applies if the file gives none.
    """
    _check_clock(contents)
    gaze = _Gaze(contents, screen_px)
    if contents.unit is None or not len(gaze.x):
        return
    if not (fault := gaze.fault(contents.unit, contents.origin or usual_origin(contents.unit))):
        return
    if contents.unit_is_open:
        advice = unit_advice(contents, screen_px) or "Check --x-column and --y-column."
    elif contents.unit == "deg":
        advice = "If it is in pixels, save it in degrees, or as a table with columns t_ms, x_px and y_px."
    elif "off the screen" in fault and not gaze.fault("px", "centre"):
        advice = "Give --origin centre for pixels from the centre with y up."
    else:
        advice = "The calibration may have failed, or the screen's size in the file may be wrong."
    if contents.unit == "px" and not contents.size_px and screen_px and "off the screen" in fault:
        advice += " If it was recorded at a higher resolution, give --screen-px WIDTH HEIGHT."
    raise GazedError(
        f"{contents.path}: read in {contents.unit}, {fault}. {advice} If that is how it was, give --as-is"
    )


def unit_advice(contents: Contents, screen_px: tuple[float, float] | None) -> str:
    """The options for each unit and origin in which a file's gaze would make sense, likeliest first.

    Args:
        contents: As read, in the file's own units.
        screen_px: The size of the user's screen, which applies if the file gives none.
    """
    gaze, choices, moved_choices = _Gaze(contents, screen_px), [], []
    for (unit, origin), words in _READINGS.items():
        if len(gaze.x) and gaze.fault(unit, origin):
            continue
        if unit in DEG_PER_UNIT or origin == (contents.origin or usual_origin(unit)):
            choices.append(f"--position-unit {unit} for {words}")
        else:
            moved_choices.append(f"--position-unit {unit} --origin {origin} for {words}")
    if not (contents.origin and choices):  # an origin that was stated is doubted only if nothing fits it
        choices += moved_choices
    lacks_screen = not (screen_px or contents.screen or contents.px_per_deg)
    also = " Any unit but an angle also needs --config with a [screen] section." * lacks_screen
    return f"Give {'; or '.join(choices)}.{also}" if choices else ""


def is_too_small_for_px(contents: Contents) -> bool:
    """Whether gaze that was taken for pixels could as well be in degrees, or in a smaller unit.

    Args:
        contents: As read, in the file's own units.
    """
    gaze = _Gaze(contents, None)
    return contents.unit == "px" and len(gaze.x) > 0 and np.quantile(gaze.reach, 0.99) < _LARGEST_DEG


def _check_clock(contents: Contents) -> None:
    rows = slice(_SAMPLES_TO_JUDGE)
    steps_ms = np.diff(contents.t_ms[rows])[contents.flags[rows][1:] & RESTART == 0]
    if len(steps_ms) < 10:
        return
    advice = "choose the samples' clock with --time-column" if contents.unit_is_open else "they must be in ms"
    if np.mean(steps_ms == 0) > 0.3:
        fault = "many samples repeat the time before them, as when times are rounded"
    elif np.mean(steps_ms < 0) > 0.1:
        fault = "they often run backwards"
    elif (
        not POSSIBLE_RATES_HZ[0]
        <= (rate_hz := 1000 / np.median(steps_ms[steps_ms > 0]))
        <= POSSIBLE_RATES_HZ[1]
    ):
        fault = f"they would mean {rate_hz:g} samples a second"
    else:
        return
    raise GazedError(f"{contents.path}: its times are no clock, since {fault}: {advice}, or give --as-is")


class _Gaze:
    """Some of the tracked samples of both eyes."""

    def __init__(self, contents: Contents, screen_px: tuple[float, float] | None) -> None:
        rows = slice(None, None, len(contents.t_ms) // _SAMPLES_TO_JUDGE + 1)
        x, y = (np.concatenate([track[axis][rows] for track in contents.eyes.values()]) for axis in (0, 1))
        self.x, self.y = x[np.isfinite(x)], y[np.isfinite(x)]
        self.reach = np.maximum(np.abs(self.x), np.abs(self.y))  # from the origin
        self._size_px = contents.size_px or screen_px or _LARGEST_SCREEN_PX
        self._origin_is_assumed = contents.unit_is_open and not contents.origin
        # Real recordings can lie mostly beside the screen. That is believed only if they name that screen.
        self._margin = _MARGIN_IN_SCREENS if contents.size_px else 0

    def fault(self, unit: PositionUnit, origin: str) -> str | None:
        reach = self.reach
        if unit in DEG_PER_UNIT:
            beyond = np.mean(reach * DEG_PER_UNIT[unit] > _LARGEST_DEG)
            return f"{beyond:.0%} of its gaze is beyond {_LARGEST_DEG}°" if beyond > 0.5 else None
        if unit == "px" and np.quantile(reach, 0.9) < _NEAR_ORIGIN_PX:
            return "its gaze stays within a pixel or two"
        if unit == "px" and "cent" not in origin and np.quantile(reach, 0.9) < _LARGEST_DEG:
            return "its gaze stays in a corner of the screen"
        off = self._share_off_screen(unit, origin)
        # Gaze that counts from the centre may still lie mostly on the screen if it is read from the top left.
        other_fits = self._share_off_screen(unit, "top-left" if "cent" in origin else "centre") < off / 3
        least = 0.2 if self._origin_is_assumed and unit == "px" else 0.5
        wrong = (other_fits and off > least) or self._share_off_screen(unit, origin, self._margin) > 0.5
        return f"{off:.0%} of its gaze is off the screen" if wrong else None

    def _share_off_screen(self, unit: PositionUnit, origin: str, margin: float = 0) -> float:
        shares = np.divide(
            to_tracker_px(self.x, self.y, unit, origin, self._size_px), np.c_[[*self._size_px]]
        )
        return float(np.mean(np.abs(shares - 0.5).max(axis=0) > 0.5 + margin))
