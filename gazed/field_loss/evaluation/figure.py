"""Feature importances and the cost-benefit curve, after the paper's Figures 3 and 4."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from gazed.field_loss.evaluation.study import Evaluation

_BENEFIT, _COST, _MARK = "#0b6aa2", "#c4551b", "#777777"


def draw(evaluation: Evaluation, path: Path) -> None:
    """Draw the figure to a file.

    Args:
        evaluation: The results.
        path: Its suffix picks PNG, SVG or PDF.
    """
    figure = Figure(figsize=(14, 4.6), layout="constrained")
    figure.suptitle(f"{evaluation.model}, {evaluation.participants} participants. {evaluation.disclaimer}")
    importances, by_window, by_cost = figure.subplots(1, 3)
    importances.barh(list(evaluation.importances), list(evaluation.importances.values()), color=_BENEFIT)
    importances.invert_yaxis()
    importances.set(title="Feature importances", xlabel="Share of the whole")
    _draw_curves(evaluation, by_window, by_cost)
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=110)


def _draw_curves(evaluation: Evaluation, by_window: Axes, by_cost: Axes) -> None:
    points = evaluation.cost_benefit
    sizes_ms, costs_ms = [point.window_ms for point in points], [point.cost_ms for point in points]
    benefits = [point.pr_auc for point in points]
    by_window.plot(sizes_ms, benefits, "o-", color=_BENEFIT, label="PR-AUC")
    by_window.plot(sizes_ms, [point.chance_pr_auc for point in points], ":", color=_BENEFIT, label="chance")
    by_window.plot([], [], "s-", color=_COST, label="cost")
    if evaluation.best_trade_ms:
        by_window.axvline(evaluation.best_trade_ms, color=_MARK, linestyle="--", label="best trade")
    by_window.set(title="Benefit and cost by window", xlabel="Window (ms)", ylabel="PR-AUC", ylim=(0, 1.02))
    by_window.legend(loc="lower right")
    cost_axis = by_window.twinx()
    cost_axis.plot(sizes_ms, costs_ms, "s-", color=_COST)
    cost_axis.set(ylabel="Cost (ms)", ylim=(0, 2 * max(costs_ms, default=1)))

    by_cost.plot(costs_ms, benefits, "o", color=_BENEFIT)
    for point in points:
        place = point.cost_ms, point.pr_auc
        by_cost.annotate(f"{point.window_ms} ms", place, (5, -9), textcoords="offset points", fontsize=8)
    by_cost.margins(0.15)
    by_cost.set(title="Benefit against cost", xlabel="Cost (ms to score a window)", ylabel="PR-AUC")
