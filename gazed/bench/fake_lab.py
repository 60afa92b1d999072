"""A lab on the fake tracker: the daemon with its recorder and monitor, a second subscriber, and a script."""

from collections.abc import Iterator
from contextlib import contextmanager

from gazed.bench.hops import bench_daemon, subscribers
from gazed.client.client import Client, connect
from gazed.service.launch import DaemonProcess
from gazed.sources.eyelink import fake


@contextmanager
def fake_lab(rate_hz: int, quirks: fake.Quirks) -> Iterator[tuple[DaemonProcess, Client]]:
    """The daemon and a script's client, for the length of a `with` block.

    Args:
        rate_hz: The tracker's rate.
        quirks: How the fake behaves.
    """
    config = f"{fake.CONFIG}rate_hz = {rate_hz}\n"
    with (
        bench_daemon(config=config, module=fake.__name__, env=fake.environment(quirks)) as daemon,
        subscribers(1, daemon.port),
        connect(daemon.port, timeout_s=30) as gaze,
    ):
        yield daemon, gaze
