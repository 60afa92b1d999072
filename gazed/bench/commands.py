"""Timing a whole command."""

import subprocess
import sys
from pathlib import Path
from time import perf_counter


def python_s(*arguments: str | Path) -> float:
    """How long `python ARGUMENTS` takes, start-up included.

    Args:
        *arguments: For the interpreter.
    """
    began_s = perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return perf_counter() - began_s
