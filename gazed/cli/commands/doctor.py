"""`gazed doctor`."""

import sys
from collections.abc import Iterable
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazed.cli.options import ConfigOption, JsonOption, PortOption
from gazed.cli.service_options import own_daemon, settings

if TYPE_CHECKING:
    from gazed.service.checkup.finding import Finding

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


def command(
    config: ConfigOption = None,
    source: Annotated[str, typer.Option(help="The tracker to check: eyelink or lsl.")] = "eyelink",
    display: Annotated[
        bool, typer.Option("--display", help="Open the window, and check the display instead.")
    ] = False,
    seconds: Annotated[float, typer.Option(min=0.5, max=600, help="How long to measure.")] = 10.0,
    port: PortOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check this PC and the tracker before the first participant."""
    import msgspec

    findings = []
    for finding in _check_display(config, seconds) if display else _check_lab(config, port, source, seconds):
        findings.append(finding)
        if not as_json:
            level = typer.style(f"{finding.level:<4}", fg=_COLOURS[finding.level])
            typer.echo(f"{level}  {finding.check:<11}  {finding.found}")
            if finding.advice:
                typer.echo(f"{'':19}-> {finding.advice}")
    if as_json:
        typer.echo(msgspec.json.encode(findings).decode())
    if any(finding.level == "fail" for finding in findings):
        raise typer.Exit(1)


def _check_lab(config: Path | None, port: int | None, source: str, seconds: float) -> Iterable["Finding"]:
    from gazed.service.checkup.lab import check_up

    return check_up(settings(config, port), source, seconds)


def _check_display(config: Path | None, seconds: float) -> Iterable["Finding"]:
    """On a simulated observer and a free port, so that it needs no tracker and disturbs no daemon."""
    from gazed.client.client import connect
    from gazed.service.checkup.finding import Finding
    from gazed.stimuli.display_check import check_display

    with (
        own_daemon(config, 0, {"source": "simulate"}) as daemon,
        connect(daemon.port) as gaze,
        redirect_stdout(sys.stderr),  # PsychoPy's warnings would spoil --json
    ):
        return [Finding(*row) for row in check_display(gaze, seconds)]
