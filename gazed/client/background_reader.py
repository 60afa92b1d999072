"""A client's one thread, which wakes five times a second for some microseconds."""

import atexit
import logging
import threading
from time import perf_counter, sleep

from gazed.client.clock import RemoteClock
from gazed.client.control import ControlClient
from gazed.client.feed import Feed
from gazed.errors import GazedError

_ROUND_S = 0.2
_MOST_REFRESHES = 50

log = logging.getLogger("gazed")


class BackgroundReader:
    """Keeps the sockets empty while the script is busy elsewhere, so that its next read is quick.

    It also logs notices, follows a remote clock and a restarted daemon and, once `dismissed`, closes
    everything.

    Args:
        feed: The client's messages.
        control: Its calls.
        clock: The daemon's clock, if that may be another PC's.
    """

    def __init__(self, feed: Feed, control: ControlClient, clock: RemoteClock | None) -> None:
        self.dismissed = False
        self._feed, self._control, self._clock = feed, control, clock
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._run, name="gazed client", daemon=True)

    def start(self) -> None:
        """Start the thread."""
        self._thread.start()
        atexit.register(self.close)  # a script's last messages are sent even if it never closes

    def dismiss(self) -> None:
        """Have the thread close everything soon. This takes no lock, so the garbage collector may call it.

        A client that has driven stays open, so that a script's hold never depends on when that runs.
        """
        self.dismissed = self.dismissed or not self._control.has_driven

    def close(self) -> None:
        """Close everything, and wait for that."""
        self.dismissed = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._wake.wait(_ROUND_S) and not self.dismissed:
            try:
                self._tidy()
            except GazedError as error:
                log.error("gazed: %s", error)
            except Exception:  # without this thread, the script would hear of no more notices
                log.exception("gazed: the client's background thread has failed")
        self._log_notices()
        if unsent := self._control.close():
            log.warning("gazed: the daemon is gone, and %d messages never reached it", unsent)
        if self._clock:
            self._clock.close()
        with self._feed.lock:
            self._feed.close()
        atexit.unregister(self.close)

    def _log_notices(self) -> None:
        while self._feed.unlogged:
            notice = self._feed.unlogged.popleft()
            level = logging.ERROR if notice.level == "error" else logging.WARNING
            log.log(level, "gazed %s: %s", notice.origin, notice.text)

    def _tidy(self) -> None:
        feed = self._feed
        if perf_counter() - feed.refreshed_s > _ROUND_S / 2:
            for _ in range(_MOST_REFRESHES):
                with feed.lock:
                    if not feed.refresh():
                        break
                sleep(0.001)  # lets the script in
        self._control.catch_up()
        self._log_notices()
        if self._clock:
            self._clock.measure()
            feed.clock_offset_s = self._clock.offset_s
