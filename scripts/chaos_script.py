"""The experiment that chaos.py runs for each participant: trial after trial, until its input closes.

Each line of input is a command for the tracker. Every sample that it sees goes to a file at once, as two
doubles, so that the list is whole however the process ends.
"""

import struct
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue

import gazed
from gazed.messages import Sample
from gazed.stimuli.trials import trial
from gazed.wire.calibration_display import CalibrationDisplay, key_code

FRAMES_IN_TRIAL = 100


class Operator(CalibrationDisplay):
    """Calibrates, and leaves."""

    def __init__(self) -> None:
        self._keys = ["c", *["space"] * 5, "escape"]

    def get_input_key(self) -> list[tuple[int, int]]:
        """The next key."""
        return [(key_code(self._keys.pop(0) if self._keys else "escape") or 0, 0)]


def main(port: int, person: str, is_named: bool, seen_path: Path) -> None:
    """Run the experiment.

    Args:
        port: The daemon's.
        person: Goes into each trial's marker.
        is_named: Whether the daemon is told that name too.
        seen_path: Where the samples go.
    """
    commands: SimpleQueue[str] = SimpleQueue()
    reader = threading.Thread(target=lambda: [commands.put(line) for line in sys.stdin], daemon=True)
    reader.start()
    with gazed.connect(port, 120) as gaze, seen_path.open("ab", buffering=0) as seen:
        samples = None
        while reader.is_alive():
            try:
                if samples is None:
                    gaze.new_participant(person, edf=True) if is_named else gaze.tracker.setOfflineMode()
                    samples = gaze.subscribe([Sample])
                with trial(gaze, person):
                    for _ in range(FRAMES_IN_TRIAL):
                        time.sleep(0.01)
                        seen.write(
                            b"".join(struct.pack("dd", s.acquired_s, s.t_ms) for s in samples.pending())
                        )
                        if not commands.empty():
                            gaze.tracker.sendCommand(commands.get().strip())
            except gazed.GazedError as error:
                print(f"{person}: {error}", file=sys.stderr)
                time.sleep(0.2)
                if "calibrate again" in str(error):
                    with suppress(gazed.GazedError):
                        gaze.tracker.openGraphicsEx(Operator())
                        gaze.tracker.doTrackerSetup()


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3] == "named", Path(sys.argv[4]))
