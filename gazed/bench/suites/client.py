"""What the client's calls cost a frame."""

from collections.abc import Callable, Iterator
from time import perf_counter, sleep

from gazed.bench.figure import Figure
from gazed.bench.hops import bench_daemon
from gazed.client.client import connect
from gazed.latency.histogram import Histogram
from gazed.wire.protocol import StageLatency

_FRAME_S = 1 / 144
# ioHub's server binds every interface, so it is not run here.
_IOHUB, _IOHUB_MS = "ioHub getLastGazePosition, as measured separately", 0.25


def run(quick: bool) -> Iterator[Figure]:
    """Time the client's calls at 144 Hz, and after a pause.

    Args:
        quick: Run for seconds, and not minutes.
    """
    frames, pause_s = (300, 2) if quick else (3000, 120)
    with bench_daemon("--source", "simulate") as daemon, connect(daemon.port) as gaze:
        at = _each_frame(frames, lambda: gaze.at(perf_counter() + 0.012))
        yield Figure("Client.at at 144 Hz, median", at.p50_ms, "ms", _IOHUB, _IOHUB_MS, _IOHUB_MS / 2)
        yield Figure("Client.at at 144 Hz, p99", at.p99_ms, "ms")
        yield Figure("Client.events at 144 Hz, median", _each_frame(frames // 3, gaze.events).p50_ms, "ms")
        report = _each_frame(frames // 3, lambda: gaze.report_frame(perf_counter(), 0.0, 0.0, 5.0))
        yield Figure("Client.report_frame at 144 Hz, median", report.p50_ms, "ms")

        sleep(pause_s)
        began_s = perf_counter()
        spot = gaze.at(began_s)
        cost_ms = (perf_counter() - began_s) * 1000
        frame_ms = _FRAME_S * 1000
        yield Figure(f"Client.at after a pause of {pause_s} s", cost_ms, "ms", "a frame", frame_ms, frame_ms)
        yield Figure("age of the gaze that it gave", spot.age_ms, "ms", "a frame", frame_ms, frame_ms)


def _each_frame(frames: int, call: Callable[[], object]) -> StageLatency:
    costs = Histogram(_IOHUB_MS)
    for _ in range(frames):
        sleep(_FRAME_S)
        began_s = perf_counter()
        call()
        costs.add((perf_counter() - began_s) * 1000)
    return costs.summary()
