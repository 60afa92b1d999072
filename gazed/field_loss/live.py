"""The running likelihood, which the daemon computes in a process of its own."""

from array import array
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from gazed.analysis.events import Columns, parse_fixations, trace_of
from gazed.config import Config
from gazed.errors import GazedError
from gazed.field_loss.models.familiarity import BATCH_FIXATIONS, FEWEST_FIXATIONS, joined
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
_QUIET_START_MS = 15_000  # of viewing, during which too few fixations for a verdict are no news
_FIELDS = len(RawSample._fields)


class FieldLossMonitor:
    """A `Sidecar` that publishes a `FieldLoss` for each window that holds evidence.

    Args:
        config: Its `field_loss` section names the model and the window.

    Raises:
        GazedError: The model cannot be read, or was trained on another length of window.
    """

    def __init__(self, config: Config) -> None:
        path = Path(config.field_loss.model or "")
        self._model = Model(path)
        self._window_ms = round(config.field_loss.window_ms)
        if (trained_ms := self._model.card.window_ms) not in (None, self._window_ms):
            raise GazedError(
                f"{path} was trained on {trained_ms} ms windows: set field_loss.window_ms to that"
            )
        self._hop_ms = self._window_ms // 2
        self._evidence: deque[Floats] = deque(maxlen=MEMORY_MS // self._hop_ms)  # of each window
        self._fixations: deque[Columns] = deque(maxlen=MEMORY_MS // self._hop_ms)  # new in each window
        self._objection, self._unchecked_fixations = "", 0
        self._is_first_window = True  # since the last break in the samples
        self._samples = array("d")  # RawSamples end to end, which numpy copies in one go
        self._newest_ms = -np.inf
        self._due_ms = 0.0
        self._told_of_pupil = False

    def handle(self, messages: Sequence[AnyMessage]) -> list[AnyMessage]:
        """Take in samples, and return what is to be published.

        Args:
            messages: The daemon's stream, in order.
        """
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
            self._evidence.clear()
            self._fixations.clear()
            self._unchecked_fixations = BATCH_FIXATIONS
        if raw.flags & (RESTART | NEW_PARTICIPANT) or not 0 <= raw.t_ms - self._newest_ms < self._hop_ms:
            del self._samples[:]
            self._is_first_window = True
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
        card = self._model.card
        evidence = self._remember(trace)
        if not len(evidence):
            return []
        too_few = sum(len(each["duration_ms"]) for each in self._fixations) < FEWEST_FIXATIONS
        # The comparison goes by batches, so it is made again only once there is a new one.
        if too_few or self._unchecked_fixations >= BATCH_FIXATIONS:
            self._objection = card.objection(joined(self._fixations, card.compared))
            self._unchecked_fixations = BATCH_FIXATIONS if too_few else 0
        if self._objection and too_few and len(self._evidence) * self._hop_ms < _QUIET_START_MS:
            return []
        pooled = np.concatenate(self._evidence)
        # Each event falls in two windows, and counts once.
        count = len(pooled) if card.kind == "lstm" else max(len(pooled) / 2, len(evidence))
        estimate = card.estimate(float(pooled.mean()), count, self._objection)
        windows = sum(len(each) > 0 for each in self._evidence)
        return [FieldLoss(**msgspec.structs.asdict(estimate), windows=windows, t_ms=self._newest_ms)]

    def _remember(self, trace: Floats) -> Floats:
        """Keep and return the evidence of the window that ends LOOK_AHEAD_MS before the trace does."""
        card, stop = self._model.card, len(trace) - LOOK_AHEAD_MS
        fixations, ends = parse_fixations(trace)
        features = with_context(fixations)
        in_window = (ends >= stop - self._window_ms) & (ends < stop)
        if card.kind == "lstm":
            window = normalised(trace[stop - self._window_ms : stop])
            inputs = np.empty(0) if window is None else window[None, :, : len(card.names)]
            evidence = self._model.evidence(inputs) if np.isfinite(inputs).all() else np.empty(0)
        else:
            evidence = self._model.evidence(feature_matrix(features, card.names)[in_window])
        new = in_window & (self._is_first_window | (ends >= stop - self._hop_ms))
        self._is_first_window = False
        self._fixations.append({name: column[new] for name, column in features.items()})
        self._unchecked_fixations += int(new.sum())
        self._evidence.append(evidence)
        return evidence

    def _trace(self) -> Floats:
        """The trace up to the time that is due. Samples that no later window needs are dropped."""
        t_ms, *eyes, flags = np.array(self._samples).reshape(-1, _FIELDS).T
        needed_ms = LOOK_BACK_MS + self._window_ms + LOOK_AHEAD_MS
        del self._samples[: _FIELDS * max(t_ms.searchsorted(self._due_ms + self._hop_ms - needed_ms) - 1, 0)]
        sides = {"L": Eye(*eyes[:3]), "R": Eye(*eyes[3:])}
        grid_ms, trace = trace_of(Recording(Path(), t_ms, sides, flags.astype(np.uint8), np.nan))
        return trace[grid_ms <= self._due_ms]
