"""Checks of an EyeLink: the library, the link, the rate and filters, and the clock."""

from collections.abc import Iterator
from contextlib import closing
from time import perf_counter

from gazed.config import Config
from gazed.errors import GazedError
from gazed.service.checkup.finding import Finding, judge
from gazed.service.checkup.gaze import Listener, check_gaze
from gazed.sources.eyelink.connection import Mode
from gazed.sources.eyelink.library import import_pylink
from gazed.sources.eyelink.source import EyeLinkSource
from gazed.wire.sockets import is_listening

_CLOCK_SLACK_MS = 1.5
_MOST_DRIFT_PPM = 200.0
_NETWORK_ADVICE = "use a direct cable and a built-in network port, with its power saving off"
_NOISE_ADVICE = "refocus the camera, reset the pupil and CR thresholds, or raise [tracker] link_filter"


def check_eyelink(config: Config, seconds: float) -> Iterator[Finding]:
    """Connect, and record without a file. The tracker is left alone while a daemon holds the port.

    Args:
        config: The daemon's settings.
        seconds: How long to record.
    """
    try:
        yield Finding("pylink", "ok", f"SR Research's, version {import_pylink().__version__}")
    except GazedError as error:
        yield Finding("pylink", "fail", "not usable", str(error))
        return
    if (screen := config.geometry()) is None:
        return
    if is_listening(config.network.own_address(), config.network.port):
        advice = "a second connection would cut a running daemon off the tracker: run `gazed stop` first"
        yield Finding("link", "fail", f"port {config.network.port} is in use", advice)
        return
    with closing(EyeLinkSource(config.tracker, screen, config.recording.folder_path())) as source:
        try:
            yield from _record(source, config, seconds)
        except (GazedError, RuntimeError) as error:
            yield Finding("link", "fail", "no usable connection", str(error))


def _record(source: EyeLinkSource, config: Config, seconds: float) -> Iterator[Finding]:
    source.open(heard := Listener())
    version = source.link.connected().eyelink.getTrackerVersionString() or "a tracker of unknown version"
    yield Finding("link", "ok", f"{version} at {config.tracker.address}")
    source.link.start(file_samples=0, file_events=0)
    if failure := heard.listen(source, seconds):
        yield Finding("samples", "fail", failure, f"leave the Host PC's menus alone; {_NETWORK_ADVICE}")
        return
    yield from _mode(source.link.mode, Mode.asked_by(config.tracker), heard)
    yield from check_gaze(heard, _NETWORK_ADVICE, _NOISE_ADVICE)
    yield _clock(source, heard.age_ms(source))


def _clock(source: EyeLinkSource, age_ms: float) -> Finding:
    clock, now_s = source.link.clock, perf_counter()
    drift = f"drift {clock.drift_ppm:+.0f} ppm" if clock.knows_drift else "too short a run to tell drift"
    return judge(
        "clock",
        f"offset {clock.tracker_ms(now_s) / 1e3 - now_s:+.4f} s, {drift}; by it samples arrive "
        f"{age_ms:.1f} ms old, where {source.delay_ms:g} ms is documented",
        0 <= age_ms <= source.delay_ms + _CLOCK_SLACK_MS and abs(clock.drift_ppm) <= _MOST_DRIFT_PPM,
        "warn",
        f"times may be off by the difference: {_NETWORK_ADVICE}, and close other programs",
    )


def _mode(mode: Mode, asked: Mode, heard: Listener) -> Iterator[Finding]:
    yield judge(
        "rate",
        f"asked for {asked.rate_hz} Hz, the tracker says {mode.rate_hz}, "
        f"its timestamps {heard.measured_hz():.0f}",
        mode.rate_hz == asked.rate_hz and heard.rate_is(asked.rate_hz),
        "fail",
        "set [tracker] rate_hz to one that this mount and mode allow; remote and two-eye modes are slower",
    )
    swapped = (mode.link_filter, mode.file_filter) == (asked.file_filter, asked.link_filter)
    yield judge(
        "filters",
        f"link {mode.link_filter} (a delay of {mode.delay_ms:g} ms in all), file {mode.file_filter}",
        mode[1:] == asked[1:],
        "fail",
        "this tracker takes the levels the other way round: give link_filter and file_filter the same level"
        if swapped
        else "the tracker ignored [tracker] link_filter and file_filter: set them in its Set Options screen",
    )
