"""One page for a whole study, with a row for each participant."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from gazed.analysis.display_changes import ChangeCounts, DisplayChange
from gazed.analysis.tables import csv_text
from gazed.config import Config
from gazed.errors import GazedError
from gazed.formats.outputs import write_whole
from gazed.formats.recording import Floats, Recording
from gazed.formats.validations import Validation
from gazed.reports.calibration import TrackerAccuracy
from gazed.reports.event_files import worth_workers
from gazed.reports.findings import Quality, without_folder
from gazed.reports.methods import study_paragraph
from gazed.reports.page import render, table_path
from gazed.workers import run_jobs

TABLE = "participants"
# Two files hold one recording if most of their fixations end this close together.
_SAME_END_MS = 3
_SAME_SHARE = 0.7
_FEWEST_TO_COMPARE = 5


@dataclass(frozen=True)
class _File:
    """What a study needs of one recording: small enough to come back from a worker."""

    path: Path
    participant: str
    is_session: bool
    is_idle: bool  # a session with neither a participant nor marked trials
    trials: int
    failed_trials: int
    expected_ms: float
    lost_ms: float
    validations: list[Validation]
    changes: list[DisplayChange]
    frames: int | None
    frames_dropped: int | None
    fixation_ends_ms: Floats
    warnings: list[str]


class Study:
    """The quality of every participant's data.

    Args:
        paths: The recordings.
        read: Reads a file that is not a session.
        config: Gives the display's lag for such a file.
        refresh_hz: The display's rate, for timing the changes in a file that does not say.

    Attributes:
        participants: A row each, as the CSV file has it.
        total: The same figures for everyone together.
        left_out: Why each file that is not counted is not.
        idle: The sessions that were recorded between scripts, which are not counted either.
        warnings: What was left out of the others, or assumed.

    Raises:
        GazedError: None of the files can be read.
    """

    def __init__(
        self,
        paths: list[Path],
        read: Callable[[Path], Recording],
        config: Config | None = None,
        refresh_hz: float | None = None,
    ) -> None:
        results = run_jobs(partial(_read, read, config, refresh_hz), paths, worth_workers(paths), "Reading")
        self.left_out = [result for result in results if isinstance(result, str)]
        readable = [result for result in results if isinstance(result, _File)]
        if not readable:
            raise GazedError(f"none of the {len(paths)} files can be read. The first: {self.left_out[0]}")
        self.idle: list[str] = []
        if any(file.is_session and not file.is_idle for file in readable):
            self.idle = [
                f"{file.path.name} has no participant and no trials" for file in readable if file.is_idle
            ]
            readable = [file for file in readable if not file.is_idle]
        files: list[_File] = []
        # A session says more than its EDF or an export of it, so it is the one that is kept.
        for file in sorted(readable, key=lambda each: not each.is_session):
            if twin := next((kept for kept in files if _is_same_recording(kept, file)), None):
                self.left_out.append(f"{file.path.name} holds the same recording as {twin.path.name}")
            else:
                files.append(file)
        people: dict[str, list[_File]] = {}
        for file in sorted(files, key=lambda each: (each.participant.casefold(), each.path)):
            people.setdefault(file.participant.casefold(), []).append(file)
        self.participants = pl.DataFrame(list(map(_row, people.values())), infer_schema_length=None)
        self.total = _row(files)
        self.warnings = [
            text if file.path.name in text else f"{file.path.name}: {text}"
            for file in files
            for text in file.warnings
        ]


def write_study(study: Study, name: str, page: Path) -> None:
    """Write the page and its table of participants, both or neither.

    Args:
        study: What they show.
        name: The page's title.
        page: Where the page goes.
    """
    table = table_path(page, TABLE)
    methods = study_paragraph(study.participants, study.total)
    html = render(
        "study.html.jinja", {"study": study, "name": name, "csv_name": table.name, "methods": methods}
    )
    write_whole({page: html, table: csv_text(study.participants)}, private=True)


def _read(
    read: Callable[[Path], Recording], config: Config | None, refresh_hz: float | None, path: Path
) -> _File | str:
    try:
        quality = Quality(path, read, config, refresh_hz)
    except (GazedError, OSError) as error:
        return without_folder(str(error), path)
    tabulator, loss, timeline = quality.tabulator, quality.tabulator.loss, quality.timeline
    timing = quality.live.timing if quality.live else None
    return _File(
        path,
        tabulator.participant,
        is_session=bool(timing),
        is_idle=bool(timing) and not quality.recording.participant and not tabulator.trials[0].is_marked,
        trials=len(tabulator.trials),
        failed_trials=sum(trial.result == "-1" for trial in tabulator.trials),
        expected_ms=loss.recorded_ms + loss.unsampled_ms,
        lost_ms=loss.unseen_ms + loss.unsampled_ms,
        validations=quality.validations,
        changes=tabulator.changes,
        frames=len(timing.lit_ms) if timing and timing.frames_dropped is not None else None,
        frames_dropped=timing.frames_dropped if timing else None,
        fixation_ends_ms=timeline.spans_ms(timeline.events.fixations)[:, 1],
        warnings=quality.warnings,
    )


def _is_same_recording(kept: _File, other: _File) -> bool:
    ours_ms, theirs_ms = kept.fixation_ends_ms, other.fixation_ends_ms
    if kept.path.suffix.lower() == other.path.suffix.lower() or len(theirs_ms) < _FEWEST_TO_COMPARE:
        return False
    matched = ours_ms.searchsorted(theirs_ms + _SAME_END_MS, "right") > ours_ms.searchsorted(
        theirs_ms - _SAME_END_MS
    )
    return bool(np.mean(matched) >= _SAME_SHARE)


def _row(files: list[_File]) -> dict[str, str | float | None]:
    accuracy = TrackerAccuracy.of([each for file in files for each in file.validations])
    counts = ChangeCounts.of([change for file in files for change in file.changes])
    expected_ms = sum(file.expected_ms for file in files)
    framed = [(file.frames, file.frames_dropped or 0) for file in files if file.frames is not None]
    frames, dropped = map(sum, zip(*framed, strict=True)) if framed else (None, None)
    has_changes = bool(counts.display_changes)
    return {
        "participant": files[0].participant,
        "recordings": len(files),
        "trials": sum(file.trials for file in files),
        "failed_trials": sum(file.failed_trials for file in files),
        "duration_s": expected_ms / 1000,
        "validations": accuracy.count if accuracy else 0,
        "accuracy_mean_deg": accuracy.mean_deg if accuracy else None,
        "accuracy_max_deg": accuracy.max_deg if accuracy else None,
        "lost_share": sum(file.lost_ms for file in files) / expected_ms,
        "display_changes": counts.display_changes,
        "late_changes": counts.late_changes if has_changes else None,
        "late_share": counts.late_share,
        "unclear_changes": counts.unclear_changes,
        "hooks": counts.hooks if has_changes else None,
        "frames": frames,
        "frames_dropped": dropped,
        "dropped_share": dropped / (frames + dropped) if frames and dropped is not None else None,
        "files": "; ".join(file.path.name for file in files),
    }
