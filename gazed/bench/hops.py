"""For benchmarks: one bare ZeroMQ hop as the floor under any latency, and daemons and loads to run."""

import math
import os
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from struct import Struct

import psutil
import zmq

from gazed.bench.usage import Usage
from gazed.children import end_child, start_child, when_parent_is_gone
from gazed.client.client import connect
from gazed.latency.histogram import Histogram
from gazed.service.launch import DaemonProcess
from gazed.wire.protocol import StageLatency
from gazed.wire.sockets import bind, open_socket

_STAMP = Struct("d292x")  # as long as a sample
_WARM_UP = 50


class BareHop:
    """From a send in one process to the receive in another, on loopback TCP.

    Half is timed on entering and half on leaving, since a machine's speed drifts during what lies between.

    Args:
        rate_hz: Messages a second.
        seconds: How long to time, in all.
    """

    def __init__(self, rate_hz: float, seconds: float) -> None:
        self.core_percent = 0.0  # of both ends
        self._rate_hz, self._half_count = rate_hz, round(rate_hz * seconds / 2)
        self._hops = Histogram(math.inf)

    @property
    def latency(self) -> StageLatency:
        """All hops timed so far."""
        return self._hops.summary()

    def __enter__(self) -> "BareHop":
        self._time_half()
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if not failure:
            self._time_half()

    def _time_half(self) -> None:
        options = {zmq.SUBSCRIBE: b"", zmq.RCVTIMEO: 30_000}
        with (
            open_socket(zmq.Context.instance(), zmq.SUB, options) as socket,
            _helpers(1, "publish", bind(socket, "127.0.0.1", 0), self._rate_hz) as (publisher_pid,),
        ):
            for _ in range(_WARM_UP):
                socket.recv()
            usage = Usage([psutil.Process(publisher_pid), psutil.Process()])
            for _ in range(self._half_count):
                (sent_s,) = _STAMP.unpack(socket.recv())
                self._hops.add((time.perf_counter() - sent_s) * 1000)
            self.core_percent += usage.core_percent() / 2


@contextmanager
def subscribers(count: int, port: int) -> Iterator[None]:
    """Run processes that read every message of a daemon. All are reading once this is entered.

    Args:
        count: How many.
        port: The daemon's.
    """
    with _helpers(count, "subscribe", port):
        yield


@contextmanager
def busy_cores() -> Iterator[None]:
    """Keep every core busy."""
    with _helpers(os.cpu_count() or 1, "spin"):
        yield


@contextmanager
def bench_daemon(
    *arguments: object, config: str = "", module: str = "gazed", env: Mapping[str, str] | None = None
) -> Iterator[DaemonProcess]:
    """A daemon on a free port, whose recordings are thrown away.

    Args:
        *arguments: For `gazed serve`.
        config: TOML text, without a [recording] section.
        module: What to run in place of gazed, such as the fake tracker.
        env: Environment variables to add.
    """
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder) / "bench.toml"
        settings.write_text(f'{config}\n[recording]\nfolder = "."\n', encoding="utf-8")
        with DaemonProcess(
            [*map(str, arguments), "--port", "0", "--config", str(settings)], module=module, env=env
        ) as daemon:
            yield daemon


@contextmanager
def _helpers(count: int, *arguments: object) -> Iterator[list[int]]:
    with ExitStack() as stack:
        output = stack.enter_context(tempfile.TemporaryFile("a+b"))
        children = [start_child(__name__, list(map(str, arguments)), output) for _ in range(count)]
        for child in children:
            stack.callback(end_child, child)
        while os.fstat(output.fileno()).st_size < count and all(child.poll() is None for child in children):
            time.sleep(0.02)
        if any(child.returncode for child in children):
            output.seek(0)
            raise RuntimeError(output.read().decode(errors="replace"))
        yield [child.pid for child in children]


def _publish(port: str, rate_hz: str) -> None:
    socket = open_socket(zmq.Context.instance(), zmq.PUB)
    socket.connect(f"tcp://127.0.0.1:{port}")
    os.write(1, b".")
    due_s = time.perf_counter()
    while True:
        due_s += 1 / float(rate_hz)
        time.sleep(max(due_s - time.perf_counter(), 0))
        socket.send(_STAMP.pack(time.perf_counter()))


def _subscribe(port: str) -> None:
    messages = connect(int(port), timeout_s=30).stream()
    os.write(1, b".")
    for _ in messages:
        pass


def _spin() -> None:
    os.write(1, b".")
    while True:
        pass


def _main(job: str, arguments: Sequence[str]) -> None:
    when_parent_is_gone(lambda: os._exit(0))
    globals()[f"_{job}"](*arguments)


if __name__ == "__main__":
    _main(sys.argv[1], sys.argv[2:])
