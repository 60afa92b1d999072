"""Steps the network through a saccade, and keeps its memory of the participant's earlier ones."""

from collections.abc import Callable
from math import exp
from typing import NamedTuple

import numpy as np

from gazed.pipeline import features as layout
from gazed.pipeline.model import Model
from gazed.pipeline.motion import Motion
from gazed.pipeline.radius import RadiusScale

_GAZE_LAGS_MS = np.array(layout.GAZE_LAGS_MS, float)
_PUPIL_LAGS_MS = np.array(layout.PUPIL_LAGS_MS, float)
_ORIGIN_IN_TRAIL = layout.GAZE_LAGS_MS.index(layout.ORIGIN_LAG_MS)
# The state moves on at about the pace that it was trained at, however often predictions are asked for.
_STATE_STEP_MS = 3.9
# Until the eye has gone this far beyond the noise it may be a microsaccade, and the stimulus keeps near it.
_COMMITTED_DEG = 0.1
_LEASH_DEG = 0.9


class Estimate(NamedTuple):
    positions_deg: list[float]  # x, y of the landing point, then of each point of the path
    radius_deg: float
    to_landing_ms: float
    since_onset_ms: float
    saccade_logit: float
    blink_logit: float


class Predictor:
    def __init__(self, model: Model, stopwatch: Callable[[], float]) -> None:
        self.infer_s = 0.0
        self.origin_deg = 0j
        self._model = model
        self._stopwatch = stopwatch
        self._points = np.zeros(layout.POINT_COUNT, complex)
        self._scalars = np.zeros(layout.SCALAR_COUNT)
        self._trail_deg = self._points[: layout.ORIGIN]
        self._pupil_ratios, self._times_ms = np.split(self._scalars, [layout.ELAPSED])
        self._offsets = model.output[layout.OFFSETS].view(np.complex64)
        self._path = self._offsets[1:]
        self._readings = model.output[layout.LOG_RADIUS : layout.BLINK_LOGIT + 1]
        self._began_ms = self._state_ms = self._rest_ms = 0.0
        self._remembered = 0
        self._radius = RadiusScale()
        self._earlier_origins_deg: list[complex] = []
        self._landed_ms = -np.inf
        self.set_adaptation(True)

    def set_adaptation(self, on: bool) -> None:
        self.adapts = on
        self._model.memory_mask[:-1] = layout.EMPTY_SLOT
        self._model.memory_mask[: self._remembered if on else 0] = 0

    def forget_scan_path(self) -> None:
        self._earlier_origins_deg = []
        self._landed_ms = -np.inf

    def begin(self, motion: Motion) -> Estimate:
        """Look at the newest sample as the possible start of a saccade."""
        started_s = self._stopwatch()
        self._model.state.fill(0)
        self._radius.claims.clear()
        trail_deg = motion.trail_deg(_GAZE_LAGS_MS)
        self.origin_deg = origin = complex(trail_deg[_ORIGIN_IN_TRAIL])
        self._points[layout.ORIGIN : -1] = (origin, *self._earlier_origins_deg, origin, origin)[:3]
        self._began_ms = self._state_ms = motion.t_ms
        self._rest_ms = min(motion.t_ms - self._landed_ms, layout.LONGEST_REST_MS)
        return self._take_step(motion, trail_deg, True, started_s)

    def step(self, motion: Motion) -> Estimate:
        """Follow the saccade that `begin` saw."""
        started_s = self._stopwatch()
        return self._take_step(
            motion, motion.trail_deg(_GAZE_LAGS_MS), self.must_step(motion.t_ms), started_s
        )

    def must_step(self, t_ms: float) -> bool:
        return t_ms - self._state_ms > _STATE_STEP_MS

    def finish(self, landed_ms: float, landed_deg: complex) -> None:
        """Remember the saccade that has landed. Its summary came with the last step, so this is a copy."""
        self._earlier_origins_deg = [self.origin_deg, *self._earlier_origins_deg[:1]]
        self._landed_ms = landed_ms
        if self.adapts:
            self._radius.learn(landed_ms, landed_deg)
            memory = self._model.memory
            memory[1:-1] = memory[:-2]
            memory[0] = self._model.summary
            self._remembered = min(self._remembered + 1, len(memory) - 1)
            self._model.memory_mask[: self._remembered] = 0

    def rehearse(self, motion: Motion) -> None:
        """Go through a prediction and keep nothing of it."""
        summary = self._model.summary.copy()
        self._estimate(motion, motion.trail_deg(_GAZE_LAGS_MS))
        self._model.summary[:] = summary

    def _take_step(self, motion: Motion, trail_deg: np.ndarray, advances: bool, started_s: float) -> Estimate:
        estimate = self._estimate(motion, trail_deg)
        if advances:
            self._model.state[:] = self._model.next_state
            self._state_ms = motion.t_ms
        landing_deg = complex(estimate.positions_deg[0], estimate.positions_deg[1])
        self._radius.claims.append((motion.t_ms, landing_deg, estimate.radius_deg))
        self.infer_s += self._stopwatch() - started_s
        return estimate

    def _estimate(self, motion: Motion, trail_deg: np.ndarray) -> Estimate:
        model, t_ms = self._model, motion.t_ms
        self._trail_deg[:] = trail_deg
        self._pupil_ratios[:] = motion.pupil_log_ratios(_PUPIL_LAGS_MS)
        self._times_ms[:] = (t_ms - self._began_ms, t_ms - self._state_ms, self._rest_ms)
        model.features[:], heading = layout.flight_features(np, self._points, self._scalars)
        model.run()
        scatter_deg = motion.scatter_deg
        if abs(motion.gaze_deg - self.origin_deg) < _COMMITTED_DEG + 2 * scatter_deg:
            self._path /= np.maximum(abs(self._path) / max(_LEASH_DEG - scatter_deg, 0.1), 1)
        positions_deg = (self._offsets * heading + motion.gaze_deg).view(float).tolist()
        log_radius, *readings = self._readings.tolist()
        radius_deg = exp(min(log_radius, 4.0)) * (self._radius.factor if self.adapts else 1)
        return Estimate(positions_deg, radius_deg, *readings)
