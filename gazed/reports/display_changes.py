"""When each display change was seen, relative to the fixation that it was meant to precede."""

from dataclasses import dataclass
from typing import Literal

from gazed.analysis.timeline import Timeline

STARTED = "DISPLAY CHANGE STARTED"
COMPLETED = "DISPLAY CHANGE COMPLETED"
SACCADE_REACH_MS = 100  # a change that starts this soon after a landing belongs to that saccade

Verdict = Literal["on time", "late", "in fixation", "unclear"]


@dataclass(frozen=True)
class DisplayChange:
    started_ms: float
    verdict: Verdict
    after_fixation_start_ms: float | None = None  # negative if the eye was still in flight

    @property
    def is_late(self) -> bool:
        return self.verdict in ("late", "in fixation")


def find_changes(timeline: Timeline, messages: list[tuple[float, str]], lag_ms: float) -> list[DisplayChange]:
    onsets_ms, landings_ms = timeline.grid_ms[timeline.saccades.T].copy()

    def judge(started_ms: float, seen_ms: float) -> DisplayChange:
        saccade = onsets_ms.searchsorted(started_ms, "right") - 1
        start, stop = timeline.grid_ms.searchsorted([started_ms - SACCADE_REACH_MS, seen_ms])
        if saccade >= 0 and started_ms <= landings_ms[saccade] + SACCADE_REACH_MS:
            after_ms = float(seen_ms - landings_ms[saccade])
            return DisplayChange(started_ms, "late" if after_ms > 0 else "on time", after_ms)
        # A blink, or a saccade too small for the reference rule, may have hidden the change.
        if start >= stop or timeline.moving[start:stop].any() or timeline.near_loss[start:stop].any():
            return DisplayChange(started_ms, "unclear")
        return DisplayChange(started_ms, "in fixation")

    changes = []
    started_ms = None
    for t_ms, text in messages:
        if text.startswith(STARTED):
            started_ms = t_ms
        elif text.startswith(COMPLETED):
            changes.append(judge(t_ms if started_ms is None else started_ms, t_ms + lag_ms))
            started_ms = None
    return changes
