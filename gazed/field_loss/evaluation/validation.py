"""Grid searches and leave-one-participant-out validation, run in parallel."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from sklearn.metrics import average_precision_score

from gazed.analysis.grid import Mask
from gazed.errors import require_extra
from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.learner import Learner, Settings
from gazed.field_loss.models.model import Kind
from gazed.formats.recording import Floats
from gazed.workers import run_jobs


def learner_named(kind: Kind) -> type[Learner]:
    """The class that fits a kind of model.

    Args:
        kind: The kind.

    Raises:
        GazedError: The LSTM was asked for without PyTorch.
    """
    if kind == "lstm":
        require_extra("train", "torch")
        from gazed.field_loss.models.lstm import Lstm

        return Lstm
    from gazed.field_loss.models.classifiers import Forest, Svm

    return Forest if kind == "forest" else Svm


@dataclass(frozen=True)
class HeldOut:
    """The results of leaving out each participant in turn."""

    evidence: Floats  # for each item, from a model that never saw its participant
    importances: Floats  # shares of 1
    settings: list[Settings]  # as chosen for each participant
    last_model: Learner


@dataclass(frozen=True)
class Validator:
    """Fits one kind of model, always testing it on people whom it has not seen.

    Attributes:
        learner: The kind of model.
        seed: For everything random.
        jobs: How many processes to use; None for one a core.
    """

    learner: type[Learner]
    seed: int = 0
    jobs: int | None = None

    def search(self, cohort: Cohort) -> tuple[Settings, Floats]:
        """The best settings, and the evidence that they gave on each group left out.

        Args:
            cohort: The labelled items.
        """
        groups = cohort.groups()
        evidence = self._try_candidates(cohort, [groups == group for group in np.unique(groups)])
        merged = np.nansum(evidence, axis=1)
        best = _best(merged, cohort.positive)
        return self.learner.candidates[best], merged[best]

    def leave_each_out(self, cohort: Cohort) -> HeldOut:
        """Test each participant on a model that was tuned and fitted without them.

        Args:
            cohort: The labelled items.
        """
        groups, chosen = cohort.groups(), self._nested_choices(cohort)
        folds = [cohort.participant == person for person in np.unique(cohort.participant)]
        settings = [chosen[groups[fold][0]] for fold in folds]
        fits = [
            _Fit(self, cohort, fold, choice, keeps_model=fold is folds[-1])
            for fold, choice in zip(folds, settings, strict=True)
        ]
        results = run_jobs(_outer_fold, fits, self.jobs, "Leaving out each participant")
        evidence = np.empty(len(groups))
        for (own_evidence, _, _), fold in zip(results, folds, strict=True):
            evidence[fold] = own_evidence
        importances = np.sum([own for _, own, _ in results], axis=0)
        last_model = results[-1][2]
        assert last_model
        return HeldOut(evidence, importances / (importances.sum() or 1), settings, last_model)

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
        fits = [_Fit(self, cohort, fold, settings) for settings in self.learner.candidates for fold in folds]
        evidence = run_jobs(_inner_fold, fits, self.jobs, "Trying settings on unseen people")
        return np.reshape(evidence, (len(self.learner.candidates), len(folds), -1))


@dataclass(frozen=True)
class _Fit:
    """One job for a worker."""

    validator: Validator
    cohort: Cohort
    left_out: Mask
    settings: Settings
    keeps_model: bool = False

    def model(self, searching: bool) -> Learner:
        learned_from = self.cohort.select(~self.left_out)
        return self.validator.learner(learned_from, self.settings, self.validator.seed, searching)


def _best(evidence_by_candidate: Floats, positive: Mask) -> int:
    return int(np.argmax([average_precision_score(positive, evidence) for evidence in evidence_by_candidate]))


def _inner_fold(fit: _Fit) -> Floats:
    evidence = np.full(len(fit.left_out), np.nan, np.float32)
    evidence[fit.left_out] = fit.model(searching=True).evidence(fit.cohort.items.inputs[fit.left_out])
    return evidence


def _outer_fold(fit: _Fit) -> tuple[Floats, Floats, Learner | None]:
    model, inputs = fit.model(searching=False), fit.cohort.items.inputs[fit.left_out]
    return model.evidence(inputs), model.importances(inputs), model if fit.keeps_model else None
