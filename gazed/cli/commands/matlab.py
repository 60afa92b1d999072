"""`gazed matlab`."""

import shutil
import signal
import sys
import sysconfig
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from gazed.bundled_files import CONFIGS
from gazed.errors import GazedError


def command(
    folder: Annotated[Path, typer.Argument(help="Where to put them; add it to MATLAB's path.")] = Path(),
    pipe: Annotated[bool, typer.Option("--pipe", hidden=True)] = False,
) -> None:
    """Copy the class for MATLAB and Octave, and a Psychtoolbox example, into a folder."""
    if pipe:
        from gazed.bridges.matlab import Bridge

        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C at Octave's prompt reaches this process too
        with suppress(BrokenPipeError):
            Bridge(sys.stdin.buffer, sys.stdout.buffer).run()
        return

    program = shutil.which(sys.argv[0]) or shutil.which("gazed", path=sysconfig.get_path("scripts"))
    if program is None:
        raise GazedError("MATLAB starts the program `gazed`, which this Python lacks: install gazed with pip")
    shipped = CONFIGS.with_name("matlab")
    if folder.resolve() != shipped.resolve():
        shutil.copytree(shipped / "@Gazed", folder / "@Gazed", dirs_exist_ok=True)
    for example in shipped.glob("*.m"):
        if not (folder / example.name).exists():  # the user may have edited it
            shutil.copy(example, folder)
    (folder / "@Gazed" / "program.txt").write_text(str(Path(program).absolute()), encoding="utf-8")
    quoted = str(folder.resolve()).replace("'", "''")
    print(f"In MATLAB or Octave:  addpath('{quoted}'); gaze = Gazed();")
