"""The offset between this PC's clock and that of a daemon on another.

The client notes its time, asks for the daemon's, and notes its time again. The daemon's reading lies
between the two, so their midpoint gives the offset to within half the round trip. An estimate stands until
a newer one is surer, its own doubt growing at the rate at which two quartz clocks can drift apart.
"""

import math
from collections.abc import Callable
from time import perf_counter

from gazed.client.control import ControlClient
from gazed.errors import GazedError

_DRIFT = 100e-6


class RemoteClock:
    """The best estimate so far.

    Args:
        control: A connection for this alone, so that it never waits behind the script's calls.

    Attributes:
        offset_s: The daemon's clock minus ours.
        doubt_s: How far off that could be when it was measured.
    """

    def __init__(self, control: ControlClient) -> None:
        self.offset_s = 0.0
        self.doubt_s = math.inf
        self._control = control
        self._measured_s = 0.0

    def measure(self, timeout_s: float = 0.2) -> None:
        """Ask for the daemon's time once, and keep the result if it is better.

        Args:
            timeout_s: How long to wait for the answer.
        """
        before_s = perf_counter()
        try:
            daemon_s = self._control.call("clock", (), timeout_s)
        except GazedError:  # busy or gone; the estimate stands
            return
        after_s = perf_counter()
        offset_s, doubt_s = daemon_s - (before_s + after_s) / 2, (after_s - before_s) / 2
        old_doubt_s = self.doubt_s + _DRIFT * (after_s - self._measured_s)
        contradicts = abs(offset_s - self.offset_s) > doubt_s + old_doubt_s  # one of the PCs was restarted
        if doubt_s < old_doubt_s or contradicts:
            self.offset_s, self.doubt_s, self._measured_s = offset_s, doubt_s, after_s

    def close(self) -> None:
        """Close its connection."""
        self._control.close()


def local_offset_s(read_clock: Callable[[], float]) -> float:
    """`time.perf_counter()` minus another clock of this PC, from the least interrupted of a few readings.

    Args:
        read_clock: Gives the other clock's time in seconds.
    """
    readings = [(perf_counter(), read_clock(), perf_counter()) for _ in range(3)]
    before_s, other_s, after_s = min(readings, key=lambda reading: reading[2] - reading[0])
    return (before_s + after_s) / 2 - other_s
