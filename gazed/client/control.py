"""A script's end of the control socket."""

import math
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from time import perf_counter
from typing import Any

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.wire.protocol import MAX_REQUEST_BYTES, Reply, Request
from gazed.wire.sockets import open_socket

_OUTBOX = 100_000
_MOST_AT_ONCE = 32  # of a backlog, in one call that must not block
_LINGER_MS = 1000


def _plain(value: Any) -> Any:
    """Scripts pass numpy numbers and paths freely."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    raise TypeError(f"a {type(value).__name__} cannot be sent")


class ControlClient:
    """For one thread. What cannot be sent yet waits in order, also across a restart of the daemon."""

    def __init__(self, endpoint: Callable[[], str], options: Mapping[int, Any]) -> None:
        self._context = zmq.Context()  # its own, because ending it is how the last messages get out
        # With IMMEDIATE the socket is writable only while connected, which tells when the daemon is gone.
        self._socket = open_socket(self._context, zmq.DEALER, {**options, zmq.IMMEDIATE: 1, zmq.RCVHWM: 0})
        self._endpoint, self._connected_to = endpoint, ""
        self._encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode
        self._decode = msgspec.msgpack.Decoder(Reply).decode
        self._outbox: deque[bytes] = deque(maxlen=_OUTBOX)
        self._calls = 0

    def send(self, name: str, args: Sequence[Any]) -> None:
        self._outbox.append(self._pack(Request(name, list(args), None)))
        self._flush(_MOST_AT_ONCE)

    def call(
        self,
        name: str,
        args: Sequence[Any],
        timeout_s: float | None,
        callbacks: object = None,
        clock_offset_s: float | None = None,
    ) -> Any:
        """`timeout_s` counts from the daemon's last sign of work on the call."""
        patience_s = math.inf if timeout_s is None else timeout_s
        deadline_s = perf_counter() + patience_s
        expires_s = None if timeout_s is None or clock_offset_s is None else deadline_s + clock_offset_s
        call_id = self._calls = self._calls + 1
        request = self._pack(Request(name, list(args), call_id, expires_s))
        if not self.wait_until_sent(min(patience_s, 10.0)) or not self._try_send(request):
            raise GazedError(f"{name} could not be sent: the daemon is gone; start one with `gazed serve`")
        while perf_counter() < deadline_s:
            if not self._socket.poll(20):
                if not self._socket.poll(0, zmq.POLLOUT) and not self._socket.poll(0):
                    raise GazedError(f"the daemon went away during {name}")
                continue
            reply = self._decode(self._socket.recv())
            if reply.id != call_id:
                self._answer(reply, None, "the script has left that call")
            elif reply.callback is not None:
                self._run_callback(callbacks, reply)
                deadline_s = perf_counter() + patience_s
            elif reply.error is not None:
                raise GazedError(reply.error)
            else:
                return reply.value
        raise GazedError(f"the daemon did not answer {name} within {patience_s:g} s")

    def wait_until_sent(self, timeout_s: float) -> bool:
        """Whether the daemon is connected, and has been sent everything, within the time."""
        deadline_s = perf_counter() + timeout_s
        while True:
            self._flush(_OUTBOX)
            if self._socket.poll(10, zmq.POLLOUT) and not self._outbox:
                return True
            if perf_counter() >= deadline_s:
                return False

    def close(self) -> int:
        """Returns how many messages could not be sent."""
        if self._outbox:
            self.wait_until_sent(_LINGER_MS / 1000)
        self._socket.close(_LINGER_MS)
        self._context.term()
        return len(self._outbox)

    def _run_callback(self, callbacks: object, request: Reply) -> None:
        name, value, failure = str(request.callback), None, None
        try:
            if name.startswith("_") or not hasattr(callbacks, name):
                raise GazedError(f"the daemon called back {name!r}, which this call does not provide")
            value = getattr(callbacks, name)(*request.value)
        except BaseException as error:
            failure = repr(error)
            raise
        finally:
            self._answer(request, value, failure)

    def _answer(self, request: Reply, value: Any, failure: str | None) -> None:
        if request.question is not None:
            self._try_send(self._pack(Request("answer", [value, failure], request.question)))

    def _pack(self, request: Request) -> bytes:
        try:
            encoded = self._encode(request)
        except (TypeError, ValueError, OverflowError) as error:
            raise GazedError(f"{request.name}: {error}") from error
        if len(encoded) > MAX_REQUEST_BYTES:
            raise GazedError(f"{request.name}: {len(encoded)} bytes is over the limit of {MAX_REQUEST_BYTES}")
        return encoded

    def _flush(self, most: int) -> None:
        if self._context.closed:
            raise GazedError("this client is closed")
        if (endpoint := self._endpoint()) != self._connected_to:
            if self._connected_to:
                self._socket.disconnect(self._connected_to)
            self._socket.connect(endpoint)
            self._connected_to = endpoint
        for _ in range(min(most, len(self._outbox))):
            if not self._try_send(self._outbox[0]):
                return
            self._outbox.popleft()

    def _try_send(self, encoded: bytes) -> bool:
        try:
            self._socket.send(encoded, zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True
