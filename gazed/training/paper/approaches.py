"""The rows of the paper's Table 1."""

from typing import Literal, NamedTuple

from gazed.errors import GazedError

UPDATES_MS = (10, 15, 20, 25, 30, 35)  # the paper's N: each approach has one model for each
EPOCHS = 60
REPEATS = 10


class Approach(NamedTuple):
    """A kind of model, and what it is trained for."""

    name: str
    method: Literal["polynomial", "feed-forward", "RNN", "LSTM"]
    units: int = 0  # in each of two hidden layers
    target: Literal["coordinates", "angle and displacement"] = "coordinates"
    fine_grained: bool = False
    bidirectional: bool = False


APPROACHES = {
    approach.name: approach
    for approach in (
        Approach("polynomial", "polynomial"),
        Approach("A", "feed-forward", 32),
        Approach("B", "RNN", 32),
        Approach("C", "LSTM", 32),
        Approach("D", "LSTM", 32, target="angle and displacement"),
        Approach("E", "LSTM", 32, fine_grained=True),
        Approach("F", "LSTM", 64, fine_grained=True),
        Approach("G", "LSTM", 128, fine_grained=True),
        Approach("H", "LSTM", 32, fine_grained=True, bidirectional=True),
    )
}


def approach_named(name: str) -> Approach:
    """The approach with this name, in any case.

    Args:
        name: Such as F or polynomial.
    """
    for approach in APPROACHES.values():
        if approach.name.lower() == name.lower():
            return approach
    raise GazedError(f"there is no approach {name!r}: choose from {', '.join(APPROACHES)}")
