"""A sidecar's process: `python -m gazed.service.sidecar_process NAME`."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from time import perf_counter

import msgspec
import zmq

from gazed.children import when_parent_is_gone
from gazed.errors import GazedError
from gazed.latency.monitor import LatencyMonitor
from gazed.messages import Landing
from gazed.service.priority import drop_raised_priority
from gazed.service.sidecar_link import Batch, Report, SidecarSetup
from gazed.wire.keys import client_options
from gazed.wire.protocol import AnyMessage, Frame, Status, topic
from gazed.wire.sidecar import Sidecar
from gazed.wire.sockets import open_socket, readable
from gazed.wire.subscriber import decode, subscribe

_PATIENCE_MS = 150  # a little longer than from one batch to the next
_decode_batch = msgspec.msgpack.Decoder(Batch).decode
_decode_message = msgspec.msgpack.Decoder(AnyMessage).decode
_decode_messages = msgspec.msgpack.Decoder(list[AnyMessage]).decode


class _Link:
    def __init__(self, setup: SidecarSetup) -> None:
        self._context = zmq.Context()
        options = {zmq.ROUTING_ID: setup.token.encode(), zmq.RCVHWM: 300}
        self.socket = open_socket(self._context, zmq.DEALER, options)
        self.socket.connect(f"tcp://127.0.0.1:{setup.link_port}")
        self.ending = threading.Event()
        self.open = True

    def next_batch(self, timeout_ms: int = _PATIENCE_MS) -> Batch | None:
        was_ending = self.ending.is_set()
        if not self.socket.poll(timeout_ms):
            self.open = not was_ending
            return None
        batch: Batch = _decode_batch(self.socket.recv())
        self.open = not batch.last
        return batch

    def report(self, report: Report) -> None:
        if self.socket.poll(0, zmq.POLLOUT):
            self.socket.send(msgspec.msgpack.encode(report))

    def publish(self, messages: Sequence[AnyMessage]) -> None:
        if messages:
            self.report(Report(list(messages)))

    def close(self) -> None:
        self.socket.close(linger=200)
        self._context.term()


def _run_sidecar(sidecar: Sidecar, link: _Link) -> None:
    link.report(Report())
    started = False
    try:
        while link.open:
            batch = link.next_batch()
            messages = _decode_messages(batch.messages) if batch else []
            if started := started or bool(messages):
                link.publish(sidecar.handle(messages))
    finally:
        sidecar.close()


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
    while link.open:
        waiting_since_s = perf_counter()
        poller.poll(_PATIENCE_MS)
        while readable(probe):
            sent_s = _decode_message(probe.recv()).sent_s
            if connected and sent_s >= waiting_since_s:  # else this process was busy, and not waiting for it
                monitor.add_delivery(perf_counter() - sent_s)
            connected = True
        if batch := link.next_batch(0):
            monitor.add_timings(memoryview(batch.timings_s).cast("d").tolist(), batch.samples_dropped)
            if frame_topic in bytes(batch.messages):
                encoded = [bytes(raw) for raw in decode_raw(batch.messages)]
                frames = [decode(each) for each in encoded if each.startswith(frame_topic)]
                monitor.add_frames([frame for frame in frames if isinstance(frame, Frame)])
            if batch.wants_summary:
                link.report(Report([monitor.summary()], is_summary=True))
            else:
                link.publish(monitor.due(perf_counter()))


def _load(name: str) -> Callable[[SidecarSetup, _Link], None]:
    if name == "recorder":
        from gazed.recorder.recorder import Recorder

        return lambda setup, link: _run_sidecar(Recorder(setup.config, setup.model_sha256), link)
    if name == "field-loss":
        from gazed.field_loss.live import FieldLossMonitor

        return lambda setup, link: _run_sidecar(FieldLossMonitor(setup.config), link)
    if name == "lsl-outlet":
        from gazed.service.lsl_outlet import LslOutlet

        return lambda setup, link: _run_sidecar(LslOutlet(setup.config), link)
    return _run_latency_monitor


def main(name: str) -> int:
    drop_raised_priority()
    run = _load(name)  # meanwhile the daemon loads its model
    if not (line := sys.stdin.buffer.readline()):
        return 0
    setup = msgspec.json.decode(line, type=SidecarSetup)
    link = _Link(setup)
    when_parent_is_gone(link.ending.set)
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
    os._exit(main(sys.argv[1]))  # a thread that is stuck on the disk must not keep the process
