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

    A message on a link that has died unnoticed is lost without an error. So each is kept until the tracker
    is next heard from, and sent again if the link is lost first.

    Args:
        link: The link to the tracker.
        host: Is told of a message that failed.
    """

    def __init__(self, link: Link, host: Host) -> None:
        self._link, self._host = link, host
        self._waiting: deque[tuple[str, float]] = deque(maxlen=_MOST_WAITING)
        self._unconfirmed: deque[tuple[float, str, float]] = deque(maxlen=_MOST_WAITING)  # when sent, too
        self._sent_s = deque([-_BURST_S], maxlen=_BURST)

    def send(self, text: str, stamped_s: float) -> None:
        """Send a message now if its turn has come.

        Args:
            text: The message.
            stamped_s: When the script sent it.
        """
        self._waiting.append((text, stamped_s))
        self._send_some()

    def follow_up(self) -> None:
        """Between two samples: send those whose turn has come, and make sure that earlier ones arrived."""
        if self._waiting:
            self._send_some()
        elif self._unconfirmed:
            self._link.turns_out_dead()
            self._forget_confirmed()

    def take_back_unconfirmed(self) -> None:
        """On a new connection, queue again what the old one may have lost."""
        self._forget_confirmed()
        self._waiting.extendleft((text, stamped_s) for _, text, stamped_s in reversed(self._unconfirmed))
        self._unconfirmed.clear()

    def _forget_confirmed(self) -> None:
        while self._unconfirmed and self._unconfirmed[0][0] < self._link.heard_s:
            self._unconfirmed.popleft()

    def _send_some(self) -> None:
        while self._waiting and (connection := self._link.connection):
            now_s = perf_counter()
            if len(self._sent_s) == _BURST and now_s < self._sent_s[0] + _BURST_S:
                return
            self._sent_s.append(now_s)
            text, stamped_s = self._waiting.popleft()
            self._unconfirmed.append((now_s, text, stamped_s))
            try:
                connection.eyelink.sendMessage(edf_message(text, (now_s - stamped_s) * 1e3))
            except RuntimeError as error:
                self._host.notify(f"a message did not reach the tracker's EDF: {error}")

    def catch_up(self) -> None:
        """Between trials, send all that wait, since the next call may close the file."""
        while self._waiting and self._link.connection and not self._link.recording:
            self._send_some()
            sleep(0.001)
