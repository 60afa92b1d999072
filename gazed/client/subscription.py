"""Every message of the daemon, in order, on a socket of its own."""

from collections.abc import Generator, Iterable

import zmq

from gazed.client.feed import Feed, to_local_clock
from gazed.errors import GazedError
from gazed.messages import Message
from gazed.wire.protocol import BUSY_STATES, AnyMessage, Status
from gazed.wire.sockets import is_listening, readable
from gazed.wire.subscriber import decode, subscribe

_BACKLOG = 100_000
_GREETING_MS = 1000
_WAIT_MS = 100


class Subscription:
    """The daemon's messages from now on, with times in this PC's clock. `Client.subscribe` makes one.

    Args:
        feed: The client's, for the daemon's address and clock.
        kinds: The classes of message to get; None for all.
    """

    def __init__(self, feed: Feed, kinds: Iterable[type[Message]] | None = None) -> None:
        self._feed = feed
        self._kinds = None if kinds is None else tuple(kinds)
        wanted: list[type[Message]] | None = None if self._kinds is None else [*self._kinds, Status]
        self._socket = subscribe(feed.endpoint, {**feed.options, zmq.RCVHWM: _BACKLOG}, wanted)
        self._socket.rcvtimeo = _WAIT_MS
        # The daemon greets each subscriber with a status, and from then on nothing is missed.
        self._socket.poll(_GREETING_MS)

    def pending(self) -> list[AnyMessage]:
        """The messages that have come since the last call, oldest first. It never waits."""
        messages = []
        for _ in range(_BACKLOG):
            if not readable(self._socket):
                break
            if (message := self._receive()) and (self._kinds is None or isinstance(message, self._kinds)):
                messages.append(message)
        return messages

    def follow(self, timeout_s: float) -> Generator[AnyMessage, None, None]:
        """Wait for each message in turn, heartbeats included, as `Client.stream` describes; then close.

        Args:
            timeout_s: How long the daemon may be silent.
        """
        feed, state, silent_s = self._feed, "", 0.0
        with self._socket:
            while state != "finished" and not feed.closed:
                try:
                    message = self._receive()
                except zmq.Again:
                    silent_s += _WAIT_MS / 1000
                    if silent_s < timeout_s or (state in BUSY_STATES and is_listening(feed.host, feed.port)):
                        continue
                    if state == "stopping":
                        return
                    raise GazedError(
                        f"the daemon on port {feed.port} has been silent for {timeout_s:g} s"
                    ) from None
                silent_s = 0.0
                if type(message) is Status:
                    state = message.state
                if message is not None:
                    yield message

    def close(self) -> None:
        """Get no more messages."""
        self._socket.close()

    def _receive(self) -> AnyMessage | None:
        message = decode(self._socket.recv())
        if message is not None and (offset_s := self._feed.clock_offset_s):
            to_local_clock(message, offset_s)
        return message
