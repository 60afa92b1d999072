"""Areas of the screen, and the chance that a predicted landing falls in one."""

import cmath
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gazed.errors import GazedError
from gazed.messages import Prediction

_SIGMAS_IN_RADIUS = math.sqrt(-2 * math.log(0.1))  # a round Gaussian holds 90% within this radius
_STRIPS = 24
_FAR_SIGMAS = 4.0  # a Gaussian has next to nothing beyond this
_MOST_PIECES = 200  # into which an edge is cut to sum a chance

Point = tuple[float, float]


def _sigma_deg(prediction: Prediction) -> float:
    return max(prediction.radius_deg / _SIGMAS_IN_RADIUS, 1e-6)


def _chance_between(low: float, high: float, mean: float, sigma: float) -> float:
    spread = sigma * math.sqrt(2)
    return (math.erf((high - mean) / spread) - math.erf((low - mean) / spread)) / 2


@dataclass(frozen=True)
class Circle:
    """A circle in gazed's degrees. `GazeWindow.circle` makes one from a window's units.

    Attributes:
        x_deg: Its centre, rightward from the screen's.
        y_deg: Its centre, upward from the screen's.
        radius_deg: Its radius.
    """

    x_deg: float
    y_deg: float
    radius_deg: float

    def __post_init__(self) -> None:
        if not (self.radius_deg > 0 and math.isfinite(self.x_deg + self.y_deg)):
            raise GazedError(f"a circle needs a centre and a radius above 0, not {self}")

    def contains(self, x_deg: float, y_deg: float) -> bool:
        """Whether a point lies inside.

        Args:
            x_deg: Rightward from the screen's centre.
            y_deg: Upward from the screen's centre.
        """
        return math.hypot(x_deg - self.x_deg, y_deg - self.y_deg) <= self.radius_deg

    def chance_of(self, prediction: Prediction) -> float:
        """The chance that a saccade lands inside.

        Args:
            prediction: Its newest prediction, whose error is taken for a round Gaussian.
        """
        sigma = _sigma_deg(prediction)
        distance = math.hypot(prediction.x_deg - self.x_deg, prediction.y_deg - self.y_deg)
        # Summed over strips that run from the prediction towards the circle's centre.
        width = min(self.radius_deg, 5 * sigma) / _STRIPS
        chance = 0.0
        for strip in range(_STRIPS):
            half_chord = math.sqrt(self.radius_deg**2 - ((strip + 0.5) * width) ** 2)
            in_strip = 2 * _chance_between(strip * width, (strip + 1) * width, 0, sigma)
            chance += in_strip * _chance_between(-half_chord, half_chord, distance, sigma)
        return chance


@dataclass(frozen=True, kw_only=True)
class Rectangle:
    """An upright rectangle in gazed's degrees. A side that is left out lies at infinity.

    Attributes:
        left_deg: Its left side.
        right_deg: Its right side.
        bottom_deg: Its lower side; y is up.
        top_deg: Its upper side.
    """

    left_deg: float = -math.inf
    right_deg: float = math.inf
    bottom_deg: float = -math.inf
    top_deg: float = math.inf

    def __post_init__(self) -> None:
        if not (self.left_deg < self.right_deg and self.bottom_deg < self.top_deg):
            raise GazedError(f"a rectangle needs left < right and bottom < top (y is up), not {self}")

    def contains(self, x_deg: float, y_deg: float) -> bool:
        """Whether a point lies inside.

        Args:
            x_deg: Rightward from the screen's centre.
            y_deg: Upward from the screen's centre.
        """
        return self.left_deg <= x_deg <= self.right_deg and self.bottom_deg <= y_deg <= self.top_deg

    def chance_of(self, prediction: Prediction) -> float:
        """The chance that a saccade lands inside.

        Args:
            prediction: Its newest prediction, whose error is taken for a round Gaussian.
        """
        sigma = _sigma_deg(prediction)
        across = _chance_between(self.left_deg, self.right_deg, prediction.x_deg, sigma)
        return across * _chance_between(self.bottom_deg, self.top_deg, prediction.y_deg, sigma)


@dataclass(frozen=True)
class Polygon:
    """Any shape whose outline does not cross itself, in gazed's degrees.

    Attributes:
        vertices_deg: Its corners in order, each as x and y.
    """

    vertices_deg: Sequence[Point]

    def __post_init__(self) -> None:
        if len(self.vertices_deg) < 3 or not math.isfinite(sum(x + y for x, y in self.vertices_deg)):
            raise GazedError(f"a polygon needs three or more corners, each an x and a y, not {self}")

    def contains(self, x_deg: float, y_deg: float) -> bool:
        """Whether a point lies inside.

        Args:
            x_deg: Rightward from the screen's centre.
            y_deg: Upward from the screen's centre.
        """
        # A ray to the right leaves through an odd number of edges if it starts inside.
        inside, (last_x, last_y) = False, self.vertices_deg[-1]
        for x, y in self.vertices_deg:
            if (y > y_deg) != (last_y > y_deg) and x_deg < x + (y_deg - y) * (last_x - x) / (last_y - y):
                inside = not inside
            last_x, last_y = x, y
        return inside

    def chance_of(self, prediction: Prediction) -> float:
        """The chance that a saccade lands inside.

        Args:
            prediction: Its newest prediction, whose error is taken for a round Gaussian.
        """
        sigma, centre = _sigma_deg(prediction), complex(prediction.x_deg, prediction.y_deg)
        # Each piece of the outline spans a wedge from the prediction, and the wedges' signed chances add up.
        total = 0.0
        for start, end in edges_of([(complex(x, y) - centre) / sigma for x, y in self.vertices_deg]):
            length = abs(end - start)
            is_far = abs(start + end) - length > 2 * _FAR_SIGMAS
            pieces = 1 if is_far else min(int(3 * length) + 1, _MOST_PIECES)
            step = (end - start) / pieces
            for piece in range(pieces):
                near = start + piece * step
                within = 1 - math.exp(-(abs(near + step / 2) ** 2) / 2)
                total += cmath.phase((near + step) * near.conjugate()) * within
        return abs(total) / math.tau


Region = Circle | Rectangle | Polygon


def edges_of(corners: list[complex]) -> Iterator[tuple[complex, complex]]:
    """The start and end of each edge of a closed outline.

    Args:
        corners: In order, with x as the real part and y as the imaginary.
    """
    return zip(corners, corners[1:] + corners[:1], strict=True)
