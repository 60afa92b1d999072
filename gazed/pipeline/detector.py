"""The online detector of saccades and blinks.

Speed against the signal's own noise decides when to ask the network, and the network decides what it sees.
Plain rules stand behind it for movements unlike any that it was trained on.
"""

import cmath
import math

import numpy as np

from gazed.messages import Blink, GazeMessage, Landing, Onset, Prediction
from gazed.pipeline.features import PATH_STEP_MS
from gazed.pipeline.motion import Motion
from gazed.pipeline.predictor import Estimate, Predictor

_LEAST_STIR_DEG_MS = 0.018
_STIR_TO_NOISE = 2.5
_MOVING_DEG_MS = 0.03  # the offline rule's threshold

_SACCADE_LOGIT = 4.3
_LOGIT_PER_DEG = 9.0  # the further the eye has gone beyond the noise, the less sure the network need be
_UNMISTAKABLE_DEG = 1.5
_SLOW_SACCADE_DEG = 0.6  # from where the eye was calm, without slowing down
_SECOND_SACCADE_DEG = 0.9  # on from a pause in flight

_SETTLING_MS = 10.0  # after the landing, the eye wobbles
_WOBBLE_DEG_MS = 0.1
_STILL_MS = 20.0
_LONGEST_SACCADE_MS = 250.0

_BLINK_LOGIT = 4.0
_LONGEST_DROPOUT_MS = 10.0  # a longer loss is a blink
_LID_RISING_MS = 55.0  # until then, a reopening lid looks just like an upward saccade
# After a blink, gaze counts once it is calm: soon if it is back where it was, and in the end even if not.
_REOPENING_MS = (10.0, 20.0, 100.0)
_BACK_WITHIN_DEG = 1.0


class Detector:
    def __init__(self, predictor: Predictor, update_ms: float) -> None:
        self.motion = Motion()
        self.valid = False
        self.steady_deg = complex(math.nan, math.nan)
        self.onset: Onset | None = None  # of the saccade in flight
        self.superseded = False  # the sample that comes next needs no prediction
        self._predictor = predictor
        self._update_ms = update_ms
        self._saccades = 0
        self._has_history = False
        self._due_ms = self._stirred_ms = self._returned_ms = 0.0
        self._calm_deg = self.steady_deg
        self._pause: tuple[float, complex] | None = None  # when and where this saccade first slowed down
        self._lost_ms: float | None = None
        self._blink_ms: float | None = None

    def restart(self, t_ms: float, events: list[GazeMessage]) -> None:
        """Nothing before leads up to the next sample. A saccade in flight gets no landing."""
        self._end_blink(t_ms, events)
        self._has_history, self._lost_ms, self.onset = False, None, None
        self._predictor.forget_scan_path()

    def lose(self, t_ms: float, events: list[GazeMessage]) -> None:
        """Take a sample without gaze."""
        self.valid = False
        if self._lost_ms is None:
            self._lost_ms = t_ms
        if t_ms - self._lost_ms >= _LONGEST_DROPOUT_MS:
            self._has_history = False
            self._begin_blink(t_ms, self._lost_ms, events)

    def see(self, t_ms: float, gaze_deg: complex, pupil: float, events: list[GazeMessage]) -> None:
        """Take a sample with gaze."""
        motion = self.motion
        self._lost_ms = None
        if self._has_history:
            motion.advance(t_ms, gaze_deg, pupil, self.onset is None and self._blink_ms is None)
        else:
            motion.restart(t_ms, gaze_deg, pupil)
            self._has_history, self._returned_ms = True, t_ms

        speed = motion.speed_deg_ms
        is_stirring = speed >= _LEAST_STIR_DEG_MS and speed >= _STIR_TO_NOISE * motion.noise_deg_ms
        if is_stirring:
            self._stirred_ms = t_ms
        if self._blink_ms is not None and self._has_reopened(self._blink_ms):
            self._end_blink(t_ms, events)
        if self.onset is not None:
            self._follow(self.onset, events)
        elif is_stirring and (self._blink_ms is None or t_ms - self._returned_ms > _LID_RISING_MS):
            self._examine_stir(events)

        self.valid = self._blink_ms is None
        if self.valid:
            self.steady_deg = motion.steady_deg
            if not is_stirring and self.onset is None:
                self._calm_deg = motion.steady_deg

    def _examine_stir(self, events: list[GazeMessage]) -> None:
        t_ms = self.motion.t_ms
        estimate = self._predictor.begin(self.motion)
        if estimate.blink_logit > _BLINK_LOGIT:
            self._begin_blink(t_ms, t_ms, events)
        elif self._is_saccade(estimate.saccade_logit):
            self._end_blink(t_ms, events)
            self._saccades += 1
            origin = self._predictor.origin_deg
            began_ms = t_ms - max(estimate.since_onset_ms, 1.0)
            direction_deg = math.degrees(cmath.phase(self.motion.gaze_deg - origin))
            self.onset = Onset(self._saccades, began_ms, origin.real, origin.imag, direction_deg, t_ms=t_ms)
            events.append(self.onset)
            self._due_ms, self._pause = t_ms, None
            self._predict(estimate, events)

    def _is_saccade(self, logit: float) -> bool:
        if self._blink_ms is not None:  # the lid moves gaze a long way, so distance proves nothing
            return logit >= _SACCADE_LOGIT
        motion = self.motion
        from_calm_deg = abs(motion.gaze_deg - self._calm_deg) - motion.scatter_deg
        lately_deg = min(
            abs(motion.gaze_deg - self._predictor.origin_deg) - motion.scatter_deg, from_calm_deg
        )
        return (
            logit + _LOGIT_PER_DEG * lately_deg >= _SACCADE_LOGIT
            or lately_deg > _UNMISTAKABLE_DEG
            or (
                from_calm_deg > _SLOW_SACCADE_DEG
                and motion.speed_deg_ms > _MOVING_DEG_MS + motion.noise_deg_ms
            )
        )

    def _follow(self, onset: Onset, events: list[GazeMessage]) -> None:
        motion, t_ms = self.motion, self.motion.t_ms
        if self._pause is None:
            if motion.speed_deg_ms < _MOVING_DEG_MS and t_ms - onset.t_ms > 3:
                self._pause = (t_ms, motion.gaze_deg)
        elif abs(motion.gaze_deg - self._pause[1]) > _SECOND_SACCADE_DEG:
            self._land(onset, self._pause[0], events)
            self._calm_deg = self._pause[1]
            return
        if t_ms < self._due_ms or (self.superseded and not self._predictor.must_step(t_ms)):
            return
        estimate = self._predictor.step(motion)
        if estimate.blink_logit > _BLINK_LOGIT:
            self._begin_blink(t_ms, onset.began_ms, events)
        elif estimate.to_landing_ms < -_SETTLING_MS and motion.speed_deg_ms < _WOBBLE_DEG_MS:
            self._land(onset, t_ms + estimate.to_landing_ms, events)
        elif t_ms - self._stirred_ms > _STILL_MS or t_ms - onset.t_ms > _LONGEST_SACCADE_MS:
            self._land(onset, self._stirred_ms, events)
        else:
            self._predict(estimate, events)

    def _predict(self, estimate: Estimate, events: list[GazeMessage]) -> None:
        if self.superseded:
            return
        t_ms = self.motion.t_ms
        # On a fixed beat, so that slow or uneven samples do not stretch the interval.
        self._due_ms = max(self._due_ms + self._update_ms, t_ms)
        x_deg, y_deg, *path_deg = estimate.positions_deg
        radius_deg, left_ms = estimate.radius_deg, max(estimate.to_landing_ms, 0.0)
        events.append(
            Prediction(self._saccades, x_deg, y_deg, radius_deg, left_ms, PATH_STEP_MS, path_deg, t_ms=t_ms)
        )

    def _land(self, onset: Onset, landed_ms: float, events: list[GazeMessage]) -> None:
        t_ms = self.motion.t_ms
        landed_ms = max(landed_ms, onset.t_ms)
        landed = complex(self.motion.trail_deg(np.array(t_ms - landed_ms)))
        size_deg = abs(landed - complex(onset.x_deg, onset.y_deg))
        events.append(
            Landing(onset.saccade, onset.began_ms, landed_ms, landed.real, landed.imag, size_deg, t_ms=t_ms)
        )
        self._predictor.finish(landed_ms, landed)
        self.onset, self._calm_deg = None, self.motion.gaze_deg

    def _begin_blink(self, t_ms: float, began_ms: float, events: list[GazeMessage]) -> None:
        if self._blink_ms is not None:
            return
        # What moved since the eye was last calm was the lid.
        self.steady_deg, self.onset, self._blink_ms = self._calm_deg, None, began_ms
        self._predictor.forget_scan_path()
        events.append(Blink(began_ms, ended=False, t_ms=t_ms))

    def _has_reopened(self, blink_ms: float) -> bool:
        motion = self.motion
        open_ms = motion.t_ms - max(self._returned_ms, blink_ms)
        if_back_ms, if_calm_ms, anyway_ms = _REOPENING_MS
        if open_ms >= anyway_ms:
            return True
        if motion.speed_deg_ms > max(_MOVING_DEG_MS, _STIR_TO_NOISE * motion.noise_deg_ms):
            return False
        is_elsewhere = abs(motion.gaze_deg - self.steady_deg) > _BACK_WITHIN_DEG
        return open_ms >= (if_calm_ms if is_elsewhere else if_back_ms)

    def _end_blink(self, t_ms: float, events: list[GazeMessage]) -> None:
        if self._blink_ms is not None:
            events.append(Blink(self._blink_ms, ended=True, t_ms=t_ms))
            self._blink_ms = None
