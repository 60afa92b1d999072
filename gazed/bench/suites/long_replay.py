"""A long replay with the monitor, the recorder and `gazed replay`'s reader: drops, drift, memory and CPU."""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from pathlib import Path
from statistics import median

from gazed.bench.figure import Figure
from gazed.bench.hops import BareHop, bench_daemon
from gazed.bench.suites.formats import write_asc
from gazed.bench.usage import Usage
from gazed.client.client import connect
from gazed.latency.trial_run import follow
from gazed.messages import Sample
from gazed.settings import BudgetSettings
from gazed.wire.protocol import AnyMessage

_RATE_HZ = 1000
_SETTLING_S = 5


def run(quick: bool) -> Iterator[Figure]:
    """Replay a long file, and compare its end with its start.

    Args:
        quick: Run for seconds, and not minutes.
    """
    seconds = 20 if quick else 600
    with tempfile.TemporaryDirectory() as folder:
        write_asc(path := Path(folder) / "long.asc", seconds // 60 + 1)
        with (
            BareHop(_RATE_HZ, seconds / 10) as hop,
            bench_daemon("--source", path, "--record", "--wait") as daemon,
            connect(daemon.port, stream_only=True) as gaze,
        ):
            watch = _Watch(daemon.pid, seconds)
            dropped = follow(watch.over(gaze.stream()), BudgetSettings()).samples_dropped
    name = f"{seconds} s of replay at 1 kHz"
    yield Figure(f"{name}: samples dropped", dropped, "samples", limit=0)
    yield Figure(f"{name}: drift of pacing", watch.drift_ms, "ms", limit=0.1)
    yield Figure(f"{name}: largest process", watch.largest_mb, "MB", limit=150)
    yield Figure(f"{name}: largest growth of a process", watch.growth_mb, "MB", limit=5)
    name += ": CPU of daemon, monitor, recorder and subscriber"
    yield Figure(name, watch.core_percent, "% of a core", "bare hop", hop.core_percent, 25)


class _Watch:
    """Compares the end of a replay with its start, once that has settled."""

    def __init__(self, daemon_pid: int, seconds: int) -> None:
        self._daemon_pid, self._seconds = daemon_pid, seconds
        self._lateness_s: deque[float] = deque(maxlen=_RATE_HZ)

    def over(self, messages: Iterable[AnyMessage]) -> Iterator[AnyMessage]:
        messages = iter(messages)
        yield from self._pass_on(messages, _SETTLING_S)
        usage = Usage.of_lab(self._daemon_pid)
        early_s, early_mb = median(self._lateness_s), usage.memory_mb()
        yield from self._pass_on(messages, self._seconds - _SETTLING_S)
        self.core_percent, late_mb = usage.core_percent(), usage.memory_mb()
        self.drift_ms = abs(median(self._lateness_s) - early_s) * 1000
        self.largest_mb = max(late_mb)
        self.growth_mb = max(late - early for early, late in zip(early_mb, late_mb, strict=True))

    def _pass_on(self, messages: Iterator[AnyMessage], seconds: int) -> Iterator[AnyMessage]:
        samples_left = seconds * _RATE_HZ
        while samples_left:
            yield (message := next(messages))
            if type(message) is Sample:
                self._lateness_s.append(message.acquired_s - message.captured_s)
                samples_left -= 1
