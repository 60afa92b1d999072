"""Receiving the daemon's messages."""

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.messages import PROTOCOL_VERSION, Message
from gazed.wire.protocol import AnyMessage, topic
from gazed.wire.sockets import open_socket

_decode = msgspec.msgpack.Decoder(AnyMessage).decode


def subscribe(
    endpoint: str, options: Mapping[int, Any], kinds: Iterable[type[Message]] | None = None
) -> zmq.Socket:
    """A socket that gets these kinds of message, or all."""
    socket = open_socket(zmq.Context.instance(), zmq.SUB, options)
    for prefix in [b""] if kinds is None else map(topic, kinds):
        socket.subscribe(prefix)
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise GazedError(f"cannot connect to {endpoint}: {error.strerror}") from error
    return socket


def decode(encoded: bytes) -> AnyMessage:
    try:
        message: AnyMessage = _decode(encoded)
    except msgspec.DecodeError as error:
        raise GazedError(f"not a message of gazed's protocol {PROTOCOL_VERSION}: {error}") from error
    if message.version != PROTOCOL_VERSION:
        raise GazedError(
            f"the daemon speaks protocol {message.version} and this client {PROTOCOL_VERSION}; "
            "install the same release of gazed for both"
        )
    return message
