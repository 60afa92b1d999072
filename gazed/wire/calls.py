"""What crosses the control socket: a script's calls, and the daemon's replies."""

from typing import Any

import msgspec

from gazed.wire.protocol import Latency

MAX_REQUEST_BYTES = 1 << 20
STOP_ORIGIN = "stop"  # of the notice in which an ending daemon says what it could not save
_SCRIPT_PREFIX = b"script"


class Request(msgspec.Struct):
    """A call. The name "answer", with a `Reply.question` as its id, answers that question.

    Attributes:
        name: What to do.
        args: Its arguments.
        id: Comes back in the reply; None asks for no reply.
        expires_s: The caller gives up at this time, so a later start is refused.
    """

    name: str
    args: list[Any] = []
    id: int | None = 0
    expires_s: float | None = None


class Reply(msgspec.Struct, omit_defaults=True):
    """The end of a call; or, with `callback`, something for the script to run while the call goes on.

    Attributes:
        id: The call's.
        value: The call's result, or the callback's arguments.
        error: Why the call failed.
        expired: It failed because its turn came after `Request.expires_s`, and was never started.
        callback: The name of the method to run.
        question: Set if the callback awaits an answer.
        setup: All that the script has set up so far. Its client keeps the newest, and hands it to a
            restarted daemon with the call "resume".
    """

    id: int | None
    value: Any = None
    error: str | None = None
    expired: bool = False
    callback: str | None = None
    question: int | None = None
    setup: Any = None


class ClientId(msgspec.Struct, frozen=True, array_like=True):
    """Who is calling. All clients with the same `host` and `pid` count as one script.

    Attributes:
        host: The name of the script's PC.
        pid: The script's process there.
        program: The script's name, for people to read.
        token: Tells this client from the script's others.
    """

    host: str
    pid: int
    program: str
    token: str

    def __str__(self) -> str:
        return f"{self.program} (pid {self.pid} on {self.host})"

    def encode(self) -> bytes:
        """The routing id of the client's control socket, and the topic by which it shows that it lives."""
        return _SCRIPT_PREFIX + msgspec.msgpack.encode(self)

    @classmethod
    def decode(cls, encoded: bytes) -> "ClientId | None":
        """The client behind a routing id or topic, or None if it names none.

        Args:
            encoded: What `encode` gave, or any other bytes.
        """
        if not encoded.startswith(_SCRIPT_PREFIX):
            return None
        try:
            return msgspec.msgpack.decode(encoded.removeprefix(_SCRIPT_PREFIX), type=cls)
        except (msgspec.DecodeError, UnicodeError):
            return None


class DaemonReport(msgspec.Struct):
    """The answer to the call "status". Fields that a `Status` has too mean the same here.

    Attributes:
        log: The path of the daemon's log.
        recording: The present participant's session file.
        sidecars: The process id of each helper process, or None while it is down.
        errors: The newest errors, also those that are over.
        problems: What is wrong now.
        script: The script that holds the daemon, if any does.
        participant: The name that it gave.
        unsaved_s: The age of the oldest message that is not yet on the disk.
    """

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
    sidecars: dict[str, int | None]
    errors: list[str]
    latency: Latency | None
    problems: list[str] = []
    script: str | None = None
    participant: str = ""
    unsaved_s: float = 0.0
    fallback_in_saccades: bool = False
    fallback_between_saccades: bool = False
