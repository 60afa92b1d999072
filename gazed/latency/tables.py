"""Latency, as text for the terminal."""

from collections.abc import Mapping

from gazed.latency.histogram import is_over_budget
from gazed.latency.trial_run import Outcome
from gazed.wire.protocol import StageLatency


def stage_lines(stages: Mapping[str, StageLatency]) -> list[str]:
    """A heading, and a line for each stage that was measured.

    Args:
        stages: By name.
    """
    lines = [f"{'stage (ms)':<15}{'count':>10}{'p50':>9}{'p99':>9}{'max':>9}{'budget':>9}{'overruns':>10}"]
    for name, stage in stages.items():
        if stage.count:
            times = "".join(
                f"{ms:>9.3f}" for ms in (stage.p50_ms, stage.p99_ms, stage.max_ms, stage.budget_ms)
            )
            verdict = "  OVER" if is_over_budget(stage.count, stage.overruns) else ""
            lines.append(f"{name.replace('_', ' '):<15}{stage.count:>10}{times}{stage.overruns:>10}{verdict}")
    return lines


def outcome_text(outcome: Outcome) -> str:
    """What `gazed replay` prints.

    Args:
        outcome: What its subscriber found.
    """
    lines = [
        f"{outcome.samples} samples ({outcome.samples_dropped} dropped), {outcome.saccades} saccades, "
        f"{outcome.predictions} predictions",
        "",
        *stage_lines(outcome.stages),
        "",
    ]
    if (latency := outcome.latency_ms).p50 is not None:
        lines.append(
            "From sample in to prediction read in another process: "
            f"p50 {latency.p50:.3f} ms, p99 {latency.p99:.3f} ms, max {latency.max:.3f} ms"
        )
    if outcome.landing_error_deg is not None:
        lines.append(
            f"Mean landing error in flight: {outcome.landing_error_deg:.2f} deg predicted, "
            f"{outcome.hold_error_deg:.2f} deg holding the newest sample"
        )
    over = ", ".join(outcome.over_budget)
    lines.append(f"Over budget at p99: {over}" if over else "Every stage is within its budget at p99")
    return "\n".join(lines)
