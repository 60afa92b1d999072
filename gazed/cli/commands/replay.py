"""`gazed replay`."""

from pathlib import Path
from typing import Annotated

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption, JsonOption
from gazed.cli.service_options import FreePortOption, SecondsOption, SpeedOption, own_daemon, settings
from gazed.errors import GazedError


@with_file_options
def command(
    reader: Reader,
    file: Annotated[Path, typer.Argument(help="The recording to play.")],
    seconds: SecondsOption = None,
    speed: SpeedOption = 1.0,
    port: FreePortOption = 0,
    config: ConfigOption = None,
    json: JsonOption = False,
    check: Annotated[
        bool, typer.Option("--check", help="Fail if over budget, or samples are dropped.")
    ] = False,
) -> None:
    """Test latency: play a recording through the daemon, over real sockets, to another process."""
    import dataclasses

    import msgspec

    from gazed.latency.tables import outcome_text
    from gazed.latency.trial_run import follow, lead

    file.stat()
    options = {"source": file.absolute(), "seconds": seconds, "speed": speed, "wait": True}
    with own_daemon(config, port, options | dataclasses.asdict(reader.options)) as daemon:
        outcome = follow(lead(daemon), settings(config, port).budget)
    print(msgspec.json.encode(outcome).decode() if json else outcome_text(outcome))
    if check and outcome.samples_dropped:
        raise GazedError(f"check failed: {outcome.samples_dropped} samples were dropped")
    if check and outcome.over_budget:
        raise GazedError(f"check failed: over budget at p99: {', '.join(outcome.over_budget)}")
    if check and not outcome.predictions:
        raise GazedError("check failed: no saccade was played, so prediction was not timed")
