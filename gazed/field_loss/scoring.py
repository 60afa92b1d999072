"""Applying a trained model to recordings or a table."""

from collections.abc import Sequence

import msgspec
import numpy as np

from gazed.errors import GazedError
from gazed.field_loss.models.evidence import Estimate
from gazed.field_loss.models.model import Model
from gazed.field_loss.trials import Items, Trial, event_items, known_features, window_items
from gazed.formats.recording import Floats


class TrialScore(Estimate, frozen=True):
    trial: str
    count: int  # of events or windows


class ViewerScore(Estimate, frozen=True):
    participant: str
    condition: str
    count: int
    seen_in_training: bool
    trials: list[TrialScore]


def score_trials(model: Model, trials: Sequence[Trial]) -> list[ViewerScore]:
    """An estimate for each participant and condition that has any evidence, and for each of their trials."""
    items = _items(model, trials)
    evidence = model.evidence(items.inputs)
    each_trial = np.split(evidence, items.trial.searchsorted(np.arange(1, len(trials))))
    viewers: dict[tuple[str, str], list[tuple[str, Floats]]] = {}
    for trial, own in zip(trials, each_trial, strict=True):
        if len(own):
            viewers.setdefault(trial.viewer, []).append((trial.name, own))
    if not viewers:
        raise GazedError("there is nothing to score: no trial holds a whole fixation")

    def pooled(own: Floats) -> tuple[float, float, float]:
        return msgspec.structs.astuple(model.card.calibration.estimate(float(own.mean()), len(own)))

    scores = []
    for (participant, condition), named in viewers.items():
        whole = np.concatenate([own for _, own in named])
        parts = [TrialScore(*pooled(own), name, len(own)) for name, own in named]
        seen = participant in model.card.participants
        scores.append(ViewerScore(*pooled(whole), participant, condition, len(whole), seen, parts))
    return scores


def _items(model: Model, trials: Sequence[Trial]) -> Items:
    card = model.card
    if card.window_ms and any(trial.trace is None for trial in trials):
        raise GazedError("the LSTM scores samples, which a table of fixations lacks")
    if lacking := [name for name in card.names if name not in ("lost", *known_features(trials))]:
        hint = "; train one with --no-pupil" if lacking == ["pupil"] else ""
        raise GazedError(f"the model needs {', '.join(lacking)}, which these data lack{hint}")
    if card.window_ms:
        return window_items(trials, card.window_ms, "pupil" in card.names)
    return event_items(trials, card.names)
