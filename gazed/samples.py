"""A sample as sources and recordings give it to the pipeline."""

from math import nan
from typing import Any, NamedTuple, TypeVar

_Times = TypeVar("_Times", bound=Any)

# Commands ride with the samples, so that a recording replays to exactly the same predictions.
RESTART = 1  # earlier samples do not lead up to this one: a new block, or lost data
NEW_PARTICIPANT = 2  # forget everything, as if the pipeline had just been made
NO_ADAPTATION = 4  # neither use nor extend what was learned of the participant
SUPERSEDED = 8  # a newer sample came in the same burst, so nobody could use a prediction from this one


class RawSample(NamedTuple):
    """One sample of both eyes, in degrees from the screen centre.

    NaN marks an eye that is lost or not tracked. A lone eye of unknown side counts as the left.
    `t_ms` is tracker time, and `flags` is any of this module's flags, joined with `|`.
    """

    t_ms: float
    left_x_deg: float
    left_y_deg: float
    left_pupil: float = nan
    right_x_deg: float = nan
    right_y_deg: float = nan
    right_pupil: float = nan
    flags: int = 0


def true_time_ms(stamp_ms: _Times, previous_stamp_ms: _Times) -> _Times:
    """A sample's time. At 2000 Hz, a tracker that counts whole milliseconds gives each one twice.

    Args:
        stamp_ms: The time that the tracker gave the sample: a number, or an array of them.
        previous_stamp_ms: The time that it gave the sample before.

    Returns:
        The stamp, half a millisecond later where it repeats the one before.
    """
    return stamp_ms + 0.5 * (stamp_ms == previous_stamp_ms)
