"""What the daemon asks of a subscriber that it runs in a process of its own."""

from collections.abc import Sequence
from typing import Protocol

from gazed.wire.protocol import AnyMessage


class Sidecar(Protocol):
    """Its process is started anew if it fails, or if `handle` does not return for several seconds."""

    def handle(self, messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
        """Take every message since the last call, and return any to publish.

        Called about ten times a second, with or without messages. The first message ever is a `Status`,
        and no sample is published before each sidecar is subscribed.

        Args:
            messages: In the order of publishing.
        """

    def close(self) -> None:
        """Called after the last messages, also when the daemon was killed."""
