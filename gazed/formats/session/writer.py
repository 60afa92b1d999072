"""Turning published messages into the bytes of a session file."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np
from mcap.writer import IndexType, Writer

from gazed.formats.session.layout import (
    GAP_TOPIC,
    HEADER_TOPIC,
    PROFILE,
    SAMPLE_COLUMNS,
    SAMPLE_TOPIC,
    Header,
)
from gazed.messages import Message, Sample


class SessionWriter:
    """Only ever appends to `stream`, so whatever part of it reaches the disk can be read.

    Args:
        stream: Takes the bytes.
        header: None to go on with a file that another writer began with the same `kinds`.
        kinds: The names of all kinds of message that may be written.
    """

    def __init__(self, stream: Any, header: Header | None, kinds: Iterable[str]) -> None:
        if header:
            self._mcap = Writer(stream, index_types=IndexType.CHUNK)  # indexes stay in memory until the end
            self._mcap.start(PROFILE, f"gazed {header.gazed_version}")
        else:  # An index would lack the earlier chunks. Without one, readers go through the whole file.
            self._mcap = Writer(
                stream,
                index_types=IndexType.NONE,
                repeat_channels=False,
                repeat_schemas=False,
                use_statistics=False,
                use_summary_offsets=False,
            )
        # All in the first chunk, so that damage to a later one costs only that chunk.
        self._channels = {
            topic: self._mcap.register_channel(topic, "msgpack", schema_id=0)
            for topic in dict.fromkeys([HEADER_TOPIC, GAP_TOPIC, *kinds])
        }
        if header:
            self._add(HEADER_TOPIC, header)
            self._mcap.flush()

    def write(self, messages: Iterable[Message]) -> None:
        """Append one checksummed chunk.

        Args:
            messages: What it is to hold.
        """
        by_kind: defaultdict[str, list[Any]] = defaultdict(list)
        for message in messages:
            by_kind[message.kind].append(message)
        samples = by_kind.pop(SAMPLE_TOPIC, None)
        for kind, batch in by_kind.items():
            self._add(kind, batch)
        if samples:
            self._add(SAMPLE_TOPIC, _columns(samples))
        self._mcap.flush()

    def note_gap(self, missing_messages: int) -> None:
        """Say in the next chunk that messages were left out.

        Args:
            missing_messages: How many.
        """
        self._add(GAP_TOPIC, missing_messages)

    def finish(self) -> None:
        """Append the index and the file's end."""
        self._mcap.finish()

    def _add(self, topic: str, payload: object) -> None:
        now_ns = time.time_ns()
        self._mcap.add_message(self._channels[topic], now_ns, msgspec.msgpack.encode(payload), now_ns)


def _columns(samples: list[Sample]) -> dict[str, bytes]:
    rows = np.array(
        [
            (
                *sample.raw,
                sample.seq,
                sample.t_ms,
                sample.x_deg,
                sample.y_deg,
                sample.steady_x_deg,
                sample.steady_y_deg,
                sample.pursuit_x_deg_s,
                sample.pursuit_y_deg_s,
                sample.valid,
                sample.in_saccade,
                sample.acquired_s,
                (sample.acquired_s - sample.captured_s) * 1000,
                (sample.sent_s - sample.acquired_s) * 1000,
            )
            for sample in samples
        ],
        SAMPLE_COLUMNS,
    )
    return {name: rows[name].tobytes() for name in SAMPLE_COLUMNS.names or ()}
