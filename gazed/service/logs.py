"""The daemon's log. A thread of its own writes it, so that no sample waits for the disk."""

import logging
import threading
import time
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from queue import SimpleQueue

from platformdirs import user_log_path

_FILE_BYTES = 1_000_000
_OLD_FILES = 5


class Log:
    """A rotating file in the user's log folder.

    Args:
        port: Names the file.
        to_terminal: Also print warnings and errors.
    """

    def __init__(self, port: int, to_terminal: bool) -> None:
        self.path = user_log_path("gazed", appauthor=False) / f"daemon-{port}.log"
        self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._file = RotatingFileHandler(
            self.path,
            maxBytes=_FILE_BYTES,
            backupCount=_OLD_FILES,
            encoding="utf-8",
            errors="replace",
            delay=True,
        )
        self._handlers: list[logging.Handler] = [self._file, *[logging.StreamHandler()] * to_terminal]
        logging.raiseExceptions = False  # a full disk is the recorder's to report
        self._lines: SimpleQueue[tuple[float, str, str] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, name="log", daemon=True)
        self._thread.start()

    def write(self, level: str, text: str) -> None:
        """Add a line, without waiting for the disk.

        Args:
            level: "debug", "info", "warning" or "error".
            text: The line.
        """
        self._lines.put((time.time(), level, text))

    def close(self) -> None:
        """Write what is waiting, and close the file."""
        self._lines.put(None)
        self._thread.join(5)
        with suppress(OSError):
            self._file.close()

    def _write(self) -> None:
        while line := self._lines.get():
            when, level, text = line
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(when))
            record = logging.makeLogRecord({"msg": f"{stamp} {level}: {text}"})
            for handler in self._handlers if level in ("warning", "error") else self._handlers[:1]:
                handler.handle(record)
