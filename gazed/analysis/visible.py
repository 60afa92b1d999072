"""How far from gaze a stimulus is seen just after each saccade, on a modelled display.

Four frame loops draw on the same display. The usual one reads the newest sample just after the last flip.
The others read just before the next flip, predict, or do both, as gazed does. No frame is dropped.
"""

import math
from dataclasses import dataclass

import numpy as np

from gazed.analysis.predictions import Predictions
from gazed.analysis.timeline import Timeline
from gazed.formats.recording import Floats
from gazed.geometry import Scanout, Screen

SCORED_MS = 30  # after each landing, when vision is back and a lagging stimulus is still on its way

_MOST_SACCADES = 2000  # spread evenly over a longer recording
_TRIES_WANTED, _MOST_PHASES = 800, 16  # with few saccades, each is tried at several phases of the refresh


@dataclass(frozen=True)
class VisibleErrors:
    """For each saccade, the mean distance from the stimulus to gaze over `SCORED_MS` after its landing.

    Attributes:
        usual_deg: In the usual loop.
        late_deg: With late reading alone.
        predicted_deg: With prediction alone.
        gazed_deg: With both.
    """

    usual_deg: Floats
    late_deg: Floats
    predicted_deg: Floats
    gazed_deg: Floats

    @property
    def gain(self) -> float:
        """How many times smaller gazed's error is than the usual loop's."""
        return self._gain(self.gazed_deg)

    @property
    def late_gain(self) -> float:
        """The same for late reading alone."""
        return self._gain(self.late_deg)

    @property
    def predicted_gain(self) -> float:
        """The same for prediction alone."""
        return self._gain(self.predicted_deg)

    @property
    def late_share(self) -> float:
        """Late reading's share of the gain, from 0 to 1; the rest is prediction's. NaN if there is no gain.

        Gains multiply, so it is a share of the logarithm, averaged over which of the two is added first.
        """
        if not self.gain > 1:
            return math.nan
        share = math.log(self.late_gain * self.gain / self.predicted_gain) / (2 * math.log(self.gain))
        return min(max(share, 0.0), 1.0)

    def rows(self) -> list[tuple[str, float, float]]:
        """Each loop's name, mean error in degrees, and gain."""
        loops = {
            "The usual loop": self.usual_deg,
            "Prediction alone": self.predicted_deg,
            "Late reading alone": self.late_deg,
            "gazed: both": self.gazed_deg,
        }
        return [(name, float(errors.mean()), self._gain(errors)) for name, errors in loops.items()]

    def _gain(self, errors_deg: Floats) -> float:
        return float(self.usual_deg.mean()) / max(float(errors_deg.mean()), 1e-9)


def visible_errors(
    timeline: Timeline, predictions: Predictions, screen: Screen | None, scanout: Scanout
) -> VisibleErrors | None:
    """Show a recording's gaze on a modelled display, in each of the four loops.

    Args:
        timeline: The recording, with its reference saccades.
        predictions: What the pipeline made of the same samples.
        screen: Says which row gaze is on; without it, gaze is taken to be at mid-height.
        scanout: The display.

    Returns:
        None if there is no saccade to score.
    """
    refresh_ms, leads_ms = scanout.refresh_ms, scanout.sample_ages_ms()
    reach = math.ceil(scanout.lit_after_ms(1) + refresh_ms + leads_ms[0]) + 1
    landings = timeline.saccades[:, 1]
    landings = landings[(landings >= reach) & (landings + SCORED_MS < len(timeline.grid_ms))]
    covered = predictions.covered[timeline.newest_row]
    landings = landings[covered[landings - reach] & covered[landings + SCORED_MS]]
    landings = landings[:: len(landings) // _MOST_SACCADES + 1]
    phases = min(max(_TRIES_WANTED // max(len(landings), 1), 1), _MOST_PHASES)

    def predicted_deg(sample: int, flip_ms: float) -> tuple[float, float]:
        placement = predictions.placement_at(sample)
        if placement.sample:  # whose clock may have gone back, unlike the timeline's
            flip_ms += placement.sample.t_ms - timeline.t_ms[sample]
        after_ms = scanout.aim_after_ms(lambda ms: _row(screen, placement.position_deg(flip_ms + ms)[1]))
        return placement.position_deg(flip_ms + after_ms)

    def errors_deg(landing: int, phase_ms: float) -> list[float]:
        true_deg, by_ms = _after_landing(timeline, landing, screen, scanout)
        refreshes, frame = np.unique((by_ms - phase_ms) // refresh_ms, return_inverse=True)
        flips_ms = refreshes * refresh_ms + phase_ms
        held, predicted = [], []
        for lead_ms in leads_ms:
            samples = np.maximum(timeline.t_ms.searchsorted(flips_ms - lead_ms, "right") - 1, 0)
            held.append(timeline.gaze_deg[samples].tolist())
            predicted.append(list(map(predicted_deg, samples.tolist(), flips_ms.tolist())))
        return np.linalg.norm(np.array(held + predicted)[:, frame] - true_deg, axis=2).mean(axis=1).tolist()

    tries = [
        errors_deg(landing, refresh_ms * step / phases) for landing in landings for step in range(phases)
    ]
    errors = np.reshape(tries, (-1, phases, 4)).mean(axis=1)
    errors = errors[np.isfinite(errors).all(axis=1)]
    return VisibleErrors(*errors.T) if len(errors) else None


def errors_of_frames_deg(
    timeline: Timeline, flips_ms: Floats, drawn_deg: Floats, screen: Screen | None, scanout: Scanout
) -> Floats:
    """The same error for frames that were really flipped, one for each saccade that they span.

    Args:
        timeline: The recording, with its reference saccades.
        flips_ms: When each frame was flipped, on the timeline's clock.
        drawn_deg: Where each frame had the stimulus.
        screen: Says which row gaze is on; without it, gaze is taken to be at mid-height.
        scanout: The display.
    """
    errors_deg = []
    for landing in timeline.saccades[:, 1]:
        true_deg, by_ms = _after_landing(timeline, landing, screen, scanout)
        frames = flips_ms.searchsorted(by_ms, "right") - 1
        if frames[0] >= 0 and frames[-1] < len(flips_ms) - 1:
            errors_deg.append(np.linalg.norm(drawn_deg[frames] - true_deg, axis=1).mean())
    return np.array(errors_deg)


def _after_landing(
    timeline: Timeline, landing: int, screen: Screen | None, scanout: Scanout
) -> tuple[Floats, Floats]:
    """Gaze at each scored millisecond, and the time by which the frame then on its row had been flipped."""
    scored = slice(landing, landing + SCORED_MS)
    true_deg = timeline.grid_deg[scored]
    return true_deg, timeline.grid_ms[scored] - scanout.lit_after_ms(_row(screen, true_deg[0, 1]))


def _row(screen: Screen | None, y_deg: float) -> float:
    return screen.row(y_deg) if screen else 0.5
