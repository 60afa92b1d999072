"""Bytes on their way to a file, kept in memory for as long as the disk is slow or full."""

import os
import shutil
from collections import deque
from contextlib import suppress
from io import FileIO
from pathlib import Path

from gazed.errors import GazedError
from gazed.formats.outputs import create_private


class Spool:
    """One thread writes, which never touches the disk, while another drains.

    Args:
        wanted_path: The new file. If that name is taken, it gets a number.

    Attributes:
        path: The file, once it holds something.
        saved_bytes: How much is in the file.
        ended: No more will be written, so the file is closed once all is saved.
        unwanted: The file is deleted when it ends.
        closed: Nothing more will be saved.
    """

    def __init__(self, wanted_path: Path) -> None:
        self.wanted_path = wanted_path
        self.path: Path | None = None
        self.saved_bytes = self._taken_bytes = 0
        self.ended = self.unwanted = self.closed = False
        self._file: FileIO | None = None
        self._reader: FileIO | None = None  # of the same file, in case that is moved
        self._is_traceable = False  # some file systems give a file no lasting identity
        self._pieces: deque[bytes] = deque()

    @classmethod
    def continuing(cls, path: Path, size_bytes: int) -> "Spool":
        """A spool that goes on with an earlier one's file.

        Args:
            path: That file.
            size_bytes: How much of it to keep.

        Raises:
            OSError: The file is gone, or shorter than that.
        """
        if path.stat().st_size < size_bytes:
            raise OSError(f"{path} has shrunk")
        spool = cls(path)
        spool._file = FileIO(path, "r+")
        spool._watch(path)
        spool.saved_bytes = spool._taken_bytes = spool._file.seek(spool._file.truncate(size_bytes))
        return spool

    @property
    def backlog_bytes(self) -> int:
        """How much waits in memory."""
        return self._taken_bytes - self.saved_bytes

    def write(self, piece: bytes) -> None:
        """Take bytes to save.

        Args:
            piece: The next ones.
        """
        if piece:
            self._taken_bytes += len(piece)
            self._pieces.append(piece)

    def tell(self) -> int:
        """The size that the file will have."""
        return self._taken_bytes

    def flush(self) -> None:
        """The MCAP writer asks for this; `drain` does the work."""

    def drain(self) -> None:
        """Save what is waiting. After an `OSError`, a later call goes on from the same byte."""
        ended = self.ended  # read first: the last pieces may arrive while the earlier ones are written
        if self._is_traceable and self._reader and self.path and not _is_at(self._reader, self.path):
            self._replace_moved_file(self._reader)
        file = self._file = self._file or _create(self.wanted_path)
        try:
            self._save_pieces(file)
        finally:
            if not self.saved_bytes:  # leave no empty file behind on a full disk
                self._file = None
                _delete(file)
            elif not self._reader:
                self._watch(Path(str(file.name)))
        if ended and self.unwanted:
            self.close()
            _delete(file)
        elif ended:
            os.fsync(file.fileno())
            self.close()

    def close(self) -> None:
        """Close the file, whether or not all is saved."""
        self.closed = True
        self._close_files()

    def _watch(self, path: Path) -> None:
        self._reader, self.path = FileIO(path), path
        self._is_traceable = _is_at(self._reader, path)

    def _close_files(self) -> None:
        for file in filter(None, (self._file, self._reader)):
            file.close()

    def _save_pieces(self, file: FileIO) -> None:
        while self._pieces:
            piece = self._pieces[0]
            saved = file.write(piece) or 0
            self.saved_bytes += saved
            if saved < len(piece):
                self._pieces[0] = piece[saved:]
            else:
                self._pieces.popleft()

    def _replace_moved_file(self, old: FileIO) -> None:
        """Nobody knows how much the moved file holds. But while it is open we can read it all, so copy it."""
        new = _create(self.wanted_path.with_stem(f"{self.wanted_path.stem}-whole"))
        try:
            old.seek(0)
            with open(new.fileno(), "wb", closefd=False) as buffered:
                shutil.copyfileobj(old, buffered)
        except OSError as error:
            # Ending this recorder frees the moved file's room, and its successor begins a new file.
            _delete(new)
            raise GazedError(f"{self.path} was moved, and cannot be copied: {error.strerror}") from error
        self._close_files()
        self._file, self._reader = new, None


def _create(wanted_path: Path) -> FileIO:
    wanted_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    return create_private(wanted_path)


def _delete(file: FileIO) -> None:
    file.close()
    with suppress(OSError):
        Path(str(file.name)).unlink()


def _is_at(file: FileIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except (FileNotFoundError, NotADirectoryError):
        return False
