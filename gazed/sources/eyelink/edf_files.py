"""The EDF files on the tracker's disk: opening one without losing an older one, and fetching them."""

import os
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from gazed.errors import GazedError
from gazed.formats.outputs import create_private
from gazed.geometry import Screen
from gazed.sources.base import Host
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.tracker_text import pixel_bounds
from gazed.wire.edf_names import path_in_data_folder
from gazed.wire.tracker_codes import DFILE_IS_OPEN

# The library's words for a transfer that failed on this side, of a file that the tracker does have
_LOCAL_FAILURE = re.compile("local file|writing")


class _NoSuchFile(GazedError):
    pass


class EdfFiles:
    """Opening a file on the tracker overwrites any of that name, so the old one is fetched first.

    The tracker itself is asked whether it has one, so this holds whoever wrote it, and after any crash.

    Args:
        link: The link to the tracker.
        host: Is told where a file was saved that nobody asked for.
        screen: For the size that Data Viewer wants at the start of a file.
        folder: The daemon's data folder.

    Attributes:
        open_name: The file that the script has open.
        unfetched: The files opened here and not fetched since, each with where it goes if nobody does.
    """

    def __init__(self, link: Link, host: Host, screen: Screen, folder: Path) -> None:
        self._link, self._host, self._screen, self._folder = link, host, screen, folder
        self.open_name: str | None = None
        self.unfetched: dict[str, str] = {}
        self._fetched: set[str] = set()

    def open(self, name: str, dest: str = "") -> None:
        """Begin a new file, which ends any that is open.

        Args:
            name: Its name on the tracker.
            dest: Where it goes if the script does not fetch it; by default under `unfetched/`.
        """
        eyelink = self._link.connected().eyelink
        if name not in self._fetched:
            self.close()
            self._rescue(name, "would overwrite an older file on the tracker")
        if code := eyelink.openDataFile(name):
            raise GazedError(f"the tracker could not open {name} (code {code}); is its disk full?")
        self.open_name = name
        self.unfetched[name] = dest
        self._fetched.discard(name)
        eyelink.sendMessage(f"DISPLAY_COORDS {pixel_bounds(self._screen)}")

    def close(self) -> None:
        """End the open file, if there is one."""
        try:
            if code := self._link.connected().eyelink.closeDataFile():
                raise RuntimeError(f"code {code}")
        except RuntimeError as error:
            if self.open_name:  # else it was only in case an earlier daemon left one open
                raise GazedError(f"the tracker could not close {self.open_name}: {error}") from error
        self.open_name = None

    def fetch(self, name: str, dest: str) -> Path:
        """Copy a file from the tracker, where only this user can read it.

        Args:
            name: Its name on the tracker.
            dest: A path in the data folder. If that is taken, a number is added.

        Returns:
            Where the copy is.
        """
        path = destination(self._folder, dest)
        if name == self.open_name:
            self.close()
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".fetching-", dir=self._folder) as scratch:
            fetched = self._receive(name, Path(scratch))
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            saved = _move_to_unused_name(fetched, path)
            for companion in list(Path(scratch).iterdir()):  # newer trackers send camera videos along
                _move_to_unused_name(companion, path.with_name(companion.name))
        self.unfetched.pop(name, None)
        self._fetched.add(name)
        return saved

    def save_unfetched(self) -> None:
        """Close the open file, and fetch what a script has left on the tracker."""
        self.close()
        for name in sorted(self.unfetched):
            try:
                self._rescue(name, "was left on the tracker by its script, so a copy was made")
            except GazedError as error:
                if not self._link.connected().answers():
                    raise
                self._host.notify(str(error), error=True)  # it is tried again after the next script

    def reopen_if_closed(self) -> None:
        """Open the script's file again if the tracker closed it. What it held so far is saved apart."""
        self._fetched.clear()  # another program may have had the tracker meanwhile
        eyelink = self._link.connected().eyelink
        if self.open_name and not eyelink.getTrackerInfo().getLinkFlags() & DFILE_IS_OPEN:
            name, dest = self.open_name, self.unfetched.get(self.open_name, "")
            self._link.announce("transferring")
            try:
                self._rescue(name, "was closed by the tracker and begins anew, so it lacks its first part")
                self.open(name, dest)
            finally:  # if the link fails again, the next connection tries the same
                self.open_name, self.unfetched[name] = name, dest

    def _rescue(self, name: str, reason: str) -> None:
        dest = self.unfetched.get(name)
        try:
            with self._link.ignoring_alerts():
                saved = self.fetch(name, dest or f"unfetched/{name.lower()}")
        except _NoSuchFile:
            self.unfetched.pop(name, None)
        except (GazedError, RuntimeError, OSError) as error:
            raise GazedError(f"{name} stays on the tracker, because it cannot be copied: {error}") from error
        else:
            if not dest:
                self._host.notify(f"{name} {reason}: that is in {saved}")

    def _receive(self, name: str, scratch: Path) -> Path:
        connection, sizes = self._link.connected(), {0}

        def on_progress(_name: str, size: int, _received: int) -> int:
            sizes.add(size)
            self._link.repeat_state()
            return 0  # lets the transfer go on

        connection.eyelink.progressUpdate = on_progress
        # A bare ASCII name means the same to every version of pylink, whatever the folder is called.
        before = Path.cwd()
        os.chdir(scratch)
        try:
            size = connection.eyelink.receiveDataFile(name, name)
        except RuntimeError as error:
            exists = max(sizes) > 0 or name in self.unfetched or _LOCAL_FAILURE.search(str(error))
            if exists or not connection.answers():
                raise
            size = 0
        finally:
            os.chdir(before)
        if size > 0 and (scratch / name).is_file():
            return scratch / name
        if max(*sizes, size) > 0:
            raise GazedError(f"the transfer of {name} broke off")
        raise _NoSuchFile(f"the tracker did not send {name}; is that its name?")


def destination(folder: Path, name: str) -> Path:
    """Where a fetched file goes.

    Args:
        folder: The daemon's data folder.
        name: The relative path that a script asked for.

    Raises:
        GazedError: It leads out of the folder.
    """
    path = folder / path_in_data_folder(name)
    if not path.parent.resolve().is_relative_to(folder.resolve()):
        raise GazedError(f"cannot save as {name!r}: a link leads it out of the data folder {folder}")
    return path.absolute()


def _move_to_unused_name(file: Path, wanted: Path) -> Path:
    with create_private(wanted) as placeholder:
        file.chmod(0o600)
    return file.replace(str(placeholder.name))
