"""Grid searches and leave-one-participant-out validation, run in parallel."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import average_precision_score

from gazed.analysis.grid import Mask
from gazed.errors import require_extra
from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.learner import Learner, Settings
from gazed.field_loss.models.model import Kind
from gazed.formats.recording import Floats
from gazed.workers import with_progress


def learner_named(kind: Kind) -> type[Learner]:
    if kind == "lstm":
        require_extra("train", "torch")
        from gazed.field_loss.models.lstm import Lstm

        return Lstm
    from gazed.field_loss.models.classifiers import Forest, Svm

    return Forest if kind == "forest" else Svm


@dataclass(frozen=True)
class HeldOut:
    evidence: Floats  # for each item, from a model that never saw its participant
    importances: Floats  # shares of 1
    settings: list[Settings]  # as chosen for each participant
    last_model: Learner


@dataclass(frozen=True)
class Validator:
    learner: type[Learner]
    seed: int = 0
    jobs: int = -1  # every core

    def search(self, cohort: Cohort) -> tuple[Settings, Floats]:
        """The best settings for this cohort, and the evidence that they gave on each group left out."""
        groups = cohort.groups()
        evidence = self._try_candidates(cohort, [groups == group for group in np.unique(groups)])
        merged = np.nansum(evidence, axis=1)
        best = _best(merged, cohort.positive)
        return self.learner.candidates[best], merged[best]

    def leave_each_out(self, cohort: Cohort) -> HeldOut:
        groups, chosen = cohort.groups(), self._nested_choices(cohort)
        folds = [cohort.participant == person for person in np.unique(cohort.participant)]
        settings = [chosen[groups[fold][0]] for fold in folds]
        calls = [
            (self, cohort, fold, choice, fold is folds[-1])
            for fold, choice in zip(folds, settings, strict=True)
        ]
        evidence, importances = np.empty(len(groups)), np.zeros(len(cohort.items.names))
        for (own_evidence, own_importances, model), fold in zip(  # noqa: B007 (the last model is kept)
            self._run(_outer_fold, calls, "Leaving out each participant"), folds, strict=True
        ):
            evidence[fold] = own_evidence
            importances += own_importances
        return HeldOut(evidence, importances / (importances.sum() or 1), settings, model)

    def _nested_choices(self, cohort: Cohort) -> dict[int, Settings]:
        """Settings for each group, chosen by leaving out each other group in turn, with itself always out.

        A fit without two groups serves the searches of both. With up to five participants each is a group.
        """
        groups, candidates = cohort.groups(), self.learner.candidates
        numbers = np.unique(groups).tolist()
        if len(candidates) == 1:
            return dict.fromkeys(numbers, candidates[0])
        pairs = list(combinations(numbers, 2))
        evidence = self._try_candidates(cohort, [np.isin(groups, pair) for pair in pairs])
        choices = {}
        for group in numbers:
            inner = np.nansum(evidence[:, [group in pair for pair in pairs]], axis=1)
            choices[group] = candidates[_best(inner[:, groups != group], cohort.positive[groups != group])]
        return choices

    def _try_candidates(self, cohort: Cohort, folds: Sequence[Mask]) -> Floats:
        """Evidence by candidate, fold and item; NaN for the items that were learned from."""
        calls = [(self, cohort, fold, settings) for settings in self.learner.candidates for fold in folds]
        evidence = list(self._run(_inner_fold, calls, "Trying settings on unseen people"))
        return np.reshape(evidence, (len(self.learner.candidates), len(folds), -1))

    def _run(self, function: Callable[..., Any], calls: Sequence[tuple], description: str) -> Iterator[Any]:
        results = Parallel(self.jobs, return_as="generator")(delayed(function)(*call) for call in calls)
        yield from with_progress(results, description, len(calls))


def _best(evidence_by_candidate: Floats, positive: Mask) -> int:
    return int(np.argmax([average_precision_score(positive, evidence) for evidence in evidence_by_candidate]))


def _inner_fold(validator: Validator, cohort: Cohort, left_out: Mask, settings: Settings) -> Floats:
    model = validator.learner(cohort.select(~left_out), settings, validator.seed, searching=True)
    evidence = np.full(len(left_out), np.nan, np.float32)
    evidence[left_out] = model.evidence(cohort.items.inputs[left_out])
    return evidence


def _outer_fold(
    validator: Validator, cohort: Cohort, left_out: Mask, settings: Settings, keep_model: bool
) -> tuple[Floats, Floats, Learner | None]:
    model = validator.learner(cohort.select(~left_out), settings, validator.seed, searching=False)
    inputs = cohort.items.inputs[left_out]
    return model.evidence(inputs), model.importances(inputs), model if keep_model else None
