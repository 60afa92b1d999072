"""Child processes that never outlive their parent, and never import from the working folder.

A child's standard input is a pipe that only the parent holds open. However the parent ends, even by
kill -9, the pipe closes, and the child sees that.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

_GRACE_S = 15.0
_WINDOWS_POLL_S = 0.01

# `python -m` would search the working folder first, and so run an experiment's own random.py in place of
# Python's. From 3.11 on PYTHONSAFEPATH prevents that; this line does so on 3.10 too. The folder that holds
# gazed is searched last, for a checkout that was never installed.
_RUN_MODULE = (
    "import sys; sys.path[:] = [*filter(None, sys.path), sys.argv.pop(1)]; "
    "import runpy; runpy.run_module(sys.argv.pop(1), run_name='__main__', alter_sys=True)"
)


def python_command(module: str, arguments: Sequence[str] = ()) -> list[str]:
    """The command line for `python -m module`, but without the working folder on its import path.

    Args:
        module: The module to run.
        arguments: What it finds in `sys.argv[1:]`.
    """
    return [sys.executable, "-c", _RUN_MODULE, str(Path(__file__).parents[1]), module, *arguments]


def start_child(
    module: str,
    arguments: Sequence[str],
    output: IO[bytes] | None = None,
    env: Mapping[str, str] | None = None,
    *,
    replies: bool = False,
) -> "subprocess.Popen[bytes]":
    """Run a module in a new process, out of reach of Ctrl-C, which is for the parent to act on.

    Args:
        module: The module to run, as with `python -m`.
        arguments: Its command-line arguments.
        output: A file for all that it prints. Without one, it shares this process's standard error.
        env: Environment variables to set, on top of this process's own.
        replies: Connect its standard output to a pipe, which this process reads.
    """
    defaults = {"OPENBLAS_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"}
    apart: dict[str, Any] = {"start_new_session": True}
    if sys.platform == "win32":
        apart = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return subprocess.Popen(
        python_command(module, arguments),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if replies else output or subprocess.DEVNULL,
        stderr=output,
        bufsize=-1 if replies else 0,
        env={**defaults, **os.environ, "PYTHONSAFEPATH": "1", **(env or {})},
        **apart,
    )


def end_child(child: "subprocess.Popen[bytes]", timeout_s: float = _GRACE_S) -> int:
    """Ask a child to end by closing its input, kill it if it does not, and return its exit code.

    Args:
        child: A process from `start_child`.
        timeout_s: How long it may take to finish its work.
    """
    assert child.stdin
    child.stdin.close()
    try:
        return child.wait(timeout_s)
    except subprocess.TimeoutExpired:
        child.kill()
        return child.wait()


def when_parent_is_gone(finish: Callable[[], None]) -> None:
    """In a child: wind down once the parent has died or let go, and exit by force if that takes too long.

    Args:
        finish: Tells the child's work to end. It is called on a thread of its own.
    """

    def watch() -> None:
        while wait_for_input() and os.read(0, 1024):
            pass
        finish()
        time.sleep(_GRACE_S)
        os._exit(1)

    threading.Thread(target=watch, name="parent watch", daemon=True).start()


def wait_for_input() -> bool:
    """In a child: wait until standard input may be read. False means that the parent is known to be gone.

    On Windows, a thread that is blocked in a read of standard input hangs every other that loads a DLL.
    So there this looks at intervals, and elsewhere it leaves the waiting to the read.
    """
    if sys.platform == "win32":
        import _winapi
        import msvcrt

        try:
            while not _winapi.PeekNamedPipe(msvcrt.get_osfhandle(0))[0]:
                time.sleep(_WINDOWS_POLL_S)
        except OSError:
            return False
    return True
