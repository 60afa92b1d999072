"""What passes between the daemon and its sidecars: the recorder, the monitors and the LSL outlet.

They get messages in batches, on a socket of their own. That costs the daemon ten sends a second in place
of a thousand, and leaves the cores free when a script is waiting for a prediction.
"""

import msgspec

from gazed.config import Config
from gazed.recorder.progress import Checkpoint, Progress
from gazed.wire.protocol import AnyMessage

RECORDER, LATENCY_MONITOR = "recorder", "latency"


class SidecarSetup(msgspec.Struct):
    """The one line on a sidecar's standard input, which then stays open for as long as the daemon lives.

    Attributes:
        config: The daemon's settings, with the ports that it has bound.
        model_sha256: The hash of the landing model.
        link_port: Where batches come from.
        token: By which the daemon knows this process.
    """

    config: Config
    model_sha256: str
    link_port: int
    token: str


class Batch(msgspec.Struct):
    """The daemon's messages since the last batch.

    Attributes:
        messages: A list of them, still encoded.
        timings_s: Doubles; see `gazed.latency.monitor.TIMED_STAGES`.
        samples_dropped: The total so far.
        question: If not 0, the daemon waits for a report with this number, which must be up to date.
        last: The daemon is ending.
        take_over: For a recorder that replaces another: where to go on from.
    """

    messages: msgspec.Raw
    timings_s: bytes = b""
    samples_dropped: int = 0
    question: int = 0
    last: bool = False
    take_over: Checkpoint | None = None


class Report(msgspec.Struct, omit_defaults=True):
    """A sidecar sends one when it is ready, and then several a second, to show that it still works.

    Attributes:
        messages: To publish.
        progress: The recorder's.
        answers: The `Batch.question` that this replies to.
        is_closing: It has had the last batch, and may be silent while it waits for the disk.
        failure: Why it is ending.
        traceback: For the log.
    """

    messages: list[AnyMessage] = []
    progress: Progress | None = None
    answers: int = 0
    is_closing: bool = False
    failure: str | None = None
    traceback: str = ""
