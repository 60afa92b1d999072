"""Writing the report: one self-contained page, and its table of trials as a CSV file."""

from base64 import b64encode
from collections import Counter
from pathlib import Path

import jinja2
import numpy as np

from gazed import __version__
from gazed.analysis.predictions import STRETCHES
from gazed.field_loss import DISCLAIMER
from gazed.formats.outputs import name_suffixes, stem
from gazed.reports.display_changes import SACCADE_REACH_MS
from gazed.reports.findings import Findings
from gazed.reports.loss import LONGEST_BLINK_MS
from gazed.reports.methods import methods_paragraph
from gazed.reports.plots import draw_all
from gazed.reports.trials import late_share, write_csv

MOST_TRIALS_SHOWN = 2000


def page_path(recording: Path, out: Path | None) -> Path:
    """`out` if it names a page, else a name in that folder that no earlier report has."""
    if out and out.suffix.lower() in (".html", ".htm"):
        return out
    pages = ((out or Path()) / f"{stem(recording)}{suffix}.report.html" for suffix in name_suffixes())
    return next(page for page in pages if not page.exists() and not trials_path(page).exists())


def trials_path(page: Path) -> Path:
    return page.with_name(f"{page.stem}.trials.csv")


def write_report(findings: Findings, page: Path) -> None:
    html = _render(findings, trials_path(page).name)
    page.parent.mkdir(parents=True, exist_ok=True)
    for path in (page, trials_path(page)):
        path.touch(mode=0o600)  # as private as the gaze that it shows
    page.write_text(html, encoding="utf-8", errors="replace")
    write_csv(findings.trials, trials_path(page))


def _render(findings: Findings, csv_name: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gazed.reports", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    environment.filters["percentile"] = np.percentile
    notices = findings.live.notices if findings.live else []
    return environment.get_template("report.html.jinja").render(
        found=findings,
        live=findings.live,
        figures={name: b64encode(svg).decode() for name, svg in draw_all(findings).items()},
        methods=methods_paragraph(findings),
        verdicts=Counter(change.verdict for change in findings.changes),
        late_share=late_share(findings.changes),
        notices=Counter((notice.level, notice.text) for notice in sorted(notices, key=lambda n: n.level)),
        csv_name=csv_name,
        version=__version__,
        disclaimer=DISCLAIMER,
        most_trials=MOST_TRIALS_SHOWN,
        stretches=STRETCHES,
        saccade_reach_ms=SACCADE_REACH_MS,
        longest_blink_ms=LONGEST_BLINK_MS,
    )


def _number(value: float | None, spec: str = ",", unit: str = "") -> str:
    return "–" if value is None else format(value, spec).replace("-", "−") + unit
