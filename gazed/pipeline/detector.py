"""The online detector of saccades and blinks.

Speed against the signal's own noise decides when to ask the network, and the network decides what it sees.
Plain rules stand behind it for movements unlike any that it was trained on.
"""

import cmath
import math

import numpy as np

from gazed.messages import Blink, GazeMessage, Landing, Onset
from gazed.pipeline.motion import Motion
from gazed.pipeline.predictor import Predictor, Reading
from gazed.pipeline.tuning import Tuning

_MOVING_DEG_MS = 0.03  # the offline rule's threshold
_SPEEDING_UP = 1.25
# A nystagmus raises the still eye's speed as noise does. But between these two lags it carries the eye
# further than that speed would in this time, and noise does not.
_SWING_LAGS_MS, _SWING_MS = np.array([8, 32]), 12.0
_EARLIEST_PAUSE_MS = 3.0  # after detection
_STILL_MS = 20.0  # a saccade has landed once the eye has been still for this long, whatever the network says
_LONGEST_SACCADE_MS = 250.0

_LONGEST_DROPOUT_MS = 10.0  # a longer loss is a blink
_LID_RISING_MS = 55.0  # until then, a reopening lid looks just like an upward saccade
# After a blink, gaze counts once it is calm: soon if it is back where it was, and in the end even if not.
_REOPENING_MS = (10.0, 20.0, 100.0)
_BACK_WITHIN_DEG = 1.0


class Detector:
    """Takes the merged gaze sample by sample, and adds what happened to the list that it is given.

    Args:
        predictor: The network.
        tuning: The thresholds that suit it.
        update_ms: The least time between predictions.

    Attributes:
        motion: The eye's recent path.
        valid: Whether the newest sample is of an open eye.
        steady_deg: Gaze with its noise smoothed away; while not valid, the last good position.
        onset: That of the saccade in flight, if there is one.
        superseded: Set by the owner while the samples that it gives need no prediction.
    """

    def __init__(self, predictor: Predictor, tuning: Tuning, update_ms: float) -> None:
        self.motion = Motion()
        self.valid = False
        self.steady_deg = complex(math.nan, math.nan)
        self.onset: Onset | None = None
        self.superseded = False
        self._predictor, self._tuning = predictor, tuning
        self._update_ms = update_ms
        self._saccades = 0
        self._has_history = False
        self._due_ms = self._stirred_ms = self._returned_ms = 0.0
        self._refused_ms = self._refused_deg_ms = 0.0  # when, and at what speed, a stir was last no saccade
        self._calm_deg = self.steady_deg
        self._pause: tuple[float, complex] | None = None  # when and where this saccade first slowed down
        self._lost_ms: float | None = None
        self._blink_ms: float | None = None

    def restart(self, t_ms: float, events: list[GazeMessage]) -> None:
        """Nothing before leads up to the next sample. A saccade in flight gets no landing.

        Args:
            t_ms: The next sample's time.
            events: The list to add to.
        """
        self._end_blink(t_ms, events)
        self._has_history, self._lost_ms, self.onset = False, None, None
        self._predictor.forget_scan_path()

    def lose(self, t_ms: float, events: list[GazeMessage]) -> None:
        """Take a sample without gaze.

        Args:
            t_ms: Its time.
            events: The list to add to.
        """
        self.valid = False
        if self._lost_ms is None:
            self._lost_ms = t_ms
        if t_ms - self._lost_ms >= _LONGEST_DROPOUT_MS:
            self._has_history = False
            self._begin_blink(t_ms, self._lost_ms, events)

    def see(self, t_ms: float, gaze_deg: complex, pupil: float, events: list[GazeMessage]) -> None:
        """Take a sample with gaze.

        Args:
            t_ms: Its time.
            gaze_deg: Its gaze, as x + iy.
            pupil: The pupil's size, or NaN.
            events: The list to add to.
        """
        motion, tuning = self.motion, self._tuning
        self._lost_ms = None
        if self._has_history:
            motion.advance(t_ms, gaze_deg, pupil, self.onset is None and self._blink_ms is None)
        else:
            motion.restart(t_ms, gaze_deg, pupil)
            self._has_history, self._returned_ms = True, t_ms

        speed = motion.speed_deg_ms
        is_stirring = (
            speed >= tuning.least_stir_deg_ms
            and speed
            >= tuning.stir_to_noise * min(motion.noise_deg_ms, tuning.loud_deg_ms)  # a quick first test
            and speed >= tuning.stir_to_noise * self._noise_deg_ms()
        )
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
        t_ms, speed = self.motion.t_ms, self.motion.speed_deg_ms
        if t_ms - self._returned_ms < self._tuning.least_history_ms:  # too little to tell it from noise
            return
        if (
            0 < t_ms - self._refused_ms < self._tuning.refusal_ms
            and speed < _SPEEDING_UP * self._refused_deg_ms
        ):
            return
        reading = self._predictor.examine(self.motion)
        if self._is_blink(reading):
            self._begin_blink(t_ms, t_ms, events)
        elif self._is_saccade(reading.saccade_logit):
            self._end_blink(t_ms, events)
            self._predictor.begin()
            self._saccades += 1
            origin = self._predictor.origin_deg
            began_ms = t_ms - max(reading.since_onset_ms, 1.0)
            direction_deg = math.degrees(cmath.phase(self.motion.gaze_deg - origin))
            self.onset = Onset(self._saccades, began_ms, origin.real, origin.imag, direction_deg, t_ms=t_ms)
            events.append(self.onset)
            self._due_ms, self._pause = t_ms, None
            self._predict(reading, events)
        elif reading.saccade_logit < self._tuning.refusal_logit:
            self._refused_ms, self._refused_deg_ms = t_ms, speed

    def _noise_deg_ms(self) -> float:
        """The noise to allow for: less than all of it if it is loud, unless it is really the eye swinging."""
        noise, tuning = self.motion.noise_deg_ms, self._tuning
        if noise <= tuning.loud_deg_ms:
            return noise
        later_deg, earlier_deg = self.motion.trail_deg(_SWING_LAGS_MS).tolist()
        if abs(later_deg - earlier_deg) > _SWING_MS * noise:
            return noise
        return noise - min(
            (1 - tuning.loud_share) * (noise - tuning.loud_deg_ms), tuning.most_forgiven_deg_ms
        )

    def _is_blink(self, reading: Reading) -> bool:
        motion, tuning = self.motion, self._tuning
        needed = tuning.blink_logit if motion.has_pupil else tuning.pupilless_blink_logit
        return reading.blink_logit > needed and motion.step_ms <= tuning.slowest_step_ms

    def _is_saccade(self, logit: float) -> bool:
        if self._blink_ms is not None:  # the lid moves gaze a long way, so distance proves nothing
            return logit >= self._tuning.saccade_logit
        motion = self.motion
        from_calm_deg = abs(motion.gaze_deg - self._calm_deg) - motion.scatter_deg
        lately_deg = min(
            abs(motion.gaze_deg - self._predictor.origin_deg) - motion.scatter_deg, from_calm_deg
        )
        forgiven_deg = motion.scatter_deg * (1 - self._noise_deg_ms() / motion.noise_deg_ms)
        return (
            logit + self._tuning.logit_per_deg * (lately_deg + forgiven_deg) >= self._tuning.saccade_logit
            or lately_deg > self._tuning.unmistakable_deg
            or (
                from_calm_deg > self._tuning.slow_saccade_deg
                and motion.speed_deg_ms > _MOVING_DEG_MS + motion.noise_deg_ms
            )
        )

    def _follow(self, onset: Onset, events: list[GazeMessage]) -> None:
        motion, t_ms = self.motion, self.motion.t_ms
        if self._pause is None:
            if motion.speed_deg_ms < _MOVING_DEG_MS and t_ms - onset.t_ms > _EARLIEST_PAUSE_MS:
                self._pause = (t_ms, motion.gaze_deg)
        elif abs(motion.gaze_deg - self._pause[1]) > self._tuning.second_saccade_deg:
            self._land(onset, self._pause[0], events)
            self._calm_deg = self._pause[1]
            return
        if t_ms < self._due_ms or (self.superseded and not self._predictor.must_step(t_ms)):
            return
        reading = self._predictor.step(motion, every_sample=motion.step_ms >= self._update_ms)
        if self._is_blink(reading):
            self._begin_blink(t_ms, onset.began_ms, events)
        elif (
            reading.to_landing_ms < -self._tuning.settling_ms
            and motion.speed_deg_ms < self._tuning.wobble_deg_ms
        ):
            self._land(onset, t_ms + reading.to_landing_ms, events)
        elif t_ms - self._stirred_ms > _STILL_MS or t_ms - onset.t_ms > _LONGEST_SACCADE_MS:
            self._land(onset, self._stirred_ms, events)
        else:
            self._predict(reading, events)

    def _predict(self, reading: Reading, events: list[GazeMessage]) -> None:
        if self.superseded:
            return
        t_ms = self.motion.t_ms
        # On a fixed beat, so that slow or uneven samples do not stretch the interval.
        self._due_ms = max(self._due_ms + self._update_ms, t_ms)
        events.append(self._predictor.predict(self.motion, reading, self._saccades))

    def _land(self, onset: Onset, landed_ms: float, events: list[GazeMessage]) -> None:
        t_ms = self.motion.t_ms
        landed_ms = max(landed_ms, onset.t_ms)
        landed = self.motion.gaze_at_deg(landed_ms)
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
        # A slow tracker shows too little of the lid to wait for it.
        if open_ms >= (if_back_ms if motion.step_ms > self._tuning.slowest_step_ms else anyway_ms):
            return True
        if motion.speed_deg_ms > max(_MOVING_DEG_MS, self._tuning.stir_to_noise * motion.noise_deg_ms):
            return False
        is_elsewhere = abs(motion.gaze_deg - self.steady_deg) > _BACK_WITHIN_DEG
        return open_ms >= (if_calm_ms if is_elsewhere else if_back_ms)

    def _end_blink(self, t_ms: float, events: list[GazeMessage]) -> None:
        if self._blink_ms is not None:
            events.append(Blink(self._blink_ms, ended=True, t_ms=t_ms))
            self._blink_ms = None
