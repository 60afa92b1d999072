"""The paper's Figures 6 to 8, with p95 beside each mean."""

from collections.abc import Sequence
from itertools import pairwise
from math import nan
from pathlib import Path

from matplotlib.figure import Figure

from gazed.training.paper.approaches import UPDATES_MS
from gazed.training.paper.scores import Error, Result

_NARROW_BINS_DEG = list(pairwise((1, 2, 3, 5, 7, 10, 13, 16, 20, 25, 30, 40)))
_WIDE_BINS_DEG = list(pairwise((1, 5, 10, 15, 20, 40)))
_LENGTHS_DEG = [(low + high) / 2 for low, high in _NARROW_BINS_DEG]
_LENGTH_LABEL = "saccade length (°)"

Curves = dict[str, list[Error | None]]


def draw_figures(results: list[Result], folder: Path) -> None:
    """One figure compares the results; the others show F, as in the paper, or else the last one.

    Args:
        results: The rows of the table.
        folder: Where the PNG files go.
    """
    chosen = next((result for result in results if result.name == "F"), results[-1])
    by_length = {result.name: [result.error(bin_deg) for bin_deg in _NARROW_BINS_DEG] for result in results}
    by_length_and_update = [chosen.errors_by_update(bin_deg) for bin_deg in _NARROW_BINS_DEG]
    by_update = {
        f"N = {update_ms}": [errors[index] for errors in by_length_and_update]
        for index, update_ms in enumerate(UPDATES_MS)
    }
    by_time = {f"{low} to {high}°": chosen.errors_by_update((low, high)) for low, high in _WIDE_BINS_DEG}
    people = [error for person in chosen.by_participant() if (error := person.error())]
    people.sort(key=lambda error: error.mean_deg)

    _draw(folder / "by-length.png", "By length", _LENGTH_LABEL, _LENGTHS_DEG, by_length)
    _draw(
        folder / "by-length-and-time.png", f"{chosen.name} by length", _LENGTH_LABEL, _LENGTHS_DEG, by_update
    )
    _draw(folder / "by-time.png", f"{chosen.name} by time", "time into the saccade (ms)", UPDATES_MS, by_time)
    _draw(
        folder / "by-participant.png",
        f"{chosen.name} by participant",
        "participants, from least to most mean error",
        range(1, len(people) + 1),
        {chosen.name: [*people]},
        line_style="none",
    )


def _draw(
    path: Path, title: str, x_label: str, x: Sequence[float], curves: Curves, line_style: str = "-"
) -> None:
    figure = Figure(figsize=(9, 3.4), layout="constrained")
    for axes, measure in zip(figure.subplots(1, 2), ("mean", "p95"), strict=True):
        for label, errors in curves.items():
            y = [getattr(error, f"{measure}_deg") if error else nan for error in errors]
            axes.plot(x, y, marker=".", linestyle=line_style, label=label)
        axes.set(xlabel=x_label, ylabel="landing error (°)", ylim=(0, None))
        axes.set_title(f"{title}: {measure}", parse_math=False)
        axes.locator_params("x", integer=True)
        axes.grid(alpha=0.3)
    if len(curves) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(path, dpi=90)
