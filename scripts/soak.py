"""Two long runs on the fake tracker, of an hour each.

The first is steady, at 2000 Hz with both eyes: no sample may be lost, and memory must stay flat. In the
second, faults strike at random; see chaos.py.
"""

import argparse
import re
from time import perf_counter

import chaos
import numpy as np
import psutil
from rich.progress import track

from gazed.bench.fake_lab import fake_lab
from gazed.formats.session.reader import read_session
from gazed.messages import Sample
from gazed.sources.eyelink.fake import Quirks

RATE_HZ = 2000
MOST_GROWTH_MB = 5.0
READINGS = 60


def soak(minutes: float) -> list[tuple[bool, str]]:
    """Each check: whether it passed, and what was found.

    Args:
        minutes: How long to run.
    """
    with fake_lab(RATE_HZ, Quirks(eyes="LR", burst=3, whole_milliseconds=True)) as (daemon, gaze):
        processes = {"daemon": daemon.pid, **gaze.call("status")["sidecars"]}
        if minutes >= 60:  # a client's store of unread events takes minutes to reach its bound
            processes["client"] = psutil.Process().pid
        memory_mb = np.zeros((READINGS, len(processes)))
        received = 0
        gaze.tracker.openDataFile("soak")
        messages = gaze.stream()
        gaze.tracker.startRecording()
        began_s = perf_counter()
        for reading in track(range(READINGS), "soaking", update_period=1):
            gaze.tracker.sendMessage(f"READING {reading}")
            for message in messages:
                received += type(message) is Sample
                if message.sent_s > began_s + minutes * 60 * (reading + 1) / READINGS:
                    break
            memory_mb[reading] = [psutil.Process(pid).memory_info().rss / 1e6 for pid in processes.values()]
        gaze.tracker.stopRecording()
        edf, session_path, report = gaze.tracker.receiveDataFile(), gaze.recording_path(), gaze.call("status")
        gaze.call("stop")
        for message in messages:
            received += type(message) is Sample
            if getattr(message, "state", "") == "stopping":
                break
        daemon.stop()
        sent = sum(map(int, re.findall(r"^END (\d+) samples", edf.read_text(), re.MULTILINE)))
        session = read_session(session_path, ["raw_t_ms"])
    t_ms = session.columns["raw_t_ms"]
    uneven = np.count_nonzero(np.diff(t_ms) != 1000 / RATE_HZ)
    checks = [
        (len(t_ms) == sent, f"the tracker sent {sent} samples, and the session file holds {len(t_ms)}"),
        (not uneven and not session.faults, f"{uneven} gaps in the file; faults: {session.faults or 'none'}"),
        (received == sent, f"a subscriber received {received}"),
        (not report["errors"], f"the daemon's errors: {report['errors'] or 'none'}"),
    ]
    settled_mb = memory_mb[READINGS // 10 :]  # buffers fill during the first tenth
    for name, first_mb, most_mb in zip(processes, settled_mb[0], settled_mb.max(axis=0), strict=True):
        found = f"{name} memory went from {first_mb:.1f} MB to at most {most_mb:.1f} MB"
        checks.append((most_mb - first_mb <= MOST_GROWTH_MB, found))
    return checks


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60, help="of each part")
    parser.add_argument("--seed", type=int, default=0, help="of the chaos")
    options = parser.parse_args()
    chaos.finish([*soak(options.minutes), *chaos.run(options.seed, options.minutes)])
