"""Receiving the daemon's messages, also from another release than this one."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, get_args

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.messages import PROTOCOL_VERSION, Message
from gazed.wire.protocol import AnyMessage, topics
from gazed.wire.sockets import connect, open_socket

_decode = msgspec.msgpack.Decoder(AnyMessage).decode
_KNOWN_KINDS = {kind.kind for kind in get_args(AnyMessage)}
_topics = cache(topics)


class _Heading(msgspec.Struct):
    kind: str
    version: int


def subscribe(
    endpoint: str, options: Mapping[int, Any], kinds: Iterable[type[Message]] | None = None
) -> zmq.Socket:
    """Connect a SUB socket to a daemon.

    Args:
        endpoint: Its address, such as "tcp://127.0.0.1:5570".
        options: ZeroMQ's socket options, such as keys.
        kinds: The classes of message to get; None for all.
    """
    socket = open_socket(zmq.Context.instance(), zmq.SUB, options)
    socket.sndhwm = 0  # each subscription counts as a message, and those past the limit would be dropped
    for prefix in [b""] if kinds is None else (prefix for kind in kinds for prefix in _topics(kind)):
        socket.set(zmq.SUBSCRIBE, prefix)
    return connect(socket, endpoint)


def decode(encoded: bytes) -> AnyMessage | None:
    """A message, without any fields that this release does not know; None if it does not know the kind.

    Args:
        encoded: One frame from the data socket.

    Raises:
        GazedError: The daemon speaks another version of the protocol, or this is no message of gazed's.
    """
    try:
        message: AnyMessage = _decode(encoded)
    except msgspec.DecodeError as error:
        try:
            heading = msgspec.msgpack.decode(encoded, type=_Heading)
        except msgspec.DecodeError:
            heading = None
        if heading and heading.version != PROTOCOL_VERSION:
            raise _mismatch(heading.version) from None
        if heading and heading.kind not in _KNOWN_KINDS:
            return None
        raise GazedError(f"not a message of gazed's protocol {PROTOCOL_VERSION}: {error}") from error
    if message.version != PROTOCOL_VERSION:
        raise _mismatch(message.version)
    return message


def _mismatch(version: int) -> GazedError:
    return GazedError(
        f"the versions differ: the daemon speaks protocol {version} and this client {PROTOCOL_VERSION}; "
        "install the same release of gazed for both"
    )
