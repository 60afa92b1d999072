"""A session's latency by stage, and the frames that its script showed."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from gazed.formats.recording import Floats
from gazed.formats.session.reader import Session
from gazed.wire.protocol import Frame, Latency, StageLatency

TIMING_COLUMNS = ("seq", "acquired_to_sent_ms")
READ_LATE = "late"
# Why gaze was not read just before the flip, by Frame.late_read.
REASONS_NOT_LATE = {
    "off": "the script turned it off",
    "measuring": "the refresh was still being measured",
    "unlocked": "flips were not tied to a refresh (no vsync, a compositor, or variable refresh)",
    "no spare time": "the frame had no time to spare",
}


@dataclass(frozen=True)
class Timing:
    """How long things took in one session.

    Attributes:
        stages: The monitor's last summary, which counts from the daemon's start.
        in_daemon_ms: From arrival to publishing, for each sample of this file.
        samples_dropped: As the daemon counted them; None if it gave no count.
        display_lag_ms: From a flip to light at mid-height.
        lit_ms: For each frame, when the row at gaze lit up.
        drawn_deg: For each frame, where the stimulus was.
        sample_age_ms: For each frame, the age at the flip of the sample that placed it.
        frames_dropped: None if the script reported no frames.
        late_reading: How many frames had each `Frame.late_read`; empty if the session does not say.
    """

    stages: dict[str, StageLatency]
    in_daemon_ms: Floats
    samples_dropped: int | None
    display_lag_ms: float
    lit_ms: Floats
    drawn_deg: Floats
    sample_age_ms: Floats
    frames_dropped: int | None
    late_reading: Counter[str]

    @property
    def broken_budgets(self) -> list[str]:
        """The stages whose 99th percentile is over budget."""
        return [name for name, stage in self.stages.items() if stage.p99_ms > stage.budget_ms]

    @property
    def eye_to_screen_ms(self) -> float | None:
        """The usual delay from a sample to light; None without frames."""
        return float(np.median(self.sample_age_ms)) + self.display_lag_ms if len(self.lit_ms) else None

    @property
    def read_late_share(self) -> float | None:
        """The share of frames for which gaze was read just before the flip; None if that is unknown."""
        return self.late_reading[READ_LATE] / self.late_reading.total() if self.late_reading else None

    @property
    def reasons_not_late(self) -> list[tuple[str, float]]:
        """Each reason for not reading late, in words, with its share of frames; the commonest first."""
        return [
            (REASONS_NOT_LATE.get(reason, reason), count / self.late_reading.total())
            for reason, count in self.late_reading.most_common()
            if reason != READ_LATE
        ]


def read_timing(session: Session, display_lag_ms: float) -> Timing:
    """Gather a session's timing.

    Args:
        session: Read with TIMING_COLUMNS.
        display_lag_ms: For frames that do not say when they were lit.
    """
    summaries = session.messages(Latency)
    earlier = [summary for summary in summaries if summary.seq < session.columns["seq"][0]]
    dropped_earlier = earlier[-1].samples_dropped if earlier else 0
    frames = session.messages(Frame)
    rows = np.array(
        [
            (
                f.flip_ms + (display_lag_ms if f.lit_after_ms is None else f.lit_after_ms),
                f.x_deg,
                f.y_deg,
                f.sample_age_ms,
            )
            for f in frames
        ]
    ).reshape(-1, 4)
    rows = rows[np.isfinite(rows).all(axis=1)]
    return Timing(
        stages={name: s for name, s in summaries[-1].stages.items() if s.count} if summaries else {},
        in_daemon_ms=session.columns["acquired_to_sent_ms"],
        samples_dropped=max(summaries[-1].samples_dropped - dropped_earlier, 0) if summaries else None,
        display_lag_ms=display_lag_ms,
        lit_ms=rows[:, 0],
        drawn_deg=rows[:, 1:3],
        sample_age_ms=rows[:, 3],
        frames_dropped=sum(frame.frames_dropped for frame in frames) if frames else None,
        late_reading=Counter(frame.late_read for frame in frames if frame.late_read),
    )
