"""Latency through the fake tracker, with the recorder, the monitor and two subscribers running."""

import math
from collections.abc import Iterator
from itertools import takewhile
from time import perf_counter

from gazed.bench.fake_lab import fake_lab
from gazed.bench.figure import Figure
from gazed.bench.hops import BareHop
from gazed.bench.suites.latency import latency_figures
from gazed.bench.usage import Usage
from gazed.latency.trial_run import follow
from gazed.settings import BudgetSettings
from gazed.sources.eyelink.fake import Quirks


def run(quick: bool) -> Iterator[Figure]:
    """The figures at each rate.

    Args:
        quick: Shorter runs, and none with bursts.
    """
    yield from _figures("1000 Hz, one eye", 1000, Quirks(), 8 if quick else 60, has_targets=True)
    yield from _figures("2000 Hz, both eyes", 2000, Quirks(eyes="LR"), 4 if quick else 20)
    if not quick:
        yield from _figures("1000 Hz, bursts of up to 10", 1000, Quirks(burst=10), 20)


def _figures(
    case: str, rate_hz: int, quirks: Quirks, seconds: float, has_targets: bool = False
) -> Iterator[Figure]:
    with BareHop(rate_hz, seconds / 4) as hop, fake_lab(rate_hz, quirks) as (daemon, gaze):
        messages = gaze.stream()
        gaze.tracker.startRecording()
        end_s, usage = perf_counter() + seconds, Usage.of_lab(daemon.pid)
        outcome = follow(takewhile(lambda message: message.sent_s < end_s, messages), BudgetSettings())
        core_percent = usage.core_percent()
    name = f"fake tracker ({case})"
    yield from latency_figures(f"{name}: sample in to prediction read", outcome, hop.latency, has_targets)
    wait = outcome.stages.get("wait")
    yield Figure(
        f"{name}: wait in the link's queue before that, median", wait.p50_ms if wait else math.inf, "ms"
    )
    yield Figure(
        f"{name}: wait in the link's queue before that, p99", wait.p99_ms if wait else math.inf, "ms"
    )
    yield Figure(f"{name}: samples dropped", outcome.samples_dropped, "samples", limit=0)
    yield Figure(
        f"{name}: CPU of daemon, fake, monitor, recorder and one subscriber",
        core_percent,
        "% of a core",
        "bare hop",
        hop.core_percent,
        limit=25 if has_targets else None,
    )
