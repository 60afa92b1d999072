"""Errors that users are meant to read."""

import sys
import warnings
from importlib.util import find_spec


class GazedError(Exception):
    """A failure whose one-line message names the cause and, where there is one, the fix."""


def require_extra(extra: str, *modules: str) -> None:
    """Raise a `GazedError` that says what to install, if an optional library is missing.

    Args:
        extra: The extra of gazed that brings the libraries.
        *modules: Their import names.
    """
    for module in modules:
        if find_spec(module) is None:
            advice = f'run pip install ".[{extra}]" in the gazed checkout'
            if module == "psychopy" and sys.version_info >= (3, 13):
                advice += ", in an environment of Python 3.10 to 3.12, since PsychoPy runs on no later one"
            raise GazedError(f"this needs {module}, which comes with the '{extra}' extra: {advice}")


def print_warnings_plainly() -> None:
    """Show each warning as one line, without the source line that means nothing to a user."""
    warnings.formatwarning = lambda message, *_, **__: f"gazed: warning: {message}\n"
