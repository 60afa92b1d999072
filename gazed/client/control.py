"""A script's end of the control socket."""

import math
import threading
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from time import perf_counter
from typing import Any

import msgspec
import zmq

from gazed.client.hold import Hold
from gazed.errors import GazedError
from gazed.wire.calls import MAX_REQUEST_BYTES, Reply, Request
from gazed.wire.sockets import KEEPALIVE, open_socket, readable

_OUTBOX = 100_000
_MOST_AT_ONCE = 32  # of a backlog, in one call that must not block
_LINGER_S = 1.0
_RESTART_S = 15.0  # the longest that a call waits for a daemon to come back


def _plain(value: Any) -> Any:
    """Scripts pass numpy numbers and paths freely."""
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    raise TypeError(f"a {type(value).__name__} cannot be sent")


class ControlClient:
    """Sends calls in order. What cannot be sent yet waits, also across a restart of the daemon.

    Args:
        endpoint: Gives the control socket's address, which a restart may change.
        options: ZeroMQ's socket options, such as keys.
        hold: Names the script and keeps its setup; None for calls that change nothing.
    """

    def __init__(
        self, endpoint: Callable[[], str], options: Mapping[int, Any], hold: Hold | None = None
    ) -> None:
        self._context = zmq.Context()  # its own, because ending it is how the last messages get out
        # With IMMEDIATE the socket is writable only while connected, which tells when the daemon is gone.
        options = {**options, **KEEPALIVE, zmq.IMMEDIATE: 1, zmq.RCVHWM: 0}
        self._socket = open_socket(self._context, zmq.DEALER, options)
        if hold:
            self._socket.routing_id = hold.client_id.encode()
        self._breaks = self._socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self._endpoint, self._connected_to, self._hold = endpoint, "", hold
        self._encode = msgspec.msgpack.Encoder(enc_hook=_plain).encode
        self._decode = msgspec.msgpack.Decoder(Reply).decode
        self._outbox: deque[bytes] = deque(maxlen=_OUTBOX)
        self._resumption: deque[bytes] = deque()  # goes before the outbox
        self._calls = 0
        self._lock = threading.RLock()  # against `catch_up`; a callback may send while its call waits

    @property
    def has_driven(self) -> bool:
        """Whether the script has changed anything through this client."""
        return self._hold is not None and (self._hold.setup is not None or self._hold.hint is not None)

    def send(self, name: str, args: Sequence[Any]) -> None:
        """Make a call without waiting for it.

        Args:
            name: The call.
            args: Its arguments.
        """
        with self._lock:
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
        """Make a call, and return its result.

        Args:
            name: The call.
            args: Its arguments.
            timeout_s: Counts from the daemon's last sign of work; None waits for as long as it lives.
            callbacks: An object whose methods the daemon may run meanwhile.
            clock_offset_s: The daemon's clock minus ours. With it, a call that timed out is never started.
        """
        patience_s = math.inf if timeout_s is None else timeout_s
        with self._lock:
            while True:
                if not self.wait_until_sent(min(patience_s, _RESTART_S)):
                    raise _gone(name)
                deadline_s = perf_counter() + patience_s
                expires_s = (
                    None if timeout_s is None or clock_offset_s is None else deadline_s + clock_offset_s
                )
                self._calls += 1
                if not self._try_send(self._pack(Request(name, list(args), self._calls, expires_s))):
                    raise _gone(name)
                reply = self._await_reply(name, patience_s, callbacks)
                if self._hold and reply.setup is not None:
                    self._hold.setup = reply.setup
                if reply.error is None:
                    return reply.value
                # A call that waited out its time behind a file transfer was never started, so try again.
                if not (reply.expired and perf_counter() > deadline_s):
                    raise GazedError(reply.error)

    def wait_until_sent(self, timeout_s: float) -> bool:
        """Wait for the daemon to be connected and sent everything, and return whether it was.

        Args:
            timeout_s: How long to wait.
        """
        deadline_s = perf_counter() + timeout_s
        with self._lock:
            while True:
                self._flush(_OUTBOX)
                self._show_presence()
                if self._socket.poll(10, zmq.POLLOUT) and not self._outbox and not self._resumption:
                    return True
                if perf_counter() >= deadline_s:
                    return False

    def catch_up(self) -> None:
        """From another thread: follow a restarted daemon, while the script only reads gaze."""
        if self._lock.acquire(blocking=False):
            try:
                self._flush(_MOST_AT_ONCE)
                self._show_presence()
            finally:
                self._lock.release()

    def close(self) -> int:
        """Give up the script's hold, and return how many messages could not be sent."""
        if self._outbox:
            self.wait_until_sent(_LINGER_S)
        if self.has_driven and self._socket.poll(0, zmq.POLLOUT):
            with suppress(GazedError):  # it only spares the next script a moment's wait
                self.call("release", (), _LINGER_S)
        self._socket.disable_monitor()
        self._breaks.close(0)
        self._socket.close(round(_LINGER_S * 1000))
        self._context.term()
        if self._hold:
            self._hold.close()
        return len(self._outbox)

    def _await_reply(self, name: str, patience_s: float, callbacks: object) -> Reply:
        call_id, deadline_s = self._calls, perf_counter() + patience_s
        while perf_counter() < deadline_s or readable(self._socket):
            if not self._socket.poll(20):
                is_cut = readable(self._breaks) or not self._socket.poll(0, zmq.POLLOUT)
                if is_cut and not readable(self._socket):
                    raise GazedError(f"the daemon went away during {name}")
                self._show_presence()
                if self._hold and self._hold.daemon_is_transferring and name != "release":
                    deadline_s = perf_counter() + patience_s
                continue
            reply = self._decode(self._socket.recv())
            if reply.id != call_id:
                self._answer(reply, None, "the script has left that call")
            elif reply.callback is None:
                return reply
            else:
                self._run_callback(callbacks, reply)
                deadline_s = perf_counter() + patience_s
        raise GazedError(f"the daemon did not answer {name} within {patience_s:g} s")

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
        self._follow_daemon()
        for waiting in (self._resumption, self._outbox):
            for _ in range(min(most, len(waiting))):
                if not self._try_send(waiting[0]):
                    return
                waiting.popleft()

    def _follow_daemon(self) -> None:
        was_cut = False
        while readable(self._breaks):
            self._breaks.recv_multipart()
            was_cut = True
        if (endpoint := self._endpoint()) != self._connected_to:
            if self._connected_to:
                self._socket.disconnect(self._connected_to)
            self._socket.connect(endpoint)
            self._connected_to = endpoint
        if self._hold and was_cut:
            self._resumption = deque(map(self._pack, self._hold.note_break()))

    def _show_presence(self) -> None:
        if self._hold:
            self._hold.show_presence()

    def _try_send(self, encoded: bytes) -> bool:
        try:
            self._socket.send(encoded, zmq.NOBLOCK)
        except zmq.Again:
            return False
        return True


def _gone(call: str) -> GazedError:
    return GazedError(f"{call} could not be sent: the daemon is gone; start one with `gazed serve`")
