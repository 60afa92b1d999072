"""How far the recorder has got. The daemon keeps all that is newer, for another recorder to take over."""

import msgspec

from gazed.wire.protocol import Latency, Participant, Status


class Checkpoint(msgspec.Struct):
    """A point up to which everything is on the disk, with all that a recorder needs to go on from there.

    Attributes:
        seq: Of the last message before it.
        samples: How many came before it, in all files.
        participant: Whose file was open, or would be next.
        status: The newest.
        latency: The newest.
        first_ms: The tracker time of the open file's earliest sample, if it has any.
        last_ms: That of its newest.
        path: The open file, if there was one.
        size_bytes: Its size then.
    """

    seq: int = 0
    samples: int = 0
    participant: Participant = msgspec.field(default_factory=lambda: Participant(""))
    status: Status | None = None
    latency: Latency | None = None
    first_ms: float | None = None
    last_ms: float | None = None
    path: str | None = None
    size_bytes: int = 0


class Progress(msgspec.Struct):
    """What the recorder tells the daemon after each batch.

    Attributes:
        saved: The newest checkpoint.
        problem: Why it cannot save now, or empty.
    """

    saved: Checkpoint
    problem: str = ""
