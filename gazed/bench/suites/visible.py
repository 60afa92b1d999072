"""The error that is seen after a saccade, and the frames dropped, with late reading and without it.

A real daemon and a real scotoma run on a simulated observer, in a window with a simulated refresh.
"""

import math
import random
from collections.abc import Callable, Iterator
from statistics import median
from time import perf_counter, sleep
from typing import NamedTuple

import numpy as np

from gazed import stimuli
from gazed.analysis.predictions import stored_predictions
from gazed.analysis.timeline import Timeline
from gazed.analysis.visible import errors_of_frames_deg, visible_errors
from gazed.bench.figure import Figure
from gazed.bench.hops import bench_daemon, busy_cores
from gazed.client.client import connect
from gazed.errors import GazedError, require_extra
from gazed.formats.session import read_session
from gazed.geometry import PANEL_LAG_MS, TRACKER_DELAY_MS, Scanout
from gazed.stimuli.virtual_display import ensure_display, simulate_refresh
from gazed.wire.protocol import Frame

_WINDOW_PIX = (320, 180)  # small, since the renderer may be software
_SETTLING_S = 1.0
_MOST_DROPPED_PERCENT = 0.3
_MOST_EXTRA_DROPPED_PERCENT = 0.5
_LEAST_GAINS = {60: 3.5, 144: 2.2, 240: None}
_AT_ONCE = "with late reading off"


class _Run(NamedTuple):
    error_deg: float
    usual_error_deg: float
    sample_age_ms: float
    dropped_percent: float


def run(quick: bool) -> Iterator[Figure]:
    """Yield the figures.

    Args:
        quick: Run for a few seconds at 60 Hz only, which is too short to count dropped frames by.
    """
    require_extra("psychopy", "psychopy")
    ensure_display()
    seconds = 5 if quick else 30
    for hz in [60] if quick else _LEAST_GAINS:
        late, at_once = _measure(hz, seconds, late_read=True), _measure(hz, seconds, late_read=False)
        gain = _LEAST_GAINS[hz]
        limit_deg = late.usual_error_deg / gain if gain and not quick else None
        name = f"{hz} Hz: error seen after a saccade"
        yield Figure(name, late.error_deg, "deg", "the usual loop, modelled", late.usual_error_deg, limit_deg)
        yield Figure(
            f"{hz} Hz: sample's age at the flip", late.sample_age_ms, "ms", _AT_ONCE, at_once.sample_age_ms
        )
        limit = _MOST_DROPPED_PERCENT if limit_deg else None
        yield Figure(
            f"{hz} Hz: frames dropped", late.dropped_percent, "%", _AT_ONCE, at_once.dropped_percent, limit
        )
    if not quick:
        yield _under_strain("the scene takes 90% of a frame", lambda: 0.9)
        yield _under_strain("the scene takes 0 to 110% of a frame", lambda: random.uniform(0, 1.1))
        with busy_cores():
            yield _under_strain("every core is busy", float)


def _under_strain(name: str, scene_share: Callable[[], float]) -> Figure:
    def dropped_percent(late_read: bool) -> float:
        random.seed(0)
        return _measure(60, 20, late_read, scene_share).dropped_percent

    late, at_once = dropped_percent(True), dropped_percent(False)
    return Figure(
        f"60 Hz: frames dropped when {name}",
        late,
        "%",
        _AT_ONCE,
        at_once,
        at_once + _MOST_EXTRA_DROPPED_PERCENT,
    )


def _measure(hz: int, seconds: float, late_read: bool, scene_share: Callable[[], float] = float) -> _Run:
    # The simulator has no delay of its own, so a tracker's is added to the display's.
    scanout = Scanout.at_rate(hz, 500 / hz + PANEL_LAG_MS + TRACKER_DELAY_MS)
    config = f"[display]\nlag_ms = {scanout.lag_ms}"
    with (
        bench_daemon("--source", "simulate", "--record", config=config) as daemon,
        connect(daemon.port) as gaze,
    ):
        with stimuli.open_window(gaze, late_read=late_read, size=_WINDOW_PIX, autoLog=False) as win:
            shown_s = simulate_refresh(win, hz)
            stimuli.Scotoma(win, gaze, size=2, edge=0.5, color="black", autoDraw=True)
            end_s = perf_counter() + _SETTLING_S + seconds
            while perf_counter() < end_s:
                sleep(scene_share() / hz)
                win.flip()
        path = gaze.recording_path()
        gaze.new_participant("after")  # which closes the file
        gaze.recording_path()
        if path is None:
            raise GazedError("the benchmark's daemon recorded nothing")
        session = read_session(path)
        screen = gaze.screen
    frames = session.messages(Frame)[int(_SETTLING_S * hz) :]
    flips_ms, *drawn_deg = np.array([(frame.flip_ms, frame.x_deg, frame.y_deg) for frame in frames]).T
    timeline = Timeline(session.recording())
    errors_deg = errors_of_frames_deg(timeline, flips_ms, np.column_stack(drawn_deg), screen, scanout)
    modelled = visible_errors(timeline, stored_predictions(session, 20), screen, Scanout.at_rate(hz))
    shown_s = shown_s[int(_SETTLING_S * hz) :]
    return _Run(
        float(errors_deg.mean()),
        float(modelled.usual_deg.mean()) if modelled else math.nan,
        median(frame.sample_age_ms for frame in frames),
        100 * (1 - (len(shown_s) - 1) / round((shown_s[-1] - shown_s[0]) * hz)),
    )
