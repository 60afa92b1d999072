"""Units and origins of positions on the screen."""

from gazed.formats.options import PositionUnit
from gazed.formats.recording import Floats

DEG_PER_UNIT = {"deg": 1.0, "rad": 57.29577951308232}


def usual_origin(unit: PositionUnit | None) -> str:
    """Where positions count from, unless the file or the user says otherwise.

    Args:
        unit: Their unit.
    """
    return "top-left" if unit in ("px", "fraction") else "centre"


def to_tracker_px(
    x: Floats, y: Floats, unit: PositionUnit, origin: str, size_px: tuple[float, float]
) -> tuple[Floats, Floats]:
    """Positions in pixels from the top left, y down.

    Args:
        x: Horizontal positions.
        y: Vertical positions.
        unit: Their unit, which is not an angle.
        origin: A corner such as "bottom-left", from which they run into the screen; or "centre", with y up.
        size_px: The screen's width and height.
    """
    if (unit, origin) == ("px", "top-left"):
        return x, y
    width, height = size_px
    scales = {"px": (1, 1), "fraction": size_px, "height": (height, height), "norm": (width / 2, height / 2)}
    x, y = x * scales[unit][0], y * scales[unit][1]
    return (
        x if "left" in origin else width - x if "right" in origin else width / 2 + x,
        y if "top" in origin else height - y if "bottom" in origin else height / 2 - y,
    )
