from typing import Annotated

import typer

from gazed.cli.options import ConfigOption, JsonOption, PortOption
from gazed.cli.service_options import settings

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}


def command(
    config: ConfigOption = None,
    seconds: Annotated[float, typer.Option(min=0.5, max=600, help="How long to record.")] = 10.0,
    port: PortOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check this PC and the EyeLink before the first participant."""
    import msgspec

    from gazed.service.checkup import check_up

    findings = []
    for finding in check_up(settings(config, port), seconds):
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
