"""Training a model on labelled trials, and evaluating one."""

import contextlib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from gazed.analysis.events import Columns
from gazed.errors import GazedError
from gazed.field_loss import DISCLAIMER
from gazed.field_loss.evaluation.cost_benefit import Point, best_trade_ms, event_curve, exported, point
from gazed.field_loss.evaluation.metrics import Scores, score
from gazed.field_loss.evaluation.validation import HeldOut, Validator
from gazed.field_loss.inputs.labels import CONTROL
from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.evidence import Calibration
from gazed.field_loss.models.familiarity import Profile, joined
from gazed.field_loss.models.learner import Settings
from gazed.field_loss.models.model import Card, Kind
from gazed.field_loss.trials import TrialFeatures, by_viewer, event_items, known_features, window_items

EVENT_CURVE_MS = (200, 400, 800, 1200, 1600, 2400, 3200, 5000, 7500, 10_000)
_UNEVEN_CLASS_SHARE = 0.65
_EXAMPLE_ITEMS = 256  # on which an exported model is checked


class Levels(msgspec.Struct, frozen=True):
    """The same scores, with the evidence pooled over more and more viewing."""

    event: Scores  # for the LSTM, a window
    trial: Scores
    participant: Scores  # one verdict for each participant and condition


class Evaluation(Levels, frozen=True):
    """All that `gazed cfl evaluate` reports."""

    model: Kind
    accuracy: float  # for each trial
    participants: int
    verdict_share: float  # of participants and conditions, those that the others' profile would accept
    without_pupil: Levels | None  # None if pupil size played no part anyway
    importances: dict[str, float]
    settings: Settings  # those chosen most often
    cost_benefit: list[Point]
    best_trade_ms: int | None
    notes: list[str]
    disclaimer: str = DISCLAIMER


def train(
    trials: Sequence[TrialFeatures], validator: Validator, window_ms: int, pupil: bool, path: Path
) -> tuple[Card, Settings]:
    """Search the settings, fit on everyone and write the model.

    Args:
        trials: Labelled trials.
        validator: The kind of model, and how to run its fits.
        window_ms: The LSTM's window.
        pupil: Whether to use pupil size, where everyone has it.
        path: The ONNX file to write.

    Returns:
        The model's card, and the settings that won.
    """
    kind = validator.learner.kind
    if kind == "lstm" and any(trial.trace is None for trial in trials):
        raise GazedError("the LSTM scores samples, which a table of fixations lacks: train it on recordings")
    cohort = _cohort(trials, kind, window_ms, pupil)
    profile = _profile(_viewers(trials, pupil))
    settings, unseen_evidence = validator.search(cohort)
    card = Card(
        kind,
        cohort.items.names,
        window_ms if kind == "lstm" else None,
        Calibration.fit(unseen_evidence, cohort.positive, cohort.viewer),
        sorted({trial.participant for trial in trials}),
        profile,
    )
    model = validator.learner(cohort, settings, validator.seed, searching=False)
    model.export(card, cohort.items.inputs[:_EXAMPLE_ITEMS], path)
    return card, settings


def evaluate(
    trials: Sequence[TrialFeatures],
    validator: Validator,
    window_ms: int,
    pupil: bool,
    curve_ms: Sequence[int] = (),
) -> Evaluation:
    """Measure a kind of model by leaving out each participant in turn.

    Args:
        trials: Labelled trials.
        validator: The kind of model, and how to run its fits.
        window_ms: The LSTM's window.
        pupil: Whether to use pupil size, where everyone has it.
        curve_ms: The windows of the cost-benefit curve.
    """
    kind = validator.learner.kind
    cohort = _cohort(trials, kind, window_ms, pupil)
    # Made first, so that a window too long for the trials is refused before any training.
    others = {
        size: _cohort(trials, kind, size, pupil) for size in curve_ms if kind == "lstm" and size != window_ms
    }
    held_out = validator.leave_each_out(cohort)
    levels, without_pupil = _levels(cohort, held_out), None
    if "pupil" in cohort.items.names:
        blind = _cohort(trials, kind, window_ms, pupil=False)
        without_pupil = _levels(blind, validator.leave_each_out(blind))
    if kind == "lstm":
        curve = [
            _window_point(size, other, validator.leave_each_out(other)) for size, other in others.items()
        ]
        curve = sorted([*curve, _window_point(window_ms, cohort, held_out)], key=lambda each: each.window_ms)
    else:
        sizes_ms = sorted({*(curve_ms or EVENT_CURVE_MS), window_ms})
        curve = event_curve(exported(held_out.last_model, cohort), cohort, held_out.evidence, sizes_ms)
    ranked = sorted(
        zip(cohort.items.names, held_out.importances.tolist(), strict=True), key=lambda pair: -pair[1]
    )
    return Evaluation(
        levels.event,
        levels.trial,
        levels.participant,
        model=kind,
        accuracy=levels.trial.accuracy,
        participants=len(held_out.settings),
        verdict_share=_verdict_share(_viewers(trials, pupil)),
        without_pupil=without_pupil,
        importances=dict(ranked),
        settings=dict(Counter(tuple(choice.items()) for choice in held_out.settings).most_common(1)[0][0]),
        cost_benefit=curve,
        best_trade_ms=best_trade_ms(curve),
        notes=_notes(trials, kind, levels.trial),
    )


def _feature_names(trials: Sequence[TrialFeatures], pupil: bool) -> list[str]:
    return [name for name in known_features(trials) if pupil or name != "pupil"]


def _viewers(trials: Sequence[TrialFeatures], pupil: bool) -> dict[tuple[str, str], Columns]:
    """The fixations of each participant and condition."""
    names = _feature_names(trials, pupil)
    return {
        viewer: joined([trials[place].features for place in places], names)
        for viewer, places in by_viewer(trials).items()
    }


def _profile(viewers: dict[tuple[str, str], Columns]) -> Profile:
    return Profile.fit(list(viewers.values()), [condition != CONTROL for _, condition in viewers])


def _verdict_share(viewers: dict[tuple[str, str], Columns]) -> float:
    accepted = 0
    for left_out in {participant for participant, _ in viewers}:
        # If the others are too few for a profile, no model could be trained on them either.
        with contextlib.suppress(GazedError):
            profile = _profile({viewer: own for viewer, own in viewers.items() if viewer[0] != left_out})
            accepted += sum(
                not profile.objection(own) for (who, _), own in viewers.items() if who == left_out
            )
    return accepted / len(viewers)


def _cohort(trials: Sequence[TrialFeatures], kind: Kind, window_ms: int, pupil: bool) -> Cohort:
    names = _feature_names(trials, pupil)
    items = (
        window_items(trials, window_ms, "pupil" in names) if kind == "lstm" else event_items(trials, names)
    )
    return Cohort.of(trials, items)


def _levels(cohort: Cohort, held_out: HeldOut) -> Levels:
    groupings = np.arange(len(cohort.positive)), cohort.items.trial, cohort.viewer
    return Levels(*(score(held_out.evidence, cohort.positive, groups) for groups in groupings))


def _window_point(window_ms: int, cohort: Cohort, held_out: HeldOut) -> Point:
    model = exported(held_out.last_model, cohort)
    return point(model, cohort.items.inputs[:1], window_ms, held_out.evidence, cohort.positive)


def _notes(trials: Sequence[TrialFeatures], kind: Kind, scores: Scores) -> list[str]:
    notes = []
    if scores.chance.accuracy > _UNEVEN_CLASS_SHARE:
        notes.append(
            f"One class has {scores.chance.accuracy:.0%} of the trials but models weigh both equally: "
            "read the balanced accuracy."
        )
    if trials_unused := len(trials) - scores.count:
        unit = "window" if kind == "lstm" else "fixation"
        notes.append(f"{trials_unused} of {len(trials)} trials hold no whole {unit} and are left out.")
    if kind == "lstm" and any(trial.trace is None for trial in trials):
        notes.append(
            "A table holds no samples, so the LSTM saw gaze sketched as resting on each fixation in turn."
        )
    if "pupil" not in known_features(trials):
        notes.append("Pupil size is missing from some or all trials, so these results are without it.")
    return notes
