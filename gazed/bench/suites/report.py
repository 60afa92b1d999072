"""How long `gazed report` takes, and how large its page is."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from gazed.bench.commands import python_s
from gazed.bench.figure import Figure
from gazed.bench.npz_file import save_npz
from gazed.bench.suites.recorder import FastRecording
from gazed.formats import read


def run(quick: bool) -> Iterator[Figure]:
    """Time the whole command on a session, and on the same gaze in a file that it must predict on.

    Args:
        quick: Leave out the recording of an hour.
    """
    for rate_hz, seconds in [(1000, 20)] if quick else [(1000, 20), (2000, 3600)]:
        with TemporaryDirectory() as folder:
            session = FastRecording(Path(folder), rate_hz, seconds).path
            npz = save_npz(session.with_suffix(".npz"), read(session).samples(), rate_hz)
            for kind, path in [("session", session), ("npz file", npz)]:
                name, page = f"report on a {kind} of {seconds} s at {rate_hz} Hz", path.with_suffix(".html")
                floor_s = python_s("-m", "gazed", "info", path)
                yield Figure(
                    name,
                    python_s("-m", "gazed", "report", path, "--out", page),
                    "s",
                    "gazed info",
                    floor_s,
                    limit=30,
                )
                yield Figure(f"{name}, size", page.stat().st_size / 1e6, "MB", limit=10)
