"""How much gaze is missing: the eye was not seen, or no samples were recorded."""

from collections.abc import Sequence

import numpy as np

from gazed.analysis.grid import runs
from gazed.analysis.timeline import Timeline
from gazed.analysis.trials import Trial
from gazed.formats.recording import Floats

LONGEST_BLINK_MS = 500
_SHORTEST_PAUSE_MS = 1000  # outside trials, and with no cause stated, such a gap is a pause in recording


class Loss:
    """Time without gaze, as a share of the time in which there should have been some.

    Args:
        timeline: The recording.
        trials: A gap between two samples of one trial is a loss.
        stated_gaps: The start, end and cause of each gap that the file knows of. Those are always losses.
            One whose end is unknown lasts until the next sample, or else the last message.

    Attributes:
        samples: How many there are.
        recorded_ms: The time that they cover.
        unseen_ms: The part of it in which no eye was seen.
        gaps_ms: The start and end of each stretch without samples that counts as lost.
        losses_ms: The length of each loss, of either kind.
        skipped_samples: Those absent from gaps too short to be losses, going by the timestamps.
    """

    def __init__(
        self, timeline: Timeline, trials: list[Trial], stated_gaps: Sequence[tuple[float, float, str]] = ()
    ) -> None:
        t_ms, period_ms = timeline.t_ms, timeline.period_ms
        steps_ms = np.diff(t_ms, append=np.inf)
        ends_block = np.zeros(len(t_ms), bool)
        ends_block[timeline.blocks[:, 1]] = True
        before_gap = ends_block | (steps_ms > timeline.bridged_ms)
        is_loss = ~ends_block & (steps_ms < _SHORTEST_PAUSE_MS)
        for trial in trials:
            if trial.is_marked:
                # Without TRIAL_RESULT a trial runs to the next, so a new block in it may be the next one's.
                is_loss[trial.rows][:-1] = ~ends_block[trial.rows][:-1] | (trial.result is not None)

        def gaps_after(chosen: np.ndarray) -> Floats:
            return np.column_stack([t_ms[chosen] + period_ms, t_ms[chosen] + steps_ms[chosen]])

        gaps = [gaps_after(before_gap & is_loss)]
        unsampled_ms = np.vstack([[-np.inf, t_ms[0]], gaps_after(before_gap)])
        last_message_ms = timeline.messages[-1][0] if timeline.messages else -np.inf
        for start_ms, end_ms, _ in stated_gaps:
            if end_ms == np.inf:
                end_ms = (
                    t_ms[t_ms.searchsorted(start_ms, "right")] if start_ms < t_ms[-1] else last_message_ms
                )
            gaps.append(np.clip(unsampled_ms, start_ms, max(start_ms, end_ms)))
        self.stated_gaps = stated_gaps
        self.gaps_ms = _union(np.concatenate(gaps))

        steps_ms[before_gap] = period_ms
        unseen = np.isnan(timeline.gaze_deg[:, 0])
        self._recorded_ms = np.append(0, np.cumsum(steps_ms))
        self._unseen_ms = np.append(0, np.cumsum(steps_ms * unseen))
        self.samples = len(t_ms)
        self.recorded_ms, self.unseen_ms = float(self._recorded_ms[-1]), float(self._unseen_ms[-1])
        blinks_ms = np.diff(self._recorded_ms[runs(unseen)]).ravel()
        self.losses_ms = np.append(blinks_ms, np.diff(self.gaps_ms))
        self.skipped_samples = int(np.maximum(np.round(steps_ms / period_ms) - 1, 0).sum())

    @property
    def unsampled_ms(self) -> float:
        """The lost time in which there were no samples."""
        return float(np.diff(self.gaps_ms).sum())

    @property
    def lost_share(self) -> float:
        """Of the whole recording."""
        return (self.unseen_ms + self.unsampled_ms) / (self.recorded_ms + self.unsampled_ms)

    def share_of(self, trial: Trial) -> float | None:
        """The lost share of one trial; None if nothing was recorded in it, nor should have been.

        Args:
            trial: One of the recording's trials.
        """
        unsampled_ms = np.diff(np.clip(self.gaps_ms, trial.start_ms, trial.end_ms)).sum()
        recorded_ms, unseen_ms = (
            total[trial.rows.stop] - total[trial.rows.start] for total in (self._recorded_ms, self._unseen_ms)
        )
        expected_ms = recorded_ms + unsampled_ms
        return float((unseen_ms + unsampled_ms) / expected_ms) if expected_ms else None


def _union(spans: Floats) -> Floats:
    spans = spans[spans[:, 1] > spans[:, 0]]
    starts, ends = np.sort(spans, axis=0).T
    apart = starts[1:] > ends[:-1]
    return (
        np.column_stack([starts[np.append(True, apart)], ends[np.append(apart, True)]])
        if len(spans)
        else spans
    )
