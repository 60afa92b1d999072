"""A daemon's report, as text for the terminal."""

from datetime import timedelta

from gazed.latency.tables import stage_lines
from gazed.wire.calls import DaemonReport
from gazed.wire.protocol import FieldLoss


def report_text(report: DaemonReport, field_loss: FieldLoss | None = None) -> str:
    sidecars = (f"{name} (pid {pid})" if pid else f"{name} (FAILED)" for name, pid in report.sidecars.items())
    recording = "not begun" if report.sidecars.get("recorder") else "off"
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
        "recording": report.recording or recording,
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
    if latency and latency.samples:
        lines += ["", *stage_lines(latency.stages)]
    return "\n".join(lines)
