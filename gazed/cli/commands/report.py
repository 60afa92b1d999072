"""`gazed report`"""

from pathlib import Path
from typing import Annotated

import typer

from gazed.cli.commands.events import refresh_option
from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption
from gazed.errors import GazedError


@with_file_options
def command(
    recording: Annotated[
        Path, typer.Argument(help="A gazed session or any other recording; or a study's folder of them.")
    ],
    reader: Reader,
    out: Annotated[
        Path | None,
        typer.Option(help="The page to write, or a folder for it. [default: NAME.report.html, here]"),
    ] = None,
    latency_ms: Annotated[
        int | None,
        typer.Option(min=1, max=100, help="From eye to screen. [default: as a session measured it, else 20]"),
    ] = None,
    refresh_hz: Annotated[
        float | None, refresh_option("Show what gazed would have bought on a display with this rate.")
    ] = None,
    whole: Annotated[
        bool, typer.Option("--whole", help="Predict on all of a long file, not a part.")
    ] = False,
    config: ConfigOption = None,
) -> None:
    """Write one HTML page on a recording's accuracy, latency, display changes and loss, or on a study's."""
    from gazed.analysis.corpus import find_recordings
    from gazed.config import load_config
    from gazed.formats.outputs import refuse_overwriting, stem
    from gazed.reports import study
    from gazed.reports.findings import Findings
    from gazed.reports.page import page_path, table_path, write_report

    is_study = recording.is_dir()
    if is_study and (latency_ms or whole):
        raise GazedError(
            "--latency-ms and --whole apply to one recording: a study's page scores no predictions"
        )
    name, kind = (
        (recording.resolve().name or "study", study.TABLE) if is_study else (stem(recording), "trials")
    )
    paths = find_recordings([recording]) if is_study else [recording]
    page = page_path(name, out, kind)
    for path in (page, table_path(page, kind)):
        refuse_overwriting(path, [*paths, *([config] if config else [])])
    settings = load_config(config) if config else None
    if is_study:
        everyone = study.Study(paths, reader.read, settings, refresh_hz)
        study.write_study(everyone, name, page)
        warnings = [f"not counted: {text}" for text in everyone.left_out] + everyone.warnings
    else:
        findings = Findings(recording, reader.read, settings, latency_ms, whole=whole, refresh_hz=refresh_hz)
        write_report(findings, page)
        warnings = findings.warnings
    for text in warnings:
        typer.echo(f"gazed: warning: {text}", err=True)
    typer.echo(f"{page}\n{table_path(page, kind)}")
