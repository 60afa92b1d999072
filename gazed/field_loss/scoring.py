"""Applying a trained model to recordings or a table."""

from collections.abc import Sequence

import msgspec
import numpy as np

from gazed.errors import GazedError
from gazed.field_loss.models.evidence import Estimate
from gazed.field_loss.models.familiarity import joined
from gazed.field_loss.models.model import Card, Model
from gazed.field_loss.trials import Items, TrialFeatures, by_viewer, event_items, known_features, window_items


class TrialScore(Estimate, frozen=True):
    """The estimate for one trial, from `count` events or windows."""

    trial: str
    count: int


class ViewerScore(Estimate, frozen=True):
    """The estimate for one participant in one condition.

    Attributes:
        count: How many events or windows it rests on.
        seen_in_training: Whether the model learned from someone of this name, which makes it too sure.
        trials: The same for each trial.
    """

    participant: str
    condition: str
    count: int
    seen_in_training: bool
    trials: list[TrialScore]


def score_trials(model: Model, trials: Sequence[TrialFeatures]) -> list[ViewerScore]:
    """An estimate for each participant and condition that has any evidence, and for each of their trials.

    One trial is too short to compare with the training data, so all of a participant's trials in a
    condition get a verdict, or none does.

    Args:
        model: The trained model.
        trials: What to score.

    Raises:
        GazedError: The trials lack something that the model needs, or hold no fixation.
    """
    card, scores = model.card, []
    items = _items(card, trials)
    evidence = np.split(model.evidence(items.inputs), items.trial.searchsorted(np.arange(1, len(trials))))
    for (participant, condition), places in by_viewer(trials).items():
        whole = np.concatenate([evidence[place] for place in places])
        if not len(whole):
            continue
        reason = card.objection(joined([trials[place].features for place in places], card.compared))
        parts = [
            TrialScore(*_fields(card, evidence[place], reason), trials[place].name, len(evidence[place]))
            for place in places
            if len(evidence[place])
        ]
        seen = participant in card.participants
        scores.append(
            ViewerScore(*_fields(card, whole, reason), participant, condition, len(whole), seen, parts)
        )
    if not scores:
        raise GazedError("there is nothing to score: no trial holds a whole fixation")
    return scores


def _fields(
    card: Card, evidence: np.ndarray, reason: str
) -> tuple[float | None, float | None, float | None, str, str]:
    return msgspec.structs.astuple(card.estimate(float(evidence.mean()), len(evidence), reason))


def _items(card: Card, trials: Sequence[TrialFeatures]) -> Items:
    if card.window_ms and any(trial.trace is None for trial in trials):
        raise GazedError("the LSTM scores samples, which a table of fixations lacks")
    known = "lost", *known_features(trials)
    if lacking := [name for name in card.names if name not in known]:
        hint = "; train one with --no-pupil" if lacking == ["pupil"] else ""
        raise GazedError(f"the model needs {', '.join(lacking)}, which these data lack{hint}")
    if card.window_ms:
        return window_items(trials, card.window_ms, "pupil" in card.names)
    return event_items(trials, card.names)
