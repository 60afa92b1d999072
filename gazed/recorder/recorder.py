"""The sidecar that keeps one session file for each participant."""

import re
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from math import inf
from pathlib import Path
from typing import Any, get_args

import msgspec

from gazed import __version__
from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats.session.layout import SESSION_SUFFIX, Header
from gazed.formats.session.writer import SessionWriter
from gazed.messages import Event, Fallback, Hint, Sample
from gazed.recorder.disk import Disk
from gazed.samples import NEW_PARTICIPANT
from gazed.wire.calibration import Calibration
from gazed.wire.protocol import (
    AnyMessage,
    FieldLoss,
    Gap,
    Latency,
    Marker,
    Notice,
    Participant,
    RecordingFile,
    Status,
)

CHUNK_S = 0.5  # with the sidecar's own tenth of a second, the most that a crash can lose
BACKLOG_LIMIT_BYTES = 48 * 2**20
_STALL_BYTES = 2**20  # some ten seconds
_REMINDER_S = 30.0
_NAME_CHARACTERS = 40
_KINDS = [kind.kind for kind in get_args(AnyMessage)]


class Recorder:
    def __init__(
        self, config: Config, model_sha256: str, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._clock = clock
        self._config = config
        self._folder = config.recording.folder_path().absolute()
        self._model_sha256 = model_sha256
        self._disk = Disk()
        self._writer: SessionWriter | None = None
        self._participant = Participant("")
        self._earliest_ms = inf  # of this file's samples
        self._announced = False
        self._status: Status | None = None
        self._latency: Latency | None = None
        self._events: list[AnyMessage] = []  # they go to the same file as the sample that follows them
        self._unwritten: list[AnyMessage] = []
        self._written_s = 0.0
        self._next_seq: int | None = None
        self._missing = 0  # messages left out since the last chunk
        self._alarm = ""
        self._alarm_s = 0.0
        self._replies: list[AnyMessage] = []

    def handle(self, messages: Sequence[AnyMessage]) -> Sequence[AnyMessage]:
        for message in messages:
            if message.seq != self._next_seq:
                self._note_missed(message.seq)
            self._next_seq = message.seq + 1
            self._take(message)
        if self._clock() - self._written_s >= CHUNK_S:
            self._write_chunk()
        self._disk.save_in_background()
        self._raise_alarm()
        if self._writer and not self._announced and (path := self._disk.newest_path):
            self._announced = True
            self._replies.append(RecordingFile(str(path), self._participant.seq))
        replies, self._replies = self._replies, []
        return replies

    def close(self) -> None:
        self._unwritten += self._events
        self._end_file()
        self._disk.close()
        if self._disk.error:
            raise GazedError(f"the end of the recording is lost: {self._cause}")

    @property
    def _cause(self) -> str:
        error = self._disk.error
        return f"cannot write to {self._folder}: {error.strerror if error else 'the disk does not answer'}"

    def _take(self, message: AnyMessage) -> None:
        if type(message) is Sample:
            if message.raw.flags & NEW_PARTICIPANT and self._earliest_ms < inf:
                self._end_file()
                self._participant = Participant("")
            self._earliest_ms = min(self._earliest_ms, message.t_ms)
            if self._events:
                self._unwritten += self._events
                self._events.clear()
        elif isinstance(message, Event | Hint | Fallback):
            self._events.append(message)
            return
        elif isinstance(message, Status):
            previous, self._status = self._status, message
            if not self._writer or (previous and _essence(previous) == _essence(message)):
                return
        elif isinstance(message, Latency):
            self._latency = message
            if not self._writer:
                return
        elif isinstance(message, Participant):
            self._end_file()
            self._participant = message
        elif isinstance(message, RecordingFile):
            return  # it may name the previous participant
        elif isinstance(message, FieldLoss) and message.t_ms < self._earliest_ms:
            return  # a late answer about the previous participant
        elif not self._writer and not isinstance(message, Marker | Calibration | Gap):
            return
        if not self._writer:
            self._begin_file()
        self._unwritten.append(message)

    def _begin_file(self) -> None:
        now, name = datetime.now().astimezone(), self._participant.name
        header = Header(
            gazed_version=__version__,
            started=now.isoformat(timespec="seconds"),
            participant=name,
            model_sha256=self._model_sha256,
            config=_stored_config(self._config),
        )
        # PARTICIPANT__RECORDING is how training tells people apart.
        label = "_".join(re.findall(r"(?:[^\W_]|-)+", name))[:_NAME_CHARACTERS].strip("-_")
        stem = "__".join(filter(None, [label, f"{now:%Y-%m-%d_%H%M%S}"]))
        self._writer = SessionWriter(
            self._disk.new_file(self._folder / (stem + SESSION_SUFFIX)), header, _KINDS
        )
        # The latency counts run on from the daemon's start, so a reader needs to know where they stood.
        self._writer.write(filter(None, [self._status, self._latency]))

    def _end_file(self) -> None:
        if self._writer:
            self._write_chunk(last=True)
            self._writer.finish()
            self._disk.end_file()
        self._writer, self._earliest_ms, self._announced, self._missing = None, inf, False, 0

    def _write_chunk(self, *, last: bool = False) -> None:
        self._written_s = self._clock()
        messages, self._unwritten = self._unwritten, []
        if not self._writer:
            return
        if self._disk.backlog_bytes > BACKLOG_LIMIT_BYTES and not last:
            self._missing += len(messages)
            return
        if self._missing:
            self._writer.note_gap(self._missing)
            self._missing = 0
        self._writer.write(messages)

    def _note_missed(self, seq: int) -> None:
        if self._next_seq is not None and seq > self._next_seq:
            self._missing += seq - self._next_seq
            self._notify(f"the recording lacks {seq - self._next_seq} messages: the recorder fell behind")

    def _raise_alarm(self) -> None:
        now_s = self._clock()
        if self._disk.backlog_bytes > BACKLOG_LIMIT_BYTES:
            alarm = f"gaze is NOT being recorded: {self._cause}"
        elif self._disk.error or self._disk.backlog_bytes > _STALL_BYTES:
            alarm = f"{self._cause}. The recording waits in memory for a few minutes, so act now"
        else:
            alarm = ""
        if alarm != self._alarm or (alarm and now_s - self._alarm_s > _REMINDER_S):
            self._alarm, self._alarm_s = alarm, now_s
            self._notify(alarm or f"the recording is being saved to {self._folder} again", error=bool(alarm))

    def _notify(self, text: str, *, error: bool = True) -> None:
        self._replies.append(Notice("error" if error else "warning", "recorder", text))


def _essence(status: Status) -> tuple[object, ...]:
    """What tells a change of state from a mere heartbeat."""
    return status.state, status.rate_hz, status.screen


def _stored_config(config: Config) -> dict[str, Any]:
    stored: dict[str, Any] = msgspec.to_builtins(config)
    if config.pipeline.model:
        stored["pipeline"]["model"] = str(Path(config.pipeline.model).resolve())
    return stored
