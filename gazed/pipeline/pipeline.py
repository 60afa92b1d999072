"""The one object that live use, replay, `predict` and `evaluate` all run."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from itertools import tee
from math import inf

import msgspec

from gazed.messages import Fallback, GazeMessage, Hint, Sample
from gazed.pipeline.detector import Detector
from gazed.pipeline.eyes import EyeMerger
from gazed.pipeline.model import Model
from gazed.pipeline.motion import MergedSample
from gazed.pipeline.predictor import Predictor
from gazed.pipeline.scorekeeper import Scorekeeper
from gazed.samples import NEW_PARTICIPANT, NO_ADAPTATION, RESTART, SUPERSEDED, RawSample, true_time_ms
from gazed.settings import PipelineSettings

_LONGEST_GAP_MS = 50.0
_GLITCH_DEG = 0.6  # no eye gets this far from rest between two samples of a fast tracker
_FAST_STEP_MS = 4.0
_GLITCH_TO_SPEED = 4.0  # nor does a moving eye go this many times as far as its speed would take it


class Pipeline:
    """Turns raw samples into messages.

    Its output depends on nothing but the samples and hints since the last sample flagged NEW_PARTICIPANT.

    Args:
        settings: The model, and how often and how to predict.
        stopwatch: The time in seconds. It only fills `infer_s`; the default always gives 0.

    Attributes:
        model_sha256: The model file's checksum.
        fallback: Where prediction has stopped paying, if anywhere.
    """

    def __init__(self, settings: PipelineSettings, stopwatch: Callable[[], float] = float) -> None:
        self._settings = settings
        self._stopwatch = stopwatch
        self._model = Model(settings.model_path())
        self.model_sha256 = self._model.sha256
        self._hint: Hint | None = None  # in force
        self._next_hint: Hint | None = None
        self._unpushed: Iterator[RawSample] | None = None
        self._start_afresh()

    def _start_afresh(self) -> None:
        tuning = self._model.tuning
        self._scorekeeper = Scorekeeper(tuning.slowest_step_ms)
        self._predictor = Predictor(self._model, self._scorekeeper, self._stopwatch)
        self._predictor.coming = self._coming if self._unpushed else None
        self._detector = Detector(self._predictor, tuning, self._settings.update_ms)
        self.fallback = Fallback()
        self._eyes = EyeMerger()
        self._t_ms = self._stamp_ms = -inf
        self._lasting_flags = -1  # those last obeyed, which need no second look while they stay the same
        self._suspect: tuple[float, complex, float] | None = None

    @property
    def infer_s(self) -> float:
        """How long the last `push` spent on the network and its features."""
        return self._predictor.infer_s

    def expect(self, hint: Hint) -> None:
        """Take a script's hint. The next `push` puts it in force, and returns a copy of it first.

        Args:
            hint: Where the eye is likely to go.
        """
        if self._next_hint and self._next_hint.resets_trust:
            hint = msgspec.structs.replace(hint, resets_trust=True)
        self._next_hint = hint

    def reading_ahead(self, samples: Iterable[RawSample]) -> Iterator[RawSample]:
        """A recording's samples, to push in turn. The network then takes several in a run, which is faster.

        No output changes, apart from `infer_s`.

        Args:
            samples: The recording's.
        """
        (self._unpushed,) = tee(samples, 1)
        self._predictor.coming = self._coming
        return self._unpushed

    def push(self, raw: RawSample) -> list[GazeMessage]:
        """The events that a sample caused, then its `Sample`.

        Args:
            raw: The next sample.
        """
        stamp_ms, flags = raw[0], raw[7]
        t_ms = stamp_ms if stamp_ms != self._stamp_ms else true_time_ms(stamp_ms, self._stamp_ms)
        messages: list[GazeMessage] = []
        if flags != self._lasting_flags or self._next_hint:
            t_ms = self._obey(flags, stamp_ms, messages)
        detector = self._detector
        motion = detector.motion
        self._predictor.infer_s = 0.0

        step_ms = t_ms - self._t_ms
        self._t_ms, self._stamp_ms = t_ms, stamp_ms
        restarts = flags & RESTART or not 0.0 < step_ms <= _LONGEST_GAP_MS
        if restarts:
            self._eyes, step_ms = EyeMerger(), 0.0
        gaze_deg, pupil = self._eyes.merge(raw, step_ms)

        if restarts or self._eyes.swapped:
            self._suspect = None
            self._scorekeeper.forget_notes()
            detector.restart(t_ms, messages)
        elif self._suspect is not None:
            self._settle_suspect(self._suspect, gaze_deg)
        elif abs(gaze_deg - motion.gaze_deg) > _GLITCH_DEG and self._is_sudden(t_ms, gaze_deg):
            self._suspect = (t_ms, gaze_deg, pupil)

        if self._suspect is not None:
            valid = False
        elif gaze_deg == gaze_deg:
            detector.see(t_ms, gaze_deg, pupil, messages)
            valid = detector.valid
            if t_ms >= self._scorekeeper.due_ms:
                self._keep_score(messages)
        else:
            detector.lose(t_ms, messages)
            valid = False

        steady_deg, pursuit_deg_ms = detector.steady_deg, motion.pursuit_deg_ms if detector.valid else 0j
        if self._scorekeeper.rest_way and valid:
            smoothing, pursuit, recent = self._scorekeeper.rest_way
            steady_deg = gaze_deg + smoothing * (steady_deg - gaze_deg)
            pursuit_deg_ms = pursuit * pursuit_deg_ms + recent * self._scorekeeper.recent_deg_ms
        sample = Sample(
            gaze_deg.real,
            gaze_deg.imag,
            pupil,
            valid,
            detector.onset is not None,
            steady_deg.real,
            steady_deg.imag,
            1000.0 * pursuit_deg_ms.real,
            1000.0 * pursuit_deg_ms.imag,
            raw,
        )
        sample.t_ms = t_ms  # as a keyword it would double the cost of the call
        messages.append(sample)
        return messages

    def keep_warm(self) -> None:
        """Rehearse a prediction, changing no output. Cold caches would slow the next by half."""
        if self._detector.valid:
            self._predictor.rehearse(self._detector.motion)

    def _coming(self) -> Iterator[MergedSample]:
        """The samples after the newest, for as long as they simply carry on from it."""
        eyes, t_ms = copy(self._eyes), self._t_ms
        for raw in tee(self._unpushed or ())[1]:
            step_ms, t_ms = raw.t_ms - t_ms, raw.t_ms
            if raw.flags != self._lasting_flags or not 0.0 < step_ms <= _LONGEST_GAP_MS:
                return
            gaze_deg, pupil = eyes.merge(raw, step_ms)
            if gaze_deg != gaze_deg:
                return
            yield t_ms, gaze_deg, pupil

    def _obey(self, flags: int, stamp_ms: float, messages: list[GazeMessage]) -> float:
        """Act on a sample's flags and on a new hint, and return the sample's time."""
        if flags & NEW_PARTICIPANT:
            self._start_afresh()
            if self._hint and self._hint.points_deg and not self._next_hint:
                self._next_hint = self._hint  # said again, so that the new participant's file holds it
        t_ms = true_time_ms(stamp_ms, self._stamp_ms)
        if self._next_hint:
            self._hint, self._next_hint = msgspec.structs.replace(self._next_hint, t_ms=t_ms), None
            self._predictor.hints.take(self._hint)
            messages.append(self._hint)
        adapts = self._settings.adapt and not flags & NO_ADAPTATION
        if adapts != self._predictor.adapts:
            self._predictor.set_adaptation(adapts)
        self._detector.superseded = bool(flags & SUPERSEDED)
        self._lasting_flags = flags & ~NEW_PARTICIPANT
        return t_ms

    def _keep_score(self, messages: list[GazeMessage]) -> None:
        detector, scorekeeper = self._detector, self._scorekeeper
        if not self._model.tuning.keeps_score:
            scorekeeper.due_ms = inf
        elif not detector.valid:
            scorekeeper.forget_notes()
        elif scorekeeper.update(detector.motion, detector.onset is None):
            verdict = scorekeeper.verdict
            if verdict != (self.fallback.in_saccades, self.fallback.between_saccades):
                self.fallback = Fallback(*verdict, t_ms=self._t_ms)
                messages.append(self.fallback)

    def _is_sudden(self, t_ms: float, gaze_deg: complex) -> bool:
        detector, motion, tuning = self._detector, self._detector.motion, self._model.tuning
        in_flight, step_ms = detector.onset is not None, t_ms - motion.t_ms
        if not detector.valid or (in_flight and not tuning.glitches_in_flight):
            return False
        reach_deg = _GLITCH_TO_SPEED * motion.speed_deg_ms * step_ms
        # Filters make a saccade start abruptly, so from rest only a slow tracker gets more room.
        reach_deg += tuning.glitch_deg_ms2 * (
            step_ms**2 if in_flight else max(step_ms**2 - _FAST_STEP_MS**2, 0)
        )
        return abs(gaze_deg - motion.gaze_deg) > reach_deg

    def _settle_suspect(self, suspect: tuple[float, complex, float], gaze_deg: complex) -> None:
        """A sudden jump is held back for one sample, and counts only if gaze does not come back from it."""
        self._suspect = None
        detector = self._detector
        if abs(gaze_deg - suspect[1]) < abs(gaze_deg - detector.motion.gaze_deg):
            detector.motion.advance(*suspect, at_rest=detector.onset is None)
