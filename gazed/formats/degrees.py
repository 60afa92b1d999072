"""From a file's own units to degrees."""

import numpy as np

from gazed.errors import GazedError
from gazed.formats.contents import Contents
from gazed.formats.recording import Eye, Recording, warn
from gazed.geometry import Screen

_ROWS_AT_ONCE = 1 << 16  # converted in place, so that a long file needs no second copy
_GIVE_SCREEN = "give --config with a [screen] section (width_px, height_px, width_cm, height_cm, distance_cm)"


class NoGeometryError(GazedError):
    """The samples are readable, but nothing says how they become degrees."""


def choose_screen(contents: Contents, configured: Screen | None) -> tuple[Screen | None, str]:
    """The screen that applies, and where it came from."""
    if contents.unit is None:
        raise NoGeometryError(
            f"{contents.path}: nothing says whether gaze is in pixels or degrees: "
            "give --position-unit px or --position-unit deg"
        )
    if contents.unit == "deg":
        return configured or contents.screen, "the file is in degrees"
    if configured:
        return configured, "the config's screen"
    if contents.screen:
        return contents.screen, contents.geometry_source
    if not contents.px_per_deg:
        raise NoGeometryError(
            f"{contents.path}: gaze is in pixels, and the file has no pixels per degree: {_GIVE_SCREEN}"
        )
    if not contents.size_px:
        raise NoGeometryError(
            f"{contents.path}: the file has pixels per degree but no screen size, so the centre is unknown: "
            f"give --screen-px WIDTH HEIGHT, or {_GIVE_SCREEN}"
        )
    return Screen(*contents.size_px, *contents.px_per_deg), contents.geometry_source


def in_degrees(contents: Contents, configured: Screen | None) -> Recording:
    """Converts the arrays of `contents` in place."""
    screen, _ = choose_screen(contents, configured)
    if contents.unit == "px" and screen:
        _convert(contents, screen)
        contents.unit, contents.screen = "deg", screen
    eyes = {side: Eye(*track) for side, track in contents.eyes.items()}
    return Recording(
        contents.path,
        contents.t_ms,
        eyes,
        contents.flags,
        contents.rate_hz,
        screen,
        contents.messages,
        contents.participant,
    )


def _convert(contents: Contents, screen: Screen) -> None:
    width_px, height_px = contents.size_px or (screen.width_px, screen.height_px)
    x_scale, y_scale = screen.width_px / width_px, screen.height_px / height_px
    if abs(width_px - screen.width_px) <= 1 and abs(height_px - screen.height_px) <= 1:
        x_scale = y_scale = 1.0
    else:
        warn(
            f"{contents.path}: recorded at {width_px:g} x {height_px:g} pixels, which are taken to fill "
            f"the config's screen of {screen.width_px:g} x {screen.height_px:g}"
        )
    for x, y, _ in contents.eyes.values():
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            x[rows], y[rows] = screen.to_deg(x[rows] * x_scale, y[rows] * y_scale, np)
