"""Latency by stage, from a session."""

from dataclasses import dataclass

import numpy as np

from gazed.formats.recording import Floats
from gazed.formats.session.reader import Session
from gazed.wire.protocol import Frame, Latency, StageLatency, Status

TIMING_COLUMNS = ("seq", "acquired_to_sent_ms")


@dataclass(frozen=True)
class Timing:
    stages: dict[str, StageLatency]  # the monitor's last summary, which counts from the daemon's start
    in_daemon_ms: Floats  # for each sample of this file
    samples_dropped: int | None
    display_lag_ms: float
    flip_ms: Floats  # this and the rest: for each frame
    drawn_deg: Floats
    sample_age_ms: Floats
    frames_dropped: int

    @property
    def broken_budgets(self) -> list[str]:
        return [name for name, stage in self.stages.items() if stage.p99_ms > stage.budget_ms]

    @property
    def eye_to_screen_ms(self) -> float | None:
        return float(np.median(self.sample_age_ms)) + self.display_lag_ms if len(self.flip_ms) else None


def read_timing(session: Session) -> Timing:
    summaries = session.messages(Latency)
    earlier = [summary for summary in summaries if summary.seq < session.columns["seq"][0]]
    dropped_earlier = earlier[-1].samples_dropped if earlier else 0
    frames = session.messages(Frame)
    rows = np.array([(f.flip_ms, f.x_deg, f.y_deg, f.sample_age_ms) for f in frames]).reshape(-1, 4)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return Timing(
        stages={name: s for name, s in summaries[-1].stages.items() if s.count} if summaries else {},
        in_daemon_ms=session.columns["acquired_to_sent_ms"],
        samples_dropped=summaries[-1].samples_dropped - dropped_earlier if summaries else None,
        display_lag_ms=session.messages(Status)[-1].display_lag_ms,
        flip_ms=rows[:, 0],
        drawn_deg=rows[:, 1:3],
        sample_age_ms=rows[:, 3],
        frames_dropped=sum(frame.frames_dropped for frame in frames),
    )
