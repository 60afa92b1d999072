"""What the daemon says besides gaze: its own news and notices, and those of its sidecars."""

import time
from collections import deque
from time import perf_counter

from gazed.service.logs import Log
from gazed.service.publisher import Publisher
from gazed.service.sidecars import Sidecars
from gazed.wire.protocol import AnyMessage, FieldLoss, Latency, Notice, Participant, RecordingFile

_REPEAT_S = 5.0  # the same notice is not repeated within this time
_MOST_WARNINGS = 20  # in that time
_LATE_S = 5.0  # the longest that an estimate of field loss can be on its way


class Announcer:
    """Publishes and logs, and keeps the newest of each kind for `gazed status`."""

    def __init__(self, publisher: Publisher, sidecars: Sidecars, log: Log) -> None:
        self.t_ms = 0.0  # of the newest sample
        self.latency: Latency | None = None
        self.errors: deque[str] = deque(maxlen=20)
        self.failures: list[Notice] = []  # of sidecars; whoever connects later is told too
        self._publisher, self._sidecars, self._log = publisher, sidecars, log
        self._participant = Participant("")
        self._recording: RecordingFile | None = None
        self._noticed_s: dict[str, float] = {}

    @property
    def recording_path(self) -> str | None:
        """The present participant's file."""
        recording = self._recording
        return recording.path if recording and recording.participant_seq == self._participant.seq else None

    def publish(self, message: AnyMessage) -> None:
        if not isinstance(message, FieldLoss):  # that names the sample which it judged
            message.t_ms = self.t_ms
        message.captured_s = message.acquired_s = perf_counter()
        self._publisher.publish(message)

    def introduce(self, participant: Participant) -> None:
        self._participant = participant
        self.publish(participant)

    def notice(self, notice: Notice) -> None:
        now_s, line = perf_counter(), f"{notice.origin}: {notice.text}"
        self._noticed_s = {text: at_s for text, at_s in self._noticed_s.items() if now_s - at_s < _REPEAT_S}
        if line in self._noticed_s or (len(self._noticed_s) >= _MOST_WARNINGS and notice.level != "error"):
            return
        self._noticed_s[line] = now_s
        self.publish(notice)
        self._log.write(notice.level, line)
        if notice.level == "error":
            self.errors.append(f"{time.strftime('%H:%M:%S')} {line}")

    def relay_reports(self, timeout_ms: int = 0, only_failures: bool = False) -> bool:
        """Returns whether the summary that was asked for is among the sidecars' reports."""
        has_summary = False
        for name, report in self._sidecars.reports(timeout_ms):
            has_summary |= report.is_summary
            if report.failure:
                text = f"the {name} process has stopped: {report.failure}; restart the daemon to get it back"
                self.failures.append(Notice("error", name, text))
                self.notice(self.failures[-1])
                if report.traceback:
                    self._log.write("debug", report.traceback)
            for message in [] if only_failures else report.messages:
                self._relay(message)
        return has_summary

    def _relay(self, message: AnyMessage) -> None:
        if isinstance(message, Notice):
            self.notice(message)
            return
        if isinstance(message, FieldLoss) and self._is_of_last_participant(message):
            return
        if isinstance(message, Latency):
            self.latency = message
        elif isinstance(message, RecordingFile):
            self._recording = message
            self._log.write("info", f"recording to {message.path}")
        self.publish(message)

    def _is_of_last_participant(self, estimate: FieldLoss) -> bool:
        changed = self._participant
        return estimate.t_ms <= changed.t_ms and changed.seq > 0 and perf_counter() - changed.sent_s < _LATE_S
