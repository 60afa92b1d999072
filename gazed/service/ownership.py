"""Which script holds the daemon, and whether it still lives. `gazed.client.hold` is the other side."""

import socket
import sys
from contextlib import suppress
from time import perf_counter

import psutil

from gazed.service.publisher import Publisher
from gazed.wire.calls import ClientId

_PROCESS_CHECK_S = 0.5
# A client's call can arrive before its sign of life does, which comes on another connection. The wait for it
# is counted in steps of bounded length, so that a pause of the daemon itself does not use it up.
_FIRST_SIGN_S = 2.0
_LONGEST_STEP_S = 0.1


class Ownership:
    """A script holds the daemon for as long as any of its clients that have driven is connected.

    If it closes those and has others open, it keeps its participant and settings for them, but only until
    any new client wants to drive. So one that was forgotten in a notebook locks nobody out.

    Args:
        publisher: Knows which clients are connected.

    Attributes:
        holder: The first client of the script that holds the daemon, or None.
        cut_off: The holder's clients whose connection has ended without a word from them.
    """

    def __init__(self, publisher: Publisher) -> None:
        self.holder: ClientId | None = None
        self.cut_off: list[ClientId] = []
        self._publisher = publisher
        self._host = socket.gethostname()
        self._clients: dict[ClientId, float | None] = {}  # how long each has been awaited; None once seen
        self._heirs: set[ClientId] = set()  # the script's others, once those have all closed
        self._closed: set[ClientId] = set()
        self._process: psutil.Process | None = None
        self._checked_s = self._process_checked_s = 0.0

    def is_holder(self, client: ClientId | None) -> bool:
        """Whether a client belongs to the script that holds the daemon.

        Args:
            client: None for one that has not said who it is.
        """
        holder = self.holder
        return bool(client and holder and (client.host, client.pid) == (holder.host, holder.pid))

    def keeps_hold(self, client: ClientId | None) -> bool:
        """Whether a client is one of those for which the hold is being kept.

        Args:
            client: None for one that has not said who it is.
        """
        return client in self._clients or client in self._heirs

    def add(self, client: ClientId) -> bool:
        """Count a client among those that keep the hold, and return whether it is new.

        Args:
            client: One of the holder's, or any if nobody holds the daemon.
        """
        if self.holder is None:
            self.holder, self._checked_s = client, perf_counter()
            # A forked child keeps a dead script's connections open, so a local process is watched too.
            with suppress(psutil.Error, ValueError, OverflowError):
                self._process = psutil.Process(client.pid) if client.host == self._host else None
        is_new = client not in self._clients
        if is_new:
            self._clients[client] = None if client in self._publisher.clients else 0.0
        return is_new

    def remove(self, client: ClientId) -> None:
        """Note that a client is closing.

        Args:
            client: Any.
        """
        if client in self._clients:
            del self._clients[client]
            self._closed.add(client)
            self._catch_up()  # the script may have opened another a moment ago
            self._heirs = set(filter(self.is_holder, self._publisher.clients)) - self._closed

    def clear(self) -> None:
        """Let the daemon be free."""
        self.holder, self._clients, self._heirs, self._process = None, {}, set(), None
        self._closed, self.cut_off = set(), []

    def has_ended(self, *, is_wanted: bool = False) -> bool:
        """Whether a script holds the daemon that has died, or closed its clients.

        Args:
            is_wanted: A new client wants to drive, so use the very latest news, whatever that costs.
        """
        if self.holder is None:
            return False
        if is_wanted:
            self._catch_up()
        now_s = perf_counter()
        step_s, self._checked_s = min(now_s - self._checked_s, _LONGEST_STEP_S), now_s
        for client, awaited_s in list(self._clients.items()):
            if client in self._publisher.clients:
                self._clients[client] = None
            elif awaited_s is not None and awaited_s < _FIRST_SIGN_S:
                self._clients[client] = awaited_s + step_s
            else:
                self.remove(client)
                self.cut_off.append(client)
        if self._process and (is_wanted or now_s - self._process_checked_s > _PROCESS_CHECK_S):
            self._process_checked_s = now_s
            if not _is_alive(self._process):
                self._clients.clear()
                self._heirs.clear()
                self.cut_off.clear()
        self._heirs &= self._publisher.clients
        return not self._clients and (is_wanted or not self._heirs)

    def _catch_up(self) -> None:
        while self._publisher.read_subscriptions():
            pass


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and (sys.platform == "win32" or process.status() != psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return False
    except psutil.AccessDenied:
        return True
