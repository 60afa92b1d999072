"""How well evidence tells the classes apart, beside what a guess achieves."""

import msgspec
import numpy as np
from sklearn import metrics

from gazed.analysis.grid import Mask
from gazed.field_loss.models.evidence import group_means
from gazed.formats.recording import Floats


class Rates(msgspec.Struct, frozen=True):
    """The usual measures of a classifier, with the scotoma as the positive class."""

    accuracy: float
    balanced_accuracy: float
    precision: float
    recall: float
    f1: float
    pr_auc: float


class Scores(Rates, frozen=True):
    """The rates over `count` verdicts, beside those of a guess."""

    count: int
    chance: Rates


def score(evidence: Floats, positive: Mask, groups: np.ndarray) -> Scores:
    """Score one verdict for each group, given by the sign of its mean evidence.

    Args:
        evidence: For each item.
        positive: Whether each item was viewed with a scotoma.
        groups: Each item's group.
    """
    pooled, truth = group_means(groups, evidence), group_means(groups, positive) > 0.5
    verdict, share = pooled > 0, float(truth.mean())
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        truth, verdict, average="binary", zero_division=0
    )
    return Scores(
        float(np.mean(verdict == truth)),
        float(metrics.balanced_accuracy_score(truth, verdict)),
        float(precision),
        float(recall),
        float(f1),
        float(metrics.average_precision_score(truth, pooled)),
        len(truth),
        # For accuracy, always naming the commoner class; for the rest, guessing at the classes' rates.
        Rates(max(share, 1 - share), 0.5, share, share, share, share),
    )
