"""The daemon's messages besides the pipeline's own. docs/protocol.md describes them for other languages."""

from typing import ClassVar

import msgspec

from gazed.geometry import Screen
from gazed.messages import GazeMessage, Message
from gazed.wire.calibration import Calibration

BACKLOG = 20_000  # messages kept for each subscriber that is behind; newer ones are dropped for it alone
MOST_FIELDS = 40  # that any message may ever have, counting `kind` and those that all messages share
_FEWEST_FIELDS = 1 + len(Message.__struct_fields__)
# In these states the tracker's library may keep the daemon from sending heartbeats or answering calls.
BUSY_STATES = ("calibrating", "transferring", "reconnecting")
LAST_STATES = ("stopping", "finished")
TRIAL_START, TRIAL_END = "TRIALID", "TRIAL_RESULT"  # how markers begin, by EyeLink Data Viewer's convention


class SourceTraits(msgspec.Struct, frozen=True):
    """What a source is and can do. Code asks this, and never compares the source's name.

    Attributes:
        is_live: It gives a participant's own gaze on the real screen, which is recorded by default.
        has_tracker_calls: It serves the calls of `Client.tracker`, such as calibration and recording.
        follows_pointer: It turns the script's mouse pointer into gaze.
        description: How a methods section names it, such as "an EyeLink tracker"; empty for a file.
    """

    is_live: bool = False
    has_tracker_calls: bool = False
    follows_pointer: bool = False
    description: str = ""


# The daemon of gazed 0.1.0, and the session files that it wrote, give only the source's name.
_TRAITS_IN_FIRST_RELEASE = {
    "eyelink": SourceTraits(is_live=True, has_tracker_calls=True, description="an EyeLink tracker"),
    "mouse": SourceTraits(follows_pointer=True, description="a computer mouse"),
    "simulate": SourceTraits(description="a simulated observer"),
}


class Status(Message, tag="status"):
    """The daemon's heartbeat, and any change of its state.

    Attributes:
        state: "streaming", "idle" (between trials), "calibrating", "transferring" or "reconnecting".
            The last message of all says "finished" if the source ran out, else "stopping".
        source: The source's name, for people to read.
        rate_hz: Its sampling rate.
        screen: What converts between degrees and tracker pixels.
        display_lag_ms: From a flip to light at mid-height: the setting, or else what is usual at 60 Hz.
        control_port: Where the daemon takes calls.
        pid: The daemon's process.
        events_sent: Onsets, predictions, landings and blinks so far, to tell whether any were missed.
        traits: What the source is and can do.
        display_lag_is_set: Whether `display_lag_ms` comes from the config.
        fallback_in_saccades: Prediction does not pay in saccades, so positions stay near the newest sample.
        fallback_between_saccades: The same for smoothing and pursuit.
        release: The daemon's release of gazed; empty for 0.1.0, which did not say.
    """

    kind: ClassVar[str] = "status"
    state: str
    source: str
    rate_hz: float
    screen: Screen
    display_lag_ms: float
    control_port: int
    pid: int
    events_sent: int = 0
    traits: SourceTraits = SourceTraits()
    display_lag_is_set: bool = True
    fallback_in_saccades: bool = False
    fallback_between_saccades: bool = False
    release: str = ""

    def __post_init__(self) -> None:
        if not self.release and self.traits == SourceTraits():
            self.traits = _TRAITS_IN_FIRST_RELEASE.get(self.source, self.traits)


class Notice(Message, tag="notice"):
    """Something that the experimenter should know, such as a broken budget or a full disk.

    Attributes:
        level: "warning" or "error".
        origin: The part of gazed that speaks.
        text: What happened.
    """

    kind: ClassVar[str] = "notice"
    level: str
    origin: str
    text: str


class Marker(Message, tag="marker"):
    """A script's message, whole.

    Attributes:
        text: What it says.
        stamped_s: When the script sent it.
        stamped_ms: The same in tracker time.
    """

    kind: ClassVar[str] = "marker"
    text: str
    stamped_s: float
    stamped_ms: float


class Frame(Message, tag="frame"):
    """A frame that a script showed.

    Attributes:
        flip_s: When the window flipped.
        flip_ms: The same in tracker time.
        x_deg: Where the stimulus was drawn.
        y_deg: Likewise.
        sample_age_ms: The age at the flip of the sample that placed it.
        frames_dropped: Since the last one.
        refresh_ms: The display's refresh period, as the window measured it.
        lag_ms: From the flip to light at mid-height, as set or as derived from the refresh rate.
        lit_after_ms: From the flip to light on the row at gaze.
        late_read: "late" if gaze was read just before the flip. Else why not: "off", "measuring",
            "unlocked" or "no spare time". Empty if unknown.
    """

    kind: ClassVar[str] = "frame"
    flip_s: float
    flip_ms: float
    x_deg: float
    y_deg: float
    sample_age_ms: float
    frames_dropped: int
    refresh_ms: float | None = None
    lag_ms: float | None = None
    lit_after_ms: float | None = None
    late_read: str = ""


class StageLatency(msgspec.Struct, frozen=True):
    """How long one stage took, in `count` cases, of which `overruns` were over its budget."""

    count: int
    p50_ms: float
    p99_ms: float
    max_ms: float
    budget_ms: float
    overruns: int


class Latency(Message, tag="latency"):
    """The latency monitor's summary since it started, with each stage by name."""

    kind: ClassVar[str] = "latency"
    stages: dict[str, StageLatency]
    samples: int
    samples_dropped: int
    frames_dropped: int


class FieldLoss(Message, tag="field_loss"):
    """The running likelihood of viewing with a central scotoma: a research measure, and no diagnosis.

    Attributes:
        likelihood: From 0 to 1; None where the gaze is unlike what the model was trained on.
        low: The lower end of its 95% interval.
        high: The upper end.
        windows: How many stretches of gaze it rests on.
        reason: Why there is no likelihood.
        caution: To be shown with every likelihood, if not empty.
    """

    kind: ClassVar[str] = "field_loss"
    likelihood: float | None
    low: float | None
    high: float | None
    windows: int
    reason: str = ""
    caution: str = ""


class Participant(Message, tag="participant"):
    """What follows belongs to somebody new.

    Attributes:
        name: As the script gave it; it may be empty.
        named_by_script: False where the daemon itself drew the line, because a script began or ended.
    """

    kind: ClassVar[str] = "participant"
    name: str
    named_by_script: bool = True


class RecordingFile(Message, tag="recording_file"):
    """The recorder has begun this file.

    Attributes:
        path: Where it is, on the daemon's PC.
        participant_seq: The `seq` of the `Participant` message that the file belongs to, or 0.
    """

    kind: ClassVar[str] = "recording_file"
    path: str
    participant_seq: int


class Gap(Message, tag="data_gap"):
    """A stretch in which gaze should have been recorded, and was not.

    Attributes:
        began_ms: The tracker time of the last sample before it.
        duration_ms: How long it lasted; None if that is unknown, as at the end of a file that was cut off.
        cause: Why, in words.
    """

    kind: ClassVar[str] = "data_gap"
    began_ms: float
    duration_ms: float | None
    cause: str


AnyMessage = (
    GazeMessage
    | Status
    | Notice
    | Marker
    | Frame
    | Latency
    | FieldLoss
    | Participant
    | RecordingFile
    | Calibration
    | Gap
)


def topic(kind: type[Message], fields: int | None = None) -> bytes:
    """The bytes that every message of one kind starts with: subscribe to them to get that kind alone.

    A msgpack map begins with its number of fields, so these bytes change when the kind gains a field.
    `topics` gives prefixes that hold for every release.

    Args:
        kind: The message's class.
        fields: How many fields the sender gives it; by default, as many as this release does.
    """
    count = fields or 1 + len(kind.__struct_fields__)
    encoded = msgspec.msgpack.encode(dict.fromkeys(["kind", *range(count - 1)], kind.kind))
    return encoded[: encoded.index(tag := kind.kind.encode()) + len(tag)]


def topics(kind: type[Message]) -> list[bytes]:
    """Prefixes that together match one kind of message, however many fields the sender's release gives it.

    Args:
        kind: The message's class.
    """
    # The last letter is not needed, since the name's length comes first. Without it, the daemon can tell
    # these subscriptions from those of a client that asks for one number of fields alone.
    return [topic(kind, fields)[:-1] for fields in range(_FEWEST_FIELDS, MOST_FIELDS + 1)]
