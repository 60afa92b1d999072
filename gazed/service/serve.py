"""Putting the daemon together, and taking it apart again."""

import os
import signal
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from time import perf_counter
from typing import Any

import zmq
from msgspec.structs import replace

from gazed import __version__
from gazed.children import when_parent_is_gone
from gazed.client.client import connect
from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.control_server import SOCKET_OPTIONS
from gazed.service.launch import ready_line
from gazed.service.logs import Log
from gazed.service.priority import raise_priority
from gazed.service.publisher import Publisher
from gazed.service.sidecar_link import LATENCY_MONITOR, RECORDER
from gazed.service.sidecars import Sidecars
from gazed.service.source_choice import SourceChoice
from gazed.service.threads import watch_threads
from gazed.settings import NetworkSettings
from gazed.wire.keys import Gatekeeper, is_loopback
from gazed.wire.protocol import BACKLOG
from gazed.wire.sockets import KEEPALIVE, bind, open_socket

_LAST_WORDS_MS = 1000  # how long the last messages may take to leave
_MOST_BACKLOGS = 5  # a file that is played faster gets a longer backlog, up to this many times


@dataclass(frozen=True)
class ServeOptions:
    """How to run, besides what the config says.

    Attributes:
        record: Keep session files also of a source that is not live.
        wait: Start the source only when somebody subscribes to everything.
        with_parent: Stop when standard input closes.
        quiet: Log to the file alone.
        private: For a demo or replay: keep off the lab's addresses, which the lab's daemon may hold.
        lsl_outlet: Also publish gaze over Lab Streaming Layer.
    """

    record: bool = False
    wait: bool = False
    with_parent: bool = False
    quiet: bool = False
    private: bool = False
    lsl_outlet: bool = False


def serve(config: Config, choice: SourceChoice, options: ServeOptions) -> None:
    """Run the daemon on this thread, which must be the main one, until it is stopped or its file ends.

    Args:
        config: The settings.
        choice: The source.
        options: How to run.

    Raises:
        GazedError: It could not start, it failed, or it could not save all of the recording.
    """
    dead_threads = watch_threads()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy's idle threads spin
    if options.private:
        config = replace(config, network=NetworkSettings(port=config.network.port))
    requested_port = config.network.port  # names the log, so that free ports share one
    priority = raise_priority()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        context = zmq.Context()
        stack.callback(context.destroy)
        common = _secure(stack, context, config.network) | KEEPALIVE
        data_socket = open_socket(context, zmq.XPUB, common)
        control_socket = open_socket(context, zmq.ROUTER, common | SOCKET_OPTIONS)
        data_socket.linger = control_socket.linger = _LAST_WORDS_MS
        publisher = Publisher(data_socket, round(BACKLOG * min(max(choice.speed, 1), _MOST_BACKLOGS)))
        network = replace(config.network, port=_bind(data_socket, config.network, "port"))
        network = replace(network, control_port=_bind(control_socket, network, "control_port"))
        config = replace(config, network=network)

        wanted = {
            LATENCY_MONITOR: True,
            RECORDER: options.record or (choice.is_live and config.recording.enabled),
            "field-loss": config.field_loss.model,
            "lsl-outlet": options.lsl_outlet,
        }
        sidecars = Sidecars(context, [name for name, is_wanted in wanted.items() if is_wanted])
        stack.callback(sidecars.close)

        from gazed.pipeline.pipeline import Pipeline  # these load while the sidecars start
        from gazed.service.daemon import Daemon

        source = choice.make(config)
        config = replace(config, pipeline=choice.pipeline_settings(config))
        pipeline = Pipeline(config.pipeline, stopwatch=perf_counter)
        choice.warn_of_other_model(pipeline.model_sha256)
        sidecars.start(config, pipeline.model_sha256)
        log = Log(requested_port, to_terminal=not options.quiet)
        stack.callback(log.close)
        daemon = Daemon(
            config, source, pipeline, publisher, control_socket, sidecars, log, priority, dead_threads
        )
        _on_signals(daemon.stop)
        if options.with_parent:
            when_parent_is_gone(daemon.stop)
        ready = ready_line(source.name, network.host, network.port, os.getpid(), priority)
        log.write("info", f"gazed {__version__}: {ready}")
        try:
            daemon.open(wait=options.wait, led=options.wait and options.private)
            print(f"{ready}\n", end="", flush=True)  # in one piece, which no other output can split
            daemon.run()
        except GazedError as error:
            daemon.notify(str(error), error=True, origin="daemon")
            raise
        except Exception as error:
            text = f"the daemon failed with {type(error).__name__}: {error}; see {log.path}"
            daemon.notify(text, error=True, origin="daemon")
            log.write("debug", traceback.format_exc())
            raise GazedError(text) from error
        finally:
            loss = daemon.close()
        if loss:
            raise GazedError(loss)


def _secure(stack: ExitStack, context: zmq.Context, network: NetworkSettings) -> dict[Any, Any]:
    if network.keys:
        gatekeeper = Gatekeeper(context, network.keys)
        stack.callback(gatekeeper.close)
        return gatekeeper.options
    if not is_loopback(network.host):
        raise GazedError(
            f"network.host = {network.host!r} would open gaze and the tracker to the network, so it needs "
            "network.keys: make them with `gazed keys FOLDER`"
        )
    return {}


def _bind(socket: zmq.Socket, network: NetworkSettings, setting: str) -> int:
    port = getattr(network, setting)
    try:
        return bind(socket, network.host, port)
    except zmq.ZMQError as error:
        if error.errno != zmq.EADDRINUSE:
            raise GazedError(
                f"cannot serve on {network.host}:{port}: {zmq.strerror(error.errno or 0)}"
            ) from error
    if setting != "port":
        raise GazedError(f"port {port} is in use; choose another network.{setting}")
    try:
        with connect(port, 1.0, host=network.own_address(), keys=network.keys) as other:
            status = other.status
    except GazedError:
        raise GazedError(
            f"port {port} is in use, by another program or a busy gazed; choose another with --port"
        ) from None
    raise GazedError(
        f"gazed is already running on port {port} (pid {status.pid}, source {status.source}), so the port is "
        f"in use; end it with `gazed stop --port {port}`, or choose another --port"
    )


def _on_signals(stop: Callable[[], None]) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        number = getattr(signal, name, None)
        if number is not None and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # nohup
            signal.signal(number, lambda *_: stop())
