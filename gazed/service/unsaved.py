"""The batches that the recorder has not saved yet. If it dies or hangs, its successor gets them again."""

from collections import deque
from collections.abc import Iterator
from time import perf_counter
from typing import NamedTuple

import msgspec

from gazed.recorder.progress import Checkpoint, Progress
from gazed.service.sidecar_link import Batch
from gazed.wire.protocol import Participant

MOST_BYTES = 64 * 2**20  # minutes of gaze; beyond that, a successor's file has a gap, and says so


class _Kept(NamedTuple):
    last_seq: int
    sent_s: float
    encoded: bytes
    participant: Participant


class Unsaved:
    """What the daemon knows of the recorder's work.

    Attributes:
        progress: As the recorder last reported it.
    """

    def __init__(self) -> None:
        self.progress = Progress(Checkpoint())
        self._batches: deque[_Kept] = deque()
        self._bytes = 0
        self._participant = Participant("")  # as it was after the last batch that was let go of

    @property
    def age_s(self) -> float:
        """How long ago the oldest message that is not on the disk was sent to the recorder."""
        return perf_counter() - self._batches[0].sent_s if self._batches else 0.0

    def add(self, encoded: bytes, last_seq: int, participant: Participant) -> None:
        """Keep a batch.

        Args:
            encoded: As it was sent.
            last_seq: Of the newest message so far.
            participant: The newest such message.
        """
        self._batches.append(_Kept(last_seq, perf_counter(), encoded, participant))
        self._bytes += len(encoded)
        while self._bytes > MOST_BYTES:
            self._drop_oldest()

    def confirm(self, progress: Progress) -> None:
        """Let go of what is saved.

        Args:
            progress: The recorder's newest report.
        """
        # A successor knows nothing until it has been told where to take over.
        if progress.saved.seq >= self.progress.saved.seq:
            self.progress = progress
        # The newest stays, since it may be the one that tells the recorder to end.
        while len(self._batches) > 1 and self._batches[0].last_seq <= progress.saved.seq:
            self._drop_oldest()

    def for_successor(self) -> Iterator[bytes]:
        """The batches to send to a new recorder, in order."""
        # If batches had to be dropped, it must at least learn whose gaze follows. Else it skips this message.
        participant = msgspec.Raw(msgspec.msgpack.encode([self._participant] * bool(self._participant.seq)))
        yield msgspec.msgpack.encode(Batch(participant, take_over=self.progress.saved))
        yield from (batch.encoded for batch in self._batches)

    def _drop_oldest(self) -> None:
        oldest = self._batches.popleft()
        self._bytes -= len(oldest.encoded)
        self._participant = oldest.participant
