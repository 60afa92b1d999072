"""When each display change was seen, relative to the fixation that it was meant to precede."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazed.analysis.detection import SHORTEST_FIXATION_MS
from gazed.analysis.script_pixels import NUMBER, ScriptPixels
from gazed.analysis.timeline import Timeline
from gazed.geometry import NOMINAL_SCREEN, Scanout, Screen

STARTED = "DISPLAY CHANGE STARTED"
COMPLETED = "DISPLAY CHANGE COMPLETED"
SACCADE_REACH_MS = 100  # a change that starts this soon after a landing belongs to that saccade
HOOK_MS = 80  # by this long after a boundary fires, the eye has come to rest
_FIRING_REACH_MS = 250  # a change that starts later than this is not the boundary's
_ROW_LAG = re.compile(rf"DISPLAY LAG row_ms=({NUMBER})")  # from the next flip to light at gaze
_FIRED = re.compile(rf"BOUNDARY FIRED x_px=({NUMBER}) direction=(left|right)")

Verdict = Literal["on time", "late", "in fixation", "unclear"]


@dataclass(frozen=True)
class DisplayChange:
    """One change of the display.

    Attributes:
        start_ms: When it was triggered.
        end_ms: When it was lit on the screen.
        verdict: "in fixation" is late by an unknown amount; "unclear" means that gaze was lost.
        after_fixation_start_ms: From the saccade's landing to `end_ms`; negative if still in flight.
        hook: Whether gaze was back before the boundary HOOK_MS after it fired; None if that is unknown.
    """

    start_ms: float
    end_ms: float
    verdict: Verdict
    after_fixation_start_ms: float | None
    hook: bool | None

    @property
    def is_late(self) -> bool:
        """Whether the participant is known to have been fixating when it appeared."""
        return self.verdict in ("late", "in fixation")


@dataclass(frozen=True)
class ChangeCounts:
    """Display changes, summed up. A count that may be more than zero, but is not known to be, is None.

    Attributes:
        display_changes: All of them.
        late_changes: Those seen after the fixation had begun.
        unclear_changes: Those that could not be timed.
        late_share: Of those that could be timed.
        hooks: Those after which gaze was back before the boundary.
        good_changes: Those seen in time, and not known to be hooks.
        first_change_ms: The first one's time from the start of the fixation.
        latest_change_ms: The largest such time.
    """

    display_changes: int
    late_changes: int | None
    unclear_changes: int
    late_share: float | None
    hooks: int | None
    good_changes: int
    first_change_ms: float | None
    latest_change_ms: float | None

    @classmethod
    def of(cls, changes: list[DisplayChange]) -> "ChangeCounts":
        """Count them.

        Args:
            changes: Those of a trial or a recording, in order.
        """
        late, hooks = sum(c.is_late for c in changes), sum(c.hook is True for c in changes)
        unclear = sum(c.verdict == "unclear" for c in changes)
        timed_ms = [c.after_fixation_start_ms for c in changes if c.after_fixation_start_ms is not None]
        return cls(
            display_changes=len(changes),
            late_changes=None if unclear and not late else late,
            unclear_changes=unclear,
            late_share=late / (len(changes) - unclear) if len(changes) > unclear else None,
            hooks=None if any(c.hook is None for c in changes) and not hooks else hooks,
            good_changes=sum(c.verdict == "on time" and not c.hook for c in changes),
            first_change_ms=changes[0].after_fixation_start_ms if changes else None,
            latest_change_ms=max(timed_ms, default=None),
        )


def find_changes(timeline: Timeline, screen: Screen | None, display: Scanout | float) -> list[DisplayChange]:
    """Time each DISPLAY CHANGE COMPLETED against the detected saccades.

    Args:
        timeline: The recording.
        screen: Its screen, without which no hook can be told.
        display: For a change with no DISPLAY LAG message: how the display lights its rows; or only its lag,
            in milliseconds.
    """
    events, messages = timeline.events, timeline.messages or []
    onsets_ms, landings_ms = timeline.spans_ms(events.flights).T.copy()
    fixation_edges_ms = timeline.spans_ms(events.fixations).ravel()
    pixels = ScriptPixels(messages, screen)

    def judge(started_ms: float, seen_ms: float) -> tuple[Verdict, float | None]:
        triggering, saccade = onsets_ms.searchsorted([started_ms, seen_ms], "right") - 1
        if triggering < saccade:
            # A later saccade makes a change on time only if the eye did not rest while it waited.
            if triggering >= 0 and started_ms <= landings_ms[triggering] + SACCADE_REACH_MS:
                if onsets_ms[saccade] - landings_ms[triggering] >= SHORTEST_FIXATION_MS:
                    saccade = triggering
            elif onsets_ms[saccade] - started_ms >= SHORTEST_FIXATION_MS:
                return "in fixation", None
        if saccade < 0 or started_ms > landings_ms[saccade] + SACCADE_REACH_MS:
            is_fixating = fixation_edges_ms.searchsorted(seen_ms, "right") % 2
            return "in fixation" if is_fixating else "unclear", None
        after_ms = float(seen_ms - landings_ms[saccade])
        return "late" if after_ms > 0 else "on time", after_ms

    def lit_after_ms(flip_ms: float) -> float:
        if not isinstance(display, Scanout):
            return display
        _, y_deg = timeline.gaze_at(flip_ms + display.lag_ms)
        return display.lit_after_ms((screen or NOMINAL_SCREEN).row(y_deg))

    def is_hook(fired_ms: float, x_px: float, direction: str) -> bool | None:
        x_deg, _ = timeline.gaze_at(fired_ms + HOOK_MS)
        if not screen or np.isnan(x_deg):
            return None
        boundary_deg, _ = screen.to_deg(*pixels.on_screen(np.array([x_px, 0.0]), fired_ms))
        return bool(x_deg < boundary_deg if direction == "right" else x_deg > boundary_deg)

    changes = []
    started_ms: float | None = None
    firing: tuple[float, float, str] | None = None
    row_lag_ms: float | None = None
    for t_ms, text in messages:
        if text.startswith(STARTED):
            started_ms = t_ms
        elif text.startswith("TRIALID"):
            started_ms = firing = row_lag_ms = None
        elif stated := _ROW_LAG.match(text):
            row_lag_ms = float(stated[1])
        elif fired := _FIRED.match(text):
            firing = t_ms, float(fired[1]), fired[2]
        elif text.startswith(COMPLETED):
            started_ms = t_ms if started_ms is None else started_ms
            seen_ms = t_ms + (lit_after_ms(t_ms) if row_lag_ms is None else row_lag_ms)
            hook = is_hook(*firing) if firing and started_ms - firing[0] <= _FIRING_REACH_MS else None
            changes.append(DisplayChange(started_ms, seen_ms, *judge(started_ms, seen_ms), hook))
            started_ms = firing = row_lag_ms = None
    return changes
