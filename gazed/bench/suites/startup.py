"""How long users wait."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from time import perf_counter

from gazed.bench.commands import python_s
from gazed.bench.figure import Figure
from gazed.bench.hops import bench_daemon
from gazed.bench.suites.formats import write_asc
from gazed.client.client import connect


def run(quick: bool) -> Iterator[Figure]:
    """Time the start of commands and of a script, beside a bare Python.

    Args:
        quick: Fewer repeats, and a shorter file.
    """
    repeats = 3 if quick else 7

    def typical_s(measure: Callable[[], float]) -> float:
        return median(measure() for _ in range(repeats))

    bare_s = typical_s(lambda: python_s("-c", "pass"))
    yield Figure(
        "gazed --help", typical_s(lambda: python_s("-m", "gazed", "--help")), "s", "Python", bare_s, 0.3
    )
    yield Figure(
        "import gazed", typical_s(lambda: python_s("-c", "import gazed")), "s", "Python", bare_s, 0.3
    )
    with bench_daemon("--source", "simulate") as daemon:
        status_s = typical_s(lambda: python_s("-m", "gazed", "status", "--port", str(daemon.port)))
        script_s = typical_s(lambda: python_s("-c", f"import gazed; gazed.connect({daemon.port}).latest()"))
    yield Figure("gazed status", status_s, "s", "Python", bare_s, 0.3)
    yield Figure("a script imports gazed, connects and reads gaze", script_s, "s", "Python", bare_s)

    peer = "importing onnxruntime and zmq", typical_s(lambda: python_s("-c", "import onnxruntime, zmq"))
    serve_s = typical_s(lambda: _first_sample_s("simulate", "--record"))
    yield Figure("gazed serve, with the recorder, to the first sample", serve_s, "s", *peer, 1.5)
    minutes = 2 if quick else 60
    with tempfile.TemporaryDirectory() as folder:
        write_asc(path := Path(folder) / "long.asc", minutes)
        file_s = typical_s(lambda: _first_sample_s(path))
    yield Figure(f"gazed serve on a {minutes}-minute ASC, to the first sample", file_s, "s", *peer, 2.0)


def _first_sample_s(source: object, *arguments: str) -> float:
    began_s = perf_counter()
    with bench_daemon("--source", source, *arguments) as daemon, connect(daemon.port):
        return perf_counter() - began_s
