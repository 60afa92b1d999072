"""The daemon's data socket."""

from functools import partial
from time import perf_counter

import msgspec
import zmq

from gazed.messages import Message
from gazed.wire.protocol import BACKLOG
from gazed.wire.sockets import readable

_EVERYTHING = b"\x01"  # a subscription with an empty topic


class Publisher:
    def __init__(self, socket: zmq.Socket, backlog: int = BACKLOG) -> None:
        """Takes an XPUB socket that is yet to be bound."""
        socket.sndhwm = backlog
        socket.maxmsgsize = 1024  # subscribers send only topics
        socket.set(zmq.XPUB_VERBOSE, 1)
        self._socket = socket
        self._send = partial(zmq.backend.Socket.send, socket)  # the wrapper adds a third to its cost
        self._encode = msgspec.msgpack.Encoder().encode
        self.seq = 0
        self._sent: list[bytes] = []
        self.has_full_subscriber = False

    def publish(self, message: Message) -> None:
        self.seq = message.seq = self.seq + 1
        message.sent_s = perf_counter()
        encoded = self._encode(message)
        self._send(encoded)
        self._sent.append(encoded)

    def take_sent(self) -> msgspec.Raw:
        """The messages since the last call, as one msgpack array."""
        sent, self._sent = self._sent, []
        return msgspec.Raw(b"\xdd" + len(sent).to_bytes(4, "big") + b"".join(sent))

    def someone_joined(self) -> bool:
        joined = False
        for _ in range(64):
            if not readable(self._socket):
                break
            subscription = self._socket.recv()
            joined |= subscription.startswith(_EVERYTHING)
            self.has_full_subscriber |= subscription == _EVERYTHING
        return joined
