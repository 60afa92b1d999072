"""Results as plain text."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from gazed.field_loss import DISCLAIMER
from gazed.field_loss.scoring import ViewerScore

if TYPE_CHECKING:  # scoring must work without scikit-learn
    from gazed.field_loss.evaluation.metrics import Rates
    from gazed.field_loss.evaluation.study import Evaluation, Levels

_BAR_WIDTH = 30


def settings_text(settings: dict[str, object]) -> str:
    """A model's settings, on one line.

    Args:
        settings: By name.
    """
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def evaluation_lines(evaluation: "Evaluation") -> Iterator[str]:
    """The tables that `gazed cfl evaluate` prints.

    Args:
        evaluation: The results.
    """
    item = "window" if evaluation.model == "lstm" else "event"
    yield f"{evaluation.model}, tested on each of {evaluation.participants} participants left out in turn"
    if evaluation.settings:
        yield f"Settings chosen most often: {settings_text(evaluation.settings)}"
    yield from _level_lines(evaluation, item, "With pupil size" if evaluation.without_pupil else "")
    if evaluation.without_pupil:
        yield from _level_lines(evaluation.without_pupil, item, "Without pupil size")
    yield f"\n`gazed cfl score` would give a verdict on {evaluation.verdict_share:.0%} of those left out."
    yield "\nFeature importances"
    largest = max(evaluation.importances.values()) or 1
    for name, share in evaluation.importances.items():
        yield f"  {name:24}{share:6.3f} {'#' * round(_BAR_WIDTH * share / largest)}"
    yield f"\n{'Window ms':>9}{'PR-AUC':>9}{'chance':>9}{'cost ms':>9}"
    for point in evaluation.cost_benefit:
        mark = "  best trade" if point.window_ms == evaluation.best_trade_ms else ""
        yield f"{point.window_ms:9}{point.pr_auc:9.3f}{point.chance_pr_auc:9.3f}{point.cost_ms:9.3f}{mark}"
    yield from ["", *evaluation.notes, DISCLAIMER]


def _level_lines(levels: "Levels", item: str, title: str) -> Iterator[str]:
    headings = "count", "accuracy", "balanced", "precision", "recall", "F1", "PR-AUC"
    yield f"\n{title:18}" + "".join(f"{heading:>10}" for heading in headings)
    for name, scores in (item, levels.event), ("trial", levels.trial), ("participant", levels.participant):
        yield f"{'each ' + name:18}{scores.count:10}{_rates_text(scores)}"
        yield f"{'  chance':28}{_rates_text(scores.chance)}"


def _rates_text(rates: "Rates") -> str:
    return "".join(f"{rate:10.3f}" for rate in msgspec.structs.astuple(rates)[:6])


def score_lines(scores: Sequence[ViewerScore]) -> Iterator[str]:
    """The table that `gazed cfl score` prints.

    Args:
        scores: One for each row.
    """
    width = max(len("participant"), *(len(score.participant) for score in scores))
    yield f"{'participant':{width}}  {'condition':10}{'trials':>7}{'likelihood':>12}  95% interval"
    for score in scores:
        row = f"{score.participant:{width}}  {score.condition or '-':10}{len(score.trials):7}"
        if score.likelihood is None:
            yield f"{row}{'no verdict':>12}  {score.reason}"
            continue
        yield (
            f"{row}{score.likelihood:12.2f}  {score.low:.2f} to {score.high:.2f}"
            + ("  (in the training data, so too sure)" if score.seen_in_training else "")
            + ("  (cannot tell unfamiliar data)" if score.caution else "")
        )
    yield from {score.caution for score in scores if score.caution}
    yield DISCLAIMER
