"""From a file's own units to degrees."""

import numpy as np

from gazed.errors import GazedError
from gazed.formats.reading.contents import Contents
from gazed.formats.reading.sense import check_sense, unit_advice
from gazed.formats.reading.units import DEG_PER_UNIT, to_tracker_px, usual_origin
from gazed.formats.recording import Eye, Recording, warn
from gazed.geometry import Screen

_ROWS_AT_ONCE = 1 << 16  # converted in place, so that a long file needs no second copy
_GIVE_SCREEN = "give --config with a [screen] section (width_px, height_px, width_cm, height_cm, distance_cm)"


class NoGeometryError(GazedError):
    """The samples are readable, but nothing says how they become degrees."""


def in_degrees(contents: Contents, configured: Screen | None) -> Recording:
    """Check a file's contents, and convert their arrays in place. Their screen becomes the one that was used.

    Args:
        contents: As read, in the file's own units.
        configured: The user's screen, which comes before any in the file.

    Raises:
        NoGeometryError: Nothing says how the samples become degrees.
        GazedError: They make no sense as they were read.
    """
    screen_px = (configured.width_px, configured.height_px) if configured else None
    if not contents.as_is:
        check_sense(contents, screen_px)
    if contents.unit is None:
        advice = (
            unit_advice(contents, screen_px) or "Check --x-column and --y-column, and give --position-unit."
        )
        raise NoGeometryError(f"{contents.path}: nothing says whether gaze is in pixels or degrees. {advice}")
    if contents.unit in DEG_PER_UNIT:
        contents.screen, contents.geometry_source = configured or contents.screen, "the file is in degrees"
        for x, y, _ in contents.eyes.values() if contents.unit == "rad" else ():
            np.degrees(x, out=x)
            np.degrees(y, out=y)
    else:
        if configured:
            contents.geometry_source = "the config's screen"
        contents.screen = configured or contents.screen or _screen_in_file(contents)
        _convert(contents, contents.screen)
    contents.unit = "deg"
    eyes = {side: Eye(*track) for side, track in contents.eyes.items()}
    return Recording(
        contents.path,
        contents.t_ms,
        eyes,
        contents.flags,
        contents.rate_hz,
        contents.screen,
        contents.messages,
        contents.participant,
    )


def _screen_in_file(contents: Contents) -> Screen:
    if not contents.px_per_deg:
        raise NoGeometryError(
            f"{contents.path}: gaze is in {'pixels' if contents.unit == 'px' else 'parts of the screen'}, "
            f"and the file has no pixels per degree: {_GIVE_SCREEN}"
        )
    if not contents.size_px:
        raise NoGeometryError(
            f"{contents.path}: the file has pixels per degree but no screen size, so the centre is unknown: "
            f"give --screen-px WIDTH HEIGHT, or {_GIVE_SCREEN}"
        )
    return Screen(*contents.size_px, *contents.px_per_deg)


def _convert(contents: Contents, screen: Screen) -> None:
    assert contents.unit
    size_px = width_px, height_px = contents.size_px or (screen.width_px, screen.height_px)
    x_scale, y_scale = screen.width_px / width_px, screen.height_px / height_px
    if abs(width_px - screen.width_px) <= 1 and abs(height_px - screen.height_px) <= 1:
        x_scale = y_scale = 1.0
    else:
        warn(
            f"{contents.path}: recorded at {width_px:g} x {height_px:g} pixels, which are taken to fill "
            f"the config's screen of {screen.width_px:g} x {screen.height_px:g}"
        )
    origin = contents.origin or usual_origin(contents.unit)
    for x, y, _ in contents.eyes.values():
        for start in range(0, len(x), _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            x_px, y_px = to_tracker_px(x[rows], y[rows], contents.unit, origin, size_px)
            x[rows], y[rows] = screen.to_deg(x_px * x_scale, y_px * y_scale, np)
