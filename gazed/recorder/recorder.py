"""The sidecar that keeps one session file for each participant."""

import re
import time
from collections import deque
from collections.abc import Callable, Sequence
from copy import copy
from datetime import datetime
from pathlib import Path
from typing import Any, get_args

import msgspec

from gazed import __version__
from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats.session.layout import SESSION_SUFFIX, Header
from gazed.formats.session.writer import SessionWriter
from gazed.messages import GazeMessage, Sample
from gazed.recorder.disk import Disk
from gazed.recorder.progress import Checkpoint, Progress
from gazed.recorder.spool import Spool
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

CHUNK_S = 0.5  # with a tenth of a second for batching, the most that is lost if all processes are killed
BACKLOG_LIMIT_BYTES = 48 * 2**20
_STALL_BYTES = 2**20  # some ten seconds
_CHECK_S = 0.25  # the longest wait for the disk, when the daemon asks whether a trial can be saved
_REMINDER_S = 30.0
_NAME_CHARACTERS = 40
_MOST_EARLY = 10_000
_KINDS = [kind.kind for kind in get_args(AnyMessage)]


class _OpenFile:
    def __init__(self, spool: Spool, writer: SessionWriter) -> None:
        self.spool, self.writer = spool, writer
        self.announced_path: Path | None = None
        self.unwritten: list[AnyMessage] = []
        # A script may calibrate before it names its participant. Until a nameless file gets a sample, its
        # markers and calibrations are kept here, to be moved to the file of whoever is named next.
        self.early: list[AnyMessage] | None = None
        self.missing = 0  # messages left out since the last chunk
        self.gap = Gap(0.0, 0.0, "")  # where and why, while any are missing


class Recorder:
    """A `Sidecar` that writes session files.

    Args:
        config: The daemon's settings, which are stored in each file.
        model_sha256: The hash of the landing model.
        clock: Gives the time in seconds.
    """

    def __init__(
        self, config: Config, model_sha256: str, clock: Callable[[], float] = time.perf_counter
    ) -> None:
        self._config, self._model_sha256, self._clock = config, model_sha256, clock
        self._folder = config.recording.folder_path().absolute()
        self._disk = Disk(self._folder)
        self._file: _OpenFile | None = None
        self._now = Checkpoint()  # after the newest message, which may not be saved yet
        self._saved: tuple[Checkpoint, Spool | None] = Checkpoint(), None
        # Each holds once its spool has saved that many bytes. One without a checkpoint is a file's end.
        self._unsaved: deque[tuple[Checkpoint | None, Spool | None, int]] = deque()
        self._events: list[AnyMessage] = []  # they go to the same file as the sample that follows them
        self._written_s = self._alarm_s = 0.0
        self._alarm = ""
        self._replies: list[AnyMessage] = []

    def take_over(self, checkpoint: Checkpoint) -> None:
        """Go on where an earlier recorder had got to, in the same file. Call it before `handle`.

        Args:
            checkpoint: That recorder's last. The messages after it must follow.
        """
        self._now, spool = copy(checkpoint), None
        if checkpoint.path:
            try:
                spool = Spool.continuing(Path(checkpoint.path), checkpoint.size_bytes)
            except OSError:
                self._now.first_ms = self._now.last_ms = None
                self._notify(f"{checkpoint.path} was moved or changed; the recording goes on in a new file")
            else:
                self._disk.spools.append(spool)
                self._file = _OpenFile(spool, SessionWriter(spool, None, _KINDS))
        self._saved = checkpoint, spool

    def handle(self, messages: Sequence[AnyMessage], urgent: bool = False) -> Sequence[AnyMessage]:
        """Record messages, and return any to publish.

        Args:
            messages: All since the last call.
            urgent: Save them now, and wait a moment for the disk, so that `progress` is up to date.
        """
        now, file = self._now, self._file
        for message in messages:
            if message.seq != now.seq + 1 and now.seq:
                if message.seq <= now.seq:  # an earlier recorder has saved it
                    continue
                self._note_missed(message)
            self._take(message)
            now.seq = message.seq
        if urgent or self._file is not file or self._clock() - self._written_s >= CHUNK_S:
            self._write_chunk()
            self._add_checkpoint()
        self._disk.save(_CHECK_S * urgent)
        self._raise_alarm()
        self._announce_file()
        replies, self._replies = self._replies, []
        return replies

    def progress(self) -> Progress:
        """How much is on the disk, and what keeps more from getting there."""
        while self._unsaved:
            checkpoint, spool, size_bytes = self._unsaved[0]
            if spool and (spool.saved_bytes < size_bytes or not spool.path):
                break
            self._unsaved.popleft()
            if checkpoint:
                checkpoint.size_bytes, self._saved = size_bytes, (checkpoint, spool)
        checkpoint, spool = self._saved
        checkpoint.path = str(spool.path) if spool else None
        return Progress(checkpoint, self._alarm)

    def note_daemon_lost(self) -> None:
        """State in the open file that the daemon ended without sending its last messages."""
        if self._file:
            self._file.unwritten.append(Gap(self._now.last_ms or 0.0, None, "the daemon ended unexpectedly"))

    def close(self) -> None:
        """Finish the open file, and wait for the disk.

        Raises:
            GazedError: Not all could be saved. The message says what is lost.
        """
        if self._file:
            self._file.unwritten += self._events
        self._end_file()
        self._disk.close()
        if unsaved := [spool for spool in self._disk.spools if not spool.unwanted]:
            samples = self._now.samples - self.progress().saved.samples
            names = ", ".join((spool.path or spool.wanted_path).name for spool in unsaved)
            raise GazedError(
                f"the end of the recording is lost ({samples} samples and the messages among them, "
                f"for {names}): {self._cause}"
            )

    @property
    def _cause(self) -> str:
        error = self._disk.error
        return f"cannot write to {self._folder}: {error.strerror if error else 'the disk does not answer'}"

    def _take(self, message: AnyMessage) -> None:
        now = self._now
        if type(message) is Sample:
            self._take_sample(message)
        elif isinstance(message, GazeMessage):
            self._events.append(message)
        elif isinstance(message, Participant):
            self._change_participant(message)
        elif isinstance(message, Marker | Calibration | Gap):
            file = self._file or self._begin_file()
            file.unwritten.append(message)
            if file.early is not None and len(file.early) < _MOST_EARLY:
                file.early.append(message)
            else:
                file.early = None
        elif self._file and self._is_worth_keeping(message):
            self._file.unwritten.append(message)
        if type(message) is Status:
            now.status = message
        elif type(message) is Latency:
            now.latency = message

    def _take_sample(self, sample: Sample) -> None:
        now = self._now
        if sample.raw.flags & NEW_PARTICIPANT and now.first_ms is not None:  # as in a replayed file
            self._change_participant(Participant("", named_by_script=False))
        file = self._file or self._begin_file()
        if now.first_ms is None or sample.t_ms < now.first_ms:
            now.first_ms, file.early = sample.t_ms, None
        now.last_ms = sample.t_ms
        now.samples += 1
        if self._events:
            file.unwritten += self._events
            self._events.clear()
        file.unwritten.append(sample)

    def _is_worth_keeping(self, message: AnyMessage) -> bool:
        now = self._now
        if isinstance(message, Status):  # a change, and no mere heartbeat
            return now.status is None or _essence(now.status) != _essence(message)
        if isinstance(message, FieldLoss):  # no late answer about the previous participant
            return now.first_ms is not None and message.t_ms >= now.first_ms
        if isinstance(message, Notice):  # not the one that turns an old client away
            return message.level in ("warning", "error")
        return not isinstance(message, RecordingFile)  # which may name the previous participant

    def _change_participant(self, participant: Participant) -> None:
        early = self._file.early if self._file and participant.named_by_script else None
        if self._file and early:
            self._file.spool.unwanted = True
        self._end_file()
        self._now.participant = participant
        if participant.named_by_script:
            file = self._begin_file()
            file.unwritten += [*(early or ()), participant]
            file.early = None if participant.name else early or []

    def _begin_file(self) -> _OpenFile:
        started, name = datetime.now().astimezone(), self._now.participant.name
        header = Header(
            gazed_version=__version__,
            started=started.isoformat(timespec="seconds"),
            participant=name,
            model_sha256=self._model_sha256,
            config=_stored_config(self._config),
        )
        # Training tells people apart by what comes before the two underscores.
        label = "_".join(re.findall(r"(?:[^\W_]|-)+", name))[:_NAME_CHARACTERS].strip("-_")
        stem = "__".join(filter(None, [label, f"{started:%Y-%m-%d_%H%M%S}"]))
        spool = Spool(self._folder / (stem + SESSION_SUFFIX))
        self._file = file = _OpenFile(spool, SessionWriter(spool, header, _KINDS))
        self._disk.spools.append(spool)
        file.early = None if name else []
        # The latency counts run on from the daemon's start, so a reader needs to know where they stood.
        file.writer.write(filter(None, [self._now.status, self._now.latency]))
        return file

    def _end_file(self) -> None:
        if file := self._file:
            self._write_chunk(last=True)
            file.writer.finish()
            file.spool.unwanted |= file.early == []  # nobody's, and empty
            file.spool.ended = True
            self._unsaved.append((None, file.spool, file.spool.tell()))
        self._file = self._now.first_ms = self._now.last_ms = None

    def _write_chunk(self, *, last: bool = False) -> None:
        self._written_s = self._clock()
        if not (file := self._file):
            return
        messages, file.unwritten = file.unwritten, []
        is_over_limit = self._disk.backlog_bytes > BACKLOG_LIMIT_BYTES and not last
        if is_over_limit or file.missing:
            first_ms = next(
                (each.t_ms for each in messages if type(each) is Sample), self._now.last_ms or 0.0
            )
            if is_over_limit:
                _begin_gap(file, len(messages), first_ms, "the disk was full or did not answer")
                return
            file.gap.duration_ms = max(first_ms - file.gap.began_ms, 0.0) or None
            file.writer.note_gap(file.missing)
            messages, file.missing = [file.gap, *messages], 0
        file.writer.write(messages)

    def _add_checkpoint(self) -> None:
        if self._events or (self._file and self._file.missing):
            return
        spool = self._file.spool if self._file else None
        place = spool, spool.tell() if spool else 0
        if self._unsaved and self._unsaved[-1][0] and self._unsaved[-1][1:] == place:
            self._unsaved.pop()
        self._unsaved.append((copy(self._now), *place))

    def _note_missed(self, message: AnyMessage) -> None:
        missed = message.seq - self._now.seq - 1
        self._write_chunk()
        file = self._file or self._begin_file()
        began_ms = message.t_ms if self._now.last_ms is None else self._now.last_ms
        _begin_gap(file, missed, began_ms, "the recorder was down for too long")
        self._notify(f"the recording lacks {missed} messages: {file.gap.cause}")

    def _announce_file(self) -> None:
        file = self._file
        if not file or (path := file.spool.path) == file.announced_path:
            return
        if file.announced_path:
            self._notify(
                f"{file.announced_path} was moved or deleted while it was open, and lacks its end; "
                f"the whole recording goes on in {path}"
            )
        file.announced_path = path
        self._replies.append(RecordingFile(str(path), self._now.participant.seq))

    def _raise_alarm(self) -> None:
        now_s, backlog_bytes = self._clock(), self._disk.backlog_bytes
        if backlog_bytes > BACKLOG_LIMIT_BYTES:
            alarm = f"gaze is NOT being recorded: {self._cause}"
        elif self._disk.error or backlog_bytes > _STALL_BYTES:
            alarm = f"{self._cause}. What is not saved waits in memory for a few minutes, so act now"
        else:
            alarm = ""
        if alarm != self._alarm or (alarm and now_s - self._alarm_s > _REMINDER_S):
            self._alarm, self._alarm_s = alarm, now_s
            self._notify(alarm or f"the recording is being saved to {self._folder} again", error=bool(alarm))

    def _notify(self, text: str, *, error: bool = True) -> None:
        self._replies.append(Notice("error" if error else "warning", "recorder", text))


def _begin_gap(file: _OpenFile, messages: int, began_ms: float, cause: str) -> None:
    if not file.missing:
        file.gap = Gap(began_ms, None, cause)
    file.missing += messages


def _essence(status: Status) -> tuple[object, ...]:
    return status.state, status.rate_hz, status.screen


def _stored_config(config: Config) -> dict[str, Any]:
    stored: dict[str, Any] = msgspec.to_builtins(config)
    if config.pipeline.model:
        stored["pipeline"]["model"] = str(Path(config.pipeline.model).resolve())
    return stored
