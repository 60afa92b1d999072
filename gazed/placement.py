"""Where to draw, given the messages so far. The client, `gazed predict` and the report all ask this."""

from math import nan
from typing import Any, Literal, TypeVar

from gazed.messages import Message, Prediction, Sample

# "display" is where gaze will be when the frame is seen, "landing" the predicted landing point,
# and "hold" the newest sample.
Mode = Literal["display", "landing", "hold"]
_FURTHEST_PURSUIT_MS = 60.0
_Numbers = TypeVar("_Numbers", bound=Any)


def led_in_pursuit_deg(steady_deg: _Numbers, pursuit_deg_s: _Numbers, ahead_ms: float) -> _Numbers:
    """Where to draw between saccades, on one axis or in arrays.

    Args:
        steady_deg: A sample's steady position.
        pursuit_deg_s: Its pursuit.
        ahead_ms: From that sample to the frame being seen.
    """
    return steady_deg + pursuit_deg_s * (min(max(ahead_ms, 0.0), _FURTHEST_PURSUIT_MS) / 1000)


def on_path_deg(prediction: Prediction, seen_ms: float) -> tuple[float, float]:
    """Where to draw during a saccade.

    Args:
        prediction: The newest one.
        seen_ms: The tracker time at which the frame is seen.
    """
    path = prediction.path_deg
    last_step = len(path) // 2 - 1
    steps = min(max((seen_ms - prediction.t_ms) / prediction.path_step_ms, 0.0), last_step)
    before = min(int(steps), last_step - 1)
    x0, y0, x1, y1 = path[2 * before : 2 * before + 4]
    return x0 + (x1 - x0) * (steps - before), y0 + (y1 - y0) * (steps - before)


class Placement:
    """Works in tracker time, and leaves it to the caller to judge whether `sample` is stale.

    Attributes:
        sample: The newest sample.
        prediction: The newest prediction of the saccade in flight.
    """

    __slots__ = ("prediction", "sample")

    def __init__(self) -> None:
        self.sample: Sample | None = None
        self.prediction: Prediction | None = None

    def observe(self, message: Message) -> None:
        """Take the next message.

        Args:
            message: Of any kind; only samples and predictions matter.
        """
        if type(message) is Sample:
            self.sample = message
            if not message.in_saccade:
                self.prediction = None
        elif type(message) is Prediction:
            self.prediction = message

    def position_deg(self, seen_ms: float, mode: Mode = "display") -> tuple[float, float]:
        """Where to draw; NaN before any valid gaze.

        Args:
            seen_ms: The tracker time at which the frame is seen.
            mode: What to draw at.
        """
        sample, prediction = self.sample, self.prediction
        if sample is None:
            return nan, nan
        if mode == "hold" and sample.valid:
            return sample.x_deg, sample.y_deg
        if prediction is not None and sample.valid:
            return (
                (prediction.x_deg, prediction.y_deg)
                if mode == "landing"
                else on_path_deg(prediction, seen_ms)
            )
        if mode != "display" or not (sample.pursuit_x_deg_s or sample.pursuit_y_deg_s):
            return sample.steady_x_deg, sample.steady_y_deg
        ahead_ms = seen_ms - sample.t_ms
        return (
            led_in_pursuit_deg(sample.steady_x_deg, sample.pursuit_x_deg_s, ahead_ms),
            led_in_pursuit_deg(sample.steady_y_deg, sample.pursuit_y_deg_s, ahead_ms),
        )
