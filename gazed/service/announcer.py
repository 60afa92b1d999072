"""What the daemon says besides gaze: its own news and notices, and those of its sidecars."""

import time
from collections import deque
from time import perf_counter

from gazed.service.logs import Log
from gazed.service.publisher import Publisher
from gazed.service.sidecars import Sidecars
from gazed.wire.protocol import AnyMessage, FieldLoss, Latency, Notice, Participant, RecordingFile

_REPEAT_S = 5.0  # the same warning is not repeated within this time
_MOST_WARNINGS = 20  # in that time
_LATE_S = 5.0  # the longest that an estimate of field loss can be on its way


class Announcer:
    """Publishes and logs, and keeps the newest of each kind for `gazed status`.

    Args:
        publisher: The data socket.
        sidecars: Whose reports it passes on.
        log: The daemon's.

    Attributes:
        t_ms: The tracker time of the newest sample.
        latency: The monitor's newest summary.
        participant: The newest such message.
        errors: The newest, each with its time of day.
    """

    def __init__(self, publisher: Publisher, sidecars: Sidecars, log: Log) -> None:
        self.t_ms = 0.0
        self.latency: Latency | None = None
        self.errors: deque[str] = deque(maxlen=20)
        self.log = log
        self._publisher, self._sidecars = publisher, sidecars
        self.participant = Participant("")
        self._recording: RecordingFile | None = None
        self._noticed_s: dict[str, float] = {}

    @property
    def recording_path(self) -> str | None:
        """The present participant's file."""
        recording = self._recording
        return recording.path if recording and recording.participant_seq == self.participant.seq else None

    def publish(self, message: AnyMessage) -> None:
        """Send a message that no sample caused.

        Args:
            message: Its times are filled in.
        """
        if not isinstance(message, FieldLoss):  # that names the sample which it judged
            message.t_ms = self.t_ms
        if isinstance(message, Participant):
            self.participant = message
        message.captured_s = message.acquired_s = perf_counter()
        self._publisher.publish(message)

    def notify(self, text: str, origin: str, *, error: bool = False) -> None:
        """Publish and log a notice, unless it has just been given.

        Args:
            text: What happened.
            origin: The part of gazed that speaks.
            error: It is more than a warning, and `gazed status` lists it.
        """
        now_s, line, level = perf_counter(), f"{origin}: {text}", "error" if error else "warning"
        self._noticed_s = {text: at_s for text, at_s in self._noticed_s.items() if now_s - at_s < _REPEAT_S}
        if line in self._noticed_s or (len(self._noticed_s) >= _MOST_WARNINGS and not error):
            return
        self._noticed_s[line] = now_s
        self.publish(Notice(level, origin, text))
        self.log.write(level, line)
        if error:
            self.errors.append(f"{time.strftime('%H:%M:%S')} {line}")

    def relay_reports(self, timeout_ms: int = 0, *, is_ending: bool = False) -> None:
        """Pass on what the sidecars have reported.

        Args:
            timeout_ms: How long to wait for a first report.
            is_ending: The last status has gone out, so failures are only logged.
        """
        for name, report in self._sidecars.reports(timeout_ms):
            if report.traceback:
                self.log.write("debug", report.traceback)
            if report.failure and is_ending:
                self.log.write("info", f"the {name} process has stopped: {report.failure}")
            elif report.failure:
                text = f"the {name} process has stopped: {report.failure}; starting a new one"
                self.notify(text, name, error=True)
            for message in [] if is_ending else report.messages:
                self._relay(message)

    def _relay(self, message: AnyMessage) -> None:
        if isinstance(message, Notice):
            self.notify(message.text, message.origin, error=message.level == "error")
            return
        if isinstance(message, FieldLoss) and self._is_of_last_participant(message):
            return
        if isinstance(message, Latency):
            self.latency = message
        elif isinstance(message, RecordingFile):
            self._recording = message
            self.log.write("info", f"recording to {message.path}")
        self.publish(message)

    def _is_of_last_participant(self, estimate: FieldLoss) -> bool:
        changed = self.participant
        return estimate.t_ms <= changed.t_ms and changed.seq > 0 and perf_counter() - changed.sent_s < _LATE_S
