"""Writing a report: one self-contained page, and its table as a CSV file."""

from base64 import b64encode
from collections import Counter
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from gazed import __version__
from gazed.analysis.display_changes import HOOK_MS, SACCADE_REACH_MS
from gazed.analysis.loss import LONGEST_BLINK_MS
from gazed.analysis.predictions import STRETCHES
from gazed.analysis.stability import BCEA_PERCENT
from gazed.analysis.tables import csv_text
from gazed.analysis.visible import SCORED_MS
from gazed.field_loss import DISCLAIMER
from gazed.formats.outputs import name_suffixes, write_whole
from gazed.reports.findings import Findings
from gazed.reports.methods import methods_paragraph, when_prediction_did_not_pay
from gazed.reports.plots import draw_all

MOST_ROWS_SHOWN = 2000
MOST_VARIABLES_SHOWN = 4


def page_path(name: str, out: Path | None, table: str = "trials") -> Path:
    """Where a page goes: `out` if that names a page, else a name in that folder that no earlier report has.

    Args:
        name: Of the recording or the study.
        out: What the user gave.
        table: The kind of table that goes beside the page.
    """
    if out and out.suffix.lower() in (".html", ".htm"):
        return out
    pages = ((out or Path()) / f"{name}{suffix}.report.html" for suffix in name_suffixes())
    return next(page for page in pages if not page.exists() and not table_path(page, table).exists())


def table_path(page: Path, table: str = "trials") -> Path:
    """The CSV file beside a page.

    Args:
        page: The page.
        table: The kind of table.
    """
    return page.with_name(f"{page.stem}.{table}.csv")


def write_report(findings: Findings, page: Path) -> None:
    """Write the page and its table of trials, both or neither.

    Args:
        findings: What they show.
        page: Where the page goes.
    """
    notices = findings.live.notices if findings.live else []
    varying = [name for name in findings.variables if findings.trials[name].n_unique() > 1]
    html = render(
        "report.html.jinja",
        {
            "name": findings.recording.path.name,
            "found": findings,
            "live": findings.live,
            "figures": {name: b64encode(svg).decode() for name, svg in draw_all(findings).items()},
            "methods": methods_paragraph(findings),
            "verdicts": Counter(change.verdict for change in findings.changes),
            "notices": Counter((each.level, each.text) for each in sorted(notices, key=lambda n: n.level)),
            "csv_name": table_path(page).name,
            "variables": varying[:MOST_VARIABLES_SHOWN],
            "disclaimer": DISCLAIMER,
            "stretches": STRETCHES,
            "saccade_reach_ms": SACCADE_REACH_MS,
            "hook_ms": HOOK_MS,
            "longest_blink_ms": LONGEST_BLINK_MS,
            "bcea_percent": BCEA_PERCENT,
            "has_pymovements": bool(find_spec("pymovements")),
            "not_paying": when_prediction_did_not_pay(findings),
            "has_row_lags": any(text.startswith("DISPLAY LAG") for _, text in findings.recording.messages),
            "scored_ms": SCORED_MS,
            "infinity": np.inf,
        },
    )
    write_whole({page: html, table_path(page): csv_text(findings.trials)}, private=True)


def render(template: str, values: dict[str, Any]) -> bytes:
    """Fill in one of the pages, with all text escaped.

    Args:
        template: Its file in `templates`.
        values: What it shows.
    """
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gazed.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=_number, percentile=np.percentile)
    html = environment.get_template(template).render(values, version=__version__, most_rows=MOST_ROWS_SHOWN)
    return html.encode(errors="replace")


def _number(value: float | None, spec: str = ",", unit: str = "") -> str:
    if value is None:
        return "–"
    text = format(value, spec)
    is_negative_zero = text.startswith("-") and not text.strip("-0.%")
    return (format(0, spec) if is_negative_zero else text.replace("-", "−")) + unit
