"""What a read of gaze costs a frame in Octave."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from statistics import median

from gazed.bench.figure import Figure, p99
from gazed.bench.hops import bench_daemon
from gazed.children import python_command
from gazed.errors import GazedError

_LIMIT_MS = 0.5
_READS = {
    "at": "read = gaze.at(due + 0.012)",
    "atFlip": "read = gaze.atFlip(due, 1 / 144)",
    "events": "read = gaze.events()",
}
_FLOOR = "a line sent back through a bare pipe"
_ECHO_CHILD = "import os\nwhile line := os.read(0, 4096): os.write(1, line)"
_ECHO = r"fprintf(toEcho, '%d\n', frame); fflush(toEcho); fscanf(fromEcho, '%d', 1)"
_START = """
gaze = Gazed('port', {port});
[toEcho, fromEcho] = popen2(getenv('ECHO_PYTHON'), {{'-I', '-c', getenv('ECHO_CHILD')}}, true);
"""
_LOOP = """
for frame = 1:{frames}
    due = gaze.now() + 0.009; pause(1 / 144);
    began = tic(); {work}; costs.{name}(frame) = 1000 * toc(began);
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
    timed = {"echo_before": _ECHO, **_READS, "echo_after": _ECHO}
    loops = "".join(_LOOP.format(frames=frames, name=name, work=work) for name, work in timed.items())
    with tempfile.TemporaryDirectory() as folder, bench_daemon("--source", "simulate") as daemon:
        subprocess.run(python_command("gazed", ["matlab", folder]), check=True, capture_output=True)
        code = f"{_START.format(port=daemon.port)} {loops} gaze.close(); disp(jsonencode(costs))"
        environment = os.environ | {"ECHO_PYTHON": sys.executable, "ECHO_CHILD": _ECHO_CHILD}
        output = subprocess.run(
            [octave, "-q", "--eval", code], cwd=folder, env=environment, check=True, capture_output=True
        )
    costs_ms = json.loads(output.stdout.splitlines()[-1])
    echo_ms = costs_ms["echo_before"] + costs_ms["echo_after"]
    for name in _READS:
        title, read_ms = f"Octave: {name} at 144 Hz", costs_ms[name]
        yield Figure(f"{title}, median", median(read_ms), "ms", _FLOOR, median(echo_ms), _LIMIT_MS)
        yield Figure(f"{title}, p99", p99(read_ms), "ms", _FLOOR, p99(echo_ms))
