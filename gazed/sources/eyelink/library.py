"""The one place where pylink is imported."""

import contextlib
import io
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from gazed.errors import GazedError

# Tests and benchmarks set this, and their children inherit it, so that none can reach a lab's tracker.
NO_REAL_TRACKER = "GAZED_NO_REAL_TRACKER"

_INSTALL = "pip install sr-research-pylink (gazed's 'eyelink' extra)"


def import_pylink() -> Any:
    """SR Research's pylink, or the fake where that was put in its place.

    Raises:
        GazedError: It cannot be loaded, or the environment forbids a real tracker.
    """
    pylink = load_pylink()
    if os.environ.get(NO_REAL_TRACKER) and not hasattr(pylink, "FAKE"):
        raise GazedError(f"{NO_REAL_TRACKER} is set, so a real tracker is out of bounds")
    return pylink


def load_pylink() -> Any:
    """Whatever is installed as pylink, with its printing silenced.

    Raises:
        GazedError: It is missing, broken or another package; the message says what to install.
    """
    _discard_native_output()
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints a banner
            pylink = import_module("pylink")
    except (ImportError, SyntaxError) as error:  # the unrelated package has releases for Python 2 only
        if isinstance(error, ModuleNotFoundError) and error.name == "pylink":
            raise GazedError(f"an EyeLink needs SR Research's pylink: run {_INSTALL}") from error
        raise GazedError(
            f"pylink does not load ({error}): run pip uninstall pylink sr-research-pylink, then {_INSTALL}"
        ) from error
    if not hasattr(pylink, "EyeLink"):
        raise GazedError(
            "the installed pylink is an unrelated package of the same name: "
            f"run pip uninstall pylink pylink-square, then {_INSTALL}"
        )
    return pylink


def _discard_native_output() -> None:
    """Give Python's standard output a descriptor of its own, and send descriptor 1 nowhere.

    The library prints lines such as "displayAPI: Connecting" from C, at any time up to the process's exit.
    They would spoil `--json`, and follow the error that `--detach` reads as the daemon's last line.
    """
    stdout = sys.__stdout__
    if stdout is None or sys.stdout is not stdout:
        return
    stdout.flush()
    sys.stdout = os.fdopen(os.dup(1), "w", buffering=1, encoding=stdout.encoding, errors=stdout.errors)
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 1)
