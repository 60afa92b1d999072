"""What the pipeline says about gaze. Positions are degrees from the screen centre, x right, y up."""

from math import inf
from typing import ClassVar

import msgspec

from gazed.samples import RawSample

PROTOCOL_VERSION = 1
MOST_CANDIDATES = 1000  # in one hint
_FURTHEST_DEG = 90.0


class Message(msgspec.Struct, tag_field="kind", kw_only=True, gc=False):
    """Fields in seconds are the daemon's `time.perf_counter()`; the publisher fills them and `seq`."""

    kind: ClassVar[str]
    version: int = PROTOCOL_VERSION
    seq: int = 0
    t_ms: float = 0.0  # tracker time of the newest sample
    captured_s: float = 0.0  # when the eye was where that sample says
    acquired_s: float = 0.0  # when that sample came in
    sent_s: float = 0.0


class Sample(Message, tag="sample"):
    """Sent for every sample, after the events that it caused."""

    kind: ClassVar[str] = "sample"
    x_deg: float  # the eyes merged; NaN where lost
    y_deg: float
    pupil: float
    valid: bool  # false while the eye is lost or the lid distorts it, and for a jump that may be a glitch
    in_saccade: bool
    steady_x_deg: float  # noise smoothed away; while not valid, the last good position (NaN before any)
    steady_y_deg: float
    pursuit_x_deg_s: float  # how fast the steady position moves; 0 unless the eye is following something
    pursuit_y_deg_s: float
    raw: RawSample  # the pipeline's input, as it was


class Onset(Message, tag="onset"):
    """A saccade began at `began_ms`, from this position, and was detected at `t_ms`."""

    kind: ClassVar[str] = "onset"
    saccade: int  # counts up; predictions and the landing carry the same number
    began_ms: float
    x_deg: float
    y_deg: float
    direction_deg: float  # anticlockwise from rightward, -180 to 180


class Prediction(Message, tag="prediction"):
    """Where the saccade in flight will land."""

    kind: ClassVar[str] = "prediction"
    saccade: int
    x_deg: float
    y_deg: float
    radius_deg: float  # holds the landing point 90% of the time
    time_to_landing_ms: float
    path_step_ms: float
    path_deg: list[float]  # x, y, x, y, ...: where to draw for frames seen 0, 1, 2, ... steps after t_ms
    hint: int = 0  # the `number` of the `Hint` that held when the saccade began; 0 without one
    candidate: int | None = None  # the index of its likeliest point; None if "none of them" is likelier
    candidate_probability: float = 0.0  # that the saccade is heading for that point


class Landing(Message, tag="landing"):
    """The saccade landed here at `landed_ms`. One that turns out to be a blink gets a `Blink` instead."""

    kind: ClassVar[str] = "landing"
    saccade: int
    began_ms: float
    landed_ms: float
    x_deg: float
    y_deg: float
    amplitude_deg: float


class Blink(Message, tag="blink"):
    """Sent when the lid closes or gaze has been lost for 10 ms, and again, with `ended`, when it is back."""

    kind: ClassVar[str] = "blink"
    began_ms: float
    ended: bool


class Hint(Message, tag="hint"):
    """Where a script expects the eye to go. It holds from the sample that follows it until the next hint.

    Raises:
        ValueError: If the points or weights cannot be used.
    """

    kind: ClassVar[str] = "hint"
    points_deg: list[tuple[float, float]]  # the candidates; empty to expect nothing
    weights: list[float] = []  # how likely each is against the others; empty if all are alike
    number: int = 0  # chosen by the sender, and repeated in each prediction that uses this hint
    resets_trust: bool = False  # another script is speaking, so how good earlier hints were says nothing

    def __post_init__(self) -> None:
        points, weights = self.points_deg, self.weights
        if len(points) > MOST_CANDIDATES:
            raise ValueError(f"a hint holds at most {MOST_CANDIDATES} points, not {len(points)}")
        for x_deg, y_deg in points:
            if not (abs(x_deg) <= _FURTHEST_DEG and abs(y_deg) <= _FURTHEST_DEG):
                raise ValueError(f"({x_deg:g}, {y_deg:g}) is not a place in degrees from the screen centre")
        if weights and len(weights) != len(points):
            raise ValueError(f"there are {len(points)} points and {len(weights)} weights")
        if weights and not (min(weights) >= 0 and 0 < sum(weights) < inf):
            raise ValueError("weights must be finite and not negative, and at least one must be above 0")


class Fallback(Message, tag="fallback"):
    """Sent when prediction stops doing better than the newest sample, and again when it does once more.

    Where a field is true, positions lie nearer to the newest sample than to what was predicted.
    """

    kind: ClassVar[str] = "fallback"
    in_saccades: bool = False  # the path of the saccade in flight
    between_saccades: bool = False  # smoothing, and leading a pursuit


Event = Onset | Prediction | Landing | Blink
GazeMessage = Sample | Event | Hint | Fallback
