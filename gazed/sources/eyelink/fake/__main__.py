"""`gazed`, with the fake tracker in place."""

import os
import sys
from argparse import ArgumentParser
from contextlib import suppress
from hashlib import sha256
from importlib import import_module
from pathlib import Path

import msgspec
from platformdirs import user_state_path

from gazed.errors import GazedError
from gazed.geometry import NOMINAL_SCREEN
from gazed.sources.eyelink.fake import QUIRKS_VARIABLE, Quirks, install


def _install_for_config() -> None:
    """Each config file stands for a lab, with its screen and its own Host PC."""
    parser = ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", type=Path, nargs="?")
    screen, folder = None, None
    if path := parser.parse_known_args()[0].config:
        lab = sha256(os.fsencode(path.resolve())).hexdigest()[:12]
        folder = user_state_path("gazed", appauthor=False) / "fake-tracker" / lab
        with suppress(GazedError):  # the command itself reports a bad config
            screen = import_module("gazed.config").load_config(path).geometry()
    quirks = msgspec.json.decode(os.environ.get(QUIRKS_VARIABLE, "{}"), type=Quirks)
    install(quirks, screen or NOMINAL_SCREEN, folder)


if __name__ == "__main__":
    try:
        _install_for_config()
    except msgspec.MsgspecError as error:
        sys.exit(f"gazed: {QUIRKS_VARIABLE}: {error}")
    except GazedError as error:
        sys.exit(f"gazed: {error}")
    # Both are imported by name because they lie above the sources, which must not depend on them.
    import_module("gazed.cli.main").main()
