"""Reading ASC against mne and pymovements, and CSV against Polars. Simulated gaze, a fresh process each."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazed.bench.commands import python_s
from gazed.bench.figure import Figure

_PEERS = {
    "mne": ("import mne", "mne.io.read_raw_eyelink(path, verbose='error')"),
    "pymovements": ("import pymovements", "pymovements.gaze.from_asc(path)"),
}
_GAZED = ("import gazed, gazed.formats.eyelink.asc", "gazed.read(path)")
_GAZED_TABLE = ("import gazed, gazed.formats.tables.samples", "gazed.read(path)")
_POLARS = ("import polars", "polars.read_csv(path).to_numpy()")
# Imports are left out of the time, which favours the peers, and counted in the memory.
_MEASURE = """
import json, pathlib, re, sys, time
{imports}
path = sys.argv[1]
start_s = time.perf_counter()
{call}
seconds = time.perf_counter() - start_s
if sys.platform == "linux":  # there ru_maxrss starts from the parent's
    peak_bytes = 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
elif sys.platform == "win32":
    import psutil
    peak_bytes = psutil.Process().memory_info().peak_wset
else:
    import resource
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
print(json.dumps([seconds, peak_bytes / 1e6]))
"""
_HEADER = """** CONVERTED FROM simulated.edf using edfapi 4.2
** DATE: Mon Jan  5 10:00:00 2026
** TYPE: EDF_FILE BINARY EVENT SAMPLE TAGGED
** VERSION: EYELINK II 1
** SOURCE: EYELINK CL
** EYELINK II CL v5.50 Jun 16 2022
**

MSG\t999000 DISPLAY_COORDS 0 0 1919 1079
MSG\t999999 RECCFG CR 1000 2 1 L
MSG\t999999 ELCLCFG MTABLER
MSG\t999999 GAZE_COORDS 0.00 0.00 1919.00 1079.00
START\t1000000 \tLEFT\tSAMPLES\tEVENTS
PRESCALER\t1
VPRESCALER\t1
PUPIL\tAREA
EVENTS\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
SAMPLES\tGAZE\tLEFT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2
"""
_FIXATION_MS, _SACCADE_MS = 260, 40
_FIXATIONS_PER_MINUTE = 60_000 // (_FIXATION_MS + _SACCADE_MS)


class _Cost(NamedTuple):
    seconds: float
    peak_mb: float


def run(quick: bool) -> Iterator[Figure]:
    """Time and memory of reading.

    Args:
        quick: Use files of minutes, not hours.
    """
    minutes, label = (2, "2 min") if quick else (60, "1 h")
    with tempfile.TemporaryDirectory(prefix="gazed-bench-") as folder:
        path = Path(folder, "simulated.asc")
        write_asc(path, minutes)
        ours = _measure(_GAZED, path)
        peers = {name: _measure(code, path) for name, code in _PEERS.items() if find_spec(name)}
        fastest = min(peers, key=lambda name: peers[name].seconds, default="")
        leanest = min(peers, key=lambda name: peers[name].peak_mb, default="")
        peer_s = peers[fastest].seconds if peers else None
        peer_mb = peers[leanest].peak_mb if peers else None
        yield Figure(f"read ASC, {label}", ours.seconds, "s", fastest, peer_s, peer_s and peer_s / 2)
        yield Figure(f"read ASC, {label}: peak memory", ours.peak_mb, "MB", leanest, peer_mb, peer_mb)
        floor_s = python_s("-c", "import numpy, polars")
        info_s = python_s("-m", "gazed", "info", str(path))
        yield Figure(f"gazed info, {label} ASC", info_s, "s", "importing numpy and polars", floor_s)

        table = Path(folder, "simulated.csv")
        export_s = python_s("-m", "gazed", "export", str(path), "--out", str(table))
        yield Figure(f"gazed export, {label} ASC to CSV", export_s, "s", "gazed info", info_s)
        table_s, floor_s = (_measure(code, table).seconds for code in (_GAZED_TABLE, _POLARS))
        yield Figure(f"read CSV, {label}", table_s, "s", "polars.read_csv, which checks nothing", floor_s)

        write_asc(path, 10 * minutes)
        long = _measure(_GAZED, path)
        name, tenfold = f"read ASC, {'20 min' if quick else '10 h'}", f"10 × {label}"
        # Two timings of the same work differ by this much on a shared machine.
        yield Figure(name, long.seconds, "s", tenfold, 10 * ours.seconds, 12.5 * ours.seconds)
        yield Figure(
            f"{name}: peak memory", long.peak_mb, "MB", tenfold, 10 * ours.peak_mb, 10 * ours.peak_mb
        )


def write_asc(path: Path, minutes: int) -> None:
    """One eye at 1000 Hz, with the event lines, messages and blinks of a real file among the samples.

    Args:
        path: The file to write.
        minutes: Its length.
    """
    template, start_ms = _one_minute(), 1_000_000
    with path.open("w", encoding="ascii", newline="\n") as file:
        file.write(_HEADER)
        for _ in range(minutes):
            file.write(template.format(*range(start_ms, start_ms + 60_000)))
            start_ms += 60_000
        file.write(f"END\t{start_ms} \tSAMPLES\tEVENTS\tRES\t  38.00\t  38.00\n")


def _one_minute() -> str:
    """{n} stands for the time n ms into the minute."""
    random = np.random.default_rng(0)
    places = random.uniform((300, 200), (1600, 900), (_FIXATIONS_PER_MINUTE, 2))
    progress = np.append(np.zeros(_FIXATION_MS), (1 - np.cos(np.linspace(0, np.pi, _SACCADE_MS))) / 2)
    lines = []
    for index, (here, there) in enumerate(zip(places, np.roll(places, -1, axis=0), strict=True)):
        gaze = here + np.outer(progress, there - here) + random.normal(0, 0.3, (len(progress), 2))
        times = [f"{{{index * len(progress) + step}}}" for step in range(len(progress))]
        rows = [f"{t}\t{x:7.1f}\t{y:7.1f}\t 1100.0\t..." for t, (x, y) in zip(times, gaze, strict=True)]
        if index % 12 == 6:
            rows[100:200] = [f"{t}\t   .\t   .\t    0.0\t..." for t in times[100:200]]
            rows[100] = f"SBLINK L {times[100]}\n{rows[100]}"
            rows[199] += f"\nEBLINK L {times[100]}\t{times[199]}\t100"
        start, end = (f"{x:7.1f}\t{y:7.1f}" for x, y in (here, there))
        onset, amplitude_deg = times[_FIXATION_MS], np.hypot(*(there - here)) / 38
        lines += [
            f"MSG\t{times[0]} TARGET {index}",
            f"SFIX L   {times[0]}",
            *rows[:_FIXATION_MS],
            f"EFIX L   {times[0]}\t{times[_FIXATION_MS - 1]}\t{_FIXATION_MS}\t{start}\t   1100",
            f"SSACC L  {onset}",
            *rows[_FIXATION_MS:],
            f"ESACC L  {onset}\t{times[-1]}\t{_SACCADE_MS}\t{start}\t{end}\t{amplitude_deg:7.2f}\t    400",
        ]
    return "\n".join(lines) + "\n"


def _measure(code: tuple[str, str], path: Path) -> _Cost:
    script = _MEASURE.format(imports=code[0], call=code[1])
    result = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True, check=True)
    return _Cost(*json.loads(result.stdout.splitlines()[-1]))
