"""A methods paragraph that states only what the file and its settings show."""

from typing import Any

import msgspec
import numpy as np
import polars as pl

from gazed import __version__
from gazed.analysis.detection import SHORTEST_FIXATION_MS
from gazed.analysis.display_changes import HOOK_MS
from gazed.analysis.stability import BCEA_PERCENT
from gazed.reports.findings import Findings, Live
from gazed.samples import NO_ADAPTATION

_FILTERS = {0: "off", 1: "at its standard level", 2: "at its extra level"}
_NOTABLE_FALLBACK_SHARE = 0.005  # less would be shown as 0%


def methods_paragraph(findings: Findings) -> str:
    """The paragraph for one recording.

    Args:
        findings: What the recording shows.
    """
    live = findings.live
    settings = live.header.config if live else msgspec.to_builtins(findings.config)
    sentences = [
        _acquisition(findings, settings),
        _screen(findings, settings.get("screen")),
        _calibration(findings),
        _prediction(findings, settings.get("pipeline", {})),
        _fallback(findings),
        _latency(live) if live else "",
        _late_reading(live) if live else "",
        _detection(findings),
        _errors(findings),
        _changes(vars(findings.change_counts)),
        _stability(findings),
        _loss(findings),
    ]
    return " ".join(filter(None, sentences))


def study_paragraph(participants: pl.DataFrame, total: dict[str, Any]) -> str:
    """The paragraph for a study.

    Args:
        participants: A row for each.
        total: The same columns, for everyone together.
    """

    def spread(column: str, spec: str, unit: str = "") -> str:
        values = participants[column].drop_nulls().to_numpy()
        mean, least, most = (f"{value:{spec}}{unit}" for value in (values.mean(), values.min(), values.max()))
        if len(values) == 1:
            return mean if len(participants) == 1 else f"{mean} (known for one participant)"
        return f"{mean} (mean of {len(values):,} participants; range {least} to {most})"

    sentences = [
        f"Data were recorded from {_count(len(participants), 'participant')} "
        f"in {_count(total['trials'], 'trial')}."
    ]
    if total["validations"]:
        sentences.append(f"The error at validation was {spread('accuracy_mean_deg', '.2f', '°')}.")
    sentences += [f"The share of time without gaze was {spread('lost_share', '.1%')}.", _changes(total)]
    if total["frames"]:
        sentences.append(f"The share of frames dropped was {spread('dropped_share', '.2%')}.")
    return " ".join(filter(None, sentences))


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _calibration(findings: Findings) -> str:
    sentences = []
    if accuracy := findings.tracker_accuracy:
        where = "at validation" if accuracy.count == 1 else f"over {accuracy.count} validations"
        worst = f", and {accuracy.max_deg:.2f}° at the worst target"
        sentences.append(f"The mean error {where} was {accuracy.mean_deg:.2f}°{worst}.")
    checks = [each for each in findings.calibrations if each.procedure == "drift_check"]
    if offsets_deg := [eye.offset_deg for each in checks for eye in each.eyes if eye.offset_deg is not None]:
        sentences.append(f"Drift checks found a median offset of {np.median(offsets_deg):.2f}°.")
    return " ".join(sentences)


def when_prediction_did_not_pay(findings: Findings) -> str:
    """A phrase such as "in saccades for 25% of the time"; empty if prediction always paid.

    Args:
        findings: What the recording shows.
    """
    return " and ".join(
        f"{where} for {share:.0%} of the time"
        for where, share in zip(("in saccades", "between saccades"), findings.fallback_shares, strict=True)
        if share >= _NOTABLE_FALLBACK_SHARE
    )


def _fallback(findings: Findings) -> str:
    when = when_prediction_did_not_pay(findings)
    return when and f"Prediction did no better than the newest sample, and was turned down, {when}."


def _late_reading(live: Live) -> str:
    if (share := live.timing.read_late_share) is None:
        return ""
    if not share:
        return "Gaze was read as each frame was drawn, without waiting for the refresh."
    return f"Gaze was read just before the refresh for {share:.1%} of frames."


def _detection(findings: Findings) -> str:
    thresholds = findings.timeline.thresholds
    return (
        f"Offline, saccades were detected by speed (above {thresholds.speed_deg_s:.0f}°/s) or "
        f"acceleration (above {thresholds.acceleration_deg_s2:,.0f}°/s²), and fixations as the pauses "
        f"of at least {SHORTEST_FIXATION_MS} ms between them."
    )


def _stability(findings: Findings) -> str:
    if not any(each.bcea_deg2 is not None for each in findings.stability):
        return ""
    return (
        "The preferred locus was the target's mean position relative to gaze during fixations, and "
        f"stability was the area of its {BCEA_PERCENT:.0f}% bivariate contour ellipse (BCEA), by pymovements."
    )


def _loss(findings: Findings) -> str:
    loss = findings.loss
    sentence = f"Gaze was lost for {loss.lost_share:.1%} of the time"
    if loss.unsampled_ms:
        sentence += f", which includes {loss.unsampled_ms / 1000:.2f} s without samples"
    if any(end_ms == np.inf for _, end_ms, _ in findings.recording.gaps):
        sentence += "; a gap of unknown length may add to that"
    return sentence + "."


def _acquisition(findings: Findings, settings: dict[str, Any]) -> str:
    recording, live = findings.recording, findings.live
    eyes = "both eyes" if len(recording.eyes) == 2 else "one eye"
    sentence = f"Gaze of {eyes} was sampled at {recording.rate_hz:g} Hz"
    if not live:
        return sentence + "."
    sentence += f" from {live.traits.description or 'a replayed recording'}"
    link_filter = _FILTERS.get(settings.get("tracker", {}).get("link_filter"))
    if live.traits.has_tracker_calls and link_filter:
        sentence += f", with the link filter {link_filter}"
    return sentence + "."


def _screen(findings: Findings, size: dict[str, Any] | None) -> str:
    if size:
        return (
            f"The screen ({size['width_px']} × {size['height_px']} pixels, {size['width_cm']:g} × "
            f"{size['height_cm']:g} cm) was viewed from {size['distance_cm']:g} cm."
        )
    screen = findings.recording.screen
    if screen and not findings.live:
        size_px = f"{screen.width_px:g} × {screen.height_px:g}"
        return f"The screen had {size_px} pixels, at {screen.x_px_per_deg:.1f} pixels a degree."
    return ""


def _prediction(findings: Findings, pipeline: dict[str, Any]) -> str:
    live = findings.live
    version = live.header.gazed_version if live else __version__
    opening = "During the session," if live else "Replaying the recording sample by sample,"
    update_ms = pipeline.get("update_ms")
    updates = f"every {update_ms:g} ms" if update_ms else "at every sample"
    unadapted = np.mean(findings.recording.flags & NO_ADAPTATION > 0)
    if not pipeline.get("adapt") or unadapted == 1:
        adaptation = "without adapting to the participant"
    else:
        adaptation = "adapting to the participant" + (
            f" for {1 - unadapted:.0%} of samples" if unadapted else ""
        )
    return (
        f"{opening} gazed {version} detected saccades and predicted their landing points with an LSTM "
        f"(SHA-256 {findings.predictions.model_sha256[:12]}), updated {updates} and {adaptation}."
        + (" The script told it where the eye was likely to go." if live and live.has_hints else "")
    )


def _latency(live: Live) -> str:
    timing = live.timing
    median_ms, p99_ms = np.percentile(timing.in_daemon_ms, [50, 99])
    sentence = f"Processing took a median of {median_ms:.2f} ms a sample (99th percentile {p99_ms:.2f} ms)."
    if len(timing.lit_ms):
        median_ms, p99_ms = np.percentile(timing.sample_age_ms, [50, 99])
        sentence += (
            f" At the buffer flip, gaze was a median of {median_ms:.1f} ms old (99th percentile "
            f"{p99_ms:.1f} ms; {len(timing.lit_ms):,} frames, {timing.frames_dropped:,} dropped); the "
            f"display's own lag was taken to be {round(timing.display_lag_ms, 1):g} ms."
        )
    return sentence


def _errors(findings: Findings) -> str:
    if not findings.accuracy:
        return ""
    row, latency_ms = findings.accuracy.rows[0], findings.latency_ms
    delay = "the estimated" if findings.latency_origin == "measured" else "an assumed"
    covered = findings.predictions.covered
    part = (
        "" if covered.all() else f" in evenly spread stretches covering {covered.mean():.0%} of the recording"
    )
    sentence = (
        f"For {delay} delay of {latency_ms} ms from eye to screen, a stimulus drawn at the predicted "
        f"position would lie a mean of {row.predicted_deg:.2f}° from gaze during the first {latency_ms} ms "
        f"after landing, against {row.hold_deg:.2f}° at the newest sample "
        f"({_count(len(findings.accuracy.saccades), 'saccade')} of 1° to 40°{part}, by the rule of Morales, "
        "Costela & Woods, 2021)."
    )
    if len(shown_deg := findings.shown_errors_deg):
        sentence += (
            f" On the {len(shown_deg):,} frames shown in that time, it lay {shown_deg.mean():.2f}° from gaze."
        )
    return sentence


def _changes(counts: dict[str, Any]) -> str:
    changes, unclear = counts["display_changes"], counts["unclear_changes"]
    if counts["late_share"] is None:
        return f"{_count(changes, 'display change')} could not be timed." if changes else ""
    sentence = (
        f"Of {_count(changes - unclear, 'display change')}, {counts['late_share']:.1%} appeared after the "
        "fixation had begun" + (f"; {unclear:,} more could not be timed." if unclear else ".")
    )
    if counts["hooks"]:
        sentence += f" In {counts['hooks']:,}, gaze was back before the boundary {HOOK_MS} ms later (hooks)."
    return sentence
