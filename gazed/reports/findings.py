"""Everything that a report says, worked out from one recording."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from gazed.analysis.display_changes import ChangeCounts
from gazed.analysis.grid import span_means
from gazed.analysis.predictions import STORED_COLUMNS, fresh_predictions, stored_predictions
from gazed.analysis.scoring import measure_accuracy, shown_errors_deg
from gazed.analysis.stability import measure_stability
from gazed.analysis.tables import Tabulator, display_of
from gazed.analysis.timeline import Timeline
from gazed.analysis.visible import visible_errors
from gazed.config import Config
from gazed.formats.recording import Floats, Recording, RecordingWarning
from gazed.formats.session.layout import Header
from gazed.formats.session.reader import RAW_COLUMNS, Session, is_session, read_session
from gazed.geometry import Scanout
from gazed.messages import Hint
from gazed.reports.calibration import TrackerAccuracy, logged_calibrations, validations_in_use
from gazed.reports.timing import TIMING_COLUMNS, Timing, read_timing
from gazed.wire.calibration import Calibration
from gazed.wire.protocol import FieldLoss, Notice, SourceTraits, Status

USUAL_LATENCY_MS = 20
LONGEST_LATENCY_MS = 100
_FIRST_COLUMNS = (
    *("trial", "label", "start_ms", "duration_ms", "samples", "saccades", "lost_share"),
    *("hold_error_deg", "predicted_error_deg", "display_changes", "late_changes", "unclear_changes"),
    *("late_share", "first_change_ms", "latest_change_ms"),
)


@dataclass(frozen=True)
class Live:
    """What only a session file has."""

    header: Header
    source: str
    traits: SourceTraits
    timing: Timing
    notices: list[Notice]
    field_loss: list[FieldLoss]
    has_hints: bool


class Quality:
    """What can be said of a recording without scoring predictions: enough for its row in a study.

    Args:
        path: A session, or any other recording.
        read: Reads a file that is not a session.
        config: Gives the display's lag for such a file.
        refresh_hz: The display's rate, for timing the changes in a file that does not say.
        columns: A session's further columns to read.

    Attributes:
        live: None for a file that is not a session.
        warnings: What was left out or assumed, in words.
        display: How the display lit its rows; or only its lag in milliseconds.
        tabulator: Has the trials, the display changes and the loss.
        validations: Those under which gaze was recorded.
    """

    def __init__(
        self,
        path: Path,
        read: Callable[[Path], Recording],
        config: Config | None = None,
        refresh_hz: float | None = None,
        columns: tuple[str, ...] = (),
    ) -> None:
        self.config = config or Config()
        self.warnings: list[str] = []
        with self._noting_warnings(path):
            wanted = (*RAW_COLUMNS, *TIMING_COLUMNS, *columns)
            self._session = session = read_session(path, wanted) if is_session(path) else None
            self.recording = recording = session.recording() if session else read(path)
            self.display = display_of(recording, config.display.lag_ms if config else None, refresh_hz)
            self.timeline = Timeline(recording)
            self.tabulator = Tabulator(recording, self.timeline, self.display)
        self.live = self._live(session) if session else None
        self.validations = validations_in_use(recording)

    @property
    def lag_ms(self) -> float:
        """From a flip to light at mid-height; 0 if nothing says."""
        return self.display.lag_ms if isinstance(self.display, Scanout) else self.display

    def _live(self, session: Session) -> Live:
        self.warnings += [f"The file {fault}." for fault in session.faults]
        return Live(
            session.header,
            session.messages(Status)[-1].source,
            session.traits,
            read_timing(session, self.lag_ms),
            session.messages(Notice),
            session.messages(FieldLoss),
            any(hint.points_deg for hint in session.messages(Hint)),
        )

    @contextmanager
    def _noting_warnings(self, path: Path) -> Iterator[None]:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", RecordingWarning)
            yield
        self.warnings += [
            without_folder(str(each.message), path) for each in caught if each.category is RecordingWarning
        ]


def without_folder(text: str, path: Path) -> str:
    """A message about a file, fit for a page that may be passed on.

    Args:
        text: The message.
        path: The file that it names.
    """
    return text.replace(str(path), path.name)


class Findings(Quality):
    """All that the report of one recording shows.

    Args:
        path: A session, or any other recording.
        read: Reads a file that is not a session.
        config: For such a file: the pipeline's settings and the display's lag.
        latency_ms: The delay from eye to screen at which to score. The default is a session's own, else 20.
        whole: Predict on all of a long file.
        refresh_hz: Also score what would have been seen on a display with this rate.

    Attributes:
        latency_origin: "given", "measured" or "assumed".
        accuracy: The errors with and without prediction; None if there is no saccade to score.
        scanout: The display that `refresh_hz` describes, if it was given.
        visible: What would have been seen on that display; None if there is no saccade to score.
        trials: The table of trials, as the CSV file has it.
        variables: The columns of that table that are trial variables.
    """

    def __init__(
        self,
        path: Path,
        read: Callable[[Path], Recording],
        config: Config | None = None,
        latency_ms: int | None = None,
        *,
        whole: bool = False,
        refresh_hz: float | None = None,
    ) -> None:
        super().__init__(path, read, config, refresh_hz, STORED_COLUMNS)
        self.latency_ms, self.latency_origin = (latency_ms, "given") if latency_ms else self._own_latency()
        if session := self._session:
            self.predictions = stored_predictions(session, self.latency_ms)
        else:
            settings = self.config.pipeline
            self.predictions = fresh_predictions(self.recording, settings, self.latency_ms, whole=whole)
        self.accuracy = measure_accuracy(self.timeline, self.predictions, self.latency_ms)
        self.scanout = self.visible = None
        if refresh_hz:
            # Not a session's own lag, which belongs to its own refresh rate.
            self.scanout = Scanout.at_rate(refresh_hz, self.config.display.lag_ms)
            self.visible = visible_errors(
                self.timeline, self.predictions, self.recording.screen, self.scanout
            )
        self.loss, self.changes = self.tabulator.loss, self.tabulator.changes
        self.change_counts = ChangeCounts.of(self.changes)
        self.tracker_accuracy = TrackerAccuracy.of(self.validations)
        self.calibrations: list[Calibration] = (session and session.calibrations) or logged_calibrations(
            self.recording
        )
        self.stability = measure_stability(self.tabulator)
        self.trials, self.variables = self._trial_table()

    @property
    def shown_errors_deg(self) -> Floats:
        """Empty without frames, and where a clock that went back leaves their times in doubt."""
        if not self.live or self.timeline.t_ms[-1] != self.recording.t_ms[-1]:
            return np.empty(0)
        timing = self.live.timing
        return shown_errors_deg(self.timeline, timing.lit_ms, timing.drawn_deg, self.latency_ms)

    @property
    def fallback_shares(self) -> tuple[float, float]:
        """The shares of the samples for which prediction did not pay: in saccades, and between them."""
        fallbacks, t_ms = self.predictions.fallbacks, self.recording.t_ms[self.predictions.covered]
        states = np.array(
            [(False, False), *((each.in_saccades, each.between_saccades) for each in fallbacks)]
        )
        changed_ms = np.maximum.accumulate([-np.inf, *(each.t_ms for each in fallbacks)])
        counts = np.bincount(changed_ms.searchsorted(t_ms, "right") - 1, minlength=len(states))
        in_saccades, between_saccades = (counts @ states / len(t_ms)).tolist()
        return in_saccades, between_saccades

    def _own_latency(self) -> tuple[int, str]:
        measured_ms = self.live.timing.eye_to_screen_ms if self.live else None
        if measured_ms is not None and 1 <= measured_ms <= LONGEST_LATENCY_MS:
            return round(measured_ms), "measured"
        if measured_ms is not None:
            self.warnings.append(
                f"The frames give a delay of {measured_ms:.0f} ms from eye to screen, and only 1 to "
                f"{LONGEST_LATENCY_MS} ms can be scored. The errors assume {USUAL_LATENCY_MS} ms."
            )
        return USUAL_LATENCY_MS, "assumed"

    def _trial_table(self) -> tuple[pl.DataFrame, list[str]]:
        table = self.tabulator.events(reserved=_FIRST_COLUMNS).trials.rename({"trial_label": "label"})
        variables = table.columns[table.columns.index("latest_change_ms") + 1 :]
        columns = {column.name: column for column in table}
        accuracy = self.accuracy
        scored_ms = self.timeline.grid_ms[accuracy.saccades[:, 0]] if accuracy else np.empty(0)
        spans = scored_ms.searchsorted(np.column_stack([table["start_ms"], table["end_ms"]]))
        for kind in ("hold", "predicted"):
            errors_deg = getattr(accuracy.after_landing, f"{kind}_deg") if accuracy else np.empty(0)
            columns[f"{kind}_error_deg"] = pl.Series(span_means(errors_deg, spans), nan_to_null=True)
        return pl.DataFrame({name: columns[name] for name in _FIRST_COLUMNS} | columns), variables
