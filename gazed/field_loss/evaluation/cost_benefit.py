"""The paper's trade between a window's PR-AUC and the time to score it (equation 1, Figure 4)."""

import statistics
import tempfile
import timeit
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np
from sklearn.metrics import average_precision_score

from gazed.field_loss.models.cohort import Cohort
from gazed.field_loss.models.evidence import Calibration
from gazed.field_loss.models.learner import Learner
from gazed.field_loss.models.model import Card, Model
from gazed.field_loss.models.windows import window_starts
from gazed.formats.recording import Floats

_TIMED_CALLS = 100  # as in the paper
_ENOUGH_OF_BEST_GAIN = 0.9


class Point(msgspec.Struct, frozen=True):
    """The benefit and the cost of one length of window."""

    window_ms: int
    pr_auc: float
    chance_pr_auc: float
    cost_ms: float


def cost_ms(evaluation_ms: float, window_ms: float) -> float:
    """Equation 1: a model that cannot keep up with its windows pays double.

    Args:
        evaluation_ms: The time to score one window.
        window_ms: The window's length.
    """
    return evaluation_ms if evaluation_ms < window_ms else 2 * evaluation_ms


def best_trade_ms(points: Sequence[Point]) -> int | None:
    """The shortest window that has nine tenths of the best window's gain over chance.

    Args:
        points: The curve.
    """
    gains = {point.window_ms: point.pr_auc - point.chance_pr_auc for point in points}
    if len(gains) < 2 or max(gains.values()) <= 0:
        return None
    return min(size for size, gain in gains.items() if gain >= _ENOUGH_OF_BEST_GAIN * max(gains.values()))


def exported(learner: Learner, cohort: Cohort) -> Model:
    """The model as it would run live, for timing.

    Args:
        learner: A fitted model.
        cohort: Items to check the export on.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        card = Card(learner.kind, cohort.items.names, None, Calibration(0, 1, 1), [])
        learner.export(card, cohort.items.inputs[:8], path)
        return Model(path)


def point(model: Model, inputs: Floats, window_ms: int, evidence: Floats, positive: np.ndarray) -> Point:
    """Measure one length of window.

    Args:
        model: What to time.
        inputs: The items of one typical window.
        window_ms: The windows' length.
        evidence: For every window.
        positive: Whether each was viewed with a scotoma.
    """
    times_s = timeit.repeat(lambda: model.evidence(inputs), number=1, repeat=_TIMED_CALLS)
    pr_auc = float(average_precision_score(positive, evidence))
    return Point(
        window_ms, pr_auc, float(np.mean(positive)), cost_ms(1000 * statistics.median(times_s), window_ms)
    )


def event_curve(model: Model, cohort: Cohort, evidence: Floats, sizes_ms: Sequence[int]) -> list[Point]:
    """The curve of a forest or an SVM, which pools the events that end in a window.

    Each participant's trials in a condition are laid end to end.

    Args:
        model: What to time.
        cohort: The labelled events.
        evidence: For each event.
        sizes_ms: The lengths of window to measure.
    """
    points = []
    for window_ms in sizes_ms:
        windows = []
        for viewer in np.unique(cohort.viewer):
            rows = np.flatnonzero(cohort.viewer == viewer)
            ends_ms = np.cumsum(cohort.items.duration_ms[rows])
            starts_ms = np.array(window_starts(int(ends_ms[-1]), window_ms))
            bounds = ends_ms.searchsorted([starts_ms, starts_ms + window_ms], "right")
            windows += [rows[first:stop] for first, stop in bounds.T if stop > first]
        positive = np.array([cohort.positive[rows[0]] for rows in windows])
        if len(set(positive)) == 2:
            typical = sorted(windows, key=len)[len(windows) // 2]
            pooled = np.array([evidence[rows].mean() for rows in windows])
            points.append(point(model, cohort.items.inputs[typical], window_ms, pooled, positive))
    return points
