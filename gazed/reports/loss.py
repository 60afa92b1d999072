"""How much gaze is missing, and why."""

from dataclasses import dataclass

import numpy as np

from gazed.analysis.grid import runs
from gazed.analysis.timeline import Timeline

LONGEST_BLINK_MS = 500
_LONGEST_SKIP_MS = 1000  # anything longer is a pause in recording


@dataclass(frozen=True)
class Loss:
    samples: int
    recorded_s: float
    lost_share: float  # of samples, in which no eye was seen
    brief_losses: int
    long_losses: int
    longest_ms: float
    skipped_samples: int  # absent within a block, going by the timestamps


def measure_loss(timeline: Timeline) -> Loss:
    steps_ms = np.diff(timeline.t_ms, append=timeline.t_ms[-1] + timeline.period_ms)
    steps_ms[timeline.blocks[:, 1]] = timeline.period_ms
    steps_ms[steps_ms > _LONGEST_SKIP_MS] = timeline.period_ms
    elapsed_ms = np.append(0, np.cumsum(steps_ms))
    lost = np.isnan(timeline.gaze_deg[:, 0])
    starts, stops = runs(lost).T
    losses_ms = elapsed_ms[stops] - elapsed_ms[starts]
    long_steps_ms = steps_ms[steps_ms > 1.5 * timeline.period_ms]
    return Loss(
        samples=len(lost),
        recorded_s=float(elapsed_ms[-1]) / 1000,
        lost_share=float(lost.mean()),
        brief_losses=int((losses_ms <= LONGEST_BLINK_MS).sum()),
        long_losses=int((losses_ms > LONGEST_BLINK_MS).sum()),
        longest_ms=float(losses_ms.max(initial=0)),
        skipped_samples=int((np.round(long_steps_ms / timeline.period_ms) - 1).sum()),
    )
