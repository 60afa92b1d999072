"""Everything that crosses the wire, beside the pipeline's own messages."""

from typing import Any, ClassVar, Literal

import msgspec

from gazed.geometry import Screen
from gazed.messages import GazeMessage, Message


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


class Status(Message, tag="status"):
    """The daemon's heartbeat, and any change of its state."""

    kind: ClassVar[str] = "status"
    # "streaming", "idle" (between trials), "calibrating", "transferring" or "reconnecting";
    # the last message of all says "finished" if the source ran out, else "stopping"
    state: str
    source: str
    rate_hz: float
    screen: Screen
    display_lag_ms: float
    control_port: int
    pid: int
    events_sent: int = 0  # onsets, predictions, landings and blinks so far, to tell whether any were missed
    traits: SourceTraits = SourceTraits()


class Notice(Message, tag="notice"):
    """Something that the experimenter should know, such as a broken budget or a full disk."""

    kind: ClassVar[str] = "notice"
    level: Literal["warning", "error"]
    origin: str
    text: str


class Marker(Message, tag="marker"):
    """A script's message, whole."""

    kind: ClassVar[str] = "marker"
    text: str
    stamped_s: float  # when the script sent it
    stamped_ms: float  # the same in tracker time


class Frame(Message, tag="frame"):
    """A frame that a script showed."""

    kind: ClassVar[str] = "frame"
    flip_s: float
    flip_ms: float  # the same in tracker time
    x_deg: float
    y_deg: float
    sample_age_ms: float  # at the flip, of the sample that placed the stimulus
    frames_dropped: int  # since the last one


class StageLatency(msgspec.Struct, frozen=True):
    count: int
    p50_ms: float
    p99_ms: float
    max_ms: float
    budget_ms: float
    overruns: int


class Latency(Message, tag="latency"):
    """The latency monitor's summary since the daemon started."""

    kind: ClassVar[str] = "latency"
    stages: dict[str, StageLatency]
    samples: int
    samples_dropped: int
    frames_dropped: int


class FieldLoss(Message, tag="field_loss"):
    """The running likelihood of viewing with a central scotoma: a research measure, and no diagnosis."""

    kind: ClassVar[str] = "field_loss"
    likelihood: float
    low: float  # a 95% interval
    high: float
    windows: int


class Participant(Message, tag="participant"):
    """What follows belongs to somebody new."""

    kind: ClassVar[str] = "participant"
    name: str


class RecordingFile(Message, tag="recording_file"):
    """The recorder has begun this file."""

    kind: ClassVar[str] = "recording_file"
    path: str
    participant_seq: int  # of the `Participant` message that the file belongs to, or 0


AnyMessage = (
    GazeMessage | Status | Notice | Marker | Frame | Latency | FieldLoss | Participant | RecordingFile
)


class DaemonReport(msgspec.Struct):
    """The answer to the call "status"."""

    state: str
    source: str
    rate_hz: float
    host: str
    port: int
    pid: int
    release: str
    uptime_s: float
    samples: int
    samples_dropped: int
    model_sha256: str
    priority: str
    log: str
    recording: str | None
    sidecars: dict[str, int | None]  # process ids; None for one that has failed
    errors: list[str]  # the newest
    latency: Latency | None


def topic(kind: type[Message]) -> bytes:
    """The bytes that every message of this kind starts with: subscribe to them to get that kind alone."""
    keys = ["kind", *kind.__struct_fields__]
    encoded = msgspec.msgpack.encode(dict.fromkeys(keys, kind.kind))
    return encoded[: encoded.index(tag := kind.kind.encode()) + len(tag)]


BACKLOG = 20_000  # messages kept for each subscriber that is behind; newer ones are dropped for it alone
MAX_REQUEST_BYTES = 1 << 20


class Request(msgspec.Struct, forbid_unknown_fields=True):
    """A call on the control socket. The name "answer", with a `Reply.question` as its id, answers that."""

    name: str
    args: list[Any] = []
    id: int | None = 0  # comes back in the reply; None asks for no reply
    expires_s: float | None = None  # the caller gives up at this time, so a later start is refused


class Reply(msgspec.Struct, omit_defaults=True):
    """The end of a call; or, with `callback`, something for the script to run while the call goes on."""

    id: int | None  # the call's
    value: Any = None  # for a callback, its arguments
    error: str | None = None
    callback: str | None = None
    question: int | None = None  # set if the callback awaits an answer
