"""Steps the network through a saccade, and keeps its memory of the participant's earlier ones."""

from collections.abc import Callable, Iterable
from contextlib import closing
from math import exp, hypot
from typing import NamedTuple

import numpy as np

from gazed.messages import Prediction
from gazed.pipeline import features as layout
from gazed.pipeline.hints import Hints
from gazed.pipeline.model import Model
from gazed.pipeline.motion import MergedSample, Motion
from gazed.pipeline.radius import RadiusScale
from gazed.pipeline.scorekeeper import Scorekeeper

_GAZE_LAGS_MS = np.array(layout.GAZE_LAGS_MS)
_PUPIL_LAGS_MS = np.array(layout.PUPIL_LAGS_MS)
_ORIGIN_LAG_MS = np.array([layout.ORIGIN_LAG_MS])
_LARGEST_LOG_RADIUS = 4.0
_LEAST_LEAD_DEG = 0.1

# A hint moves the landing point fully. It moves a point of the path less, since that point is already placed
# for the case that the eye has landed by then, and hardly at all if the landing is due much later.
_PATH_SHARE, _PATH_POWER = 0.5, 3.5
_PATH_MS = layout.PATH_STEP_MS * np.arange(layout.PATH_LENGTH)
_HINT_SHARES = [  # by whole milliseconds to the landing
    np.append(1, _PATH_SHARE * np.minimum(_PATH_MS / max(left_ms, 1), 1) ** _PATH_POWER)
    for left_ms in range(100)
]


class Reading(NamedTuple):
    """What the network says of the newest sample, apart from positions."""

    log_radius: float
    to_landing_ms: float
    since_onset_ms: float
    saccade_logit: float
    blink_logit: float


class Predictor:
    """Runs the network, and makes predictions of its output.

    Args:
        model: The network.
        scorekeeper: Says how far to lean on each prediction.
        stopwatch: The time in seconds, for `infer_s`.

    Attributes:
        infer_s: Time spent here since its owner last set it to 0.
        origin_deg: Where the newest movement began.
        adapts: Whether what was learned of the participant is used and extended.
        hints: What the script expects.
        coming: In a recording, gives the samples after the newest. Its owner sets this.
    """

    def __init__(self, model: Model, scorekeeper: Scorekeeper, stopwatch: Callable[[], float]) -> None:
        self.infer_s = 0.0
        self.origin_deg = 0j
        self.hints = Hints()
        self.coming: Callable[[], Iterable[MergedSample]] | None = None
        self._model, self._tuning = model, model.tuning
        self._scorekeeper = scorekeeper
        self._stopwatch = stopwatch
        self._points = np.zeros(layout.POINT_COUNT, complex)
        self._trail_deg = self._points[: layout.ORIGIN]
        self._offsets = model.output[layout.OFFSETS].view(np.complex64)
        self._path = self._offsets[1:]
        self._reading = model.output[layout.LOG_RADIUS : layout.BLINK_LOGIT + 1].data
        # The time of the newest output, the gaze and heading that its offsets count from, and its reading.
        self._newest = (0.0, 0j, 1 + 0j, Reading(0, 0, 0, 0, 0))
        self._began_ms = self._state_ms = self._rest_ms = 0.0
        # The time, gaze, heading and row of each sample that was run ahead of its turn, the next one last.
        self._run_ahead: list[tuple[float, complex, complex, int]] = []
        self._remembered = 0
        self._radius = RadiusScale(model.tuning.radius_coverage)
        self._earlier_origins_deg: list[complex] = []
        self._landed_ms = -np.inf
        self.set_adaptation(True)

    def set_adaptation(self, on: bool) -> None:
        """Show the network its memory, or hide it.

        Args:
            on: Whether to adapt.
        """
        self.adapts = on
        self._model.memory_mask[:-1] = layout.EMPTY_SLOT
        self._model.memory_mask[: self._remembered if on else 0] = 0

    def forget_scan_path(self) -> None:
        """After a blink or a gap, the last saccades no longer lead up to the next."""
        self._earlier_origins_deg = []
        self._landed_ms = -np.inf

    def examine(self, motion: Motion) -> Reading:
        """Look at the newest sample as the possible start of a saccade.

        Args:
            motion: The eye.
        """
        started_s = self._stopwatch()
        self._model.state.fill(0)
        self._run_ahead.clear()
        self.origin_deg = origin = motion.trail_deg(_ORIGIN_LAG_MS).item()
        self._points[layout.ORIGIN : -1] = (origin, *self._earlier_origins_deg, origin, origin)[:3]
        self._began_ms = self._state_ms = motion.t_ms
        self._rest_ms = min(motion.t_ms - self._landed_ms, layout.LONGEST_REST_MS)
        reading = self._run(motion)
        self.infer_s += self._stopwatch() - started_s
        return reading

    def begin(self) -> None:
        """What `examine` last saw is a saccade."""
        self._model.state[:] = self._model.next_state
        self._radius.claims.clear()
        self.hints.begin(self.origin_deg, self.adapts)

    def must_step(self, t_ms: float) -> bool:
        """Whether the network's state is due to move on, however rarely predictions are wanted.

        Args:
            t_ms: The newest sample's time.
        """
        return t_ms - self._state_ms > self._tuning.state_step_ms

    def step(self, motion: Motion, every_sample: bool) -> Reading:
        """Follow the saccade in flight.

        Args:
            motion: The eye.
            every_sample: Whether each of the next samples will probably get a step too.
        """
        advances, (ran_ms, _, _, reading) = self.must_step(motion.t_ms), self._newest
        if reading.to_landing_ms < 0 and not advances and self._tuning.rests_after_landing:
            return Reading(reading[0], reading.to_landing_ms - (motion.t_ms - ran_ms), *reading[2:])
        started_s, ahead = self._stopwatch(), self._run_ahead
        if ahead and ahead[-1][:2] != (motion.t_ms, motion.gaze_deg):  # a sample was passed over
            ahead.clear()
        if self.coming and every_sample and not ahead and not advances and self._model.batch_features:
            self._run_until_state_moves(motion, self.coming())
        if ahead:
            _, _, heading, row = ahead.pop()
            self._model.take_from_batch(row)
            reading = self._read(motion, heading)
        else:
            reading = self._run(motion)
        if advances:
            self._model.state[:] = self._model.next_state
            self._state_ms = motion.t_ms
        self.infer_s += self._stopwatch() - started_s
        return reading

    def predict(self, motion: Motion, reading: Reading, saccade: int) -> Prediction:
        """The message for the network's newest output.

        Args:
            motion: The eye.
            reading: What `examine` or `step` has just returned.
            saccade: The saccade's number.
        """
        started_s = self._stopwatch()
        t_ms, gaze_deg, tuning, hints = motion.t_ms, motion.gaze_deg, self._tuning, self.hints
        scatter_deg, left_ms = motion.scatter_deg, max(reading.to_landing_ms, 0.0)
        committed_deg = max(tuning.committed_deg, tuning.committed_deg_ms * motion.step_ms)
        committed = abs(gaze_deg - self.origin_deg) >= committed_deg + 2 * scatter_deg
        if not committed:
            self._path /= np.maximum(
                abs(self._path) / max(tuning.max_lead_deg - scatter_deg, _LEAST_LEAD_DEG), 1
            )
        _, base_deg, heading, _ = self._newest
        positions_deg = self._offsets.astype(complex)
        positions_deg *= heading
        positions_deg += base_deg
        radius_deg = exp(min(reading.log_radius, _LARGEST_LOG_RADIUS))

        candidate, probability = None, 0.0
        if hints.active:
            move_deg, radius_deg, candidate, probability = hints.weigh(
                t_ms, gaze_deg, positions_deg.item(0), radius_deg
            )
            positions_deg += (
                move_deg * _HINT_SHARES[min(int(left_ms), len(_HINT_SHARES) - 1) if committed else -1]
            )

        if self.adapts:
            radius_deg *= self._radius.factor
        x_deg, y_deg, *path_deg = positions_deg.view(float).tolist()
        landing_deg = complex(x_deg, y_deg)
        self._radius.claims.append((t_ms, landing_deg, radius_deg))

        share = (
            self._scorekeeper.share_in_flight(motion, self.origin_deg, path_deg) if tuning.keeps_score else 1
        )
        if share < 1:
            x_deg, y_deg, *path_deg = (gaze_deg + share * (positions_deg - gaze_deg)).view(float).tolist()
            radius_deg = hypot(radius_deg, abs(complex(x_deg, y_deg) - landing_deg))
        self.infer_s += self._stopwatch() - started_s
        return Prediction(
            saccade,
            x_deg,
            y_deg,
            radius_deg,
            left_ms,
            layout.PATH_STEP_MS,
            path_deg,
            hints.number,
            candidate,
            probability,
            t_ms=t_ms,
        )

    def finish(self, landed_ms: float, landed_deg: complex) -> None:
        """Remember the saccade that has landed. Its summary came with the last step, so this is a copy.

        Args:
            landed_ms: When it landed.
            landed_deg: Where.
        """
        self._earlier_origins_deg = [self.origin_deg, *self._earlier_origins_deg[:1]]
        self._landed_ms = landed_ms
        if self.hints.active:
            self.hints.learn(landed_ms, landed_deg)
        if self.adapts:
            self._radius.learn(landed_ms, landed_deg)
            memory = self._model.memory
            memory[1:-1] = memory[:-2]
            memory[0] = self._model.summary
            self._remembered = min(self._remembered + 1, len(memory) - 1)
            self._model.memory_mask[: self._remembered] = 0

    def rehearse(self, motion: Motion) -> None:
        """Run the network and keep nothing of it.

        Args:
            motion: The eye.
        """
        model = self._model
        summary, output, newest = model.summary.copy(), model.output.copy(), self._newest
        self._run(motion)
        if self.hints.active:
            self.hints.rehearse(motion.gaze_deg)
        model.summary[:], model.output[:], self._newest = summary, output, newest

    def _run(self, motion: Motion) -> Reading:
        heading = self._write_features(motion, self._model.features)
        self._model.run()
        return self._read(motion, heading)

    def _read(self, motion: Motion, heading: complex) -> Reading:
        reading = Reading._make(self._reading)
        self._newest = (motion.t_ms, motion.gaze_deg, heading, reading)
        return reading

    def _run_until_state_moves(self, motion: Motion, coming: Iterable[MergedSample]) -> None:
        """These samples all start from one state, so none depends on another's output."""
        with closing(motion.previews(coming)) as previews:
            for (row, features), _ in zip(enumerate(self._model.batch_features), previews, strict=False):
                heading = self._write_features(motion, features)
                self._run_ahead.insert(0, (motion.t_ms, motion.gaze_deg, heading, row))
                if self.must_step(motion.t_ms):
                    break
        self._model.run_batch()

    def _write_features(self, motion: Motion, features: np.ndarray) -> complex:
        self._trail_deg[:] = motion.trail_deg(_GAZE_LAGS_MS)
        features[layout.PUPIL_RATIOS] = motion.pupil_log_ratios(_PUPIL_LAGS_MS)
        features[layout.ELAPSED_MS] = motion.t_ms - self._began_ms
        features[layout.STEP_MS] = motion.t_ms - self._state_ms
        features[layout.REST_MS] = self._rest_ms
        return complex(layout.write_features(features, self._points))
