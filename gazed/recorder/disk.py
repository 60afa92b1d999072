"""Saving on a thread of its own, so that a slow disk never holds up the recorder."""

import errno
import os
import shutil
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path

from gazed.recorder.spool import Spool

_LEAST_FREE_BYTES = 2**16  # about half a second of gaze


class Disk:
    """Drains spools, and watches whether there would be room for more.

    Args:
        folder: Where the files go. It need not exist yet.

    Attributes:
        spools: Those that are not closed yet, oldest first.
        error: What the last attempt to save ran into, or what the next would.
    """

    def __init__(self, folder: Path) -> None:
        self.spools: list[Spool] = []
        self.error: OSError | None = None
        self._folder = folder
        self._thread = ThreadPoolExecutor(1, "disk")
        self._attempt: Future[OSError | None] | None = None

    @property
    def backlog_bytes(self) -> int:
        """How much waits in memory."""
        return sum(spool.backlog_bytes for spool in self.spools)

    def save(self, wait_s: float = 0.0) -> None:
        """Start another attempt to save, unless one is still running.

        Args:
            wait_s: How long to wait for an earlier attempt, and then for this one.
        """
        if self._has_finished(wait_s):
            self.spools = [spool for spool in self.spools if not spool.closed]
            self._attempt = self._thread.submit(self._drain, list(self.spools))
            self._has_finished(wait_s)

    def close(self) -> None:
        """Make a last attempt, and wait for it."""
        self._thread.shutdown()
        self.error = self._drain([spool for spool in self.spools if not spool.closed])
        self.spools = [spool for spool in self.spools if not spool.closed]
        for spool in self.spools:
            spool.close()

    def _has_finished(self, wait_s: float) -> bool:
        if self._attempt and wait_s:
            wait([self._attempt], wait_s)
        if self._attempt and self._attempt.done():
            self.error, self._attempt = self._attempt.result(), None
        return self._attempt is None

    def _drain(self, spools: list[Spool]) -> OSError | None:
        failure = None
        for step in (self._check_folder, *(spool.drain for spool in spools)):
            try:
                step()
            except OSError as error:
                failure = error
        return failure

    def _check_folder(self) -> None:
        """Between trials nothing is written, yet the daemon has to know whether the next could be saved."""
        nearest = next((each for each in (self._folder, *self._folder.parents) if each.exists()), None)
        if nearest is None or not nearest.is_dir():
            code = errno.ENOTDIR
        elif not os.access(nearest, os.W_OK):
            code = errno.EACCES
        elif shutil.disk_usage(nearest).free < _LEAST_FREE_BYTES:
            code = errno.ENOSPC
        else:
            return
        raise OSError(code, os.strerror(code))
