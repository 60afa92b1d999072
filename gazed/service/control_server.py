"""The daemon's end of the control socket."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from time import perf_counter
from typing import Any

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.wire.calls import MAX_REQUEST_BYTES, ClientId, Reply, Request

_MOST_AT_ONCE = 8  # requests between two samples, so that a chatty script cannot hold gaze up
_MOST_DEFERRED = 10_000
_LONGEST_ERROR = 1000
SOCKET_OPTIONS: dict[int, int] = {
    zmq.MAXMSGSIZE: 64 * MAX_REQUEST_BYTES,  # beyond that, ZeroMQ hangs up rather than take the message in
    zmq.ROUTER_HANDOVER: 1,  # a client that connects again keeps its routing id
}
_client_of = lru_cache(64)(ClientId.decode)

Envelope = list[bytes]


class ControlServer:
    """Serves calls on the thread that polls it.

    Args:
        socket: A ROUTER socket with `SOCKET_OPTIONS`.
        handle: Runs a call, given its name, arguments and caller.
        report: Is told of failures that no caller waits for.
        keep_alive: Runs while a call waits for its script. It may raise `GazedError` to end the wait.
        can_interrupt: Whether a call, by its name and client, is served meanwhile. Others wait their turn.
    """

    def __init__(
        self,
        socket: zmq.Socket,
        handle: Callable[[str, Sequence[Any], "RemoteCaller"], Any],
        report: Callable[[str], None],
        keep_alive: Callable[[], None],
        can_interrupt: Callable[[str, ClientId | None], bool],
    ) -> None:
        self._socket, self._handle, self._report = socket, handle, report
        self._keep_alive, self._can_interrupt = keep_alive, can_interrupt
        self._decode = msgspec.msgpack.Decoder(Request).decode
        self._deferred: deque[tuple[Envelope, Request]] = deque()
        self._questions = 0
        # Asked at every sample. Quicker than `readable`, which is for threads that must keep the GIL.
        self._has_request = partial(zmq.zmq_poll, [(socket, int(zmq.POLLIN))], 0)

    def poll(self) -> bool:
        """Serve a few waiting requests, and say whether more may be waiting."""
        for _ in range(_MOST_AT_ONCE):
            if self._deferred:
                self._serve(*self._deferred.popleft())
            elif not self._has_request():
                return False
            elif received := self._receive():
                self._serve(*received)
        return True

    def send(self, envelope: Envelope, reply: Reply) -> None:
        """Send a reply or a callback.

        Args:
            envelope: The frames that came before the caller's request.
            reply: What to send.
        """
        self._socket.send_multipart([*envelope, msgspec.msgpack.encode(reply)])

    def ask(self, envelope: Envelope, callback: Reply, timeout_s: float) -> Any:
        """Send a callback, and return the script's answer.

        Args:
            envelope: The frames that came before the caller's request.
            callback: What the script is to run.
            timeout_s: How long it may take.

        Raises:
            GazedError: It failed, or no answer came.
        """
        self._questions = callback.question = self._questions + 1
        self.send(envelope, callback)
        deadline_s = perf_counter() + timeout_s
        while perf_counter() < deadline_s:
            self._keep_alive()
            if not self._socket.poll(5) or not (received := self._receive()):
                continue
            sender, request = received
            if request.name == "answer":
                if sender == envelope and request.id == self._questions and len(request.args) == 2:
                    value, error = request.args
                    if error is not None:
                        raise GazedError(f"the script's {callback.callback} failed: {error}")
                    return value
            elif self._can_interrupt(request.name, _client_of(sender[0])):
                self._serve(sender, request)
            elif len(self._deferred) < _MOST_DEFERRED:
                self._deferred.append(received)
            else:
                self._finish(sender, Reply(request.id, error="the daemon is busy with another script's call"))
        raise GazedError(f"the script did not answer {callback.callback} within {timeout_s:g} s")

    def _receive(self) -> tuple[Envelope, Request] | None:
        *envelope, body = self._socket.recv_multipart()
        try:
            if envelope[1:] not in ([], [b""]):  # a REQ socket adds the empty frame
                raise ValueError("it must be a single frame")
            if len(body) > MAX_REQUEST_BYTES:
                raise ValueError(f"{len(body)} bytes is over the limit of {MAX_REQUEST_BYTES}")
            return envelope, self._decode(body)
        except (msgspec.DecodeError, ValueError, TypeError, RecursionError) as error:
            sender = envelope[:2] if envelope[1:2] == [b""] else envelope[:1]
            self.send(sender, Reply(0, error=f"malformed request: {error}"[:300]))
            return None

    def _serve(self, envelope: Envelope, request: Request) -> None:
        if request.name == "answer":  # came after its question had timed out
            return
        caller = RemoteCaller(self, envelope, request.id)
        expired = request.expires_s is not None and perf_counter() > request.expires_s
        try:
            if expired:
                raise GazedError(f"{request.name} was not run, because its caller had given up waiting")
            value = self._handle(request.name, request.args, caller)
            self._finish(envelope, Reply(request.id, value, setup=caller.setup))
        except Exception as error:  # no call may end the daemon
            is_plain = isinstance(error, GazedError)
            text = str(error) if is_plain else f"{request.name} failed: {type(error).__name__}: {error}"
            self._finish(
                envelope, Reply(request.id, None, text[:_LONGEST_ERROR], expired, setup=caller.setup)
            )

    def _finish(self, envelope: Envelope, reply: Reply) -> None:
        if reply.id is not None:
            self.send(envelope, reply)
        elif reply.error is not None:
            self._report(reply.error)


class RemoteCaller:
    """The script whose call is being served, as a `gazed.sources.base.Caller`.

    Args:
        server: That serves it.
        envelope: The frames that came before its request.
        call_id: The request's.

    Attributes:
        client: Who it is; None if it has not said.
        awaits_reply: False for a call that was only sent.
        setup: Set this to have it sent as `Reply.setup`.
    """

    def __init__(self, server: ControlServer, envelope: Envelope, call_id: int | None) -> None:
        self._server, self._envelope, self._call_id = server, envelope, call_id
        self.client, self.awaits_reply = _client_of(envelope[0]), call_id is not None
        self.setup: object = None

    def tell(self, name: str, *args: Any) -> None:
        """Run one of the script's callbacks, without waiting.

        Args:
            name: The callback.
            *args: Its arguments.
        """
        self._server.send(self._envelope, Reply(self._call_id, args, callback=name))

    def ask(self, name: str, *args: Any, timeout_s: float) -> Any:
        """Run one of the script's callbacks, and return its answer.

        Args:
            name: The callback.
            *args: Its arguments.
            timeout_s: How long the script may take.
        """
        return self._server.ask(self._envelope, Reply(self._call_id, args, callback=name), timeout_s)
