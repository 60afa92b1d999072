"""Checks of this PC: its timer, the model's speed on it, and its disk."""

import shutil
import sys
from collections.abc import Iterator
from tempfile import TemporaryFile
from time import get_clock_info, perf_counter, sleep

import numpy as np

from gazed.config import Config
from gazed.errors import GazedError
from gazed.pipeline.pipeline import Pipeline
from gazed.service.checkup.finding import Finding, judge
from gazed.service.priority import raise_priority
from gazed.sources.simulator import simulate

_SHORT_SLEEP_S = 100e-6
_LATE_MS, _TOO_LATE_MS = 1.0, 4.0
_LITTLE_SPACE_GB = 5.0


def check_computer(config: Config) -> Iterator[Finding]:
    """Give this process the daemon's priority and timers, and measure with them.

    Args:
        config: The daemon's settings.
    """
    yield _timer(raise_priority())
    yield _inference(config)
    yield _data_folder(config)


def _timer(priority: str) -> Finding:
    overslept_ms = []
    for _ in range(100):
        before_s = perf_counter()
        sleep(_SHORT_SLEEP_S)
        overslept_ms.append((perf_counter() - before_s - _SHORT_SLEEP_S) * 1e3)
    late_ms, tick_us = float(np.median(overslept_ms)), get_clock_info("perf_counter").resolution * 1e6
    advice = "close other programs and choose the high-performance power plan"
    if sys.platform == "win32" and sys.version_info < (3, 11):
        advice = "use Python 3.11 or later, whose sleep has a high-resolution timer on Windows"
    found = (
        f"the clock ticks at {tick_us:g} µs, a short sleep ends {late_ms:.2f} ms late; priority {priority}"
    )
    return judge("timer", found, late_ms < _LATE_MS, "warn" if late_ms < _TOO_LATE_MS else "fail", advice)


def _inference(config: Config) -> Finding:
    try:
        pipeline = Pipeline(config.pipeline, stopwatch=perf_counter)
    except GazedError as error:
        return Finding("inference", "fail", "the model does not load", str(error))
    times_ms = []
    for sample in simulate(config.tracker.rate_hz, seconds=10):
        pipeline.push(sample)
        if pipeline.infer_s:
            times_ms.append(pipeline.infer_s * 1e3)
    if not times_ms:
        return Finding("inference", "fail", "no prediction for simulated saccades", "check [pipeline] model")
    p50_ms, p99_ms = np.percentile(times_ms, [50, 99]).tolist()
    found = f"median {p50_ms:.2f} ms, p99 {p99_ms:.2f} ms, against a budget of {config.budget.infer_ms:g} ms"
    advice = "close other programs, choose the high-performance power plan, or use a faster PC"
    return judge("inference", found, p99_ms <= config.budget.infer_ms, "warn", advice)


def _data_folder(config: Config) -> Finding:
    folder, advice = config.recording.folder_path(), "make room, or set [recording] folder"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding("data folder", "fail", f"cannot write to {folder}: {error.strerror}", advice)
    free_gb = shutil.disk_usage(folder).free / 1e9
    return judge(
        "data folder", f"{free_gb:.0f} GB free in {folder}", free_gb > _LITTLE_SPACE_GB, "warn", advice
    )
