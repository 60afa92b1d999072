"""From a sample coming in to its prediction being read in another process, beside one bare ZeroMQ hop."""

import math
from collections.abc import Iterator
from contextlib import nullcontext
from itertools import takewhile
from time import perf_counter
from typing import NamedTuple

from gazed.bench.figure import Figure
from gazed.bench.hops import BareHop, bench_daemon, busy_cores, subscribers
from gazed.client.client import connect
from gazed.latency.trial_run import Outcome, follow
from gazed.settings import BudgetSettings
from gazed.wire.protocol import StageLatency

_MOST_HOPS = 5
_P99_MS = 1.0


class Case(NamedTuple):
    """The conditions of one measurement; `busy` means that every core has other work."""

    rate_hz: int = 1000
    eyes: int = 1
    subscribers: int = 1
    busy: bool = False
    candidates: int = 0  # in a script's hint

    def __str__(self) -> str:
        eyes = "both eyes" if self.eyes == 2 else "one eye"
        audience = f"{self.subscribers} subscribers" if self.subscribers > 1 else "1 subscriber"
        hint = f", {self.candidates} candidates" if self.candidates else ""
        return f"{self.rate_hz} Hz, {eyes}, {audience}, {'all cores busy' if self.busy else 'idle'}{hint}"


_OTHERS = [
    Case(250),
    Case(500),
    Case(2000),
    Case(eyes=2),
    Case(2000, 2),
    Case(subscribers=8),
    Case(busy=True),
    Case(candidates=50),
]
_PLACES_DEG = [(x, y) for x in range(-18, 19, 4) for y in range(-8, 9, 4)]


def run(quick: bool) -> Iterator[Figure]:
    """Time the daemon on a simulated observer, in each case.

    Args:
        quick: Run for seconds, and not minutes.
    """
    yield from _figures(Case(), 8 if quick else 60)
    for case in [Case(2000, 2)] if quick else _OTHERS:
        yield from _figures(case, 4 if quick else 20)


def _figures(case: Case, seconds: float) -> Iterator[Figure]:
    with busy_cores() if case.busy else nullcontext(), BareHop(case.rate_hz, seconds / 4) as hop:
        outcome = _measure(case, seconds)
    has_targets = case._replace(candidates=0) == Case()
    yield from latency_figures(f"sample in to prediction read ({case})", outcome, hop.latency, has_targets)


def latency_figures(name: str, outcome: Outcome, hop: StageLatency, has_targets: bool) -> Iterator[Figure]:
    """The median and p99 of a run, each beside the bare hop's.

    Args:
        name: What was measured.
        outcome: The run.
        hop: The bare hop at the same time.
        has_targets: Whether the figures have limits.
    """
    p50_limit_ms, p99_limit_ms = (_MOST_HOPS * hop.p50_ms, _P99_MS) if has_targets else (None, None)
    latency = outcome.latency_ms
    yield Figure(f"{name}, median", latency.p50 or math.inf, "ms", "bare hop", hop.p50_ms, p50_limit_ms)
    yield Figure(f"{name}, p99", latency.p99 or math.inf, "ms", "bare hop", hop.p99_ms, p99_limit_ms)


def _measure(case: Case, seconds: float) -> Outcome:
    eyes = ["--binocular"] * (case.eyes == 2)
    with (
        bench_daemon("--source", "simulate", *eyes, config=f"[tracker]\nrate_hz = {case.rate_hz}") as daemon,
        subscribers(case.subscribers - 1, daemon.port),
        connect(daemon.port) as gaze,
    ):
        if case.candidates:
            gaze.expect(_PLACES_DEG[: case.candidates])
        messages = gaze.stream()  # the last to subscribe is the last to be sent each message
        end_s = perf_counter() + seconds
        return follow(takewhile(lambda message: message.sent_s < end_s, messages), BudgetSettings())
