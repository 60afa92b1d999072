"""`gazed serve`."""

import sys
from functools import partial
from typing import Annotated

import typer

from gazed.cli.file_options import Reader, with_file_options
from gazed.cli.options import ConfigOption, PortOption
from gazed.cli.service_options import SecondsOption, SpeedOption, settings


@with_file_options
def command(
    reader: Reader,
    source: Annotated[
        str, typer.Option(help="eyelink, lsl, simulate, mouse, or a recording to play.")
    ] = "eyelink",
    port: PortOption = None,
    config: ConfigOption = None,
    detach: Annotated[bool, typer.Option("--detach", help="Go on in the background.")] = False,
    record: Annotated[bool, typer.Option("--record", help="Record, whatever the source.")] = False,
    lsl_outlet: Annotated[
        bool, typer.Option("--lsl-outlet", help="Publish gaze and markers as LSL streams.")
    ] = False,
    speed: SpeedOption = 1.0,
    seconds: SecondsOption = None,
    loop: Annotated[bool, typer.Option("--loop", help="Play the file again and again.")] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Start when a script first calls stream().")] = False,
    seed: Annotated[int, typer.Option(help="Which observer to simulate.")] = 0,
    binocular: Annotated[bool, typer.Option("--binocular", help="Simulate both eyes.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Write warnings to the log alone.")] = False,
    with_parent: Annotated[bool, typer.Option("--with-parent", hidden=True)] = False,
    private: Annotated[bool, typer.Option("--private", hidden=True)] = False,
) -> None:
    """Run the daemon."""
    if detach:
        from gazed.service.launch import DaemonProcess

        # The child must start as this process did, which may have been with a stand-in for the tracker.
        started_as = getattr(sys.modules["__main__"].__spec__, "name", "gazed")
        arguments = [argument for argument in sys.argv[2:] if argument != "--detach"]
        print(DaemonProcess(arguments, module=started_as, detached=True).ready_line)
        return

    from gazed.service.serve import ServeOptions, serve
    from gazed.service.source_choice import SourceChoice

    read = partial(reader.read, lean=True)
    choice = SourceChoice(source, read, speed, seconds, loop, seed, binocular, config is not None)
    options = ServeOptions(record, wait, with_parent, quiet, private, lsl_outlet=lsl_outlet)
    serve(settings(config, port), choice, options)
