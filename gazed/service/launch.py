"""Starting `gazed serve` as a child process."""

import mmap
import os
import re
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence

from gazed.children import end_child, start_child
from gazed.errors import GazedError

# Anywhere in a line, since another thread or a library may have left one unfinished.
_READY = re.compile(r"serving .* on \S+:(\d+), pid (\d+); priority .*\n")


def ready_line(source: str, host: str, port: int, pid: int, priority: str) -> str:
    """What a daemon prints once it is serving, and what `DaemonProcess` waits for.

    Args:
        source: The source's name.
        host: The address that it serves on.
        port: The data socket's port.
        pid: Its process id.
        priority: What `raise_priority` said.
    """
    return f"serving {source} on {host}:{port}, pid {pid}; priority {priority}"


class DaemonProcess:
    """A daemon that is serving by the time this is made.

    Args:
        arguments: Those of `gazed serve`.
        module: The module to run in place of gazed's own, such as the fake tracker's.
        env: Environment variables to set for it.
        detached: Let it outlive this process.

    Raises:
        GazedError: The daemon's own error, if it could not start.
    """

    def __init__(
        self,
        arguments: Sequence[str],
        *,
        module: str = "gazed",
        env: Mapping[str, str] | None = None,
        detached: bool = False,
    ) -> None:
        self._output = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `stop`)
        lifetime = [] if detached else ["--with-parent"]
        self.process = start_child(module, ["serve", *arguments, "--quiet", *lifetime], self._output, env)
        try:
            ready = self._wait_until_ready()
        except BaseException:
            self.process.terminate()
            self._end()
            raise
        self.port, self.pid = int(ready[1]), int(ready[2])
        self.ready_line = ready[0].strip()
        sys.stderr.write(ready.string[: ready.start()])  # warnings about its file

    def stop(self) -> None:
        """End the daemon and wait for it. If it failed, its error is raised as a `GazedError`."""
        if not self._output.closed and (failure := self._end()):
            raise failure

    def __enter__(self) -> "DaemonProcess":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def _wait_until_ready(self) -> re.Match[str]:
        while True:
            ended = self.process.poll() is not None
            if ready := _READY.search(self._read()):
                return ready
            if ended:
                raise self._failure()
            time.sleep(0.01)

    def _end(self) -> GazedError | None:
        with self._output:
            return self._failure() if end_child(self.process) else None

    def _read(self) -> str:
        # Mapped, because the child shares the file's position: after a seek it would overwrite its output.
        if not (size := os.fstat(self._output.fileno()).st_size):
            return ""
        with mmap.mmap(self._output.fileno(), size, access=mmap.ACCESS_READ) as written:
            return written[:].decode(errors="replace").replace("\r\n", "\n")

    def _failure(self) -> GazedError:
        last_line = _READY.sub("", self._read()).strip().rpartition("\n")[2]
        return GazedError(
            last_line.removeprefix("gazed: ") or f"the daemon ended with code {self.process.returncode}"
        )
