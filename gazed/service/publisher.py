"""The daemon's data socket."""

from functools import partial
from time import perf_counter

import msgspec
import zmq

from gazed.messages import Message
from gazed.wire.calls import ClientId
from gazed.wire.protocol import BACKLOG, Notice, Status, topic
from gazed.wire.sockets import readable

_SUBSCRIBE = 1  # the first byte of what an XPUB socket receives; it is 0 when a topic loses its last taker
_MOST_AT_ONCE = 128  # subscriptions between two samples; a client makes a few hundred
_STATUS_TOPIC = topic(Status)
# The client of gazed 0.1.0 subscribes to statuses of 15 fields alone, so it hears none, and would blame its
# keys. It does hear notices, and quotes a level that it does not know in the error that it then raises.
_FIRST_RELEASE_TOPIC = topic(Status, fields=15)
_FIRST_RELEASE_LEVEL = "the versions differ: this client is gazed 0.1.0; install the daemon's release for it"


class Publisher:
    """Numbers and sends messages, and follows who subscribes.

    Args:
        socket: An XPUB socket that is yet to be bound.
        backlog: How many messages may wait for a subscriber that is behind.

    Attributes:
        seq: Of the newest message.
        has_full_subscriber: Somebody has subscribed to everything.
        clients: Those that are connected now; see `gazed.client.hold`.
        has_newcomer: Somebody has subscribed to statuses. Whoever greets them clears this.
    """

    def __init__(self, socket: zmq.Socket, backlog: int = BACKLOG) -> None:
        socket.sndhwm = backlog
        socket.rcvhwm = 0
        socket.maxmsgsize = 1024  # subscribers send only topics
        socket.set(zmq.XPUB_VERBOSE, 1)
        self._socket = socket
        self._send = partial(zmq.backend.Socket.send, socket)  # the wrapper adds a third to its cost
        self._encode = msgspec.msgpack.Encoder().encode
        self._sent: list[bytes] = []
        self.seq = 0
        self.has_full_subscriber = self.has_newcomer = False
        self.clients: set[ClientId] = set()

    def publish(self, message: Message) -> None:
        """Send a message to all who subscribe to it.

        Args:
            message: Its `seq` and `sent_s` are filled in.
        """
        self.seq = message.seq = self.seq + 1
        message.sent_s = perf_counter()
        encoded = self._encode(message)
        self._send(encoded)
        self._sent.append(encoded)

    def take_sent(self) -> msgspec.Raw:
        """The messages since the last call, as one msgpack array."""
        sent, self._sent = self._sent, []
        return msgspec.Raw(b"\xdd" + len(sent).to_bytes(4, "big") + b"".join(sent))

    def read_subscriptions(self) -> bool:
        """Note who has come or gone, and return whether more such news is waiting."""
        for _ in range(_MOST_AT_ONCE):
            if not readable(self._socket):
                return False
            if not (news := self._socket.recv()):
                continue
            has_come, prefix = news[0] == _SUBSCRIBE, news[1:]
            if client := ClientId.decode(prefix):
                (self.clients.add if has_come else self.clients.discard)(client)
            elif has_come and _STATUS_TOPIC.startswith(prefix):
                self.has_newcomer = True
                self.has_full_subscriber |= not prefix
            elif has_come and prefix == _FIRST_RELEASE_TOPIC:
                text = "a client of gazed 0.1.0 tried to connect, and cannot work with this daemon"
                self.publish(Notice(_FIRST_RELEASE_LEVEL, "daemon", text))
        return True
