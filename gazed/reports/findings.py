"""Everything that a report says, worked out from one recording."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazed.analysis.predictions import STORED_COLUMNS, Predictions, fresh_predictions, stored_predictions
from gazed.analysis.scoring import Accuracy, measure_accuracy, shown_errors_deg
from gazed.analysis.timeline import Timeline
from gazed.analysis.trials import marked_spans
from gazed.config import Config
from gazed.formats.recording import Floats, Recording, RecordingWarning
from gazed.formats.session.layout import Header
from gazed.formats.session.reader import RAW_COLUMNS, is_session, read_session
from gazed.reports.display_changes import DisplayChange, find_changes
from gazed.reports.loss import Loss, measure_loss
from gazed.reports.timing import TIMING_COLUMNS, Timing, read_timing
from gazed.reports.trials import Trial, block_spans, tabulate
from gazed.wire.protocol import FieldLoss, Notice, Status

USUAL_LATENCY_MS = 20
LONGEST_LATENCY_MS = 100


@dataclass(frozen=True)
class Live:
    """What only a session file has."""

    header: Header
    source: str
    timing: Timing
    notices: list[Notice]
    field_loss: list[FieldLoss]


class Findings:
    def __init__(
        self,
        path: Path,
        read: Callable[[Path], Recording],
        config: Config | None = None,
        latency_ms: int | None = None,
        *,
        whole: bool = False,
    ) -> None:
        self.config = config or Config()
        self.live: Live | None = None
        self.warnings: list[str] = []
        self.latency_origin = "given" if latency_ms else "assumed"
        self.latency_ms = latency_ms or USUAL_LATENCY_MS
        self.lag_ms = config.display.lag_ms if config else 0.0
        self.recording, self.predictions = (
            self._read_session(path) if is_session(path) else self._read_other(path, read, whole=whole)
        )
        self.timeline = timeline = Timeline(self.recording, self.predictions.gaze_deg)
        self.accuracy: Accuracy | None = measure_accuracy(timeline, self.predictions, self.latency_ms)
        self.loss: Loss = measure_loss(timeline)
        if timeline.messages is None:
            self.warnings.append(
                "The tracker's clock went back, and the messages cannot be placed on either side of that: "
                "trials and display changes are left out."
            )
        messages = timeline.messages or []
        self.changes: list[DisplayChange] = find_changes(timeline, messages, self.lag_ms)
        spans = marked_spans(messages, timeline.t_ms[-1] + timeline.period_ms)
        self.has_marked_trials = bool(spans)
        self.trials: list[Trial] = tabulate(
            spans or block_spans(timeline), timeline, self.accuracy, self.changes
        )

    @property
    def shown_errors_deg(self) -> Floats:
        """Empty without frames, and where a clock that went back leaves their times in doubt."""
        if not self.live or self.timeline.t_ms[-1] != self.recording.t_ms[-1]:
            return np.empty(0)
        timing = self.live.timing
        return shown_errors_deg(
            self.timeline, timing.flip_ms + self.lag_ms, timing.drawn_deg, self.latency_ms
        )

    def _read_session(self, path: Path) -> tuple[Recording, Predictions]:
        session = read_session(path, (*RAW_COLUMNS, *STORED_COLUMNS, *TIMING_COLUMNS))
        recording = session.recording()
        timing = read_timing(session)
        source = session.messages(Status)[-1].source
        self.live = Live(
            session.header, source, timing, session.messages(Notice), session.messages(FieldLoss)
        )
        self.warnings += [f"The file {fault}." for fault in session.faults]
        self.lag_ms = timing.display_lag_ms
        if self.latency_origin == "assumed" and (measured_ms := timing.eye_to_screen_ms) is not None:
            if 1 <= measured_ms <= LONGEST_LATENCY_MS:
                self.latency_ms, self.latency_origin = round(measured_ms), "measured"
            else:
                self.warnings.append(
                    f"The frames give a delay of {measured_ms:.0f} ms from eye to screen, and only 1 to "
                    f"{LONGEST_LATENCY_MS} ms can be scored. The errors assume {self.latency_ms} ms."
                )
        return recording, stored_predictions(session, self.latency_ms)

    def _read_other(
        self, path: Path, read: Callable[[Path], Recording], *, whole: bool
    ) -> tuple[Recording, Predictions]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RecordingWarning)
            recording = read(path)
        # The page may be passed on, so it names no folder.
        self.warnings += [
            str(warning.message).replace(str(path), path.name)
            for warning in caught
            if warning.category is RecordingWarning
        ]
        return recording, fresh_predictions(recording, self.config.pipeline, self.latency_ms, whole=whole)
