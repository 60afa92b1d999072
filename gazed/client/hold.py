"""A script's side of holding the daemon: showing that it lives, and carrying on after a restart.

The client subscribes to its own id on a connection that carries nothing else. The operating system keeps
that connection up however long the process is paused, and closes it when the process dies, so the daemon
needs no heartbeats and no timeout.

The daemon returns all that the script has set up with the reply to each call that changes it. After a break
in the connection the client hands that back, before anything else that it sends.
"""

import os
import socket
import sys
from pathlib import Path
from typing import Any

import zmq

from gazed.client.feed import Feed
from gazed.messages import Hint
from gazed.wire.calls import ClientId, Request
from gazed.wire.protocol import LAST_STATES, Notice
from gazed.wire.sockets import KEEPALIVE, connect, open_socket, readable

_NAME_BYTES = 80  # two names and the rest must fit in the 255 bytes of a routing id


class Hold:
    """What a client needs to keep its script's hold on the daemon. The control client uses it.

    Args:
        feed: The client's.
        script_pid: The script's process; None for this one.

    Attributes:
        client_id: How the daemon knows this client.
        setup: The newest `Reply.setup`.
        hint: The newest hint.
    """

    def __init__(self, feed: Feed, script_pid: int | None) -> None:
        program = Path(sys.argv[0]).name if sys.argv and sys.argv[0] not in ("", "-", "-c") else "python"
        self.client_id = ClientId(
            _shortened(socket.gethostname()),
            int(script_pid or os.getpid()),
            _shortened(program),
            os.urandom(8).hex(),
        )
        self.setup: dict[str, Any] | None = None
        self.hint: Hint | None = None
        self._feed = feed
        options = {**feed.options, **KEEPALIVE, zmq.SUBSCRIBE: self.client_id.encode()}
        self._presence = connect(open_socket(zmq.Context.instance(), zmq.SUB, options), feed.endpoint)

    @property
    def daemon_is_transferring(self) -> bool:
        """Whether the daemon last said that it is busy with a file of the tracker's."""
        return bool(self._feed.status and self._feed.status.state == "transferring")

    def show_presence(self) -> None:
        """Call this now and then: ZeroMQ repeats a subscription to a new daemon only once it is used."""
        readable(self._presence)

    def note_break(self) -> list[Request]:
        """Tell the script that the connection broke, and return what to send first once it is back.

        A daemon that still knows this client ignores that.
        """
        requests = []
        if self.setup is not None:
            if self._feed.status and self._feed.status.state not in LAST_STATES:
                text = "the daemon is gone, so no gaze comes; if it returns, this script carries on"
                self._feed.add_notice(Notice("error", "client", text))
            sample = self._feed.placement.sample
            requests.append(Request("resume", [self.setup, sample.t_ms if sample else None], None))
        if self.hint is not None:
            requests.append(Request("expect", [self.hint], None))
        return requests

    def close(self) -> None:
        """End the connection that shows that this client lives."""
        self._presence.close()


def _shortened(name: str) -> str:
    return name.encode(errors="replace")[:_NAME_BYTES].decode(errors="ignore")
