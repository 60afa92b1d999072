"""The processes beside the daemon, as it sees them."""

import contextlib
import secrets
import subprocess
from collections.abc import Iterator, Sequence
from time import perf_counter

import msgspec
import zmq

from gazed.children import end_child, start_child
from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.sidecar_link import Batch, Report, SidecarSetup
from gazed.wire.sockets import bind, open_socket, readable

_START_S = 60.0
_BACKLOG = 300  # batches for each sidecar: half a minute
_decode = msgspec.msgpack.Decoder(Report).decode


class Sidecars:
    def __init__(self, context: zmq.Context, names: Sequence[str]) -> None:
        self._socket = open_socket(context, zmq.ROUTER, {zmq.SNDHWM: _BACKLOG, zmq.MAXMSGSIZE: 1 << 20})
        self._port = bind(self._socket, "127.0.0.1", 0)
        self._names = {secrets.token_hex(16).encode(): name for name in names}  # others are not heard
        self._children = {name: start_child("gazed.service.sidecar_process", [name]) for name in names}
        self._failed: set[str] = set()

    def pids(self) -> dict[str, int | None]:
        return {name: None if name in self._failed else child.pid for name, child in self._children.items()}

    def start(self, config: Config, model_sha256: str) -> None:
        """Returns once all are ready."""
        for token, name in self._names.items():
            pipe = self._children[name].stdin
            assert pipe
            with contextlib.suppress(OSError):  # it has ended, which `reports` tells
                pipe.write(
                    msgspec.json.encode(SidecarSetup(config, model_sha256, self._port, token.decode()))
                    + b"\n"
                )
        waiting, deadline_s = set(self._children), perf_counter() + _START_S
        while waiting:
            for name, report in self.reports(timeout_ms=50):
                if report.failure:
                    raise GazedError(f"the {name} process could not start: {report.failure}")
                waiting.discard(name)
            if perf_counter() > deadline_s:
                raise GazedError(f"the {min(waiting)} process did not start within {_START_S:g} s")

    def send(self, batch: Batch) -> None:
        encoded = msgspec.msgpack.encode(batch)
        for token in self._names:
            self._socket.send_multipart([token, encoded])

    def reports(self, timeout_ms: int = 0) -> Iterator[tuple[str, Report]]:
        """What they have said since the last call. One that ended without a word gets a report too."""
        ended = [name for name, child in self._children.items() if child.poll() and name not in self._failed]
        if timeout_ms:
            self._socket.poll(timeout_ms)
        for _ in range(100):
            if not readable(self._socket):
                break
            token, *_, encoded = self._socket.recv_multipart()
            if name := self._names.get(token):
                report = _decode(encoded)
                if report.failure:
                    self._failed.add(name)
                yield name, report
        for name in set(ended) - self._failed:
            self._failed.add(name)
            yield name, Report(failure=f"it ended with code {self._children[name].returncode}")

    def wait(self, timeout_s: float) -> None:
        """For them to end by themselves, after the last batch."""
        deadline_s = perf_counter() + timeout_s
        for child in self._children.values():
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(max(deadline_s - perf_counter(), 0))

    def close(self) -> None:
        for child in self._children.values():
            end_child(child, timeout_s=2)
