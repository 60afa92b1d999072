"""Regions that lie where PsychoPy draws a shape.

PsychoPy's "deg" is a fixed number of pixels, while gazed's degrees are true angles: PsychoPy draws 20 "deg"
where gaze reads 19.24. So a shape is taken to pixels first, corner by corner. Nothing here imports PsychoPy.
"""

import math
from collections.abc import Sequence
from typing import Any

from gazed.errors import GazedError
from gazed.geometry import Screen, Viewport, stimulus_outline_pix
from gazed.triggers.regions import Point, Polygon, Rectangle, Region, edges_of

_ELLIPSE_CORNERS = 64
_LONGEST_EDGE_DEG = 2.0  # a slanted line on a flat screen is curved in degrees, so longer ones are cut up
_ROUND_MASKS = ("circle", "gauss", "raisedCos")


def as_region(region: Region | Any, screen: Screen) -> Region:
    """A trigger's argument as a region.

    Args:
        region: A region, or a PsychoPy stimulus, which stands for what it covers now.
        screen: The tracker's screen.
    """
    if hasattr(region, "win"):
        return region_of(region, screen)
    if not hasattr(region, "contains"):
        raise GazedError(f"expected a region such as a Circle, or a PsychoPy stimulus, not {region!r}")
    return region


def region_of(stimulus: Any, screen: Screen, margin: float = 0.0) -> Region:
    """The region that a PsychoPy stimulus covers now.

    Args:
        stimulus: A shape, image, grating or text.
        screen: The tracker's screen.
        margin: Move each edge outwards by this much, in the stimulus's units.
    """
    viewport = Viewport.of_window(stimulus.win, screen)
    corners = [complex(*corner) for corner in stimulus_outline_pix(stimulus)]
    mask = getattr(stimulus, "mask", None)
    if isinstance(mask, str) and mask in _ROUND_MASKS and len(corners) == 4:
        corners = _ellipse(sum(corners) / 4, (corners[1] - corners[0]) / 2, (corners[2] - corners[1]) / 2)
    if margin:
        corners = _widened(corners, margin, viewport.pix_per_unit(stimulus.units or stimulus.win.units))
    return _from_pix(viewport, corners)


def drawn_ellipse(viewport: Viewport, pos: Sequence[float], size: Sequence[float], units: str) -> Region:
    """The region that PsychoPy covers when it draws an ellipse.

    Args:
        viewport: The window's.
        pos: The centre.
        size: The width and height.
        units: Of both.
    """
    return _drawn(viewport, pos, size, units, _ellipse(0, 0.5, 0.5j))


def drawn_rectangle(viewport: Viewport, pos: Sequence[float], size: Sequence[float], units: str) -> Region:
    """The region that PsychoPy covers when it draws an upright rectangle.

    Args:
        viewport: The window's.
        pos: The centre.
        size: The width and height.
        units: Of both.
    """
    return _drawn(viewport, pos, size, units, [-0.5 - 0.5j, 0.5 - 0.5j, 0.5 + 0.5j, -0.5 + 0.5j])


def _drawn(
    viewport: Viewport, pos: Sequence[float], size: Sequence[float], units: str, unit_shape: list[complex]
) -> Region:
    if not (size[0] > 0 and size[1] > 0):
        raise GazedError(f"a region needs a size above 0, not {size!r}")

    def to_pix(x: float, y: float) -> complex:
        return complex(*viewport.to_units(*viewport.to_px(x, y, units), "pix"))

    offsets = [(corner.real * size[0], corner.imag * size[1]) for corner in unit_shape]
    if units == "degFlat":  # the one unit in which a shape is stretched away from the centre
        return _from_pix(viewport, [to_pix(pos[0] + x, pos[1] + y) for x, y in offsets])
    across, up = viewport.pix_per_unit(units)
    return _from_pix(viewport, [to_pix(pos[0], pos[1]) + complex(x * across, y * up) for x, y in offsets])


def _from_pix(viewport: Viewport, corners: list[complex]) -> Region:
    def to_deg(point: complex) -> Point:
        return viewport.to_deg(point.real, point.imag, "pix")

    edges = list(edges_of(corners))
    if len(edges) == 4 and all(min(abs((a - b).real), abs((a - b).imag)) < 1e-6 for a, b in edges):
        xs, ys = zip(*map(to_deg, corners), strict=True)
        return Rectangle(left_deg=min(xs), right_deg=max(xs), bottom_deg=min(ys), top_deg=max(ys))
    vertices_deg = []
    for start, end in edges:
        pieces = int(math.dist(to_deg(start), to_deg(end)) / _LONGEST_EDGE_DEG) + 1
        vertices_deg += [to_deg(start + (end - start) * piece / pieces) for piece in range(pieces)]
    return Polygon(tuple(vertices_deg))


def _ellipse(centre: complex, first_axis: complex, second_axis: complex) -> list[complex]:
    angles = (math.tau * corner / _ELLIPSE_CORNERS for corner in range(_ELLIPSE_CORNERS))
    return [centre + first_axis * math.cos(angle) + second_axis * math.sin(angle) for angle in angles]


def _widened(corners: list[complex], margin: float, pix_per_unit: Point) -> list[complex]:
    edges = [(start, end) for start, end in edges_of(corners) if abs(end - start) > 1e-9]
    is_anticlockwise = sum((start.conjugate() * end).imag for start, end in edges) > 0
    outward = [(end - start) / abs(end - start) * (-1j if is_anticlockwise else 1j) for start, end in edges]
    widened = []
    for (corner, _), before, after in zip(edges, outward[-1:] + outward[:-1], outward, strict=True):
        # Where the two moved edges meet; the floor keeps a sharp tip from growing without end.
        shift = margin * (before + after) / max(1 + (before * after.conjugate()).real, 0.25)
        widened.append(corner + complex(shift.real * pix_per_unit[0], shift.imag * pix_per_unit[1]))
    return widened
