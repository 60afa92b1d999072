"""What a gaze-contingent stimulus adds to a frame, in Python time and in texture uploads."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from statistics import median
from time import perf_counter, sleep
from typing import Any, NamedTuple
from unittest import mock

from gazed import stimuli
from gazed.bench.figure import Figure, p99
from gazed.bench.hops import bench_daemon
from gazed.client.client import connect
from gazed.errors import require_extra
from gazed.stimuli.virtual_display import ensure_display

_FRAME_S = 1 / 144
_LIMIT_MS = 0.3
_UPLOAD_CALLS = ("glTexImage1D", "glTexImage2D", "glTexSubImage1D", "glTexSubImage2D", "gluBuild2DMipmaps")
_PEER = "PsychoPy's GratingStim, moved and drawn without reading gaze"


class _Cost(NamedTuple):
    median_ms: float
    p99_ms: float
    uploads: float  # a frame


def run(quick: bool) -> Iterator[Figure]:
    """Yield the figures.

    Args:
        quick: Time fewer frames.
    """
    require_extra("psychopy", "psychopy")
    ensure_display()
    import numpy as np
    from psychopy import visual

    frames = 200 if quick else 2000
    with (
        bench_daemon("--source", "simulate") as daemon,
        connect(daemon.port) as gaze,
        stimuli.open_window(gaze, late_read=False, size=(640, 360)) as win,
    ):
        grating = visual.GratingStim(win, tex=None, mask="raisedCos", size=6, autoLog=False)

        def move_grating() -> None:
            grating.pos = perf_counter() % 5, 0
            grating.draw()

        window = stimuli.gaze_window(win, gaze)
        peer = _measure(window, move_grating, frames)
        for name, scotoma in {
            "scotoma of 6 deg": stimuli.Scotoma(win, gaze, 6, edge=1),
            "scotoma of 25 deg from a 2048 px mask": stimuli.Scotoma(
                win, gaze, 25, mask=np.ones((2048, 2048))
            ),
        }.items():
            cost = _measure(window, scotoma.draw, frames)
            name = f"{name}: read gaze, draw and report"
            yield Figure(f"{name}, median", cost.median_ms, "ms", _PEER, peer.median_ms, _LIMIT_MS)
            yield Figure(f"{name}, p99", cost.p99_ms, "ms", _PEER, peer.p99_ms)
            yield Figure(f"{name}, texture uploads", cost.uploads, "a frame", _PEER, peer.uploads, 0)


def _measure(window: Any, draw: Callable[[], None], frames: int) -> _Cost:
    """The time in `draw` and in our own part of the flip. Rendering and the swap are the driver's."""
    from pyglet import gl

    flips = window._flips
    costs_ms, after_flip = [0.0], flips._after_flip

    def timed(work: Callable[[], None]) -> None:
        began_s = perf_counter()
        work()
        costs_ms[-1] += (perf_counter() - began_s) * 1000

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(flips, "_after_flip", lambda: timed(after_flip)))
        draw()  # the first draw builds the driver's pipeline
        window.win.flip()
        uploads = [
            patches.enter_context(mock.patch.object(gl, call, wraps=getattr(gl, call)))
            for call in _UPLOAD_CALLS
        ]
        costs_ms.clear()
        for _ in range(frames):
            sleep(_FRAME_S - perf_counter() % _FRAME_S)
            costs_ms.append(0.0)
            timed(draw)
            window.win.flip()
    count = sum(upload.call_count for upload in uploads)
    return _Cost(median(costs_ms), p99(costs_ms), count / frames)
