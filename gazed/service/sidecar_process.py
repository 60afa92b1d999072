"""A sidecar's process. The daemon starts it with the sidecar's name as its one argument."""

import os
import pkgutil
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import TYPE_CHECKING

import msgspec
import zmq

from gazed.children import when_parent_is_gone
from gazed.config import Config
from gazed.errors import GazedError
from gazed.latency.monitor import LatencyMonitor
from gazed.messages import Landing
from gazed.service.priority import drop_raised_priority
from gazed.service.sidecar_link import LATENCY_MONITOR, RECORDER, Batch, Report, SidecarSetup
from gazed.service.threads import watch_threads
from gazed.wire.keys import client_options
from gazed.wire.protocol import AnyMessage, Frame, Status, topic
from gazed.wire.sidecar import Sidecar
from gazed.wire.sockets import open_socket, readable
from gazed.wire.subscriber import decode, subscribe

if TYPE_CHECKING:
    from gazed.recorder.recorder import Recorder

_PATIENCE_MS = 150  # a little longer than from one batch to the next
# Each is a `Sidecar` that is made from the config.
_PLAIN_SIDECARS = {
    "field-loss": "gazed.field_loss.live:FieldLossMonitor",
    "lsl-outlet": "gazed.service.lsl_outlet:LslOutlet",
}
_decode_batch = msgspec.msgpack.Decoder(Batch).decode
_decode_messages = msgspec.msgpack.Decoder(list[AnyMessage]).decode


class _Link:
    def __init__(self, setup: SidecarSetup) -> None:
        self._context = zmq.Context()
        options = {zmq.ROUTING_ID: setup.token.encode(), zmq.RCVHWM: 0}
        self.socket = open_socket(self._context, zmq.DEALER, options)
        self.socket.connect(f"tcp://127.0.0.1:{setup.link_port}")
        self.daemon_gone = threading.Event()
        self.is_open, self.had_last_batch = True, False
        self._dead_threads = watch_threads()

    def next_batch(self, timeout_ms: int = _PATIENCE_MS) -> Batch | None:
        if self._dead_threads:
            raise GazedError(self._dead_threads[0][0])
        was_gone = self.daemon_gone.is_set()  # read first, so that no batch is left on its way
        if not self.socket.poll(timeout_ms):
            self.is_open = not was_gone
            return None
        batch: Batch = _decode_batch(self.socket.recv())
        self.is_open, self.had_last_batch = not batch.last, batch.last
        return batch

    def report(self, report: Report) -> None:
        if self.socket.poll(0, zmq.POLLOUT):
            self.socket.send(msgspec.msgpack.encode(report))

    def close(self) -> None:
        self.socket.close(linger=200)
        self._context.term()


def _run_plain(make: Callable[[Config], Sidecar], setup: SidecarSetup, link: _Link) -> None:
    sidecar, has_status = make(setup.config), False
    link.report(Report())
    try:
        while link.is_open:
            batch = link.next_batch()
            messages = _decode_messages(batch.messages) if batch else []
            while messages and not has_status and not (has_status := isinstance(messages[0], Status)):
                del messages[0]  # one that was restarted joins in mid-stream
            link.report(Report(list(sidecar.handle(messages)) if has_status else []))
    finally:
        sidecar.close()


def _run_recorder(make: "type[Recorder]", setup: SidecarSetup, link: _Link) -> None:
    """If this fails, the file is left as it is, for the next recorder to go on with."""
    recorder = make(setup.config, setup.model_sha256)
    link.report(Report())
    while link.is_open:
        batch = link.next_batch()
        question = batch.question if batch else 0
        if batch and batch.take_over:
            recorder.take_over(batch.take_over)
        replies = recorder.handle(_decode_messages(batch.messages) if batch else [], urgent=bool(question))
        link.report(Report(list(replies), recorder.progress(), question, is_closing=not link.is_open))
    if not link.had_last_batch:
        recorder.note_daemon_lost()
    recorder.close()


def _run_latency_monitor(setup: SidecarSetup, link: _Link) -> None:
    """Delivery is timed on heartbeats and landings, so as never to get in the way of a prediction."""
    network = setup.config.network
    probe = subscribe(
        f"tcp://{network.own_address()}:{network.port}", client_options(network.keys), (Status, Landing)
    )
    monitor = LatencyMonitor(setup.config.budget)
    decode_raw, frame_topic = msgspec.msgpack.Decoder(list[msgspec.Raw]).decode, topic(Frame)
    poller = zmq.Poller()
    poller.register(probe, zmq.POLLIN)
    poller.register(link.socket, zmq.POLLIN)
    link.report(Report())
    connected = False
    while link.is_open:
        waiting_since_s = perf_counter()
        if not poller.poll(_PATIENCE_MS):
            link.report(Report())
        while readable(probe):
            message = decode(probe.recv())
            # One that was sent earlier found this process busy, and says nothing about delivery.
            if connected and message and message.sent_s >= waiting_since_s:
                monitor.add_delivery(perf_counter() - message.sent_s)
            connected = True
        if batch := link.next_batch(0):
            monitor.add_timings(memoryview(batch.timings_s).cast("d").tolist(), batch.samples_dropped)
            if frame_topic in bytes(batch.messages):
                encoded = [bytes(raw) for raw in decode_raw(batch.messages)]
                frames = [decode(each) for each in encoded if each.startswith(frame_topic)]
                monitor.add_frames([frame for frame in frames if isinstance(frame, Frame)])
            messages: list[AnyMessage] = (
                [monitor.summary()] if batch.question else monitor.due(perf_counter())
            )
            link.report(Report(messages, answers=batch.question))


def _load(name: str) -> Callable[[SidecarSetup, _Link], None]:
    if name == LATENCY_MONITOR:
        return _run_latency_monitor
    if name == RECORDER:
        return partial(_run_recorder, pkgutil.resolve_name("gazed.recorder.recorder:Recorder"))
    return partial(_run_plain, pkgutil.resolve_name(_PLAIN_SIDECARS[name]))


def _main(name: str) -> int:
    drop_raised_priority()
    run = _load(name)  # meanwhile the daemon loads its model
    if not (line := sys.stdin.buffer.readline()):
        return 0
    setup = msgspec.json.decode(line, type=SidecarSetup)
    link = _Link(setup)
    when_parent_is_gone(link.daemon_gone.set)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # at shutdown the daemon gets one too, and sends the rest
    try:
        run(setup, link)
    except GazedError as error:
        link.report(Report(failure=str(error)))
    except Exception as error:
        link.report(Report(failure=f"{type(error).__name__}: {error}", traceback=traceback.format_exc()))
    else:
        return 0
    finally:
        link.close()
    return 1


if __name__ == "__main__":
    os._exit(_main(sys.argv[1]))  # a thread that is stuck on the disk must not keep the process
