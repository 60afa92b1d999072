"""What passes between the daemon and its sidecars.

They get messages in batches, on a socket of their own. That costs the daemon ten sends a second in place
of a thousand, and leaves the cores free when a script is waiting for a prediction.
"""

import msgspec

from gazed.config import Config
from gazed.wire.protocol import AnyMessage


class SidecarSetup(msgspec.Struct):
    """The one line on a sidecar's standard input, which then stays open for as long as the daemon lives."""

    config: Config  # with the port that was bound
    model_sha256: str
    link_port: int
    token: str


class Batch(msgspec.Struct):
    messages: msgspec.Raw  # a list of them
    timings_s: bytes  # doubles; see gazed.latency.monitor.TIMED_STAGES
    samples_dropped: int
    wants_summary: bool = False
    last: bool = False


class Report(msgspec.Struct):
    """A sidecar's first one says that it is ready."""

    messages: list[AnyMessage] = []
    failure: str | None = None
    traceback: str = ""
    is_summary: bool = False
