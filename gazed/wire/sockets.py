"""Small ZeroMQ helpers."""

from collections.abc import Mapping
from socket import create_connection
from typing import Any

import zmq

from gazed.errors import GazedError

_EVENTS, _POLLIN = int(zmq.EVENTS), int(zmq.POLLIN)
_get_option: Any = zmq.backend.Socket.get  # skips the enums of the wrapper, which cost more than the call

# A PC that loses power closes no connection. With these, the operating system asks after a silent one, and
# drops it within seconds. The other PC's system answers even while the program there is paused.
KEEPALIVE: dict[int, int] = {
    zmq.TCP_KEEPALIVE: 1,
    zmq.TCP_KEEPALIVE_IDLE: 1,
    zmq.TCP_KEEPALIVE_INTVL: 1,
    zmq.TCP_KEEPALIVE_CNT: 2,
}


def readable(socket: zmq.Socket) -> bool:
    """Whether a message is waiting. Unlike `poll`, this keeps the GIL.

    Args:
        socket: Any that receives.
    """
    return bool(_get_option(socket, _EVENTS) & _POLLIN)


def open_socket(context: zmq.Context, kind: int, options: Mapping[Any, Any] | None = None) -> zmq.Socket:
    """A socket that closes without waiting for unsent messages.

    Args:
        context: Its context.
        kind: Its type, such as `zmq.SUB`.
        options: Socket options to set.
    """
    socket = context.socket(kind)
    socket.linger = 0
    for option, value in (options or {}).items():
        socket.set(option, value)
    return socket


def bind(socket: zmq.Socket, host: str, port: int) -> int:
    """Listen on a TCP port, and return its number.

    Args:
        socket: The one that listens.
        host: The address to listen on.
        port: 0 takes a free one.
    """
    socket.bind(f"tcp://{'127.0.0.1' if host == 'localhost' else host}:{port or '*'}")
    return int(socket.get_string(zmq.LAST_ENDPOINT).rpartition(":")[2])


def connect(socket: zmq.Socket, endpoint: str) -> zmq.Socket:
    """Connect a socket and return it, or close it and raise `GazedError` if the address is malformed.

    Args:
        socket: The one to connect.
        endpoint: Such as "tcp://127.0.0.1:5570".
    """
    try:
        socket.connect(endpoint)
    except zmq.ZMQError as error:
        socket.close()
        raise GazedError(f"cannot connect to {endpoint}: {error.strerror}") from error
    return socket


def is_listening(host: str, port: int) -> bool:
    """Whether any program takes connections at an address.

    Args:
        host: Its PC.
        port: Its TCP port.
    """
    try:
        create_connection((host, port), timeout=0.5).close()
    except OSError:
        return False
    return True
