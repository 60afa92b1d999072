"""The one object that live use, replay, `predict` and `evaluate` all run."""

from collections.abc import Callable
from math import inf

import msgspec

from gazed.messages import Fallback, GazeMessage, Hint, Sample
from gazed.pipeline.detector import Detector
from gazed.pipeline.eyes import EyeMerger
from gazed.pipeline.model import Model
from gazed.pipeline.predictor import Predictor
from gazed.samples import NEW_PARTICIPANT, NO_ADAPTATION, RESTART, SUPERSEDED, RawSample, true_time_ms
from gazed.settings import PipelineSettings

_LONGEST_GAP_MS = 50.0
_GLITCH_DEG = 0.6  # no eye gets this far from rest in one sample


class Pipeline:
    """Its output depends on nothing but the samples since the last that was flagged NEW_PARTICIPANT.

    `stopwatch` only fills `infer_s`; the default always gives 0.
    """

    def __init__(self, settings: PipelineSettings, stopwatch: Callable[[], float] = float) -> None:
        self._settings = settings
        self._stopwatch = stopwatch
        self._model = Model(settings.model_path())
        self.model_sha256 = self._model.sha256
        self._hint: Hint | None = None  # in force
        self._next_hint: Hint | None = None
        self._start_afresh()

    @property
    def infer_s(self) -> float:
        """How long the last `push` spent on the network and its features."""
        return self._predictor.infer_s

    def _start_afresh(self) -> None:
        self._predictor = Predictor(self._model, self._stopwatch)
        self._detector = Detector(self._predictor, self._settings.update_ms)
        self._eyes = EyeMerger()
        self._t_ms = self._stamp_ms = -inf
        self._suspect: tuple[float, complex, float] | None = None
        self.fallback = Fallback()
        if self._hint and self._hint.points_deg and not self._next_hint:
            self._next_hint = self._hint  # said again, so that the new participant's file holds it

    def expect(self, hint: Hint) -> None:
        """Take a script's hint. The next `push` puts it in force, and returns a copy of it first.

        Args:
            hint: Where the eye is likely to go.
        """
        if self._next_hint and self._next_hint.resets_trust:
            hint = msgspec.structs.replace(hint, resets_trust=True)
        self._next_hint = hint

    def push(self, raw: RawSample) -> list[GazeMessage]:
        """The events that this sample caused, then its `Sample`."""
        flags = raw.flags
        if flags & NEW_PARTICIPANT:
            self._start_afresh()
        predictor, detector = self._predictor, self._detector
        predictor.infer_s = 0.0
        adapts = self._settings.adapt and not flags & NO_ADAPTATION
        if adapts != predictor.adapts:
            predictor.set_adaptation(adapts)

        t_ms = true_time_ms(raw.t_ms, self._stamp_ms)
        step_ms = t_ms - self._t_ms
        self._t_ms, self._stamp_ms = t_ms, raw.t_ms
        restarts = flags & RESTART or not 0 < step_ms <= _LONGEST_GAP_MS
        if restarts:
            self._eyes, step_ms = EyeMerger(), 0.0
        gaze_deg, pupil = self._eyes.merge(raw, step_ms)

        messages: list[GazeMessage] = []
        if self._next_hint:
            self._hint, self._next_hint = msgspec.structs.replace(self._next_hint, t_ms=t_ms), None
            messages.append(self._hint)
        detector.superseded = bool(flags & SUPERSEDED)
        if restarts or self._eyes.swapped:
            self._suspect = None
            detector.restart(t_ms, messages)
            self._feed(t_ms, gaze_deg, pupil, messages)
        elif self._suspect is not None:
            self._settle_suspect(self._suspect, gaze_deg)
            self._feed(t_ms, gaze_deg, pupil, messages)
        elif abs(gaze_deg - detector.motion.gaze_deg) > _GLITCH_DEG and self._is_sudden(t_ms, gaze_deg):
            self._suspect = (t_ms, gaze_deg, pupil)
        else:
            self._feed(t_ms, gaze_deg, pupil, messages)

        valid, steady_deg = detector.valid and self._suspect is None, detector.steady_deg
        pursuit_deg_s = 1000 * detector.motion.pursuit_deg_ms if detector.valid else 0j
        sample = Sample(
            gaze_deg.real,
            gaze_deg.imag,
            pupil,
            valid,
            detector.onset is not None,
            steady_deg.real,
            steady_deg.imag,
            pursuit_deg_s.real,
            pursuit_deg_s.imag,
            raw,
            t_ms=t_ms,
        )
        messages.append(sample)
        return messages

    def keep_warm(self) -> None:
        """Rehearse a prediction, changing no output. Cold caches would slow the next by half."""
        if self._detector.valid:
            self._predictor.rehearse(self._detector.motion)

    def _feed(self, t_ms: float, gaze_deg: complex, pupil: float, messages: list[GazeMessage]) -> None:
        if gaze_deg == gaze_deg:
            self._detector.see(t_ms, gaze_deg, pupil, messages)
        else:
            self._detector.lose(t_ms, messages)

    def _is_sudden(self, t_ms: float, gaze_deg: complex) -> bool:
        detector, motion = self._detector, self._detector.motion
        explained_deg = 4 * motion.speed_deg_ms * (t_ms - motion.t_ms)
        return detector.valid and detector.onset is None and abs(gaze_deg - motion.gaze_deg) > explained_deg

    def _settle_suspect(self, suspect: tuple[float, complex, float], gaze_deg: complex) -> None:
        """A sudden jump is held back for one sample, and counts only if gaze does not come back from it."""
        self._suspect = None
        if abs(gaze_deg - suspect[1]) < abs(gaze_deg - self._detector.motion.gaze_deg):
            self._detector.motion.advance(*suspect, at_rest=True)
