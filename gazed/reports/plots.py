"""The report's figures, as SVG. No text from a file or script is drawn in them."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator, PercentFormatter

from gazed.analysis.grid import Indices
from gazed.analysis.scoring import Accuracy
from gazed.analysis.stability import BCEA_PERCENT, Stability
from gazed.reports.findings import Findings

GAZE, HOLD, PREDICTED, LATE, SHADE = "#1c2430", "#e08a00", "#0a72b8", "#c0392b", "#e9edf2"
LANDING = "#8e44ad"
_WIDTH_IN = 10
_WINDOW_MS = 1500
_WINDOWS = 3
_CLOSE_UPS = 6
_MOST_FIELD_MAPS = 12
_AMPLITUDE_EDGES_DEG = [1, 2, 4, 8, 16, 40]
_STYLE = {
    "svg.fonttype": "none",
    "font.family": "sans-serif",
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8b95a3",
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "lines.linewidth": 1.4,
}


def draw_all(findings: Findings) -> dict[str, bytes]:
    """Each figure that the recording has data for, by name.

    Args:
        findings: What the recording shows.
    """
    with rc_context(_STYLE):  # type: ignore[arg-type]
        figures = {"traces": _traces(findings), "loss": _loss(findings)}
        if accuracy := findings.accuracy:
            figures["errors"] = _errors(accuracy, findings.latency_ms)
            figures["saccades"] = _close_ups(findings, accuracy)
        if timed_ms := [
            c.after_fixation_start_ms for c in findings.changes if c.after_fixation_start_ms is not None
        ]:
            figures["changes"] = _changes(timed_ms)
        if any(len(each.offsets_deg) for each in findings.stability):
            figures["stability"] = _stability(findings.stability[:_MOST_FIELD_MAPS])
        if findings.live and any(each.likelihood is not None for each in findings.live.field_loss):
            figures["field_loss"] = _field_loss(findings)
        return {name: _svg(figure) for name, figure in figures.items()}


def _figure(height_in: float) -> Figure:
    return Figure(figsize=(_WIDTH_IN, height_in), layout="constrained")


def _svg(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return buffer.getvalue()


def _legend(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper right", ncols=5)


def _draw_stimuli(
    axes: Axes, findings: Findings, seen: Indices, times: np.ndarray, along: np.ndarray
) -> None:
    """Gaze, and the two stimuli as they would be seen at each moment, projected on a direction."""
    timeline, predictions = findings.timeline, findings.predictions
    known = np.maximum(seen - findings.latency_ms, 0)
    rows = timeline.newest_row[known]
    # No sample arrives in a pause, and none is drawn.
    silent = np.where(timeline.grid_ms[known] - timeline.t_ms[rows] > 4 * timeline.period_ms, np.nan, 0)
    axes.plot(
        times, predictions.gaze_deg[rows] @ along + silent, color=HOLD, label="stimulus at the newest sample"
    )
    axes.plot(
        times,
        predictions.display_deg[rows] @ along + silent,
        color=PREDICTED,
        label="stimulus with prediction",
    )
    axes.plot(times, timeline.grid_deg[seen] @ along, color=GAZE, linewidth=0.9, label="gaze")


def _traces(findings: Findings) -> Figure:
    timeline = findings.timeline
    usable = findings.predictions.covered[timeline.newest_row] & np.isfinite(timeline.grid_deg[:, 0])
    candidates = np.flatnonzero(usable) if usable.any() else np.zeros(1, int)
    count = min(max(len(candidates) // _WINDOW_MS, 1), _WINDOWS)
    figure = _figure(0.5 + 1.7 * count)
    grid = figure.subplots(count, 2, squeeze=False)
    for row, middle in zip(grid, candidates[_evenly(len(candidates), count)], strict=True):
        start = max(min(middle - _WINDOW_MS // 2, len(usable) - _WINDOW_MS), 0)
        seen = np.arange(start, min(start + _WINDOW_MS, len(usable)))
        if len(seen):
            seen = seen[abs(timeline.grid_ms[seen] - timeline.grid_ms[middle]) <= _WINDOW_MS]
            seen = seen[findings.predictions.covered[timeline.newest_row[seen]]]
        for axes, along, name in zip(row, np.eye(2), ("horizontal", "vertical"), strict=True):
            _draw_stimuli(axes, findings, seen, (timeline.grid_ms[seen] - timeline.t_ms[0]) / 1000, along)
            axes.set_ylabel(f"{name} (°)")
        _same_scale(row)
    for axes in grid[-1]:
        axes.set_xlabel("time from the first sample (s)")
    _legend(figure, grid[0, 0])
    return figure


def _same_scale(row: Sequence[Axes]) -> None:
    half_deg = max(np.ptp(axes.get_ylim()) for axes in row) / 2
    for axes in row:
        middle_deg = np.mean(axes.get_ylim())
        axes.set_ylim(middle_deg - half_deg, middle_deg + half_deg)


def _evenly(count: int, wanted: int) -> Indices:
    return ((np.arange(wanted) + 0.5) * count / wanted).astype(np.intp)


def _close_ups(findings: Findings, accuracy: Accuracy) -> Figure:
    grid_deg, latency_ms = findings.timeline.grid_deg, findings.latency_ms
    count = min(len(accuracy.saccades), _CLOSE_UPS)
    chosen = np.argsort(accuracy.amplitude_deg)[_evenly(len(accuracy.saccades), count)]
    figure = _figure(0.4 + 1.9 * -(-count // 3))
    for place, index in enumerate(chosen, 1):
        onset, landing = accuracy.saccades[index]
        seen = np.arange(max(onset - 15, 0), min(landing + latency_ms + 30, len(grid_deg)))
        along = (grid_deg[landing] - grid_deg[onset]) / accuracy.amplitude_deg[index]
        axes = figure.add_subplot(-(-count // 3), 3, place)
        _draw_stimuli(axes, findings, seen, seen - landing, along)
        rows = findings.timeline.newest_row[seen]
        guess_deg = findings.predictions.landing_deg[rows]
        guessing = (guess_deg != findings.predictions.gaze_deg[rows]).any(axis=1)
        guess_deg = np.where(guessing, guess_deg @ along, np.nan)
        axes.plot(seen - landing, guess_deg, ":", color=LANDING, label="predicted landing point")
        for line in axes.lines:
            line.set_ydata(line.get_ydata() - grid_deg[onset] @ along)
        axes.relim()
        axes.axvspan(0, latency_ms, color=SHADE, zorder=0, label="scored")
        axes.autoscale_view()
        axes.set_title(f"{accuracy.amplitude_deg[index]:.1f}° saccade")
    figure.supxlabel("time from landing (ms)", fontsize="medium")
    figure.supylabel("along the saccade (°)", fontsize="medium")
    _legend(figure, figure.axes[0])
    return figure


def _errors(accuracy: Accuracy, latency_ms: int) -> Figure:
    figure = _figure(3)
    over_time, by_size = figure.subplots(1, 2)
    bins = np.digitize(accuracy.amplitude_deg, _AMPLITUDE_EDGES_DEG[1:-1])
    used, counts = np.unique(bins, return_counts=True)
    around, after = accuracy.around_landing, accuracy.after_landing
    for shift, color, label, around_deg, after_deg in (
        (-0.2, HOLD, "at the newest sample", around.hold_deg, after.hold_deg),
        (0.2, PREDICTED, "with prediction", around.predicted_deg, after.predicted_deg),
    ):
        means_deg = np.ma.masked_invalid(around_deg).mean(axis=0)
        over_time.plot(accuracy.around_ms, means_deg, color=color, linewidth=2, label=label)
        bars = by_size.bar(
            np.arange(len(used)) + shift, np.bincount(bins, after_deg)[used] / counts, 0.38, color=color
        )
        by_size.bar_label(bars, fmt="%.2f", fontsize=8, padding=1)
    over_time.axvspan(0, latency_ms, color=SHADE, zorder=0, label="scored")
    over_time.set(xlabel="time from landing (ms)", ylabel="mean distance from gaze (°)", ylim=(0, None))
    edges = _AMPLITUDE_EDGES_DEG
    labels = [f"{edges[b]}–{edges[b + 1]}°\nn = {n:,}" for b, n in zip(used, counts, strict=True)]
    by_size.set_xticks(range(len(used)), labels)
    by_size.set(xlabel="saccade amplitude", ylabel="just after landing (°)")
    _legend(figure, over_time)
    return figure


def _changes(timed_ms: list[float]) -> Figure:
    figure = _figure(2.2)
    axes = figure.subplots()
    values_ms = np.array(timed_ms)
    low_ms, high_ms = min(values_ms.min(), -10), max(values_ms.max(), 10)
    width_ms = np.ceil((high_ms - low_ms) / 50)
    edges_ms = width_ms * np.arange(np.floor(low_ms / width_ms), np.ceil(high_ms / width_ms) + 1)
    groups = [values_ms[values_ms <= 0], values_ms[values_ms > 0]]
    axes.hist(
        groups,
        edges_ms.tolist(),
        stacked=True,
        color=[PREDICTED, LATE],
        label=["on time", "late"],
        rwidth=0.9,
    )
    axes.axvline(0, color=GAZE, linewidth=0.9)
    axes.set(xlabel="change seen, from the start of the fixation (ms)", ylabel="changes")
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure, axes)
    return figure


def _loss(findings: Findings) -> Figure:
    timeline = findings.timeline
    figure = _figure(1.7)
    axes = figure.subplots()
    elapsed_s = (timeline.t_ms - timeline.t_ms[0]) / 1000
    unit, unit_s = ("min", 60) if elapsed_s[-1] > 300 else ("s", 1)
    gaps_s = (findings.loss.gaps_ms - timeline.t_ms[0]) / 1000
    span_s = gaps_s.min(initial=0), gaps_s.max(initial=elapsed_s[-1] + timeline.period_ms / 1000)
    total, edges_s = np.histogram(elapsed_s, 120, span_s)
    lost, _ = np.histogram(elapsed_s[np.isnan(timeline.gaze_deg[:, 0])], 120, span_s)
    # Time without samples counts as the samples that it should have held.
    before_edge_s = np.clip(edges_s[:, None] - gaps_s[:, 0], 0, np.diff(gaps_s).ravel()).sum(axis=1)
    absent = np.diff(before_edge_s) * 1000 / timeline.period_ms
    total, lost = total + absent, lost + absent
    axes.stairs(total > 0, edges_s / unit_s, fill=True, color=SHADE, label="recording")
    axes.stairs(lost / np.maximum(total, 1), edges_s / unit_s, fill=True, color=LATE, label="gaze lost")
    axes.set(xlabel=f"time from the first sample ({unit})", xlim=np.divide(span_s, unit_s), ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _legend(figure, axes)
    return figure


def _stability(groups: list[Stability]) -> Figure:
    """A map of the visual field for each row of the table, all to one scale."""
    columns = min(len(groups), 4)
    rows = -(-len(groups) // columns)
    figure = _figure(0.7 + (3.2 if columns < 4 else 2.5) * rows)
    everything_deg = np.concatenate([each.offsets_deg for each in groups])
    reach_deg = max(1.3 * float(np.percentile(np.abs(everything_deg).max(axis=1), 98)), 2)
    edges_deg = np.linspace(-reach_deg, reach_deg, 51)
    for number, group in enumerate(groups, 1):
        axes = figure.add_subplot(rows, columns, number, aspect="equal")
        axes.set(xlim=(-reach_deg, reach_deg), ylim=(-reach_deg, reach_deg), title=f"Row {number}")
        counts, _, _ = np.histogram2d(group.offsets_deg[:, 0], group.offsets_deg[:, 1], bins=edges_deg)
        axes.imshow(np.sqrt(counts.T), "Blues", origin="lower", extent=(-reach_deg, reach_deg) * 2, vmin=0)
        axes.plot(0, 0, "+", color=GAZE, markersize=12, label="fovea")
        if len(group.offsets_deg) > 1:
            variances, directions = np.linalg.eigh(np.cov(group.offsets_deg.T))
            width, height = 2 * np.sqrt(-2 * np.log(1 - BCEA_PERCENT / 100) * np.abs(variances))
            angle = np.degrees(np.arctan2(directions[1, 0], directions[0, 0]))
            ellipse = Ellipse(tuple(group.locus_deg), width, height, angle=angle, fill=False, color=HOLD)
            axes.add_patch(ellipse).set_label(f"{BCEA_PERCENT:.0f}% ellipse")
            axes.plot(*group.locus_deg, "o", color=LATE, markersize=4, label="preferred locus")
    figure.supxlabel("target right of gaze (°)", fontsize="medium")
    figure.axes[0].set_ylabel("target above gaze (°)")
    _legend(figure, max(figure.axes, key=lambda axes: len(axes.lines)))
    return figure


def _field_loss(findings: Findings) -> Figure:
    assert findings.live
    estimates = findings.live.field_loss
    estimates = estimates[:: -(len(estimates) // 1000 + 1)][::-1]
    t_ms, likelihood, low, high = np.array(
        [(e.t_ms, e.likelihood, e.low, e.high) for e in estimates], float
    ).T
    t_s = (t_ms - findings.recording.t_ms[0]) / 1000
    figure = _figure(2.2)
    axes = figure.subplots()
    axes.fill_between(t_s, low, high, color=PREDICTED, alpha=0.18, linewidth=0, label="95% interval")
    axes.plot(t_s, likelihood, color=PREDICTED, marker="o", markevery=[-1], label="likelihood")
    axes.set(xlabel="time from the first sample (s)", ylim=(0, 1))
    _legend(figure, axes)
    return figure
