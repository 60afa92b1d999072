"""What a 60 Hz display would be showing at each sample, in the usual loop and with gazed."""

from collections import deque
from typing import NamedTuple

from gazed.geometry import Scanout
from gazed.messages import Landing, Message, Sample
from gazed.placement import Placement

_SCANOUT = Scanout.at_rate()
# From the eye to the middle of the time for which a frame is seen at mid-height.
USUAL_DELAY_MS, LATE_DELAY_MS = (round(ms + _SCANOUT.seen_after_ms(0.5)) for ms in _SCANOUT.sample_ages_ms())

Position = tuple[float, float]


class Moment(NamedTuple):
    """Gaze at one sample, and where each loop would have its stimulus then, in degrees.

    Attributes:
        t_ms: The sample's time.
        true: Gaze itself.
        lagging: The usual loop's stimulus.
        predicted: gazed's.
        last_landing: Where the usual loop last saw the eye at rest.
        coming_landing: Where gazed expects it to land.
    """

    t_ms: float
    true: Position
    lagging: Position
    predicted: Position
    last_landing: Position
    coming_landing: Position


class _DelayedPlacement(Placement):
    """Learns of each message only after a delay."""

    def __init__(self, delay_ms: float) -> None:
        super().__init__()
        self._delay_ms = delay_ms
        self._under_way: deque[Message] = deque()

    def observe(self, message: Message) -> None:
        self._under_way.append(message)
        # A message from the future is from before the tracker's clock was set back.
        while type(message) is Sample and not 0 <= message.t_ms - self._under_way[0].t_ms < self._delay_ms:
            super().observe(self._under_way.popleft())


class DelayedDisplay:
    """Follows the daemon's messages.

    Attributes:
        now: The newest moment with valid gaze.
        after_longest_saccade: The moment at which the longest saccade so far landed.
    """

    def __init__(self) -> None:
        self.now: Moment | None = None
        self.after_longest_saccade: Moment | None = None
        self._longest_deg = 0.0
        self._usual, self._late = _DelayedPlacement(USUAL_DELAY_MS), _DelayedPlacement(LATE_DELAY_MS)
        self._last_landing: Position | None = None
        self._recent: deque[Moment] = deque(maxlen=200)

    def observe(self, message: Message) -> None:
        """Take in a message.

        Args:
            message: The next from the daemon's stream.
        """
        self._usual.observe(message)
        self._late.observe(message)
        if type(message) is Sample:
            self._on_sample(message)
        elif type(message) is Landing and message.amplitude_deg > self._longest_deg and self._recent:
            self._longest_deg = message.amplitude_deg
            self.after_longest_saccade = min(
                self._recent, key=lambda past: abs(past.t_ms - message.landed_ms)
            )

    def _on_sample(self, sample: Sample) -> None:
        known = self._usual.sample
        if known and known.valid and not known.in_saccade:
            self._last_landing = known.steady_x_deg, known.steady_y_deg
        if sample.valid and self._last_landing:
            self.now = Moment(
                sample.t_ms,
                (sample.x_deg, sample.y_deg),
                self._usual.position_deg(sample.t_ms, "hold"),
                self._late.position_deg(sample.t_ms, "display"),
                self._last_landing,
                self._late.position_deg(sample.t_ms, "landing"),
            )
            self._recent.append(self.now)
