"""What a set of processes costs the machine."""

from time import perf_counter

import psutil


class Usage:
    """Counts CPU time from when it is made.

    Args:
        processes: Those to count.
    """

    def __init__(self, processes: list[psutil.Process]) -> None:
        self._processes = processes
        self._began_s, self._began_cpu_s = perf_counter(), self._cpu_s()

    @classmethod
    def of_lab(cls, daemon_pid: int) -> "Usage":
        """A daemon, its sidecars, and this process as their subscriber.

        Args:
            daemon_pid: The daemon's process id.
        """
        daemon = psutil.Process(daemon_pid)
        return cls([daemon, *daemon.children(), psutil.Process()])

    def core_percent(self) -> float:
        """Their CPU use so far, where 100 is one whole core."""
        return 100 * (self._cpu_s() - self._began_cpu_s) / (perf_counter() - self._began_s)

    def memory_mb(self) -> list[float]:
        """Each one's resident memory now."""
        return [process.memory_info().rss / 1e6 for process in self._processes]

    def _cpu_s(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self._processes)
