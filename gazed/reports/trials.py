"""The per-trial table."""

import csv
import re
from dataclasses import astuple, dataclass, fields
from pathlib import Path

import numpy as np

from gazed.analysis.scoring import Accuracy
from gazed.analysis.timeline import Timeline
from gazed.reports.display_changes import DisplayChange

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass(frozen=True)
class Trial:
    trial: int
    label: str
    start_ms: float
    duration_ms: float
    samples: int
    saccades: int
    lost_share: float | None
    hold_error_deg: float | None
    predicted_error_deg: float | None
    display_changes: int
    late_changes: int
    unclear_changes: int
    late_share: float | None
    first_change_ms: float | None
    latest_change_ms: float | None


def block_spans(timeline: Timeline) -> list[tuple[str, float, float]]:
    return [
        (f"block {number}", start_ms, last_ms + timeline.period_ms)
        for number, (start_ms, last_ms) in enumerate(timeline.t_ms[timeline.blocks].tolist(), 1)
    ]


def late_share(changes: list[DisplayChange]) -> float | None:
    judged = [change.is_late for change in changes if change.verdict != "unclear"]
    return sum(judged) / len(judged) if judged else None


def tabulate(
    spans: list[tuple[str, float, float]],
    timeline: Timeline,
    accuracy: Accuracy | None,
    changes: list[DisplayChange],
) -> list[Trial]:
    lost = np.isnan(timeline.gaze_deg[:, 0])
    onsets_ms = timeline.grid_ms[timeline.saccades[:, 0]]
    scored_ms = timeline.grid_ms[accuracy.saccades[:, 0]] if accuracy else np.empty(0)
    changes_ms = np.array([change.started_ms for change in changes])
    trials = []
    for number, (label, start_ms, end_ms) in enumerate(spans, 1):
        samples, saccades, scored, changed = (
            slice(*times_ms.searchsorted([start_ms, end_ms]).tolist())
            for times_ms in (timeline.t_ms, onsets_ms, scored_ms, changes_ms)
        )
        own = changes[changed]
        timed_ms = [c.after_fixation_start_ms for c in own if c.after_fixation_start_ms is not None]
        trials.append(
            Trial(
                trial=number,
                label=label,
                start_ms=start_ms,
                duration_ms=end_ms - start_ms,
                samples=samples.stop - samples.start,
                saccades=saccades.stop - saccades.start,
                lost_share=_mean(lost[samples]),
                hold_error_deg=_mean(accuracy.after_landing.hold_deg[scored]) if accuracy else None,
                predicted_error_deg=_mean(accuracy.after_landing.predicted_deg[scored]) if accuracy else None,
                display_changes=len(own),
                late_changes=sum(change.is_late for change in own),
                unclear_changes=sum(change.verdict == "unclear" for change in own),
                late_share=late_share(own),
                first_change_ms=own[0].after_fixation_start_ms if own else None,
                latest_change_ms=max(timed_ms, default=None),
            )
        )
    return trials


def write_csv(trials: list[Trial], path: Path) -> None:
    # Excel takes a file for UTF-8 only with the byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(field.name for field in fields(Trial))
        writer.writerows(map(_cell, astuple(trial)) for trial in trials)


def _cell(value: object) -> object:
    if isinstance(value, str) and _FORMULA.match(value):
        return f"'{value}"  # or a spreadsheet would run it
    return round(value, 4) if isinstance(value, float) else value


def _mean(values: np.ndarray) -> float | None:
    return float(values.mean()) if len(values) else None
