"""The checks of `gazed doctor`."""

import shutil
import sys
from collections.abc import Iterator
from tempfile import TemporaryFile
from time import get_clock_info, perf_counter, sleep
from typing import Literal

import msgspec
import numpy as np

from gazed.config import Config
from gazed.errors import GazedError
from gazed.pipeline.pipeline import Pipeline
from gazed.sources.eyelink.connection import Mode
from gazed.sources.eyelink.library import import_pylink
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.sources.simulator import simulate
from gazed.wire.sockets import is_listening

Level = Literal["ok", "warn", "fail"]

_NOISY_DEG = 0.05
_CLOCK_SLACK_MS = 1.5
_MOST_DRIFT_PPM = 200.0
_LITTLE_SPACE_GB = 5.0
_NETWORK_ADVICE = "use a direct cable and a built-in network port, with its power saving off"


class Finding(msgspec.Struct, frozen=True):
    check: str
    level: Level
    found: str
    advice: str = ""


def _judge(check: str, found: str, fine: bool, otherwise: Level, advice: str) -> Finding:
    return Finding(check, "ok", found) if fine else Finding(check, otherwise, found, advice)


class _Bystander:
    """Stands where the daemon would."""

    def __init__(self) -> None:
        self.dropped = 0
        self.errors: list[str] = []

    def announce(self, state: str) -> None:
        pass

    def notify(self, text: str, *, error: bool = False) -> None:
        if error:
            self.errors.append(text)

    def publish(self, message: object) -> None:
        """The check-up has no clients to tell."""

    def count_dropped(self, samples: int) -> None:
        self.dropped += samples


def check_up(config: Config, seconds: float) -> Iterator[Finding]:
    yield _timer()
    yield _inference(config)
    yield _data_folder(config)
    try:
        yield Finding("pylink", "ok", f"SR Research's, version {import_pylink().__version__}")
    except GazedError as error:
        yield Finding("pylink", "fail", "not usable", str(error))
        return
    try:
        source = EyeLinkSource(config.tracker, config.geometry(), config.recording.folder_path())
    except GazedError as error:
        yield Finding("screen", "fail", "not measured", str(error))
        return
    yield Finding("screen", "ok", f"{source.screen.x_px_per_deg:.1f} pixels a degree at the centre")
    if is_listening(config.network.own_address(), config.network.port):
        advice = "a second connection would cut a running daemon off the tracker: run `gazed stop` first"
        yield Finding("link", "fail", f"port {config.network.port} is in use", advice)
        return
    try:
        yield from _tracker(source, config, seconds)
    except (GazedError, RuntimeError) as error:
        yield Finding("link", "fail", "no usable connection", str(error))
    finally:
        source.close()


def _timer() -> Finding:
    overslept_ms = []
    for _ in range(100):
        before_s = perf_counter()
        sleep(100e-6)
        overslept_ms.append((perf_counter() - before_s) * 1e3 - 0.1)
    late_ms, tick_us = float(np.median(overslept_ms)), get_clock_info("perf_counter").resolution * 1e6
    advice = "close other programs and choose the high-performance power plan"
    if sys.platform == "win32" and sys.version_info < (3, 11):
        advice = "use Python 3.11, whose sleep has a high-resolution timer on Windows"
    found = f"the clock ticks at {tick_us:g} µs, and a short sleep ends {late_ms:.2f} ms late"
    return _judge("timer", found, late_ms < 1, "warn" if late_ms < 4 else "fail", advice)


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
    p50_ms, p99_ms = np.percentile(times_ms, [50, 99])
    found = f"median {p50_ms:.2f} ms, p99 {p99_ms:.2f} ms, against a budget of {config.budget.infer_ms:g} ms"
    advice = "close other programs, choose the high-performance power plan, or use a faster PC"
    return _judge("inference", found, p99_ms <= config.budget.infer_ms, "warn", advice)


def _data_folder(config: Config) -> Finding:
    folder, advice = config.recording.folder_path(), "make room, or set [recording] folder"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        return Finding("data folder", "fail", f"cannot write to {folder}: {error.strerror}", advice)
    free_gb = shutil.disk_usage(folder).free / 1e9
    return _judge(
        "data folder", f"{free_gb:.0f} GB free in {folder}", free_gb > _LITTLE_SPACE_GB, "warn", advice
    )


def _tracker(source: EyeLinkSource, config: Config, seconds: float) -> Iterator[Finding]:
    host = _Bystander()
    source.open(host)
    link = source.link
    yield Finding(
        "link", "ok", f"{link.connected().eyelink.getTrackerVersionString()} at {config.tracker.address}"
    )
    link.start(file_samples=0, file_events=0)
    rows, end_s = [], perf_counter() + seconds
    while perf_counter() < end_s and not host.errors:
        arrivals = source.read(0.02)
        rows += [(*sample, perf_counter()) for sample, _ in arrivals]
    if host.errors or len(rows) < 10:
        found = host.errors[0] if host.errors else f"{len(rows)} samples came"
        yield Finding("samples", "fail", found, f"leave the Host PC's menus alone; {_NETWORK_ADVICE}")
        return
    table = np.array(rows)
    t_ms, arrived_s = table[:, 0], table[:, -1]
    yield from _mode(link.mode, Mode.asked_by(config.tracker), 1e3 / float(np.median(np.diff(t_ms))))
    found = f"{host.dropped} of {host.dropped + len(rows)} samples lost"
    yield _judge("gaps", found, not host.dropped, "fail", _NETWORK_ADVICE)
    yield _noise([table[:, 1:3], table[:, 4:6]])
    ages_ms = np.array([source.tracker_time_ms(host_s) for host_s in arrived_s]) - t_ms
    age_ms, drift_ppm = float(np.median(ages_ms)), link.clock.drift_ppm
    drift = f"drift {drift_ppm:+.0f} ppm" if link.clock.knows_drift else "too short a run to tell drift"
    offset_s = source.tracker_time_ms(end_s) / 1e3 - end_s
    yield _judge(
        "clock",
        f"offset {offset_s:+.4f} s, {drift}; by it samples arrive {age_ms:.1f} ms old, "
        f"where {source.delay_ms:g} ms is documented",
        0 <= age_ms <= source.delay_ms + _CLOCK_SLACK_MS and abs(drift_ppm) <= _MOST_DRIFT_PPM,
        "warn",
        f"times may be off by the difference: {_NETWORK_ADVICE}, and close other programs",
    )


def _mode(mode: Mode, asked: Mode, measured_hz: float) -> Iterator[Finding]:
    yield _judge(
        "rate",
        f"asked for {asked.rate_hz} Hz, the tracker says {mode.rate_hz}, its timestamps {measured_hz:.0f}",
        mode.rate_hz == asked.rate_hz and abs(measured_hz / asked.rate_hz - 1) < 0.02,
        "fail",
        "set [tracker] rate_hz to one that this mount and mode allow; remote and two-eye modes are slower",
    )
    swapped = (mode.link_filter, mode.file_filter) == (asked.file_filter, asked.link_filter)
    yield _judge(
        "filters",
        f"link {mode.link_filter} (a delay of {mode.delay_ms:g} ms in all), file {mode.file_filter}",
        mode[1:] == asked[1:],
        "fail",
        "this tracker takes the levels the other way round: give link_filter and file_filter the same level"
        if swapped
        else "the tracker ignored [tracker] link_filter and file_filter: set them in its Set Options screen",
    )


def _noise(eyes: list[np.ndarray]) -> Finding:
    steps_deg = [np.hypot(*np.diff(eye, axis=0).T) for eye in eyes]
    seen = [steps for steps in steps_deg if np.isfinite(steps).mean() > 0.5]
    if not seen:
        advice = "seat someone, set the camera up and calibrate, then have them look at one spot"
        return Finding("noise", "warn", "no eye was seen for most of the time", advice)
    # From the median, so that saccades and blinks do not count; the factor holds for Gaussian noise.
    noise_deg = max(float(np.nanmedian(steps)) for steps in seen) / np.sqrt(np.log(2))
    advice = "refocus the camera, reset the pupil and CR thresholds, or raise [tracker] link_filter"
    return _judge("noise", f"{noise_deg:.3f}° RMS between samples", noise_deg <= _NOISY_DEG, "warn", advice)
