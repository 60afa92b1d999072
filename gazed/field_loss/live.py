"""The running likelihood, which the daemon computes in a process of its own."""

from array import array
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazed.analysis.events import parse_fixations, trace_of
from gazed.config import Config
from gazed.errors import GazedError
from gazed.field_loss.models.features import feature_matrix, with_context
from gazed.field_loss.models.model import Model
from gazed.field_loss.models.windows import normalised
from gazed.formats.recording import Eye, Floats, Recording
from gazed.messages import Sample
from gazed.samples import NEW_PARTICIPANT, RESTART, RawSample
from gazed.wire.protocol import AnyMessage, FieldLoss, Notice

MEMORY_MS = 60_000  # of viewing; older evidence is forgotten, so that the likelihood follows a change
LOOK_BACK_MS = 3000  # for the fixations that lead up to a window
LOOK_AHEAD_MS = 100  # a fixation is known to be over only once no blink can claim its end
_FIELDS = len(RawSample._fields)


def score_window(model: Model, trace: Floats, window_ms: int) -> Floats:
    """The evidence of the window that ends LOOK_AHEAD_MS before the trace does."""
    stop = len(trace) - LOOK_AHEAD_MS
    if model.card.kind == "lstm":
        window = normalised(trace[stop - window_ms : stop])
        inputs = np.empty(0) if window is None else window[None, :, : len(model.card.names)]
        return model.evidence(inputs) if np.isfinite(inputs).all() else np.empty(0)
    fixations, ends = parse_fixations(trace)
    inputs = feature_matrix(with_context(fixations), model.card.names)
    return model.evidence(inputs[(ends >= stop - window_ms) & (ends < stop)])


class FieldLossMonitor:
    """A `Sidecar` that publishes a `FieldLoss` for each window that holds evidence."""

    def __init__(self, config: Config) -> None:
        path = Path(config.field_loss.model or "")
        self._model = Model(path)
        self._window_ms = round(config.field_loss.window_ms)
        if (trained_ms := self._model.card.window_ms) not in (None, self._window_ms):
            raise GazedError(
                f"{path} was trained on {trained_ms} ms windows: set field_loss.window_ms to that"
            )
        self._hop_ms = self._window_ms // 2
        self._remembered: deque[Floats] = deque(maxlen=MEMORY_MS // self._hop_ms)
        self._samples = array("d")  # RawSamples end to end, which numpy copies in one go
        self._newest_ms = -np.inf
        self._due_ms = 0.0
        self._told_of_pupil = False

    def handle(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        answers: list[AnyMessage] = []
        for message in messages:
            if isinstance(message, Sample):
                self._take(message.raw)
                if message.raw.t_ms >= self._due_ms:
                    answers += self._score()
                    self._due_ms += self._hop_ms
        return answers

    def close(self) -> None:
        """Nothing is held open."""

    def _take(self, raw: RawSample) -> None:
        if raw.flags & NEW_PARTICIPANT:
            self._remembered.clear()
        if raw.flags & (RESTART | NEW_PARTICIPANT) or not 0 <= raw.t_ms - self._newest_ms < self._hop_ms:
            del self._samples[:]
            self._due_ms = np.ceil(raw.t_ms) + self._window_ms + LOOK_AHEAD_MS - 1
        self._samples.extend(raw)
        self._newest_ms = raw.t_ms

    def _score(self) -> list[AnyMessage]:
        trace = self._trace()
        if "pupil" in self._model.card.names and np.isnan(trace[:, 2]).all():
            if self._told_of_pupil or np.isnan(trace[:, 0]).all():
                return []
            self._told_of_pupil = True
            text = "the field-loss model needs pupil size, which this source lacks: train one with --no-pupil"
            return [Notice("error", "field loss", text)]
        evidence = score_window(self._model, trace, self._window_ms)
        self._remembered.append(evidence)
        if not len(evidence):
            return []
        pooled = np.concatenate(self._remembered)
        # Each event falls in two windows, and counts once.
        count = len(pooled) if self._model.card.kind == "lstm" else max(len(pooled) / 2, len(evidence))
        estimate = self._model.card.calibration.estimate(float(pooled.mean()), count)
        windows = sum(len(each) > 0 for each in self._remembered)
        return [FieldLoss(estimate.likelihood, estimate.low, estimate.high, windows, t_ms=self._newest_ms)]

    def _trace(self) -> Floats:
        """Up to the time that is due. Samples that no later window needs are dropped."""
        t_ms, *eyes, flags = np.array(self._samples).reshape(-1, _FIELDS).T
        needed_ms = LOOK_BACK_MS + self._window_ms + LOOK_AHEAD_MS
        del self._samples[: _FIELDS * max(t_ms.searchsorted(self._due_ms + self._hop_ms - needed_ms) - 1, 0)]
        sides = {"L": Eye(*eyes[:3]), "R": Eye(*eyes[3:])}
        grid_ms, trace = trace_of(Recording(Path(), t_ms, sides, flags.astype(np.uint8), np.nan))
        return trace[grid_ms <= self._due_ms]
