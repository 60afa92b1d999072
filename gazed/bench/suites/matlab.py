"""What a read of gaze costs a frame in Octave."""

import json
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from statistics import median, quantiles

from gazed.bench.figure import Figure
from gazed.bench.hops import bench_daemon
from gazed.children import python_command
from gazed.errors import GazedError

_LIMIT_MS = 0.5
_READS = {
    "at": "at(due + 0.012)",
    "atFlip": "atFlip(due, 1 / 144)",
    "events": "events()",
}
_LOOP = """
for frame = 1:{frames}
    due = gaze.now() + 0.009; pause(1 / 144);
    began = tic(); read = gaze.{call}; costs.{name}(frame) = 1000 * toc(began);
end
"""


def run(quick: bool) -> Iterator[Figure]:
    """The figures, for one read in each frame of a 144 Hz loop, on simulated gaze.

    Args:
        quick: Fewer frames.
    """
    if not (octave := shutil.which("octave-cli")):
        raise GazedError("it needs Octave")
    frames = 300 if quick else 3000
    loops = "".join(_LOOP.format(frames=frames, name=name, call=call) for name, call in _READS.items())
    with tempfile.TemporaryDirectory() as folder, bench_daemon("--source", "simulate") as daemon:
        subprocess.run(python_command("gazed", ["matlab", folder]), check=True, capture_output=True)
        code = f"gaze = Gazed('port', {daemon.port}); {loops} gaze.close(); disp(jsonencode(costs))"
        output = subprocess.run([octave, "-q", "--eval", code], cwd=folder, check=True, capture_output=True)
    for name, costs_ms in json.loads(output.stdout.splitlines()[-1]).items():
        yield Figure(f"Octave: {name} at 144 Hz, median", median(costs_ms), "ms", limit=_LIMIT_MS)
        yield Figure(f"Octave: {name} at 144 Hz, p99", quantiles(costs_ms, n=100)[-1], "ms")
