"""A daemon's report, as text for the terminal."""

from datetime import timedelta

from gazed.latency.tables import stage_lines
from gazed.wire.calls import DaemonReport
from gazed.wire.protocol import FieldLoss

_USUAL_UNSAVED_S = 2.0


def report_text(report: DaemonReport, field_loss: FieldLoss | None = None) -> str:
    """What `gazed status` and `gazed monitor` show.

    Args:
        report: The daemon's.
        field_loss: The newest estimate, if there is one.
    """
    sidecars = (f"{name} (pid {pid})" if pid else f"{name} (DOWN)" for name, pid in report.sidecars.items())
    recording = "not begun" if "recorder" in report.sidecars else "off"
    unsaved = (
        f"; the last {report.unsaved_s:.0f} s are not saved yet"
        if report.unsaved_s > _USUAL_UNSAVED_S
        else ""
    )
    fallbacks = {
        "in saccades": report.fallback_in_saccades,
        "between saccades": report.fallback_between_saccades,
    }
    unpaid = " and ".join(when for when, falls_back in fallbacks.items() if falls_back)
    uptime = timedelta(seconds=round(report.uptime_s))
    facts = {
        "state": report.state,
        "source": f"{report.source}, {report.rate_hz:g} Hz",
        "address": f"{report.host}:{report.port}",
        "process": f"gazed {report.release}, pid {report.pid}, up {uptime}",
        "priority": report.priority,
        "beside it": ", ".join(sidecars),
        "samples": f"{report.samples}, {report.samples_dropped} dropped",
        "model": report.model_sha256[:12],
        "prediction": f"not paying {unpaid}; drawing near the newest sample" if unpaid else "on",
        "script": report.script or "none",
        "participant": report.participant or "not named",
        "recording": (report.recording or recording) + unsaved,
        "log": report.log,
    }
    if (latency := report.latency) and (frames := latency.stages["sample_to_flip"].count):
        facts["frames"] = f"{frames}, {latency.frames_dropped} dropped"
    if field_loss:
        from gazed.field_loss import DISCLAIMER

        facts["field loss"] = (
            f"no verdict: {field_loss.reason}"
            if field_loss.likelihood is None
            else f"likelihood {field_loss.likelihood:.2f} ({field_loss.low:.2f} to {field_loss.high:.2f}), "
            f"from {field_loss.windows} windows. {DISCLAIMER} {field_loss.caution}".rstrip()
        )
    lines = [f"{name:<12}{text}" for name, text in facts.items()]
    lines += [f"{'ERROR':<12}{text}" for text in report.errors]
    lines += [f"{'PROBLEM':<12}{text}" for text in report.problems]
    if latency and latency.samples:
        lines += ["", *stage_lines(latency.stages)]
    return "\n".join(lines)
