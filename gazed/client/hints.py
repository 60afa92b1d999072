"""Turning what a script passes to `Client.expect` into a hint."""

from collections.abc import Iterable
from itertools import count
from numbers import Real
from typing import Any, NamedTuple

from gazed.errors import GazedError
from gazed.geometry import Screen, stimulus_positions_deg
from gazed.messages import Hint

_numbers = count(1)


class Candidate(NamedTuple):
    """The expected place that a saccade is most likely heading for.

    Attributes:
        index: Its place among the points, where each element of an array stimulus counts as one.
        probability: That the saccade is heading for it.
        item: The point or stimulus, as the script passed it.
    """

    index: int  # type: ignore[assignment]
    probability: float
    item: Any


def make_hint(points: Any, weights: Iterable[float] | None, screen: Screen) -> tuple[Hint, list[Any]]:
    """A hint with a new number, and for each of its points the item that it came from.

    Args:
        points: As for `Client.expect`.
        weights: One for each item or for each point; None if all are alike.
        screen: What turns a stimulus's position into degrees.

    Raises:
        GazedError: The points or weights cannot be used.
    """
    try:
        items = [] if points is None else [points] if hasattr(points, "win") else list(points)
        if items and isinstance(items[0], Real):
            items = [points]
        places = [_places_deg(item, screen) for item in items]
        shares = [] if weights is None else [float(weight) for weight in weights]
        if len(shares) == len(items):  # the elements of an array share its weight
            shares = [share / len(own) for share, own in zip(shares, places, strict=True) for _ in own]
        hint = Hint([place for own in places for place in own], shares, next(_numbers))
    except (TypeError, ValueError) as error:
        raise GazedError(f"expect() takes (x_deg, y_deg) pairs or PsychoPy stimuli: {error}") from error
    return hint, [item for item, own in zip(items, places, strict=True) for _ in own]


def _places_deg(item: Any, screen: Screen) -> list[tuple[float, float]]:
    pairs = stimulus_positions_deg(item, screen) if hasattr(item, "win") else [item]
    return [(float(x_deg), float(y_deg)) for x_deg, y_deg in pairs]
