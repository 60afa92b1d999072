"""The daemon's end of the control socket."""

from collections import deque
from collections.abc import Callable, Collection, Sequence
from functools import partial
from time import perf_counter
from typing import Any

import msgspec
import zmq

from gazed.errors import GazedError
from gazed.wire.calls import MAX_REQUEST_BYTES, Reply, Request

_MOST_AT_ONCE = 8  # requests between two samples, so that a chatty script cannot hold gaze up
_MOST_DEFERRED = 10_000
# Beyond that size ZeroMQ hangs up on the sender, who connects again, rather than take the message in.
SOCKET_OPTIONS: dict[int, int] = {zmq.MAXMSGSIZE: 64 * MAX_REQUEST_BYTES}

Envelope = list[bytes]


class ControlServer:
    """Serves calls on the thread that polls it."""

    def __init__(
        self,
        socket: zmq.Socket,
        handle: Callable[[str, Sequence[Any], "RemoteCaller"], Any],
        report: Callable[[str], None],
        keep_alive: Callable[[], None],
        harmless: Collection[str],
    ) -> None:
        """Takes a ROUTER socket with `SOCKET_OPTIONS`.

        `report` is told of failures that no caller waits for. While a call waits for its script,
        `keep_alive` runs, calls named in `harmless` are served, and all others wait their turn.
        """
        self._socket, self._handle, self._report = socket, handle, report
        self._keep_alive, self._harmless = keep_alive, harmless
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
        self._socket.send_multipart([*envelope, msgspec.msgpack.encode(reply)])

    def ask(self, envelope: Envelope, callback: Reply, timeout_s: float) -> Any:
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
            elif request.name in self._harmless:
                self._serve(sender, request)
            elif len(self._deferred) < _MOST_DEFERRED:
                self._deferred.append(received)
            else:
                self._fail(sender, request, "the daemon is busy with another script's call")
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
        try:
            if request.expires_s is not None and perf_counter() > request.expires_s:
                raise GazedError(f"{request.name} was not run, because its caller had given up waiting")
            value = self._handle(request.name, request.args, RemoteCaller(self, envelope, request.id))
            if request.id is not None:
                self.send(envelope, Reply(request.id, value))
        except GazedError as error:
            self._fail(envelope, request, str(error))
        except Exception as error:  # no call may end the daemon
            self._fail(envelope, request, f"{request.name} failed: {type(error).__name__}: {error}")

    def _fail(self, envelope: Envelope, request: Request, text: str) -> None:
        if request.id is None:
            self._report(text[:1000])
        else:
            self.send(envelope, Reply(request.id, error=text[:1000]))


class RemoteCaller:
    """The script whose call is being served."""

    def __init__(self, server: ControlServer, envelope: Envelope, call_id: int | None) -> None:
        self._server, self._envelope, self._call_id = server, envelope, call_id

    def tell(self, name: str, *args: Any) -> None:
        self._server.send(self._envelope, Reply(self._call_id, args, callback=name))

    def ask(self, name: str, *args: Any, timeout_s: float) -> Any:
        return self._server.ask(self._envelope, Reply(self._call_id, args, callback=name), timeout_s)
