"""Passing a script's messages into the EDF, no faster than the Host PC takes them."""

from collections import deque
from time import perf_counter, sleep

from gazed.sources.base import Host
from gazed.sources.eyelink.link import Link
from gazed.sources.eyelink.tracker_text import edf_message

# A Host PC may drop messages that come faster, as a page of interest areas would.
_BURST, _BURST_S = 20, 0.01
_MOST_WAITING = 100_000


class EdfMessages:
    """Messages that must wait, for their turn or for the link, get the delay written in front.

    Args:
        link: The link to the tracker.
        host: Is told of a message that failed.

    Attributes:
        waiting: The text and time of each that is not yet sent.
    """

    def __init__(self, link: Link, host: Host) -> None:
        self._link, self._host = link, host
        self.waiting: deque[tuple[str, float]] = deque(maxlen=_MOST_WAITING)
        self._sent_s = deque([-_BURST_S], maxlen=_BURST)

    def send(self, text: str, stamped_s: float) -> None:
        """Send a message now if its turn has come.

        Args:
            text: The message.
            stamped_s: When the script sent it.
        """
        self.waiting.append((text, stamped_s))
        self.send_some()

    def send_some(self) -> None:
        """Send as many of those waiting as the pace allows."""
        while self.waiting and (connection := self._link.connection):
            now_s = perf_counter()
            if len(self._sent_s) == _BURST and now_s < self._sent_s[0] + _BURST_S:
                return
            self._sent_s.append(now_s)
            text, stamped_s = self.waiting.popleft()
            try:
                connection.eyelink.sendMessage(edf_message(text, (now_s - stamped_s) * 1e3))
            except RuntimeError as error:
                self._host.notify(f"a message did not reach the tracker's EDF: {error}")

    def catch_up(self) -> None:
        """Between trials, send all that wait, since the next call may close the file."""
        while self.waiting and self._link.connection and not self._link.recording:
            self.send_some()
            sleep(0.001)
