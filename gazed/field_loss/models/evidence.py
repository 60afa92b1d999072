"""Pooling a model's evidence (log odds of a scotoma, for each event or window) over time."""

import math

import msgspec
import numpy as np
from scipy.special import expit

from gazed.formats.recording import Floats

_Z_95 = 1.96
_BATCH = 8  # neighbours share fixations or samples, so their spread is taken from the means of batches
_LEAST_PERSONAL_SPREAD = 0.2  # of the gap between the classes; a few participants can agree by luck


def group_means(groups: np.ndarray, values: np.ndarray) -> Floats:
    """The mean for each distinct group, in sorted order. A sum would give away how many there were.

    Args:
        groups: The group of each value.
        values: What to average.
    """
    index = np.unique(groups, return_inverse=True)[1]
    return np.bincount(index, values) / np.bincount(index)


class Estimate(msgspec.Struct, frozen=True):
    """The likelihood of a scotoma, or why there is none.

    Attributes:
        likelihood: From 0 to 1, at even odds beforehand; None where the model gives no verdict.
        low: The likelihood at the lower end of the mean evidence's 95% confidence interval.
        high: The same at its upper end.
        reason: Why there is no verdict; otherwise "".
        caution: What must be shown with the likelihood; usually "".
    """

    likelihood: float | None
    low: float | None
    high: float | None
    reason: str
    caution: str


class Calibration(msgspec.Struct, frozen=True):
    """How evidence varied among people whom the model had not seen.

    A person's mean evidence is taken as normal around their class's mean. Watching for longer averages away
    the moment's noise but not the person's habits, so the likelihood levels off instead of running to 0 or 1.
    """

    class_gap: float
    personal_variance: float
    momentary_variance: float

    @classmethod
    def fit(cls, evidence: Floats, positive: np.ndarray, viewer: np.ndarray) -> "Calibration":
        """Measure how the evidence varies.

        Args:
            evidence: For each item, from a model that had not seen its participant.
            positive: Whether each item was viewed with a scotoma.
            viewer: Each item's number for its participant and condition.
        """
        each = [evidence[viewer == number] for number in np.unique(viewer)]
        means, has_scotoma = group_means(viewer, evidence), group_means(viewer, positive) > 0.5
        batches = [group_means(np.arange(len(own)) // _BATCH, own)[: len(own) // _BATCH] for own in each]
        spreads = [_BATCH * batch.var(ddof=1) for batch in batches if len(batch) > 1]
        momentary = float(np.mean(spreads) if spreads else evidence.var())
        gap = max(float(means[has_scotoma].mean() - means[~has_scotoma].mean()), 0.0)
        # Measured from ±gap/2, since 0 is the threshold: classes that lie unevenly around it add doubt.
        scatter = np.mean((means - np.where(has_scotoma, gap, -gap) / 2) ** 2)
        personal = float(scatter - momentary * np.mean([1 / len(own) for own in each]))
        return cls(gap, max(personal, (_LEAST_PERSONAL_SPREAD * gap) ** 2, 1e-6), momentary)

    def estimate(self, mean_evidence: float, count: float) -> tuple[float, float, float]:
        """The likelihood at even prior odds, and its ends over the mean's 95% confidence interval.

        Args:
            mean_evidence: The mean log odds of the items seen.
            count: How many independent items that mean rests on.
        """
        error_variance = self.momentary_variance / count
        slope = self.class_gap / (self.personal_variance + error_variance)
        margin = _Z_95 * math.sqrt(error_variance)
        likelihood, low, high = expit(slope * (mean_evidence + np.array([0, -margin, margin]))).tolist()
        return likelihood, low, high
