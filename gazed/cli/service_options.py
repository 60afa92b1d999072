"""What the commands that run or reach a daemon share."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazed.errors import GazedError

if TYPE_CHECKING:
    from gazed.client.client import Client
    from gazed.config import Config

FreePortOption = Annotated[int, typer.Option("--port", min=0, max=65535, help="0 takes a free port.")]
SpeedOption = Annotated[float, typer.Option("--speed", help="Play this many times as fast.")]
SecondsOption = Annotated[float | None, typer.Option("--seconds", help="Stop after this much gaze.")]


def settings(path: Path | None, port: int | None) -> "Config":
    """The settings that a command's options give.

    Args:
        path: The config file, or None for the defaults.
        port: Replaces the file's, unless it is None.
    """
    from msgspec.structs import replace

    from gazed.config import load_config

    config = load_config(path)
    return config if port is None else replace(config, network=replace(config.network, port=port))


def running_daemon(path: Path | None, port: int | None) -> "Client":
    """A client of a running daemon, which prints no notices. It fails at once where nothing listens.

    Args:
        path: The daemon's config file, or None.
        port: Replaces the file's, unless it is None.
    """
    import logging

    from gazed.client.client import connect, no_daemon_text
    from gazed.wire.sockets import is_listening

    logging.getLogger("gazed").disabled = True  # each command shows them in its own way
    network = settings(path, port).network
    if not is_listening(network.own_address(), network.port):
        raise GazedError(no_daemon_text(network.own_address(), network.port))
    return connect(network.port, host=network.own_address(), keys=network.keys)


@contextmanager
def own_daemon(path: Path | None, port: int, options: Mapping[str, object]) -> Iterator["Client"]:
    """A client of a new daemon, which ends with the `with` block.

    Args:
        path: Its config file, or None.
        port: Its port; 0 takes a free one.
        options: Further options of `gazed serve`, by name.
    """
    from gazed.client.client import connect
    from gazed.service.launch import DaemonProcess

    arguments = []
    for name, value in {**options, "config": path, "port": port, "private": True}.items():
        if value is not None and value is not False:
            values = () if value is True else value if isinstance(value, tuple) else (value,)
            arguments += [f"--{name.replace('_', '-')}", *map(str, values)]
    with DaemonProcess(arguments) as daemon, connect(daemon.port, timeout_s=30, stream_only=True) as client:
        yield client
