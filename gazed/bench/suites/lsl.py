"""What taking gaze from LSL adds to the latency, beside one bare LSL hop between two processes."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from statistics import median
from time import perf_counter
from typing import Any

from gazed.bench.figure import Figure, p99
from gazed.bench.hops import bench_daemon
from gazed.children import end_child, start_child, when_parent_is_gone
from gazed.client.client import connect
from gazed.geometry import NOMINAL_SCREEN
from gazed.messages import Sample
from gazed.sources.eyelink.fake import CONFIG
from gazed.sources.lsl.finding import find_stream
from gazed.sources.lsl.library import import_pylsl
from gazed.sources.lsl.settings import LslSettings
from gazed.sources.simulator import simulate

_RATE_HZ = 1000
_WARM_UP = 200
_SEND_TIME = 2  # the channel that carries it, which the daemon takes for the pupil and passes on


def run(quick: bool) -> Iterator[Figure]:
    """The figures, on simulated gaze. The stream can be found only from this PC.

    Args:
        quick: A shorter run.
    """
    pylsl, count = import_pylsl(use_network=False), _RATE_HZ * (4 if quick else 30)
    name = f"gazed-bench-{os.getpid()}"
    config = f'{CONFIG}[lsl]\nstream = "{name}"\nunit = "pixels"\nleft = {{ x = 1, y = 2, pupil = 3 }}\n'
    sender = start_child(__name__, [name])
    try:
        # Half before and half after, since a machine's speed drifts.
        hops_ms = _bare_hops_ms(pylsl, name, count // 4)
        with (
            bench_daemon("--source", "lsl", config=config) as daemon,
            connect(daemon.port, stream_only=True) as gaze,
            closing(gaze.stream()) as stream,
        ):
            samples = (each for each in stream if isinstance(each, Sample) and each.raw.left_pupil > 0)
            times_s = [
                (each.raw.left_pupil, each.acquired_s, perf_counter()) for each in islice(samples, count)
            ]
        hops_ms += _bare_hops_ms(pylsl, name, count // 4)
    finally:
        end_child(sender)
    added_ms = [(acquired_s - sent_s) * 1000 for sent_s, acquired_s, _ in times_s[_WARM_UP:]]
    whole_ms = [(read_s - sent_s) * 1000 for sent_s, _, read_s in times_s[_WARM_UP:]]
    label, hop_ms = "LSL source: the app's push to the pipeline's input", median(hops_ms)
    yield Figure(f"{label}, median", median(added_ms), "ms", "bare LSL hop", hop_ms, 2 * hop_ms)
    yield Figure(f"{label}, p99", p99(added_ms), "ms", "bare LSL hop", p99(hops_ms))
    yield Figure("LSL source: the app's push to a script's read, median", median(whole_ms), "ms")


def _bare_hops_ms(pylsl: Any, name: str, count: int) -> list[float]:
    inlet = pylsl.StreamInlet(find_stream(pylsl, LslSettings(stream=name)), max_chunklen=1)
    pulled = (inlet.pull_sample(30.0)[0] for _ in range(_WARM_UP + count))
    hops_ms = [(perf_counter() - values[_SEND_TIME]) * 1000 for values in pulled]
    inlet.close_stream()
    return hops_ms[_WARM_UP:]


def _send(name: str) -> None:
    pylsl = import_pylsl(use_network=False)
    gaze_px = [NOMINAL_SCREEN.to_px(each.left_x_deg, each.left_y_deg) for each in simulate(_RATE_HZ, 10)]
    outlet = pylsl.StreamOutlet(pylsl.StreamInfo(name, "Benchmark", 3, _RATE_HZ, "double64", name))
    due_s = pylsl.local_clock()
    while True:
        for position_px in gaze_px:
            due_s += 1 / _RATE_HZ
            time.sleep(max(due_s - pylsl.local_clock(), 0))
            outlet.push_sample([*position_px, perf_counter()], due_s)


if __name__ == "__main__":
    when_parent_is_gone(lambda: os._exit(0))
    _send(sys.argv[1])
