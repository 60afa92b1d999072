"""`gazed keys`"""

from pathlib import Path
from typing import Annotated

import typer


def command(folder: Annotated[Path, typer.Argument(help="Where to put them.")]) -> None:
    """Make the keys that let a script on another PC reach the daemon."""
    from gazed.wire.keys import make_keys

    make_keys(folder)
    print(
        f"Made keys in {folder.resolve()}.\n"
        "On the daemon's PC: set host, control_port and keys under [network] in its config.\n"
        "On the script's PC: copy server.key and client.key_secret into a folder, and call\n"
        "    gazed.connect(host=ADDRESS, keys=FOLDER)"
    )
