"""How long `gazed events` takes, beside only reading the file."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from gazed.bench.commands import python_s
from gazed.bench.figure import Figure
from gazed.bench.suites.formats import write_asc
from gazed.bench.suites.recorder import FastRecording


def run(quick: bool) -> Iterator[Figure]:
    """Time the whole command on a session with two eyes and on an ASC file with one, both at 1000 Hz.

    Args:
        quick: A minute of gaze, in place of an hour.
    """
    minutes = 1 if quick else 60
    with TemporaryDirectory() as folder:
        write_asc(asc := Path(folder, "made.asc"), minutes)
        session = FastRecording(Path(folder), 1000, 60 * minutes).path
        for kind, path in [("a binocular session", session), ("an ASC file", asc)]:
            floor_s = python_s("-m", "gazed", "info", path)
            taken_s = python_s("-m", "gazed", "events", path, "--out", folder)
            yield Figure(f"events of {kind}, {minutes} min", taken_s, "s", "gazed info", floor_s, limit=10)
